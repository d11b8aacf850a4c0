//! The distortion map and the noise. Both are sums of waves that fit the tile a whole number of times, so they tile exactly.

use std::f32::consts::TAU;
use std::ops::RangeInclusive;

use bakehouse_texture::{Depth, Image};
use fastrand::Rng;
use glam::{IVec2, Vec2, Vec3};
use rayon::prelude::*;

/// In waves across the tile.
const DISTORTION_BAND: RangeInclusive<i32> = 2..=5;
const NOISE_BAND: RangeInclusive<i32> = 3..=7;
/// The value that moves nothing, and the largest step from it, of 255.
const NEUTRAL: f32 = 128.0;
const MAX_OFFSET: f32 = 127.0;

struct Wave {
    /// In turns across the tile.
    frequency: Vec2,
    phase: f32,
    amplitude: f32,
}

/// For each texel, the sum of `term(wave, height)` over all waves in a band.
fn sum_waves(
    side: usize,
    band: RangeInclusive<i32>,
    random: &mut Rng,
    term: impl Fn(&Wave, f32) -> Vec2 + Sync,
) -> Vec<Vec2> {
    let reach = *band.end();
    let half_plane =
        (0..=reach).flat_map(|y| (-reach..=reach).map(move |x| IVec2::new(x, y))).filter(|at| at.y > 0 || at.x > 0);
    let in_band = half_plane.filter(|at| (band.start().pow(2)..=reach.pow(2)).contains(&at.length_squared()));
    let wave = |at: IVec2| Wave {
        frequency: at.as_vec2(),
        phase: random.f32(),
        amplitude: random.f32() / at.as_vec2().length(),
    };
    let waves: Vec<Wave> = in_band.map(wave).collect();
    let texel = |index: usize| {
        let uv = Vec2::new((index % side) as f32, (index / side) as f32) / side as f32;
        waves
            .iter()
            .map(|wave| term(wave, wave.amplitude * libm::sinf(TAU * (wave.frequency.dot(uv) + wave.phase))))
            .sum()
    };
    (0..side * side).into_par_iter().map(texel).collect()
}

/// Offsets of U in red and of V in green. Each wave moves along its crests, so the froth swirls and never bunches up.
pub fn distortion(side: usize, random: &mut Rng) -> Image {
    let offsets = sum_waves(side, DISTORTION_BAND, random, |wave, height| wave.frequency.normalize().perp() * height);
    let largest = offsets.iter().map(|offset| offset.length()).fold(0.0, f32::max);
    Image::from_fn(side, side, Depth::U8, |x, y| {
        ((offsets[y * side + x] / largest * MAX_OFFSET + NEUTRAL) / 255.0).extend(0.0).extend(1.0)
    })
}

/// Each grey is as common as any other, so a threshold of 0.7 lights three sparkles in ten.
pub fn noise(side: usize, random: &mut Rng) -> Image {
    let heights = sum_waves(side, NOISE_BAND, random, |_, height| Vec2::splat(height));
    let mut sorted: Vec<f32> = heights.iter().map(|height| height.x).collect();
    sorted.sort_unstable_by(f32::total_cmp);
    Image::from_fn(side, side, Depth::U8, |x, y| {
        let rank = sorted.partition_point(|&other| other < heights[y * side + x].x);
        Vec3::splat(rank as f32 / (sorted.len() - 1) as f32).extend(1.0)
    })
}
