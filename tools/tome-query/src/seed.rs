//! Finds the cells that sight lines start in. All those near the near plane count: a camera may stand in a wall's
//! voxels, and its near plane may cut through the wall.

use glam::{IVec3, Vec3A};

use crate::coverage::{Coverage, HEIGHT, WIDTH};
use crate::format::{Cell, NO_CELL, TILE_SIDE};
use crate::query::Flow;
use crate::space::STEPS;
use crate::view::{Cuboid, GROWTH};

impl Flow<'_> {
    /// False if portals cannot answer for this camera.
    pub(crate) fn seed(&mut self) -> bool {
        let corners =
            [(0, 0), (WIDTH, 0), (0, HEIGHT), (WIDTH, HEIGHT)].map(|(x, y)| self.view.ray(x as f32, y as f32).0);
        let [low, high] = [Vec3A::min, Vec3A::max].map(|outer| corners.into_iter().fold(corners[0], outer));
        let near_plane = Cuboid { low, high }.grown(GROWTH);
        // Both run, whatever the first finds.
        self.seed_inside(near_plane) | self.seed_from_outside(near_plane)
    }

    /// Whether there is a cell in front of the level's surfaces.
    fn seed_inside(&mut self, near_plane: Cuboid) -> bool {
        let (view, space, mut found) = (self.view, self.tome.space, false);
        let crosses = |cuboid: Cuboid| (view.depths(cuboid).0..=view.depths(cuboid).1).contains(&view.near);
        for place in space.places_within(near_plane.low.as_dvec3() + view.eye, near_plane.high.as_dvec3() + view.eye) {
            let corner = view.corner_of(place);
            let whole = Cuboid { low: corner, high: corner + TILE_SIDE as f32 }.grown(GROWTH);
            if !crosses(whole) {
                continue;
            }
            let Some(tile) = space.slot_at(place).and_then(|slot| self.tile_in(slot)) else {
                self.pass(&Coverage::FULL, whole, place, NO_CELL);
                found = true;
                continue;
            };
            tile.cells_within(0, near_plane.low - corner, near_plane.high - corner, &mut |index| {
                let cell = &tile.cells()[index];
                let cuboid = Cuboid::in_tile(corner, cell.bounds);
                if cuboid.overlaps(near_plane) && crosses(cuboid.grown(GROWTH)) && !self.is_closed(tile, index) {
                    self.pass(&Coverage::FULL, cuboid.grown(GROWTH), place, index as u16);
                    found |= cell.flags & Cell::BEHIND == 0;
                }
            });
        }
        found
    }

    /// Whether some of the near plane is outside the grid.
    fn seed_from_outside(&mut self, near_plane: Cuboid) -> bool {
        let size = self.tome.space.size();
        let (low, high) = (self.view.corner_of(IVec3::ZERO), self.view.corner_of(size));
        let mut found = false;
        for side in 1..STEPS.len() {
            let (axis, rising) = ((side - 1) / 2, side % 2 == 0);
            let is_beyond = if rising {
                near_plane.low[axis] + GROWTH < low[axis]
            } else {
                near_plane.high[axis] - GROWTH > high[axis]
            };
            let (i, j) = ((axis + 1) % 3, (axis + 2) % 3);
            for index in 0..if is_beyond { size[i] * size[j] } else { 0 } {
                let mut from = IVec3::ZERO;
                (from[axis], from[i], from[j]) =
                    (if rising { -1 } else { size[axis] }, index % size[i], index / size[i]);
                self.pass_face(&Coverage::FULL, from, side);
            }
            found |= is_beyond;
        }
        found
    }
}
