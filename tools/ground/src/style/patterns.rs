//! Grey textures that tile, for the built-in materials.

use anyhow::Result;
use bakehouse_city::Random;
use bakehouse_city::plane::smoothstep;
use bakehouse_texture::{Png, PngChannels, srgb};
use glam::{DVec2, Vec4};
use rayon::prelude::*;

const SIDE: usize = 256;

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Pattern {
    Grit,
    Mottle,
    Tufts,
    Slabs,
    Setts,
    Bricks,
}

/// From -1 to 1, for a cell of a grid that repeats after `cells`.
fn cell_noise(cell: DVec2, cells: f64) -> f64 {
    let cell = cell.rem_euclid(DVec2::splat(cells));
    Random::new(((cells * 1024.0 + cell.x) * 1024.0 + cell.y) as u64, "", "").between(-1.0, 1.0)
}

/// Octaves of value noise, each with its number of cells along the side and its strength.
fn noise(uv: DVec2, octaves: &[(f64, f64)]) -> f64 {
    let octave = |&(cells, strength): &(f64, f64)| {
        let corner = (uv * cells).floor();
        let share = (uv * cells - corner).map(smoothstep);
        let along = |row: f64| {
            let [west, east] = [0.0, 1.0].map(|column| cell_noise(corner + DVec2::new(column, row), cells));
            west + (east - west) * share.x
        };
        (along(0.0) + (along(1.0) - along(0.0)) * share.y) * strength
    };
    octaves.iter().map(octave).sum()
}

/// Stones in a running bond, each of its own shade, with dark joints that are a share of the texture wide.
fn bond(uv: DVec2, counts: DVec2, joint: f64, variety: f64) -> f64 {
    let row = (uv.y * counts.y).floor();
    let position = uv * counts + DVec2::X * (row % 2.0) / 2.0;
    let stone = position.floor();
    let inside = ((position - stone).min(stone + 1.0 - position) / counts).min_element();
    (1.0 + variety * cell_noise(stone.rem_euclid(counts), 64.0)) * (0.5 + 0.5 * smoothstep(inside / joint))
}

impl Pattern {
    fn brightness(self, uv: DVec2) -> f64 {
        let grain = 1.0 + noise(uv, &[(8.0, 0.03), (32.0, 0.03), (128.0, 0.05)]);
        match self {
            Self::Grit => 1.0 + noise(uv, &[(4.0, 0.03), (16.0, 0.04), (128.0, 0.1), (256.0, 0.14)]),
            Self::Mottle => grain + noise(uv, &[(4.0, 0.04)]),
            Self::Tufts => {
                1.0 + noise(uv, &[(8.0, 0.06), (16.0, 0.07), (32.0, 0.08), (64.0, 0.1), (128.0, 0.12), (256.0, 0.1)])
            }
            Self::Slabs => grain * bond(uv, DVec2::new(4.0, 6.0), 0.005, 0.07),
            Self::Setts => grain * bond(uv, DVec2::new(10.0, 14.0), 0.014, 0.22),
            Self::Bricks => grain * bond(uv, DVec2::new(9.0, 18.0), 0.007, 0.18),
        }
    }

    /// The file, and its mean as a linear value.
    pub fn png(self) -> Result<(Vec<u8>, f32)> {
        let uv = |texel: usize| (DVec2::new((texel % SIDE) as f64, (texel / SIDE) as f64) + 0.5) / SIDE as f64;
        let values: Vec<f64> = (0..SIDE * SIDE).into_par_iter().map(|texel| self.brightness(uv(texel))).collect();
        let brightest = values.iter().copied().fold(0.0, f64::max);
        let texels: Vec<u8> = values
            .iter()
            .map(|value| (srgb::to_encoded(Vec4::splat((value / brightest) as f32)).x * 255.0).round() as u8)
            .collect();
        let mean = values.iter().sum::<f64>() / brightest / values.len() as f64;
        Ok((Png::new(SIDE, SIDE, PngChannels::Grey).encode_u8(&texels)?, mean as f32))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_tiles() {
        for pattern in [Pattern::Grit, Pattern::Mottle, Pattern::Tufts, Pattern::Slabs, Pattern::Setts, Pattern::Bricks]
        {
            for uv in [DVec2::new(0.01, 0.37), DVec2::new(0.99, 0.02)] {
                assert!((pattern.brightness(uv) - pattern.brightness(uv + 1.0)).abs() < 1e-9, "{pattern:?}");
            }
        }
    }
}
