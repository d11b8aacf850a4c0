//! The tome query library as a class for GDScript. The add-on's `tome_culler.gd` is its one caller.

mod culling;
mod view;

use godot::prelude::*;

use crate::culling::Culling;

struct Extension;

// SAFETY: the library registers one class, and keeps no state outside its instances.
#[gdextension]
unsafe impl ExtensionLibrary for Extension {}

/// Says which of a level's nodes have come into view, and which have left it. Until `open` succeeds it knows none.
#[derive(GodotClass)]
#[class(init)]
struct BakehouseTomeQuery {
    culling: Option<Culling>,
}

#[godot_api]
impl BakehouseTomeQuery {
    /// What `add_node` gives for a node that the tome does not report.
    #[constant]
    const NOT_A_TARGET: i32 = -1;
    /// What it gives for a node whose id the tome has for another object, or for one in another place.
    #[constant]
    const MISMATCH: i32 = -2;

    /// Reads a tome, and forgets all nodes. Gives the error, or an empty text.
    #[func]
    fn open(&mut self, file: PackedByteArray) -> GString {
        let opened = Culling::open(file.as_slice());
        let message = opened.as_ref().err().map(ToString::to_string).unwrap_or_default();
        self.culling = opened.ok();
        GString::from(&message)
    }

    /// Gives a node the next number, from 0. `part` is negative for a node that is whole, and an empty `name` matches any.
    #[func]
    fn add_node(&mut self, id: i64, part: i32, name: GString, bounds: Aabb) -> i32 {
        let bounds = [bounds.position, bounds.end()].map(view::widen);
        let add = |culling: &mut Culling| culling.add_node(id as u64, part.try_into().ok(), &name.to_string(), bounds);
        match self.culling.as_mut().and_then(add) {
            None => Self::NOT_A_TARGET,
            Some(Err(culling::Mismatch)) => Self::MISMATCH,
            Some(Ok(node)) => node as i32,
        }
    }

    /// The id of each gate.
    #[func]
    fn get_gate_ids(&self) -> PackedInt64Array {
        self.culling.iter().flat_map(Culling::gate_ids).map(|id| id as i64).collect()
    }

    /// Closes or opens a gate, by its place among `get_gate_ids`. All start open.
    #[func]
    fn set_gate_closed(&mut self, gate: u32, is_closed: bool) {
        if let Some(state) = self.culling.as_mut().and_then(|culling| culling.closed_gates.get_mut(gate as usize)) {
            *state = is_closed;
        }
    }

    /// Adds what a camera may see to this frame. `placement` takes the camera's space to the level's.
    #[func]
    fn add_view(&mut self, placement: Transform3D, projection: Projection) {
        if let Some(culling) = &mut self.culling {
            culling.add_view(view::camera(placement, projection).as_ref());
        }
    }

    /// Ends the frame. Gives the number of each node that came into view, and the complement of each that left it.
    #[func]
    fn take_changes(&mut self) -> PackedInt32Array {
        let changes = self.culling.iter_mut().flat_map(Culling::take_changes);
        changes.map(|(node, is_visible)| if is_visible { node as i32 } else { !(node as i32) }).collect()
    }
}
