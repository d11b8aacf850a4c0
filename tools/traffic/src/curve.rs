//! Smooth curves, as cubic Béziers end to end.

use bakehouse_city::plane;
use glam::DVec2;

/// A sampled curve keeps within this of the true one.
const TOLERANCE_M: f64 = 0.015;

/// A place, and the direction of travel there.
#[derive(Clone, Copy, Debug)]
pub struct Pose {
    pub at: DVec2,
    pub direction: DVec2,
}

#[derive(Clone, Copy, Debug)]
pub struct Cubic(pub [DVec2; 4]);

impl Cubic {
    /// With handles of these lengths.
    pub fn new(from: Pose, to: Pose, handles_m: [f64; 2]) -> Self {
        Self([from.at, from.at + from.direction * handles_m[0], to.at - to.direction * handles_m[1], to.at])
    }

    /// As near to a circular arc as the two poses allow.
    pub fn between(from: Pose, to: Pose) -> Self {
        let cosine = libm::cos(plane::turn(from.direction, to.direction) / 4.0);
        Self::new(from, to, [from.at.distance(to.at) / (3.0 * cosine * cosine); 2])
    }

    pub fn at(&self, share: f64) -> DVec2 {
        plane::bezier(&self.0, share)
    }

    fn speed(&self, share: f64) -> f64 {
        let [a, b, c, d] = self.0;
        3.0 * plane::bezier(&[b - a, c - b, d - c], share).length()
    }

    /// By Simpson's rule.
    pub fn length_m(&self) -> f64 {
        const STEPS: usize = 64;
        let weight = |step: usize| if step.is_multiple_of(STEPS) { 1.0 } else { [2.0, 4.0][step % 2] };
        (0..=STEPS).map(|step| weight(step) * self.speed(step as f64 / STEPS as f64)).sum::<f64>()
            / (3.0 * STEPS as f64)
    }
}

/// Through poses that are near enough to each other for one cubic between each two.
pub fn through(poses: &[Pose]) -> Vec<Cubic> {
    poses.array_windows().map(|&[from, to]| Cubic::between(from, to)).collect()
}

/// Points along a curve, with both ends, about so far apart.
pub fn sample(curve: &[Cubic], step_m: f64) -> Vec<DVec2> {
    let points = curve.iter().flat_map(|cubic| {
        let hull_m: f64 = cubic.0.array_windows().map(|[a, b]| a.distance(*b)).sum();
        plane::steps(0.0, 1.0, step_m / hull_m).skip(1).map(|share| cubic.at(share))
    });
    [curve[0].0[0]].into_iter().chain(points).collect()
}

/// Few points that keep near to a curve.
pub fn flatten(curve: &[Cubic]) -> Vec<DVec2> {
    plane::simplified(&sample(curve, 0.4), TOLERANCE_M)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quarter_turn_is_as_long_as_its_circle_makes_it() {
        let cubic = Cubic::between(
            Pose { at: DVec2::ZERO, direction: DVec2::X },
            Pose { at: DVec2::splat(10.0), direction: DVec2::Y },
        );
        assert!((cubic.length_m() - 5.0 * std::f64::consts::PI).abs() < 0.01);
    }
}
