//! The outline of a box on the screen, as edge functions.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, mask32x8};
use glam::{Vec3A, Vec3Swizzles};

use super::{HALF_SIZE, PIXEL_MARGIN, View};
use crate::aabb::Aabb;
use crate::batch::LANES;
use crate::coverage::WIDTH;

/// The lanes that hold edges: the first edge for each pair of axes XY, YZ and ZX, and then the last for each.
const EDGE_LANES: [usize; 6] = [0, 1, 2, 4, 5, 6];
const FIRST_EDGE_BITS: u64 = 0b1111;

// An edge is divided by its x coefficient, so that is kept above these shares of its other two, and above zero.
const MIN_X_PER_Y: f32 = 1e-5;
const MIN_X_PER_CONSTANT: f32 = 1e-7;
const MIN_X: f32 = 1e-30;

/// From 256 up to 512, the top eight bits of a float's mantissa are its whole part less 256. Adding this bias and
/// shifting is quicker than converting to an integer.
const FLOAT_BIAS: f32 = 256.0;
/// The bits of such a float's mantissa that lie below its whole part.
const FRACTION_BITS: u32 = 15;

/// Edges as the slope and offset of x against y, in pixels from the picture's middle. An edge that bounds it on one side
/// has an infinite offset for the other.
pub struct Silhouette {
    slopes: [f32; LANES],
    left_offsets: [f32; LANES],
    right_offsets: [f32; LANES],
}

impl Silhouette {
    /// Seen along each of its axes, the box is a rectangle, and a ray that hits it passes between two of that
    /// rectangle's corners. This gives up to six planes, which need no clipping against the near plane.
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, view: &View, Aabb { min, max }: Aabb) -> Self {
        let (min_i, min_j) = by_pairs(simd, min);
        let (max_i, max_j) = by_pairs(simd, max);
        // The components of a ray's direction, or of its start, as functions of pixels from the picture's middle.
        let (across_i, across_j) = by_pairs(simd, view.pixel_steps[0]);
        let (down_i, down_j) = by_pairs(simd, view.pixel_steps[1]);
        let (forward_i, forward_j) = by_pairs(simd, view.forward);
        let is_first = mask32x8::from_bitmask(simd, FIRST_EDGE_BITS);
        let signs = is_first.select(f32x8::splat(simd, 1.0), f32x8::splat(simd, -1.0));

        if !view.is_perspective {
            let radius = ((max_i - min_i) * forward_j.abs() + (max_j - min_j) * forward_i.abs()) * 0.5;
            let centre = ((min_i + max_i) * forward_j - (min_j + max_j) * forward_i) * 0.5;
            let x = (across_j * forward_i - across_i * forward_j) * signs;
            let y = (down_j * forward_i - down_i * forward_j) * signs;
            return Self::from_edges(simd, [x, y, radius + centre * signs], mask32x8::splat(simd, true));
        }

        // The corners farthest clockwise and farthest anticlockwise follow from the sides of the eye that the box is on.
        let [above_i, below_i] = [min_i.simd_gt(0.0), max_i.simd_lt(0.0)];
        let [above_j, below_j] = [min_j.simd_gt(0.0), max_j.simd_lt(0.0)];
        let [beside_i, beside_j] = [above_i | below_i, above_j | below_j];
        let corner_i = (is_first.select(above_j, below_j) | (!beside_j & below_i)).select(max_i, min_i) * signs;
        let corner_j = (is_first.select(below_i, above_i) | (!beside_i & below_j)).select(max_j, min_j) * signs;
        let x = across_j * corner_i - across_i * corner_j;
        let y = down_j * corner_i - down_i * corner_j;
        Self::from_edges(simd, [x, y, forward_j * corner_i - forward_i * corner_j], beside_i | beside_j)
    }

    /// Keeps the pixels in which `edge · (x, y, 1)` is somewhere not negative, for each edge that exists.
    #[inline(always)]
    fn from_edges<S: Simd>(simd: S, [x, y, constant]: [f32x8<S>; 3], exists: mask32x8<S>) -> Self {
        // A horizontal edge is tilted a little, and moved outward by as much.
        let min_x = (y.abs() * MIN_X_PER_Y + constant.abs() * MIN_X_PER_CONSTANT).max(MIN_X);
        let offsets = constant + y.max(0.0) + (x.abs() + y.abs()) * PIXEL_MARGIN + min_x * WIDTH as f32;
        let x = x.abs().simd_lt(min_x).select(min_x, x);
        let offsets = -offsets / x;
        let is_left = x.simd_gt(0.0);
        Self {
            slopes: (-y / x).to_array(),
            left_offsets: (exists & is_left).select(offsets, f32x8::splat(simd, f32::NEG_INFINITY)).to_array(),
            right_offsets: (exists & !is_left).select(offsets, f32x8::splat(simd, f32::INFINITY)).to_array(),
        }
    }

    /// The starts and the ends of its pixels in the rows of a block, from `first_row` on.
    #[inline(always)]
    pub fn spans<S: Simd>(&self, simd: S, first_row: usize) -> (i32x8<S>, i32x8<S>) {
        let ys = f32x8::load_array(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0])
            + (first_row as i32 as f32 - HALF_SIZE[1]);
        let half = HALF_SIZE[0];
        let mut starts = f32x8::splat(simd, -half);
        let mut ends = f32x8::splat(simd, half);
        for lane in EDGE_LANES {
            let xs = ys * self.slopes[lane];
            starts = (xs + self.left_offsets[lane]).max(starts);
            ends = (xs + self.right_offsets[lane]).min(ends);
        }
        (to_columns(starts.min(half)), to_columns(ends.max(-half - 1.0) + 1.0))
    }
}

/// For each edge, a vector's components along the first and the second axis of its pair.
#[inline(always)]
fn by_pairs<S: Simd>(simd: S, vector: Vec3A) -> (f32x8<S>, f32x8<S>) {
    let [firsts, seconds] = [vector, vector.yzx()].map(|components| components.xyzx().to_array());
    (f32x8::block_splat(firsts.simd_into(simd)), f32x8::block_splat(seconds.simd_into(simd)))
}

#[inline(always)]
fn to_columns<S: Simd>(xs: f32x8<S>) -> i32x8<S> {
    ((xs + (FLOAT_BIAS + HALF_SIZE[0])).to_bits() >> FRACTION_BITS & 0xFF).cast_signed()
}
