//! Turns poses into keys: quantizes them, and drops those that interpolation reproduces within the tolerance.

use std::ops::RangeInclusive;

use bakehouse_frames::Frame;
use glam::{Quat, Vec3};
use rayon::prelude::*;

use crate::drape::Gaps;
use crate::pose::Pose;

/// Where between two frames the sheet appears or vanishes. It is not the middle, which a game at twice the rate shows.
const JUMP_PHASE: f64 = 0.563;
/// How long that jump takes, as a fraction of the frame, so that a game hardly ever shows it.
const JUMP_DURATION: f64 = 1e-4;
/// The longest run of keys that is tried as one line, which keeps the search linear.
const MAX_SEGMENT_KEYS: usize = 256;

/// What a track's own list of times costs in JSON.
const TIMES_OVERHEAD_BYTES: usize = 110;
/// What one key's time costs in that list.
const TIME_BYTES: usize = 4;
/// Three floats.
const TRANSLATION_BYTES: usize = 12;
/// Four 16-bit integers.
const ROTATION_BYTES: usize = 8;

/// Smaller tolerances count as these, so that one of zero still has a logarithm.
const MIN_TOLERANCE: Tolerance = Tolerance { metres: 1e-12, radians: 1e-6 };
/// Keeps the step between positions, and its square, within the range of a float.
const MAX_POSITION_EXPONENT: i32 = 60;
/// A quaternion's component that is off by e turns a normal by up to about 4 e. That takes two more bits than the
/// tolerance's own, and one is the sign.
const EXTRA_ROTATION_BITS: i32 = 3;
/// The bits that a component may have. It is stored in 16.
const ROTATION_BITS: RangeInclusive<i32> = 6..=16;
/// The part of the tolerance that is set aside for quantizing rotations to n bits, in radians times 2 to the n.
const ROTATION_ROUNDING_ERROR: f32 = 3.0;

/// How far a joint may be from its pose. Each is divided between quantizing and dropping keys.
#[derive(Clone, Copy)]
pub struct Tolerance {
    pub metres: f32,
    pub radians: f32,
}

/// Some of the clip's times, and a value at each.
#[derive(Clone, Debug, PartialEq)]
pub struct Track<T> {
    /// Ascending indices into [`Clip::times`].
    pub keys: Vec<u32>,
    pub values: Vec<T>,
}

/// One joint's animation.
pub struct JointTracks {
    pub translation: Track<Vec3>,
    /// Relative to the bind pose.
    pub rotation: Track<Quat>,
}

/// The whole animation, relative to the source's origin.
pub struct Clip {
    /// In seconds: the frames, and two more wherever the sheet appears or vanishes.
    pub times: Vec<f32>,
    /// The index in `times` of each frame.
    pub frame_keys: Vec<u32>,
    /// For each of the times, whether there is no water.
    pub is_dry: Vec<bool>,
    pub joints: Vec<JointTracks>,
    pub bind_pose: Pose,
    /// Positions are multiples of two to this power, in metres.
    pub position_exponent: i8,
    /// How many bits of a quaternion's components matter.
    pub rotation_bits: u8,
}

/// A time at which joints may have a key, and the frame whose pose they have then.
struct Keyframe {
    seconds: f32,
    frame: usize,
    /// Whether vertices coincide here so as to hide cells. They must then be played exactly, or the cells would open.
    is_exact: bool,
}

