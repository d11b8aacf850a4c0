//! Sees that a binary USD file holds what its counts say, and that nothing in it contains itself.
//!
//! The library allocates by those counts and recurses unchecked, and neither failure can be caught.

use anyhow::{Context, Result, bail, ensure};

use crate::cursor::Cursor;

const DAMAGED: &str =
    "the file is cut short or damaged, as its counts do not fit its contents; copy or export it again";
/// Those that the library reads.
const MINOR_VERSIONS: std::ops::RangeInclusive<u8> = 4..=12;
/// LZ4 unpacks a byte to at most this many.
const MAX_RATIO: usize = 255;
const MAX_DEPTH: usize = 32;
/// Values may share their parts, so one can be reached more often than it is stored.
const MAX_VISITS_A_BYTE: usize = 16;
/// Shorter arrays are stored plain, whatever their flag.
const LEAST_COMPRESSED_COUNT: usize = 4;

/// The flags in a value's description. Below them are a byte for its type, and six for its offset.
const IS_ARRAY: u64 = 1 << 63;
const IS_INLINE: u64 = 1 << 62;
const IS_COMPRESSED: u64 = 1 << 61;

struct Layer<'a> {
    file: &'a [u8],
    minor_version: u8,
    visits_left: usize,
}

/// How a type of value is stored.
#[derive(Clone, Copy)]
enum Layout {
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
    let &minor_version = file.get(9).context(DAMAGED)?;
    if !MINOR_VERSIONS.contains(&minor_version) {
        bail!("binary USD of version 0.{minor_version} is not read; save it as .usda, or export Alembic");
    }
    let mut layer = Layer { file, minor_version, visits_left: file.len().saturating_mul(MAX_VISITS_A_BYTE) };
    layer.sections().ok().context(DAMAGED)
}

