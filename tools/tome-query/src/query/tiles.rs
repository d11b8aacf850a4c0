//! Finds tiles as a camera sees them, and chooses their level by their distance.

use fearless_simd::Simd;
use glam::Vec3A;

use super::Traversal;
use crate::aabb::Aabb;
use crate::coverage::HEIGHT;
use crate::format::{FAR_TILE_SIDES, SmallBox, TILE_SIDE};
use crate::space::side_axis;
use crate::view::View;
use crate::{LoadedCell, Tile, TilePlace};

/// The height of a pixel at a depth of one, for a camera of 60 degrees.
const USUAL_PIXEL_ANGLE: f32 = 1.1547 / HEIGHT as f32;
/// A coarse tile that stands for more cells than this is used nearer by as much, since those are smaller on the screen,
const MAX_UNCROWDED_CELLS: f32 = 330.0;
/// up to this factor.
const MAX_CROWDING: f32 = 8.0;

/// A slot of the grid, measured from the eye.
pub struct TileInView<'a> {
    pub place: TilePlace,
    pub slot: u32,
    /// `None` if the slot has no tile, or it is not loaded. It is then one open cell.
    pub tile: Option<&'a Tile>,
    /// The number of its first cell among those of the tome, or that of its open cell.
    pub first_key: u32,
    pub corner: Vec3A,
}

impl TileInView<'_> {
    /// `None` for an open cell.
    #[inline(always)]
    pub fn cell(&self, cell: Option<u16>) -> Option<&LoadedCell> {
        Some(&self.tile?.cells()[usize::from(cell?)])
    }

    #[inline(always)]
    pub fn unpack(&self, bounds: SmallBox) -> Aabb {
        Aabb::in_tile(self.corner, self.place.step(), bounds)
    }
}

/// The voxels from the eye at which a tile of level 0 would count as far. A longer lens sees as sharply farther off, and
/// an orthographic one at any distance.
pub fn far_distance(view: &View) -> f32 {
    view.pixel_angle().map_or(f32::INFINITY, |angle| FAR_TILE_SIDES * TILE_SIDE as f32 * USUAL_PIXEL_ANGLE / angle)
}

impl<'a, S: Simd> Traversal<'a, S> {
    /// `None` outside the grid.
    #[inline]
    pub(super) fn find_tile(&self, place: TilePlace) -> Option<TileInView<'a>> {
        Some(self.tile_in_slot(place, self.tome.space.slot_at(place)?))
    }

    #[inline(always)]
    pub(super) fn tile_in_slot(&self, place: TilePlace, slot: u32) -> TileInView<'a> {
        let loaded = self.tome.entry_at(slot).and_then(|entry| Some((entry.first_cell, entry.tile.as_ref()?)));
        TileInView {
            place,
            slot,
            tile: loaded.map(|(_, tile)| tile),
            first_key: loaded.map_or(self.tome.cell_count + slot, |(first_cell, _)| first_cell),
            corner: self.view.relative(place.corner()),
        }
    }

    /// The tile that sight lines go on in when they leave one through a side: its neighbour, or the coarsest far tile
    /// that they enter with that. They only get farther from the eye, so they never need a finer tile.
    #[inline(always)]
    pub(super) fn next_tile(&self, from: TilePlace, side: usize) -> Option<TileInView<'a>> {
        let next = from.neighbour(side);
        let slot = self.tome.space.slot_at(next)?;
        let mut place = next;
        while place.level < self.tome.top_level {
            let parent = place.ancestor(place.level + 1);
            if parent == from.ancestor(parent.level) || !self.is_far(parent) {
                break;
            }
            place = parent;
        }
        if place == next { Some(self.tile_in_slot(next, slot)) } else { self.find_tile(place) }
    }

    #[inline]
    pub(super) fn is_far(&self, place: TilePlace) -> bool {
        let entry = self.tome.space.slot_at(place).and_then(|slot| self.tome.entry_at(slot));
        let crowding = entry.map_or(0.0, |entry| entry.finer_cell_count as f32 / MAX_UNCROWDED_CELLS);
        let distance = self.tile_bounds(place).distance_from_eye() * crowding.clamp(1.0, MAX_CROWDING);
        distance > self.far_distance * place.scale() as f32
    }

    #[inline]
    pub(super) fn tile_bounds(&self, place: TilePlace) -> Aabb {
        let [min, max] = self.tome.space.tile_corners(place);
        Aabb { min: self.view.relative(min), max: self.view.relative(max) }
    }

    /// The box of the face on one side of a tile, grown as a portal is.
    pub(super) fn tile_face(&self, place: TilePlace, side: usize) -> Aabb {
        let Aabb { mut min, mut max } = self.tile_bounds(place);
        let axis = side_axis(side);
        if side % 2 == 1 {
            max[axis] = min[axis]
        } else {
            min[axis] = max[axis]
        }
        Aabb { min, max }.grown(self.margin)
    }
}
