//! The sampling pattern of a texel's rays: where in the texel each one goes, and from which direction.

use std::f32::consts::TAU;

use glam::{Mat3, Vec2, Vec3};

use crate::views::direction_from_azimuth;

/// The rays that every texel gets.
pub const MIN_RAYS: usize = 3;
/// The rays of a texel whose first few disagree.
pub const MAX_RAYS: usize = 12;

/// An N-rooks pattern: each ray has its own column and row of a square grid over the texel. The first three, and all
/// twelve, are spread evenly about the centre.
const SUBTEXEL_CELLS: [[u8; 2]; MAX_RAYS] =
    [[1, 4], [9, 2], [6, 10], [4, 7], [11, 9], [5, 0], [0, 8], [7, 5], [2, 1], [3, 11], [10, 6], [8, 3]];
const SUBTEXEL_OFFSETS: [Vec2; MAX_RAYS] = {
    let mut offsets = [Vec2::ZERO; MAX_RAYS];
    let mut ray = 0;
    while ray < MAX_RAYS {
        let [column, row] = SUBTEXEL_CELLS[ray];
        offsets[ray] = Vec2::new((column as f32 + 0.5) / MAX_RAYS as f32, (row as f32 + 0.5) / MAX_RAYS as f32);
        ray += 1;
    }
    offsets
};

/// Directions come in rings about the normal, evenly spaced, so that each ring alone is biased to no side.
const RAYS_PER_RING: usize = 3;
const RINGS: usize = MAX_RAYS / RAYS_PER_RING;
/// The squared sine of each ring's angle from the normal. Even steps make the directions cosine-weighted.
const RING_SINES_SQUARED: [f32; RINGS] = [0.375, 0.125, 0.875, 0.625];
/// The azimuth of each ring's first ray, in turns, staggered so that no two rays share an azimuth.
const RING_PHASES: [f32; RINGS] = [0.25, 0.083, 0.167, 0.0];

/// A direction from below the horizon is mirrored above it, with this fraction of its height.
const MIRRORED_HEIGHT_FACTOR: f32 = 0.5;
/// A mirrored direction is used only if its cosine to the normal is above this, which rules out grazing rays.
const MIN_MIRRORED_COSINE: f32 = 0.2;
/// A face whose normal has no more Y than this is an underside, which is seen only from below.
const MAX_UNDERSIDE_NORMAL_Y: f32 = -0.7;

/// Where a ray goes, from the texel's top left, in texels.
#[inline]
pub fn subtexel_offset(ray: usize) -> Vec2 {
    SUBTEXEL_OFFSETS[ray]
}

/// The direction toward a ray's viewer, for a face with the axes right, up and outward of `face_frame`.
pub fn view_direction(ray: usize, face_frame: Mat3) -> Vec3 {
    let ring = ray / RAYS_PER_RING;
    let turns = (ray % RAYS_PER_RING) as f32 / RAYS_PER_RING as f32 + RING_PHASES[ring];
    let about_y = direction_from_azimuth(turns * TAU, f32::sqrt(1.0 - RING_SINES_SQUARED[ring]));
    let outward = face_frame * Vec3::new(about_y.x, about_y.z, about_y.y);

    // Viewers stand on the horizon or above it.
    let normal = face_frame.z_axis;
    let mirrored = outward.with_y(outward.y.max(-outward.y * MIRRORED_HEIGHT_FACTOR)).normalize_or(normal);
    if mirrored.dot(normal) > MIN_MIRRORED_COSINE && normal.y > MAX_UNDERSIDE_NORMAL_Y { mirrored } else { outward }
}
