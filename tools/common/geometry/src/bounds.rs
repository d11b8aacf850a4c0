//! Axis-aligned boxes.

use bytemuck::{Pod, Zeroable};
use glam::{BVec3, DVec3, Vec3};

/// The lowest and highest corner of some points, in full precision. With no points it is inside out.
pub fn extent_of(points: impl IntoIterator<Item = DVec3>) -> [DVec3; 2] {
    let widen = |[min, max]: [DVec3; 2], point| [min.min(point), max.max(point)];
    points.into_iter().fold([DVec3::INFINITY, DVec3::NEG_INFINITY], widen)
}

/// An axis-aligned box, in metres.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Bounds {
    /// The lowest corner.
    pub min: Vec3,
    /// The highest corner.
    pub max: Vec3,
}

impl Bounds {
    /// The box that holds no point. A union with it changes nothing.
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    /// The box around some points.
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |bounds, point| bounds.union(Self { min: point, max: point }))
    }

    /// The smallest box that holds both boxes.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The box that lies in both, which may be empty.
    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    /// Whether the two have a point in common.
    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        !self.intersection(other).is_empty()
    }

    /// Whether a point is inside it or on it.
    #[inline]
    pub fn contains(self, point: Vec3) -> bool {
        (self.min.cmple(point) & point.cmple(self.max)).all()
    }

    /// With each face moved outward by a distance.
    #[inline]
    pub fn grown(self, distance: f32) -> Self {
        Self { min: self.min - distance, max: self.max + distance }
    }

    /// The same box in another place.
    #[inline]
    pub fn moved(self, offset: Vec3) -> Self {
        Self { min: self.min + offset, max: self.max + offset }
    }

    /// Its corners. Bits 0, 1 and 2 of the index choose the higher plane along X, Y and Z.
    pub fn corners(self) -> [Vec3; 8] {
        std::array::from_fn(|bits| {
            Vec3::select(BVec3::new(bits & 1 > 0, bits & 2 > 0, bits & 4 > 0), self.max, self.min)
        })
    }

    /// Whether it holds no point.
    #[inline]
    pub fn is_empty(self) -> bool {
        !self.min.cmple(self.max).all()
    }

    /// The point midway between its corners.
    pub fn centre(self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    /// The lengths of its sides.
    #[inline]
    pub fn size(self) -> Vec3 {
        self.max - self.min
    }
}
