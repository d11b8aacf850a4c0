//! Boxes as the builder needs them: in vector registers, and with a cost.

use glam::Vec3A;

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

    /// Grown by what the triangle test's rounding may move a corner, as far as that follows from the triangle's
    /// size. Traversal allows for the part that follows from its distance.
    #[inline(always)]
    pub fn padded(self) -> Self {
        let for_size = self.size().max_element() * (8.0 * f32::EPSILON);
        // Far from the origin, a smaller step than this would be rounded away.
        let pad = self.min.abs().max(self.max.abs()) * f32::EPSILON + for_size;
        Self { min: self.min - pad, max: self.max + pad }
    }
}
