//! Finds the cells that sight lines start in: those that the near plane cuts, and those that an oblique one does.

use fearless_simd::Simd;
use glam::DVec3;

use super::Traversal;
use super::tiles::TileInView;
use super::traverse::Pixels;
use crate::aabb::{Aabb, ROUNDING_MARGIN};
use crate::coverage::Coverage;
use crate::format::{self, NO_CELL, ViewPlane};
use crate::records::ViewStep;
use crate::space::{SIDES, opposite_side, side_axis};
use crate::view::{Polygon, WHOLE_PICTURE};
use crate::{Plane, Tile, TilePlace};

/// A plane of the view tree may be this many voxels from where it was baked, since it is stored in 32 bits.
const PLANE_ROUNDING: f64 = 1e-4;
/// An oblique plane is taken for a surface's own if their normals have a greater cosine than this.
const MIN_MIRROR_COSINE: f64 = 0.9999;

/// Where a polygon of starts is being looked up.
struct Seeding<'a> {
    tile: &'a Tile,
    in_view: &'a TileInView<'a>,
    /// The tile's corner, measured from the eye.
    corner: DVec3,
    /// A start that is within this many voxels of a plane may be on either side of it.
    margin: f64,
    /// The normal of the oblique plane, if the starts are on that. Sight lines run to its upper side.
    clip_normal: Option<DVec3>,
}

