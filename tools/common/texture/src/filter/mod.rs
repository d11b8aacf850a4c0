//! Downsampling filters, and the passes that go with them: dilation and alpha-test coverage.

mod coverage;
mod dilate;
mod histogram;
mod layout;
mod resample;

use std::ops::Range;

use glam::Vec4;

pub use self::coverage::{coverage, preserve_coverage};
pub use self::dilate::dilate;
pub use self::histogram::{Ranking, histogram};
pub use self::layout::{Axis, Layout};
pub use self::resample::{Kernel, resample};
use crate::Image;

/// The texel of `source` under the centre of each texel of an image of another size.
pub fn nearest(source: &Image, width: usize, height: usize, layout: Layout) -> Image {
    let source_texels = |axis: Axis, size: usize, source_size: usize| -> Vec<usize> {
        let source_texel = |texel: usize| {
            let cell = axis.cell_span(axis.cell_of(texel, size), source_size);
            ((2 * texel + 1) * source_size / (2 * size)).clamp(cell.start, cell.end - 1)
        };
        (0..size).map(source_texel).collect()
    };
    source.gather(&source_texels(layout.x, width, source.width), &source_texels(layout.y, height, source.height))
}

/// For each texel of an image of another size, the greatest value under it in each channel. A source texel counts once,
/// so a dot stays one dot.
pub fn max(source: &Image, width: usize, height: usize, layout: Layout) -> Image {
    let spans = |axis: Axis, size: usize, source_size: usize| -> Vec<Range<usize>> {
        let span = |texel: usize| {
            let cell = axis.cell_span(axis.cell_of(texel, size), source_size);
            let under = Axis { cells: size, ..axis }.cell_span(texel, source_size);
            under.start.clamp(cell.start, cell.end - 1)..under.end.clamp(cell.start + 1, cell.end)
        };
        (0..size).map(span).collect()
    };
    let columns = spans(layout.x, width, source.width);
    let rows = spans(layout.y, height, source.height);
    Image::from_fn(width, height, source.depth(), |x, y| {
        let under = rows[y].clone().flat_map(|row| columns[x].clone().map(move |column| source.get(column, row)));
        under.fold(Vec4::NEG_INFINITY, Vec4::max)
    })
}

/// Hashes a seed to a number in 0..1. The constants are SplitMix64's.
#[inline]
fn hash_to_unit(seed: u64) -> f32 {
    let mixed = (seed ^ seed >> 31).wrapping_add(0x9E37_79B9_7F4A_7C15).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    ((mixed ^ mixed >> 29).wrapping_mul(0x94D0_49BB_1331_11EB) >> 40) as f32 / (1 << 24) as f32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Depth;

    #[test]
    fn max_keeps_a_dot_as_one_texel_at_any_size() {
        for (dot, size) in (0..21).flat_map(|dot| [10, 5, 2, 1].map(|size| (dot, size))) {
            let source = Image::from_fn(21, 1, Depth::F32, |x, _| Vec4::splat(f32::from(x == dot)));
            let level = max(&source, size, 1, Layout::default());
            assert_eq!((0..size).map(|x| level.get(x, 0).x).sum::<f32>(), 1.0, "{dot} at {size}");
        }
    }

    #[test]
    fn nearest_samples_the_centre_and_does_not_drift() {
        let ramp = Image::from_fn(64, 1, Depth::F32, |x, _| Vec4::splat(x as f32));
        let level = nearest(&ramp, 2, 1, Layout::default());
        assert_eq!([level.get(0, 0).x, level.get(1, 0).x], [16.0, 48.0]);
    }
}
