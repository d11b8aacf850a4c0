//! Ways of making a smaller level from a larger one, and of mending levels.

mod coverage;
mod histogram;
mod layout;
mod resample;
mod spread;

pub use self::coverage::{coverage, keep_coverage};
pub use self::histogram::{Ranking, histogram};
pub use self::layout::{Axis, Layout};
pub use self::resample::{Kernel, Plane, resample};
pub use self::spread::spread_colour;
use crate::Image;

/// The texel of `source` under the centre of each texel of a smaller image.
pub fn nearest(source: &Image, width: usize, height: usize, layout: Layout) -> Image {
    let places = |axis: Axis, size: usize, source_size: usize| -> Vec<usize> {
        let place = |at: usize| {
            let cell = axis.cell_span(axis.cell_of(at, size), source_size);
            ((2 * at + 1) * source_size / (2 * size)).clamp(cell.start, cell.end - 1)
        };
        (0..size).map(place).collect()
    };
    source.gather(&places(layout.x, width, source.width), &places(layout.y, height, source.height))
}

/// A number in 0..1 that looks random and depends on nothing else.
#[inline]
fn scatter(seed: u64) -> f32 {
    let mixed = (seed ^ seed >> 31).wrapping_add(0x9E37_79B9_7F4A_7C15).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    ((mixed ^ mixed >> 29).wrapping_mul(0x94D0_49BB_1331_11EB) >> 40) as f32 / (1 << 24) as f32
}

#[cfg(test)]
mod tests {
    use glam::Vec4;

    use super::*;
    use crate::Depth;

    #[test]
    fn nearest_samples_the_centre_and_does_not_drift() {
        let ramp = Image::from_fn(64, 1, Depth::F32, |x, _| Vec4::splat(x as f32));
        let level = nearest(&ramp, 2, 1, Layout::default());
        assert_eq!([level.get(0, 0).x, level.get(1, 0).x], [16.0, 48.0]);
    }
}
