//! The figures of a bake.

use bakehouse_files::text;
use serde::Serialize;

use crate::level::Level;
use crate::link::TilePortals;
use crate::tile_baker::PlacedTile;
use crate::write::TomeFile;

/// The fields of `--report`.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The level's triangles.
    pub triangles: usize,
    /// The triangles that can hide something.
    pub occluder_triangles: usize,
    /// The objects that queries report, counting each cluster and instance.
    pub objects: usize,
    /// The objects that only the frustum culls.
    pub loose_objects: usize,
    /// Doors that queries can open and close.
    pub gates: usize,
    /// Flat surfaces that hide from one side.
    pub sheets: usize,
    /// A voxel's side.
    pub voxel_m: f64,
    /// The grid's turn about +Y, as given or chosen.
    pub grid_angle_degrees: f64,
    /// The tiles in the file.
    pub tiles: usize,
    /// The tiles that came from the cache.
    pub cached_tiles: usize,
    /// The size in the file of the largest tile.
    pub largest_tile_bytes: usize,
    /// The cells of all tiles.
    pub cells: usize,
    /// The cells that lie behind single-sided surfaces.
    pub cells_behind: usize,
    /// The portals of all cells, so that each counts once in each direction.
    pub portals: usize,
}

impl Report {
    pub fn new(
        level: &Level,
        grid_angle_degrees: f64,
        tiles: &[PlacedTile],
        portals: &[TilePortals],
        file: &TomeFile,
    ) -> Self {
        let cells = || tiles.iter().flat_map(|placed| &placed.tile.cells);
        Self {
            triangles: level.triangle_count(),
            occluder_triangles: level.occluder_triangles().count(),
            objects: level.target_objects().len(),
            loose_objects: file.loose_objects,
            gates: level.gates.len(),
            sheets: level.sheets.len(),
            voxel_m: level.voxel_m,
            grid_angle_degrees,
            tiles: tiles.len(),
            cached_tiles: tiles.iter().filter(|placed| placed.was_cached).count(),
            largest_tile_bytes: file.largest_tile_bytes,
            cells: cells().count(),
            cells_behind: cells().filter(|cell| cell.is_behind).count(),
            portals: portals.iter().flatten().map(Vec::len).sum(),
        }
    }

    /// The end of the line that a finished bake prints.
    pub fn summary(&self) -> String {
        let Self { objects, tiles, cached_tiles, cells, portals, .. } = *self;
        let objects = text::counted(objects, "object", "objects");
        let tiles = text::counted(tiles, "tile", "tiles");
        let cached = if cached_tiles > 0 { format!(" ({cached_tiles} from the cache)") } else { String::new() };
        format!("{objects}, {cells} cells and {portals} portals in {tiles}{cached}")
    }
}
