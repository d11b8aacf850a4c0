//! A path tracer for matte surfaces. It aims at lights from every bounce, and weighs that against meeting them by
//! chance (multiple importance sampling; Veach and Guibas 1995).

use std::f32::consts::FRAC_1_PI;

use bakehouse_geometry::rays::{Hit, Ray};
use bakehouse_geometry::{random_cosine_direction, random_in_triangle};
use fastrand::Rng;
use glam::{Vec3, Vec3A};

use super::{Lighting, luminance};

/// A path that carries less than this share of its light is ended at random, and the survivors carry more.
const ROULETTE_THROUGHPUT: f32 = 0.2;
/// From this bounce on, even paths between white walls are ended so. Those that end are taken to have found the probe's
/// mean radiance, and the survivors make up the difference (a control variate), which adds little noise and no bias.
const LONG_PATH_BOUNCES: usize = 3;
const LONG_PATH_SURVIVAL: f32 = 0.85;
/// A survivor that carries this much goes on to its end, or a rare one would outshine the rest.
const MAX_THROUGHPUT: f32 = 3.0;
/// Only a sealed white room is darkened by this limit. Without one, it would be endlessly bright.
const MAX_BOUNCES: usize = 128;
/// A light that would add less than this share of a probe's mean radiance gets its shadow ray only now and then.
const FAINT_SHARE: f32 = 0.1;
/// A shadow ray toward an emitter ends this short of it.
const EMITTER_BIAS_M: f32 = 0.005;
const MIN_OVERHEAD_SINE: f32 = 0.7;
const NEAR_M: f32 = 0.6;

/// One thread's paths.
pub struct Paths<'a> {
    lighting: &'a Lighting<'a>,
    pub random: Rng,
    /// The mean radiance of earlier paths from this place, if there were any.
    pub expected: Option<Vec3A>,
    pub first_hits: FirstHits,
    /// The luminance that aiming at lamps and emitters would have added, had nothing been in their way.
    pub lamp_luminance: f32,
    /// How often one of those is aimed at.
    pub lamp_chance: f32,
}

/// How many paths began in each way.
#[derive(Default)]
pub struct FirstHits {
    pub sky: usize,
    /// Of those, the ones that left upward.
    pub sky_overhead: usize,
    /// A surface within [`NEAR_M`].
    pub near: usize,
    /// The back of a single-sided surface.
    pub behind: usize,
}

/// A direction toward some light, with its radiance over the density of that choice.
pub struct Aimed {
    pub direction: Vec3,
    pub light: Vec3A,
}

/// The power heuristic: the share of a sample that goes to the way in which it was drawn.
#[inline]
fn share(density: f32, other_density: f32) -> f32 {
    let ratio = if other_density > 0.0 { other_density / density } else { 0.0 };
    1.0 / (1.0 + ratio * ratio)
}

impl<'a> Paths<'a> {
    pub fn new(lighting: &'a Lighting, seed: u64) -> Self {
        Self {
            lighting,
            random: Rng::with_seed(seed),
            expected: None,
            first_hits: FirstHits::default(),
            lamp_luminance: 0.0,
            lamp_chance: 1.0,
        }
    }

    /// One sample of the irradiance that probes hold, on a surface with this normal.
    pub fn irradiance(&mut self, point: Vec3, normal: Vec3) -> Vec3A {
        let mut sum = Vec3A::ZERO;
        let density = |direction: Vec3| direction.dot(normal).max(0.0) * FRAC_1_PI;
        self.aim(point, Vec3A::ONE, false, density, |aimed| sum += aimed.light * density(aimed.direction));
        let direction = random_cosine_direction(normal, &mut self.random);
        (sum + self.radiance(point, direction, density(direction))) / FRAC_1_PI
    }

    /// The light from a direction that was drawn with this density, less the share that [`Self::aim`] finds.
    pub fn radiance(&mut self, mut from: Vec3, mut direction: Vec3, mut density: f32) -> Vec3A {
        let Lighting { scene, sky, distant_ground, .. } = *self.lighting;
        let mut sum = Vec3A::ZERO;
        let mut throughput = Vec3A::ONE;
        let mut ray = Ray::new(from, direction);
        for bounce in 0..MAX_BOUNCES {
            let Some(hit) = self.nearest(&ray) else {
                self.first_hits.sky += usize::from(bounce == 0);
                self.first_hits.sky_overhead += usize::from(bounce == 0 && direction.y > MIN_OVERHEAD_SINE);
                let ground = distant_ground.filter(|_| direction.y < 0.0);
                let (radiance, sky_density) = ground.map_or_else(|| sky.look(direction), |radiance| (radiance, 0.0));
                return sum + throughput * radiance * share(density, sky_density);
            };
            self.first_hits.near += usize::from(bounce == 0 && hit.distance < NEAR_M);
            self.first_hits.behind += usize::from(bounce == 0 && !hit.front && !scene.is_sheet(hit.triangle));
            let matte = scene.matte(&hit);
            if matte.emission != Vec3::ZERO {
                let emitter_density = self.emitter_density(from, hit.triangle, direction * hit.distance);
                sum += throughput * Vec3A::from(matte.emission) * share(density, emitter_density);
            }
            throughput *= Vec3A::from(matte.colour);
            if matte.transmission > 0.0 && self.random.f32() < matte.transmission {
                ray.near = hit.distance.next_up();
                continue;
            }

            let (start, normal) = scene.leave(&hit, direction);
            let cosine_density = |direction: Vec3| direction.dot(normal).max(0.0) * FRAC_1_PI;
            self.aim(start, throughput, true, cosine_density, |aimed| {
                sum += aimed.light * cosine_density(aimed.direction)
            });
            let mut survival = (throughput.max_element() / ROULETTE_THROUGHPUT).min(1.0);
            let mut guess = Vec3A::ZERO;
            let is_long = bounce >= LONG_PATH_BOUNCES
                && survival > LONG_PATH_SURVIVAL
                && throughput.max_element() < MAX_THROUGHPUT;
            if let Some(expected) = self.expected.filter(|_| is_long) {
                survival = LONG_PATH_SURVIVAL;
                guess = throughput * expected;
            }
            if survival < 1.0 && self.random.f32() >= survival {
                return sum + guess;
            }
            sum += guess - guess / survival;
            throughput /= survival;
            from = start;
            direction = random_cosine_direction(normal, &mut self.random);
            density = cosine_density(direction);
            ray = Ray::new(from, direction);
        }
        sum
    }

