//! The filter of colour and data when none is given: `nearest` where that keeps the source's histogram, and otherwise
//! `histogram`. Both pick texels from the source, and a small sample rarely has the source's mean, so the mean is then
//! corrected.

use bakehouse_texture::Image;
use bakehouse_texture::filter::{self, Layout, Ranking};
use glam::Vec4;

use crate::filter_space::FilterSpace;
use crate::histogram::Histogram;
use crate::mean_correction::{correct_means, mean_targets};
use crate::means;
use crate::settings::Filter;

/// How far `nearest` may be from the source's histogram in any channel, in 8-bit steps.
const MAX_HISTOGRAM_DISTANCE: f64 = 1.5;
/// `nearest` has aliased a fine pattern if a block's mean is off by this share of the whole range. Sampling noise over
/// a block of [`BLOCK_SIDE`] is at most a sixth of that.
const MAX_BLOCK_ERROR: f32 = 0.2;
/// The side of the blocks that are tested for aliasing, in texels of the level.
const BLOCK_SIDE: usize = 16;
/// The means of larger levels are first compared at this level's size, which takes a fraction of the time.
const COARSE_LEVEL: usize = 4;
/// The samples that `histogram` aims to take for a whole level. A large level so gets few for each texel, which is
/// enough since their errors cancel and its mean is corrected.
const SAMPLES_PER_LEVEL: usize = 1 << 16;
/// The limits on the samples along each side of a texel.
const MIN_HISTOGRAM_SAMPLES: usize = 6;
const MAX_HISTOGRAM_SAMPLES: usize = 16;

pub struct DefaultFilter<'a> {
    base: &'a Image,
    space: FilterSpace,
    layout: Layout,
    ranking: Ranking,
    /// Of each channel of `base`.
    histograms: [Histogram; 4],
    /// The means of `base` at [`COARSE_LEVEL`], or at one texel for each cell if that is larger.
    coarse_means: Image,
}

impl<'a> DefaultFilter<'a> {
    pub fn new(base: &'a Image, space: FilterSpace, layout: Layout, ranking: Ranking) -> Self {
        let coarse_width = (base.width >> COARSE_LEVEL).max(layout.x.cells);
        let coarse_height = (base.height >> COARSE_LEVEL).max(layout.y.cells);
        let coarse_means = means::of_image(base, space, (coarse_width, coarse_height), layout);
        Self { base, space, layout, ranking, histograms: Histogram::of_stored(base), coarse_means }
    }

    /// A level, and the filter that made it before its means were corrected.
    pub fn build_level(&self, size: (usize, usize)) -> (Image, Filter) {
        let Self { base, space, layout, ranking, ref coarse_means, .. } = *self;
        let (width, height) = size;

        // A cell of one texel has no histogram.
        if size == (layout.x.cells, layout.y.cells) || width < layout.x.cells || height < layout.y.cells {
            let means = self.source_means(size);
            return (Image::from_fn(width, height, base.depth(), |x, y| space.store(means.get(x, y))), Filter::Box);
        }

        let level = filter::nearest(base, width, height, layout);
        if width > coarse_means.width && height > coarse_means.height && self.passes_coarse_checks(&level) {
            return (level, Filter::Nearest);
        }

        let means = self.source_means(size);
        let targets = mean_targets(&means, layout, ranking);
        if !self.has_aliased(|x, y| space.load(level.get(x, y)), &means, BLOCK_SIDE) && self.keeps_histogram(&level) {
            let level = correct_means(level, &targets, &means, space);
            if self.keeps_histogram(&level) {
                return (level, Filter::Nearest);
            }
        }

        let samples =
            (SAMPLES_PER_LEVEL / (width * height)).isqrt().clamp(MIN_HISTOGRAM_SAMPLES, MAX_HISTOGRAM_SAMPLES);
        let level = filter::histogram(base, width, height, ranking, samples, layout);
        (correct_means(level, &targets, &means, space), Filter::Histogram)
    }

    /// The mean of the source under each texel of a level of this size.
    fn source_means(&self, size: (usize, usize)) -> Image {
        if size.0 <= self.coarse_means.width && size.1 <= self.coarse_means.height {
            means::of_plane(&self.coarse_means, size, self.layout)
        } else {
            means::of_image(self.base, self.space, size, self.layout)
        }
    }

    /// Whether a large level, averaged down to the coarse size, needs no correction.
    fn passes_coarse_checks(&self, level: &Image) -> bool {
        let Self { space, layout, ranking, ref coarse_means, .. } = *self;
        let level_means = means::of_image(level, space, (coarse_means.width, coarse_means.height), layout);
        let value = |x, y| level_means.get(x, y);
        let coarse_block_side = (BLOCK_SIDE * coarse_means.width).div_ceil(level.width);
        !self.has_aliased(value, coarse_means, coarse_block_side)
            && mean_targets(coarse_means, layout, ranking).iter().all(|target| target.shortfall(value) == Vec4::ZERO)
            && self.keeps_histogram(level)
    }

    /// Whether the mean of `value` over any block is far from that of `means`.
    fn has_aliased(&self, value: impl Fn(usize, usize) -> Vec4, means: &Image, block_side: usize) -> bool {
        let cells = means::cell_regions(means, self.layout);
        let blocks = cells.into_iter().flat_map(|cell| cell.subdivide(block_side, block_side));
        // A block that the cell's edge cuts to under half its area has too few texels for a steady mean.
        let mut large_blocks = blocks.filter(|block| 2 * block.area() >= block_side * block_side);
        large_blocks.any(|block| block.mean(|x, y| value(x, y) - means.get(x, y)).abs().max_element() > MAX_BLOCK_ERROR)
    }

    fn keeps_histogram(&self, level: &Image) -> bool {
        let histograms = Histogram::of_stored(level);
        histograms.iter().zip(&self.histograms).all(|(level, source)| level.distance(source) <= MAX_HISTOGRAM_DISTANCE)
    }
}
