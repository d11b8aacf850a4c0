//! Stores prefabs once, and places them as nodes or as GPU instances.

use std::borrow::Cow;

use anyhow::Result;
use glam::DVec3;
use serde_json::{Map, Value};

use super::{Glb, Import, LightId, Mesh, MeshId, Node, NodeId, Transform};
use crate::{ImageSource, Library, LightKind, Part, Prefab, Primitive};

/// Copies from one library into one file.
pub struct Prefabs<'a> {
    import: Import<'a>,
}

/// A prefab that is in the file.
pub struct StoredPrefab {
    /// Each part's name, extras and mesh.
    parts: Vec<(String, Map<String, Value>, MeshId)>,
    lights: Vec<(LightId, Transform)>,
}

impl<'a> Prefabs<'a> {
    /// Nothing is stored until it is needed.
    pub fn new(library: &'a Library) -> Self {
        let read_image = |image: usize| match &library.shared.images[image].source {
            ImageSource::Embedded(bytes) => Ok(Cow::Borrowed(&bytes[..])),
            ImageSource::File { .. } => unreachable!("a library holds its images"),
        };
        Self { import: Import::new(&library.shared, read_image) }
    }

    /// Stores primitives whose materials are the library's.
    pub fn mesh(
        &mut self,
        glb: &mut Glb,
        name: &str,
        primitives: Vec<Primitive>,
        extras: Value,
    ) -> Result<Option<MeshId>> {
        let primitives = primitives.into_iter().map(|primitive| self.import.primitive(glb, primitive));
        let primitives = primitives.collect::<Result<_>>()?;
        Ok(glb.mesh(Mesh { name: name.to_owned(), primitives, extras }))
    }

    /// Stores a prefab, whose first mesh gets the extras.
    pub fn store(&mut self, glb: &mut Glb, name: &str, prefab: &Prefab, mut extras: Value) -> Result<StoredPrefab> {
        let mut parts = Vec::new();
        for part in prefab.parts.iter().filter(|part| !part.primitives.is_empty()) {
            let mesh = self.mesh(glb, name, part.primitives.clone(), extras.take())?;
            parts.extend(mesh.map(|mesh| (part.name.clone(), part.extras.clone(), mesh)));
        }
        // A sun that was exported along with a model is no part of it.
        let lamps = prefab.lights.iter().filter(|(light, _)| light.kind != LightKind::Directional);
        let unscaled = |transform| Transform { scale: DVec3::ONE, ..Transform::nearest_to(transform) };
        let lights = lamps.map(|(light, transform)| (glb.light(light), unscaled(*transform))).collect();
        Ok(StoredPrefab { parts, lights })
    }
}

impl StoredPrefab {
    /// Makes a node draw it, at each of the node's instances if it has any. Its parts are named after the node, since
    /// Godot takes time that grows with the square of the number of nodes of one name.
    pub fn draw(&self, glb: &mut Glb, mut node: Node) -> Node {
        if let [(name, extras, mesh)] = &self.parts[..]
            && name.is_empty()
            && extras.is_empty()
        {
            return Node { mesh: Some(*mesh), ..node };
        }
        for (number, (name, extras, mesh)) in self.parts.iter().enumerate() {
            let extras = if extras.is_empty() { Value::Null } else { extras.clone().into() };
            let name = match &name[..] {
                "" => format!("{}/part-{number}", node.name),
                _ if Part::has_collision_prefix(name) => format!("{name}_{}", node.name),
                _ => format!("{}/{name}", node.name),
            };
            let part = Node { mesh: Some(*mesh), extras, instances: node.instances.clone(), ..Node::named(name) };
            node.children.push(glb.node(part));
        }
        node
    }

    /// Whether it has any.
    pub fn has_lights(&self) -> bool {
        !self.lights.is_empty()
    }

    /// A node for each of its lights, named after their parent.
    pub fn lights(&self, glb: &mut Glb, parent: &str) -> Vec<NodeId> {
        let node = |&(light, transform): &(LightId, Transform)| {
            Node { transform, ..Node::named(format!("{parent}/light-{}", light.0)) }.with_light(light)
        };
        self.lights.iter().map(|light| glb.node(node(light))).collect()
    }
}
