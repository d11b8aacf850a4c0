//! One primitive or height map of the ground, before welding.

use anyhow::{Context, Result};
use bakehouse_world::World;
use glam::DVec3;

/// Triangles that share a set of vertex attributes.
#[derive(Clone, Debug, Default)]
pub struct Part {
    pub paint: bakehouse_paint::Part,
    /// In world space.
    pub points: Vec<DVec3>,
    pub triangles: Vec<[u32; 3]>,
    /// Whether it is known that no two of its points would be welded, and no triangle lies on another.
    pub is_clean: bool,
}

impl Part {
    /// A part for each primitive that a world draws.
    pub fn from_world(world: &World) -> Result<Vec<Self>> {
        let count = world.models.iter().map(|model| model.triangle_count()).sum();
        super::check_triangle_count(count, "choose some with --nodes").with_context(|| world.name())?;
        let finest = world.objects().filter(|object| !object.is_coarse);
        let instances = finest.flat_map(|object| object.instances.iter().map(move |instance| (object.model, instance)));
        let drawn = instances.flat_map(|(model, instance)| {
            model.meshes[instance.mesh].primitives.iter().map(move |primitive| (model, instance, primitive))
        });
        let parts = drawn.map(|(model, instance, primitive)| Self {
            paint: bakehouse_paint::Part::new(model, instance.node, primitive),
            points: instance.points(primitive).collect(),
            triangles: instance.triangles(primitive).collect(),
            is_clean: false,
        });
        Ok(parts.collect())
    }
}
