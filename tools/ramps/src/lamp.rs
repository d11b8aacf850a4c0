//! The light that one lamp gives a point.

use bakehouse_geometry::rays::{Ray, Tracer};
use bakehouse_model::{Light, LightKind};
use glam::{DMat4, DVec3, Vec3};

/// A lamp gets no brighter within this distance, so that a sample that lands on it makes no hot texel.
const RADIUS_M: f32 = 0.25;
/// What lies this near to a lamp, such as its bulb or the wall that it is on, casts no shadow.
const FITTING_M: f32 = 0.1;

/// A punctual light, measured from the set's origin.
pub struct Lamp {
    kind: LightKind,
    position: Vec3,
    forward: Vec3,
    /// In candela, or in lux if it is directional.
    power: Vec3,
    range_m: Option<f32>,
}

impl Lamp {
    pub fn new(light: &Light, world: DMat4, origin: DVec3) -> Self {
        Self {
            kind: light.kind,
            position: (world.w_axis.truncate() - origin).as_vec3(),
            forward: (-world.z_axis.truncate()).normalize_or(DVec3::NEG_Z).as_vec3(),
            power: light.colour * light.intensity,
            range_m: light.range.filter(|&range| range > 0.0),
        }
    }

    pub fn is_sound(&self) -> bool {
        self.position.is_finite() && (self.power * 1e6).is_finite() && self.power.min_element() >= 0.0
    }

    /// The lux on a speck that faces the lamp, falling off as KHR_lights_punctual advises.
    pub fn lux_at(&self, point: Vec3, set: &Tracer) -> Vec3 {
        let (share, ray) = if self.kind == LightKind::Directional {
            (1.0, Ray::new(point, -self.forward))
        } else {
            let (toward, distance_m) = ((self.position - point).normalize_or_zero(), self.position.distance(point));
            let share = self.cone(toward) * self.window(distance_m) / squared(distance_m.max(RADIUS_M));
            (share, Ray { far: (distance_m - FITTING_M).max(0.0), ..Ray::new(point, toward) })
        };
        if share > 0.0 && !set.is_blocked(&ray) { self.power * share } else { Vec3::ZERO }
    }

    fn window(&self, distance_m: f32) -> f32 {
        self.range_m.map_or(1.0, |range_m| (1.0 - squared(squared(distance_m / range_m))).max(0.0))
    }

    fn cone(&self, toward: Vec3) -> f32 {
        let LightKind::Spot { inner_angle, outer_angle } = self.kind else { return 1.0 };
        let (inner, outer) = (libm::cosf(inner_angle), libm::cosf(outer_angle));
        squared(((-toward.dot(self.forward) - outer) / (inner - outer).max(0.001)).clamp(0.0, 1.0))
    }
}

fn squared(value: f32) -> f32 {
    value * value
}
