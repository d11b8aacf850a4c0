//! A level with the source's histogram, as `nearest` has, but with its texels where an average would put them.
//!
//! In each small tile, the texels are ranked by the mean of what they cover, and take evenly spaced quantiles of the
//! source under the tile in that order. Matching the whole image at once would shrink sprites.

use std::ops::Range;

use glam::{Mat4, Vec4};
use rayon::prelude::*;

use super::{Axis, Layout, hash_to_unit};
use crate::Image;

/// In texels of the level. A larger tile matches the histogram more closely, and moves values further from their
/// source.
const TILE_SIDE: usize = 4;
const TILE_TEXELS: usize = TILE_SIDE * TILE_SIDE;
/// Rows of tiles that are held as floats at one time, which bounds the memory used.
const BANDS_PER_BATCH: usize = 128;
/// A tile's seed is shifted by this, to leave room for two hashes for each of its samples.
const SAMPLE_SEED_BITS: u32 = 14;
/// The step between the tie-break values of neighbouring texels. It has no factor in common with [`TILE_TEXELS`], so
/// every texel gets a different value.
const TIE_BREAK_STRIDE: usize = 11;
/// Turns a tile's offset into a whole number whose low bits are where its tie-break values start.
const TIE_BREAK_SCALE: f32 = 4096.0;
/// The principal axis only orders samples, so a rough one is enough.
const POWER_ITERATIONS: usize = 4;

/// How a texel's channels are ranked.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Ranking {
    /// Each channel is ranked on its own, for unrelated data.
    PerChannel,
    /// The channels stay together, so that every texel is one of the source's.
    WholeTexel,
    /// The channels stay together, and colour is weighted by alpha for ranking.
    WholeTexelAlphaWeighted,
}

/// A tile's texels along one axis, and for each the source texels that it covers.
struct TileSpan {
    first: usize,
    covered: Vec<Range<usize>>,
}

/// A smaller level of `source`. Where a texel covers more than `max_samples` source texels each way, it takes that many
/// stratified samples each way.
pub fn histogram(
    source: &Image,
    width: usize,
    height: usize,
    ranking: Ranking,
    max_samples: usize,
    layout: Layout,
) -> Image {
    let tile_columns = tile_spans(layout.x, width, source.width);
    let tile_rows = tile_spans(layout.y, height, source.height);
    let filter_band = |rows: &TileSpan| {
        let mut tile = Tile::default();
        let mut band = vec![Vec4::ZERO; width * rows.covered.len()];
        for columns in &tile_columns {
            // Each of the three numbers is below 2^20, so every tile of every level has its own seed.
            let seed = ((width as u64) << 40) ^ ((rows.first as u64) << 20) ^ columns.first as u64;
            tile.gather(source, columns, rows, max_samples, seed);
            let values = tile.choose_values(ranking, hash_to_unit(seed));
            let tile_width = columns.covered.len();
            for (texel, value) in values.into_iter().enumerate().take(tile.ends.len()) {
                band[texel / tile_width * width + columns.first + texel % tile_width] = value;
            }
        }
        band
    };

    let mut level = Image::from_fn(width, height, source.depth(), |_, _| Vec4::ZERO);
    for batch in tile_rows.chunks(BANDS_PER_BATCH) {
        let bands: Vec<_> = batch.par_iter().map(filter_band).collect();
        for (rows, band) in batch.iter().zip(bands) {
            for (index, value) in band.into_iter().enumerate() {
                level.set(index % width, rows.first + index / width, value);
            }
        }
    }
    level
}

/// Cuts one axis of the level into tiles, none of which crosses the edge of a cell.
fn tile_spans(axis: Axis, size: usize, source_size: usize) -> Vec<TileSpan> {
    let mut tiles = Vec::new();
    for (cell, span) in axis.spans(size) {
        let source_cell = axis.cell_span(cell, source_size);
        let edge = |texel: usize| (2 * texel * source_size + size) / (2 * size);
        let covered = |texel: usize| {
            let start = edge(texel).clamp(source_cell.start, source_cell.end - 1);
            start..edge(texel + 1).clamp(start + 1, source_cell.end)
        };
        let tile =
            |first: usize| TileSpan { first, covered: (first..span.end.min(first + TILE_SIDE)).map(covered).collect() };
        tiles.extend(span.clone().step_by(TILE_SIDE).map(tile));
    }
    tiles
}

