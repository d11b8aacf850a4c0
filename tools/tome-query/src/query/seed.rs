//! Finds the cells that sight lines start in. All those near the near plane count: a camera may stand in a wall's
//! voxels, and its near plane may cut through the wall.

use glam::IVec3;

use super::Traversal;
use crate::aabb::{Aabb, CHAIN_MARGIN};
use crate::coverage::{Coverage, HEIGHT, WIDTH};
use crate::format::{Cell, NO_CELL, TILE_SIDE};
use crate::space::{SIDE_STEPS, side_axis};

impl Traversal<'_> {
    /// Queues the first cells. False if the camera is in no cell from which portals can be used.
    pub(super) fn seed_cells(&mut self) -> bool {
        let picture_corners = [(0, 0), (WIDTH, 0), (0, HEIGHT), (WIDTH, HEIGHT)];
        let ray_starts = picture_corners.map(|(x, y)| self.view.ray(x as f32, y as f32).0);
        let near_plane = Aabb::around(ray_starts).grown(CHAIN_MARGIN);

        let is_inside = self.seed_inside_grid(near_plane);
        let is_outside = self.seed_from_outside_grid(near_plane);
        is_inside || is_outside
    }

    /// Returns whether one of the seeded cells is in front of the level's surfaces.
    fn seed_inside_grid(&mut self, near_plane: Aabb) -> bool {
        let Self { tome, view, .. } = *self;
        let crosses_near_plane = |bounds: Aabb| {
            let (min_depth, max_depth) = view.depth_range(bounds);
            (min_depth..=max_depth).contains(&view.near)
        };
        let mut has_front_cell = false;
        for coords in
            tome.space.tiles_within(near_plane.min.as_dvec3() + view.eye, near_plane.max.as_dvec3() + view.eye)
        {
            let corner = view.tile_corner(coords);
            let tile_bounds = Aabb { min: corner, max: corner + TILE_SIDE as f32 }.grown(CHAIN_MARGIN);
            if !crosses_near_plane(tile_bounds) {
                continue;
            }
            let Some(tile) = tome.space.slot_at(coords).and_then(|slot| tome.tile_at(slot)) else {
                self.enter_cell(&Coverage::FULL, tile_bounds, coords, NO_CELL);
                has_front_cell = true;
                continue;
            };

            tile.visit_cells(0, near_plane.min - corner, near_plane.max - corner, &mut |index| {
                let cell = &tile.cells()[index];
                let bounds = Aabb::in_tile(corner, cell.bounds);
                let grown = bounds.grown(CHAIN_MARGIN);
                if bounds.overlaps(near_plane) && crosses_near_plane(grown) && !self.is_closed_gate(tile, index) {
                    self.enter_cell(&Coverage::FULL, grown, coords, index as u16);
                    has_front_cell |= cell.flags & Cell::BEHIND == 0;
                }
            });
        }
        has_front_cell
    }

    /// Enters through each face of the grid that some of the near plane is outside of. Returns whether there is one.
    fn seed_from_outside_grid(&mut self, near_plane: Aabb) -> bool {
        let size = self.tome.space.size();
        let grid = self.view.grid_bounds(&self.tome.space);
        let mut is_outside_any = false;
        for side in 1..SIDE_STEPS.len() {
            let axis = side_axis(side);
            let is_positive_step = side % 2 == 0;
            let is_outside = if is_positive_step {
                near_plane.min[axis] + CHAIN_MARGIN < grid.min[axis]
            } else {
                near_plane.max[axis] - CHAIN_MARGIN > grid.max[axis]
            };
            if !is_outside {
                continue;
            }
            is_outside_any = true;

            let inner = (axis + 1) % 3;
            let outer = (axis + 2) % 3;
            let mut from = IVec3::ZERO;
            from[axis] = if is_positive_step { -1 } else { size[axis] };
            for index in 0..size[inner] * size[outer] {
                from[inner] = index % size[inner];
                from[outer] = index / size[inner];
                self.cross_tile_face(&Coverage::FULL, from, side);
            }
        }
        is_outside_any
    }
}
