//! Moves the texels of a level that was picked from the source, until each region has the source's mean.

use bakehouse_texture::filter::{Layout, Ranking};
use bakehouse_texture::{Depth, Image};
use glam::Vec4;

use crate::filter_space::{FilterSpace, alpha_weight};
use crate::means::{Region, cell_regions};

/// The mean is corrected in each cell, and more loosely in up to this many regions along each of its sides, since a
/// flipbook may be baked without `--cells`.
const MAX_REGIONS_PER_SIDE: usize = 8;
/// In texels. A region's side is a multiple of this, so that it has enough texels to keep some contrast.
const MIN_REGION_SIDE: usize = 4;
/// How far a cell's mean may be from the source's, as a share of it. The eye needs about 2% to see a change.
const CELL_TOLERANCE: f32 = 0.01;
/// How far a region's mean may be from the source's, as a share of it.
const REGION_TOLERANCE: f32 = 0.05;
/// In linear light. A smaller error is lost in rounding to the darkest step of sRGB.
const MIN_TOLERANCE: f32 = 1e-4;
/// From this alpha up, a texel's colour may move all the way to the mean. Below it, the move shrinks with alpha.
const FULL_MOVE_ALPHA: f32 = 0.1;
/// Rounding and hue may leave a corrected mean past its tolerance. Blending starts at this many tolerances.
const BLEND_THRESHOLD: f32 = 2.0;
/// The mask of the colour channels.
const RGB: Vec4 = Vec4::new(1.0, 1.0, 1.0, 0.0);

/// A region, and the mean that it must have.
pub struct MeanTarget {
    region: Region,
    mean: Vec4,
    tolerance: Vec4,
    /// Whether the channels are one colour and its opacity, or else unrelated data.
    is_colour: bool,
}

/// The targets of a level in the order that they are corrected: for each cell, its regions and then the whole cell.
pub fn mean_targets(means: &Image, layout: Layout, ranking: Ranking) -> Vec<MeanTarget> {
    let is_colour = ranking != Ranking::PerChannel;
    let mut targets = Vec::new();
    for cell in cell_regions(means, layout) {
        let cell_mean = cell.mean(|x, y| means.get(x, y));
        let target = |region: Region, share: f32| {
            let mean = region.mean(|x, y| means.get(x, y));
            let scale = mean.abs().max(cell_mean.abs());
            // The eye judges a colour's weak channels against its strongest.
            let scale = if is_colour { Vec4::splat(scale.truncate().max_element()).with_w(scale.w) } else { scale };
            MeanTarget { region, mean, tolerance: (scale * share).max(Vec4::splat(MIN_TOLERANCE)), is_colour }
        };
        let step = |side: usize| side.div_ceil(MAX_REGIONS_PER_SIDE).next_multiple_of(MIN_REGION_SIDE);
        let regions = cell.subdivide(step(cell.columns.len()), step(cell.rows.len()));
        targets.extend(regions.into_iter().map(|region| target(region, REGION_TOLERANCE)));
        targets.push(target(cell, CELL_TOLERANCE));
    }
    targets
}

/// Brings each of a level's means within its tolerance. `means` has the level's size.
pub fn correct_means(level: Image, targets: &[MeanTarget], means: &Image, space: FilterSpace) -> Image {
    let Some(first_missed) = targets.iter().position(|target| !target.is_met(&level, space)) else { return level };

    // Work in at least 16 bits. In a dim channel, rounding to 8 bits alone misses the tolerance, and correcting that
    // would cost contrast.
    let depth = level.depth();
    let mut fine = if depth == Depth::U8 { level.converted(Depth::U16) } else { level };
    for target in &targets[first_missed..] {
        target.correct(&mut fine, means, space);
    }
    if depth == Depth::U8 { fine.converted(depth) } else { fine }
}

impl MeanTarget {
    /// What must be added to the mean of these values to bring it within the tolerance.
    pub fn shortfall(&self, value: impl Fn(usize, usize) -> Vec4) -> Vec4 {
        let error = self.mean - self.region.mean(value);
        error - error.min(self.tolerance).max(-self.tolerance)
    }

    fn is_met(&self, level: &Image, space: FilterSpace) -> bool {
        self.shortfall(|x, y| space.load(level.get(x, y))) == Vec4::ZERO
    }

    fn correct(&self, level: &mut Image, means: &Image, space: FilterSpace) {
        if self.is_met(level, space) {
            return;
        }
        self.move_outliers(level, means, space);
        self.blend_toward_means(level, means, space);
    }

    /// Blends every texel with the mean under it. This always reaches the target but lowers contrast, so it is done
    /// last.
    fn blend_toward_means(&self, level: &mut Image, means: &Image, space: FilterSpace) {
        let error = self.mean - self.region.mean(|x, y| space.load(level.get(x, y)));
        let shares = (1.0 - self.tolerance * BLEND_THRESHOLD / error.abs()).max(Vec4::ZERO);
        let shares = if self.is_colour { Vec4::splat(shares.max_element()) } else { shares };
        if shares == Vec4::ZERO {
            return;
        }
        for (x, y) in self.region.texels() {
            let texel = space.load(level.get(x, y));
            level.set(x, y, space.store(texel + (means.get(x, y) - texel) * shares));
        }
    }

    /// Where the region is too bright, each texel that is brighter than the mean under it moves toward that mean, all
    /// by the same share; where it is too dark, each darker texel does. So no value leaves the source's range, and flat
    /// areas stay flat.
    fn move_outliers(&self, level: &mut Image, means: &Image, space: FilterSpace) {
        // Colour is weighted by alpha, so alpha is corrected first. RGB moves together, or new hues would appear.
        let channel_masks: &[Vec4] = if self.is_colour { &[Vec4::W, RGB] } else { &Vec4::AXES };
        let unweighted = FilterSpace { alpha_weighted: false, ..space };
        let weight =
            |texel: Vec4| if space.alpha_weighted { Vec4::splat(alpha_weight(texel)).with_w(1.0) } else { Vec4::ONE };
        for &channels in channel_masks {
            let shortfall = self.shortfall(|x, y| space.load(level.get(x, y))) * channels;
            if shortfall == Vec4::ZERO {
                continue;
            }

            // The colour of a nearly clear texel adds little to the mean, so it is moved less.
            let full_move = |texel: Vec4, x: usize, y: usize| {
                let mean = means.get(x, y) / weight(means.get(x, y));
                let gap = (mean - texel) * weight(texel).min(Vec4::splat(FULL_MOVE_ALPHA)) / FULL_MOVE_ALPHA;
                if gap.dot(shortfall) > 0.0 { gap * channels } else { Vec4::ZERO }
            };
            let max_change = self.region.mean(|x, y| {
                let texel = unweighted.load(level.get(x, y));
                full_move(texel, x, y) * weight(texel)
            });

            let share = (shortfall.length_squared() / max_change.dot(shortfall)).min(1.0);
            for (x, y) in self.region.texels() {
                let texel = unweighted.load(level.get(x, y));
                let step = full_move(texel, x, y) * share;
                level.set(x, y, Vec4::select(step.cmpeq(Vec4::ZERO), level.get(x, y), unweighted.store(texel + step)));
            }
        }
    }
}
