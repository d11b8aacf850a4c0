//! Checks that a binary USD file holds what its counts say, and that nothing in it contains itself.
//!
//! The library allocates by those counts and recurses unchecked, and neither failure can be caught.

use anyhow::{Context, Result, bail, ensure};

use super::nesting;
use crate::cursor::Cursor;

const DAMAGED: &str =
    "the file is cut short or damaged, as its counts do not fit its contents; copy or export it again";
/// The versions 0.x that the library reads.
const MINOR_VERSIONS: std::ops::RangeInclusive<u8> = 4..=12;
/// LZ4 unpacks a byte to at most this many.
const MAX_RATIO: usize = 255;
/// Of values within values. A deeper one is taken to contain itself.
const MAX_DEPTH: usize = 32;
/// Values may share their parts, so one can be reached more often than it is stored.
const MAX_VISITS_PER_BYTE: usize = 16;
/// Shorter arrays are stored plain, whatever their flag.
const MIN_COMPRESSED_COUNT: usize = 4;

/// In the header: the minor version, and the offset of the table of sections.
const MINOR_VERSION_OFFSET: usize = 9;
const TABLE_POINTER_OFFSET: usize = 16;
const SECTION_NAME_BYTES: usize = 16;
/// The flags of a list edit that each announce a list.
const EDIT_LIST_FLAGS: u8 = 0x7E;

/// The flags in a value's description. Below them are a byte for its type, and six for its offset.
const IS_ARRAY: u64 = 1 << 63;
const IS_INLINE: u64 = 1 << 62;
const IS_COMPRESSED: u64 = 1 << 61;

struct Validator<'a> {
    file: &'a [u8],
    minor_version: u8,
    visits_left: usize,
}

/// How a type of value is stored.
#[derive(Clone, Copy)]
enum ValueLayout {
    /// A number, vector or name of so many bytes, or an array of them.
    Fixed(usize, Packing),
    List(Item),
    /// A byte of flags, and a list for each flag but the first.
    Edits(Item),
    TimeSamples,
    /// Nothing that is counted.
    Other,
}

/// How an array may be compressed.
#[derive(Clone, Copy)]
enum Packing {
    Never,
    Integers,
    Floats,
}

#[derive(Clone, Copy)]
enum Item {
    Bytes(usize),
    /// A dictionary's key and value.
    Entry,
    Reference,
    /// Of a size that is not known here, so nothing after it can be found.
    Opaque,
}

pub fn check(file: &[u8]) -> Result<()> {
    let &minor_version = file.get(MINOR_VERSION_OFFSET).context(DAMAGED)?;
    if !MINOR_VERSIONS.contains(&minor_version) {
        bail!("binary USD of version 0.{minor_version} is not read; save it as .usda, or export Alembic");
    }
    let mut validator = Validator { file, minor_version, visits_left: file.len().saturating_mul(MAX_VISITS_PER_BYTE) };
    validator.check_sections().ok().context(DAMAGED)
}