/// The source under one tile. Its buffers are reused for the next tile.
#[derive(Default)]
struct Tile {
    /// The samples under each texel in turn.
    samples: Vec<Vec4>,
    /// Where each texel's samples end.
    ends: Vec<usize>,
    /// The value that each sample is ranked by.
    keys: Vec<f32>,
    /// The samples in the order of their keys, with each index in the low half.
    order: Vec<u64>,
}

impl Tile {
    fn gather(&mut self, source: &Image, columns: &TileSpan, rows: &TileSpan, max_samples: usize, seed: u64) {
        self.samples.clear();
        self.ends.clear();
        for (ys, xs) in rows.covered.iter().flat_map(|ys| columns.covered.iter().map(move |xs| (ys, xs))) {
            if xs.len().max(ys.len()) <= max_samples {
                for y in ys.clone() {
                    self.samples.extend(xs.clone().map(|x| source.get(x, y)));
                }
            } else {
                for stratum in 0..max_samples * max_samples {
                    let seed = seed.wrapping_mul(1 << SAMPLE_SEED_BITS) ^ (2 * self.samples.len()) as u64;
                    let jittered = |span: &Range<usize>, step: usize, seed: u64| {
                        let share = (step as f32 + hash_to_unit(seed)) / max_samples as f32;
                        (span.start + (share * span.len() as f32) as usize).min(span.end - 1)
                    };
                    let x = jittered(xs, stratum % max_samples, seed);
                    let y = jittered(ys, stratum / max_samples, seed + 1);
                    self.samples.push(source.get(x, y));
                }
            }
            self.ends.push(self.samples.len());
        }
    }

    /// A value for each texel. `offset`, in 0..1, shifts the quantiles. It differs between tiles, so that a rare value
    /// is picked as often as it occurs.
    fn choose_values(&mut self, ranking: Ranking, offset: f32) -> [Vec4; TILE_TEXELS] {
        let mut values = [self.samples[0]; TILE_TEXELS];
        if ranking == Ranking::PerChannel {
            for channel in 0..4 {
                if self.samples.iter().any(|sample| sample[channel] != values[0][channel]) {
                    let picks = self.pick_quantiles(|sample| sample[channel], offset);
                    for (value, pick) in values.iter_mut().zip(picks) {
                        value[channel] = self.samples[pick][channel];
                    }
                }
            }
        } else if self.samples.iter().any(|&sample| sample != values[0]) {
            let weighted = ranking == Ranking::WholeTexelAlphaWeighted;
            let ranked_value = |sample: Vec4| if weighted { (sample * sample.w).with_w(sample.w) } else { sample };
            let axis = principal_axis(self.samples.iter().map(|&sample| ranked_value(sample)));
            values =
                self.pick_quantiles(|sample| ranked_value(sample).dot(axis), offset).map(|pick| self.samples[pick]);
        }
        values
    }

    /// For each texel, the sample at the quantile of its rank.
    fn pick_quantiles(&mut self, key: impl Fn(Vec4) -> f32, offset: f32) -> [usize; TILE_TEXELS] {
        self.keys.clear();
        self.keys.extend(self.samples.iter().map(|&sample| key(sample)));
        self.order.clear();
        self.order.extend(self.keys.iter().enumerate().map(|(index, &key)| sort_key(key, index)));
        self.order.sort_unstable();

        let count = self.ends.len();
        let mut ranks = [0; TILE_TEXELS];
        let mut start = 0;
        for (texel, &end) in self.ends.iter().enumerate() {
            let mean = self.keys[start..end].iter().sum::<f32>() / (end - start) as f32;
            // Ties are broken in a scrambled order, or a gradient would turn into a sawtooth.
            let tie = (texel * TIE_BREAK_STRIDE + (offset * TIE_BREAK_SCALE) as usize) % TILE_TEXELS;
            // The lowest byte keeps the texel's number through the sort.
            ranks[texel] = sort_key(mean, tie << 8 | texel);
            start = end;
        }
        ranks[..count].sort_unstable();

        let mut picks = [0; TILE_TEXELS];
        for (rank, entry) in ranks[..count].iter().enumerate() {
            let index = ((rank as f32 + offset) / count as f32 * self.order.len() as f32) as usize;
            picks[(entry & 0xFF) as usize] = self.order[index.min(self.order.len() - 1)] as u32 as usize;
        }
        picks
    }
}

