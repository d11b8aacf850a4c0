//! Geometry as seen from above. A point is (X, Z), and "left" is the side on which the cross product is positive.
//!
//! Shared with the baker, and no part of the stable interface.

use glam::DVec2;

/// Twice the signed area of a triangle, which is positive if `point` lies to the left of the line.
#[inline]
pub fn side(from: DVec2, to: DVec2, point: DVec2) -> f64 {
    (to - from).perp_dot(point - from)
}

/// How far along a segment, from 0 to 1, it comes nearest to a point.
#[inline]
pub fn nearest_share(from: DVec2, to: DVec2, point: DVec2) -> f64 {
    let along = to - from;
    ((point - from).dot(along) / along.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
}

/// The point of a segment that is nearest to another.
#[inline]
pub fn nearest_on_segment(from: DVec2, to: DVec2, point: DVec2) -> DVec2 {
    from + (to - from) * nearest_share(from, to, point)
}

/// The point of a triangle that is nearest to another, and the triangle's height there.
pub fn nearest_on_triangle(points: [DVec2; 3], heights: [f64; 3], point: DVec2) -> (DVec2, f64) {
    let weights = [1, 2, 0].map(|start| side(points[start], points[(start + 1) % 3], point));
    let total = weights[0] + weights[1] + weights[2];
    if total > 0.0 && weights.iter().all(|&weight| weight >= 0.0) {
        return (point, (weights[0] * heights[0] + weights[1] * heights[1] + weights[2] * heights[2]) / total);
    }
    let on_edge = |start: usize| {
        let end = (start + 1) % 3;
        let share = nearest_share(points[start], points[end], point);
        (
            points[start] + (points[end] - points[start]) * share,
            heights[start] + (heights[end] - heights[start]) * share,
        )
    };
    let nearer = |one: (DVec2, f64), other: (DVec2, f64)| {
        if other.0.distance_squared(point) < one.0.distance_squared(point) { other } else { one }
    };
    nearer(nearer(on_edge(0), on_edge(1)), on_edge(2))
}

/// A height that changes evenly.
#[derive(Clone, Copy, Debug, Default)]
pub struct Plane {
    /// The mean of the corners that it was fitted to.
    pub centre: DVec2,
    /// The height there.
    pub height: f64,
    /// The change of height along X and Z.
    pub gradient: DVec2,
    /// The area in plan of the polygon that it was fitted to.
    pub area: f64,
}

impl Plane {
    /// Through a polygon's corners and their heights, by Newell's method.
    pub fn fit(corners: impl ExactSizeIterator<Item = (DVec2, f64)> + Clone) -> Self {
        let count = corners.len() as f64;
        let centre = corners.clone().map(|(point, _)| point).sum::<DVec2>() / count;
        let height = corners.clone().map(|(_, height)| height).sum::<f64>() / count;
        let mut area = 0.0;
        let mut flux = DVec2::ZERO;
        for ((from, from_height), (to, to_height)) in corners.clone().zip(corners.cycle().skip(1)) {
            area += side(centre, from, to) / 2.0;
            flux -= (to - from).perp() * ((from_height + to_height) / 2.0 - height);
        }
        Self { centre, height, gradient: flux / area, area }
    }

    /// Its height over a point.
    #[inline]
    pub fn at(&self, point: DVec2) -> f64 {
        self.height + self.gradient.dot(point - self.centre)
    }
}

#[cfg(test)]
mod tests {
    use glam::dvec2;

    use super::*;

    const TRIANGLE: [DVec2; 3] = [dvec2(0.0, 0.0), dvec2(4.0, 0.0), dvec2(0.0, 4.0)];

    #[test]
    fn the_nearest_point_of_a_triangle_has_its_height() {
        let nearest = |x, z| nearest_on_triangle(TRIANGLE, [0.0, 4.0, 8.0], dvec2(x, z));
        assert_eq!(nearest(1.0, 1.0), (dvec2(1.0, 1.0), 3.0));
        assert_eq!(nearest(2.0, -5.0), (dvec2(2.0, 0.0), 2.0));
        assert_eq!(nearest(-1.0, 9.0), (dvec2(0.0, 4.0), 8.0));
    }

    #[test]
    fn a_flat_polygon_gives_its_own_plane() {
        let plane = Plane::fit(TRIANGLE.into_iter().zip([1.0, 5.0, 9.0]));
        assert!((plane.at(dvec2(10.0, 1.0)) - 13.0).abs() < 1e-9);
        assert!((plane.area - 8.0).abs() < 1e-9);
    }
}
