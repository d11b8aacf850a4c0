//! Axis-aligned boxes in the grid, measured in voxels from a camera's eye.

use glam::Vec3A;

use crate::format::SmallBox;

/// Voxels by which cells and portals are grown. A chain of empty voxels strays up to one voxel from its sight line, and
/// the rest allows for rounding.
pub const CHAIN_MARGIN: f32 = 1.02;
/// Voxels by which objects are grown. They lie on the sight line itself, so only rounding is allowed for.
pub const ROUNDING_MARGIN: f32 = CHAIN_MARGIN - 1.0;

#[derive(Clone, Copy, Debug)]
pub struct Aabb {
    pub min: Vec3A,
    pub max: Vec3A,
}

impl Aabb {
    pub const ZERO: Self = Self { min: Vec3A::ZERO, max: Vec3A::ZERO };

    /// A stored box of the tile whose lowest corner is `tile_corner`.
    #[inline]
    pub fn in_tile(tile_corner: Vec3A, [min, max]: SmallBox) -> Self {
        let min = Vec3A::new(min[0].into(), min[1].into(), min[2].into());
        let max = Vec3A::new(max[0].into(), max[1].into(), max[2].into());
        Self { min: tile_corner + min, max: tile_corner + max }
    }

    #[inline]
    pub fn around([a, b, c, d]: [Vec3A; 4]) -> Self {
        Self { min: a.min(b).min(c).min(d), max: a.max(b).max(c).max(d) }
    }

    #[inline]
    pub fn grown(self, voxels: f32) -> Self {
        Self { min: self.min - voxels, max: self.max + voxels }
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        (self.min.cmple(other.max) & other.min.cmple(self.max)).all()
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline]
    pub fn distance_from_eye(self) -> f32 {
        self.min.max(-self.max).max(Vec3A::ZERO).length()
    }

    /// Where a ray enters and leaves the box, by the slab test. It misses if the first is the greater.
    #[inline]
    pub fn clip_ray(self, (start, direction): (Vec3A, Vec3A)) -> (f32, f32) {
        let to_min = (self.min - start) / direction;
        let to_max = (self.max - start) / direction;
        (to_min.min(to_max).max_element().max(0.0), to_min.max(to_max).min_element())
    }
}
