//! Nodes that ride the wave's front, its crests, and where it strikes the set, for a game's spray.

use bakehouse_frames::Frame;
use bakehouse_geometry::Mesh;
use bakehouse_geometry::rays::Ray;
use glam::{Quat, Vec3};
use rayon::prelude::*;

use crate::aim::Aim;
use crate::caster::Caster;
use crate::grid::Grid;
use crate::pose::Pose;
use crate::source::Source;

/// In the order of a site's scores.
pub const KINDS: [&str; 3] = ["front", "crest", "impact"];
/// Shares of the flood's size: how near to the set an impact is, and to the water a vertex that counts.
const IMPACT_REACH: f32 = 0.025;
const ON_WATER: f32 = 0.01;
/// From nothing to full strength takes at least this long.
const RISE_SECONDS: f32 = 0.15;
const GRAVITY: f32 = 9.81;

pub struct Emitter {
    /// By frame, as are the next two.
    pub positions: Vec<Vec3>,
    /// Each turns +Y to where the spray goes.
    pub rotations: Vec<Quat>,
    /// From 0 to 1.
    pub strengths: Vec<f32>,
    /// The one of [`KINDS`] that it spends most on.
    pub kind: usize,
}

/// A vertex on the water, and how much it would spray.
#[derive(Clone, Copy, Default)]
pub struct Site {
    position: Vec3,
    direction: Vec3,
    /// In metres a second, until they are scaled.
    scores: Vec3,
    area: f32,
}

/// Vertices slide over the water, so only their speed along the normal is the water's own.
pub fn sites(poses: &[Pose], index: usize, grid: &Grid, surface: &Mesh, aim: &Aim, source: &Source) -> Vec<Site> {
    if poses[index].is_dry() || surface.triangles.is_empty() {
        return Vec::new();
    }
    let (pose, caster) = (&poses[index], Caster::new(surface, aim));
    let [before, after] = [index.saturating_sub(1), (index + 1).min(poses.len() - 1)]
        .map(|it| if poses[it].is_dry() { index } else { it });
    let seconds = (source.frames()[after].seconds - source.frames()[before].seconds).max(1e-6) as f32;
    let site = |(vertex, &position): (usize, &Vec3)| {
        let aimed = aim.aimed(position);
        caster.cast(aimed.truncate()).filter(|hit| (hit.z - aimed.z).abs() < ON_WATER * source.size)?;
        let normal = pose.orientations[vertex] * Vec3::Z;
        let advance = (poses[after].positions[vertex] - poses[before].positions[vertex]).dot(normal) / seconds;
        let offsets: Vec<Vec3> = grid.around(vertex, 2).map(|other| pose.positions[other] - position).collect();
        let mean = |of: &dyn Fn(&Vec3) -> f32| offsets.iter().map(of).sum::<f32>() / offsets.len().max(1) as f32;
        let (bulge, area) = (mean(&|it| -it.normalize_or_zero().dot(normal)), mean(&|it| it.length_squared()));
        let is_walled = |toward: Vec3| {
            source.set_tracer.is_blocked(&Ray { far: IMPACT_REACH * source.size, ..Ray::new(position, toward) })
        };
        let level = normal.with_y(0.0);
        let strikes =
            advance > 0.0 && [level.normalize_or_zero(), -level.normalize_or_zero()].into_iter().any(is_walled);
        let scores = Vec3::new(
            advance * level.length(),
            advance.abs() * bulge * normal.y,
            advance * normal.y * f32::from(strikes),
        );
        Some(Site {
            position,
            direction: (normal + Vec3::Y * 0.5).normalize_or(Vec3::Y),
            scores: scores.max(Vec3::ZERO),
            area,
        })
    };
    pose.positions.iter().enumerate().filter_map(site).collect()
}

