//! Turns the share of a texel's rays that hit into its alpha.

use crate::texels::encode_unorm;

/// The alpha of a texel at the threshold: just above the cutoff, so that it is drawn.
const THRESHOLD_ALPHA: f32 = 0.505;

/// Alpha rises in a straight line with coverage, through the cutoff at the threshold.
pub struct AlphaRamp {
    threshold: f32,
    /// How far below the threshold the alpha is zero, and how far above it one.
    half_width: f32,
}

impl AlphaRamp {
    /// Draws the texels that most rays hit. It is steep, so that one stray ray leaves a wall opaque.
    pub const MAJORITY: Self = Self { threshold: 0.5, half_width: 0.25 };

    /// Draws as many texels as these coverages add up to, so that bars and needles thinner than a texel do not vanish
    /// (Castaño, "Computing Alpha Mipmaps", 2010).
    pub fn keeping_coverage(mut coverages: Vec<f32>) -> Self {
        coverages.sort_unstable_by(|a, b| b.total_cmp(a));
        let drawn = (coverages.iter().sum::<f32>().round() as usize).max(1);
        let last_drawn = coverages.get(drawn - 1).copied().filter(|&coverage| coverage > 0.0);
        let threshold = last_drawn.map_or(Self::MAJORITY.threshold, |coverage| coverage.min(Self::MAJORITY.threshold));
        Self { threshold, half_width: threshold }
    }

    #[inline]
    pub fn alpha(&self, coverage: f32) -> u8 {
        encode_unorm(((coverage - self.threshold) / self.half_width * 0.5 + THRESHOLD_ALPHA).clamp(0.0, 1.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bars_that_cover_a_third_of_their_texels_are_still_drawn() {
        let bars = [0.0, 0.33, 0.0, 0.25, 0.0, 0.33, 0.08];
        let ramp = AlphaRamp::keeping_coverage(bars.to_vec());
        assert_eq!(bars.map(|coverage| ramp.alpha(coverage) >= 128), [false, true, false, false, false, true, false]);
        assert!(bars.iter().all(|&coverage| AlphaRamp::MAJORITY.alpha(coverage) < 128));
    }
}
