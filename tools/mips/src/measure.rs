//! What each level keeps of the first, measured on the texels that ship.

use anyhow::Result;
use bakehouse_texture::filter::coverage;
use bakehouse_texture::{Image, Texels, Texture, srgb};
use glam::Vec4;
use rayon::prelude::*;
use serde::Serialize;

use crate::{Chain, Filter};

/// One level's figures. Lists are for red, green, blue and alpha, with `None` where a figure has no meaning.
#[derive(Clone, Debug, Serialize)]
pub struct LevelReport {
    /// In texels.
    pub width: usize,
    /// In texels.
    pub height: usize,
    /// `None` for the first level and those that were given.
    pub filter: Option<Filter>,
    /// Likewise.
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

/// The share of texels at each 8-bit value.
#[derive(Clone, Copy)]
pub struct Histogram(pub [f64; 256]);

impl Histogram {
    /// One for each of the four numbers that `value` gives.
    pub fn of(image: &Image, value: impl Fn(Vec4) -> Vec4 + Sync) -> [Self; 4] {
        Self::count(image, |y| {
            let value = &value;
            (0..image.width).map(move |x| (value(image.get(x, y)) * 255.0 + 0.5).to_array().map(|steps| steps as u8))
        })
    }

    /// One for each channel as it is stored.
    pub fn of_stored(image: &Image) -> [Self; 4] {
        match &image.texels {
            Texels::U8(texels) => Self::count(image, |y| texels[y * image.width..][..image.width].iter().copied()),
            _ => Self::of(image, |texel| texel),
        }
    }

    fn count<Row: Iterator<Item = [u8; 4]>>(image: &Image, row: impl Fn(usize) -> Row + Sync) -> [Self; 4] {
        // Neighbours are often equal, and each would wait for the last one's count. So they take turns at two tables.
        let count_row = |mut counts: Box<[[[u32; 256]; 4]; 2]>, y: usize| {
            for (x, steps) in row(y).enumerate() {
                counts[x % 2].iter_mut().zip(steps).for_each(|(counts, step)| counts[usize::from(step)] += 1);
            }
            counts
        };
        let parts: Vec<_> =
            (0..image.height).into_par_iter().fold(|| Box::new([[[0; 256]; 4]; 2]), count_row).collect();
        let count =
            |channel: usize, step: usize| parts.iter().flat_map(|it| &**it).map(|it| it[channel][step]).sum::<u32>();
        let texels = (image.width * image.height) as f64;
        std::array::from_fn(|channel| Self(std::array::from_fn(|step| f64::from(count(channel, step)) / texels)))
    }

    pub fn deviation(&self) -> f64 {
        let mean_of =
            |term: &dyn Fn(f64) -> f64| (0u8..=255).zip(self.0).map(|(step, share)| term(step.into()) * share).sum();
        let mean: f64 = mean_of(&|step| step);
        mean_of(&|step| (step - mean) * (step - mean)).sqrt()
    }

    pub fn distance(&self, other: &Self) -> f64 {
        let gaps = self.0.iter().zip(other.0).scan(0.0, |gap: &mut f64, (own, other)| {
            *gap += own - other;
            Some(gap.abs())
        });
        gaps.sum()
    }
}

impl Chain {
    /// A texel as a screen would show it. Light without a limit is brought under one.
    pub(crate) fn shown(&self, texel: Vec4) -> Vec4 {
        if !self.role.is_light() || self.space.srgb {
            return texel;
        }
        let light = texel.max(Vec4::ZERO);
        srgb::to_encoded((light / (light + 1.0)).with_w(texel.w))
    }

    /// The figures of each level, after decoding `texture` where there is one.
    pub fn measure(&self, texture: Option<&Texture>) -> Result<Vec<LevelReport>> {
        let first = Histogram::of(&self.levels[0], |texel| self.shown(texel));
        let channels = texture.map_or(4, |texture| texture.encoding.format.channels());
        let compared = if self.levels[0].is_opaque() { channels.min(3) } else { channels };
        let report = |(number, level): (usize, &Image)| {
            let shipped = &*self.shipped(number, texture)?;
            let own = Histogram::of(shipped, |texel| self.shown(texel));
            let each = |figure: &dyn Fn(&Histogram, &Histogram) -> Option<f64>| {
                std::array::from_fn(|at| figure(&own[at], &first[at]).filter(|_| at < channels).map(|it| it as f32))
            };
            Ok(LevelReport {
                width: level.width,
                height: level.height,
                filter: self.filters[number].map(|[colour, _]| colour),
                alpha_filter: self.filters[number].map(|[_, alpha]| alpha),
                contrast: each(&|own, first| (first.deviation() > 1e-3).then(|| own.deviation() / first.deviation())),
                histogram_distance: each(&|own, first| Some(own.distance(first))),
                coverage: coverage(shipped, self.settings.cutoff(self.role).unwrap_or(0.5)) as f32,
                psnr_db: self.psnr(level, shipped, compared),
            })
        };
        self.levels.iter().enumerate().map(report).collect()
    }

    fn psnr(&self, filtered: &Image, shipped: &Image, channels: usize) -> Option<f32> {
        let row_error = |y: usize| {
            let error = |x: usize| {
                let (meant, found) = (self.shown(filtered.get(x, y)), self.shown(shipped.get(x, y)));
                // Colour that is clear both before and after is never seen, and BC1 does not store it.
                let gap = if self.space.weighted && meant.w.max(found.w) == 0.0 { Vec4::ZERO } else { meant - found };
                f64::from((gap * gap).to_array()[..channels].iter().sum::<f32>())
            };
            (0..filtered.width).map(error).sum::<f64>()
        };
        let squared: f64 = (0..filtered.height).into_par_iter().map(row_error).collect::<Vec<_>>().iter().sum();
        let mean = squared / (filtered.width * filtered.height * channels) as f64;
        (mean > 0.0).then(|| (-10.0 * libm::log10(mean)) as f32)
    }
}

#[cfg(test)]
mod tests {
    use bakehouse_texture::Depth;

    use super::*;

    #[test]
    fn a_checker_is_half_its_range_away_from_its_mean() {
        let checker = Image::from_fn(4, 4, Depth::U8, |x, y| Vec4::splat(((x + y) % 2 * 200) as f32 / 255.0));
        let grey = Image::from_fn(2, 2, Depth::U8, |_, _| Vec4::splat(100.0 / 255.0));
        let [checker, grey] = [checker, grey].map(|image| Histogram::of(&image, |texel| texel)[0]);
        assert_eq!((checker.deviation(), grey.deviation(), checker.distance(&grey)), (100.0, 0.0, 100.0));
    }
}
