//! How much each part of the water matters: how large it is on screen, if the set and nearer waves let it be seen.

use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{Bounds, Camera};
use glam::Vec3;

use crate::aim::Aim;
use crate::relief::Relief;
use crate::source::Source;

/// Sight lines are tested at one sample in this many, both ways.
const BLOCK: usize = 3;
/// What water that no camera sees still counts for, since a player may go anywhere.
const HIDDEN_WEIGHT: f32 = 0.03;
/// How far a player's camera may stray from the shot's, over its distance from the water.
const STRAY_SHARE: f32 = 0.25;

/// The shot's camera, and two that have strayed up, back and to either side of it.
pub struct Watchers {
    pub cameras: [Camera; 3],
    /// From the shot's camera to the water, in metres.
    distance: f32,
}

impl Watchers {
    /// How much each camera counts.
    pub const SHARES: [f32; 3] = [0.6, 0.2, 0.2];

    pub fn around(camera: Camera, water: Bounds, source: &Source) -> Self {
        let nearest = camera.eye.clamp(water.min, water.max);
        let distance = camera.eye.distance(nearest).midpoint(camera.eye.distance(water.centre()));
        let distance = distance.max(water.size().length() * 0.05);
        let strayed = |side: f32| {
            let direction = (camera.right() * side + camera.up * 0.6 - camera.forward * 0.8).normalize();
            let room = source.set_tracer.nearest(&Ray::new(camera.eye, direction)).map_or(f32::MAX, |hit| hit.distance);
            let eye = camera.eye + direction * (distance * STRAY_SHARE).min(room * 0.8);
            Camera::looking_at(eye, camera.eye + camera.forward * distance, camera.fov_y, camera.aspect)
        };
        Self { cameras: [camera, strayed(-1.0), strayed(1.0)], distance }
    }
}

/// A weight for each sample of the relief; about one for water in plain view at the usual distance.
pub fn weigh(relief: &Relief, aim: &Aim, watchers: Option<&Watchers>, source: &Source) -> Vec<f32> {
    let Some(watchers) = watchers else { return vec![1.0; relief.map.heights.len()] };
    let (across, along) = (relief.map.rows().div_ceil(BLOCK), relief.map.columns.div_ceil(BLOCK));
    let mut coarse = Vec::with_capacity(across * along);
    for block in 0..across {
        let slice = (block * BLOCK + BLOCK / 2).min(relief.map.rows() - 1);
        let point = |at: usize| relief.point(slice, (at * BLOCK + BLOCK / 2).min(relief.map.columns - 1));
        let points: Vec<_> = (0..along).map(|at| point(at).map(|point| aim.placed(point))).collect();
        coarse.extend(weigh_slice(&points, aim, watchers, source));
    }
    // What lies between a seen sample and a hidden one may be an outline, which matters most.
    let widened = widen(&coarse, across, along);
    let samples = (0..relief.map.rows()).flat_map(|slice| (0..relief.map.columns).map(move |sample| (slice, sample)));
    samples.map(|(slice, sample)| widened[slice / BLOCK * along + sample / BLOCK]).collect()
}

fn weigh_slice(points: &[Option<Vec3>], aim: &Aim, watchers: &Watchers, source: &Source) -> Vec<f32> {
    let mut seen = vec![HIDDEN_WEIGHT; points.len()];
    let away = Vec3::Y.cross(aim.across);
    for (camera, share) in watchers.cameras.iter().zip(Watchers::SHARES) {
        let (right, frame) = (camera.right(), camera.half_extent() * 1.1);
        let mut horizon = f32::NEG_INFINITY;
        for (point, seen) in points.iter().zip(&mut seen) {
            let Some(offset) = point.map(|point| point - camera.eye) else { continue };
            let (run, depth) = (offset.dot(away), offset.dot(camera.forward));
            // Only ground ahead of the camera can be hidden by earlier water in its slice.
            let slope = if run > 0.0 { offset.y / run } else { f32::NEG_INFINITY };
            let steep = slope < -1.0;
            horizon = horizon.max(slope);
            let framed = offset.dot(right).abs() <= frame.x * depth && offset.dot(camera.up).abs() <= frame.y * depth;
            let sight_line = Ray { far: 0.999, ..Ray::new(camera.eye, offset) };
            if framed && (steep || slope >= horizon - 0.005) && !source.set_tracer.is_blocked(&sight_line) {
                *seen += share;
            }
        }
    }
    let usual = watchers.distance * watchers.distance;
    let on_screen = |point: Vec3| usual / point.distance_squared(watchers.cameras[0].eye).max(usual * 0.04);
    points.iter().zip(seen).map(|(point, seen)| point.map_or(0.0, |point| seen * on_screen(point))).collect()
}

fn widen(weights: &[f32], across: usize, along: usize) -> Vec<f32> {
    let around = |at: usize, count: usize| at.saturating_sub(1)..(at + 2).min(count);
    let widened = |index: usize| {
        let near = around(index / along, across).flat_map(|x| around(index % along, along).map(move |y| x * along + y));
        near.map(|other| weights[other]).fold(0.0, f32::max).midpoint(weights[index])
    };
    (0..weights.len()).map(widened).collect()
}
