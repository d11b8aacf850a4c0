//! Stage "emitters": nodes for a game's spray, which follow the wave's front, its crests, and where it strikes the set.

mod placement;
mod sites;

use bakehouse_command::Stages;
use glam::{Quat, Vec3};
use rayon::prelude::*;

use self::placement::{find_targets, interpolate_sites};
use self::sites::KINDS;
pub use self::sites::{SpraySite, find_sites};
use crate::source::Source;

/// In metres a second squared.
const GRAVITY: f32 = 9.81;
/// An emitter's top speed, in speeds of a shallow-water wave. The front of a dam break runs at twice that speed.
const MAX_WAVE_SPEEDS: f32 = 2.0;
/// Flat water counts as this high, as a fraction of its size, so that emitters can still move over it.
const MIN_HEIGHT_FRACTION: f32 = 0.05;
/// The percentile of a kind's scores that is full strength, so that a few outliers do not weaken the rest.
const FULL_STRENGTH_PERCENTILE: usize = 97;
/// Full strength needs at least this fraction of the top speed, so that the jitter of still water gives no spray.
const MIN_FULL_STRENGTH_SPEED: f32 = 0.02;
/// Rounds of relaxation on the first frame, beyond the one for each emitter that moving idle ones may take.
const EXTRA_SETTLING_ROUNDS: usize = 20;
/// From nothing to full strength takes at least this long, so that spray does not flicker.
const RISE_SECONDS: f32 = 0.15;
/// An emitter that is further than this from the water, as a fraction of the flood's size, fades out.
const MAX_WATER_DISTANCE_FRACTION: f32 = 0.025;

/// One emitter's animation, with a value for each frame.
pub struct Emitter {
    pub positions: Vec<Vec3>,
    /// Each turns +Y to where the spray goes.
    pub rotations: Vec<Quat>,
    /// From 0 to 1.
    pub strengths: Vec<f32>,
    /// The kind of spray that scores highest along its path: `front`, `crest` or `impact`.
    pub kind: &'static str,
}

/// One emitter in one frame.
#[derive(Clone, Copy)]
struct EmitterState {
    site: SpraySite,
    strength: f32,
}

/// Tracks `count` emitters through the sites of each frame. There are none without `--emitters`.
pub fn track_emitters(
    sites: Option<Vec<Vec<SpraySite>>>,
    count: Option<usize>,
    source: &Source,
    stages: &Stages,
) -> Vec<Emitter> {
    let Some((sites, count)) = sites.zip(count) else { return Vec::new() };
    stages.run("emitters", || trace_paths(sites, count, source).iter().map(|path| smooth_path(path)).collect())
}

/// Each emitter moves toward the middle of the spray that is nearest to it, no faster than the water could.
fn trace_paths(mut sites: Vec<Vec<SpraySite>>, count: usize, source: &Source) -> Vec<Vec<EmitterState>> {
    let max_speed = estimate_max_speed(&sites, source.size);
    normalise_scores(&mut sites, max_speed * MIN_FULL_STRENGTH_SPEED);
    let Some(first_sites) = sites.iter().find(|sites| !sites.is_empty()) else { return Vec::new() };

    let frames = source.frames();
    let mut emitters = settle_emitters(first_sites, count);
    let mut strengths = vec![0.0f32; count];
    let mut paths = vec![Vec::new(); count];
    for (frame, sites) in sites.iter().enumerate() {
        let seconds = (frames[frame].seconds - frames[frame.saturating_sub(1)].seconds) as f32;
        let max_step = max_speed * seconds;
        let max_change = if frame == 0 { 1.0 } else { seconds / RISE_SECONDS };
        for (index, goal) in find_goals(&emitters, sites, max_step).into_iter().enumerate() {
            let position = emitters[index].position.move_towards(goal.position, max_step);
            let direction = emitters[index].direction.lerp(goal.direction, max_change.min(1.0)).normalize_or(Vec3::Y);
            emitters[index] = SpraySite { position, direction, ..goal };

            let is_on_water = position.distance(goal.position) < MAX_WATER_DISTANCE_FRACTION * source.size;
            let goal_strength = goal.scores.max_element() * f32::from(is_on_water);
            strengths[index] += (goal_strength - strengths[index]).clamp(-max_change, max_change);
            paths[index].push(EmitterState { site: emitters[index], strength: strengths[index] });
        }
    }
    paths
}

