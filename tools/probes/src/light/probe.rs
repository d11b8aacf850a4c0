//! Gathers the light at one probe, with as many paths as it needs.

use std::f32::consts::PI;

use bakehouse_geometry::{fibonacci_sphere, random_direction};
use bakehouse_irradiance::Harmonics;
use glam::{Mat3, Quat, Vec2, Vec3, Vec3A};

use super::paths::{FirstHits, Paths};
use super::{Lighting, luminance};
use crate::Settings;

/// Paths leave in rounds, evenly spread and turned at random. One large round has less noise than two small ones.
/// Beside each size is the distance in the list between directions that are neighbours on a Fibonacci sphere.
const ROUNDS: [(usize, usize); 6] = [(64, 8), (128, 13), (192, 13), (320, 21), (512, 21), (1024, 34)];
const MIN_PATHS: usize = 128;
/// These come first and are not counted. They tell what is worth tracing.
const PILOT_PATHS: usize = 4;
/// A probe is indoors if it sees less sky than these shares, in all and overhead. It may then be lit by few of its paths,
/// so a quiet start proves nothing.
const MAX_INDOOR_SKY_SHARE: f32 = 0.08;
const MAX_INDOOR_OVERHEAD_SHARE: f32 = 0.004;
const MIN_INDOOR_PATHS: usize = 1536;
/// Indoors the probes are all the light that there is, so they get less noise than was asked for.
const INDOOR_NOISE_FACTOR: f32 = 0.5;
/// Light that is so even as to have only this share of the noise asked for needs no such caution.
const EVEN_NOISE_SHARE: f32 = 0.1;
/// A probe is in a crevice if so many of its paths meet a surface at once, or so many the inside of a hollow building.
/// It lights little air, and is dark and slow to settle, so it may be this many times as noisy.
const CREVICE_SHARE: f32 = 0.55;
const HOLLOW_SHARE: f32 = 0.1;
const CREVICE_NOISE_FACTOR: f32 = 3.0;
/// Lamps and emitters are aimed at from every bounce if they give this share of the light, and less often if they give
/// less, as by day.
const FULL_LAMP_SHARE: f32 = 0.1;
const MIN_LAMP_CHANCE: f32 = 0.03;
const SPHERE_DENSITY: f32 = 0.25 / PI;

/// The light at a probe.
#[derive(Clone, Copy)]
pub struct Estimate {
    pub light: Harmonics,
    pub paths: usize,
    /// The standard error, as a share of the mean radiance. It is at most one.
    pub noise: f32,
}

pub struct ProbeTracer<'a> {
    lighting: &'a Lighting<'a>,
    /// For each size of round.
    directions: [Vec<Vec3>; ROUNDS.len()],
    max_noise: f32,
    max_paths: usize,
}

impl<'a> ProbeTracer<'a> {
    pub fn new(lighting: &'a Lighting, settings: &Settings) -> Self {
        let directions = ROUNDS.map(|(size, _)| fibonacci_sphere(size).collect());
        Self {
            lighting,
            directions,
            max_noise: settings.max_noise,
            max_paths: settings.max_paths.next_multiple_of(ROUNDS[0].0),
        }
    }

    pub fn trace(&self, point: Vec3) -> Estimate {
        let mut paths = self.pilot(point);
        let mut sum = Harmonics::default();
        let mut variance = 0.0;
        let mut count = 0;
        let mut round = 0;
        loop {
            let (light, round_variance) = self.trace_round(point, round, &mut paths);
            sum.add_scaled(&light, 1.0);
            variance += round_variance;
            count += ROUNDS[round].0;

            let error = variance.sqrt() as f32;
            let noise = error / luminance(sum.0[0]).max(error).max(f32::MIN_POSITIVE);
            learn(&mut paths, sum.0[0], count);
            let missing = self.paths_needed(&paths, count, noise).min(self.max_paths).saturating_sub(count);
            if missing == 0 {
                return Estimate { light: sum.scaled(1.0 / count as f32), paths: count, noise };
            }
            // The need is itself noisy, so the count at most triples at a time.
            round = ROUNDS.iter().rposition(|&(size, _)| size <= missing.min(2 * count)).unwrap_or(0);
        }
    }

