//! Tears a puff out of a square of foam.

use std::f32::consts::TAU;

use bakehouse_geometry::smoothstep;
use bakehouse_texture::{Depth, Image};
use fastrand::Rng;
use glam::{FloatExt, Vec2, Vec3};

use crate::foam::{Foam, centred, fractal_noise};
use crate::settings::Settings;

/// Nothing lies farther than this from a cell's centre, over its side. The rest is room for distortion and mips.
pub const MAX_RADIUS: f32 = 0.44;
/// The radius of a round puff, and how much of it the most ragged one loses.
const PUFF_RADIUS: f32 = 0.55;
const RAGGED_DEPTH: f32 = 0.62;
/// The lobes around a puff and the bends in its outline, as frequencies of noise.
const LOBE_FREQUENCY: f32 = 0.85;
const BEND_FREQUENCY: f32 = 3.0;
const BEND_REACH: f32 = 0.09;
/// The foam that is eroded away in the middle, at densities of 0 and 1. At the rim, all of it is.
const MIDDLE_EROSION: [f32; 2] = [0.3, -0.7];
/// The range of foam over which alpha rises.
const SOFTNESS: f32 = 0.85;
/// The opacity of the mist that fills the gaps in the middle.
const MIST: f32 = 0.26;
/// Drops that fly off the rim: their number, and their least and greatest radius, over the side.
const DROPS: usize = 46;
const DROP_RADII: [f32; 2] = [0.0025, 0.011];
/// Thin foam shows the water's tint, and thick foam is white. Both are sRGB.
const THIN_COLOUR: Vec3 = Vec3::new(0.72, 0.82, 0.88);
const THICK_COLOUR: Vec3 = Vec3::ONE;

/// One variation.
pub fn puff(foam: &Foam, settings: &Settings, random: &mut Rng) -> Image {
    let lobes = fractal_noise(LOBE_FREQUENCY, random);
    let bends = [(); 2].map(|()| fractal_noise(BEND_FREQUENCY, random));
    let radius_toward = |direction: Vec2| {
        let lobe = smoothstep(-0.6, 0.6, lobes.get_noise_2d(direction.x, direction.y));
        PUFF_RADIUS * (1.0 - RAGGED_DEPTH * settings.ragged * lobe)
    };
    let drop = |_| {
        let direction = Vec2::from_angle(TAU * random.f32());
        let radius = DROP_RADII[0].lerp(DROP_RADII[1], random.f32() * random.f32());
        (direction * (radius_toward(direction).min(MAX_RADIUS * 0.9) * 0.6.lerp(1.05, random.f32())), radius)
    };
    let drops: Vec<(Vec2, f32)> = (0..DROPS).map(drop).collect();

    let middle_erosion = MIDDLE_EROSION[0].lerp(MIDDLE_EROSION[1], settings.density);
    Image::from_fn(foam.side, foam.side, Depth::U8, |x, y| {
        let index = y * foam.side + x;
        let thickness = foam.values[index];
        let point = centred(index, foam.side);
        let bend = Vec2::from(bends.each_ref().map(|bend| bend.get_noise_2d(point.x, point.y)));
        let (direction, distance) = (point + bend * BEND_REACH * settings.ragged).normalize_and_length();
        let outward =
            (distance / radius_toward(direction)).max(smoothstep(MAX_RADIUS * 0.68, MAX_RADIUS, point.length()));

        // Toward the rim only the thickest strands are left, so the outline is the foam's own.
        let left = thickness - middle_erosion.lerp(1.0, outward * outward);
        let mist = MIST * smoothstep(0.95, 0.2, outward) * (0.5 + thickness) * (0.5 + settings.density);
        let body = mist.lerp(1.0, smoothstep(0.0, SOFTNESS, left));
        let cover = |(centre, radius): &(Vec2, f32)| {
            ((radius - point.distance(*centre)) * foam.side as f32 + 0.5).clamp(0.0, 1.0)
                * (radius * foam.side as f32).min(1.0)
        };
        let drop = drops.iter().map(cover).fold(0.0, f32::max);
        THIN_COLOUR.lerp(THICK_COLOUR, smoothstep(0.1, 0.8, thickness).max(drop)).extend(body.max(drop * 0.9))
    })
}

/// The variations in rows.
pub fn assemble(puffs: &[Image], settings: &Settings) -> Image {
    let side = settings.cell_texels;
    let [columns, rows] = settings.cells;
    Image::from_fn(columns * side, rows * side, Depth::U8, |x, y| {
        puffs[y / side * columns + x / side].get(x % side, y % side)
    })
}
