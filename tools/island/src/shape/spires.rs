//! The cones that give the underside its large forms. Strands hang around them.

use fastrand::Rng;
use glam::{Vec2, Vec3, Vec3Swizzles};

use super::plan::Plan;
use super::random::{Noise, around};
use crate::spec::Blend;

/// The points of a spire's axis.
const AXIS_POINTS: usize = 33;
/// A spire keeps this share of an earlier one's radius away from it.
const MIN_SPACING: f32 = 0.8;
/// A spire is at least this share as wide as the first.
const MIN_RADIUS: f32 = 0.2;
/// A point of the top that is off the skeleton counts as this much nearer to the rim.
const OFF_SKELETON_PENALTY: f32 = 0.75;
/// One in so many of the plan's cells is tried.
const PLAN_STRIDE: usize = 37;
/// The length of a lesser spire that is as wide as the first, over the depth, and how much that varies.
const LESSER_LENGTH: [f32; 2] = [0.82, 0.14];
/// A narrower one is shorter by this power of its radius.
const LENGTH_POWER: f32 = 0.75;
/// The share of the strands' curl that bends a spire.
const CURL_SHARE: f32 = 0.55;
/// The farthest that the curl carries a spire, over the top's size.
const MAX_DRIFT: f32 = 0.3;

pub struct Spire {
    /// X and Z at even steps, from the top to the tip.
    axis: Vec<Vec2>,
    pub radius_m: f32,
    pub length_m: f32,
    /// The power by which its radius falls toward the tip.
    pub taper: f32,
}

impl Spire {
    /// Its axis, from 0 at the top to 1 at the tip.
    pub fn centre(&self, share: f32) -> Vec2 {
        let position = share.clamp(0.0, 1.0) * (AXIS_POINTS - 1) as f32;
        let before = (position as usize).min(AXIS_POINTS - 2);
        self.axis[before].lerp(self.axis[before + 1], position - before as f32)
    }

    /// Its radius there, over that at the top.
    pub fn profile(&self, share: f32) -> f32 {
        libm::powf((1.0 - share).clamp(0.0, 1.0), self.taper)
    }
}

/// Chooses the points that lie farthest inside the top, and apart. The first spire has the island's whole depth.
pub fn place(
    plan: &Plan,
    skeleton: &[Vec2],
    blend: &Blend,
    depth_m: f32,
    curl: &Noise,
    random: &mut Rng,
) -> Vec<Spire> {
    let on_skeleton = skeleton.iter().map(|&point| (point, plan.inset(point)));
    let elsewhere = plan.points().step_by(PLAN_STRIDE).map(|point| (point, plan.inset(point) * OFF_SKELETON_PENALTY));
    let mut candidates: Vec<(Vec2, f32)> = on_skeleton.chain(elsewhere).collect();
    candidates.sort_by(|a, b| b.1.total_cmp(&a.1));

    let count = blend.mean(|style| style.spires.count.0 as f32).round() as usize;
    let size_m = plan.size();
    let wavelength_m = size_m * blend.mean(|style| style.flow.curl_size.0) * 2.0;
    let strength = blend.mean(|style| style.flow.curl.0) * CURL_SHARE * (size_m / depth_m).min(1.0);
    let lean = blend.lean();
    let mut spires: Vec<Spire> = Vec::new();
    for (root, _) in candidates {
        let radius_m = plan.inset(root);
        let relative = spires.first().map_or(1.0, |first| radius_m / first.radius_m);
        let is_crowded = spires.iter().any(|other| other.axis[0].distance(root) < other.radius_m * MIN_SPACING);
        if spires.len() == count || relative < MIN_RADIUS || is_crowded {
            continue;
        }
        let lesser = around(LESSER_LENGTH[0], LESSER_LENGTH[1], random) * libm::powf(relative.min(1.0), LENGTH_POWER);
        let length_m = if spires.is_empty() { depth_m } else { depth_m * lesser };
        let step_m = length_m / (AXIS_POINTS - 1) as f32;
        let flow = |point: &Vec3| {
            let drift = point.xz() + lean * point.y - root;
            let freedom = (1.0 - drift.length() / (size_m * MAX_DRIFT)).max(0.0);
            let velocity = curl.curl(*point / wavelength_m) * strength * freedom.sqrt() + lean;
            Some(*point + velocity.extend(-1.0).xzy() * step_m)
        };
        let axis = std::iter::successors(Some(root.extend(0.0).xzy()), flow).take(AXIS_POINTS).map(|point| point.xz());
        spires.push(Spire {
            axis: axis.collect(),
            radius_m,
            length_m,
            taper: blend.mean(|style| style.spires.taper.0),
        });
    }
    spires
}
