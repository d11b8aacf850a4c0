//! A level with the source's histogram, as `nearest` has, but with its texels where an average would put them.
//!
//! In each small tile, the texels are ranked by the mean of what they cover, and take evenly spaced quantiles of the
//! source under the tile in that order. Matching the whole image at once would shrink sprites.

use std::ops::Range;

use glam::{Mat4, Vec4};
use rayon::prelude::*;

use super::{Axis, Layout, scatter};
use crate::Image;

const TILE: usize = 4;

/// How a texel's channels are ranked.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Ranking {
    /// Each on its own, for unrelated numbers.
    Apart,
    /// As one, so that every texel is one of the source's.
    Together,
    /// The same, and colour counts only as far as alpha lets it be seen.
    TogetherByOpacity,
}

/// A tile's texels along one axis, and for each the source texels that it covers.
struct Side {
    first: usize,
    covered: Vec<Range<usize>>,
}

/// A smaller level of `source`. Where a texel covers more than `max_samples` source texels each way, so many are sampled.
pub fn histogram(
    source: &Image,
    width: usize,
    height: usize,
    ranking: Ranking,
    max_samples: usize,
    layout: Layout,
) -> Image {
    let (across, down) = (sides(layout.x, width, source.width), sides(layout.y, height, source.height));
    let mut level = Image::from_fn(width, height, source.depth(), |_, _| Vec4::ZERO);
    let band = |rows: &Side| {
        let (mut tile, mut band) = (Tile::default(), vec![Vec4::ZERO; width * rows.covered.len()]);
        for columns in &across {
            let seed = ((width as u64) << 40) ^ ((rows.first as u64) << 20) ^ columns.first as u64;
            tile.gather(source, columns, rows, max_samples, seed);
            for (place, value) in tile.choose(ranking, scatter(seed)).into_iter().enumerate().take(tile.ends.len()) {
                band[place / columns.covered.len() * width + columns.first + place % columns.covered.len()] = value;
            }
        }
        band
    };
    // A few bands at a time, since they are held as floats.
    for down in down.chunks(128) {
        for (rows, band) in down.iter().zip(down.par_iter().map(band).collect::<Vec<_>>()) {
            band.into_iter().enumerate().for_each(|(at, value)| level.set(at % width, rows.first + at / width, value));
        }
    }
    level
}

fn sides(axis: Axis, size: usize, source_size: usize) -> Vec<Side> {
    let mut sides = Vec::new();
    for (cell, span) in axis.spans(size) {
        let within = axis.cell_span(cell, source_size);
        let edge = |texel: usize| (2 * texel * source_size + size) / (2 * size);
        let covered = |texel: usize| {
            let start = edge(texel).clamp(within.start, within.end - 1);
            start..edge(texel + 1).clamp(start + 1, within.end)
        };
        let side = |first: usize| Side { first, covered: (first..span.end.min(first + TILE)).map(covered).collect() };
        sides.extend(span.clone().step_by(TILE).map(side));
    }
    sides
}

/// The source under one tile. Its buffers are used again for the next.
#[derive(Default)]
struct Tile {
    /// Texel by texel.
    samples: Vec<Vec4>,
    /// Where each texel's samples end.
    ends: Vec<usize>,
    keys: Vec<f32>,
    order: Vec<u64>,
}

impl Tile {
    fn gather(&mut self, source: &Image, columns: &Side, rows: &Side, max_samples: usize, seed: u64) {
        self.samples.clear();
        self.ends.clear();
        for (ys, xs) in rows.covered.iter().flat_map(|ys| columns.covered.iter().map(move |xs| (ys, xs))) {
            if xs.len().max(ys.len()) <= max_samples {
                ys.clone().for_each(|y| self.samples.extend(xs.clone().map(|x| source.get(x, y))));
            } else {
                for stratum in 0..max_samples * max_samples {
                    let seed = seed.wrapping_mul(1 << 14) ^ (2 * self.samples.len()) as u64;
                    let place = |span: &Range<usize>, step: usize, seed: u64| {
                        let share = (step as f32 + scatter(seed)) / max_samples as f32;
                        (span.start + (share * span.len() as f32) as usize).min(span.end - 1)
                    };
                    let (x, y) = (place(xs, stratum % max_samples, seed), place(ys, stratum / max_samples, seed + 1));
                    self.samples.push(source.get(x, y));
                }
            }
            self.ends.push(self.samples.len());
        }
    }

    /// A value for each texel. `offset`, in 0..1, differs between tiles, so that a rare spark is picked in its share of them.
    fn choose(&mut self, ranking: Ranking, offset: f32) -> [Vec4; TILE * TILE] {
        let mut values = [self.samples[0]; TILE * TILE];
        if ranking == Ranking::Apart {
            for channel in 0..4 {
                if self.samples.iter().any(|sample| sample[channel] != values[0][channel]) {
                    let picks = self.pick(|sample| sample[channel], offset);
                    values.iter_mut().zip(picks).for_each(|(value, pick)| value[channel] = self.samples[pick][channel]);
                }
            }
        } else if self.samples.iter().any(|&sample| sample != values[0]) {
            let weighted = ranking == Ranking::TogetherByOpacity;
            let seen = |sample: Vec4| if weighted { (sample * sample.w).with_w(sample.w) } else { sample };
            let axis = main_axis(self.samples.iter().map(|&sample| seen(sample)));
            values = self.pick(|sample| seen(sample).dot(axis), offset).map(|pick| self.samples[pick]);
        }
        values
    }

