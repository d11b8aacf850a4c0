//! Weighted averages over any ratio of sizes.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use glam::Vec4;

use super::{Axis, Layout};
use crate::{Depth, Image};

/// Rows that a thread makes at a time. The source rows at a band's ends are filtered twice.
const BAND_ROWS: usize = 32;
/// The radius of the sinc kernels, in texels of the result, or of the source if those are larger.
const LOBES: f64 = 3.0;
/// The Kaiser window's beta. A higher one rings less and blurs more.
const KAISER_BETA: f64 = 4.0;
/// A tap with less weight than this is a zero of the sinc, missed by rounding, and is left out.
const MIN_WEIGHT: f64 = 1e-9;
/// Enough terms of the Bessel series for double precision, at arguments up to [`KAISER_BETA`].
const BESSEL_TERMS: i32 = 16;

/// A resampling filter.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Kernel {
    /// The mean of the area under the texel.
    Box,
    /// A sinc under a Kaiser window.
    Kaiser,
    /// A sinc under a sinc window.
    Lanczos,
}

/// The source texels that one texel averages. The first `core` lie under it or next to it.
struct Taps {
    weights: Vec<(usize, f32)>,
    core: usize,
}

impl Taps {
    /// The weighted sum, clamped to the range of the core taps. So the sinc's negative lobes sharpen, but draw no halo
    /// around an edge or a very bright texel.
    #[inline]
    fn apply(&self, value: impl Fn(usize) -> Vec4) -> Vec4 {
        let mut sum = Vec4::ZERO;
        let mut low = Vec4::INFINITY;
        let mut high = Vec4::NEG_INFINITY;
        for &(index, weight) in &self.weights[..self.core] {
            sum += value(index) * weight;
            low = low.min(value(index));
            high = high.max(value(index));
        }
        for &(index, weight) in &self.weights[self.core..] {
            sum += value(index) * weight;
        }
        sum.max(low).min(high)
    }
}

/// Averages the image of size `from`, whose texels `source` gives, to the size `to`.
pub fn resample(
    from: (usize, usize),
    source: impl Fn(usize, usize) -> Vec4 + Sync,
    to: (usize, usize),
    kernel: Kernel,
    layout: Layout,
    depth: Depth,
) -> Image {
    let read_row = |y: usize, row: &mut [Vec4]| {
        for (x, texel) in row.iter_mut().enumerate() {
            *texel = source(x, y);
        }
    };
    resample_rows(from, &read_row, to, kernel, layout, depth)
}

/// Filters each source row horizontally, then those rows vertically. It is not generic, so it is compiled once.
fn resample_rows(
    from: (usize, usize),
    read_row: &(dyn Fn(usize, &mut [Vec4]) + Sync),
    (width, height): (usize, usize),
    kernel: Kernel,
    layout: Layout,
    depth: Depth,
) -> Image {
    let column_taps = compute_taps(from.0, width, kernel, layout.x);
    let row_taps = compute_taps(from.1, height, kernel, layout.y);
    let mut image = Image::blank(width, height, depth);
    image.fill_bands(BAND_ROWS, &|band, store_row| {
        let mut row = vec![Vec4::ZERO; width];
        let mut source_row = vec![Vec4::ZERO; from.0];
        let mut filtered_rows = BTreeMap::<usize, Vec<Vec4>>::new();
        for taps in row_taps.iter().skip(band * BAND_ROWS).take(BAND_ROWS) {
            filtered_rows.retain(|y, _| taps.weights.iter().any(|(wanted, _)| wanted == y));
            for &(y, _) in &taps.weights {
                filtered_rows.entry(y).or_insert_with(|| {
                    read_row(y, &mut source_row);
                    column_taps.iter().map(|taps| taps.apply(|x| source_row[x])).collect()
                });
            }

            // The taps are renumbered to index `rows`, which keeps map lookups out of the inner loop.
            let rows: Vec<&[Vec4]> = taps.weights.iter().map(|(y, _)| &filtered_rows[y][..]).collect();
            let weights = taps.weights.iter().map(|&(_, weight)| weight).enumerate().collect();
            let renumbered = Taps { weights, core: taps.core };
            for (x, value) in row.iter_mut().enumerate() {
                *value = renumbered.apply(|tap| rows[tap][x]);
            }
            store_row(&row);
        }
    });
    image
}

