//! Finds the portals between tiles.

use bakehouse_geometry::Bounds;
use bakehouse_tome_query::format::{self, NO_CELL, TILE_SIDE};
use bakehouse_tome_query::{Plane, Space};
use glam::{DVec3, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::portals::{Opening, gather_portals};
use super::{PlacedTile, Portal};
use crate::polygon::Polygon;
use crate::tile::PORTAL_SLACK;
use crate::tile::sides::TileSide;

/// An edge that is shorter than this many voxels has no sure direction once it is stored in 32 bits.
const MIN_EDGE_LENGTH: f64 = 1e-3;
/// Two tiles may have moved one surface in opposite directions, which opens a seam of up to this many tolerances.
const SEAM_TOLERANCES: f32 = 1.5;

/// For each tile, the index of the one on each side from -X to +Z, if there is one.
pub type Neighbours = Vec<[Option<usize>; 6]>;

/// `tiles` are in the order of their slots.
pub fn find_neighbours(tiles: &[PlacedTile], space: &Space) -> Neighbours {
    let slots: Vec<Option<u32>> = tiles.iter().map(|tile| space.slot_at(tile.place)).collect();
    let find =
        |tile: &PlacedTile, side: usize| slots.binary_search(&space.slot_at(tile.place.neighbour(side + 1))).ok();
    tiles.iter().map(|tile| std::array::from_fn(|side| find(tile, side))).collect()
}

/// Adds the portals through each side of each tile.
pub fn link_tiles(tiles: &mut [PlacedTile], sides: &[[TileSide; 6]], neighbours: &Neighbours, tolerance: f32) {
    let open_side = TileSide::whole(NO_CELL);
    // A side that two tiles share is matched once, by the lower.
    let link_side = |tile: usize, side: usize| match neighbours[tile][side] {
        Some(_) if side.is_multiple_of(2) => Vec::new(),
        Some(next) => match_sides(&sides[tile][side], &sides[next][side - 1], side, tolerance),
        None => match_sides(&sides[tile][side], &open_side, side, tolerance),
    };
    let found: Vec<[Vec<Portal>; 6]> =
        (0..tiles.len()).into_par_iter().map(|tile| std::array::from_fn(|side| link_side(tile, side))).collect();

    for (tile, placed) in tiles.iter_mut().enumerate() {
        placed.graph.portals.extend(found[tile].iter().flatten());
        for side in [0, 2, 4] {
            let from_lower = neighbours[tile][side].into_iter().flat_map(|lower| &found[lower][side + 1]);
            placed.graph.portals.extend(from_lower.map(|portal| reversed(portal, side)));
        }
    }
}

/// A portal into the tile above, as the way back through that one's lower side.
fn reversed(portal: &Portal, side: usize) -> Portal {
    let bounds = portal.bounds.moved(Vec3::AXES[side / 2] * -TILE_SIDE as f32);
    Portal { bounds, from: portal.to, to: portal.from, open_areas: portal.open_areas, ..portal_through(side) }
}

fn portal_through(side: usize) -> Portal {
    let facing = format::Portal::facing_of_side(side + 1).into();
    Portal { bounds: Bounds::EMPTY, open_areas: Vec3::ZERO, from: 0, to: 0, side: side as u16 + 1, facing }
}

/// The portals from the cells on one side of a tile to those that they meet.
fn match_sides(own: &TileSide, other: &TileSide, side: usize, tolerance: f32) -> Vec<Portal> {
    let axis = side / 2;
    let position = (side as i32 % 2 * TILE_SIDE) as f32;
    let lift = |flat: Vec2| {
        let mut point = Vec3::splat(position);
        point[(axis + 1) % 3] = flat.x;
        point[(axis + 2) % 3] = flat.y;
        point
    };
    let others: Vec<Patch> = other.polygons().map(Patch::new).collect();

    let mut openings = Vec::new();
    for patch in own.polygons().map(Patch::new) {
        for beyond in others.iter().filter(|beyond| beyond.may_overlap(&patch)) {
            let Some(([min, max], area)) = patch.intersect(beyond) else { continue };
            let bounds = Bounds { min: lift(min), max: lift(max) };
            let portal = Portal {
                bounds,
                open_areas: Vec3::AXES[axis] * area,
                from: patch.cell,
                to: beyond.cell,
                ..portal_through(side)
            };
            openings.push(Opening { portal, area });
        }
    }
    gather_portals(openings, tolerance * SEAM_TOLERANCES, PORTAL_SLACK)
}

/// A convex part of a side, whose corners run anticlockwise.
struct Patch<'a> {
    cell: u16,
    corners: &'a [Vec2],
    min: Vec2,
    max: Vec2,
    /// Whether it fills its box, as most do.
    is_rectangle: bool,
}

impl<'a> Patch<'a> {
    fn new((cell, corners): (u16, &'a [Vec2])) -> Self {
        let [min, max] = [
            corners.iter().copied().fold(Vec2::INFINITY, Vec2::min),
            corners.iter().copied().fold(Vec2::NEG_INFINITY, Vec2::max),
        ];
        let is_rectangle =
            [min, max, min.with_x(max.x), max.with_x(min.x)].iter().all(|corner| corners.contains(corner));
        Self { cell, corners, min, max, is_rectangle }
    }

    fn may_overlap(&self, other: &Self) -> bool {
        let starts = Vec4::from((self.min, other.min));
        starts.cmplt(Vec4::from((other.max, self.max))).all()
    }

    /// The box around the part that two have in common, and its area.
    fn intersect(&self, other: &Self) -> Option<([Vec2; 2], f32)> {
        if self.is_rectangle && other.is_rectangle {
            let [min, max] = [self.min.max(other.min), self.max.min(other.max)];
            return Some(([min, max], (max - min).element_product()));
        }
        let in_space = |corner: &Vec2| corner.as_dvec2().extend(0.0);
        let corners = || other.corners.iter().map(in_space);
        let edges = corners().zip(corners().cycle().skip(1)).map(|(from, to)| (from, to - from));
        let long_edges = edges.filter(|(_, along)| along.length() > MIN_EDGE_LENGTH);
        let edge_planes = long_edges.map(|(from, along)| Plane::through(from, DVec3::Z.cross(along).normalize()));
        let box_planes = Plane::around([other.min, other.max].each_ref().map(in_space)).into_iter().take(4);

        let shared = Polygon::from_iter(self.corners.iter().map(in_space)).above_all(box_planes.chain(edge_planes))?;
        let Bounds { min, max } = shared.bounds();
        Some(([min.truncate(), max.truncate()], shared.area() as f32))
    }
}