    /// Samples each sun, the sky, and one lamp or emitter. `density` is that with which a bounce would take a direction.
    /// Without `is_bounce`, suns and lamps give nothing, since engines draw their direct light.
    #[inline]
    pub fn aim(
        &mut self,
        point: Vec3,
        throughput: Vec3A,
        is_bounce: bool,
        density: impl Fn(Vec3) -> f32,
        mut receive: impl FnMut(Aimed),
    ) {
        let Lighting { scene, sky, distant_ground, suns, lamps, emitters, tree } = self.lighting;
        let mut connect = |paths: &mut Self, ray: Ray, light: Vec3A| {
            let light = light * throughput;
            let brightness = luminance(light) * density(ray.direction);
            let chance = (brightness / (FAINT_SHARE * paths.expected.map_or(0.0, luminance))).min(1.0);
            if brightness > 0.0 && (chance == 1.0 || paths.random.f32() < chance) {
                receive(Aimed { direction: ray.direction, light: light * paths.transmittance(&ray) / chance });
            }
            brightness
        };
        for (lux, ray) in suns.iter().filter(|_| is_bounce).map(|sun| sun.unshadowed(point)) {
            connect(self, ray, lux.into());
        }
        if let Some((direction, radiance, own)) = sky.sample(&mut self.random)
            && (distant_ground.is_none() || direction.y >= 0.0)
        {
            connect(self, Ray::new(point, direction), radiance * (share(own, density(direction)) / own));
        }
        if self.lamp_chance < 1.0 && self.random.f32() >= self.lamp_chance {
            return;
        }
        let Some((index, chance)) = tree.choose(point, &mut self.random) else { return };
        let chance = chance * self.lamp_chance;
        if let Some(&triangle) = emitters.get(index) {
            let weights = random_in_triangle(&mut self.random);
            let offset = scene.point(triangle, weights) - point;
            let (direction, distance_m) = offset.normalize_and_length();
            let own = chance * self.area_density(triangle, offset);
            if own.is_normal() && density(direction) > 0.0 {
                let hit = Hit::on(triangle, weights, scene.mesh.area_normal(triangle as usize).dot(offset) < 0.0);
                let radiance = Vec3A::from(scene.matte(&hit).emission) * scene.opacity(&hit);
                let ray = Ray::new(point, direction).within(distance_m - EMITTER_BIAS_M);
                self.lamp_luminance += connect(self, ray, radiance * (share(own, density(direction)) / own));
            }
        } else if is_bounce {
            let (lux, ray) = lamps[index - emitters.len()].unshadowed(point);
            self.lamp_luminance += connect(self, ray, Vec3A::from(lux) / chance);
        }
    }

    /// The first surface that is there. One that is half transparent is there for half of all rays.
    #[inline]
    pub fn nearest(&mut self, ray: &Ray) -> Option<Hit> {
        let scene = self.lighting.scene;
        // Hits come in no set order, so each one's luck must not depend on the others.
        let seed = self.random.u64(..);
        scene.tracer.nearest_where(ray, |hit| {
            let opacity = scene.opacity(hit);
            opacity == 1.0 || Rng::with_seed(seed ^ u64::from(hit.triangle)).f32() < opacity
        })
    }

    /// The share of each colour that gets along a ray.
    #[inline]
    fn transmittance(&self, ray: &Ray) -> Vec3A {
        let scene = self.lighting.scene;
        let mut filters = Vec::new();
        let is_blocked = scene.tracer.is_blocked_where(ray, |hit| {
            scene.is_opaque(hit.triangle) || {
                let filter = Vec3A::from(scene.transmittance(hit));
                filters.extend((filter != Vec3A::ONE).then_some((hit.triangle, filter)));
                filter == Vec3A::ZERO
            }
        });
        if is_blocked {
            return Vec3A::ZERO;
        }
        filters.sort_unstable_by_key(|&(triangle, _)| triangle);
        filters.into_iter().map(|(_, filter)| filter).product()
    }

    /// The density over solid angle with which [`Self::aim`] would have chosen a point of a triangle.
    fn emitter_density(&self, from: Vec3, triangle: u32, offset: Vec3) -> f32 {
        let index = self.lighting.emitters.binary_search(&triangle);
        index.map_or(0.0, |index| {
            self.lamp_chance * self.lighting.tree.chance(from, index) * self.area_density(triangle, offset)
        })
    }

    /// The same, once the triangle is chosen.
    fn area_density(&self, triangle: u32, offset: Vec3) -> f32 {
        let shown = self.lighting.scene.mesh.area_normal(triangle as usize).dot(offset).abs() / 2.0;
        offset.length_squared() * offset.length() / shown
    }
}
