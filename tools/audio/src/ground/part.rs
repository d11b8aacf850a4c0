//! A piece of ground as its source has it.

use anyhow::{Context, Result};
use bakehouse_model::{Instance, Model};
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
    /// What a model draws, of the instances that `is_ground` agrees to.
    pub fn all_of(model: &Model, is_ground: impl Fn(&Instance) -> bool) -> Result<Vec<Self>> {
        let drawn = || model.drawn().filter(|(instance, _)| is_ground(instance));
        let count = drawn().map(|(_, primitive)| primitive.mesh.triangles.len() as u64).sum();
        super::check_count(count, "choose some with --nodes").with_context(|| model.path.display().to_string())?;
        let parts = drawn().map(|(instance, primitive)| Self {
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