/// The fastest that water of this height moves, in metres a second.
fn estimate_max_speed(sites: &[Vec<SpraySite>], size: f32) -> f32 {
    let heights = sites.iter().flatten().map(|site| site.position.y);
    let height = heights.clone().fold(f32::MIN, f32::max) - heights.fold(f32::MAX, f32::min);
    MAX_WAVE_SPEEDS * (GRAVITY * height.max(size * MIN_HEIGHT_FRACTION)).sqrt()
}

/// Scales each kind's scores so that its strongest in the clip are one, unless those are slower than `min_speed`.
fn normalise_scores(sites: &mut [Vec<SpraySite>], min_speed: f32) {
    let full_strength = |kind: usize| {
        let scores = sites.iter().flatten().map(|site| site.scores[kind]);
        let mut scores: Vec<f32> = scores.filter(|&score| score > 0.0).collect();
        scores.sort_unstable_by(f32::total_cmp);
        scores.get(scores.len() * FULL_STRENGTH_PERCENTILE / 100).map_or(min_speed, |score| score.max(min_speed))
    };
    let full_strengths = Vec3::from([0, 1, 2].map(full_strength));
    for site in sites.iter_mut().flatten() {
        site.scores = (site.scores / full_strengths).min(Vec3::ONE);
    }
}

/// Spreads the emitters over the first frame that has water.
fn settle_emitters(sites: &[SpraySite], count: usize) -> Vec<SpraySite> {
    let mut emitters: Vec<SpraySite> = (0..count).map(|index| sites[index * sites.len() / count]).collect();
    for _ in 0..count + EXTRA_SETTLING_ROUNDS {
        let targets = find_targets(&emitters, sites);
        emitters = targets.into_par_iter().map(|target| interpolate_sites(target, sites)).collect();
    }
    emitters
}

/// For each emitter, the water that is at most `max_step` metres toward its target. In a dry frame it stays.
fn find_goals(emitters: &[SpraySite], sites: &[SpraySite], max_step: f32) -> Vec<SpraySite> {
    if sites.is_empty() {
        return emitters.iter().map(|&emitter| SpraySite { scores: Vec3::ZERO, ..emitter }).collect();
    }
    let find_goal = |(emitter, target): (&SpraySite, Vec3)| {
        interpolate_sites(emitter.position.move_towards(target, max_step), sites)
    };
    emitters.par_iter().zip(find_targets(emitters, sites)).map(find_goal).collect()
}

/// Filters a path over time with the weights 1, 2, 1.
fn smooth_path(path: &[EmitterState]) -> Emitter {
    let total_scores: Vec3 = path.iter().map(|state| state.site.scores * state.site.scores).sum();
    let kind = KINDS[total_scores.max_position()];
    let mut emitter = Emitter { positions: Vec::new(), rotations: Vec::new(), strengths: Vec::new(), kind };
    for frame in 0..path.len() {
        let window = [frame.saturating_sub(1), frame, frame, (frame + 1).min(path.len() - 1)].map(|frame| path[frame]);
        let direction = window.iter().map(|state| state.site.direction).sum::<Vec3>().normalize_or(Vec3::Y);
        emitter.positions.push(window.iter().map(|state| state.site.position).sum::<Vec3>() / 4.0);
        emitter.rotations.push(Quat::from_rotation_arc(Vec3::Y, direction));
        emitter.strengths.push(window.iter().map(|state| state.strength).sum::<f32>() / 4.0);
    }
    emitter
}