/// An integer that sorts by `key`, with `tag` in its lower half.
#[inline]
fn sort_key(key: f32, tag: usize) -> u64 {
    let bits = key.to_bits();
    u64::from(if key.is_sign_negative() { !bits } else { bits | 1 << 31 }) << 32 | tag as u64
}

/// The direction in which the samples differ most. Ranking by brightness would mix colours that are equally bright.
fn principal_axis(samples: impl Iterator<Item = Vec4> + Clone) -> Vec4 {
    let mean = samples.clone().sum::<Vec4>() / samples.clone().count() as f32;
    let outer_product = |v: Vec4| Mat4::from_cols(v * v.x, v * v.y, v * v.z, v * v.w);
    let covariance = samples.fold(Mat4::ZERO, |sum, sample| sum + outer_product(sample - mean));
    let max_variance_channel =
        Vec4::new(covariance.x_axis.x, covariance.y_axis.y, covariance.z_axis.z, covariance.w_axis.w).max_position();
    (0..POWER_ITERATIONS).fold(Vec4::AXES[max_variance_channel], |axis, _| (covariance * axis).normalize_or(axis))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Depth;

    fn level(source: &Image, shift: usize, ranking: Ranking) -> Image {
        histogram(source, source.width >> shift, source.height >> shift, ranking, 16, Layout::default())
    }

    fn texels(image: &Image) -> impl Iterator<Item = (usize, usize, Vec4)> {
        (0..image.height).flat_map(move |y| (0..image.width).map(move |x| (x, y, image.get(x, y))))
    }

    #[test]
    fn sparse_sparks_keep_their_share_at_every_level() {
        let sparks = Image::from_fn(1024, 1024, Depth::U8, |x, y| {
            Vec4::splat(f32::from(hash_to_unit((x << 16 | y) as u64) < 0.01))
        });
        for shift in 1..=4 {
            let level = level(&sparks, shift, Ranking::PerChannel);
            let share = texels(&level).map(|(.., value)| value.x).sum::<f32>() / (level.width * level.height) as f32;
            assert!((share - 0.01).abs() < 0.003, "level {shift} has {share}");
        }
    }

    #[test]
    fn colours_of_equal_brightness_stay_whole_and_on_their_own_side() {
        let red = Vec4::new(1.0, 0.0, 0.0, 1.0);
        let green = Vec4::new(0.0, 1.0, 0.0, 1.0);
        let halves = Image::from_fn(32, 32, Depth::U8, |x, _| if x < 12 { red } else { green });
        assert!(
            texels(&level(&halves, 1, Ranking::WholeTexelAlphaWeighted))
                .all(|(x, _, value)| value == if x < 6 { red } else { green })
        );
    }

    #[test]
    fn tile_edges_are_no_sharper_than_the_rest() {
        let clouds = Image::from_fn(512, 512, Depth::U8, |x, y| {
            let wave = libm::sinf(x as f32 * 0.05) * libm::cosf(y as f32 * 0.037);
            Vec4::splat(0.45 + 0.35 * wave + 0.1 * hash_to_unit((x << 16 | y) as u64))
        });
        for shift in 1..=3 {
            let level = level(&clouds, shift, Ranking::WholeTexel);
            let mean_step = |phase: usize| {
                let steps = texels(&level).filter(|&(x, ..)| x >= TILE_SIDE && x % TILE_SIDE == phase);
                steps.map(|(x, y, value)| (value.x - level.get(x - 1, y).x).abs()).sum::<f32>()
            };
            assert!(mean_step(0) < mean_step(2) * 1.1, "level {shift}: {} and {}", mean_step(0), mean_step(2));
        }
    }
}
