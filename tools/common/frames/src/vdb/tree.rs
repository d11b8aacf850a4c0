//! A grid's sparse tree: a root, two levels of tables whose slots are tiles or children, and leaves of voxels.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use glam::IVec3;

use super::values::{Mask, ValueEncoding};
use crate::cursor::{CUT_SHORT, Cursor};

/// Voxels along a side of a leaf.
pub const LEAF_SIDE: i32 = 8;
const LEAF: Level = Level { slot_bits: 0, side_bits: 3 };
const LOWER: Level = Level { slot_bits: 3, side_bits: 4 };
const UPPER: Level = Level { slot_bits: 7, side_bits: 5 };
/// Leaves room to step to a neighbour without overflow.
const MAX_COORDINATE: u32 = 1 << 30;

/// A node has 2^`side_bits` slots a side, and each is 2^`slot_bits` voxels a side.
#[derive(Clone, Copy)]
struct Level {
    slot_bits: i32,
    side_bits: i32,
}

impl Level {
    fn slots(self) -> usize {
        1 << (3 * self.side_bits)
    }

    /// The lowest corner of the node that holds a voxel.
    fn origin(self, voxel: IVec3) -> [i32; 3] {
        (voxel & (-1 << (self.slot_bits + self.side_bits))).to_array()
    }

    fn slot(self, voxel: IVec3) -> usize {
        let cell: IVec3 = (voxel >> self.slot_bits) & ((1 << self.side_bits) - 1);
        (((cell.x << self.side_bits | cell.y) << self.side_bits) | cell.z) as usize
    }

    fn corner(self, origin: [i32; 3], slot: usize) -> IVec3 {
        let cell =
            IVec3::from([2, 1, 0].map(|axis| (slot as i32 >> (axis * self.side_bits)) & ((1 << self.side_bits) - 1)));
        IVec3::from(origin) + (cell << self.slot_bits)
    }
}

/// Nodes by their origins.
type Nodes<const N: usize> = BTreeMap<[i32; 3], Vec<[f32; N]>>;

/// Values of `N` components, everywhere.
pub struct Tree<const N: usize> {
    pub background: [f32; N],
    root_tiles: BTreeMap<[i32; 3], [f32; N]>,
    upper: Nodes<N>,
    lower: Nodes<N>,
    leaves: Nodes<N>,
}

/// A cube of a leaf's size.
#[derive(Clone, Copy)]
pub enum Block<'a, const N: usize> {
    Voxels(&'a [[f32; N]]),
    Uniform([f32; N]),
}

impl<const N: usize> Block<'_, N> {
    pub fn value(self, voxel: IVec3) -> [f32; N] {
        match self {
            Self::Voxels(values) => values[LEAF.slot(voxel)],
            Self::Uniform(value) => value,
        }
    }
}

impl<const N: usize> Tree<N> {
    /// A file has the whole topology first, and then the leaves' values in the same order.
    pub fn read(mut cursor: Cursor, encoding: &ValueEncoding<N>) -> Result<Self> {
        let cursor = &mut cursor;
        ensure!(cursor.count()? == 1, CUT_SHORT);
        let background = encoding.read_single(cursor)?;
        let mut upper = Nodes::new();
        let mut lower = Nodes::new();
        let mut leaves = Nodes::new();
        let tiles = cursor.count()?;
        let children = cursor.count()?;
        let mut root_tiles = BTreeMap::new();
        let mut leaf_origins = Vec::new();
        for _ in 0..tiles {
            root_tiles.insert(read_root_origin(cursor)?, encoding.read_single(cursor)?);
            let _is_active = cursor.take(1)?;
        }
        let table = |cursor: &mut Cursor, level: Level, origin: [i32; 3], nodes: &mut Nodes<N>| -> Result<Vec<_>> {
            let is_child = Mask::read(cursor, level.slots())?;
            nodes.insert(origin, encoding.read_node(cursor, level.slots(), background)?);
            let slots = is_child.bits().enumerate().filter(|&(_, bit)| bit);
            Ok(slots.map(|(slot, _)| level.corner(origin, slot).to_array()).collect())
        };
        for _ in 0..children {
            let origin = read_root_origin(cursor)?;
            for origin in table(cursor, UPPER, origin, &mut upper)? {
                for origin in table(cursor, LOWER, origin, &mut lower)? {
                    Mask::read(cursor, LEAF.slots())?;
                    leaf_origins.push(origin);
                }
            }
        }
        for origin in leaf_origins {
            leaves.insert(origin, encoding.read_node(cursor, LEAF.slots(), background)?);
        }
        Ok(Self { background, root_tiles, upper, lower, leaves })
    }

    /// The block that holds a voxel.
    pub fn block(&self, voxel: IVec3) -> Block<'_, N> {
        if let Some(values) = self.leaves.get(&LEAF.origin(voxel)) {
            return Block::Voxels(values);
        }
        let tile = |level: Level, nodes: &Nodes<N>| Some(nodes.get(&level.origin(voxel))?[level.slot(voxel)]);
        let value = tile(LOWER, &self.lower).or_else(|| tile(UPPER, &self.upper));
        Block::Uniform(value.or_else(|| self.root_tiles.get(&UPPER.origin(voxel)).copied()).unwrap_or(self.background))
    }

    pub fn value(&self, voxel: IVec3) -> [f32; N] {
        self.block(voxel).value(voxel)
    }

    /// The lowest corner of each leaf.
    pub fn leaf_origins(&self) -> impl Iterator<Item = IVec3> {
        self.leaves.keys().copied().map(IVec3::from)
    }

    /// The lowest corner and the value of each tile of a leaf's size that differs from the background.
    pub fn small_tiles(&self) -> impl Iterator<Item = (IVec3, [f32; N])> {
        let slots = self.lower.iter().flat_map(|(&origin, values)| {
            values.iter().enumerate().map(move |(slot, &value)| (LOWER.corner(origin, slot), value))
        });
        slots.filter(|(corner, value)| *value != self.background && !self.leaves.contains_key(&corner.to_array()))
    }
}

/// Every offset within a cube, with Z changing fastest.
pub fn cube_offsets(side: i32) -> impl Iterator<Item = IVec3> {
    (0..side * side * side).map(move |slot| IVec3::new(slot / (side * side), slot / side % side, slot % side))
}

fn read_root_origin(cursor: &mut Cursor) -> Result<[i32; 3]> {
    let origin = cursor.numbers(i32::from_le_bytes)?;
    let is_near = origin.iter().all(|coordinate| coordinate.unsigned_abs() <= MAX_COORDINATE);
    ensure!(is_near && UPPER.origin(origin.into()) == origin, CUT_SHORT);
    Ok(origin)
}
