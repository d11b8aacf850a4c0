//! A model that is flattened, to be placed many times.

use bakehouse_geometry::{Bounds, Mesh};
use glam::{DMat4, Vec3};
use serde_json::{Map, Value};

use crate::{Light, Primitive};

/// Godot makes a body from a node whose name ends so, and draws it only in the first two cases.
const COLLISION_SUFFIXES: [&str; 4] = ["col", "convcol", "colonly", "convcolonly"];
/// Unreal does from one whose name starts so.
const COLLISION_PREFIXES: [&str; 4] = ["UCX_", "UBX_", "USP_", "UCP_"];

/// Triangles in one space, whose materials are a [`crate::Library`]'s.
#[derive(Clone, Debug, Default)]
pub struct Prefab {
    /// Usually one.
    pub parts: Vec<Part>,
    /// Its empty nodes.
    pub markers: Vec<Marker>,
    /// Each with its node's transform.
    pub lights: Vec<(Light, DMat4)>,
}

/// The meshes that an engine or a later command treats alike.
#[derive(Clone, Debug, Default)]
pub struct Part {
    /// Empty, unless the name is what makes it a collision shape.
    pub name: String,
    /// Those of its node and of the nodes above.
    pub extras: Map<String, Value>,
    /// One for each material and set of attributes.
    pub primitives: Vec<Primitive>,
}

/// An empty node.
#[derive(Clone, Debug)]
pub struct Marker {
    /// May be empty.
    pub name: String,
    /// Null if there are none.
    pub extras: Value,
    /// Into the prefab's space.
    pub transform: DMat4,
}

/// A name without the number that an editor adds to a copy's.
fn unnumbered(name: &str) -> &str {
    name.trim_end_matches(|letter: char| letter.is_ascii_digit() || " ._".contains(letter))
}

impl Marker {
    /// The tag of a marker of some kind: `awning`, from `extras.magnet = "awning"` or the name `magnet_awning.001`.
    pub fn tag(&self, kind: &str) -> Option<String> {
        let name = unnumbered(&self.name).to_lowercase();
        let named = name.strip_prefix(kind).filter(|rest| !rest.starts_with(char::is_alphabetic));
        let named = named.map(|rest| rest.trim_start_matches([' ', '.', '_', '-', ':']));
        self.extras[kind].as_str().or(named).map(|tag| tag.trim().to_lowercase())
    }
}

impl Part {
    fn collision_suffix(name: &str) -> Option<usize> {
        let (_, suffix) = unnumbered(name).rsplit_once(['-', '_', '$'])?;
        COLLISION_SUFFIXES.iter().position(|known| known.eq_ignore_ascii_case(suffix))
    }

    pub(crate) fn is_collision_name(name: &str) -> bool {
        Self::collision_suffix(name).is_some() || Self::has_collision_prefix(name)
    }

    pub(crate) fn has_collision_prefix(name: &str) -> bool {
        COLLISION_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    }

    /// Whether an engine shows it.
    pub fn is_drawn(&self) -> bool {
        self.name.is_empty() || Self::collision_suffix(&self.name).is_some_and(|suffix| suffix < 2)
    }

    /// Joins a primitive to one that is like it, so that both are drawn in one call.
    pub fn add(&mut self, primitive: Primitive) {
        match self.primitives.iter_mut().find(|known| known.is_like(&primitive)) {
            _ if primitive.mesh.triangles.is_empty() => {}
            Some(known) => known.append(&primitive),
            None => self.primitives.push(primitive),
        }
    }
}

impl Prefab {
    /// One part.
    pub fn of(part: Part) -> Self {
        Self { parts: vec![part], ..Self::default() }
    }

    pub(crate) fn add_part(&mut self, part: Part) {
        match self.parts.iter_mut().find(|known| known.name == part.name && known.extras == part.extras) {
            Some(known) => part.primitives.into_iter().for_each(|primitive| known.add(primitive)),
            None => self.parts.push(part),
        }
    }

    /// Adds all of another.
    pub fn append(&mut self, other: Self) {
        other.parts.into_iter().for_each(|part| self.add_part(part));
        self.markers.extend(other.markers);
        self.lights.extend(other.lights);
    }

    /// A copy in which each primitive is changed.
    pub fn map(&self, change: impl Fn(&Primitive) -> Primitive) -> Self {
        let change_part = |part: &Part| {
            let mut changed = Part { name: part.name.clone(), extras: part.extras.clone(), primitives: Vec::new() };
            part.primitives.iter().for_each(|primitive| changed.add(change(primitive)));
            changed
        };
        Self {
            parts: self.parts.iter().map(change_part).collect(),
            markers: self.markers.clone(),
            lights: self.lights.clone(),
        }
    }

    /// A copy in another space.
    pub fn transformed(&self, transform: DMat4) -> Self {
        let mut moved = self.map(|primitive| primitive.transformed(transform));
        moved.markers.iter_mut().for_each(|marker| marker.transform = transform * marker.transform);
        moved.lights.iter_mut().for_each(|(_, own)| *own = transform * *own);
        moved
    }

    /// The triangles where `depth`, which must be linear, is not negative.
    pub fn clipped(&self, depth: impl Fn(Vec3) -> f32) -> Self {
        self.map(|primitive| primitive.clipped(&depth))
    }

    /// What an engine shows.
    pub fn drawn(&self) -> impl Iterator<Item = &Primitive> {
        self.parts.iter().filter(|part| part.is_drawn()).flat_map(|part| &part.primitives)
    }

    /// The same as one mesh.
    pub fn mesh(&self) -> Mesh {
        let mut mesh = Mesh::default();
        self.drawn().for_each(|primitive| mesh.append(&primitive.mesh));
        mesh
    }

    /// Of what is shown.
    pub fn bounds(&self) -> Bounds {
        self.drawn().map(|primitive| primitive.mesh.bounds()).fold(Bounds::EMPTY, Bounds::union)
    }

    /// Of what is shown.
    pub fn triangle_count(&self) -> usize {
        self.drawn().map(|primitive| primitive.mesh.triangles.len()).sum()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_tag_comes_from_extras_or_from_a_name() {
        let tag = |name: &str, extras| Marker { name: name.into(), extras, transform: DMat4::IDENTITY }.tag("magnet");
        assert_eq!(tag("Magnet_Awning.001", Value::Null).as_deref(), Some("awning"));
        assert_eq!(tag("Empty", json!({"magnet": "sign"})).as_deref(), Some("sign"));
        assert_eq!(tag("magnetron", Value::Null), None);
    }
}
