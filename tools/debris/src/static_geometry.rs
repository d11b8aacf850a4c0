//! The set: the floors and walls that hold the water and stop the props.

use anyhow::{Result, bail};
use bakehouse_geometry::rays::{Ray, Tracer};
use bakehouse_geometry::{Bounds, Mesh};
use bakehouse_model::Model;
use glam::Vec3;

/// The set's triangles in world space, prepared for rays.
pub struct StaticGeometry {
    pub mesh: Mesh,
    pub bounds: Bounds,
    tracer: Tracer,
}

impl StaticGeometry {
    pub fn new(mesh: Mesh) -> Self {
        Self { tracer: Tracer::new(&mesh), bounds: mesh.bounds(), mesh }
    }

    /// All that a shot draws, glass included.
    pub fn from_shot(shot: &Model) -> Result<Self> {
        let mesh = shot.world_mesh();
        if mesh.triangles.is_empty() {
            let file = shot.path.display();
            bail!("{file}: there is no set for the props to stand on; export the floors and walls too");
        }
        Ok(Self::new(mesh))
    }

    /// Whether some surface lies between two points.
    pub fn blocks_segment(&self, from: Vec3, to: Vec3) -> bool {
        self.tracer.is_blocked(&Ray { far: 1.0, ..Ray::new(from, to - from) })
    }

    /// Metres to the first surface along a unit direction, if there is one within `max_distance`.
    pub fn cast_ray(&self, from: Vec3, direction: Vec3, max_distance: f32) -> Option<f32> {
        self.tracer.nearest(&Ray { far: max_distance, ..Ray::new(from, direction) }).map(|hit| hit.distance)
    }
}