impl<'a> Layer<'a> {
    fn at(&self, offset: usize) -> Result<Cursor<'a>> {
        self.file.get(offset..).map(Cursor).context(DAMAGED)
    }

    fn sections(&mut self) -> Result<()> {
        let mut table = self.at(size(&mut self.at(16)?)?)?;
        for _ in 0..size(&mut table)? {
            let name = table.take(16)?.split(|&byte| byte == 0).next().unwrap_or_default();
            let (start, _length) = (size(&mut table)?, size(&mut table)?);
            self.section(name, &mut self.at(start)?)?;
        }
        Ok(())
    }

    fn section(&mut self, name: &[u8], cursor: &mut Cursor<'a>) -> Result<()> {
        let count = size(cursor)?;
        match name {
            b"TOKENS" => _ = size(cursor).and_then(|bytes| packed(cursor, bytes))?,
            b"STRINGS" => _ = cursor.items(count, 4)?,
            b"FIELDS" => {
                packed_integers(cursor, count)?;
                let bytes = count.saturating_mul(8);
                let values = unpacked(packed(cursor, bytes)?, bytes)?;
                values.as_chunks().0.iter().try_for_each(|&value| self.value(u64::from_le_bytes(value), 0))?;
            }
            b"FIELDSETS" => _ = packed_integers(cursor, count)?,
            b"PATHS" => {
                let stored = size(cursor)?;
                ensure!(count.saturating_sub(stored) <= self.file.len(), DAMAGED);
                let (_numbers, _names) = (packed_integers(cursor, stored)?, packed_integers(cursor, stored)?);
                check_tree(&integers(packed_integers(cursor, stored)?, stored)?)?;
            }
            b"SPECS" => (0..3).try_for_each(|_| packed_integers(cursor, count).map(drop))?,
            _ => {}
        }
        Ok(())
    }

    fn value(&mut self, value: u64, depth: usize) -> Result<()> {
        self.visits_left = self.visits_left.checked_sub(1).filter(|_| depth < MAX_DEPTH).context(DAMAGED)?;
        let (kind, offset) = ((value >> 48) as u8, (value << 16 >> 16) as usize);
        let has_array = value & IS_ARRAY != 0 && offset != 0;
        match self.layout(kind) {
            Layout::Fixed(bytes, packing) if has_array => {
                let packing = if value & IS_COMPRESSED == 0 { Packing::Never } else { packing };
                self.array(bytes, packing, &mut self.at(offset)?)
            }
            Layout::List(Item::Entry) if value & IS_INLINE != 0 => Ok(()),
            Layout::List(item) => self.list(item, &mut self.at(offset)?, depth),
            Layout::Edits(item) => {
                let cursor = &mut self.at(offset)?;
                let lists = (cursor.number(u8::from_le_bytes)? & 0x7E).count_ones();
                let lists = if matches!(item, Item::Opaque) { lists.min(1) } else { lists };
                (0..lists).try_for_each(|_| self.list(item, cursor, depth))
            }
            Layout::TimeSamples => {
                let cursor = &mut self.at(offset)?;
                self.jump(cursor)?;
                self.inner_value(cursor, depth)?;
                self.jump(cursor)?;
                (0..size(cursor)?).try_for_each(|_| self.inner_value(cursor, depth))
            }
            Layout::Fixed(..) | Layout::Other => Ok(()),
        }
    }

    /// By the format's numbers for its types.
    fn layout(&self, kind: u8) -> Layout {
        // Doubles, floats, halves and integers follow one another for each length of vector.
        let vector = |kind: u8| usize::from(2 + kind / 4) * [8, 4, 2, 4][usize::from(kind % 4)];
        match kind {
            1 | 2 => Layout::Fixed(1, Packing::Never),
            3 | 4 => Layout::Fixed(4, Packing::Integers),
            5 | 6 => Layout::Fixed(8, Packing::Integers),
            7 => Layout::Fixed(2, Packing::Floats),
            8 => Layout::Fixed(4, Packing::Floats),
            9 | 56 => Layout::Fixed(8, Packing::Floats),
            10..=12 | 57 => Layout::Fixed(4, Packing::Never),
            13..=15 => Layout::Fixed(8 * usize::from(kind - 11).pow(2), Packing::Never),
            16..=18 => Layout::Fixed(32 >> (kind - 16), Packing::Never),
            19..=30 => Layout::Fixed(vector(kind - 19), Packing::Never),
            31 => Layout::List(Item::Entry),
            32..=34 | 36 | 38 => Layout::Edits(Item::Bytes(4)),
            35 => Layout::Edits(Item::Reference),
            37 | 39 => Layout::Edits(Item::Bytes(8)),
            40 | 41 | 50 => Layout::List(Item::Bytes(4)),
            45 | 48 | 58 => Layout::List(Item::Bytes(8)),
            46 => Layout::TimeSamples,
            49 => Layout::List(Item::Bytes(16)),
            54 => Layout::Edits(Item::Opaque),
            55 => Layout::Edits(Item::Bytes(if self.minor_version < 8 { 8 } else { 24 })),
            _ => Layout::Other,
        }
    }

    fn array(&self, item_bytes: usize, packing: Packing, cursor: &mut Cursor) -> Result<()> {
        cursor.take(if self.minor_version < 5 { 4 } else { 0 })?;
        let count = if self.minor_version < 7 { cursor.count()? } else { size(cursor)? };
        match (packing, self.minor_version, count) {
            (Packing::Integers, 5.., LEAST_COMPRESSED_COUNT..) => packed_integers(cursor, count).map(drop),
            (Packing::Floats, 6.., LEAST_COMPRESSED_COUNT..) => {
                // Whole numbers, or places in a table.
                if cursor.take(1)? == b"t" {
                    let table = cursor.count()?;
                    cursor.items(table, item_bytes)?;
                }
                packed_integers(cursor, count).map(drop)
            }
            _ => cursor.items(count, item_bytes).map(drop),
        }
    }

    fn list(&mut self, item: Item, cursor: &mut Cursor<'a>, depth: usize) -> Result<()> {
        let count = size(cursor)?;
        match item {
            Item::Bytes(bytes) => cursor.items(count, bytes).map(drop),
            Item::Opaque => cursor.items(count, 4).map(drop),
            Item::Entry => (0..count).try_for_each(|_| {
                let _key = cursor.take(4)?;
                self.jump(cursor)?;
                self.inner_value(cursor, depth)
            }),
            Item::Reference => (0..count).try_for_each(|_| {
                let _file_prim_and_times = cursor.take(24)?;
                self.list(Item::Entry, cursor, depth)
            }),
        }
    }

    fn inner_value(&mut self, cursor: &mut Cursor, depth: usize) -> Result<()> {
        self.value(cursor.number(u64::from_le_bytes)?, depth + 1)
    }

    /// Follows a distance, which counts from its own first byte.
    fn jump(&self, cursor: &mut Cursor<'a>) -> Result<()> {
        let here = self.file.len() - cursor.0.len();
        *cursor = self.at(here.wrapping_add(size(cursor)?))?;
        Ok(())
    }
}

