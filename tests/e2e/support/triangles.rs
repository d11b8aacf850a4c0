//! Triangles, by their corners.

use glam::DVec3;

pub fn normal([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a).normalize_or_zero()
}

/// The share of a segment at which it passes through one, from either side.
pub fn crossing(corners @ [a, b, c]: [DVec3; 3], from: DVec3, to: DVec3) -> Option<f64> {
    let sides = [[a, b], [b, c], [c, a]].map(|[start, end]| (start - from).cross(end - from).dot(to - from));
    (sides.iter().all(|&side| side >= 0.0) || sides.iter().all(|&side| side <= 0.0)).then_some(())?;
    let share = (a - from).dot(normal(corners)) / (to - from).dot(normal(corners));
    (0.0..1.0).contains(&share).then_some(share)
}
