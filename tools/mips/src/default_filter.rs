//! The filter of colour and data when none is given: `nearest` where that keeps the source's histogram, and otherwise
//! `histogram`. Either picks texels, and few picks have the right mean only by luck, so the mean is then restored.

use bakehouse_texture::Image;
use bakehouse_texture::filter::{self, Layout, Plane, Ranking};
use glam::Vec4;

use crate::means;
use crate::measure::Histogram;
use crate::settings::Filter;
use crate::space::Space;

/// In 8-bit steps, for any channel.
const MAX_HISTOGRAM_DISTANCE: f64 = 1.5;
/// `nearest` has locked on to a fine pattern if a block's mean is off by this much of the whole range. Over so many
/// texels, the noisiest picture is off by a sixth of that.
const MAX_BLOCK_ERROR: f32 = 0.2;
const BLOCK_SIDE: usize = 16;
/// Levels above this one are judged at its size, which takes a fraction of the time.
const COARSE_LEVEL: usize = 4;
/// Along each side of a texel. A level of many texels gets few, since their errors cancel and its mean is restored.
const HISTOGRAM_SAMPLES: [usize; 2] = [6, 16];
const SAMPLES_A_LEVEL: usize = 1 << 16;

pub struct DefaultFilter<'a> {
    base: &'a Image,
    space: Space,
    layout: Layout,
    ranking: Ranking,
    histograms: [Histogram; 4],
    /// At [`COARSE_LEVEL`], or at a texel a cell if that is larger.
    coarse: Plane,
}

impl<'a> DefaultFilter<'a> {
    pub fn new(base: &'a Image, space: Space, layout: Layout, ranking: Ranking) -> Self {
        let size =
            ((base.width >> COARSE_LEVEL).max(layout.x.cells), (base.height >> COARSE_LEVEL).max(layout.y.cells));
        let coarse = means::of_image(base, space, size, layout);
        Self { base, space, layout, ranking, histograms: Histogram::of_stored(base), coarse }
    }

    /// A level, and the filter that it began with.
    pub fn level(&self, size: (usize, usize)) -> (Image, Filter) {
        let Self { base, space, layout, ranking, ref coarse, .. } = *self;
        let (width, height) = size;
        let means = || match width <= coarse.width && height <= coarse.height {
            true => means::of_plane(coarse, size, layout),
            false => means::of_image(base, space, size, layout),
        };
        let cells = (layout.x.cells, layout.y.cells);
        if size == cells || width < cells.0 || height < cells.1 {
            // A cell of one texel has no histogram.
            let means = means();
            return (Image::from_fn(width, height, base.depth(), |x, y| space.store(means.get(x, y))), Filter::Box);
        }

        let level = filter::nearest(base, width, height, layout);
        if width > coarse.width && height > coarse.height && self.needs_no_mending(&level) {
            return (level, Filter::Nearest);
        }
        let means = means();
        let targets = means::targets(&means, layout, ranking);
        if !self.has_aliased(|x, y| space.load(level.get(x, y)), &means, BLOCK_SIDE) && self.keeps_histogram(&level) {
            let level = means::restore(level, &targets, &means, space);
            if self.keeps_histogram(&level) {
                return (level, Filter::Nearest);
            }
        }
        let samples = (SAMPLES_A_LEVEL / (width * height)).isqrt().clamp(HISTOGRAM_SAMPLES[0], HISTOGRAM_SAMPLES[1]);
        let level = filter::histogram(base, width, height, ranking, samples, layout);
        (means::restore(level, &targets, &means, space), Filter::Histogram)
    }

    fn needs_no_mending(&self, level: &Image) -> bool {
        let Self { space, layout, ref coarse, .. } = *self;
        let own = means::of_image(level, space, (coarse.width, coarse.height), layout);
        let own = |x, y| own.get(x, y);
        !self.has_aliased(own, coarse, (BLOCK_SIDE * coarse.width).div_ceil(level.width))
            && means::targets(coarse, layout, self.ranking).iter().all(|target| target.shortfall(own) == Vec4::ZERO)
            && self.keeps_histogram(level)
    }

    fn has_aliased(&self, own: impl Fn(usize, usize) -> Vec4, means: &Plane, block_side: usize) -> bool {
        let blocks = means::cells(means, self.layout).into_iter().flat_map(|cell| cell.cut(block_side, block_side));
        let mut large_blocks = blocks.filter(|block| 2 * block.area() >= block_side * block_side);
        large_blocks.any(|block| block.mean(|x, y| own(x, y) - means.get(x, y)).abs().max_element() > MAX_BLOCK_ERROR)
    }

    fn keeps_histogram(&self, level: &Image) -> bool {
        let own = Histogram::of_stored(level);
        own.iter().zip(&self.histograms).all(|(own, source)| own.distance(source) <= MAX_HISTOGRAM_DISTANCE)
    }
}
