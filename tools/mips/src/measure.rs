//! Compares each level with the first, after decoding it as a GPU would.

use anyhow::Result;
use bakehouse_texture::filter::coverage;
use bakehouse_texture::{Image, Texture, srgb};
use glam::Vec4;
use rayon::prelude::*;
use serde::Serialize;

use crate::chain::Chain;
use crate::encode::Chains;
use crate::histogram::Histogram;
use crate::settings::{DEFAULT_CUTOFF, Filter};

/// One level's figures. Lists are for red, green, blue and alpha, with `None` where a figure has no meaning.
#[derive(Clone, Debug, Serialize)]
pub struct LevelReport {
    /// In texels.
    pub width: usize,
    /// In texels.
    pub height: usize,
    /// The filter of colour; `None` for level 0 and for custom levels.
    pub filter: Option<Filter>,
    /// The filter of alpha; `None` for level 0 and for custom levels.
    pub alpha_filter: Option<Filter>,
    /// The standard deviation over the first level's.
    pub contrast: [Option<f32>; 4],
    /// The area between the cumulative histograms of this level and the first, in 8-bit steps.
    pub histogram_distance: [Option<f32>; 4],
    /// The share of texels that pass the alpha test.
    pub coverage: f32,
    /// Of the compressed level against the filtered one; `None` where nothing was lost.
    pub psnr_db: Option<f32>,
}

impl Chain {
    /// A texel as a screen would show it. Linear HDR colour goes through Reinhard's curve and then to sRGB.
    pub(crate) fn tone_map(&self, texel: Vec4) -> Vec4 {
        if !self.role.is_colour() || self.space.srgb {
            return texel;
        }
        let light = texel.max(Vec4::ZERO);
        srgb::to_encoded((light / (light + 1.0)).with_w(texel.w))
    }

    /// The squared error of a decoded strip of a level, summed over its first `channels`.
    fn squared_error(&self, filtered: &Image, first_row: usize, decoded: &Image, channels: usize) -> f64 {
        let row_error = |y: usize| {
            let error = |x: usize| {
                let expected = self.tone_map(filtered.get(x, first_row + y));
                let actual = self.tone_map(decoded.get(x, y));
                // Colour that is clear both before and after is never seen, and BC1 does not store it.
                let is_hidden = self.space.alpha_weighted && expected.w.max(actual.w) == 0.0;
                let difference = if is_hidden { Vec4::ZERO } else { expected - actual };
                f64::from((difference * difference).to_array()[..channels].iter().sum::<f32>())
            };
            (0..filtered.width).map(error).sum::<f64>()
        };

        // The rows are summed in order, so that the result does not depend on the threads.
        let row_errors: Vec<f64> = (0..decoded.height).into_par_iter().map(row_error).collect();
        row_errors.iter().sum()
    }
}

impl Chains {
    /// The figures of each level, over all its layers, after decoding `texture` where there is one.
    pub fn measure(&self, texture: Option<&Texture>) -> Result<Vec<LevelReport>> {
        let first = self.first();
        let mut base = [Histogram::EMPTY; 4];
        for chain in &self.layers {
            add_histograms(&mut base, chain, &chain.levels[0], 1.0 / self.layers.len() as f64);
        }
        let channels = texture.map_or(4, |texture| texture.encoding.format.channels());
        let psnr_channels = if self.is_opaque() { channels.min(3) } else { channels };
        let cutoff = first.settings.cutoff(first.role).unwrap_or(DEFAULT_CUTOFF);

        let report = |(index, &Image { width, height, .. }): (usize, &Image)| {
            let rows = height * self.layers.len();
            let mut histograms = [Histogram::EMPTY; 4];
            let mut passing = 0.0;
            let mut squared_error = 0.0;
            self.for_each_decoded_strip(0..self.layers.len(), index, texture, |layer, first_row, strip| {
                let chain = &self.layers[layer];
                let share = strip.height as f64 / rows as f64;
                add_histograms(&mut histograms, chain, strip, share);
                passing += coverage(strip, cutoff) * share;
                squared_error += chain.squared_error(&chain.levels[index], first_row, strip, psnr_channels);
            })?;
            let per_channel = |figure: fn(&Histogram, &Histogram) -> Option<f64>| {
                std::array::from_fn(|channel| {
                    let value = figure(&histograms[channel], &base[channel]);
                    value.filter(|_| channel < channels).map(|value| value as f32)
                })
            };
            let mean_error = squared_error / (width * rows * psnr_channels) as f64;
            Ok(LevelReport {
                width,
                height,
                filter: first.filters[index].map(|[colour, _]| colour),
                alpha_filter: first.filters[index].map(|[_, alpha]| alpha),
                contrast: per_channel(Histogram::relative_contrast),
                histogram_distance: per_channel(|level, base| Some(level.distance(base))),
                coverage: passing as f32,
                psnr_db: (mean_error > 0.0).then(|| (-10.0 * libm::log10(mean_error)) as f32),
            })
        };
        first.levels.iter().enumerate().map(report).collect()
    }
}

/// Adds the histograms of a part of a level, as a screen would show it, which has this share of its texels.
fn add_histograms(totals: &mut [Histogram; 4], chain: &Chain, part: &Image, share: f64) {
    let histograms = Histogram::of(part, |texel| chain.tone_map(texel));
    totals.iter_mut().zip(&histograms).for_each(|(total, histogram)| total.add_part(histogram, share));
}
