//! The tome query library as a class for GDScript. The add-on's `tome_culler.gd` is its one caller.

mod culling;
mod view;

use std::hash::Hasher;

use fnv::FnvHasher;
use godot::prelude::*;

use crate::culling::{Culling, MovingBox, Outcome};

/// The ids of texts lie from here to twice this.
const FIRST_TEXT_ID: u64 = 1 << 52;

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
    /// What `add_node` gives for a node that now has the next number, from 0.
    #[constant]
    const ADDED: i32 = Outcome::Added as i32;
    /// What it gives for a node that the tome has in another place.
    #[constant]
    const MISMATCH: i32 = Outcome::Mismatch as i32;

    /// The id that a text in `extras.id` stands for, as docs/bake-tome.md gives it.
    #[func]
    fn parse_id(text: GString) -> i64 {
        let text = text.to_string();
        let mut hasher = FnvHasher::default();
        hasher.write(text.as_bytes());
        text.trim().parse().unwrap_or(FIRST_TEXT_ID + hasher.finish() % FIRST_TEXT_ID) as i64
    }

    /// Reads a tome, and forgets all nodes. Gives the error, or an empty text.
    #[func]
    fn open(&mut self, file: PackedByteArray) -> GString {
        let opened = Culling::open(file.as_slice());
        let message = opened.as_ref().err().map(ToString::to_string).unwrap_or_default();
        self.culling = opened.ok();
        GString::from(&message)
    }

    /// Matches a node with the tome's objects, by some of its vertices. `part` is negative for a node that is whole.
    #[func]
    fn add_node(&mut self, id: i64, part: i32, name: GString, vertices: PackedVector3Array) -> i32 {
        let vertices: Vec<_> = vertices.as_slice().iter().copied().map(view::widen).collect();
        let add =
            |culling: &mut Culling| culling.add_node(id as u64, part.try_into().ok(), &name.to_string(), &vertices);
        self.culling.as_mut().map_or(Outcome::NotATarget, add) as i32
    }

    /// The names of the tome's objects that no node stands for.
    #[func]
    fn get_unmatched_names(&self) -> PackedStringArray {
        self.culling.iter().flat_map(Culling::unmatched_names).map(GString::from).collect()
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

    /// Gives this frame's boxes of what the tome does not list, as pairs of a low and a high corner.
    #[func]
    fn set_boxes(&mut self, corners: PackedVector3Array) {
        if let Some(culling) = &mut self.culling {
            let pairs = corners.as_slice().as_chunks().0.iter().map(|pair| pair.map(view::widen));
            culling.boxes = pairs.map(|[low, high]| MovingBox { low, high, is_seen: false }).collect();
        }
    }

    /// For each of those boxes, 1 if a view that was added since may see it, and else 0.
    #[func]
    fn get_seen_boxes(&self) -> PackedByteArray {
        self.culling.iter().flat_map(|culling| &culling.boxes).map(|bounds| u8::from(bounds.is_seen)).collect()
    }

    /// Adds what a camera may see to this frame. `placement` takes the camera's space to the level's.
    #[func]
    fn add_view(&mut self, placement: Transform3D, projection: Projection) {
        if let Some(culling) = &mut self.culling {
            culling.add_view(view::camera(placement, projection).as_ref());
        }
    }

    /// Keeps every node in view for this frame.
    #[func]
    fn add_view_of_everything(&mut self) {
        if let Some(culling) = &mut self.culling {
            culling.add_view(None);
        }
    }

    /// Ends the frame. Gives the number of each node that came into view, and the complement of each that left it.
    #[func]
    fn take_changes(&mut self) -> PackedInt32Array {
        let changes = self.culling.iter_mut().flat_map(Culling::take_changes);
        changes.map(|(node, is_visible)| if is_visible { node as i32 } else { !(node as i32) }).collect()
    }
}
