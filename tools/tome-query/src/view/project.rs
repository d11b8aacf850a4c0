//! Finds the screen rectangles of eight boxes at once.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, mask32x8, u32x8};
use glam::Vec3A;

use super::{HALF_SIZE, PIXEL_MARGIN, View};
use crate::batch::{Boxes, FACING_SHIFT};
use crate::format::FACING_TOLERANCE;

/// A box's corners are projected only if its nearest depth is over this share of its farthest. Nearer to the eye's
/// plane, the division by depth is unstable.
const MIN_DEPTH_RATIO: f32 = 1e-3;
/// An orthographic rectangle is also widened by this share of its size, since a large box's corners round coarsely.
const ORTHOGRAPHIC_MARGIN: f32 = 1e-5;
/// Pixels by which a window is widened when such a near box is tested against its sides. It is more than
/// [`PIXEL_MARGIN`], so that this test rejects no box that the silhouette accepts.
const WINDOW_MARGIN: f32 = 0.1;

/// The columns and then the rows of a part of the picture, each as a start and an end.
pub type Window = [i32; 4];

/// Eight boxes on the screen.
pub struct Projected<S: Simd> {
    pub boxes: Boxes<S>,
    /// As a [`Window`] has them.
    pub sides: [i32x8<S>; 4],
    /// A bit for each box that may touch the window that they were projected for.
    pub lanes: u32,
}

/// A value at each of a box's eight corners.
type AtCorners<S> = [f32x8<S>; 8];

impl View {
    #[inline(always)]
    pub fn project<S: Simd>(&self, simd: S, boxes: Boxes<S>, window: Window) -> Projected<S> {
        let (min_depths, max_depths) = dot_range(&boxes, self.forward);
        let mut is_kept = max_depths.simd_ge(self.near) & min_depths.simd_le(self.far);
        if let Some(plane) = self.clip_plane {
            let (_, heights) = dot_range(&boxes, plane.normal.as_vec3a());
            is_kept &= heights.simd_ge(plane.offset as f32);
        }
        // A box that reaches behind the eye has corners that project wrongly. Unless it is outside a side of the window
        // it takes the whole picture, which the silhouette then trims.
        let is_near = !min_depths.simd_gt(max_depths * MIN_DEPTH_RATIO) & mask32x8::splat(simd, self.is_perspective);
        if (is_near & is_kept).any_true() {
            is_kept &= !(is_near & self.is_outside(simd, &boxes, window));
        }

        let depths = dot_corners(&boxes, self.forward);
        let mut sides = [i32x8::splat(simd, 0); 4];
        for screen_axis in 0..2 {
            let half = HALF_SIZE[screen_axis];
            let (starts, ends, margins) = if self.is_perspective {
                let (starts, ends) = quotient_range(dot_corners(&boxes, self.to_pixels[screen_axis]), &depths);
                let starts = is_near.select(f32x8::splat(simd, -half), starts);
                (starts, is_near.select(f32x8::splat(simd, half), ends), f32x8::splat(simd, PIXEL_MARGIN))
            } else {
                let (starts, ends) = dot_range(&boxes, self.to_pixels[screen_axis]);
                (starts, ends, (ends - starts) * ORTHOGRAPHIC_MARGIN + PIXEL_MARGIN)
            };
            let starts: i32x8<S> = (starts + half - margins).max(0.0).min(2.0 * half).to_int();
            let ends: i32x8<S> = (ends + half + margins + 1.0).max(0.0).min(2.0 * half).to_int();
            is_kept &= starts.simd_lt(window[2 * screen_axis + 1]) & ends.simd_gt(window[2 * screen_axis]);
            sides[2 * screen_axis] = starts;
            sides[2 * screen_axis + 1] = ends;
        }
        Projected { boxes, sides, lanes: is_kept.to_bitmask() as u32 }
    }

    /// Whether each box lies wholly beyond one of the planes through the eye and a window's sides.
    #[inline(always)]
    fn is_outside<S: Simd>(&self, simd: S, boxes: &Boxes<S>, window: Window) -> mask32x8<S> {
        let mut is_outside = mask32x8::splat(simd, false);
        for (side, position) in window.into_iter().enumerate() {
            let inward = if side % 2 == 0 { 1.0 } else { -1.0 };
            let half = HALF_SIZE[side / 2];
            let slope = ((position as f32 - half) * inward - WINDOW_MARGIN).max(-half);
            is_outside |= dot_range(boxes, self.to_pixels[side / 2] * inward - self.forward * slope).1.simd_lt(0.0);
        }
        is_outside
    }

    /// A bit for each portal that sight lines run through in a direction that it faces. `words` are those of their batch,
    /// and nothing of them is farther from the eye than `distance`.
    #[inline(always)]
    pub fn facing_lanes<S: Simd>(&self, simd: S, boxes: &Boxes<S>, words: u32x8<S>, distance: f32) -> u32 {
        let along_forward = Boxes::splat(simd, crate::aabb::Aabb { min: self.forward, max: self.forward });
        let (directions, length) = if self.is_perspective { (boxes, distance) } else { (&along_forward, 1.0) };
        // Two components of a normal may have been left out.
        let slack = 2.0 * FACING_TOLERANCE * length;
        let mut bits = u32x8::splat(simd, 0);
        for axis in 0..3 {
            bits |=
                directions.min[axis].simd_lt(slack).to_vector().cast_unsigned() & (1 << (FACING_SHIFT + axis as u32));
            bits |=
                directions.max[axis].simd_gt(-slack).to_vector().cast_unsigned() & (8 << (FACING_SHIFT + axis as u32));
        }
        (bits & words).simd_ne(0).to_bitmask() as u32
    }
}

/// The least and the greatest dot product of a vector with a point of each box.
#[inline(always)]
fn dot_range<S: Simd>(Boxes { min, max }: &Boxes<S>, vector: Vec3A) -> (f32x8<S>, f32x8<S>) {
    let [x0, y0, z0] = [min[0] * vector.x, min[1] * vector.y, min[2] * vector.z];
    let [x1, y1, z1] = [max[0] * vector.x, max[1] * vector.y, max[2] * vector.z];
    (x0.min(x1) + y0.min(y1) + z0.min(z1), x0.max(x1) + y0.max(y1) + z0.max(z1))
}

#[inline(always)]
fn dot_corners<S: Simd>(Boxes { min, max }: &Boxes<S>, vector: Vec3A) -> AtCorners<S> {
    let [x0, y0, z0] = [min[0] * vector.x, min[1] * vector.y, min[2] * vector.z];
    let [x1, y1, z1] = [max[0] * vector.x, max[1] * vector.y, max[2] * vector.z];
    let [a, b, c, d] = [x0 + y0, x1 + y0, x0 + y1, x1 + y1];
    [a + z0, b + z0, c + z0, d + z0, a + z1, b + z1, c + z1, d + z1]
}

#[inline(always)]
fn quotient_range<S: Simd>(values: AtCorners<S>, depths: &AtCorners<S>) -> (f32x8<S>, f32x8<S>) {
    let mut least = values[0] / depths[0];
    let mut greatest = least;
    for corner in 1..values.len() {
        let quotient = values[corner] / depths[corner];
        least = least.min(quotient);
        greatest = greatest.max(quotient);
    }
    (least, greatest)
}