    /// For each texel, the sample at the quantile of its rank.
    fn pick(&mut self, key: impl Fn(Vec4) -> f32, offset: f32) -> [usize; TILE * TILE] {
        self.keys.clear();
        self.keys.extend(self.samples.iter().map(|&sample| key(sample)));
        self.order.clear();
        self.order.extend(self.keys.iter().enumerate().map(|(place, &key)| sortable(key, place)));
        self.order.sort_unstable();

        let (count, mut ranks, mut start) = (self.ends.len(), [0; TILE * TILE], 0);
        for (texel, &end) in self.ends.iter().enumerate() {
            let mean = self.keys[start..end].iter().sum::<f32>() / (end - start) as f32;
            // Ties are broken in a scrambled order, or a gradient would turn into a sawtooth.
            let tie = (texel * 11 + (offset * 4096.0) as usize) % (TILE * TILE);
            (ranks[texel], start) = (sortable(mean, tie << 8 | texel), end);
        }
        ranks[..count].sort_unstable();
        let mut picks = [0; TILE * TILE];
        for (rank, entry) in ranks[..count].iter().enumerate() {
            let place = ((rank as f32 + offset) / count as f32 * self.order.len() as f32) as usize;
            picks[(entry & 0xFF) as usize] = self.order[place.min(self.order.len() - 1)] as u32 as usize;
        }
        picks
    }
}

/// An integer that sorts by `key`, with `tag` in its lower half.
#[inline]
fn sortable(key: f32, tag: usize) -> u64 {
    let bits = key.to_bits();
    u64::from(if key.is_sign_negative() { !bits } else { bits | 1 << 31 }) << 32 | tag as u64
}

/// The direction in which the samples differ most. Ranking by brightness would mix colours that are equally bright.
fn main_axis(samples: impl Iterator<Item = Vec4> + Clone) -> Vec4 {
    let mean = samples.clone().sum::<Vec4>() / samples.clone().count() as f32;
    let outer = |it: Vec4| Mat4::from_cols(it * it.x, it * it.y, it * it.z, it * it.w);
    let spread = samples.fold(Mat4::ZERO, |sum, sample| sum + outer(sample - mean));
    let widest = Vec4::new(spread.x_axis.x, spread.y_axis.y, spread.z_axis.z, spread.w_axis.w).max_position();
    (0..4).fold(Vec4::AXES[widest], |axis, _| (spread * axis).normalize_or(axis))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Depth;

    fn level(source: &Image, shift: usize, ranking: Ranking) -> Image {
        histogram(source, source.width >> shift, source.height >> shift, ranking, 16, Layout::default())
    }

    fn all(image: &Image) -> impl Iterator<Item = (usize, usize, Vec4)> {
        (0..image.height).flat_map(move |y| (0..image.width).map(move |x| (x, y, image.get(x, y))))
    }

    #[test]
    fn sparse_sparks_keep_their_share_at_every_level() {
        let sparks =
            Image::from_fn(1024, 1024, Depth::U8, |x, y| Vec4::splat(f32::from(scatter((x << 16 | y) as u64) < 0.01)));
        for shift in 1..=4 {
            let level = level(&sparks, shift, Ranking::Apart);
            let share = all(&level).map(|(.., value)| value.x).sum::<f32>() / (level.width * level.height) as f32;
            assert!((share - 0.01).abs() < 0.003, "level {shift} has {share}");
        }
    }

    #[test]
    fn colours_of_equal_brightness_stay_whole_and_on_their_own_side() {
        let (red, green) = (Vec4::new(1.0, 0.0, 0.0, 1.0), Vec4::new(0.0, 1.0, 0.0, 1.0));
        let halves = Image::from_fn(32, 32, Depth::U8, |x, _| if x < 12 { red } else { green });
        assert!(
            all(&level(&halves, 1, Ranking::TogetherByOpacity)).all(|(x, _, it)| it == if x < 6 { red } else { green })
        );
    }

    #[test]
    fn tile_edges_are_no_sharper_than_the_rest() {
        let clouds = Image::from_fn(512, 512, Depth::U8, |x, y| {
            let wave = libm::sinf(x as f32 * 0.05) * libm::cosf(y as f32 * 0.037);
            Vec4::splat(0.45 + 0.35 * wave + 0.1 * scatter((x << 16 | y) as u64))
        });
        for shift in 1..=3 {
            let level = level(&clouds, shift, Ranking::Together);
            let mean_step = |phase: usize| {
                let steps = all(&level).filter(|&(x, ..)| x >= TILE && x % TILE == phase);
                steps.map(|(x, y, value)| (value.x - level.get(x - 1, y).x).abs()).sum::<f32>()
            };
            assert!(mean_step(0) < mean_step(2) * 1.1, "level {shift}: {} and {}", mean_step(0), mean_step(2));
        }
    }
}
