//! Barycentric coordinates in whole numbers, in which rounding cannot make a border cross another or leave its
//! triangle.

use glam::DVec3;

/// Borders are located to one part in this many of a triangle's side.
pub const SUBDIVISIONS: i32 = 4096;
/// The units in one such part. With three, the centroid of three crossings is a whole number too.
const UNITS_PER_SUBDIVISION: u16 = 3;
/// The units in a whole side.
pub const SIDE_UNITS: u16 = UNITS_PER_SUBDIVISION * SUBDIVISIONS as u16;

/// A point in a triangle: how many units it lies toward the second corner, and toward the third.
pub type FixedPoint = [u16; 2];

#[inline]
pub fn from_subdivisions([u, v]: [i32; 2]) -> FixedPoint {
    [UNITS_PER_SUBDIVISION * u as u16, UNITS_PER_SUBDIVISION * v as u16]
}

#[inline]
pub fn to_barycentrics(point: FixedPoint) -> DVec3 {
    let [second, third] = point.map(|units| f64::from(units) / f64::from(SIDE_UNITS));
    DVec3::new(1.0 - second - third, second, third)
}

/// The side that a point is on, if any, and how many units along it.
pub fn find_side(point: FixedPoint) -> Option<(usize, u16)> {
    match point {
        [u, 0] => Some((0, u)),
        [0, v] => Some((2, SIDE_UNITS - v)),
        [u, v] => (u + v == SIDE_UNITS).then_some((1, v)),
    }
}

/// The inverse of [`find_side`].
pub fn on_side(side: usize, along: u16) -> FixedPoint {
    [[along, 0], [SIDE_UNITS - along, along], [0, SIDE_UNITS - along]][side]
}
