//! The figures of a bake.

use bakehouse_files::text;
use bakehouse_tome_query::format::NO_GATE;
use serde::Serialize;

use crate::bins::Listing;
use crate::graph::{CellGraph, PlacedTile};
use crate::level::Level;

/// The fields of `--report`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// The level's triangles. A tome that is joined from sectors knows neither this nor the next.
    pub triangles: Option<usize>,
    /// The triangles that can hide something.
    pub occluder_triangles: Option<usize>,
    /// The objects that queries report, counting each cluster and instance.
    pub objects: usize,
    /// The objects that only the frustum culls.
    pub loose_objects: usize,
    /// The objects that an animation moves, bends or hides.
    pub animated_objects: usize,
    /// Doors that queries can open and close.
    pub gates: usize,
    /// The portals that lead one way only, through the back of a single-sided surface.
    pub sheets: usize,
    /// A voxel's side.
    pub voxel_m: f64,
    /// The grid's turn about +Y, as given or chosen.
    pub grid_angle_degrees: f64,
    /// The tiles of the finest level.
    pub tiles: usize,
    /// The tiles of the coarser levels.
    pub far_tiles: usize,
    /// The tiles that came from the cache.
    pub cached_tiles: usize,
    /// The size in the file of the largest tile.
    pub largest_tile_bytes: usize,
    /// The cells of all tiles.
    pub cells: usize,
    /// The cells that lie behind single-sided surfaces.
    pub cells_behind: usize,
    /// The cells that were left out, since no camera can be in them or see into them.
    pub cells_left_out: usize,
    /// The portals of all cells, so that each counts once in each direction.
    pub portals: usize,
}

impl Report {
    /// The figures that follow from a level and its finest tiles.
    pub fn count(level: &Level, listings: &[Listing], tiles: &[PlacedTile], backface_threshold: f32) -> Self {
        let cells = || tiles.iter().flat_map(|tile| &tile.graph.cells);
        let count_one_way = |graph: &CellGraph| {
            let is_gate = |cell: u16| graph.cells[usize::from(cell)].gate != NO_GATE;
            let inner = graph.portals.iter().filter(|portal| portal.side == 0);
            inner.filter(|portal| !portal.is_two_way() && !is_gate(portal.from) && !is_gate(portal.to)).count()
        };
        Self {
            triangles: Some(level.triangle_count()),
            occluder_triangles: Some(level.occluder_triangles().count()),
            objects: level.target_objects().len(),
            loose_objects: listings.iter().filter(|&&listing| listing == Listing::Loose).count(),
            animated_objects: level.objects.iter().filter(|object| object.is_animated).count(),
            gates: level.gates.len(),
            sheets: tiles.iter().map(|tile| count_one_way(&tile.graph)).sum(),
            voxel_m: level.voxel_m,
            tiles: tiles.len(),
            cells: cells().count(),
            cells_behind: cells().filter(|cell| cell.is_behind(backface_threshold)).count(),
            portals: tiles.iter().map(|tile| tile.graph.portals.len()).sum(),
            ..Self::default()
        }
    }

    /// The end of the line that a finished bake prints.
    pub fn summary(&self) -> String {
        let Self { objects, tiles, cached_tiles, cells, portals, .. } = *self;
        let objects = text::counted(objects, "object", "objects");
        let cells = text::counted(cells, "cell", "cells");
        let portals = text::counted(portals, "portal", "portals");
        let tiles = text::counted(tiles, "tile", "tiles");
        let cached = if cached_tiles > 0 { format!(" ({cached_tiles} from the cache)") } else { String::new() };
        format!("{objects}, {cells} and {portals} in {tiles}{cached}")
    }
}