    fn pilot(&self, point: Vec3) -> Paths<'a> {
        let mut paths = Paths::new(self.lighting, seed_at(point));
        let mut trace = |_| {
            let direction = random_direction(&mut paths.random);
            paths.radiance(point, direction, SPHERE_DENSITY)
        };
        let sum = (0..PILOT_PATHS).map(&mut trace).sum();
        learn(&mut paths, sum, PILOT_PATHS);
        paths.first_hits = FirstHits::default();
        paths
    }

    /// In all, as far as the first `count` tell.
    fn paths_needed(&self, paths: &Paths, count: usize, noise: f32) -> usize {
        let FirstHits { sky, sky_overhead, near, behind } = paths.first_hits;
        let share = |hits: usize| hits as f32 / count as f32;
        let is_in_crevice = share(near) > CREVICE_SHARE || share(behind) > HOLLOW_SHARE;
        let is_indoors =
            share(sky) < MAX_INDOOR_SKY_SHARE && share(sky_overhead) < MAX_INDOOR_OVERHEAD_SHARE && !is_in_crevice;
        let is_even =
            paths.expected.is_some_and(|mean| luminance(mean) > 0.0) && noise < EVEN_NOISE_SHARE * self.max_noise;
        let least = match (is_indoors, is_even) {
            (false, true) => 0,
            (true, false) => MIN_INDOOR_PATHS,
            _ => MIN_PATHS,
        };
        let factor = match (is_in_crevice, is_indoors) {
            (true, _) => CREVICE_NOISE_FACTOR,
            (_, true) => INDOOR_NOISE_FACTOR,
            _ => 1.0,
        };
        let excess = noise / (self.max_noise * factor);
        if self.max_noise == 0.0 { usize::MAX } else { least.max((count as f32 * excess * excess).ceil() as usize) }
    }

    /// The sum over one round, and the variance of its luminance. That comes from the differences between neighbours,
    /// since a bright sky over dark ground is no noise to evenly spread paths.
    fn trace_round(&self, point: Vec3, round: usize, paths: &mut Paths) -> (Harmonics, f64) {
        let (size, neighbour_step) = ROUNDS[round];
        let spin = Vec2::from_angle(PI * paths.random.f32());
        let tilt = Quat::from_rotation_arc(Vec3::Y, random_direction(&mut paths.random));
        let turn = Mat3::from_quat(tilt * Quat::from_xyzw(0.0, spin.y, 0.0, spin.x));
        let mut sum = Harmonics::default();
        let mut luminances = vec![0.0; size];
        for (&direction, brightness) in self.directions[round].iter().zip(&mut luminances) {
            let direction = turn * direction;
            let radiance = paths.radiance(point, direction, SPHERE_DENSITY);
            sum.add(direction, radiance);
            *brightness = luminance(radiance);
            paths.aim(
                point,
                Vec3A::ONE,
                false,
                |_| SPHERE_DENSITY,
                |aimed| {
                    sum.add(aimed.direction, aimed.light * SPHERE_DENSITY);
                    *brightness += luminance(aimed.light) * SPHERE_DENSITY;
                },
            );
        }
        let neighbours = luminances.iter().zip(&luminances[neighbour_step..]);
        let squares: f64 = neighbours.map(|(a, b)| f64::from(a - b)).map(|difference| difference * difference).sum();
        (sum, squares / 2.0 * size as f64 / (size - neighbour_step) as f64)
    }
}

/// Sets the guesses that save work, from the radiance that so many paths have found.
fn learn(paths: &mut Paths, sum: Vec3A, count: usize) {
    let lamp_share = paths.lamp_luminance / luminance(sum);
    paths.expected = Some(sum.max(Vec3A::ZERO) / count as f32);
    paths.lamp_chance =
        if lamp_share < FULL_LAMP_SHARE { (lamp_share / FULL_LAMP_SHARE).max(MIN_LAMP_CHANCE) } else { 1.0 };
}

impl Lighting<'_> {
    /// The irradiance that probes stand for, from fresh paths.
    pub fn reference(&self, point: Vec3, normal: Vec3, count: usize) -> Vec3 {
        let mut paths = Paths::new(self, !seed_at(point));
        ((0..count).map(|_| paths.irradiance(point, normal)).sum::<Vec3A>() / count as f32).into()
    }
}

/// A probe's paths depend on its place alone, not on how many probes came before it.
fn seed_at(point: Vec3) -> u64 {
    point
        .to_array()
        .into_iter()
        .fold(0, |seed, along| fastrand::Rng::with_seed(seed ^ u64::from(along.to_bits())).u64(..))
}
