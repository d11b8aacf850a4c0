//! Gathers the light at one probe, with as many paths as it needs.

use std::f32::consts::PI;

use bakehouse_geometry::{fibonacci_sphere, random_direction};
use bakehouse_irradiance::Harmonics;
use glam::{Mat3, Quat, Vec2, Vec3, Vec3A};

use super::paths::Paths;
use super::{Lighting, luminance};
use crate::Settings;

/// Paths leave in rounds of this many, evenly spread and turned at random.
const ROUND_PATHS: usize = 64;
/// On a Fibonacci sphere of that size, directions this far apart in the list are neighbours.
const NEIGHBOUR_STEP: usize = 8;
const MIN_ROUNDS: usize = 2;
/// A probe that sees less sky than this share may be lit by few of its paths, so a quiet start proves nothing.
const MAX_INDOOR_SKY_SHARE: f32 = 0.02;
const MIN_INDOOR_ROUNDS: usize = 24;
/// Light that is so even as to have only this share of the noise asked for needs no such caution.
const EVEN_NOISE_SHARE: f32 = 0.3;
/// Lamps and emitters are aimed at from every bounce if they give this share of the light, and less often if they give
/// less, as by day.
const FULL_LAMP_SHARE: f32 = 0.1;
const MIN_LAMP_CHANCE: f32 = 0.1;
const SPHERE_DENSITY: f32 = 0.25 / PI;

/// The light at a probe.
#[derive(Clone, Copy)]
pub struct Estimate {
    pub light: Harmonics,
    pub paths: usize,
    /// The standard error, as a share of the mean radiance.
    pub noise: f32,
}

pub struct ProbeTracer<'a> {
    lighting: &'a Lighting<'a>,
    directions: Vec<Vec3>,
    max_noise: f32,
    max_rounds: usize,
}

impl<'a> ProbeTracer<'a> {
    pub fn new(lighting: &'a Lighting, settings: &Settings) -> Self {
        let directions = fibonacci_sphere(ROUND_PATHS).collect();
        Self { lighting, directions, max_noise: settings.noise, max_rounds: settings.max_paths.div_ceil(ROUND_PATHS) }
    }

    pub fn trace(&self, point: Vec3) -> Estimate {
        let mut paths = Paths::new(self.lighting, seed_at(point));
        let mut sum = Harmonics::default();
        let mut variance = 0.0;
        let mut rounds = 0;
        loop {
            let (light, round_variance) = self.trace_round(point, &mut paths);
            sum.add_scaled(&light, 1.0);
            variance += round_variance;
            rounds += 1;

            let count = rounds * ROUND_PATHS;
            paths.expected_luminance = luminance(sum.0[0]) / count as f32;
            let noise = variance.sqrt() as f32 / luminance(sum.0[0]).max(f32::MIN_POSITIVE);
            let is_indoors = (paths.escaped as f32) < MAX_INDOOR_SKY_SHARE * count as f32;
            let is_even = paths.expected_luminance > 0.0 && noise < EVEN_NOISE_SHARE * self.max_noise;
            let min_rounds = match (is_indoors, is_even) {
                (false, true) => 1,
                (true, false) => MIN_INDOOR_ROUNDS,
                _ => MIN_ROUNDS,
            };
            let lamp_share = paths.lamp_luminance / luminance(sum.0[0]);
            paths.lamp_chance =
                if lamp_share < FULL_LAMP_SHARE { (lamp_share / FULL_LAMP_SHARE).max(MIN_LAMP_CHANCE) } else { 1.0 };
            if (rounds >= min_rounds && noise < self.max_noise) || rounds == self.max_rounds {
                return Estimate { light: sum.scaled(1.0 / count as f32), paths: count, noise };
            }
        }
    }

    /// The sum over one round, and the variance of its luminance. That comes from the differences between neighbours,
    /// since a bright sky over dark ground is no noise to evenly spread paths.
    fn trace_round(&self, point: Vec3, paths: &mut Paths) -> (Harmonics, f64) {
        let spin = Vec2::from_angle(PI * paths.random.f32());
        let tilt = Quat::from_rotation_arc(Vec3::Y, random_direction(&mut paths.random));
        let turn = Mat3::from_quat(tilt * Quat::from_xyzw(0.0, spin.y, 0.0, spin.x));
        let mut sum = Harmonics::default();
        let mut luminances = [0.0; ROUND_PATHS];
        for (&direction, brightness) in self.directions.iter().zip(&mut luminances) {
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
        let neighbours = luminances.iter().zip(&luminances[NEIGHBOUR_STEP..]);
        let squares: f64 = neighbours.map(|(a, b)| f64::from(a - b)).map(|difference| difference * difference).sum();
        (sum, squares / 2.0 * ROUND_PATHS as f64 / (ROUND_PATHS - NEIGHBOUR_STEP) as f64)
    }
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