/// Each emitter keeps to the middle of the spray that is nearest to it, and none outruns a wave of the water's height.
pub fn track(mut sites: Vec<Vec<Site>>, frames: &[Frame], count: usize, size: f32) -> Vec<Emitter> {
    let heights = sites.iter().flatten().map(|site| site.position.y);
    let height = heights.clone().fold(f32::MIN, f32::max) - heights.fold(f32::MAX, f32::min);
    let top_speed = 2.0 * (GRAVITY * height.max(size * 0.05)).sqrt();
    scale_scores(&mut sites, top_speed * 0.02);
    let Some(first) = sites.iter().find(|sites| !sites.is_empty()) else { return Vec::new() };
    let mut riders: Vec<Site> = (0..count).map(|at| first[at * first.len() / count]).collect();
    for _ in 0..count + 20 {
        riders = targets(&riders, first).into_par_iter().map(|target| nearby(target, first)).collect();
    }

    let (mut paths, mut strengths) = (vec![Vec::new(); count], vec![0.0f32; count]);
    for (index, sites) in sites.iter().enumerate() {
        let seconds = (frames[index].seconds - frames[index.saturating_sub(1)].seconds) as f32;
        let step = |rider: &Site, to: Vec3| rider.position.move_towards(to, top_speed * seconds);
        let find = |(rider, target): (&Site, Vec3)| match sites.is_empty() {
            true => Site { scores: Vec3::ZERO, ..*rider },
            false => nearby(step(rider, target), sites),
        };
        let found: Vec<Site> = riders.par_iter().zip(targets(&riders, sites)).map(find).collect();
        let change = if index == 0 { 1.0 } else { seconds / RISE_SECONDS };
        for (at, found) in found.into_iter().enumerate() {
            let position = step(&riders[at], found.position);
            let is_on_water = position.distance(found.position) < IMPACT_REACH * size;
            strengths[at] +=
                (found.scores.max_element() * f32::from(is_on_water) - strengths[at]).clamp(-change, change);
            riders[at] = Site {
                position,
                direction: riders[at].direction.lerp(found.direction, change.min(1.0)).normalize_or(Vec3::Y),
                ..found
            };
            paths[at].push((riders[at], strengths[at]));
        }
    }
    paths.iter().map(|path| smoothed(path)).collect()
}

/// Each kind's strongest in the clip is about one, unless it is slower than `least`.
fn scale_scores(sites: &mut [Vec<Site>], least: f32) {
    let high = |kind: usize| {
        let mut scores: Vec<f32> =
            sites.iter().flatten().map(|site| site.scores[kind]).filter(|&it| it > 0.0).collect();
        scores.sort_unstable_by(f32::total_cmp);
        scores.get(scores.len() * 97 / 100).map_or(least, |high| high.max(least))
    };
    let highs = Vec3::from([0, 1, 2].map(high));
    sites.iter_mut().flatten().for_each(|site| site.scores = (site.scores / highs).min(Vec3::ONE));
}

/// Where each rider should go. The one with the least to do leaves for the spray that is worst served.
fn targets(riders: &[Site], sites: &[Site]) -> Vec<Vec3> {
    let (mut sums, mut neglected) = (vec![(Vec3::ZERO, 0.0); riders.len()], (0.0, Vec3::ZERO));
    let nearest = |site: &Site| {
        let gaps = riders.iter().map(|rider| rider.position.distance_squared(site.position)).enumerate();
        gaps.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
    };
    for (site, (nearest, gap)) in sites.iter().zip(sites.par_iter().map(nearest).collect::<Vec<_>>()) {
        let score = site.scores.max_element();
        let weight = (score * score * score * score + 1e-9) * site.area;
        sums[nearest] = (sums[nearest].0 + site.position * weight, sums[nearest].1 + weight);
        neglected = if weight * gap > neglected.0 { (weight * gap, site.position) } else { neglected };
    }
    let usual = sums.iter().map(|sum| sum.1).sum::<f32>() / riders.len() as f32;
    let idle = (0..riders.len())
        .min_by(|&a, &b| sums[a].1.total_cmp(&sums[b].1))
        .filter(|&it| sums[it].1 < 0.15 * usual && neglected.0 > 0.0);
    let target = |(at, (sum, weight)): (usize, (Vec3, f32))| match weight > 0.0 {
        _ if Some(at) == idle => neglected.1,
        true => sum / weight,
        false => riders[at].position,
    };
    sums.into_iter().enumerate().map(target).collect()
}

/// The water at a point: a mean of the sites, in which the nearest count by far the most.
fn nearby(point: Vec3, sites: &[Site]) -> Site {
    let (mut mean, mut total) = (Site::default(), 0.0f64);
    for site in sites {
        let gap = f64::from(site.position.distance_squared(point) + site.area * 0.05).max(1e-30);
        total += 1.0 / (gap * gap * gap);
        let share = (1.0 / (gap * gap * gap) / total) as f32;
        mean.position = mean.position.lerp(site.position, share);
        (mean.direction, mean.scores) =
            (mean.direction.lerp(site.direction, share), mean.scores.lerp(site.scores, share));
    }
    mean
}

fn smoothed(path: &[(Site, f32)]) -> Emitter {
    let windows =
        || (0..path.len()).map(|at| [at.saturating_sub(1), at, at, (at + 1).min(path.len() - 1)].map(|it| path[it]));
    let direction =
        |window: [(Site, f32); 4]| window.iter().map(|it| it.0.direction).sum::<Vec3>().normalize_or(Vec3::Y);
    Emitter {
        positions: windows().map(|window| window.iter().map(|it| it.0.position).sum::<Vec3>() / 4.0).collect(),
        rotations: windows().map(|window| Quat::from_rotation_arc(Vec3::Y, direction(window))).collect(),
        strengths: windows().map(|window| window.iter().map(|it| it.1).sum::<f32>() / 4.0).collect(),
        kind: path.iter().map(|(site, _)| site.scores * site.scores).sum::<Vec3>().max_position(),
    }
}
