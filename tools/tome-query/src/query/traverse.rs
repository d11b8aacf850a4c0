//! Carries pixels from cell to cell through the portals that they touch.

use std::cmp::Reverse;

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8, u32x8};

use super::Traversal;
use super::tiles::TileInView;
use crate::aabb::{Aabb, ROUNDING_MARGIN};
use crate::batch::{Batch, Boxes, FACING_SHIFT, LANES, destination_of, lanes_below, lanes_of};
use crate::coverage::Coverage;
use crate::format::{NO_CELL, NO_GATE, Portal};
use crate::masks::MaskSink;
use crate::prefetch::prefetch;
use crate::scratch::{NO_INDEX, ReachedCell};
use crate::space::{SIDES, opposite_side};
use crate::view::{Footprint, Window};
use crate::{Tile, TilePlace};

/// An object that is reached through a portal may be nearer than it by this many times the portal's margin.
const OVERFLOW_MARGINS: f32 = 3.0;
/// The processor itself fetches a cell's later batches in time.
const PREFETCHED_BATCHES: usize = 3;

/// The pixels that a cell passes on.
pub struct Pixels<'a> {
    pub coverage: &'a Coverage,
    /// Around them.
    pub window: Window,
}

impl<S: Simd> Traversal<'_, S> {
    /// Takes the nearest cell first, which visits each least often.
    #[inline(always)]
    pub(super) fn traverse_portals(&mut self) {
        let mut coverage = Coverage::EMPTY;
        while let Some(Reverse(queued)) = self.scratch.queue.pop() {
            let reached = &mut self.scratch.reached[queued as u32 as usize];
            reached.mask.take_pending(&mut self.scratch.pool, &mut coverage);
            let pixels = Pixels { coverage: &coverage, window: coverage.rectangle(self.simd) };
            let ReachedCell { slot, place, cell, bounds, .. } = *reached;
            let in_view = self.tile_in_slot(place, slot);
            let distance = bounds.min.abs().max(bounds.max.abs()).element_sum();
            match in_view.tile.zip(cell) {
                Some((tile, cell)) => self.visit_cell(&pixels, &in_view, tile, cell, distance),
                None => self.visit_open_tile(&pixels, &in_view, distance),
            }
        }
    }

    /// Passes pixels through a cell's portals, and lists the targets that they touch. Nothing of the cell is farther from
    /// the eye than `distance`.
    #[inline(always)]
    fn visit_cell(&mut self, pixels: &Pixels, in_view: &TileInView, tile: &Tile, cell: u16, distance: f32) {
        let Self { simd, view, .. } = *self;
        let contents = tile.cells()[usize::from(cell)].contents;
        for (index, batch) in tile.batches(contents).iter().enumerate() {
            let portals = lanes_below(contents.portal_count as usize, index);
            let targets = lanes_below(contents.count as usize, index) & !portals;
            let is_portal = mask32x8::from_bitmask(simd, portals.into());
            let margins = is_portal.select(f32x8::splat(simd, self.margin), f32x8::splat(simd, ROUNDING_MARGIN));
            let boxes = batch.unpack(simd, in_view.corner, in_view.place.step(), margins);
            let portals =
                portals & view.facing_lanes(simd, &boxes, u32x8::load_array_ref(simd, &batch.words), distance);
            let projected = &view.project(simd, boxes, pixels.window);

            for lane in lanes_of(portals & projected.lanes) {
                let opening = Footprint { projected, lane };
                match destination_of(batch.words[lane]) {
                    (cell, 0) => self.enter_cell(pixels.coverage, opening, in_view, cell),
                    (cell, side) => self.leave_tile(pixels, opening, in_view.place, side, Some(cell)),
                }
            }
            self.list_touched(projected, targets, &batch.words, pixels.coverage);
        }
    }

    /// Passes pixels through the faces of a tile that is absent or not loaded.
    #[inline(always)]
    fn visit_open_tile(&mut self, pixels: &Pixels, in_view: &TileInView, distance: f32) {
        let Self { simd, view, tome, .. } = *self;
        let mut faces = Boxes::splat(simd, Aabb::ZERO);
        let mut words = [0; LANES];
        for (side, word) in words.iter_mut().enumerate().take(SIDES).skip(1) {
            faces.set_lane(side, self.tile_face(in_view.place, side));
            let facing = if tome.version == 1 { Portal::ANY_DIRECTION } else { Portal::facing_of_side(side) };
            *word = u32::from(facing) << FACING_SHIFT;
        }
        let facing = view.facing_lanes(simd, &faces, u32x8::load_array(simd, words), distance);
        let projected = &view.project(simd, faces, pixels.window);
        for side in lanes_of(facing & projected.lanes) {
            self.leave_tile(pixels, Footprint { projected, lane: side }, in_view.place, side, None);
        }
    }

    /// Carries pixels out through an opening on one side of a tile. `cell` is the one beyond it, if the tile knows that.
    #[inline(always)]
    fn leave_tile(&mut self, pixels: &Pixels, opening: Footprint<S>, from: TilePlace, side: usize, cell: Option<u16>) {
        match (self.next_tile(from, side), cell) {
            (None, _) => self.view.add_footprint(self.simd, opening, pixels.coverage, &mut self.scratch.escaped),
            (Some(next), Some(cell)) if next.place.level == from.level => {
                self.enter_cell(pixels.coverage, opening, &next, cell)
            }
            (Some(next), _) => self.enter_tile(pixels, opening, &next, side),
        }
    }

    /// Carries pixels that run toward `side` into each of a tile's cells that lies behind an opening on its face.
    pub(super) fn enter_tile(&mut self, pixels: &Pixels, opening: Footprint<S>, in_view: &TileInView, side: usize) {
        let Self { simd, view, .. } = *self;
        let Some(tile) = in_view.tile else { return self.enter_cell(pixels.coverage, opening, in_view, NO_CELL) };
        simd.vectorize(
            #[inline(always)]
            || {
                if !opening.touches(simd, view, pixels.coverage) {
                    return;
                }
                let entrances = tile.entrances(opposite_side(side));
                for (index, batch) in tile.batches(entrances).iter().enumerate() {
                    let mut boxes =
                        batch.unpack(simd, in_view.corner, in_view.place.step(), f32x8::splat(simd, self.margin));
                    let lanes = boxes.clip(opening.bounds()) & lanes_below(entrances.count as usize, index);
                    if lanes != 0 {
                        let projected = &view.project(simd, boxes, pixels.window);
                        for lane in lanes_of(lanes & projected.lanes) {
                            let (cell, _) = destination_of(batch.words[lane]);
                            self.enter_cell(pixels.coverage, Footprint { projected, lane }, in_view, cell);
                        }
                    }
                }
            },
        );
    }

    /// Adds those of `pixels` that touch `opening` to a cell. A cell is queued again whenever it gains pixels, since a
    /// second way in may reach portals that the first did not.
    #[inline(always)]
    pub(super) fn enter_cell(&mut self, pixels: &Coverage, opening: Footprint<S>, in_view: &TileInView, cell: u16) {
        self.simd.vectorize(
            #[inline(always)]
            || {
                if in_view.tile.is_some_and(|tile| usize::from(cell) >= tile.cells().len()) {
                    return;
                }
                let cell = in_view.tile.map(|_| cell);
                in_view.cell(cell).into_iter().for_each(prefetch);
                let key = in_view.first_key + u32::from(cell.unwrap_or(0));
                let known_index = self.scratch.reached_index[key as usize];
                let is_new = known_index == NO_INDEX;
                let index = if is_new { self.scratch.reached_count } else { known_index as usize };
                let Some(reached) = self.scratch.reached.get_mut(index) else {
                    return self.overflow(pixels, opening, in_view, cell);
                };
                if is_new {
                    reached.mask.clear();
                }

                let was_queued = reached.mask.has_pending();
                opening.rasterise(
                    self.simd,
                    self.view,
                    pixels,
                    &mut MaskSink { mask: &mut reached.mask, pool: &mut self.scratch.pool },
                );
                if was_queued || !reached.mask.has_pending() {
                    return;
                } else if is_new && !self.add_reached(key, in_view, cell) {
                    return self.scratch.pool.release(&self.scratch.reached[index].mask);
                }
                // This rises with the distance of the cell's centre, and so do its bits, as it is not negative.
                let bounds = self.scratch.reached[index].bounds;
                let priority = (bounds.min + bounds.max).length_squared();
                self.scratch.queue.push(Reverse(u64::from(priority.to_bits()) << 32 | index as u64));
            },
        );
    }

    /// Makes the next entry of `Scratch::reached` that of a cell, unless its gate is closed. Returns whether it did.
    #[inline(always)]
    fn add_reached(&mut self, key: u32, in_view: &TileInView, cell: Option<u16>) -> bool {
        let bounds = match in_view.cell(cell) {
            Some(record) if self.is_closed(record.gate) => return false,
            Some(record) => in_view.unpack(record.bounds),
            None => self.tile_bounds(in_view.place),
        };
        if let Some((tile, cell)) = in_view.tile.zip(cell) {
            tile.batches(tile.cells()[usize::from(cell)].contents)
                .iter()
                .take(PREFETCHED_BATCHES)
                .for_each(Batch::prefetch);
        }
        let scratch = &mut *self.scratch;
        let reached = &mut scratch.reached[scratch.reached_count];
        reached.key = key;
        reached.slot = in_view.slot;
        reached.place = in_view.place;
        reached.cell = cell;
        reached.bounds = bounds.grown(self.margin);
        scratch.reached_index[key as usize] = scratch.reached_count as u32;
        scratch.reached_count += 1;
        true
    }

    /// Notes the pixels that enter a cell for which the scratch has no room.
    #[cold]
    fn overflow(&mut self, pixels: &Coverage, opening: Footprint<S>, in_view: &TileInView, cell: Option<u16>) {
        let Self { simd, view, .. } = *self;
        let is_closed = in_view.cell(cell).is_some_and(|record| self.is_closed(record.gate));
        let mut touched = Coverage::EMPTY;
        view.add_footprint(simd, opening, pixels, &mut touched);
        if !is_closed && !touched.is_empty() {
            let depth = view.depth_range(opening.bounds().grown(OVERFLOW_MARGINS * self.margin)).0;
            self.overflow_depth = self.overflow_depth.min(depth);
            simd.vectorize(
                #[inline(always)]
                || self.scratch.overflow.add_all(simd, &touched),
            );
        }
    }

    /// Whether a cell's gate keeps sight lines out.
    #[inline]
    pub(super) fn is_closed(&self, gate: u32) -> bool {
        if gate == NO_GATE {
            return false;
        }
        match (gate as usize).checked_sub(self.tome.gate_count()) {
            None => self.closed_gates.get(gate as usize) == Some(&true),
            Some(sheet) => self.sees_front_of(self.tome.sheets[sheet]),
        }
    }
}
