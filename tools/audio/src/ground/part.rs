//! One primitive or height map of the ground, before welding.

use anyhow::{Context, Result};
use bakehouse_world::World;
use glam::{DVec3, Vec2, Vec4};

/// Triangles that share a set of vertex attributes.
#[derive(Clone, Debug, Default)]
pub struct Part {
    /// Its file and node, for error messages.
    pub label: String,
    /// The names of its node and of that node's ancestors.
    pub node_names: Vec<String>,
    /// Empty if its material has no name.
    pub material_name: String,
    pub material_extras: serde_json::Value,
    /// In world space.
    pub points: Vec<DVec3>,
    pub triangles: Vec<[u32; 3]>,
    /// Whether it is known that no two of its points would be welded, and no triangle lies on another.
    pub is_clean: bool,
    pub uv_sets: Vec<Vec<Vec2>>,
    pub colour_sets: Vec<Vec<Vec4>>,
}

impl Part {
    /// A part for each primitive that a world draws.
    pub fn from_world(world: &World) -> Result<Vec<Self>> {
        let count = world.models.iter().map(|model| model.triangle_count()).sum();
        super::check_triangle_count(count, "choose some with --nodes").with_context(|| world.name())?;
        let drawn = world.models.iter().flat_map(|model| model.drawn().map(move |drawn| (model, drawn)));
        let parts = drawn.map(|(model, (instance, primitive))| Self {
            label: format!("{}: node {} `{}`", model.path.display(), instance.node, model.nodes[instance.node].name),
            node_names: model.ancestry(instance.node).map(|node| model.nodes[node].name.clone()).collect(),
            material_name: model.materials[primitive.material].name.clone(),
            material_extras: model.materials[primitive.material].extras.clone(),
            points: instance.points(primitive).collect(),
            triangles: instance.triangles(primitive).collect(),
            is_clean: false,
            uv_sets: primitive.uv_sets.clone(),
            colour_sets: primitive.colour_sets.clone(),
        });
        Ok(parts.collect())
    }
}
