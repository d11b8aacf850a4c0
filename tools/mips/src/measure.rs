//! Compares each level with the first, after decoding it as a GPU would.

use anyhow::Result;
use bakehouse_texture::filter::coverage;
use bakehouse_texture::{Image, Texture, srgb};
use glam::Vec4;
use rayon::prelude::*;
use serde::Serialize;

use crate::chain::Chain;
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

    /// The figures of each level, after decoding `texture` where there is one.
    pub fn measure(&self, texture: Option<&Texture>) -> Result<Vec<LevelReport>> {
        let base = Histogram::of(&self.levels[0], |texel| self.tone_map(texel));
        let channels = texture.map_or(4, |texture| texture.encoding.format.channels());
        let psnr_channels = if self.levels[0].is_opaque() { channels.min(3) } else { channels };
        let report = |(index, level): (usize, &Image)| {
            let decoded = &*self.decoded_level(index, texture)?;
            let histograms = Histogram::of(decoded, |texel| self.tone_map(texel));
            let per_channel = |figure: fn(&Histogram, &Histogram) -> Option<f64>| {
                std::array::from_fn(|channel| {
                    let value = figure(&histograms[channel], &base[channel]);
                    value.filter(|_| channel < channels).map(|value| value as f32)
                })
            };
            Ok(LevelReport {
                width: level.width,
                height: level.height,
                filter: self.filters[index].map(|[colour, _]| colour),
                alpha_filter: self.filters[index].map(|[_, alpha]| alpha),
                contrast: per_channel(Histogram::relative_contrast),
                histogram_distance: per_channel(|level, base| Some(level.distance(base))),
                coverage: coverage(decoded, self.settings.cutoff(self.role).unwrap_or(DEFAULT_CUTOFF)) as f32,
                psnr_db: self.psnr(level, decoded, psnr_channels),
            })
        };
        self.levels.iter().enumerate().map(report).collect()
    }

    /// The peak signal-to-noise ratio over the first `channels`, in decibels, or `None` if there is no error.
    fn psnr(&self, filtered: &Image, decoded: &Image, channels: usize) -> Option<f32> {
        let row_error = |y: usize| {
            let error = |x: usize| {
                let expected = self.tone_map(filtered.get(x, y));
                let actual = self.tone_map(decoded.get(x, y));
                // Colour that is clear both before and after is never seen, and BC1 does not store it.
                let is_hidden = self.space.alpha_weighted && expected.w.max(actual.w) == 0.0;
                let difference = if is_hidden { Vec4::ZERO } else { expected - actual };
                f64::from((difference * difference).to_array()[..channels].iter().sum::<f32>())
            };
            (0..filtered.width).map(error).sum::<f64>()
        };

        // The rows are summed in order, so that the result does not depend on the threads.
        let row_errors: Vec<f64> = (0..filtered.height).into_par_iter().map(row_error).collect();
        let mean = row_errors.iter().sum::<f64>() / (filtered.width * filtered.height * channels) as f64;
        (mean > 0.0).then(|| (-10.0 * libm::log10(mean)) as f32)
    }
}