/// The taps of each texel along one axis, with weights that sum to one.
fn compute_taps(from: usize, to: usize, kernel: Kernel, axis: Axis) -> Vec<Taps> {
    let scale = from as f64 / to as f64;
    let stretch = scale.max(1.0);
    let radius = if kernel == Kernel::Box { scale * 0.5 } else { stretch * LOBES };
    let taps = |texel: usize| {
        let span = axis.cell_span(axis.cell_of(texel, to), from);
        let centre = (texel as f64 + 0.5) * scale;
        let mut core = Vec::new();
        let mut outer = Vec::new();
        for source in (centre - radius).floor() as isize..(centre + radius).ceil() as isize {
            let offset = (source as f64 + 0.5 - centre) / stretch;
            let weight = match kernel {
                Kernel::Box => (source as f64 + 1.0).min(centre + radius) - (source as f64).max(centre - radius),
                _ if offset.abs() >= LOBES => 0.0,
                Kernel::Kaiser => sinc(offset) * kaiser_window(offset / LOBES),
                Kernel::Lanczos => sinc(offset) * sinc(offset / LOBES),
            };
            if weight.abs() > MIN_WEIGHT {
                let list = if kernel == Kernel::Box || offset.abs() < 1.0 { &mut core } else { &mut outer };
                list.push((axis.resolve(source, &span), weight));
            }
        }

        let total: f64 = core.iter().chain(&outer).map(|(_, weight)| weight).sum();
        let weights = core.iter().chain(&outer).map(|&(source, weight)| (source, (weight / total) as f32)).collect();
        Taps { weights, core: core.len() }
    };
    (0..to).map(taps).collect()
}

/// For `x` from -1 to 1. It is not normalised, since the taps are.
fn kaiser_window(x: f64) -> f64 {
    bessel_i0(KAISER_BETA * (1.0 - x * x).sqrt())
}

fn sinc(x: f64) -> f64 {
    if x == 0.0 { 1.0 } else { libm::sin(PI * x) / (PI * x) }
}

/// The modified Bessel function of order zero, by its series.
fn bessel_i0(x: f64) -> f64 {
    let terms = (1..BESSEL_TERMS).scan(1.0, |term, k| {
        *term *= x * x / f64::from(4 * k * k);
        Some(*term)
    });
    1.0 + terms.sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn halved(row: &[f32], kernel: Kernel) -> Vec<f32> {
        let plane = resample(
            (row.len(), 1),
            |x, _| Vec4::splat(row[x]),
            (row.len() / 2, 1),
            kernel,
            Layout::default(),
            Depth::F32,
        );
        (0..plane.width).map(|x| plane.get(x, 0).x).collect()
    }

    #[test]
    fn a_box_shares_the_middle_texel_of_an_odd_row() {
        let found = halved(&[0.0, 0.0, 5.0, 0.0, 10.0], Kernel::Box);
        assert!((found[0] - 1.0).abs() < 1e-6 && (found[1] - 5.0).abs() < 1e-6, "{found:?}");
    }

    #[test]
    fn the_sincs_keep_more_of_a_wave_than_a_box_and_do_not_ring_at_a_step() {
        let wave: Vec<f32> = (0..64).map(|x| libm::sinf(x as f32 * 0.7)).collect();
        let power = |kernel| halved(&wave, kernel).iter().map(|value| value * value).sum::<f32>();
        let step: Vec<f32> = (0..32).map(|x| f32::from(x > 14)).collect();
        for kernel in [Kernel::Kaiser, Kernel::Lanczos] {
            assert!(power(kernel) > power(Kernel::Box) * 1.05);
            assert!(halved(&step, kernel).is_sorted() && halved(&step, kernel)[0] == 0.0);
        }
    }
}
