//! Histograms of an image's channels, and how two of them differ.

use bakehouse_texture::{Image, Texels};
use glam::Vec4;
use rayon::prelude::*;

/// In 8-bit steps. A channel with a smaller standard deviation is flat, and has no contrast to compare with.
const MIN_STANDARD_DEVIATION: f64 = 1e-3;

/// The share of texels at each 8-bit value.
#[derive(Clone, Copy)]
pub struct Histogram(pub [f64; 256]);

impl Histogram {
    pub const EMPTY: Self = Self([0.0; 256]);

    /// Adds that of a part of an image, which has this share of its texels.
    pub fn add_part(&mut self, part: &Self, share: f64) {
        self.0.iter_mut().zip(part.0).for_each(|(total, part)| *total += part * share);
    }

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
        // Neighbouring texels are often equal, and increments of one counter cannot overlap in the processor. So even
        // and odd columns are counted in separate tables.
        let count_row = |mut counts: Box<[[[u32; 256]; 4]; 2]>, y: usize| {
            for (x, steps) in row(y).enumerate() {
                for (counts, step) in counts[x % 2].iter_mut().zip(steps) {
                    counts[usize::from(step)] += 1;
                }
            }
            counts
        };
        let parts: Vec<_> =
            (0..image.height).into_par_iter().fold(|| Box::new([[[0; 256]; 4]; 2]), count_row).collect();

        let count = |channel: usize, step: usize| {
            parts.iter().flat_map(|tables| &**tables).map(|table| table[channel][step]).sum::<u32>()
        };
        let texels = (image.width * image.height) as f64;
        std::array::from_fn(|channel| Self(std::array::from_fn(|step| f64::from(count(channel, step)) / texels)))
    }

    /// In 8-bit steps.
    pub fn standard_deviation(&self) -> f64 {
        let mean_of =
            |term: &dyn Fn(f64) -> f64| (0u8..=255).zip(self.0).map(|(step, share)| term(step.into()) * share).sum();
        let mean: f64 = mean_of(&|step| step);
        mean_of(&|step| (step - mean) * (step - mean)).sqrt()
    }

    /// The standard deviation over that of `base`, or `None` if `base` is flat.
    pub fn relative_contrast(&self, base: &Self) -> Option<f64> {
        let base_deviation = base.standard_deviation();
        (base_deviation > MIN_STANDARD_DEVIATION).then(|| self.standard_deviation() / base_deviation)
    }

    /// The earth mover's distance, in 8-bit steps: the area between the two cumulative histograms.
    pub fn distance(&self, other: &Self) -> f64 {
        let mut cumulative_difference: f64 = 0.0;
        let mut area = 0.0;
        for (share, other_share) in self.0.iter().zip(other.0) {
            cumulative_difference += share - other_share;
            area += cumulative_difference.abs();
        }
        area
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
        assert_eq!(
            (checker.standard_deviation(), grey.standard_deviation(), checker.distance(&grey)),
            (100.0, 0.0, 100.0)
        );
    }
}
