//! A tome in memory: its header, and whichever tiles are loaded.

use std::ops::Range;

use glam::DVec3;

use crate::error::ensure;
use crate::format::{
    self, DirectoryEntry, GateRecord, Header, MAGIC, MAX_CELLS, MAX_LEVELS, MAX_SLOTS, ObjectRecord, take_records, v1,
};
use crate::records::{IndexLimits, Records};
use crate::{Error, Space, Tile, TilePlace};

/// In place of an entry's index: the slot has no tile.
const NO_TILE: u32 = u32::MAX;

// A header with a grid outside these limits is taken for damaged.
const VOXEL_SIDES_M: Range<f64> = 1e-9..1e9;
const MAX_CORNER_VOXELS: f64 = 1e15;
/// How far the squares of the turn's cosine and sine may sum from one.
const TURN_TOLERANCE: f64 = 1e-9;

/// A level's visibility.
#[derive(Clone, Debug)]
pub struct Tome {
    pub(crate) version: u32,
    pub(crate) space: Space,
    /// The coarsest level that has tiles.
    pub(crate) top_level: u32,
    pub(crate) checksum: u32,
    pub(crate) objects: Vec<ObjectRecord>,
    pub(crate) loose_objects: Vec<u32>,
    pub(crate) entries: Vec<TileEntry>,
    /// The cells of all tiles, loaded or not.
    pub(crate) cell_count: u32,
    pub(crate) sheets: Vec<v1::Sheet>,
    gates: Vec<GateRecord>,
    names: String,
    options: Vec<u8>,
    entry_of_slot: Vec<u32>,
}

/// A tile of the directory, loaded or not.
#[derive(Clone, Debug)]
pub(crate) struct TileEntry {
    record: DirectoryEntry,
    place: TilePlace,
    /// The number of cells in all earlier tiles.
    pub first_cell: u32,
    /// For a tile of level 1, the number of cells in those that it holds.
    pub finer_cell_count: u32,
    pub tile: Option<Tile>,
}

/// An object that queries report: a node's mesh, or a cluster or instance of it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Object<'a> {
    /// The id of its node: `extras.id`, hashed if it is a text. Without one it is the node's index in its file, plus 2³²
    /// for each model before that file.
    pub id: u64,
    /// Which cluster or instance of that node; `None` if it is whole.
    pub part: Option<u32>,
    /// Its node's name.
    pub name: &'a str,
    /// The lowest and highest corner of a box around it, in metres.
    pub bounds: [[f64; 3]; 2],
}

/// A door that queries can close.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gate<'a> {
    /// The id of its node, by the rule of [`Object::id`].
    pub id: u64,
    /// Its node's name.
    pub name: &'a str,
}

/// Where a tile is, for streaming.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TileInfo {
    /// Its range of bytes in the file.
    pub bytes: Range<u64>,
    /// The lowest and highest corner of a box around it, in metres.
    pub bounds: [[f64; 3]; 2],
    /// Where it is in [`Tome::space`].
    #[doc(hidden)]
    pub place: TilePlace,
}

impl Tome {
    /// How many bytes [`Self::header_length`] needs.
    pub const PREFIX_LENGTH: usize = 16;

    /// Reads and checks a whole file. The bytes are not kept.
    pub fn open(file: &[u8]) -> Result<Self, Error> {
        let mut tome = Self::open_header(file)?;
        for index in 0..tome.entries.len() {
            let DirectoryEntry { offset, length, .. } = tome.entries[index].record;
            let bytes = usize::try_from(offset).ok().and_then(|offset| file.get(offset..)?.get(..length as usize));
            tome.load_tile(index, bytes.ok_or(Error::CutShort)?)?;
        }
        Ok(tome)
    }

    /// How many bytes [`Self::open_header`] needs, from the file's first [`Self::PREFIX_LENGTH`].
    pub fn header_length(prefix: &[u8]) -> Result<usize, Error> {
        let mut rest = prefix.strip_prefix(&MAGIC).ok_or(Error::NotATome)?;
        match take_records::<u32>(&mut rest, 2)?[..] {
            [1..=format::VERSION, length] if length as usize >= size_of::<Header>() => Ok(length as usize),
            [version, _] if version > format::VERSION => Err(Error::NewerVersion(version)),
            _ => Err(Error::Damaged("its header")),
        }
    }

