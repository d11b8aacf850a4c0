//! Keeps the share of texels that pass an alpha test, so that foliage does not thin out with distance.

use rayon::prelude::*;

use super::scatter;
use crate::Image;

/// The share of texels whose alpha is at least `cutoff`.
pub fn coverage(image: &Image, cutoff: f32) -> f64 {
    let passing = |y: usize| (0..image.width).filter(|&x| image.get(x, y).w >= cutoff).count();
    (0..image.height).into_par_iter().map(passing).sum::<usize>() as f64 / (image.width * image.height) as f64
}

/// Bends a level's alphas so that the highest `share` of them pass `cutoff`, also once rounded to 8 bits. Zero and
/// one stay as they are.
pub fn keep_coverage(alphas: &mut [f32], share: f64, cutoff: f32) {
    // A plain scale cannot part equal alphas, of which a regular pattern has many; they pass in a scattered order.
    let rank = |place: usize, alpha: f32| {
        (u64::from(alpha.abs().to_bits()) << 24) + (scatter(place as u64) * 16_777_216.0) as u64
    };
    let mut ranks: Vec<u64> = alphas.iter().enumerate().map(|(place, &alpha)| rank(place, alpha)).collect();
    let failing = alphas.len() - (share * alphas.len() as f64).round() as usize;
    let least_passing = if failing < ranks.len() { *ranks.select_nth_unstable(failing).1 } else { u64::MAX };
    let threshold = match failing {
        0 => f32::from_bits((least_passing >> 24) as u32).min(cutoff),
        _ if failing == ranks.len() => alphas.iter().copied().fold(cutoff, f32::max),
        _ => f32::from_bits((least_passing >> 24) as u32),
    };
    let lowest_passing = (cutoff * 255.0).ceil() / 255.0;
    alphas.par_iter_mut().enumerate().filter(|(_, alpha)| 0.0 < **alpha && **alpha < 1.0).for_each(|(place, alpha)| {
        *alpha = match rank(place, *alpha) >= least_passing {
            true => (cutoff + (*alpha - threshold) / (1.0 - threshold) * (1.0 - cutoff)).max(lowest_passing),
            false => (*alpha / threshold * cutoff).min(lowest_passing - 1.0 / 255.0),
        };
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wanted_share_passes_even_among_equal_alphas() {
        let mut random = fastrand::Rng::with_seed(4);
        for steps in [1, 3, 200] {
            let (share, cutoff) = (random.f64(), 0.1 + random.f32() * 0.8);
            let mut alphas: Vec<f32> = (0..400).map(|_| (random.u8(..steps) as f32 + 1.0) / 256.0).collect();
            keep_coverage(&mut alphas, share, cutoff);
            let passing = alphas.iter().filter(|alpha| (**alpha * 255.0).round() / 255.0 >= cutoff).count();
            assert_eq!(passing, (share * 400.0).round() as usize);
        }
    }

    #[test]
    fn opaque_stays_opaque_and_clear_stays_clear() {
        let mut alphas = [1.0, 0.9, 0.8, 0.0];
        keep_coverage(&mut alphas, 0.25, 0.5);
        assert!(alphas[0] == 1.0 && alphas[1] < 0.5 && alphas[2] < alphas[1] && alphas[3] == 0.0);
    }
}
