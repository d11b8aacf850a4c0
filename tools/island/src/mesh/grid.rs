//! Distances at the points of a lattice.

use bakehouse_geometry::Bounds;
use glam::{IVec3, Vec3};

/// Points that lie outside the box on each side.
const BORDER: f32 = 1.5;

#[derive(Clone, Copy)]
pub struct Lattice {
    pub corner: Vec3,
    pub spacing_m: f32,
    pub size: IVec3,
}

pub struct Grid {
    pub lattice: Lattice,
    /// Negative inside. X runs fastest, then Z.
    pub values: Vec<f32>,
}

impl Grid {
    /// Each side is a multiple of `granule`. The box's top lies midway between two layers.
    pub fn around(bounds: Bounds, spacing_m: f32, granule: i32) -> Self {
        let size = ((bounds.size() / spacing_m + 2.0 * BORDER + 1.0) / granule as f32).ceil().as_ivec3() * granule;
        let corner = bounds.max + (BORDER + 1.0 - size.as_vec3()) * spacing_m;
        Self { lattice: Lattice { corner, spacing_m, size }, values: vec![0.0; size.element_product() as usize] }
    }
}

impl Lattice {
    #[inline]
    pub fn index(&self, point: IVec3) -> usize {
        ((point.y * self.size.z + point.z) * self.size.x + point.x) as usize
    }

    #[inline]
    pub fn point(&self, index: usize) -> IVec3 {
        let index = index as i32;
        IVec3::new(index % self.size.x, index / (self.size.x * self.size.z), index / self.size.x % self.size.z)
    }

    /// How far an index moves with a step along X, Y and Z.
    pub fn strides(&self) -> [usize; 3] {
        IVec3::AXES.map(|axis| self.index(axis))
    }

    #[inline]
    pub fn position(&self, point: IVec3) -> Vec3 {
        self.corner + point.as_vec3() * self.spacing_m
    }

    /// The box around so many points a side.
    pub fn cube(&self, first: IVec3, side: i32) -> Bounds {
        Bounds { min: self.position(first), max: self.position(first + side - 1) }
    }
}