    /// Reads everything but the tiles. Until a tile is loaded, nothing in it hides anything.
    pub fn open_header(start: &[u8]) -> Result<Self, Error> {
        let whole = start.get(..Self::header_length(start)?).ok_or(Error::CutShort)?;
        let bytes = &mut &whole[..];
        let header = take_records::<Header>(bytes, 1)?[0];
        ensure(format::checksum(&whole[std::mem::offset_of!(Header, tile_count)..]) == header.checksum, "its header")?;

        let Header { voxel, turn, corner, slots, .. } = header;
        let slot_count = slots.iter().fold(1u64, |count, &side| count.saturating_mul(side.into()));
        let is_rotation = (turn[0] * turn[0] + turn[1] * turn[1] - 1.0).abs() < TURN_TOLERANCE;
        let is_in_range = VOXEL_SIDES_M.contains(&voxel) && corner.iter().all(|axis| axis.abs() < MAX_CORNER_VOXELS);
        ensure(is_rotation && is_in_range && (1..=MAX_SLOTS).contains(&slot_count), "its grid")?;

        let directory: Vec<DirectoryEntry> = take_records(bytes, header.tile_count)?;
        let space = Space { voxel, turn, corner, slots };
        let mut tome = Self {
            version: header.version,
            top_level: 0,
            space,
            checksum: header.checksum,
            objects: take_records(bytes, header.object_count)?,
            gates: take_records(bytes, header.gate_count)?,
            sheets: take_records(bytes, header.sheet_count)?,
            names: String::from_utf8(take_records(bytes, header.name_bytes)?)
                .map_err(|_| Error::Damaged("its names"))?,
            options: take_records(bytes, header.option_bytes)?,
            loose_objects: Vec::new(),
            entries: Vec::new(),
            cell_count: 0,
            entry_of_slot: vec![NO_TILE; space.first_slot(MAX_LEVELS as u32) as usize],
        };
        tome.read_directory(directory, header.header_bytes)?;
        tome.validate_tables()?;

        let is_loose = |&object: &u32| tome.objects[object as usize].flags & ObjectRecord::LOOSE != 0;
        tome.loose_objects = (0..header.object_count).filter(is_loose).collect();
        Ok(tome)
    }

    /// Reads and checks the bytes that [`TileInfo::bytes`] names. On an error the tome is unchanged.
    pub fn load_tile(&mut self, index: usize, bytes: &[u8]) -> Result<(), Error> {
        let &TileEntry { record, place, .. } =
            self.entries.get(index).ok_or(Error::BadArgument("there is no tile of that index"))?;
        let bytes = bytes.get(..record.length as usize).ok_or(Error::CutShort)?;
        ensure(format::checksum(bytes) == record.checksum, "a tile")?;

        let neighbour = |side| self.entry_at(self.space.slot_at(place.neighbour(side))?);
        let limits = IndexLimits {
            cells: std::array::from_fn(|side| neighbour(side).map_or(0, |entry| entry.record.cell_count)),
            objects: self.objects.len(),
            gates: self.gates.len() + self.sheets.len(),
        };
        let records = if self.version == 1 { v1::read_tile(bytes)? } else { Records::read(bytes)? };
        self.entries[index].tile = Some(Tile::new(records, &limits)?);
        Ok(())
    }

    /// Frees a tile, if it is loaded. Its objects are still reported.
    pub fn drop_tile(&mut self, index: usize) {
        if let Some(entry) = self.entries.get_mut(index) {
            entry.tile = None;
        }
    }

    /// How many tiles the file has.
    pub fn tile_count(&self) -> usize {
        self.entries.len()
    }

    /// Where a tile is.
    pub fn tile_info(&self, index: usize) -> Option<TileInfo> {
        let &TileEntry { record: DirectoryEntry { offset, length, .. }, place, .. } = self.entries.get(index)?;
        let bounds = self.space.world_bounds(self.space.tile_corners(place).map(|corner| corner.as_dvec3().into()));
        Some(TileInfo { bytes: offset..offset + u64::from(length), bounds, place })
    }

