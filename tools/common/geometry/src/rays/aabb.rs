//! Axis-aligned boxes for the builder: held in vector registers, with the area that the heuristic needs.

use glam::Vec3A;

/// A bound on the rounding error of the triangle test, as a share of a box's longest side.
const RELATIVE_PADDING: f32 = 8.0 * f32::EPSILON;
/// The smallest side, in metres, that a box is taken to have, so that dividing by a side stays finite.
pub const MIN_EXTENT: f32 = 1e-30;

#[derive(Clone, Copy)]
pub struct Aabb {
    pub min: Vec3A,
    pub max: Vec3A,
}

impl Aabb {
    pub const EMPTY: Self = Self { min: Vec3A::INFINITY, max: Vec3A::NEG_INFINITY };

    #[inline(always)]
    pub fn with_point(self, point: Vec3A) -> Self {
        self.union(Self { min: point, max: point })
    }

    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline(always)]
    pub fn size(self) -> Vec3A {
        self.max - self.min
    }

    #[inline(always)]
    pub fn centre(self) -> Vec3A {
        (self.min + self.max) * 0.5
    }

    /// Half its surface, to which the chance of a ray entering it is proportional.
    #[inline(always)]
    pub fn half_area(self) -> f32 {
        let size = self.size();
        size.x * size.y + size.y * size.z + size.z * size.x
    }

    /// The box grown by the triangle test's rounding error, as far as that depends on the triangle's size. Traversal
    /// allows for the part that depends on its distance.
    #[inline(always)]
    pub fn padded(self) -> Self {
        let size_padding = self.size().max_element() * RELATIVE_PADDING;
        // Far from the origin, a smaller step than this would be rounded away.
        let padding = self.min.abs().max(self.max.abs()) * f32::EPSILON + size_padding;
        Self { min: self.min - padding, max: self.max + padding }
    }
}
