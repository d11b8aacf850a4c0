//! A square of foam, grown from noise or cut from a photograph.

use fastnoise_lite::{CellularDistanceFunction, CellularReturnType, FastNoiseLite, FractalType, NoiseType};
use fastrand::Rng;
use glam::Vec2;
use rayon::prelude::*;

/// For each size of bubble: how many lie across the square, and how much they count.
const BUBBLES: [(f32, f32); 4] = [(6.0, 0.8), (13.0, 1.0), (27.0, 0.75), (58.0, 0.6)];
/// How far bubbles are bent, over the side, and how many bends lie across it.
const WARP: f32 = 0.03;
const WARP_FREQUENCY: f32 = 3.5;
/// Thick and thin patches: how many lie across the square, and how much they count.
const PATCHES: (f32, f32) = (3.0, 0.45);
/// The shares of the texels that are darker than 0 and than 1.
const LEVELS: [f32; 2] = [0.03, 0.985];
/// The median's value. It is set, so that a dull photograph and a bright one give froth of one density.
const MEDIAN: f32 = 0.42;

/// From 0 for open water to 1 for thick foam, row by row.
pub struct Foam {
    pub side: usize,
    pub values: Vec<f32>,
}

/// From -1 to 1.
pub fn fractal_noise(frequency: f32, random: &mut Rng) -> FastNoiseLite {
    let mut noise = FastNoiseLite::with_seed(random.i32(..));
    noise.set_frequency(Some(frequency));
    noise.set_fractal_type(Some(FractalType::FBm));
    noise
}

/// The centre of a texel of a square, from -0.5 to 0.5.
pub fn centred(index: usize, side: usize) -> Vec2 {
    (Vec2::new((index % side) as f32, (index / side) as f32) + 0.5) / side as f32 - 0.5
}

impl Foam {
    /// Foam is thickest far from the centres of its bubbles, at every size (Worley 1996).
    pub fn grow(side: usize, random: &mut Rng) -> Self {
        let bubbles = BUBBLES.map(|(frequency, weight)| {
            let mut noise = FastNoiseLite::with_seed(random.i32(..));
            noise.set_noise_type(Some(NoiseType::Cellular));
            noise.set_cellular_distance_function(Some(CellularDistanceFunction::EuclideanSq));
            noise.set_cellular_return_type(Some(CellularReturnType::Distance2Div));
            noise.set_frequency(Some(frequency));
            (noise, weight)
        });
        let warps = [(); 2].map(|()| fractal_noise(WARP_FREQUENCY, random));
        let patches = fractal_noise(PATCHES.0, random);
        Self::from_fn(side, |point| {
            let Vec2 { x, y } =
                point + Vec2::from(warps.each_ref().map(|warp| warp.get_noise_2d(point.x, point.y))) * WARP;
            let walls: f32 = bubbles.iter().map(|(noise, weight)| noise.get_noise_2d(x, y) * weight).sum();
            walls + patches.get_noise_2d(x, y) * PATCHES.1
        })
    }

    /// With its levels stretched.
    pub fn from_fn(side: usize, value: impl Fn(Vec2) -> f32 + Sync) -> Self {
        let mut values: Vec<f32> = (0..side * side).into_par_iter().map(|index| value(centred(index, side))).collect();
        let mut sorted = values.clone();
        sorted.sort_unstable_by(f32::total_cmp);
        let [black, median, white] =
            [LEVELS[0], 0.5, LEVELS[1]].map(|share| sorted[(share * sorted.len() as f32) as usize]);
        let range = (white - black).max(f32::EPSILON);
        let gamma = libm::logf(MEDIAN) / libm::logf(((median - black) / range).clamp(0.15, 0.8));
        values.iter_mut().for_each(|value| *value = libm::powf(((*value - black) / range).clamp(0.0, 1.0), gamma));
        Self { side, values }
    }
}
