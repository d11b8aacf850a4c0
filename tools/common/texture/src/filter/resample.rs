//! Weighted averages over any ratio of sizes.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use glam::Vec4;
use rayon::prelude::*;

use super::{Axis, Layout};

/// Rows that a thread makes at a time. The source rows at a band's ends are filtered twice.
const BAND: usize = 32;
/// The reach of the sinc kernels, in texels of the result.
const LOBES: f64 = 3.0;
const KAISER_SHAPE: f64 = 4.0;

/// The weights of an average.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Kernel {
    /// The area under the texel.
    Box,
    /// A sinc under a Kaiser window.
    Kaiser,
    /// A sinc under a sinc.
    Lanczos,
}

/// Four numbers a texel, in whatever space they may be averaged in.
#[derive(Clone, Debug)]
pub struct Plane {
    /// In texels.
    pub width: usize,
    /// In texels.
    pub height: usize,
    /// Row by row.
    pub values: Vec<Vec4>,
}

impl Plane {
    /// One texel.
    #[inline]
    pub fn get(&self, x: usize, y: usize) -> Vec4 {
        self.values[y * self.width + x]
    }
}

/// The source texels that one texel averages. The first `core` lie under it or next to it.
struct Taps {
    weights: Vec<(usize, f32)>,
    core: usize,
}

impl Taps {
    /// Never leaves the range of the core: the sinc's negative lobes sharpen, but ring no halo round an edge or a sun.
    #[inline]
    fn apply(&self, value: impl Fn(usize) -> Vec4) -> Vec4 {
        let (mut sum, mut low, mut high) = (Vec4::ZERO, Vec4::INFINITY, Vec4::NEG_INFINITY);
        for &(at, weight) in &self.weights[..self.core] {
            (sum, low, high) = (sum + value(at) * weight, low.min(value(at)), high.max(value(at)));
        }
        self.weights[self.core..].iter().fold(sum, |sum, &(at, weight)| sum + value(at) * weight).max(low).min(high)
    }
}

/// Averages the image of size `from`, whose texels `source` gives, down to the size `to`.
pub fn resample(
    from: (usize, usize),
    source: impl Fn(usize, usize) -> Vec4 + Sync,
    to: (usize, usize),
    kernel: Kernel,
    layout: Layout,
) -> Plane {
    resample_rows(from, &|y, row| row.iter_mut().enumerate().for_each(|(x, it)| *it = source(x, y)), to, kernel, layout)
}

fn resample_rows(
    from: (usize, usize),
    read_row: &(dyn Fn(usize, &mut [Vec4]) + Sync),
    (width, height): (usize, usize),
    kernel: Kernel,
    layout: Layout,
) -> Plane {
    let (across, down) = (taps(from.0, width, kernel, layout.x), taps(from.1, height, kernel, layout.y));
    let mut values = vec![Vec4::ZERO; width * height];
    values.par_chunks_mut(width * BAND).zip(down.par_chunks(BAND)).for_each(|(band, down)| {
        let (mut source_row, mut narrowed) = (vec![Vec4::ZERO; from.0], BTreeMap::<usize, Vec<Vec4>>::new());
        for (row, taps) in band.chunks_mut(width).zip(down) {
            narrowed.retain(|y, _| taps.weights.iter().any(|(wanted, _)| wanted == y));
            for &(y, _) in &taps.weights {
                narrowed.entry(y).or_insert_with(|| {
                    read_row(y, &mut source_row);
                    across.iter().map(|taps| taps.apply(|x| source_row[x])).collect()
                });
            }
            let rows: Vec<&[Vec4]> = taps.weights.iter().map(|(y, _)| &narrowed[y][..]).collect();
            let by_place =
                Taps { weights: taps.weights.iter().map(|tap| tap.1).enumerate().collect(), core: taps.core };
            row.iter_mut().enumerate().for_each(|(x, value)| *value = by_place.apply(|place| rows[place][x]));
        }
    });
    Plane { width, height, values }
}

fn taps(from: usize, to: usize, kernel: Kernel, axis: Axis) -> Vec<Taps> {
    let scale = from as f64 / to as f64;
    let taps = |texel: usize| {
        let (span, centre) = (axis.cell_span(axis.cell_of(texel, to), from), (texel as f64 + 0.5) * scale);
        let reach = scale * if kernel == Kernel::Box { 0.5 } else { LOBES };
        let (mut core, mut rest) = (Vec::new(), Vec::new());
        for at in (centre - reach).floor() as isize..(centre + reach).ceil() as isize {
            let offset = (at as f64 + 0.5 - centre) / scale;
            let weight = match kernel {
                Kernel::Box => (at as f64 + 1.0).min(centre + reach) - (at as f64).max(centre - reach),
                _ if offset.abs() >= LOBES => 0.0,
                Kernel::Kaiser => {
                    sinc(offset) * bessel(KAISER_SHAPE * (1.0 - (offset / LOBES) * (offset / LOBES)).sqrt())
                }
                Kernel::Lanczos => sinc(offset) * sinc(offset / LOBES),
            };
            if weight.abs() > 1e-9 {
                let list = if kernel == Kernel::Box || offset.abs() < 1.0 { &mut core } else { &mut rest };
                list.push((axis.resolve(at, &span), weight));
            }
        }
        let total: f64 = core.iter().chain(&rest).map(|(_, weight)| weight).sum();
        Taps {
            core: core.len(),
            weights: core.iter().chain(&rest).map(|&(at, it)| (at, (it / total) as f32)).collect(),
        }
    };
    (0..to).map(taps).collect()
}

fn sinc(x: f64) -> f64 {
    if x == 0.0 { 1.0 } else { libm::sin(PI * x) / (PI * x) }
}

/// The modified Bessel function of order zero, by its series.
fn bessel(x: f64) -> f64 {
    let terms = (1..16).scan(1.0, |term, k| {
        *term *= x * x / f64::from(4 * k * k);
        Some(*term)
    });
    1.0 + terms.sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn halved(row: &[f32], kernel: Kernel) -> Vec<f32> {
        let plane = resample((row.len(), 1), |x, _| Vec4::splat(row[x]), (row.len() / 2, 1), kernel, Layout::default());
        plane.values.iter().map(|value| value.x).collect()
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
