//! Turns poses into keys: rounded, and without those that interpolation makes needless.

use bakehouse_frames::Frame;
use glam::{Quat, Vec3};
use rayon::prelude::*;

use crate::layout::Layout;
use crate::pose::Pose;

/// Where between two frames the vertices jump at a cut. It is not the middle, which a game at twice the rate shows.
const JUMP_AT: f64 = 0.563;
/// What a list of times of its own costs a track in JSON, in bytes.
const TIMES_OVERHEAD: usize = 110;
/// The longest stretch of keys that is tried as one line, which keeps the search linear.
const LONGEST_SPAN: usize = 256;

/// Some of the clip's times, and a value at each.
#[derive(Clone, Debug, PartialEq)]
pub struct Track<T> {
    /// Rising places in [`Clip::times`].
    pub keys: Vec<u32>,
    pub values: Vec<T>,
}

pub struct Joint {
    pub translation: Track<Vec3>,
    /// From the bind pose.
    pub rotation: Track<Quat>,
}

/// The whole animation, about the flood's origin.
pub struct Clip {
    /// In seconds: the frames, and two more at each cut.
    pub times: Vec<f32>,
    /// The place in `times` of each frame.
    pub frame_keys: Vec<u32>,
    /// For each of the times, whether there is no water.
    pub is_dry: Vec<bool>,
    pub joints: Vec<Joint>,
    pub bind: Pose,
    /// Positions are multiples of two to this power, in metres.
    pub position_exponent: i8,
    /// How many bits of a quaternion's components matter.
    pub rotation_bits: u8,
}

struct Moment {
    seconds: f32,
    frame: usize,
    /// Whether vertices coincide here so as to hide cells, which dropping a key would undo.
    pinned: bool,
}

impl Clip {
    /// `tolerance` is in metres and `normal_tolerance` in radians. Each is shared between rounding and dropping.
    pub fn new(
        poses: &[Pose],
        mut bind: Pose,
        layouts: &[Layout],
        frames: &[Frame],
        tolerance: f32,
        normal_tolerance: f32,
    ) -> Self {
        let (moments, frame_keys) = moments(layouts, frames);
        let times: Vec<f32> = moments.iter().map(|moment| moment.seconds).collect();
        let position_exponent = libm::ilogbf(tolerance.max(1e-12)).min(60) as i8;
        let step = libm::ldexpf(1.0, position_exponent.into());
        let rounded = |position: Vec3| (position / step).round() * step + 0.0;
        // A component that is off by e turns a normal by up to about 4 e.
        let rotation_bits = (3 - libm::ilogbf(normal_tolerance.max(1e-6))).clamp(6, 16) as u8;
        let turn_left = (normal_tolerance - libm::ldexpf(3.0, -i32::from(rotation_bits))).max(1e-6);

        // The bind pose is written as text, which is shorter for round decimals.
        let decimal = libm::exp10(libm::log10(step.into()).floor());
        bind.positions
            .iter_mut()
            .for_each(|position| *position = ((position.as_dvec3() / decimal).round() * decimal).as_vec3());
        let joint = |vertex: usize| {
            let exact: Vec<Vec3> = moments.iter().map(|moment| poses[moment.frame].positions[vertex]).collect();
            let values: Vec<Vec3> = exact.iter().map(|&position| rounded(position)).collect();
            let near_enough = |key: usize, played: Vec3| match moments[key].pinned {
                true => played == values[key],
                false => played.distance(exact[key]) <= tolerance,
            };
            let translation = reduce(&times, &values, 12, lerp, near_enough);

            let unbind = bind.orientations[vertex].inverse();
            let turns = without_flips(moments.iter().map(|moment| poses[moment.frame].orientations[vertex] * unbind));
            let near_enough = |key: usize, played: Quat| (played - turns[key]).length() * 2.0 <= turn_left;
            Joint { translation, rotation: reduce(&times, &turns, 8, Quat::slerp, near_enough) }
        };
        let joints = (0..bind.positions.len()).into_par_iter().map(joint).collect();
        let is_dry = moments.iter().map(|moment| poses[moment.frame].is_dry()).collect();
        Self { times, frame_keys, is_dry, joints, bind, position_exponent, rotation_bits }
    }

    /// The joints as an engine would play them at one of the times.
    pub fn translations_at(&self, key: u32) -> Vec<Vec3> {
        self.joints.iter().map(|joint| self.play(&joint.translation, key, lerp)).collect()
    }

    pub fn rotations_at(&self, key: u32) -> Vec<Quat> {
        self.joints.iter().map(|joint| self.play(&joint.rotation, key, Quat::slerp)).collect()
    }

