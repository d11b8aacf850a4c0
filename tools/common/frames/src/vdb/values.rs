//! The values of one node of a tree, which may be masked, halved and compressed.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use flate2::bufread::ZlibDecoder;
use half::f16;

use super::archive::GridHeader;
use super::blosc;
use crate::cursor::{CUT_SHORT, Cursor};

/// A grid's compression flags.
const ZIP: u32 = 1;
const ACTIVE_ONLY: u32 = 2;
const BLOSC: u32 = 4;

/// What a node does with its inactive values. Where there are two, a mask chooses between them.
const BACKGROUND: u8 = 0;
const NEGATED: u8 = 1;
const ONE_VALUE: u8 = 2;
const NEGATED_OR_BACKGROUND: u8 = 3;
const VALUE_OR_BACKGROUND: u8 = 4;
const TWO_VALUES: u8 = 5;
const ALL_STORED: u8 = 6;

/// A bit for each slot in a node.
#[derive(Clone, Copy)]
pub struct Mask<'a>(&'a [u8]);

impl<'a> Mask<'a> {
    pub fn read(cursor: &mut Cursor<'a>, slots: usize) -> Result<Self> {
        cursor.take(slots / 8).map(Self)
    }

    pub fn bits(self) -> impl Iterator<Item = bool> {
        self.0.iter().flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1 == 1))
    }
}

/// How a grid stores values of `N` components.
pub struct ValueEncoding<const N: usize> {
    compression: u32,
    /// The size of a component that is stored on its own.
    full_bytes: usize,
    /// The size of a component in a node's array.
    array_bytes: usize,
    /// Whether floats were made halves as they were saved. A grid of halves has them from the start.
    is_halved: bool,
}

impl<const N: usize> ValueEncoding<N> {
    pub fn of(entry: &GridHeader) -> Self {
        let full_bytes = match entry.value_type.as_str() {
            "half" => 2,
            "double" | "vec3d" => 8,
            _ => 4,
        };
        Self {
            compression: entry.compression,
            full_bytes,
            array_bytes: if entry.is_half { 2 } else { full_bytes },
            is_halved: entry.is_half && full_bytes > 2,
        }
    }

    pub fn read_single(&self, cursor: &mut Cursor) -> Result<[f32; N]> {
        read_value(cursor, self.full_bytes)
    }

    /// A node's mask of active slots, and then a value for every slot.
    pub fn read_node(&self, cursor: &mut Cursor, slots: usize, background: [f32; N]) -> Result<Vec<[f32; N]>> {
        let active = Mask::read(cursor, slots)?;
        let kind = cursor.number(u8::from_le_bytes)?;
        let inactive = match kind {
            BACKGROUND | ALL_STORED => [background; 2],
            NEGATED | NEGATED_OR_BACKGROUND => [background.map(|part| -part), background],
            ONE_VALUE | VALUE_OR_BACKGROUND => [self.read_single(cursor)?, background],
            TWO_VALUES => [self.read_single(cursor)?, self.read_single(cursor)?],
            _ => bail!(CUT_SHORT),
        };
        let has_choice = matches!(kind, NEGATED_OR_BACKGROUND | VALUE_OR_BACKGROUND | TWO_VALUES);
        let mut choices = Mask::read(cursor, if has_choice { slots } else { 0 })?.bits();
        let all_stored = kind == ALL_STORED || self.compression & ACTIVE_ONLY == 0;
        let stored = if all_stored { slots } else { active.bits().filter(|&bit| bit).count() };
        let bytes = self.unpack(cursor, stored * N * self.array_bytes)?;
        let mut array = Cursor(&bytes);
        let at_slot = |is_active: bool| {
            let choice = usize::from(choices.next() == Some(true));
            if all_stored || is_active { read_value(&mut array, self.array_bytes) } else { Ok(inactive[choice]) }
        };
        active.bits().map(at_slot).collect()
    }

    fn unpack(&self, cursor: &mut Cursor, bytes: usize) -> Result<Vec<u8>> {
        // An empty array that was halved lacks even its length.
        if self.compression & (ZIP | BLOSC) == 0 || (bytes == 0 && self.is_halved) {
            return Ok(cursor.take(bytes)?.to_vec());
        }
        let length = cursor.number(i64::from_le_bytes)?;
        let packed = cursor.take(length.unsigned_abs() as usize)?;
        if length <= 0 {
            ensure!(packed.len() == bytes, CUT_SHORT);
            Ok(packed.to_vec())
        } else if self.compression & BLOSC != 0 {
            blosc::unpack(packed, bytes)
        } else {
            let mut unpacked = vec![0; bytes];
            ZlibDecoder::new(packed).read_exact(&mut unpacked).ok().context(CUT_SHORT)?;
            Ok(unpacked)
        }
    }
}

fn read_value<const N: usize>(cursor: &mut Cursor, component_bytes: usize) -> Result<[f32; N]> {
    Ok(match component_bytes {
        2 => cursor.numbers(f16::from_le_bytes)?.map(f16::to_f32),
        4 => cursor.numbers(f32::from_le_bytes)?,
        _ => cursor.numbers(f64::from_le_bytes)?.map(|part| part as f32),
    })
}