impl Clip {
    pub fn new(poses: &[Pose], mut bind_pose: Pose, gaps: &[Gaps], frames: &[Frame], tolerance: Tolerance) -> Self {
        let (keyframes, frame_keys) = list_keyframes(poses, gaps, frames);
        let times: Vec<f32> = keyframes.iter().map(|keyframe| keyframe.seconds).collect();
        let key_poses = || keyframes.iter().map(|keyframe| &poses[keyframe.frame]);

        let position_exponent = libm::ilogbf(tolerance.metres.max(MIN_TOLERANCE.metres)).min(MAX_POSITION_EXPONENT);
        let step_m = libm::ldexpf(1.0, position_exponent);
        round_to_decimals(&mut bind_pose.positions, step_m);

        let rotation_bits = EXTRA_ROTATION_BITS - libm::ilogbf(tolerance.radians.max(MIN_TOLERANCE.radians));
        let rotation_bits = rotation_bits.clamp(*ROTATION_BITS.start(), *ROTATION_BITS.end());
        let rounding_radians = libm::ldexpf(ROTATION_ROUNDING_ERROR, -rotation_bits);
        let spare_radians = (tolerance.radians - rounding_radians).max(MIN_TOLERANCE.radians);

        let key_joint = |joint: usize| {
            let positions: Vec<Vec3> = key_poses().map(|pose| pose.positions[joint]).collect();
            let inverse_bind = bind_pose.orientations[joint].inverse();
            let rotations = align_hemispheres(key_poses().map(|pose| pose.orientations[joint] * inverse_bind));
            JointTracks {
                translation: reduce_translations(&times, &positions, &keyframes, step_m, tolerance.metres),
                rotation: reduce_rotations(&times, &rotations, spare_radians),
            }
        };
        Self {
            joints: (0..bind_pose.positions.len()).into_par_iter().map(key_joint).collect(),
            is_dry: key_poses().map(Pose::is_dry).collect(),
            times,
            frame_keys,
            bind_pose,
            position_exponent: position_exponent as i8,
            rotation_bits: rotation_bits as u8,
        }
    }

    /// Each joint's translation as an engine would play it at one of the times.
    pub fn translations_at(&self, key: u32) -> Vec<Vec3> {
        self.joints.iter().map(|joint| self.sample_track(&joint.translation, key, lerp)).collect()
    }

    /// Each joint's rotation as an engine would play it at one of the times.
    pub fn rotations_at(&self, key: u32) -> Vec<Quat> {
        self.joints.iter().map(|joint| self.sample_track(&joint.rotation, key, Quat::slerp)).collect()
    }

    fn sample_track<T: Copy>(&self, track: &Track<T>, key: u32, interpolate: impl Fn(T, T, f32) -> T) -> T {
        let Track { keys, values } = track;
        if keys.len() == self.times.len() {
            return values[key as usize];
        }
        match keys.binary_search(&key) {
            Ok(found) => values[found],
            Err(after) if after == keys.len() => values[after - 1],
            Err(after) => {
                let [from, to, now] = [keys[after - 1], keys[after], key].map(|key| self.times[key as usize]);
                interpolate(values[after - 1], values[after], (now - from) / (to - from))
            }
        }
    }
}

/// Unlike `Vec3::lerp`, this is exact where the two are equal.
fn lerp(from: Vec3, to: Vec3, fraction: f32) -> Vec3 {
    from + (to - from) * fraction
}

/// Rounds to the largest power of ten within `step_m`. The bind pose is written as text, which that makes shorter.
fn round_to_decimals(positions: &mut [Vec3], step_m: f32) {
    let decimal_step = libm::exp10(libm::log10(step_m.into()).floor());
    for position in positions {
        *position = ((position.as_dvec3() / decimal_step).round() * decimal_step).as_vec3();
    }
}

/// The keyframes, and the index among them of each frame. Between a dry frame and a wet one the earlier is held, and
/// then the later, since interpolating would grow the sheet out of a point.
fn list_keyframes(poses: &[Pose], gaps: &[Gaps], frames: &[Frame]) -> (Vec<Keyframe>, Vec<u32>) {
    let is_exact = |frame: usize| poses[frame].is_dry() || gaps[frame].is_pinched;
    let keyframe = |seconds: f32, frame: usize| Keyframe { seconds, frame, is_exact: is_exact(frame) };
    let what_shows = |frame: usize| (poses[frame].is_dry(), gaps[frame].empty_bands);
    let mut keyframes = Vec::new();
    let mut frame_keys = Vec::new();
    for (frame, &Frame { seconds, .. }) in frames.iter().enumerate() {
        if frame > 0 && what_shows(frame) != what_shows(frame - 1) {
            let previous_seconds = frames[frame - 1].seconds;
            let interval = seconds - previous_seconds;
            let jump_start = (previous_seconds + interval * JUMP_PHASE) as f32;
            let jump_end = (jump_start + (interval * JUMP_DURATION) as f32).max(jump_start.next_up());
            // Hours into a shot, 32-bit times may have no room for more keys.
            if jump_start > previous_seconds as f32 && jump_end < seconds as f32 {
                keyframes.extend([keyframe(jump_start, frame - 1), keyframe(jump_end, frame)]);
            }
        }
        frame_keys.push(keyframes.len() as u32);
        keyframes.push(keyframe(seconds as f32, frame));
    }
    (keyframes, frame_keys)
}

