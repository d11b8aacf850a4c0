//! The planes that cut cells in a bake, and the starts of sight lines in a query.

use glam::DVec3;

/// The points whose dot product with the normal is the offset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    /// It points to the upper side. Heights are distances if its length is one.
    pub normal: DVec3,
    /// How far the origin lies below it.
    pub offset: f64,
}

impl Plane {
    /// The one that cuts an axis squarely at an offset.
    #[inline]
    pub fn across(axis: usize, offset: f64) -> Self {
        Self { normal: DVec3::AXES[axis], offset }
    }

    /// The one that holds a point.
    #[inline]
    pub fn through(point: DVec3, normal: DVec3) -> Self {
        Self { normal, offset: normal.dot(point) }
    }

    /// The faces of a box, which lies above each, in the order -X, +X, -Y, +Y, -Z, +Z.
    #[inline]
    pub fn around([min, max]: [DVec3; 2]) -> [Self; 6] {
        std::array::from_fn(|face| {
            let axis = face / 2;
            if face % 2 == 0 { Self::across(axis, min[axis]) } else { Self::across(axis, max[axis]).flipped() }
        })
    }

    /// Negative below it.
    #[inline]
    pub fn height_of(self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.offset
    }

    /// The least and the greatest height of some points.
    #[inline]
    pub fn heights_of(self, points: &[DVec3]) -> (f64, f64) {
        // Unlike `min` and `max`, these comparisons need no case for NaN, and compile to one instruction each.
        let widen = |(min, max): (f64, f64), height: f64| {
            (if height < min { height } else { min }, if height > max { height } else { max })
        };
        points.iter().map(|&point| self.height_of(point)).fold((f64::INFINITY, f64::NEG_INFINITY), widen)
    }

    /// With its sides swapped.
    #[inline]
    pub fn flipped(self) -> Self {
        Self { normal: -self.normal, offset: -self.offset }
    }

    /// Moved against its normal.
    #[inline]
    pub fn lowered(self, distance: f64) -> Self {
        Self { offset: self.offset - distance, ..self }
    }

    /// The box around the part of a box that lies above it. It is inside out if there is none.
    #[inline]
    pub fn trim(self, [mut min, mut max]: [DVec3; 2]) -> [DVec3; 2] {
        let headroom = self.height_of(DVec3::select(self.normal.cmpgt(DVec3::ZERO), max, min));
        for axis in 0..3 {
            let slope = self.normal[axis];
            if slope > 0.0 {
                min[axis] = min[axis].max(max[axis] - headroom / slope);
            } else if slope < 0.0 {
                max[axis] = max[axis].min(min[axis] - headroom / slope);
            }
        }
        [min, max]
    }
}
