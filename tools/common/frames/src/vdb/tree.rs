//! A grid's sparse tree: a root, two levels of tables whose places are tiles or children, and leaves of voxels.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use glam::IVec3;

use super::values::{Encoding, Mask};
use crate::cursor::{CUT_SHORT, Cursor};

/// Voxels along a side of a leaf.
pub const LEAF_SIDE: i32 = 8;
const LEAF: Level = Level { place_bits: 0, side_bits: 3 };
const LOWER: Level = Level { place_bits: 3, side_bits: 4 };
const UPPER: Level = Level { place_bits: 7, side_bits: 5 };
/// Leaves room to step to a neighbour without overflow.
const MAX_COORDINATE: u32 = 1 << 30;

/// A node has 2^`side_bits` places a side, and each is 2^`place_bits` voxels a side.
#[derive(Clone, Copy)]
struct Level {
    place_bits: i32,
    side_bits: i32,
}

impl Level {
    fn places(self) -> usize {
        1 << (3 * self.side_bits)
    }

    /// The lowest corner of the node that holds a voxel.
    fn origin(self, voxel: IVec3) -> [i32; 3] {
        (voxel & (-1 << (self.place_bits + self.side_bits))).to_array()
    }

    fn place(self, voxel: IVec3) -> usize {
        let at: IVec3 = (voxel >> self.place_bits) & ((1 << self.side_bits) - 1);
        (((at.x << self.side_bits | at.y) << self.side_bits) | at.z) as usize
    }

    fn corner(self, origin: [i32; 3], place: usize) -> IVec3 {
        let at =
            IVec3::from([2, 1, 0].map(|axis| (place as i32 >> (axis * self.side_bits)) & ((1 << self.side_bits) - 1)));
        IVec3::from(origin) + (at << self.place_bits)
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
    Even([f32; N]),
}

impl<const N: usize> Block<'_, N> {
    pub fn value(self, voxel: IVec3) -> [f32; N] {
        match self {
            Self::Voxels(values) => values[LEAF.place(voxel)],
            Self::Even(value) => value,
        }
    }
}

impl<const N: usize> Tree<N> {
    /// A file has the whole topology first, and then the leaves' values in the same order.
    pub fn read(mut cursor: Cursor, encoding: &Encoding<N>) -> Result<Self> {
        let cursor = &mut cursor;
        ensure!(cursor.count()? == 1, CUT_SHORT);
        let background = encoding.single(cursor)?;
        let [mut upper, mut lower, mut leaves] = [(); 3].map(|()| Nodes::new());
        let (tiles, children) = (cursor.count()?, cursor.count()?);
        let (mut root_tiles, mut leaf_origins) = (BTreeMap::new(), Vec::new());
        for _ in 0..tiles {
            root_tiles.insert(root_origin(cursor)?, encoding.single(cursor)?);
            let _is_active = cursor.take(1)?;
        }
        let table = |cursor: &mut Cursor, level: Level, origin: [i32; 3], nodes: &mut Nodes<N>| -> Result<Vec<_>> {
            let is_child = Mask::read(cursor, level.places())?;
            nodes.insert(origin, encoding.node(cursor, level.places(), background)?);
            let places = is_child.bits().enumerate().filter(|&(_, bit)| bit);
            Ok(places.map(|(place, _)| level.corner(origin, place).to_array()).collect())
        };
        for _ in 0..children {
            let origin = root_origin(cursor)?;
            for origin in table(cursor, UPPER, origin, &mut upper)? {
                for origin in table(cursor, LOWER, origin, &mut lower)? {
                    Mask::read(cursor, LEAF.places())?;
                    leaf_origins.push(origin);
                }
            }
        }
        for origin in leaf_origins {
            leaves.insert(origin, encoding.node(cursor, LEAF.places(), background)?);
        }
        Ok(Self { background, root_tiles, upper, lower, leaves })
    }

    /// The block that holds a voxel.
    pub fn block(&self, voxel: IVec3) -> Block<'_, N> {
        if let Some(values) = self.leaves.get(&LEAF.origin(voxel)) {
            return Block::Voxels(values);
        }
        let tile = |level: Level, nodes: &Nodes<N>| Some(nodes.get(&level.origin(voxel))?[level.place(voxel)]);
        let value = tile(LOWER, &self.lower).or_else(|| tile(UPPER, &self.upper));
        Block::Even(value.or_else(|| self.root_tiles.get(&UPPER.origin(voxel)).copied()).unwrap_or(self.background))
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
        let places = self.lower.iter().flat_map(|(&origin, values)| {
            values.iter().enumerate().map(move |(place, &value)| (LOWER.corner(origin, place), value))
        });
        places.filter(|(corner, value)| *value != self.background && !self.leaves.contains_key(&corner.to_array()))
    }
}

/// Every offset within a cube, with Z changing fastest.
pub fn cube(side: i32) -> impl Iterator<Item = IVec3> {
    (0..side * side * side).map(move |place| IVec3::new(place / (side * side), place / side % side, place % side))
}

fn root_origin(cursor: &mut Cursor) -> Result<[i32; 3]> {
    let origin = cursor.numbers(i32::from_le_bytes)?;
    let is_near = origin.iter().all(|coordinate| coordinate.unsigned_abs() <= MAX_COORDINATE);
    ensure!(is_near && UPPER.origin(origin.into()) == origin, CUT_SHORT);
    Ok(origin)
}
