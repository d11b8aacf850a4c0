//! Finds the cells that sight lines start in, in a tome of version 1. All those within a voxel of the near plane count,
//! since its walls are whole voxels thick.

use fearless_simd::Simd;
use glam::Vec3A;

use super::Traversal;
use crate::Tile;
use crate::aabb::Aabb;
use crate::coverage::Coverage;
use crate::format::v1::{MARGIN, Sheet};
use crate::format::{Cell, NO_CELL};
use crate::records::ViewStep;

/// A sheet is closed for an eye that is more than this many voxels in front of it. A nearer one may be on either side,
/// since a sheet's triangles lie only roughly in its plane.
const MIN_SHEET_DISTANCE: f64 = 0.5;
/// A sheet is closed for an orthographic camera that faces it by more than this cosine, and open when seen edge on.
const MIN_SHEET_COSINE: f64 = 0.01;

impl<S: Simd> Traversal<'_, S> {
    /// Queues the first cells. If portals cannot be used from there, all pixels go into `Scratch::unknown` instead.
    pub(super) fn seed_cells_v1(&mut self) {
        let near_plane = Aabb::around(self.view.near_corners());
        let has_front_cell = self.seed_inside_grid(near_plane.grown(MARGIN));
        let is_outside = self.seed_from_outside_grid(near_plane);
        if !(has_front_cell || is_outside) || self.view.clip_plane.is_some() {
            self.scratch.reset();
            self.scratch.unknown = Coverage::FULL;
        }
    }

    /// Returns whether one of the seeded cells is in front of the level's surfaces.
    fn seed_inside_grid(&mut self, near_plane: Aabb) -> bool {
        let Self { tome, view, .. } = *self;
        let crosses_near_plane = |bounds: Aabb| {
            let (min_depth, max_depth) = view.depth_range(bounds);
            (min_depth..=max_depth).contains(&view.near)
        };
        let mut has_front_cell = false;
        let [min, max] = [near_plane.min, near_plane.max].map(|corner| corner.as_dvec3() + view.eye);
        for place in tome.space.tiles_within(min, max) {
            let tile_bounds = self.tile_bounds(place).grown(MARGIN);
            let Some(in_view) = self.find_tile(place).filter(|_| crosses_near_plane(tile_bounds)) else { continue };
            let Some(tile) = in_view.tile else {
                self.seed_cell(tile_bounds, &in_view, NO_CELL);
                has_front_cell = true;
                continue;
            };

            let in_tile = Aabb { min: near_plane.min - in_view.corner, max: near_plane.max - in_view.corner };
            visit_cells(tile, 0, in_tile, &mut |index| {
                let Some(cell) = tile.cells().get(usize::from(index)) else { return };
                let bounds = in_view.unpack(cell.bounds);
                let grown = bounds.grown(MARGIN);
                if bounds.overlaps(near_plane) && crosses_near_plane(grown) && !self.is_closed(cell.gate) {
                    self.seed_cell(grown, &in_view, index);
                    has_front_cell |= cell.flags & Cell::BEHIND == 0;
                }
            });
        }
        has_front_cell
    }

    pub(super) fn sees_front_of(&self, Sheet { normal, offset }: Sheet) -> bool {
        if self.view.is_perspective {
            self.view.eye.dot(normal.into()) - offset > MIN_SHEET_DISTANCE
        } else {
            self.view.forward.as_dvec3().dot(normal.into()) < -MIN_SHEET_COSINE
        }
    }
}

/// Visits each cell under a node of the view tree that may have a voxel in a box, some more than once.
fn visit_cells(tile: &Tile, node: usize, bounds: Aabb, visit: &mut dyn FnMut(u16)) {
    match tile.view_step(node) {
        ViewStep::Split { plane, upper } => {
            let axis = Vec3A::from(plane.normal);
            if bounds.min.dot(axis) <= plane.offset {
                visit_cells(tile, node + 1, bounds, visit);
            }
            if bounds.max.dot(axis) >= plane.offset {
                visit_cells(tile, upper as usize, bounds, visit);
            }
        }
        ViewStep::Leaf(list) => tile.leaf_cells(list).iter().copied().for_each(visit),
    }
}
