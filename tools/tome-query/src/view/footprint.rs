//! Rasterises a box conservatively: as its screen rectangle, and then, if that is large, by its silhouette.

use fearless_simd::i32x8;
use fearless_simd::prelude::*;

use super::View;
use super::project::{Projected, Window};
use super::silhouette::Silhouette;
use crate::aabb::Aabb;
use crate::batch::Boxes;
use crate::coverage::{BLOCK_HEIGHT, Block, BlockSet, Coverage, HEIGHT, WIDTH, has_pixels, spans_in, top_of};

/// A rectangle of up to this many pixels in width or height is used whole, since a silhouette would remove few of them.
const MAX_SMALL_SIDE: i32 = 4;

pub const WHOLE_PICTURE: Window = [0, WIDTH as i32, 0, HEIGHT as i32];

/// One of eight projected boxes.
#[derive(Clone, Copy)]
pub struct Footprint<'a, S: Simd> {
    pub projected: &'a Projected<S>,
    pub lane: usize,
}

/// What is done with the pixels that a box touches.
pub trait PixelSink<S: Simd> {
    /// Those of some pixels of a block that are of use to it.
    #[inline(always)]
    fn wanted(&self, _: S, _block: usize, pixels: Block<S>) -> Block<S> {
        pixels
    }

    /// Takes pixels of a block, which may be none. Returns whether it needs no more.
    fn take(&mut self, simd: S, block: usize, pixels: Block<S>) -> bool;
}

/// Needs only one pixel.
struct AnyPixel;

impl<S: Simd> PixelSink<S> for AnyPixel {
    #[inline(always)]
    fn take(&mut self, _: S, _: usize, pixels: Block<S>) -> bool {
        has_pixels(pixels)
    }
}

impl<S: Simd> PixelSink<S> for Coverage {
    #[inline(always)]
    fn take(&mut self, simd: S, block: usize, pixels: Block<S>) -> bool {
        self.add(simd, block, pixels);
        false
    }
}

impl<S: Simd> Footprint<'_, S> {
    #[inline(always)]
    pub fn bounds(self) -> Aabb {
        self.projected.boxes.lane(self.lane)
    }

    /// Whether it touches one of these pixels.
    #[inline(always)]
    pub fn touches(self, simd: S, view: &View, pixels: &Coverage) -> bool {
        self.rasterise(simd, view, pixels, &mut AnyPixel)
    }

    /// Hands a sink those of `pixels` that it touches. Returns whether the sink needed no more.
    #[inline(always)]
    pub fn rasterise(self, simd: S, view: &View, pixels: &Coverage, sink: &mut impl PixelSink<S>) -> bool {
        let sides = &self.projected.sides;
        let [left, right, top, bottom] =
            [sides[0][self.lane], sides[1][self.lane], sides[2][self.lane], sides[3][self.lane]];
        let mut blocks =
            BlockSet::within(left as usize..right as usize, top as usize..bottom as usize).and(pixels.used());
        let rectangle = Rectangle::new(simd, [left, right, top, bottom]);
        if (right - left <= MAX_SMALL_SIDE) | (bottom - top <= MAX_SMALL_SIDE) {
            for block in blocks {
                let touched = sink.wanted(simd, block, pixels.used_block(simd, block)) & rectangle.pixels_in(block);
                if sink.take(simd, block, touched) {
                    return true;
                }
            }
            return false;
        }

        // Many boxes are rejected before their silhouette is needed.
        let mut block = loop {
            let Some(block) = blocks.next() else { return false };
            if has_pixels(sink.wanted(simd, block, pixels.used_block(simd, block)) & rectangle.pixels_in(block)) {
                break block;
            }
        };
        let silhouette = Silhouette::new(simd, view, self.bounds());
        let (mut starts, mut ends) = rectangle.clip_spans(block, silhouette.spans(simd, top_of(block)));
        loop {
            let touched = sink.wanted(simd, block, pixels.used_block(simd, block)) & spans_in(block, starts, ends);
            if sink.take(simd, block, touched) {
                return true;
            }
            let Some(next) = blocks.next() else { return false };
            if top_of(next) != top_of(block) {
                (starts, ends) = rectangle.clip_spans(next, silhouette.spans(simd, top_of(next)));
            }
            block = next;
        }
    }
}

struct Rectangle<S: Simd> {
    left: i32x8<S>,
    right: i32x8<S>,
    /// Its first row and the one after its last, each less the index of the lane.
    top: i32x8<S>,
    bottom: i32x8<S>,
}

impl<S: Simd> Rectangle<S> {
    #[inline(always)]
    fn new(simd: S, [left, right, top, bottom]: Window) -> Self {
        const LANE_INDICES: [i32; BLOCK_HEIGHT] = [0, 1, 2, 3, 4, 5, 6, 7];
        let indices = i32x8::load_array(simd, LANE_INDICES);
        Self {
            left: i32x8::splat(simd, left),
            right: i32x8::splat(simd, right),
            top: top - indices,
            bottom: bottom - indices,
        }
    }

    /// For each of a block's rows, the end of its pixels there: zero if it has none.
    #[inline(always)]
    fn ends_in(&self, block: usize) -> i32x8<S> {
        let first_row = top_of(block) as i32;
        (!self.top.simd_gt(first_row) & self.bottom.simd_gt(first_row)).to_vector() & self.right
    }

    #[inline(always)]
    fn pixels_in(&self, block: usize) -> Block<S> {
        spans_in(block, self.left, self.ends_in(block))
    }

    #[inline(always)]
    fn clip_spans(&self, block: usize, (starts, ends): (i32x8<S>, i32x8<S>)) -> (i32x8<S>, i32x8<S>) {
        (starts.max(self.left), ends.min(self.ends_in(block)))
    }
}

impl View {
    /// Hands a function the footprint of one box, unless it is outside the picture.
    #[inline(always)]
    pub fn with_footprint<S: Simd>(&self, simd: S, bounds: Aabb, visit: impl FnOnce(Footprint<S>)) {
        let projected = simd.vectorize(
            #[inline(always)]
            || self.project(simd, Boxes::splat(simd, bounds), WHOLE_PICTURE),
        );
        if projected.lanes != 0 {
            visit(Footprint { projected: &projected, lane: 0 });
        }
    }

    /// Adds to `touched` those of `pixels` that a box touches.
    pub fn add_touched<S: Simd>(&self, simd: S, bounds: Aabb, pixels: &Coverage, touched: &mut Coverage) {
        self.with_footprint(simd, bounds, |footprint| self.add_footprint(simd, footprint, pixels, touched));
    }

    /// Adds to `touched` those of `pixels` that a footprint touches.
    pub fn add_footprint<S: Simd>(&self, simd: S, footprint: Footprint<S>, pixels: &Coverage, touched: &mut Coverage) {
        simd.vectorize(
            #[inline(always)]
            || footprint.rasterise(simd, self, pixels, touched),
        );
    }
}