    fn play<T: Copy>(&self, Track { keys, values }: &Track<T>, key: u32, mix: impl Fn(T, T, f32) -> T) -> T {
        match keys.binary_search(&key) {
            Ok(found) => values[found],
            Err(after) if after == keys.len() => values[after - 1],
            Err(after) => {
                let [from, to, now] = [keys[after - 1], keys[after], key].map(|key| self.times[key as usize]);
                mix(values[after - 1], values[after], (now - from) / (to - from))
            }
        }
    }
}

/// Exact where the two are equal.
fn lerp(from: Vec3, to: Vec3, share: f32) -> Vec3 {
    from + (to - from) * share
}

/// At a cut, the earlier frame is held, then the later one: gliding would drag sheets between the pieces.
fn moments(layouts: &[Layout], frames: &[Frame]) -> (Vec<Moment>, Vec<u32>) {
    let (mut moments, mut frame_keys) = (Vec::new(), Vec::new());
    for (frame, layout) in layouts.iter().enumerate() {
        let (seconds, pinned) = (frames[frame].seconds, layout.bands.len() != 1);
        if layout.follows_cut {
            let before = frames[frame - 1].seconds;
            let held_until = (before + (seconds - before) * JUMP_AT) as f32;
            let jumped_by = (held_until + ((seconds - before) * 1e-4) as f32).max(held_until.next_up());
            // Hours into a shot, 32-bit times may have no room for more keys.
            if held_until > before as f32 && jumped_by < seconds as f32 {
                moments.push(Moment {
                    seconds: held_until,
                    frame: frame - 1,
                    pinned: layouts[frame - 1].bands.len() != 1,
                });
                moments.push(Moment { seconds: jumped_by, frame, pinned });
            }
        }
        frame_keys.push(moments.len() as u32);
        moments.push(Moment { seconds: seconds as f32, frame, pinned });
    }
    (moments, frame_keys)
}

/// Each key on the same side as the one before, so that an engine that does not check takes the short way.
pub fn without_flips(turns: impl Iterator<Item = Quat>) -> Vec<Quat> {
    let mut previous = Quat::IDENTITY;
    let unflipped = |turn: Quat| {
        previous = if turn.dot(previous) < 0.0 { -turn.normalize() } else { turn.normalize() };
        previous
    };
    turns.map(unflipped).collect()
}

/// Keeps the first and last key, and between them as few as `near_enough` allows; or all, if that is smaller.
fn reduce<T: Copy>(
    times: &[f32],
    values: &[T],
    value_bytes: usize,
    mix: impl Fn(T, T, f32) -> T,
    near_enough: impl Fn(usize, T) -> bool,
) -> Track<T> {
    let spans = |from: usize, to: usize| {
        let played = |key: usize| mix(values[from], values[to], (times[key] - times[from]) / (times[to] - times[from]));
        (from + 1..to).all(|key| near_enough(key, played(key)))
    };
    let (mut keys, last) = (vec![0], values.len() - 1);
    let mut from = 0;
    while from < last {
        let farthest = last.min(from + LONGEST_SPAN);
        from = if spans(from, last) {
            last
        } else {
            (from + 1..farthest).find(|&to| !spans(from, to + 1)).unwrap_or(farthest)
        };
        keys.push(from as u32);
    }
    // Tracks with only their ends share one list of times.
    if keys.len() > 2 && keys.len() * (value_bytes + 4) + TIMES_OVERHEAD >= values.len() * value_bytes {
        keys = (0..values.len() as u32).collect();
    }
    Track { values: keys.iter().map(|&key| values[key as usize]).collect(), keys }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reduced(heights: impl Iterator<Item = f32>, tolerance: f32) -> Vec<u32> {
        let values: Vec<Vec3> = heights.map(|height| Vec3::Y * height).collect();
        let times: Vec<f32> = (0..values.len()).map(|key| key as f32).collect();
        reduce(&times, &values, 12, lerp, |key, played| played.distance(values[key]) <= tolerance).keys
    }

    #[test]
    fn a_rise_and_a_rest_need_three_keys() {
        assert_eq!(reduced((0..60).map(|key| key.min(20) as f32), 1e-3), [0, 20, 59]);
    }

    #[test]
    fn a_ripple_is_dropped_only_below_the_tolerance() {
        let ripple = || (0..60).map(|key| (key % 2) as f32 * 0.01);
        assert_eq!((reduced(ripple(), 0.02).len(), reduced(ripple(), 0.001).len()), (2, 60));
    }

    #[test]
    fn a_whole_turn_has_no_flip() {
        let turns =
            without_flips((0..20).map(|key| Quat::from_rotation_y(key as f32) * if key % 3 == 0 { -1.0 } else { 1.0 }));
        assert!(turns.windows(2).all(|pair| pair[0].dot(pair[1]) > 0.8));
    }
}
