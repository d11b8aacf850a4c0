//! Boxes of whole voxels within a tile.

use bakehouse_geometry::Bounds;
use bakehouse_tome_query::format::{SmallBox, TILE_SIDE};
use glam::{IVec3, Vec3};

use super::voxels::{Row, bits};

/// From the plane `low` to the plane `high`. A portal's may be flat.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Block {
    pub low: IVec3,
    pub high: IVec3,
}

impl Block {
    pub const TILE: Self = Self { low: IVec3::ZERO, high: IVec3::splat(TILE_SIDE) };
    /// Around nothing.
    pub const NONE: Self = Self { low: IVec3::splat(1 << 9), high: IVec3::splat(-(1 << 9)) };

    /// The whole voxels around some points.
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        let Bounds { min, max } = Bounds::around(points);
        Self { low: min.floor().as_ivec3(), high: max.ceil().as_ivec3() }
    }

    /// Part of a row of voxels.
    #[inline]
    pub fn run(start: usize, end: usize, y: usize, z: usize) -> Self {
        Self {
            low: IVec3::new(start as i32, y as i32, z as i32),
            high: IVec3::new(end as i32, y as i32 + 1, z as i32 + 1),
        }
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    #[inline]
    pub fn within(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    pub fn grown(self, voxels: i32) -> Self {
        Self { low: self.low - voxels, high: self.high + voxels }
    }

    #[inline]
    pub fn size(self) -> IVec3 {
        (self.high - self.low).max(IVec3::ZERO)
    }

    pub fn volume(self) -> i32 {
        self.size().element_product()
    }

    /// Its area as seen along each axis.
    #[inline]
    pub fn sections(self) -> IVec3 {
        let IVec3 { x, y, z } = self.size();
        IVec3::new(y * z, x * z, x * y)
    }

    /// The parts below and above a plane.
    pub fn cut(self, axis: usize, plane: i32) -> [Self; 2] {
        let mut parts = [self; 2];
        (parts[0].high[axis], parts[1].low[axis]) = (plane, plane);
        parts
    }

    /// The y and z of each of its rows.
    #[inline]
    pub fn rows(self) -> impl Iterator<Item = (usize, usize)> {
        (self.low.z..self.high.z).flat_map(move |z| (self.low.y..self.high.y).map(move |y| (y as usize, z as usize)))
    }

    /// The part of a row that it holds.
    #[inline]
    pub fn mask(self) -> Row {
        bits(self.low.x as usize, self.high.x as usize)
    }

    pub fn small(self) -> SmallBox {
        [self.low, self.high].map(|corner| corner.to_array().map(|plane| plane as u8))
    }
}
