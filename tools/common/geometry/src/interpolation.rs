//! Even steps, easing and curves.

/// Values from `from` to `to`, both included, evenly and no more than `max_step` apart.
pub fn steps(from: f64, to: f64, max_step: f64) -> impl DoubleEndedIterator<Item = f64> + Clone {
    let count = ((to - from).abs() / max_step).ceil().max(1.0) as usize;
    (0..=count).map(move |index| if index == count { to } else { from + (to - from) * index as f64 / count as f64 })
}

/// Eases from 0 where `value` is `from` to 1 where it is `to`, and holds beyond them.
#[inline]
pub fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let fraction = ((value - from) / (to - from)).clamp(0.0, 1.0);
    fraction * fraction * (3.0 - 2.0 * fraction)
}

/// A point of the Bézier curve with up to four control points, by de Casteljau's method.
pub fn bezier<Point>(controls: &[Point], share: f64) -> Point
where
    Point: Copy + std::ops::Add<Output = Point> + std::ops::Mul<f64, Output = Point>,
{
    let mut points = [controls[0]; 4];
    points[..controls.len()].copy_from_slice(controls);
    for count in (1..controls.len()).rev() {
        (0..count).for_each(|index| points[index] = points[index] * (1.0 - share) + points[index + 1] * share);
    }
    points[0]
}