    /// A tile, if it is loaded.
    #[doc(hidden)]
    pub fn tile(&self, index: usize) -> Option<&Tile> {
        self.entries.get(index)?.tile.as_ref()
    }

    /// How many objects there are, counting each cluster and instance.
    pub fn object_count(&self) -> usize {
        self.objects.len()
    }

    /// An object by its index.
    pub fn object(&self, index: usize) -> Option<Object<'_>> {
        let &ObjectRecord { id, part, name, bounds, .. } = self.objects.get(index)?;
        let bounds = self.space.world_bounds(bounds.map(|corner| corner.map(f64::from)));
        Some(Object { id, part: (part != format::WHOLE).then_some(part), name: self.name(name)?, bounds })
    }

    /// How many gates there are.
    pub fn gate_count(&self) -> usize {
        self.gates.len()
    }

    /// A gate by its index, which is also its index in a query's `closed_gates`.
    pub fn gate(&self, index: usize) -> Option<Gate<'_>> {
        let &GateRecord { id, name } = self.gates.get(index)?;
        Some(Gate { id, name: self.name(name)? })
    }

    /// How its grid lies in the world.
    #[doc(hidden)]
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// The options that it was baked with, as `bake-tome` wrote them. Version 1 has none.
    #[doc(hidden)]
    pub fn options(&self) -> &[u8] {
        &self.options
    }

    #[inline]
    pub(crate) fn entry_at(&self, slot: u32) -> Option<&TileEntry> {
        self.entries.get(self.entry_of_slot[slot as usize] as usize)
    }

    pub(crate) fn slot_count(&self) -> usize {
        self.entry_of_slot.len()
    }

    fn name(&self, [start, length]: [u32; 2]) -> Option<&str> {
        self.names.get(start as usize..)?.get(..length as usize)
    }

    fn read_directory(&mut self, directory: Vec<DirectoryEntry>, header_bytes: u32) -> Result<(), Error> {
        const PART: &str = "its directory";
        let mut next_offset = u64::from(header_bytes);
        for record in directory {
            let place = self.space.place_of(record.slot).ok_or(Error::Damaged(PART))?;
            self.top_level = self.top_level.max(place.level);
            let entry = &mut self.entry_of_slot[record.slot as usize];
            ensure(*entry == NO_TILE, PART)?;
            *entry = self.entries.len() as u32;

            // Tiles must follow one another and have room for their cells, so a file's size bounds its cell count.
            let max_cells = (record.length / size_of::<v1::Cell>() as u32).min(u32::from(format::NO_CELL) - 1);
            ensure(record.cell_count <= max_cells.min(MAX_CELLS - self.cell_count), PART)?;
            ensure(record.offset == next_offset, PART)?;
            next_offset += u64::from(record.length);

            self.entries.push(TileEntry {
                record,
                place,
                first_cell: self.cell_count,
                finer_cell_count: 0,
                tile: None,
            });
            self.cell_count += record.cell_count;
        }

        for index in 0..self.entries.len() {
            let TileEntry { record, place, .. } = self.entries[index];
            let parent = (place.level == 0).then(|| self.space.slot_at(place.ancestor(1))).flatten();
            if let Some(parent) =
                parent.and_then(|slot| self.entries.get_mut(self.entry_of_slot[slot as usize] as usize))
            {
                parent.finer_cell_count += record.cell_count;
            }
        }
        Ok(())
    }

    fn validate_tables(&self) -> Result<(), Error> {
        let is_valid_object = |object: &ObjectRecord| {
            let [min, max] = object.bounds.map(|corner| DVec3::from(corner.map(f64::from)));
            self.name(object.name).is_some() && min.is_finite() && max.is_finite() && min.cmple(max).all()
        };
        ensure(self.objects.iter().all(is_valid_object), "its objects")?;
        ensure(self.gates.iter().all(|gate| self.name(gate.name).is_some()), "its gates")
    }
}
