//! What the paint needs to know of the geometry that it lies on.

use bakehouse_model::{Model, Primitive};
use glam::{DVec3, Vec2, Vec4};

/// The names and vertex attributes of one primitive or height map.
#[derive(Clone, Debug, Default)]
pub struct Part {
    /// Its file and node, for error messages.
    pub label: String,
    /// The names of its node and of that node's ancestors.
    pub node_names: Vec<String>,
    /// Empty if its material has no name.
    pub material_name: String,
    /// Null if there are none.
    pub material_extras: serde_json::Value,
    /// They place images.
    pub uv_sets: Vec<Vec<Vec2>>,
    /// They hold weights.
    pub colour_sets: Vec<Vec<Vec4>>,
}

/// A triangle of a part.
pub struct PaintedTriangle {
    /// An index into the parts.
    pub part: u32,
    /// Indices into that part's vertex attributes.
    pub vertices: [u32; 3],
    /// Measured from `origin`.
    pub corners: [DVec3; 3],
    /// In the world.
    pub origin: DVec3,
    /// At each corner. They are read only if [`crate::Paint::needs_slopes`].
    pub slopes_degrees: DVec3,
}

impl Part {
    /// A primitive that a node draws, without its vertex attributes.
    pub fn named(model: &Model, node: usize, primitive: &Primitive) -> Self {
        let material = &model.materials[primitive.material];
        Self {
            label: format!("{}: node {node} `{}`", model.path.display(), model.nodes[node].name),
            node_names: model.ancestry(node).map(|node| model.nodes[node].name.clone()).collect(),
            material_name: material.name.clone(),
            material_extras: material.extras.clone(),
            ..Self::default()
        }
    }

    /// The same with them.
    pub fn new(model: &Model, node: usize, primitive: &Primitive) -> Self {
        let Primitive { uv_sets, colour_sets, .. } = primitive;
        Self { uv_sets: uv_sets.clone(), colour_sets: colour_sets.clone(), ..Self::named(model, node, primitive) }
    }
}
