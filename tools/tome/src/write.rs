//! Encodes a tome as `docs/tome-format.md` describes it.

use std::mem::offset_of;

use anyhow::{Result, bail};
use bakehouse_tome_query::format::{
    self, Cell, DirectoryEntry, GateRecord, Header, MAX_CELLS, ObjectRecord, SheetRecord, Target,
};
use bytemuck::{bytes_of, cast_slice};
use foldhash::HashMap;
use glam::Vec3;
use rayon::prelude::*;

use crate::grid::{Grid, to_grid};
use crate::level::{Level, Occlusion, Sheet};
use crate::link::TilePortals;
use crate::tile_baker::PlacedTile;

/// The names are padded to a multiple of this many bytes.
const NAME_ALIGNMENT: usize = 8;
/// An object's box is grown against rounding by this many voxels, and by one step of its 32-bit coordinates.
const OBJECT_MARGIN: f32 = 0.01;
/// An object's box is clamped to this many voxels from the grid's corner, so that its squared distance stays finite.
const MAX_COORDINATE: f32 = 1e18;

/// A tome's bytes, and the figures that are known only once it is encoded.
pub struct TomeFile {
    pub bytes: Vec<u8>,
    pub loose_objects: usize,
    pub largest_tile_bytes: usize,
}

pub fn write_tome(level: &Level, grid: &Grid, tiles: &[PlacedTile], portals: &[TilePortals]) -> Result<TomeFile> {
    let cell_count: usize = tiles.iter().map(|placed| placed.tile.cells.len()).sum();
    if cell_count > MAX_CELLS as usize {
        bail!("the level has {cell_count} cells, over the limit of {MAX_CELLS}; raise --smallest-hole, or split it");
    }
    let tables = Tables::new(level, grid, tiles);
    let encoded: Vec<Vec<u8>> =
        tiles.par_iter().zip(portals).map(|(placed, portals)| encode_tile(placed, portals, &tables)).collect();

    let mut bytes = encode_header(grid, &tables, tiles, &encoded)?;
    for tile in &encoded {
        bytes.extend_from_slice(tile);
    }
    Ok(TomeFile {
        bytes,
        loose_objects: tables.objects.iter().filter(|object| object.flags & ObjectRecord::LOOSE != 0).count(),
        largest_tile_bytes: encoded.iter().map(Vec::len).max().unwrap_or(0),
    })
}

/// The records that all tiles share.
struct Tables {
    objects: Vec<ObjectRecord>,
    gates: Vec<GateRecord>,
    sheets: Vec<SheetRecord>,
    names: Vec<u8>,
    /// For each of the level's objects that is a target, the index of its record.
    record_of_object: Vec<u32>,
}

impl Tables {
    fn new(level: &Level, grid: &Grid, tiles: &[PlacedTile]) -> Self {
        let mut names = StringTable::default();
        let mut objects = Vec::new();
        let mut record_of_object = Vec::new();
        for (object, is_in_a_cell) in level.objects.iter().zip(find_objects_in_cells(level, tiles)) {
            record_of_object.push(objects.len() as u32);
            if !object.is_target {
                continue;
            }
            let bounds = grid.object_bounds(level, object);
            let margin = bounds.min.abs().max(bounds.max.abs()) * f32::EPSILON + OBJECT_MARGIN;
            let clamp = |corner: Vec3| corner.to_array().map(|plane| plane.clamp(-MAX_COORDINATE, MAX_COORDINATE));
            objects.push(ObjectRecord {
                id: object.id,
                part: object.part.unwrap_or(format::WHOLE),
                flags: if is_in_a_cell && grid.contains(bounds) { 0 } else { ObjectRecord::LOOSE },
                name: names.intern(&object.name),
                bounds: [clamp(bounds.min - margin), clamp(bounds.max + margin)],
            });
        }

        let gates = level.gates.iter().map(|gate| GateRecord { id: gate.id, name: names.intern(&gate.name) }).collect();
        let sheets = level.sheets.iter().map(|sheet| encode_sheet(level, grid, sheet)).collect();
        let mut names = names.bytes;
        names.resize(names.len().next_multiple_of(NAME_ALIGNMENT), 0);
        Self { objects, gates, sheets, names, record_of_object }
    }
}

/// Stores each name once.
#[derive(Default)]
struct StringTable<'a> {
    bytes: Vec<u8>,
    starts: HashMap<&'a str, u32>,
}

