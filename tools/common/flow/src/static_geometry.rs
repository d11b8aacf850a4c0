//! The set: the floors and walls that hold the water.

use bakehouse_geometry::rays::{Ray, Tracer};
use bakehouse_geometry::{Bounds, Mesh};
use glam::Vec3;

/// The set's triangles in world space, prepared for rays.
pub struct StaticGeometry {
    /// The triangles.
    pub mesh: Mesh,
    /// The box around them.
    pub bounds: Bounds,
    tracer: Tracer,
}

impl StaticGeometry {
    /// Builds the tree.
    pub fn new(mesh: Mesh) -> Self {
        Self { tracer: Tracer::new(&mesh), bounds: mesh.bounds(), mesh }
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
