//! Encodes a tome as `docs/tome-format.md` describes it.

use std::mem::offset_of;

use anyhow::{Result, bail};
use bakehouse_geometry::Bounds;
use bakehouse_tome_query::TilePlace;
use bakehouse_tome_query::format::{
    self, Cell, DirectoryEntry, GateRecord, Header, MAX_CELLS, ObjectRecord, Portal, SmallBox, Target,
};
use bytemuck::{bytes_of, cast_slice};
use foldhash::HashMap;
use glam::Vec3;
use rayon::prelude::*;

use crate::bins::Listing;
use crate::graph::PlacedTile;
use crate::grid::Grid;
use crate::level::Level;
use crate::tile::view_tree::ViewTree;

/// The names are padded to a multiple of this many bytes.
const NAME_ALIGNMENT: usize = 8;
/// An object's box is grown against rounding by this many voxels, and by one step of its 32-bit coordinates.
const OBJECT_MARGIN: f32 = 0.01;
/// An object's box is clamped to this many voxels from the grid's corner, so that its squared distance stays finite.
const MAX_COORDINATE: f32 = 1e18;

/// A tome's bytes, and a figure that is known only once it is encoded.
pub struct TomeFile {
    pub bytes: Vec<u8>,
    pub largest_tile_bytes: usize,
}

/// All that goes into a tome beside its tiles.
pub struct TomeWriter<'a> {
    pub level: &'a Level,
    pub grid: &'a Grid,
    pub listings: &'a [Listing],
    pub options: &'a [u8],
    pub backface_threshold: f32,
}

impl TomeWriter<'_> {
    pub fn write(&self, tiles: &[PlacedTile]) -> Result<TomeFile> {
        let cell_count: usize = tiles.iter().map(|placed| placed.graph.cells.len()).sum();
        if cell_count > MAX_CELLS as usize {
            bail!(
                "the level has {cell_count} cells, over the limit of {MAX_CELLS}; raise --smallest-hole, or split it"
            );
        }
        let tables = Tables::new(self.level, self.grid, self.listings);
        let encoded: Vec<Vec<u8>> = tiles.par_iter().map(|placed| self.encode_tile(placed, &tables)).collect();

        let mut bytes = encode_header(self.grid, &tables, self.options, tiles, &encoded)?;
        for tile in &encoded {
            bytes.extend_from_slice(tile);
        }
        Ok(TomeFile { bytes, largest_tile_bytes: encoded.iter().map(Vec::len).max().unwrap_or(0) })
    }

    fn encode_tile(&self, PlacedTile { place, graph, view_tree, .. }: &PlacedTile, tables: &Tables) -> Vec<u8> {
        let margin = (format::tolerance(self.grid.space.voxel) * format::MARGIN_TOLERANCES) as f32;
        let encode_box = |bounds: Bounds| to_small_box(bounds.grown(margin), *place);
        let mut portals = graph.portals.clone();
        let mut targets = graph.targets.clone();
        portals.sort_by_key(|portal| portal.from);
        targets.sort_by_key(|target| target.cell);

        let cells = graph.cells.iter().zip(0..).map(|(cell, index)| Cell {
            bounds: encode_box(cell.bounds),
            flags: if cell.is_behind(self.backface_threshold) { Cell::BEHIND } else { 0 },
            gate: cell.gate,
            portal_end: portals.partition_point(|portal| portal.from <= index) as u32,
            target_end: targets.partition_point(|target| target.cell <= index.into()) as u32,
        });
        let cells: Vec<Cell> = cells.collect();
        let portals = portals.iter().map(|portal| Portal {
            bounds: encode_box(portal.bounds),
            cell: portal.to,
            side: portal.side as u8,
            facing: portal.facing as u8,
        });
        let targets = targets.iter().map(|target| Target {
            bounds: encode_box(target.bounds),
            object: tables.record_of_object[target.object as usize],
        });

        let ViewTree { planes, nodes, lists, .. } = view_tree;
        let counts = [cells.len(), portals.len(), targets.len(), planes.len(), nodes.len(), lists.len()];
        [
            bytes_of(&counts.map(|count| count as u32)),
            cast_slice(&cells),
            cast_slice(&Vec::from_iter(portals)),
            cast_slice(&Vec::from_iter(targets)),
            cast_slice(planes),
            cast_slice(nodes),
            cast_slice(lists),
        ]
        .concat()
    }
}

/// Rounds outward. An empty box becomes the tile's corner.
fn to_small_box(bounds: Bounds, place: TilePlace) -> SmallBox {
    if bounds.is_empty() {
        return SmallBox::default();
    }
    [(bounds.min / place.step()).floor(), (bounds.max / place.step()).ceil()].map(|corner| corner.as_i16vec3().into())
}

/// The records that all tiles share.
struct Tables {
    objects: Vec<ObjectRecord>,
    gates: Vec<GateRecord>,
    names: Vec<u8>,
    /// For each of the level's objects that is a target, the index of its record.
    record_of_object: Vec<u32>,
}

impl Tables {
    fn new(level: &Level, grid: &Grid, listings: &[Listing]) -> Self {
        let mut names = StringTable::default();
        let mut objects = Vec::new();
        let mut record_of_object = Vec::new();
        for ((object, &listing), bounds) in level.objects.iter().zip(listings).zip(&grid.object_bounds) {
            record_of_object.push(objects.len() as u32);
            if !object.is_target {
                continue;
            }
            let margin = bounds.min.abs().max(bounds.max.abs()) * f32::EPSILON + OBJECT_MARGIN;
            let clamp = |corner: Vec3| corner.to_array().map(|plane| plane.clamp(-MAX_COORDINATE, MAX_COORDINATE));
            objects.push(ObjectRecord {
                id: object.id,
                part: object.part.unwrap_or(format::WHOLE),
                flags: if listing == Listing::Loose { ObjectRecord::LOOSE } else { 0 },
                name: names.intern(&object.name),
                bounds: [clamp(bounds.min - margin), clamp(bounds.max + margin)],
            });
        }

        let gates = level.gates.iter().map(|gate| GateRecord { id: gate.id, name: names.intern(&gate.name) }).collect();
        let mut names = names.bytes;
        names.resize(names.len().next_multiple_of(NAME_ALIGNMENT), 0);
        Self { objects, gates, names, record_of_object }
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

/// Everything before the first tile: the header, the directory and the tables.
fn encode_header(
    grid: &Grid,
    tables: &Tables,
    options: &[u8],
    tiles: &[PlacedTile],
    encoded_tiles: &[Vec<u8>],
) -> Result<Vec<u8>> {
    let Tables { objects, gates, names, .. } = tables;
    let table_bytes = [cast_slice(objects), cast_slice(gates), &names[..], options].concat();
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
            slot: grid.space.slot_at(placed.place).expect("tiles lie in the grid"),
            cell_count: placed.graph.cells.len() as u32,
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
        sheet_count: 0,
        option_bytes: options.len() as u32,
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