impl<'a> Validator<'a> {
    fn cursor_at(&self, offset: usize) -> Result<Cursor<'a>> {
        self.file.get(offset..).map(Cursor).context(DAMAGED)
    }

    fn check_sections(&mut self) -> Result<()> {
        let mut table = self.cursor_at(read_size(&mut self.cursor_at(TABLE_POINTER_OFFSET)?)?)?;
        for _ in 0..read_size(&mut table)? {
            let name = table.take(SECTION_NAME_BYTES)?.split(|&byte| byte == 0).next().unwrap_or_default();
            let start = read_size(&mut table)?;
            let _length = read_size(&mut table)?;
            self.check_section(name, &mut self.cursor_at(start)?)?;
        }
        Ok(())
    }

    fn check_section(&mut self, name: &[u8], cursor: &mut Cursor<'a>) -> Result<()> {
        let count = read_size(cursor)?;
        match name {
            b"TOKENS" => {
                let bytes = read_size(cursor)?;
                let tokens = decompress(take_compressed(cursor, bytes)?, bytes)?;
                tokens.split(|&byte| byte == 0).try_for_each(nesting::check_word)?;
            }
            b"STRINGS" => _ = cursor.items(count, 4)?,
            b"FIELDS" => {
                take_compressed_integers(cursor, count)?;
                let bytes = count.saturating_mul(8);
                let values = decompress(take_compressed(cursor, bytes)?, bytes)?;
                for &value in values.as_chunks().0 {
                    self.check_value(u64::from_le_bytes(value), 0)?;
                }
            }
            b"FIELDSETS" => _ = take_compressed_integers(cursor, count)?,
            b"PATHS" => {
                let stored = read_size(cursor)?;
                ensure!(count.saturating_sub(stored) <= self.file.len(), DAMAGED);
                let _numbers = take_compressed_integers(cursor, stored)?;
                let _names = take_compressed_integers(cursor, stored)?;
                check_tree(&decode_integers(take_compressed_integers(cursor, stored)?, stored)?)?;
            }
            b"SPECS" => (0..3).try_for_each(|_| take_compressed_integers(cursor, count).map(drop))?,
            _ => {}
        }
        Ok(())
    }

    fn check_value(&mut self, value: u64, depth: usize) -> Result<()> {
        self.visits_left = self.visits_left.checked_sub(1).filter(|_| depth < MAX_DEPTH).context(DAMAGED)?;
        let kind = (value >> 48) as u8;
        let offset = (value << 16 >> 16) as usize;
        let has_array = value & IS_ARRAY != 0 && offset != 0;
        match self.layout(kind) {
            ValueLayout::Fixed(bytes, packing) if has_array => {
                let packing = if value & IS_COMPRESSED == 0 { Packing::Never } else { packing };
                self.check_array(bytes, packing, &mut self.cursor_at(offset)?)
            }
            ValueLayout::List(Item::Entry) if value & IS_INLINE != 0 => Ok(()),
            ValueLayout::List(item) => self.check_list(item, &mut self.cursor_at(offset)?, depth),
            ValueLayout::Edits(item) => {
                let cursor = &mut self.cursor_at(offset)?;
                let lists = (cursor.number(u8::from_le_bytes)? & EDIT_LIST_FLAGS).count_ones();
                let lists = if matches!(item, Item::Opaque) { lists.min(1) } else { lists };
                (0..lists).try_for_each(|_| self.check_list(item, cursor, depth))
            }
            ValueLayout::TimeSamples => {
                let cursor = &mut self.cursor_at(offset)?;
                self.follow_offset(cursor)?;
                self.check_inner_value(cursor, depth)?;
                self.follow_offset(cursor)?;
                (0..read_size(cursor)?).try_for_each(|_| self.check_inner_value(cursor, depth))
            }
            ValueLayout::Fixed(..) | ValueLayout::Other => Ok(()),
        }
    }

    /// The layout of a type, given its number in the format.
    fn layout(&self, kind: u8) -> ValueLayout {
        // Doubles, floats, halves and integers follow one another for each length of vector.
        let vector = |kind: u8| usize::from(2 + kind / 4) * [8, 4, 2, 4][usize::from(kind % 4)];
        match kind {
            1 | 2 => ValueLayout::Fixed(1, Packing::Never),
            3 | 4 => ValueLayout::Fixed(4, Packing::Integers),
            5 | 6 => ValueLayout::Fixed(8, Packing::Integers),
            7 => ValueLayout::Fixed(2, Packing::Floats),
            8 => ValueLayout::Fixed(4, Packing::Floats),
            9 | 56 => ValueLayout::Fixed(8, Packing::Floats),
            10..=12 | 57 => ValueLayout::Fixed(4, Packing::Never),
            13..=15 => ValueLayout::Fixed(8 * usize::from(kind - 11).pow(2), Packing::Never),
            16..=18 => ValueLayout::Fixed(32 >> (kind - 16), Packing::Never),
            19..=30 => ValueLayout::Fixed(vector(kind - 19), Packing::Never),
            31 => ValueLayout::List(Item::Entry),
            32..=34 | 36 | 38 => ValueLayout::Edits(Item::Bytes(4)),
            35 => ValueLayout::Edits(Item::Reference),
            37 | 39 => ValueLayout::Edits(Item::Bytes(8)),
            40 | 41 | 50 => ValueLayout::List(Item::Bytes(4)),
            45 | 48 | 58 => ValueLayout::List(Item::Bytes(8)),
            46 => ValueLayout::TimeSamples,
            49 => ValueLayout::List(Item::Bytes(16)),
            54 => ValueLayout::Edits(Item::Opaque),
            55 => ValueLayout::Edits(Item::Bytes(if self.minor_version < 8 { 8 } else { 24 })),
            _ => ValueLayout::Other,
        }
    }

    fn check_array(&self, item_bytes: usize, packing: Packing, cursor: &mut Cursor) -> Result<()> {
        cursor.take(if self.minor_version < 5 { 4 } else { 0 })?;
        let count = if self.minor_version < 7 { cursor.count()? } else { read_size(cursor)? };
        match (packing, self.minor_version, count) {
            (Packing::Integers, 5.., MIN_COMPRESSED_COUNT..) => take_compressed_integers(cursor, count).map(drop),
            (Packing::Floats, 6.., MIN_COMPRESSED_COUNT..) => {
                // Whole numbers, or indices in a table.
                if cursor.take(1)? == b"t" {
                    let table = cursor.count()?;
                    cursor.items(table, item_bytes)?;
                }
                take_compressed_integers(cursor, count).map(drop)
            }
            _ => cursor.items(count, item_bytes).map(drop),
        }
    }

    fn check_list(&mut self, item: Item, cursor: &mut Cursor<'a>, depth: usize) -> Result<()> {
        let count = read_size(cursor)?;
        match item {
            Item::Bytes(bytes) => cursor.items(count, bytes).map(drop),
            Item::Opaque => cursor.items(count, 4).map(drop),
            Item::Entry => (0..count).try_for_each(|_| {
                let _key = cursor.take(4)?;
                self.follow_offset(cursor)?;
                self.check_inner_value(cursor, depth)
            }),
            Item::Reference => (0..count).try_for_each(|_| {
                let _file_prim_and_times = cursor.take(24)?;
                self.check_list(Item::Entry, cursor, depth)
            }),
        }
    }

    fn check_inner_value(&mut self, cursor: &mut Cursor, depth: usize) -> Result<()> {
        self.check_value(cursor.number(u64::from_le_bytes)?, depth + 1)
    }

    /// Follows a distance, which counts from its own first byte.
    fn follow_offset(&self, cursor: &mut Cursor<'a>) -> Result<()> {
        let here = self.file.len() - cursor.0.len();
        *cursor = self.cursor_at(here.wrapping_add(read_size(cursor)?))?;
        Ok(())
    }
}

