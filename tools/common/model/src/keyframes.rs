//! Keyframes, sampled as glTF defines.

use glam::{DMat4, DQuat, DVec4};

/// Relative error allowed in a key's time. Files round times to f32, which must not put a cut one frame late.
const TIME_TOLERANCE: f64 = 2.0 * f32::EPSILON as f64;

/// How a value passes from one key to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Interpolation {
    Step,
    #[default]
    Linear,
    CubicSpline,
}

/// A value of up to four numbers over time. It holds still before its first key and after its last.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Track {
    /// In seconds, never falling. There is at least one.
    pub times: Vec<f64>,
    /// One a key, or for a spline three: the tangent in, the value and the tangent out.
    pub values: Vec<DVec4>,
    pub interpolation: Interpolation,
}

/// A node's transform over time.
#[derive(Clone, Debug)]
pub(super) struct Motion {
    pub translation: Track,
    pub rotation: Track,
    pub scale: Track,
}

impl Track {
    pub fn constant(value: DVec4) -> Self {
        Self { times: vec![0.0], values: vec![value], interpolation: Interpolation::Step }
    }

    pub fn sample(&self, seconds: f64) -> DVec4 {
        self.interpolate(seconds, DVec4::lerp)
    }

    /// The time that lies this share of the way from its first key to its last.
    pub fn time_at(&self, share: f64) -> f64 {
        self.times[0] + (self.times[self.times.len() - 1] - self.times[0]) * share
    }

    /// Points whose convex hull holds all of its values: the keys, and for a spline its Bézier control points too.
    pub fn hull(&self) -> Vec<DVec4> {
        if self.interpolation != Interpolation::CubicSpline {
            return self.values.clone();
        }
        let keys = self.values.as_chunks::<3>().0;
        let controls = keys.windows(2).zip(self.times.windows(2)).flat_map(|(keys, times)| {
            let third = (times[1] - times[0]) / 3.0;
            [keys[0][1] + keys[0][2] * third, keys[1][1] - keys[1][0] * third]
        });
        keys.iter().map(|key| key[1]).chain(controls).collect()
    }

    pub fn sample_rotation(&self, seconds: f64) -> DQuat {
        unit_quaternion(self.interpolate(seconds, |from, to, fraction| {
            unit_quaternion(from).slerp(unit_quaternion(to), fraction).into()
        }))
    }

    fn interpolate(&self, seconds: f64, mix: impl Fn(DVec4, DVec4, f64) -> DVec4) -> DVec4 {
        let is_spline = self.interpolation == Interpolation::CubicSpline;
        let value = |key: usize| self.values[if is_spline { 3 * key + 1 } else { key }];

        let reached = seconds + seconds.abs() * TIME_TOLERANCE;
        let next = self.times.partition_point(|&time| time <= reached);
        if next == 0 || next == self.times.len() || self.interpolation == Interpolation::Step {
            return value(next.saturating_sub(1));
        }
        let key = next - 1;
        let span = self.times[next] - self.times[key];
        let fraction = ((seconds - self.times[key]) / span).clamp(0.0, 1.0);
        if !is_spline {
            return mix(value(key), value(next), fraction);
        }
        // A cubic Hermite spline.
        let out_tangent = self.values[3 * key + 2] * span;
        let in_tangent = self.values[3 * next] * span;
        let rest = 1.0 - fraction;
        (value(key) * (1.0 + 2.0 * fraction) + out_tangent * fraction) * (rest * rest)
            + (value(next) * (1.0 + 2.0 * rest) - in_tangent * rest) * (fraction * fraction)
    }
}

impl Motion {
    pub fn sample(&self, seconds: f64) -> DMat4 {
        let scale = self.scale.sample(seconds).truncate();
        let translation = self.translation.sample(seconds).truncate();
        DMat4::from_scale_rotation_translation(scale, self.rotation.sample_rotation(seconds), translation)
    }
}

/// Stored quaternions are only near unit length, and a broken one is zero.
pub(super) fn unit_quaternion(stored: DVec4) -> DQuat {
    DQuat::from_vec4(stored.normalize_or(DVec4::W))
}
