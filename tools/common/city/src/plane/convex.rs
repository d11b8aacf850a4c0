//! Convex polygons, anticlockwise. A segment or a point counts as one.

use glam::DVec2;

use super::{distance_to, edges};

/// The distance between two; zero if they touch.
pub fn gap(a: &[DVec2], b: &[DVec2]) -> f64 {
    let separates = |own: &[DVec2], other: &[DVec2]| {
        edges(own).any(|[from, to]| other.iter().all(|&point| (to - from).perp_dot(point - from) < 0.0))
    };
    let nearest = |own: &[DVec2], other: &[DVec2]| {
        edges(own)
            .flat_map(|edge| other.iter().map(move |&point| distance_to(edge, point)))
            .fold(f64::INFINITY, f64::min)
    };
    let is_apart = separates(a, b) || separates(b, a) || a.len().min(b.len()) == 1 && a.len().max(b.len()) < 3;
    if is_apart { nearest(a, b).min(nearest(b, a)) } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plane::Rect;

    #[test]
    fn the_gap_is_zero_for_what_crosses_or_lies_inside() {
        let square = Rect { min: DVec2::ZERO, max: DVec2::splat(2.0) }.ring();
        let gap_to = |points: &[[f64; 2]]| gap(&square, &points.iter().map(|&it| it.into()).collect::<Vec<_>>());
        assert_eq!(gap_to(&[[-1.0, 1.0], [3.0, 1.0]]), 0.0);
        assert_eq!(gap_to(&[[1.0, 1.0]]), 0.0);
        assert_eq!(gap_to(&[[5.0, 6.0]]), 5.0);
        assert_eq!(gap_to(&[[3.0, -1.0], [3.0, 5.0]]), 1.0);
    }
}