/// Normalises each quaternion, and puts it in the hemisphere of the one before, so that an engine that does not check
/// interpolates the short way round.
pub fn align_hemispheres(rotations: impl Iterator<Item = Quat>) -> Vec<Quat> {
    let mut previous = Quat::IDENTITY;
    let align = |rotation: Quat| {
        previous = if rotation.dot(previous) < 0.0 { -rotation.normalize() } else { rotation.normalize() };
        previous
    };
    rotations.map(align).collect()
}

fn reduce_translations(
    times: &[f32],
    positions: &[Vec3],
    keyframes: &[Keyframe],
    step_m: f32,
    tolerance_m: f32,
) -> Track<Vec3> {
    // Adding zero turns a negative zero into a positive one.
    let quantized: Vec<Vec3> = positions.iter().map(|&position| (position / step_m).round() * step_m + 0.0).collect();
    let is_close = |key: usize, played: Vec3| {
        if keyframes[key].is_exact { played == quantized[key] } else { played.distance(positions[key]) <= tolerance_m }
    };
    reduce_keys(times, &quantized, TRANSLATION_BYTES, lerp, is_close)
}

fn reduce_rotations(times: &[f32], rotations: &[Quat], tolerance_radians: f32) -> Track<Quat> {
    // A small angle between two rotations is twice the distance between their quaternions.
    let is_close = |key: usize, played: Quat| (played - rotations[key]).length() * 2.0 <= tolerance_radians;
    reduce_keys(times, rotations, ROTATION_BYTES, Quat::slerp, is_close)
}

/// Keeps the first and last key, and greedily as few between them as `is_close` allows; or all, if that is smaller.
fn reduce_keys<T: Copy>(
    times: &[f32],
    values: &[T],
    value_bytes: usize,
    interpolate: impl Fn(T, T, f32) -> T,
    is_close: impl Fn(usize, T) -> bool,
) -> Track<T> {
    let can_skip_between = |from: usize, to: usize| {
        let fraction = |key: usize| (times[key] - times[from]) / (times[to] - times[from]);
        (from + 1..to).all(|key| is_close(key, interpolate(values[from], values[to], fraction(key))))
    };
    let last = values.len() - 1;
    let mut keys = vec![0];
    let mut from = 0;
    while from < last {
        let max_to = last.min(from + MAX_SEGMENT_KEYS);
        from = if can_skip_between(from, last) {
            last
        } else {
            (from + 1..max_to).find(|&to| !can_skip_between(from, to + 1)).unwrap_or(max_to)
        };
        keys.push(from as u32);
    }

    // Tracks with all their keys share one list of times, and so do those with only their ends.
    let reduced_bytes = keys.len() * (value_bytes + TIME_BYTES) + TIMES_OVERHEAD_BYTES;
    if keys.len() > 2 && reduced_bytes >= values.len() * value_bytes {
        keys = (0..values.len() as u32).collect();
    }
    Track { values: keys.iter().map(|&key| values[key as usize]).collect(), keys }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept_keys(heights: impl Iterator<Item = f32>, tolerance: f32) -> Vec<u32> {
        let values: Vec<Vec3> = heights.map(|height| Vec3::Y * height).collect();
        let times: Vec<f32> = (0..values.len()).map(|key| key as f32).collect();
        let is_close = |key: usize, played: Vec3| played.distance(values[key]) <= tolerance;
        reduce_keys(&times, &values, TRANSLATION_BYTES, lerp, is_close).keys
    }

    #[test]
    fn a_rise_and_a_rest_need_three_keys() {
        assert_eq!(kept_keys((0..60).map(|key| key.min(20) as f32), 1e-3), [0, 20, 59]);
    }

    #[test]
    fn a_ripple_is_dropped_only_below_the_tolerance() {
        let ripple = || (0..60).map(|key| (key % 2) as f32 * 0.01);
        assert_eq!(kept_keys(ripple(), 0.02).len(), 2);
        assert_eq!(kept_keys(ripple(), 0.001).len(), 60);
    }

    #[test]
    fn a_whole_turn_has_no_flip() {
        let sometimes_flipped = |key: i32| Quat::from_rotation_y(key as f32) * if key % 3 == 0 { -1.0 } else { 1.0 };
        let rotations = align_hemispheres((0..20).map(sometimes_flipped));
        assert!(rotations.windows(2).all(|pair| pair[0].dot(pair[1]) > 0.8));
    }
}
