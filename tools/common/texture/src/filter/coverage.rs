//! Keeps the share of texels that pass an alpha test, so that foliage does not thin out with distance.

use rayon::prelude::*;

use super::hash_to_unit;
use crate::Image;

/// The low bits of a texel's sort key, which break ties between equal alphas. The hash has this many.
const TIE_BREAK_BITS: u32 = 24;

/// The share of texels whose alpha is at least `cutoff`.
pub fn coverage(image: &Image, cutoff: f32) -> f64 {
    let passing = |y: usize| (0..image.width).filter(|&x| image.get(x, y).w >= cutoff).count();
    (0..image.height).into_par_iter().map(passing).sum::<usize>() as f64 / (image.width * image.height) as f64
}

/// Remaps a level's alphas so that the highest `share` of them pass `cutoff`, even after rounding to 8 bits. Zero and
/// one stay as they are.
pub fn preserve_coverage(alphas: &mut [f32], share: f64, cutoff: f32) {
    // Scaling cannot separate equal alphas, of which a regular pattern has many, so a hash of the index orders them.
    let sort_key = |index: usize, alpha: f32| {
        let tie_break = (hash_to_unit(index as u64) * (1 << TIE_BREAK_BITS) as f32) as u64;
        (u64::from(alpha.abs().to_bits()) << TIE_BREAK_BITS) + tie_break
    };
    let mut keys: Vec<u64> = alphas.iter().enumerate().map(|(index, &alpha)| sort_key(index, alpha)).collect();
    let failing = alphas.len() - (share * alphas.len() as f64).round() as usize;
    let min_passing_key = if failing < keys.len() { *keys.select_nth_unstable(failing).1 } else { u64::MAX };

    // The threshold is the alpha that is mapped to the cutoff. Alphas on each side of it are mapped linearly.
    let alpha_of_key = f32::from_bits((min_passing_key >> TIE_BREAK_BITS) as u32);
    let threshold = match failing {
        0 => alpha_of_key.min(cutoff),
        _ if failing == keys.len() => alphas.iter().copied().fold(cutoff, f32::max),
        _ => alpha_of_key,
    };
    let min_passing_alpha = (cutoff * 255.0).ceil() / 255.0;
    let translucent = alphas.par_iter_mut().enumerate().filter(|(_, alpha)| 0.0 < **alpha && **alpha < 1.0);
    translucent.for_each(|(index, alpha)| {
        *alpha = if sort_key(index, *alpha) >= min_passing_key {
            (cutoff + (*alpha - threshold) / (1.0 - threshold) * (1.0 - cutoff)).max(min_passing_alpha)
        } else {
            (*alpha / threshold * cutoff).min(min_passing_alpha - 1.0 / 255.0)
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
            let share = random.f64();
            let cutoff = 0.1 + random.f32() * 0.8;
            let mut alphas: Vec<f32> = (0..400).map(|_| (random.u8(..steps) as f32 + 1.0) / 256.0).collect();
            preserve_coverage(&mut alphas, share, cutoff);
            let passing = alphas.iter().filter(|alpha| (**alpha * 255.0).round() / 255.0 >= cutoff).count();
            assert_eq!(passing, (share * 400.0).round() as usize);
        }
    }

    #[test]
    fn opaque_stays_opaque_and_clear_stays_clear() {
        let mut alphas = [1.0, 0.9, 0.8, 0.0];
        preserve_coverage(&mut alphas, 0.25, 0.5);
        assert!(alphas[0] == 1.0 && alphas[1] < 0.5 && alphas[2] < alphas[1] && alphas[3] == 0.0);
    }
}
