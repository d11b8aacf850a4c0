//! Passages to fly through.

use bakehouse_geometry::clip::{Clipped, keep_between};
use bakehouse_geometry::rays::closest_to_origin;
use glam::{Vec3, Vec3A, Vec3Swizzles};

use super::plan::Plan;

/// A hole whose angle from the vertical has a smaller sine is a shaft.
const MIN_LEVEL_SINE: f32 = 0.5;
/// The points that are tried on each side of halfway, to find the middle.
const MIDDLE_STEPS: usize = 50;
/// The middle lies at least this share as far inside the outline as any point of the hole does.
const MIN_MIDDLE_INSET: f32 = 0.6;
/// That of a shaft lies within this share of the depth, since the underside falls away around it.
const SHAFT_MIDDLE_DEPTH: f32 = 0.1;

/// A cylinder that stays empty.
#[derive(Clone, Copy, Debug)]
pub struct Hole {
    pub from: Vec3,
    /// Of unit length.
    pub direction: Vec3,
    pub length_m: f32,
    pub radius_m: f32,
}

impl Hole {
    pub fn new(from: Vec3, to: Vec3, radius_m: f32) -> Option<Self> {
        Some(Self { from, direction: (to - from).try_normalize()?, length_m: from.distance(to), radius_m })
    }

    /// A point of its axis, from 0 at one end to 1 at the other.
    pub fn at(&self, share: f32) -> Vec3 {
        self.from + self.direction * self.length_m * share
    }

    pub fn is_shaft(&self) -> bool {
        self.direction.xz().length() < MIN_LEVEL_SINE
    }

    /// The point nearest to halfway that lies well under the top. For a cave, halfway may be out in the air.
    pub fn middle(&self, plan: &Plan, depth_m: f32) -> Option<Vec3> {
        let depth_m = if self.is_shaft() { depth_m * SHAFT_MIDDLE_DEPTH } else { depth_m };
        let outward =
            (0..=MIDDLE_STEPS).flat_map(|step| [-0.5, 0.5].map(|side| 0.5 + side * step as f32 / MIDDLE_STEPS as f32));
        let mut points = outward.map(|share| self.at(share)).filter(|point| (-depth_m..0.0).contains(&point.y));
        let largest_m = points.clone().map(|point| plan.inset(point.xz())).fold(0.0, f32::max);
        points.find(|point| plan.inset(point.xz()) > largest_m * MIN_MIDDLE_INSET)
    }

    /// To a point, from the nearest one of its axis.
    #[inline]
    pub fn offset(&self, point: Vec3) -> Vec3 {
        let from_start = point - self.from;
        from_start - self.direction * from_start.dot(self.direction).clamp(0.0, self.length_m)
    }

    /// From its axis to the part of a triangle that lies between its ends. Infinite if there is none.
    pub fn clearance(&self, corners: [Vec3; 3]) -> f32 {
        let mut part = Clipped::from_iter(corners);
        keep_between(&mut part, [0.0, self.length_m], |corner| (corner - self.from).dot(self.direction));
        let across = |corner: usize| Vec3A::from(self.offset(part[corner]));
        let fan = (2..part.len()).map(|last| [0, last - 1, last].map(across));
        fan.map(|[a, b, c]| {
            let weights = closest_to_origin(a, b, c);
            (a * weights.x + b * weights.y + c * weights.z).length()
        })
        .fold(f32::INFINITY, f32::min)
    }

    /// Whether a triangle reaches into it.
    #[inline]
    pub fn is_blocked_by(&self, corners @ [a, b, c]: [Vec3; 3]) -> bool {
        let reach_m = a.distance_squared(b).max(a.distance_squared(c)).sqrt();
        self.offset(a).length() < self.radius_m + reach_m && self.clearance(corners) < self.radius_m
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_triangle_blocks_a_hole_though_its_corners_are_outside_but_not_past_its_end() {
        let hole = Hole::new(Vec3::ZERO, Vec3::X * 10.0, 1.0).unwrap();
        let across = |x| [Vec3::new(x, 5.0, 0.0), Vec3::new(x, -5.0, 5.0), Vec3::new(x, -5.0, -5.0)];
        assert!(hole.is_blocked_by(across(5.0)) && !hole.is_blocked_by(across(10.5)));
        let floor = [Vec3::new(-20.0, -2.0, 9.0), Vec3::new(-20.0, -2.0, -9.0), Vec3::new(30.0, -2.0, 0.0)];
        assert!((hole.clearance(floor) - 2.0).abs() < 1e-5);
    }
}
