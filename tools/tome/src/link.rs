//! Finds the portals between tiles.

use bakehouse_tome_query::format::{NO_CELL, Portal, TILE_SIDE};
use rayon::prelude::*;

use crate::grid::Grid;
use crate::tile::adjacency::{self, Adjacency, LinePair};
use crate::tile::voxel_box::VoxelBox;
use crate::tile::voxels::SIDE;
use crate::tile::{BakedCell, DIRECTIONS, SOLID};
use crate::tile_baker::PlacedTile;

/// Stands for the open space where there is no tile. No real cell has this number.
const OPEN: u16 = SOLID - 1;

/// For each cell of a tile, its portals: first those within the tile, then those into the next tiles.
pub type TilePortals = Vec<Vec<Portal>>;

/// The portals of each tile. `tiles` are in the order of their slots.
pub fn link_tiles(tiles: &[PlacedTile], grid: &Grid) -> Vec<TilePortals> {
    tiles.par_iter().map(|placed| link_tile(placed, tiles, grid)).collect()
}

fn link_tile(placed: &PlacedTile, tiles: &[PlacedTile], grid: &Grid) -> TilePortals {
    let inner_portals =
        |cell: &BakedCell| cell.portals.iter().map(|&(cell, bounds)| Portal { bounds, cell, side: 0 }).collect();
    let mut portals: TilePortals = placed.tile.cells.iter().map(inner_portals).collect();

    for face in 0..DIRECTIONS {
        let side = face as u16 + 1;
        for ((from, to), faces) in match_faces(placed, find_neighbour(placed, face, tiles, grid), face) {
            let cell = if to == OPEN { NO_CELL } else { to };
            let records = faces.portals.iter().map(|portal| Portal { bounds: portal.to_small_box(), cell, side });
            portals[usize::from(from)].extend(records);
        }
    }
    portals
}

fn find_neighbour<'a>(
    placed: &PlacedTile,
    face: usize,
    tiles: &'a [PlacedTile],
    grid: &Grid,
) -> Option<&'a PlacedTile> {
    let mut coords = grid.space.place_of(placed.slot);
    coords[face / 2] += if face.is_multiple_of(2) { -1 } else { 1 };
    let slot = grid.space.slot_at(coords)?;
    tiles.binary_search_by_key(&slot, |tile| tile.slot).ok().map(|index| &tiles[index])
}

/// Where the cells on one face of a tile meet those of the neighbour there, by the tile's cell and then the neighbour's.
fn match_faces(placed: &PlacedTile, neighbour: Option<&PlacedTile>, face: usize) -> Adjacency {
    let opposite_face = face ^ 1;
    let own_cells = decode_face(&placed.tile.faces[face]);
    let other_cells = match neighbour {
        Some(neighbour) => decode_face(&neighbour.tile.faces[opposite_face]),
        None => vec![OPEN; SIDE * SIDE],
    };
    let read_line = |line: usize, [own, other]: &mut LinePair| {
        own.extend_from_slice(&own_cells[line * SIDE..][..SIDE]);
        other.extend_from_slice(&other_cells[line * SIDE..][..SIDE]);
    };

    let axis = face / 2;
    let bounds = VoxelBox::TILE.flattened(axis, face as i32 % 2 * TILE_SIDE);
    let mut shared = Adjacency::new();
    adjacency::scan_face(bounds, axis, &mut shared, &read_line, &|from, to| Some((from, to)));
    shared
}

/// The cell at each voxel of a face, from its runs.
fn decode_face(runs: &[(u16, u16)]) -> Vec<u16> {
    let mut cells = Vec::with_capacity(SIDE * SIDE);
    for &(cell, length) in runs {
        cells.resize(cells.len() + usize::from(length), cell);
    }
    cells
}