fn read_size(cursor: &mut Cursor) -> Result<usize> {
    Ok(cursor.number(u64::from_le_bytes)? as usize)
}

/// A compressed block that is large enough to unpack to `min_bytes`.
fn take_compressed<'a>(cursor: &mut Cursor<'a>, min_bytes: usize) -> Result<&'a [u8]> {
    let bytes = read_size(cursor)?;
    ensure!(min_bytes / MAX_RATIO <= bytes, DAMAGED);
    cursor.take(bytes)
}

/// Each integer takes at least two bits.
fn take_compressed_integers<'a>(cursor: &mut Cursor<'a>, count: usize) -> Result<&'a [u8]> {
    take_compressed(cursor, count / 4)
}

fn decompress(block: &[u8], max_bytes: usize) -> Result<Vec<u8>> {
    // The first byte is zero unless the block is in chunks, which only gigabytes are.
    let [0, block @ ..] = block else { bail!(DAMAGED) };
    let mut bytes = vec![0; max_bytes];
    let length = lz4_flex::block::decompress_into(block, &mut bytes).ok().context(DAMAGED)?;
    bytes.truncate(length);
    Ok(bytes)
}

/// The commonest step from one integer to the next, two bits for each that give its step's size, and the other steps.
fn decode_integers(block: &[u8], count: usize) -> Result<Vec<i32>> {
    if count == 0 {
        return Ok(Vec::new());
    }
    let bytes = decompress(block, 4 + count.div_ceil(4) + 4 * count)?;
    let mut steps = Cursor(&bytes);
    let common_delta = steps.number(i32::from_le_bytes)?;
    let codes = steps.take(count.div_ceil(4))?;
    let mut last = 0i32;
    let next = |index: usize| {
        last = last.wrapping_add(match codes[index / 4] >> (index % 4 * 2) & 3 {
            0 => common_delta,
            1 => steps.number(i8::from_le_bytes)?.into(),
            2 => steps.number(i16::from_le_bytes)?.into(),
            _ => steps.number(i32::from_le_bytes)?,
        });
        Ok(last)
    };
    (0..count).map(next).collect()
}

/// Each path leads on to the next unless its jump is below -1, and with a jump above 0 also to the one that far on.
/// If two led to one, the library would walk its subtree exponentially often.
fn check_tree(jumps: &[i32]) -> Result<()> {
    let mut is_reached = vec![false; jumps.len()];
    for (path, &jump) in jumps.iter().enumerate() {
        for step in [(jump >= -1).then_some(1), (jump > 0).then_some(jump as usize)].into_iter().flatten() {
            *is_reached.get_mut(path + step).filter(|is_reached| !**is_reached).context(DAMAGED)? = true;
        }
    }
    Ok(())
}
