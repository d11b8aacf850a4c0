//! Averages over time, and stretches that put averaged ends back in place.

use bakehouse_frames::Frame;

/// The frames to average about `index`, with Gaussian weights that sum to one. The window is always symmetric, so
/// steady motion does not lag, even at the ends.
pub fn window(frames: &[Frame], index: usize, sigma_seconds: f64) -> Vec<(usize, f32)> {
    let mut window = vec![(index, 1.0)];
    for step in 1..=index.min(frames.len() - 1 - index) {
        let sigmas = (frames[index + step].seconds - frames[index - step].seconds) / 2.0 / sigma_seconds;
        if sigmas > 2.5 {
            break;
        }
        let weight = libm::exp(-0.5 * sigmas * sigmas) as f32;
        window.extend([(index - step, weight), (index + step, weight)]);
    }
    let total: f32 = window.iter().map(|(_, weight)| weight).sum();
    window.into_iter().map(|(other, weight)| (other, weight / total)).collect()
}

/// Moves the ends of rising values to `first` and `last`. The move fades, so values far from an end stay.
pub fn anchor(values: &mut [f32], first: f32, last: f32) {
    let (old_first, old_last, steps) = (values[0], values[values.len() - 1], (values.len() - 1) as f32);
    let length = old_last - old_first;
    let fade = |moved: f32, distance: f32| {
        let reach = (moved.abs() * 3.0).min(length);
        if distance < reach { moved * (1.0 - distance / reach) } else { 0.0 }
    };
    let mut least = first;
    for (index, value) in values.iter_mut().enumerate() {
        let wanted = if length > 0.0 {
            *value + fade(first - old_first, *value - old_first) + fade(last - old_last, old_last - *value)
        } else {
            first + (last - first) * index as f32 / steps
        };
        least = wanted.max(least).min(last);
        *value = least;
    }
    (values[0], values[values.len() - 1]) = (first, last);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steady_motion_is_not_delayed_at_any_frame() {
        let frames: Vec<Frame> = (0..9).map(|number| Frame { number, seconds: number as f64 / 30.0 }).collect();
        for index in 0..9 {
            let mean: f32 = window(&frames, index, 0.05).iter().map(|&(at, weight)| at as f32 * weight).sum();
            assert!((mean - index as f32).abs() < 1e-5);
        }
    }

    #[test]
    fn anchoring_moves_the_ends_and_leaves_the_middle() {
        let mut values = [0.0, 1.0, 5.0, 9.0, 10.0];
        anchor(&mut values, 0.5, 10.0);
        assert_eq!((values[0], &values[2..]), (0.5, &[5.0, 9.0, 10.0][..]));
        assert!(values[1] > 1.0);
    }

    #[test]
    fn anchored_values_always_rise_from_end_to_end() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut values: Vec<f32> = (0..6).map(|_| random.u8(..4).into()).collect();
            values.sort_by(f32::total_cmp);
            let first = random.f32() * 8.0 - 2.0;
            let last = first + random.f32() * 3.0;
            anchor(&mut values, first, last);
            assert!(values.is_sorted() && values[0] == first && values[5] == last, "{values:?}");
        }
    }
}
