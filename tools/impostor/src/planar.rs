//! Points and triangles in two dimensions, with Y pointing down as in a texture.

use bakehouse_geometry::barycentrics;
use glam::{Vec2, Vec3};

/// How far a corner may cross an edge and still count as outside it. This absorbs rounding at shared edges.
const OVERLAP_TOLERANCE: f32 = 1e-5;
/// Keeps an edge of no length from causing a division by zero.
const MIN_EDGE_LENGTH_SQUARED: f32 = 1e-20;

/// The lowest and the highest corner of the box around some points.
pub fn bounding_box(points: impl IntoIterator<Item = Vec2>) -> (Vec2, Vec2) {
    points.into_iter().fold((Vec2::INFINITY, Vec2::NEG_INFINITY), |(min, max), point| (min.min(point), max.max(point)))
}

/// The lowest and the highest X of the part of a triangle that lies between two heights.
#[inline]
pub fn scanline_span(triangle: [Vec2; 3], top: f32, bottom: f32) -> Option<(f32, f32)> {
    let mut left = f32::INFINITY;
    let mut right = f32::NEG_INFINITY;
    for side in 0..3 {
        let from = triangle[side];
        let to = triangle[(side + 1) % 3];
        if from.y.max(to.y) >= top && from.y.min(to.y) <= bottom {
            let x_at = |y: f32| from.x + (to.x - from.x) * ((y - from.y) / (to.y - from.y)).clamp(0.0, 1.0);
            let ends = if from.y == to.y { [from.x, to.x] } else { [x_at(top), x_at(bottom)] };
            left = left.min(ends[0]).min(ends[1]);
            right = right.max(ends[0]).max(ends[1]);
        }
    }
    (left <= right).then_some((left, right))
}

/// Whether two front-facing triangles share more than an edge, by the separating axis test.
pub fn triangles_overlap(a: &[Vec2; 3], b: &[Vec2; 3]) -> bool {
    let has_separating_edge = |own: &[Vec2; 3], other: &[Vec2; 3]| {
        (0..3).any(|side| {
            let edge = own[(side + 1) % 3] - own[side];
            let threshold = -OVERLAP_TOLERANCE * edge.abs().element_sum();
            // With Y down, a front face's inside is on the negative side of each edge.
            other.iter().all(|&corner| edge.perp_dot(corner - own[side]) >= threshold)
        })
    };
    !has_separating_edge(a, b) && !has_separating_edge(b, a)
}

/// The barycentric coordinates of the point of a triangle that is closest to `point`, and the distance between them.
#[inline]
pub fn closest_point_on_triangle(triangle: [Vec2; 3], point: Vec2) -> (Vec3, f32) {
    if let Some(weights) = barycentrics(triangle, point) {
        return (weights, 0.0);
    }
    let closest_on_side = |side: usize| {
        let next = (side + 1) % 3;
        let from = triangle[side];
        let edge = triangle[next] - from;
        let fraction = ((point - from).dot(edge) / edge.length_squared().max(MIN_EDGE_LENGTH_SQUARED)).clamp(0.0, 1.0);
        (Vec3::AXES[side].lerp(Vec3::AXES[next], fraction), point.distance(from + edge * fraction))
    };
    let others = [1, 2].map(closest_on_side);
    others.into_iter().fold(closest_on_side(0), |best, next| if next.1 < best.1 { next } else { best })
}
