//! Axis-aligned boxes in the grid, measured in voxels from a camera's eye.

use glam::{Vec3A, Vec4};

use crate::format::SmallBox;

/// Voxels by which boxes are grown against rounding.
pub const ROUNDING_MARGIN: f32 = 0.02;

#[derive(Clone, Copy, Debug)]
pub struct Aabb {
    pub min: Vec3A,
    pub max: Vec3A,
}

impl Aabb {
    pub const ZERO: Self = Self { min: Vec3A::ZERO, max: Vec3A::ZERO };

    /// A stored box of the tile whose lowest corner is `tile_corner`, and whose steps are `step` voxels long.
    #[inline(always)]
    pub fn in_tile(tile_corner: Vec3A, step: f32, [[x0, y0, z0], [x1, y1, z1]]: SmallBox) -> Self {
        // Four lanes convert in one instruction.
        let convert = |lanes: [i16; 4]| Vec3A::from_vec4(Vec4::from_array(lanes.map(f32::from)));
        Self { min: tile_corner + convert([x0, y0, z0, x1]) * step, max: tile_corner + convert([x1, y1, z1, 0]) * step }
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
