//! Cuts triangles down to boxes, by Sutherland and Hodgman's method.

use arrayvec::ArrayVec;
use glam::Vec3;

/// Each of a box's six faces adds at most one corner to a triangle; the rest is room for rounding.
pub type Clipped = ArrayVec<Vec3, 16>;

/// The part of a convex polygon where `distance`, which changes evenly, is not above zero.
#[inline]
pub fn keep_below(polygon: &mut Clipped, distance: impl Fn(Vec3) -> f32) {
    if polygon.iter().all(|&corner| distance(corner) <= 0.0) {
        return;
    }
    let whole = std::mem::take(polygon);
    let mut from = whole[whole.len() - 1];
    for to in whole {
        let [before, after] = [from, to].map(&distance);
        if (before <= 0.0) != (after <= 0.0) && !polygon.is_full() {
            polygon.push(from + (to - from) * (before / (before - after)));
        }
        if after <= 0.0 && !polygon.is_full() {
            polygon.push(to);
        }
        from = to;
    }
}

/// The part of a convex polygon where `measure` lies in a range.
#[inline]
pub fn keep_between(polygon: &mut Clipped, [low, high]: [f32; 2], measure: impl Fn(Vec3) -> f32) {
    keep_below(polygon, |corner| low - measure(corner));
    keep_below(polygon, |corner| measure(corner) - high);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_band_of_a_triangle_is_a_trapezium_or_nothing() {
        let band = |range| {
            let mut polygon = Clipped::from_iter([Vec3::ZERO, Vec3::X * 4.0, Vec3::Y * 4.0]);
            keep_between(&mut polygon, range, |corner| corner.y);
            polygon.iter().map(|corner| [corner.x, corner.y]).collect::<Vec<_>>()
        };
        assert_eq!(band([1.0, 2.0]), [[0.0, 2.0], [0.0, 1.0], [3.0, 1.0], [2.0, 2.0]]);
        assert!(band([5.0, 6.0]).is_empty());
    }
}
