//! What stands still: the floors and walls that hold the water and stop the props.

use bakehouse_geometry::rays::{Ray, Tracer};
use bakehouse_geometry::{Bounds, Mesh};
use glam::Vec3;

/// The set, prepared for rays.
pub struct Set {
    tracer: Tracer,
    pub bounds: Bounds,
}

impl Set {
    pub fn new(mesh: &Mesh) -> Self {
        Self { tracer: Tracer::new(mesh), bounds: mesh.bounds() }
    }

    /// Whether some surface lies between two points.
    pub fn separates(&self, from: Vec3, to: Vec3) -> bool {
        self.tracer.is_blocked(&Ray { far: 1.0, ..Ray::new(from, to - from) })
    }

    /// Metres to the first surface along a unit direction, if there is one within `reach`.
    pub fn distance(&self, from: Vec3, direction: Vec3, reach: f32) -> Option<f32> {
        self.tracer.nearest(&Ray { far: reach, ..Ray::new(from, direction) }).map(|hit| hit.distance)
    }
}
