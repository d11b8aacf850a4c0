//! Boxes of whole voxels within a tile.

use std::ops::Range;

use bakehouse_geometry::Bounds;
use bakehouse_tome_query::format::{SmallBox, TILE_SIDE};
use glam::{IVec3, Vec3};

use super::voxels::{Row, run_mask};

/// From the plane `min` to the plane `max`. A portal's may be flat.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct VoxelBox {
    pub min: IVec3,
    pub max: IVec3,
}

impl VoxelBox {
    pub const TILE: Self = Self { min: IVec3::ZERO, max: IVec3::splat(TILE_SIDE) };
    /// The box around nothing. Its planes lie far outside the tile, so a union with any box of the tile is that box.
    pub const EMPTY: Self = Self { min: IVec3::splat(4 * TILE_SIDE), max: IVec3::splat(-4 * TILE_SIDE) };

    /// The whole voxels around some points.
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        let Bounds { min, max } = Bounds::around(points);
        Self { min: min.floor().as_ivec3(), max: max.ceil().as_ivec3() }
    }

    /// Part of a row of voxels.
    #[inline]
    pub fn of_run(xs: Range<usize>, y: usize, z: usize) -> Self {
        Self {
            min: IVec3::new(xs.start as i32, y as i32, z as i32),
            max: IVec3::new(xs.end as i32, y as i32 + 1, z as i32 + 1),
        }
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    /// Moves each plane into `limits`. A box that lies outside becomes flat on their nearest face.
    pub fn clamped(self, limits: Self) -> Self {
        Self { min: self.min.clamp(limits.min, limits.max), max: self.max.clamp(limits.min, limits.max) }
    }

    /// Its cross-section on one plane, as a flat box.
    pub fn flattened(mut self, axis: usize, plane: i32) -> Self {
        self.min[axis] = plane;
        self.max[axis] = plane;
        self
    }

    pub fn grown(self, voxels: i32) -> Self {
        Self { min: self.min - voxels, max: self.max + voxels }
    }

    #[inline]
    pub fn size(self) -> IVec3 {
        (self.max - self.min).max(IVec3::ZERO)
    }

    pub fn volume(self) -> i32 {
        self.size().element_product()
    }

    /// Its area as seen along each axis.
    #[inline]
    pub fn cross_sections(self) -> IVec3 {
        let IVec3 { x, y, z } = self.size();
        IVec3::new(y * z, x * z, x * y)
    }

    /// The parts below and above a plane.
    pub fn split(self, axis: usize, plane: i32) -> [Self; 2] {
        let mut parts = [self; 2];
        parts[0].max[axis] = plane;
        parts[1].min[axis] = plane;
        parts
    }

    /// The y and z of each of its rows.
    #[inline]
    pub fn rows(self) -> impl Iterator<Item = (usize, usize)> {
        (self.min.z..self.max.z).flat_map(move |z| (self.min.y..self.max.y).map(move |y| (y as usize, z as usize)))
    }

    /// The part of a row that it holds.
    #[inline]
    pub fn row_mask(self) -> Row {
        run_mask(self.min.x as usize, self.max.x as usize)
    }

    pub fn to_small_box(self) -> SmallBox {
        [self.min, self.max].map(|corner| corner.to_array().map(|plane| plane as u8))
    }
}

/// The two axes of a face that looks along `axis`: the one that its lines run along, then the one across them.
pub fn face_axes(axis: usize) -> (usize, usize) {
    [(1, 2), (0, 2), (0, 1)][axis]
}
