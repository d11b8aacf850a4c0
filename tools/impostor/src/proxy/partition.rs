//! Which part of a proxy stands for each point of the source.

use bakehouse_geometry::rays::{Hit, Ray};
use glam::Vec3;

use crate::oriented_box::OrientedBox;

/// What is neither foliage nor inside a thin part belongs to the shell.
#[derive(Clone, Default)]
pub struct Partition {
    /// For each of the source's triangles, its billboard if it is foliage. Empty if there is no foliage.
    pub billboards: Vec<Option<u16>>,
    /// The space that each thin part takes.
    pub thin_volumes: Vec<OrientedBox>,
}

impl Partition {
    #[inline]
    pub fn billboard_of(&self, triangle: u32) -> Option<u16> {
        self.billboards.get(triangle as usize).copied().flatten()
    }

    #[inline]
    pub fn is_shell(&self, point: Vec3, triangle: u32) -> bool {
        self.billboard_of(triangle).is_none() && !self.thin_volumes.iter().any(|volume| volume.contains(point))
    }

    #[inline]
    pub fn is_shell_hit(&self, ray: &Ray, hit: &Hit) -> bool {
        self.is_shell(ray.at(hit.distance), hit.triangle)
    }
}
