//! A world's punctual lights, and the light that each gives a point.

use anyhow::{Result, bail, ensure};
use bakehouse_geometry::rays::{Ray, Tracer};
use bakehouse_model::{Decay, LightKind};
use glam::{DVec3, Vec3};

use crate::World;

/// A light gets no brighter within this distance, so that a sample that lands on it makes no hot texel.
const RADIUS_M: f32 = 0.25;
/// What lies this near to a light, such as its bulb or the wall that it is on, casts no shadow.
const SHADOW_BIAS_M: f32 = 0.1;
/// A light's power times this must be finite, so that a sum over many lights and samples is too.
const POWER_HEADROOM: f32 = 1e6;
/// The least difference between the cosines of a spot's two angles, as in KHR_lights_punctual.
const MIN_PENUMBRA: f32 = 0.001;

/// A punctual light, measured from the world's origin.
#[derive(Clone, Debug)]
pub struct Light {
    kind: LightKind,
    position: Vec3,
    forward: Vec3,
    /// In lux: at a metre, unless it is directional.
    power: Vec3,
    decay: Decay,
    range_m: Option<f32>,
}

impl World {
    /// The lights of all its models.
    pub fn lights(&self) -> Result<Vec<Light>> {
        if let Some((model, unread)) =
            self.models.iter().find_map(|model| Some((model, model.unread_lighting.as_ref()?)))
        {
            bail!("{}: {unread} is not read; export the model without it", model.path.display());
        }
        let mut lights = Vec::new();
        for (model, source) in self.models.iter().flat_map(|model| model.lights.iter().map(move |light| (model, light)))
        {
            let node = &model.nodes[source.node];
            let place = || format!("{}: the light on node {} `{}`", model.path.display(), source.node, node.name);
            if let Some(unread) = &source.unread {
                bail!("{}: {unread} is not read; export it without, or leave it out with --ignore", place());
            }
            let to_target = |target: usize| (model.nodes[target].world.w_axis - node.world.w_axis).truncate();
            let light = Light {
                kind: source.kind,
                position: (node.world.w_axis.truncate() - self.origin).as_vec3(),
                forward: source
                    .target
                    .map_or(-node.world.z_axis.truncate(), to_target)
                    .normalize_or(DVec3::NEG_Z)
                    .as_vec3(),
                power: source.colour * source.intensity,
                decay: source.decay,
                range_m: source.range.filter(|&range| range > 0.0),
            };
            ensure!(light.is_valid(), "{} is negative or out of range; repair its colour, intensity or place", place());
            lights.push(light);
        }
        Ok(lights)
    }
}

impl Light {
    /// The illuminance on a small surface that faces the light. Ranges and cones fade as KHR_lights_punctual advises.
    pub fn lux_at(&self, point: Vec3, occluders: &Tracer) -> Vec3 {
        let (lux, shadow_ray) = self.unshadowed(point);
        if lux != Vec3::ZERO && !occluders.is_blocked(&shadow_ray) { lux } else { Vec3::ZERO }
    }

    /// Where it is, unless it is directional.
    pub fn position(&self) -> Option<Vec3> {
        (self.kind != LightKind::Directional).then_some(self.position)
    }

    /// In lux: at a metre, unless it is directional.
    pub fn power(&self) -> Vec3 {
        self.power
    }

    /// The distance beyond which it gives nothing.
    pub fn range_m(&self) -> f32 {
        self.range_m.unwrap_or(f32::INFINITY)
    }

    /// As [`Self::lux_at`] if nothing is in the way, and the ray toward it that must be clear for that.
    #[inline]
    pub fn unshadowed(&self, point: Vec3) -> (Vec3, Ray) {
        let (attenuation, shadow_ray) = if self.kind == LightKind::Directional {
            (1.0, Ray::new(point, -self.forward))
        } else {
            let toward = (self.position - point).normalize_or_zero();
            let distance_m = self.position.distance(point);
            let decayed_m = distance_m.max(RADIUS_M).max(self.decay.start_m);
            let decay: f32 = std::iter::repeat_n(decayed_m, self.decay.exponent.into()).product();
            let attenuation = self.cone(toward) * self.window(distance_m) / decay;
            (attenuation, Ray { far: (distance_m - SHADOW_BIAS_M).max(0.0), ..Ray::new(point, toward) })
        };
        (self.power * attenuation.max(0.0), shadow_ray)
    }

    fn is_valid(&self) -> bool {
        self.position.is_finite() && (self.power * POWER_HEADROOM).is_finite() && self.power.min_element() >= 0.0
    }

    fn window(&self, distance_m: f32) -> f32 {
        self.range_m.map_or(1.0, |range_m| (1.0 - squared(squared(distance_m / range_m))).max(0.0))
    }

    fn cone(&self, toward: Vec3) -> f32 {
        if self.kind == LightKind::Area {
            return (-toward.dot(self.forward)).max(0.0);
        }
        let LightKind::Spot { inner_angle, outer_angle } = self.kind else { return 1.0 };
        let inner = libm::cosf(inner_angle);
        let outer = libm::cosf(outer_angle);
        squared(((-toward.dot(self.forward) - outer) / (inner - outer).max(MIN_PENUMBRA)).clamp(0.0, 1.0))
    }
}

fn squared(value: f32) -> f32 {
    value * value
}
