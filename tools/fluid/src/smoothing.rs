//! Gaussian smoothing over time, easing, and the stretch that puts the ends of smoothed values back in place.

use bakehouse_frames::Frame;

/// A Gaussian is cut off at this many standard deviations, where its weight is 4% of the peak.
pub const GAUSSIAN_CUTOFF_SIGMAS: f32 = 2.5;
/// Moving an end drags the values within this many times the length of the move, so none is squeezed by over a third.
const END_FALLOFF: f32 = 3.0;

/// The frames to average about `centre`, with Gaussian weights that sum to one. The window is always symmetric, so
/// steady motion does not lag, even at the ends.
pub fn gaussian_window(frames: &[Frame], centre: usize, sigma_seconds: f64) -> Vec<(usize, f32)> {
    let mut window = vec![(centre, 1.0)];
    for step in 1..=centre.min(frames.len() - 1 - centre) {
        let sigmas = (frames[centre + step].seconds - frames[centre - step].seconds) / 2.0 / sigma_seconds;
        if sigmas > f64::from(GAUSSIAN_CUTOFF_SIGMAS) {
            break;
        }
        let weight = libm::exp(-0.5 * sigmas * sigmas) as f32;
        window.extend([(centre - step, weight), (centre + step, weight)]);
    }
    let total: f32 = window.iter().map(|(_, weight)| weight).sum();
    window.into_iter().map(|(frame, weight)| (frame, weight / total)).collect()
}

/// Moves the ends of ascending values to `first` and `last`, and keeps them ascending. The move falls off with
/// distance, so values far from an end stay.
pub fn pin_ends(values: &mut [f32], first: f32, last: f32) {
    let last_index = values.len() - 1;
    let old_first = values[0];
    let old_last = values[last_index];
    let length = old_last - old_first;
    let falloff = |shift: f32, distance: f32| {
        let radius = (shift.abs() * END_FALLOFF).min(length);
        if distance < radius { shift * (1.0 - distance / radius) } else { 0.0 }
    };

    let mut previous = first;
    for (index, value) in values.iter_mut().enumerate() {
        let moved = if length > 0.0 {
            *value + falloff(first - old_first, *value - old_first) + falloff(last - old_last, old_last - *value)
        } else {
            first + (last - first) * index as f32 / last_index as f32
        };
        *value = moved.max(previous).min(last);
        previous = *value;
    }
    values[0] = first;
    values[last_index] = last;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steady_motion_is_not_delayed_at_any_frame() {
        let frames: Vec<Frame> = (0..9).map(|number| Frame { number, seconds: number as f64 / 30.0 }).collect();
        for centre in 0..9 {
            let window = gaussian_window(&frames, centre, 0.05);
            let mean: f32 = window.iter().map(|&(frame, weight)| frame as f32 * weight).sum();
            assert!((mean - centre as f32).abs() < 1e-5);
        }
    }

    #[test]
    fn pinning_moves_the_ends_and_leaves_the_middle() {
        let mut values = [0.0, 1.0, 5.0, 9.0, 10.0];
        pin_ends(&mut values, 0.5, 10.0);
        assert_eq!(values[0], 0.5);
        assert!(values[1] > 1.0);
        assert_eq!(values[2..], [5.0, 9.0, 10.0]);
    }

    #[test]
    fn pinned_values_always_ascend_from_end_to_end() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut values: Vec<f32> = (0..6).map(|_| random.u8(..4).into()).collect();
            values.sort_by(f32::total_cmp);
            let first = random.f32() * 8.0 - 2.0;
            let last = first + random.f32() * 3.0;
            pin_ends(&mut values, first, last);
            assert!(values.is_sorted() && values[0] == first && values[5] == last, "{values:?}");
        }
    }
}