impl<S: Simd> Traversal<'_, S> {
    /// Queues the first cells. Pixels that start where the tome knows no cell go into `Scratch::unknown`.
    pub(super) fn seed_cells(&mut self) {
        let view = self.view;
        let near_plane = Polygon::quad(view.near_corners().map(|corner| corner.as_dvec3()));
        if let Some(starts) = near_plane.clone().above_all(view.clip_plane) {
            self.seed_polygon(&starts, None);
        }
        if let Some(plane) = view.clip_plane.filter(|&plane| near_plane.heights(plane).0 < 0.0) {
            let across_grid = Polygon::across(plane, view.grid_bounds(&self.tome.space));
            if let Some(starts) = across_grid.above_all(view.frustum_planes()) {
                self.seed_polygon(&starts, Some(plane.normal));
            }
        }
        self.seed_from_outside_grid(Aabb::around(view.near_corners()));
    }

    fn seed_polygon(&mut self, starts: &Polygon, clip_normal: Option<DVec3>) {
        let Self { tome, view, .. } = *self;
        let margin = format::tolerance(tome.space.voxel) * format::MARGIN_TOLERANCES + PLANE_ROUNDING;
        let [min, max] = starts.extent();
        for place in tome.space.tiles_within(min + view.eye - margin, max + view.eye + margin) {
            let [corner, far_corner] = tome.space.tile_corners(place).map(|corner| corner.as_dvec3() - view.eye);
            let Some(part) = starts.clone().within(corner - margin, far_corner + margin) else { continue };
            let Some(in_view) = self.find_tile(place) else { continue };
            match in_view.tile {
                Some(tile) => {
                    self.seed_subtree(&Seeding { tile, in_view: &in_view, corner, margin, clip_normal }, 0, &part)
                }
                // The start may be inside a solid, whose cells the next tile lacks.
                None if tome.entry_at(in_view.slot).is_some() => self.seed_leaf(&in_view, &[NO_CELL], &part),
                None => self.seed_cell(bounds_of(&part), &in_view, NO_CELL),
            }
        }
    }

    fn seed_subtree(&mut self, seeding: &Seeding, node: usize, starts: &Polygon) {
        let (ViewPlane { normal, offset }, upper) = match seeding.tile.view_step(node) {
            ViewStep::Split { plane, upper } => (plane, upper as usize),
            ViewStep::Leaf(list) => return self.seed_leaf(seeding.in_view, seeding.tile.leaf_cells(list), starts),
        };
        let normal = DVec3::from(normal.map(f64::from));
        let plane = Plane { normal, offset: f64::from(offset) + normal.dot(seeding.corner) };
        let (lowest, highest) = starts.heights(plane);
        let margin = seeding.margin;

        // A mirror lies in its wall's own plane, and its sight lines never enter the wall.
        let lies_in_plane = -margin <= lowest && highest <= margin;
        let leaves_upward = seeding.clip_normal.filter(|_| lies_in_plane).map(|clip_normal| clip_normal.dot(normal));
        if lowest > margin || leaves_upward.is_some_and(|cosine| cosine > MIN_MIRROR_COSINE) {
            return self.seed_subtree(seeding, upper, starts);
        } else if highest < -margin || leaves_upward.is_some_and(|cosine| cosine < -MIN_MIRROR_COSINE) {
            return self.seed_subtree(seeding, node + 1, starts);
        }
        for (child, side) in [(node + 1, plane.flipped()), (upper, plane)] {
            if let Some(part) = starts.above(side.lowered(margin)) {
                self.seed_subtree(seeding, child, &part);
            }
        }
    }

    fn seed_leaf(&mut self, tile: &TileInView, cells: &[u16], starts: &Polygon) {
        let bounds = bounds_of(starts);
        for &cell in cells {
            match cell {
                NO_CELL => self.view.add_touched(self.simd, bounds, &Coverage::FULL, &mut self.scratch.unknown),
                _ => self.seed_cell(bounds, tile, cell),
            }
        }
    }

    /// Gives a cell all pixels that a box touches.
    pub(super) fn seed_cell(&mut self, bounds: Aabb, tile: &TileInView, cell: u16) {
        let Self { simd, view, .. } = *self;
        view.with_footprint(simd, bounds, |opening| self.enter_cell(&Coverage::FULL, opening, tile, cell));
    }

    /// Enters through each face of the grid that some of the near plane is outside of. Returns whether there is one.
    pub(super) fn seed_from_outside_grid(&mut self, near_plane: Aabb) -> bool {
        let level = self.tome.top_level;
        let size = self.tome.space.size(level);
        let grid = self.view.grid_bounds(&self.tome.space);
        let mut is_outside_any = false;
        for face in 1..SIDES {
            let axis = side_axis(face);
            let is_low_face = face % 2 == 1;
            if if is_low_face { near_plane.min[axis] >= grid.min[axis] } else { near_plane.max[axis] <= grid.max[axis] }
            {
                continue;
            }
            is_outside_any = true;

            let inner = (axis + 1) % 3;
            let outer = (axis + 2) % 3;
            let mut coords = size - 1;
            if is_low_face {
                coords[axis] = 0;
            }
            for index in 0..size[inner] * size[outer] {
                coords[inner] = index % size[inner];
                coords[outer] = index / size[inner];
                self.seed_through_face(TilePlace { level, coords }, face);
            }
        }
        is_outside_any
    }

    /// Enters a tile through a face that it shares with the grid, or else the finer tiles there.
    fn seed_through_face(&mut self, place: TilePlace, face: usize) {
        if place.level > 0 && !self.is_far(place) {
            let space = self.tome.space;
            let is_on_face = |child: &TilePlace| space.slot_at(child.neighbour(face)).is_none();
            for child in place.children().filter(is_on_face) {
                self.seed_through_face(child, face);
            }
        } else if let Some(tile) = self.find_tile(place) {
            let pixels = Pixels { coverage: &Coverage::FULL, window: WHOLE_PICTURE };
            let Self { simd, view, .. } = *self;
            view.with_footprint(simd, self.tile_face(place, face), |opening| {
                self.enter_tile(&pixels, opening, &tile, opposite_side(face));
            });
        }
    }
}

fn bounds_of(polygon: &Polygon) -> Aabb {
    let [min, max] = polygon.extent().map(|corner| corner.as_vec3a());
    Aabb { min, max }.grown(ROUNDING_MARGIN)
}