impl<'a> StringTable<'a> {
    /// The name's start and length.
    fn intern(&mut self, name: &'a str) -> [u32; 2] {
        let start = self.starts.entry(name).or_insert_with(|| {
            self.bytes.extend_from_slice(name.as_bytes());
            (self.bytes.len() - name.len()) as u32
        });
        [*start, name.len() as u32]
    }
}

/// For each of the level's objects, whether some cell lists it. A gate's cell does not count, since it may be closed.
fn find_objects_in_cells(level: &Level, tiles: &[PlacedTile]) -> Vec<bool> {
    let mut is_in_a_cell = vec![false; level.objects.len()];
    for placed in tiles {
        for cell in placed.tile.cells.iter().filter(|cell| cell.gate.is_none()) {
            for &(target, _) in &cell.targets {
                is_in_a_cell[placed.numbering.objects[target as usize] as usize] = true;
            }
        }
    }
    is_in_a_cell
}

fn encode_sheet(level: &Level, grid: &Grid, sheet: &Sheet) -> SheetRecord {
    let normal = grid.space.turned(sheet.normal.as_dvec3());
    SheetRecord { normal: normal.into(), offset: normal.dot(to_grid(level, &grid.space, sheet.point)) }
}

/// Everything before the first tile: the header, the directory and the tables.
fn encode_header(grid: &Grid, tables: &Tables, tiles: &[PlacedTile], encoded_tiles: &[Vec<u8>]) -> Result<Vec<u8>> {
    let Tables { objects, gates, sheets, names, .. } = tables;
    let table_bytes = [cast_slice(objects), cast_slice(gates), cast_slice(sheets), &names[..]].concat();
    let length = size_of::<Header>() + size_of::<DirectoryEntry>() * tiles.len() + table_bytes.len();
    let Ok(header_bytes) = u32::try_from(length) else {
        bail!("the objects and their names take over 4 GiB; raise --cluster-size, or split the level");
    };

    let mut directory = Vec::with_capacity(tiles.len());
    let mut offset = u64::from(header_bytes);
    for (placed, bytes) in tiles.iter().zip(encoded_tiles) {
        directory.push(DirectoryEntry {
            offset,
            length: bytes.len() as u32,
            checksum: format::checksum(bytes),
            slot: placed.slot,
            cell_count: placed.tile.cells.len() as u32,
        });
        offset += bytes.len() as u64;
    }

    let header = Header {
        magic: format::MAGIC,
        version: format::VERSION,
        header_bytes,
        checksum: 0,
        tile_count: tiles.len() as u32,
        object_count: objects.len() as u32,
        gate_count: gates.len() as u32,
        sheet_count: sheets.len() as u32,
        spare: 0,
        name_bytes: names.len() as u32,
        slots: grid.space.slots,
        voxel: grid.space.voxel,
        turn: grid.space.turn,
        corner: grid.space.corner,
    };
    let mut bytes = [bytes_of(&header), cast_slice(&directory), &table_bytes].concat();
    let checksum = format::checksum(&bytes[offset_of!(Header, tile_count)..]);
    bytes[..size_of::<Header>()].copy_from_slice(bytes_of(&Header { checksum, ..header }));
    Ok(bytes)
}

fn encode_tile(placed: &PlacedTile, portals_by_cell: &TilePortals, tables: &Tables) -> Vec<u8> {
    let PlacedTile { tile, numbering, .. } = placed;
    let mut cells = Vec::new();
    let mut portals = Vec::new();
    let mut targets = Vec::new();
    for (cell, own_portals) in tile.cells.iter().zip(portals_by_cell) {
        portals.extend_from_slice(own_portals);
        for &(target, bounds) in &cell.targets {
            let object = tables.record_of_object[numbering.objects[target as usize] as usize];
            targets.push(Target { object, bounds, spare: 0 });
        }
        cells.push(Cell {
            bounds: cell.bounds,
            flags: if cell.is_behind { Cell::BEHIND } else { 0 },
            gate: match cell.gate.map(|gate| numbering.gates[gate as usize]) {
                Some(Occlusion::Gate(gate)) => gate,
                Some(Occlusion::Sheet(sheet)) => tables.gates.len() as u32 + sheet,
                _ => format::NO_GATE,
            },
            portal_end: portals.len() as u32,
            target_end: targets.len() as u32,
        });
    }

    let counts = [cells.len(), portals.len(), targets.len(), tile.view_nodes.len(), tile.view_lists.len()];
    [
        bytes_of(&counts.map(|count| count as u32)),
        cast_slice(&cells),
        cast_slice(&portals),
        cast_slice(&targets),
        cast_slice(&tile.view_nodes),
        cast_slice(&tile.view_lists),
    ]
    .concat()
}
