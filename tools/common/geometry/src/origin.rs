//! The point that positions are measured from, so that 32-bit floats keep their precision far out in the world.

use glam::DVec3;

/// The median of `points` along each axis, rounded to the coarsest power of two that moves it no more than `reach_m`.
///
/// The median ignores outliers. The rounding is exact in floating point, gives zero near the world's own origin, and
/// keeps the result the same after small edits to a level.
pub fn local_origin(points: impl IntoIterator<Item = DVec3>, reach_m: f64) -> DVec3 {
    let mut points: Vec<DVec3> = points.into_iter().collect();
    if points.is_empty() {
        return DVec3::ZERO;
    }
    let middle = points.len() / 2;
    let median =
        [0, 1, 2].map(|axis| points.select_nth_unstable_by(middle, |a, b| a[axis].total_cmp(&b[axis])).1[axis]);
    let step_m = libm::ldexp(2.0, libm::ilogb(reach_m));
    // Adding zero turns a negative zero into a positive one.
    (DVec3::from(median) / step_m).round() * step_m + 0.0
}

/// A position with no more digits than mean anything.
pub fn to_millimetres(position: [f64; 3]) -> [f64; 3] {
    position.map(|metres| (metres * 1e3).round() / 1e3 + 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_zero_near_the_origin_and_within_reach_elsewhere() {
        assert_eq!(local_origin([DVec3::new(-1000.0, 3.0, 1000.0)], 1024.0), DVec3::ZERO);
        assert_eq!(local_origin([DVec3::new(100.0, -13.0, 3.0)], 5.0), DVec3::new(104.0, -16.0, 0.0));
        assert_eq!(local_origin([], 1.0), DVec3::ZERO);
    }

    #[test]
    fn a_stray_point_does_not_move_it() {
        let level = [DVec3::splat(4090.0), DVec3::splat(4100.0)];
        assert_eq!(local_origin(level.into_iter().chain([DVec3::splat(1e12)]), 1024.0), DVec3::splat(4096.0));
    }
}
