//! Carries pixels from cell to cell through the portals that they touch.

use std::cmp::Reverse;

use glam::IVec3;

use super::Traversal;
use crate::Tile;
use crate::aabb::{Aabb, CHAIN_MARGIN};
use crate::coverage::{Coverage, combine_bands};
use crate::format::{NO_CELL, SheetRecord, SmallBox, TILE_SIDE};
use crate::scratch::{NO_INDEX, ReachedCell};
use crate::space::{SIDE_STEPS, opposite_side, side_axis};

const WHOLE_TILE: SmallBox = [[0; 3], [TILE_SIDE as u8; 3]];
/// A sheet is closed for an eye that is more than this many voxels in front of it. A nearer one may be on either side,
/// since a sheet's triangles lie only roughly in its plane.
const MIN_SHEET_DISTANCE: f64 = 0.5;
/// A sheet is closed for an orthographic camera that faces it by more than this cosine, and open when seen edge on.
const MIN_SHEET_COSINE: f64 = 0.01;
/// Voxels by which an object that is reached through a portal may be nearer than it, since a chain can double back.
const OVERFLOW_MARGIN: f32 = 3.0 * CHAIN_MARGIN;

impl Traversal<'_> {
    /// Takes the nearest cell first, which visits each least often. Portals that face away count too, since chains
    /// double back.
    pub(super) fn traverse_portals(&mut self) {
        let mut pixels = Coverage::EMPTY;
        while let Some(Reverse(queued)) = self.scratch.queue.pop() {
            let reached = &mut self.scratch.reached[queued as u32 as usize];
            pixels.take(&mut reached.pending);
            let ReachedCell { slot, coords, cell, .. } = *reached;
            let Some((tile, cell)) = self.tome.tile_at(slot).zip(cell) else {
                for side in 1..SIDE_STEPS.len() {
                    self.cross_tile_face(&pixels, coords, side);
                }
                continue;
            };

            let corner = self.view.tile_corner(coords);
            let frustum = self.view.sub_frustum(&pixels);
            for portal in tile.portals(cell.into()) {
                let opening = Aabb::in_tile(corner, portal.bounds).grown(CHAIN_MARGIN);
                if frustum.may_overlap(opening) {
                    self.enter_cell(&pixels, opening, coords + SIDE_STEPS[usize::from(portal.side)], portal.cell);
                }
            }
        }
    }

    /// Carries pixels out through one side of a tile that has no cells of its own, or in from outside the grid.
    pub(super) fn cross_tile_face(&mut self, pixels: &Coverage, from: IVec3, side: usize) {
        let coords = from + SIDE_STEPS[side];
        let corner = self.view.tile_corner(coords);
        let entrance = opposite_side(side);

        // Flatten the next tile's box onto the face by which it is entered.
        let axis = side_axis(side);
        let mut face = WHOLE_TILE;
        face[entrance % 2][axis] = WHOLE_TILE[side % 2][axis];
        let face = Aabb::in_tile(corner, face).grown(CHAIN_MARGIN);

        match self.tome.space.slot_at(coords).and_then(|slot| self.tome.tile_at(slot)) {
            None => self.enter_cell(pixels, face, coords, NO_CELL),
            Some(tile) if self.view.touches(face, pixels) => {
                for portal in tile.entrances(entrance) {
                    let opening = Aabb::in_tile(corner, portal.bounds).grown(CHAIN_MARGIN);
                    self.enter_cell(pixels, opening, coords, portal.cell);
                }
            }
            Some(_) => {}
        }
    }

    /// Adds those of `pixels` that touch `opening` to a cell of the tile at `coords`. A cell is queued again whenever it
    /// gains pixels, since a second way in may reach portals that the first did not.
    #[inline]
    pub(super) fn enter_cell(&mut self, pixels: &Coverage, opening: Aabb, coords: IVec3, cell: u16) {
        let Self { tome, view, .. } = *self;
        let Some(mut footprint) = view.footprint(opening, pixels) else { return };
        let Some(slot) = tome.space.slot_at(coords) else {
            return view.add_touched(opening, pixels, &mut self.scratch.escaped);
        };

        // A tile that is absent or not loaded counts as one open cell.
        let loaded = tome.entry_at(slot).and_then(|entry| Some((entry.first_cell, entry.tile.as_ref()?)));
        let (key, cell, bounds) = match loaded.filter(|_| cell != NO_CELL) {
            Some((_, tile)) if self.is_closed_gate(tile, cell.into()) => return,
            Some((first, tile)) => (first + u32::from(cell), Some(cell), tile.cells()[usize::from(cell)].bounds),
            None => (tome.cell_count + slot, None, WHOLE_TILE),
        };

        let scratch = &mut *self.scratch;
        let known_index = scratch.reached_index[key as usize];
        let is_new = known_index == NO_INDEX;
        let index = if is_new { scratch.reached_count } else { known_index as usize };
        let Some(reached) = scratch.reached.get_mut(index) else {
            if view.touches(opening, pixels) {
                self.overflow_depth = self.overflow_depth.min(view.depth_range(opening.grown(OVERFLOW_MARGIN)).0);
            }
            return view.add_touched(opening, pixels, &mut scratch.overflow);
        };
        if is_new {
            reached.coverage.clear();
            reached.pending.clear();
        }

        let was_queued = !reached.pending.is_empty();
        for band in pixels.bands_within(footprint.rows.clone()) {
            let uncovered = combine_bands(pixels.band(band), reached.coverage.band(band), |new, old| new & !old);
            if let Some(gained) = footprint.clip(band, uncovered) {
                reached.coverage.add(band, gained);
                reached.pending.add(band, gained);
            }
        }
        if was_queued || reached.pending.is_empty() {
            return;
        }

        if is_new {
            reached.key = key;
            reached.slot = slot;
            reached.coords = coords;
            reached.cell = cell;
            reached.bounds = Aabb::in_tile(view.tile_corner(coords), bounds).grown(CHAIN_MARGIN);
            scratch.reached_index[key as usize] = index as u32;
            scratch.reached_count += 1;
        }
        // This rises with the distance of the cell's centre, and so do its bits, as it is not negative.
        let priority = (reached.bounds.min + reached.bounds.max).length_squared();
        scratch.queue.push(Reverse(u64::from(priority.to_bits()) << 32 | index as u64));
    }

    /// Whether a cell is the voxels of a closed gate, or of a sheet that the camera sees from its front.
    #[inline]
    pub(super) fn is_closed_gate(&self, tile: &Tile, cell: usize) -> bool {
        let gate = tile.cells()[cell].gate as usize;
        let Some(sheet) = gate.checked_sub(self.tome.gate_count()) else {
            return self.closed_gates.get(gate) == Some(&true);
        };
        let Some(&SheetRecord { normal, offset }) = self.tome.sheets.get(sheet) else { return false };
        if self.view.is_perspective {
            self.view.eye.dot(normal.into()) - offset > MIN_SHEET_DISTANCE
        } else {
            self.view.forward.as_dvec3().dot(normal.into()) < -MIN_SHEET_COSINE
        }
    }
}
