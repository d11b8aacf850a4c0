//! A piece of ground as its source has it.

use anyhow::{Context, Result};
use bakehouse_world::World;
use glam::{DVec3, Vec2, Vec4};

/// Triangles that share a set of attributes.
#[derive(Clone, Debug, Default)]
pub struct Part {
    /// How errors speak of it.
    pub(crate) place: String,
    /// Of its node and those above.
    pub(crate) names: Vec<String>,
    /// In the world.
    pub(crate) points: Vec<DVec3>,
    pub(crate) triangles: Vec<[u32; 3]>,
    /// Whether it is known that no two of its points would be welded, and no triangle lies on another.
    pub(crate) is_clean: bool,
    pub(crate) uv_sets: Vec<Vec<Vec2>>,
    pub(crate) colour_sets: Vec<Vec<Vec4>>,
}

impl Part {
    /// One for each primitive that a world draws.
    pub fn all_of(world: &World) -> Result<Vec<Self>> {
        let count = world.models.iter().map(|model| model.triangle_count()).sum();
        super::check_count(count, "choose some with --nodes").with_context(|| world.name())?;
        let drawn = world.models.iter().flat_map(|model| model.drawn().map(move |drawn| (model, drawn)));
        let parts = drawn.map(|(model, (instance, primitive))| Self {
            place: format!("{}: node {} `{}`", model.path.display(), instance.node, model.nodes[instance.node].name),
            names: model.lineage(instance.node).map(|node| model.nodes[node].name.clone()).collect(),
            points: instance.points(primitive).collect(),
            triangles: instance.triangles(primitive).collect(),
            is_clean: false,
            uv_sets: primitive.uv_sets.clone(),
            colour_sets: primitive.colour_sets.clone(),
        });
        Ok(parts.collect())
    }
}
