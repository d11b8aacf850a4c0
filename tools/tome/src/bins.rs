//! Sorts a level's occluders and targets into the tiles that they touch.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use bakehouse_geometry::Bounds;
use bakehouse_tome_query::TilePlace;
use bakehouse_tome_query::format::TILE_SIDE;
use glam::DVec3;

use crate::grid::{Grid, to_grid};
use crate::level::{Level, LevelObject};

/// The most tiles that may hold something, which bounds a bake's time and memory.
const MAX_TILES: usize = 200_000;
/// A tile gets what is within this many voxels of it, which is more than any tolerance and rounding.
const BIN_MARGIN: f64 = 0.25;
/// A target with no side longer than this many voxels is listed by its box, which spares looking at its triangles.
const MAX_BOXED_SIDE: f32 = 8.0;
/// A target whose reach spans more tiles than this is culled by the frustum only.
const MAX_REACH_TILES: usize = 27;

/// How a target gets into cells.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Listing {
    ByTriangles,
    ByBox,
    /// It is in none, and only the frustum culls it.
    Loose,
    /// It is no target.
    Never,
}

/// What lies in or near one tile, in rising order.
pub struct TileBin {
    pub place: TilePlace,
    pub triangles: Vec<u32>,
    /// The objects that are listed by their boxes.
    pub objects: Vec<u32>,
}

/// One for each object.
pub fn choose_listings(level: &Level, grid: &Grid) -> Vec<Listing> {
    let choose = |(object, &bounds): (&LevelObject, &Bounds)| {
        let reaches_far = object.reach.is_some() && tiles_near(grid, bounds).nth(MAX_REACH_TILES).is_some();
        if !object.is_target {
            Listing::Never
        } else if reaches_far || !grid.contains(bounds) {
            Listing::Loose
        } else if object.reach.is_some() || bounds.size().max_element() <= MAX_BOXED_SIDE {
            Listing::ByBox
        } else {
            Listing::ByTriangles
        }
    };
    level.objects.iter().zip(&grid.object_bounds).map(choose).collect()
}

/// The tiles that are not empty, in the order of their slots.
pub fn fill_bins(level: &Level, grid: &Grid, listings: &[Listing]) -> Result<Vec<TileBin>> {
    let mut bins = Bins { grid, by_slot: BTreeMap::new() };
    for (index, object) in level.objects.iter().enumerate() {
        if listings[index] == Listing::ByBox {
            for place in tiles_near(grid, grid.object_bounds[index]) {
                bins.at(place).objects.push(index as u32);
            }
        }
        let is_needed = |&triangle: &usize| listings[index] == Listing::ByTriangles || level.is_occluder(triangle);
        for triangle in object.triangles.clone().filter(is_needed) {
            bins.add_triangle(
                triangle as u32,
                level.mesh.corners(triangle).map(|corner| to_grid(level, &grid.space, corner)),
            );
            if bins.by_slot.len() > MAX_TILES {
                break;
            }
        }
        if bins.by_slot.len() > MAX_TILES {
            let name = &object.name;
            bail!(
                "with `{name}` the level fills over {MAX_TILES} tiles, which is the limit; raise --smallest-hole, or check --scale"
            );
        }
    }
    Ok(bins.by_slot.into_values().collect())
}

struct Bins<'a> {
    grid: &'a Grid,
    by_slot: BTreeMap<Option<u32>, TileBin>,
}

impl Bins<'_> {
    fn at(&mut self, place: TilePlace) -> &mut TileBin {
        let entry = self.by_slot.entry(self.grid.space.slot_at(place));
        entry.or_insert_with(|| TileBin { place, triangles: Vec::new(), objects: Vec::new() })
    }

    fn add_triangle(&mut self, triangle: u32, corners @ [a, b, c]: [DVec3; 3]) {
        let half_side = f64::from(TILE_SIDE) / 2.0;
        let min = a.min(b).min(c);
        let max = a.max(b).max(c);
        let is_small = (max - min).max_element() < half_side;
        for place in self.grid.space.tiles_within(min - BIN_MARGIN, max + BIN_MARGIN) {
            let centre = place.corner().as_dvec3() + half_side;
            if is_small || may_overlap_cube(corners.map(|corner| corner - centre), half_side + BIN_MARGIN) {
                self.at(place).triangles.push(triangle);
            }
        }
    }
}

fn tiles_near(grid: &Grid, Bounds { min, max }: Bounds) -> impl Iterator<Item = TilePlace> + use<> {
    grid.space.tiles_within(min.as_dvec3() - BIN_MARGIN, max.as_dvec3() + BIN_MARGIN)
}

/// The separating axis test of a triangle and a cube about the origin, without the cube's own three axes.
fn may_overlap_cube([a, b, c]: [DVec3; 3], half_side: f64) -> bool {
    let edges = [b - a, c - b, a - c];
    let edge_axes = edges.into_iter().flat_map(|edge| DVec3::AXES.map(|axis| edge.cross(axis)));
    edge_axes.chain([edges[0].cross(edges[1])]).all(|axis| {
        let projected = DVec3::new(axis.dot(a), axis.dot(b), axis.dot(c));
        let radius = axis.abs().element_sum() * half_side;
        projected.min_element() <= radius && projected.max_element() >= -radius
    })
}