fn size(cursor: &mut Cursor) -> Result<usize> {
    Ok(cursor.number(u64::from_le_bytes)? as usize)
}

/// A compressed block that is large enough to unpack to `least_bytes`.
fn packed<'a>(cursor: &mut Cursor<'a>, least_bytes: usize) -> Result<&'a [u8]> {
    let bytes = size(cursor)?;
    ensure!(least_bytes / MAX_RATIO <= bytes, DAMAGED);
    cursor.take(bytes)
}

/// Each integer takes at least two bits.
fn packed_integers<'a>(cursor: &mut Cursor<'a>, count: usize) -> Result<&'a [u8]> {
    packed(cursor, count / 4)
}

fn unpacked(block: &[u8], most_bytes: usize) -> Result<Vec<u8>> {
    // The first byte is zero unless the block is in chunks, which only gigabytes are.
    let [0, block @ ..] = block else { bail!(DAMAGED) };
    let mut bytes = vec![0; most_bytes];
    let length = lz4_flex::block::decompress_into(block, &mut bytes).ok().context(DAMAGED)?;
    bytes.truncate(length);
    Ok(bytes)
}

/// The commonest step from one integer to the next, two bits for each that give its step's size, and the other steps.
fn integers(block: &[u8], count: usize) -> Result<Vec<i32>> {
    if count == 0 {
        return Ok(Vec::new());
    }
    let bytes = unpacked(block, 4 + count.div_ceil(4) + 4 * count)?;
    let mut steps = Cursor(&bytes);
    let (commonest, codes, mut last) = (steps.number(i32::from_le_bytes)?, steps.take(count.div_ceil(4))?, 0i32);
    let next = |at: usize| {
        last = last.wrapping_add(match codes[at / 4] >> (at % 4 * 2) & 3 {
            0 => commonest,
            1 => steps.number(i8::from_le_bytes)?.into(),
            2 => steps.number(i16::from_le_bytes)?.into(),
            _ => steps.number(i32::from_le_bytes)?,
        });
        Ok(last)
    };
    (0..count).map(next).collect()
}

/// Each path leads on to the next unless its jump is below -1, and with a jump above 0 also to the one that far on.
/// If two led to one, the ways through them would multiply.
fn check_tree(jumps: &[i32]) -> Result<()> {
    let mut is_reached = vec![false; jumps.len()];
    for (path, &jump) in jumps.iter().enumerate() {
        for step in [(jump >= -1).then_some(1), (jump > 0).then_some(jump as usize)].into_iter().flatten() {
            *is_reached.get_mut(path + step).filter(|is_reached| !**is_reached).context(DAMAGED)? = true;
        }
    }
    Ok(())
}
