//! Fissures that open at the top and close below.

use std::f32::consts::TAU;

use bakehouse_geometry::steps;
use fastrand::Rng;
use glam::{Vec2, Vec3, Vec3Swizzles};

use super::plan::Plan;
use super::random::around;

/// A crack changes direction about this often, and strays this far from its line, in its widths.
const ZIGZAG_LENGTH: f32 = 2.0;
const ZIGZAG_REACH: f32 = 0.55;
const MAX_ZIGZAGS: f64 = 128.0;
/// The width, depth and length of a crack that a preset adds, over the top's size.
const RANDOM_WIDTH: f32 = 0.04;
const RANDOM_DEPTH: f32 = 0.22;
const RANDOM_LENGTH: f32 = 0.3;
/// The share of the way to the middle that such a crack may run, so that no two meet.
const MAX_RANDOM_REACH: f32 = 0.55;

/// As the designer draws it.
#[derive(Clone, Debug)]
pub struct Crack {
    pub points: Vec<Vec2>,
    pub width_m: f32,
    pub depth_m: f32,
}

/// A straight piece of a crack.
#[derive(Clone, Copy)]
pub struct Wedge {
    ends: [Vec2; 2],
    half_widths_m: [f32; 2],
    /// How much narrower each side is a metre down.
    slope: f32,
}

impl Crack {
    /// Cracks that run from the rim toward a point of the top.
    pub fn scatter(count: usize, plan: &Plan, middle: Vec2, depth_m: f32, random: &mut Rng) -> Vec<Self> {
        let size_m = plan.size();
        let first_turn = random.f32();
        let crack = |index: usize| {
            let outward = Vec2::from_angle(TAU * (first_turn + around(index as f32, 0.25, random) / count as f32));
            let width_m = size_m * RANDOM_WIDTH * around(1.0, 0.3, random);
            let mut reaches = (1..).map(|step| step as f32 * width_m);
            let rim_m = reaches.find(|&reach| plan.inset(middle + outward * reach) < 0.0).unwrap_or_default();
            let length_m = (size_m * RANDOM_LENGTH).min(rim_m * MAX_RANDOM_REACH);
            let points = [rim_m + width_m, rim_m - length_m].map(|reach| middle + outward * reach).to_vec();
            Self { points, width_m, depth_m: size_m.min(depth_m) * RANDOM_DEPTH }
        };
        (0..count).map(crack).collect()
    }

    /// Whether any of it lies on the top.
    pub fn meets(&self, plan: &Plan) -> bool {
        let along = |&[from, to]: &[Vec2; 2]| {
            steps(0.0, 1.0, MAX_ZIGZAGS.recip()).map(move |share| from.lerp(to, share as f32))
        };
        self.points.array_windows().flat_map(along).any(|point| plan.inset(point) > -self.width_m / 2.0)
    }

    /// Its jagged pieces. It closes toward an end that lies on the top.
    pub fn wedges(&self, plan: &Plan, random: &mut Rng) -> Vec<Wedge> {
        let length_m: f32 = self.points.array_windows().map(|[from, to]| from.distance(*to)).sum();
        let step_m = f64::from(self.width_m * ZIGZAG_LENGTH).max(f64::from(length_m) / MAX_ZIGZAGS);
        let is_closed = [0, self.points.len() - 1].map(|end| plan.inset(self.points[end]) > 0.0);
        let closing_m = (length_m / 2.0).min(self.width_m * 2.0 * ZIGZAG_LENGTH);
        let half_width = |station_m: f32| {
            let to_ends_m = [station_m, length_m - station_m];
            let open = [0, 1].map(|end| if is_closed[end] { to_ends_m[end] / closing_m } else { 1.0 });
            self.width_m / 2.0 * open[0].min(open[1]).clamp(0.0, 1.0)
        };

        let mut nodes = vec![(self.points[0], half_width(0.0))];
        let mut station_m = 0.0;
        for &[from, to] in self.points.array_windows() {
            let (direction, leg_m) = (to - from).normalize_and_length();
            for along_m in steps(0.0, f64::from(leg_m), step_m).skip(1).map(|along_m| along_m as f32) {
                let aside_m = if along_m < leg_m { around(0.0, self.width_m * ZIGZAG_REACH, random) } else { 0.0 };
                nodes.push((from + direction * along_m + direction.perp() * aside_m, half_width(station_m + along_m)));
            }
            station_m += leg_m;
        }
        let slope = self.width_m / 2.0 / self.depth_m;
        let wedge =
            |[from, to]: &[(Vec2, f32); 2]| Wedge { ends: [from.0, to.0], half_widths_m: [from.1, to.1], slope };
        nodes.array_windows().map(wedge).collect()
    }
}

impl Wedge {
    /// Negative inside. A grid cannot hold a slit thinner than `min_half_width_m`, so the wedge ends there.
    #[inline]
    pub fn distance(&self, point: Vec3, min_half_width_m: f32) -> f32 {
        let along = self.ends[1] - self.ends[0];
        let share = ((point.xz() - self.ends[0]).dot(along) / along.length_squared()).clamp(0.0, 1.0);
        let at_top_m = self.half_widths_m[0] + (self.half_widths_m[1] - self.half_widths_m[0]) * share;
        let half_width_m = at_top_m + self.slope * point.y;
        let aside_m = point.xz().distance(self.ends[0] + along * share) - half_width_m.max(min_half_width_m);
        aside_m.max(-half_width_m / self.slope) / self.slope.max(1.0)
    }
}
