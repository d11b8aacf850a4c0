//! Keyframes, sampled as glTF defines.

use glam::{DMat4, DQuat, DVec4};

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

    pub fn at(&self, seconds: f64) -> DVec4 {
        self.sample(seconds, DVec4::lerp)
    }

    fn rotation_at(&self, seconds: f64) -> DQuat {
        rotation(self.sample(seconds, |from, to, share| rotation(from).slerp(rotation(to), share).into()))
    }

    fn sample(&self, seconds: f64, mix: impl Fn(DVec4, DVec4, f64) -> DVec4) -> DVec4 {
        let is_spline = self.interpolation == Interpolation::CubicSpline;
        let value = |key: usize| self.values[if is_spline { 3 * key + 1 } else { key }];
        // Files round their times to f32, which must not put a cut one frame late.
        let reached = seconds + seconds.abs() * 2.0 * f64::from(f32::EPSILON);
        let next = self.times.partition_point(|&time| time <= reached);
        if next == 0 || next == self.times.len() || self.interpolation == Interpolation::Step {
            return value(next.saturating_sub(1));
        }
        let key = next - 1;
        let span = self.times[next] - self.times[key];
        let share = ((seconds - self.times[key]) / span).clamp(0.0, 1.0);
        if !is_spline {
            return mix(value(key), value(next), share);
        }
        let (leaving, arriving, rest) = (self.values[3 * key + 2] * span, self.values[3 * next] * span, 1.0 - share);
        (value(key) * (1.0 + 2.0 * share) + leaving * share) * (rest * rest)
            + (value(next) * (1.0 + 2.0 * rest) - arriving * rest) * (share * share)
    }
}

impl Motion {
    pub fn at(&self, seconds: f64) -> DMat4 {
        let (scale, translation) = (self.scale.at(seconds).truncate(), self.translation.at(seconds).truncate());
        DMat4::from_scale_rotation_translation(scale, self.rotation.rotation_at(seconds), translation)
    }
}

/// Stored quaternions are only near unit length, and a broken one is zero.
pub(super) fn rotation(stored: DVec4) -> DQuat {
    DQuat::from_vec4(stored.normalize_or(DVec4::W))
}
