//! All the memory that a query needs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::IVec3;

use crate::aabb::Aabb;
use crate::coverage::Coverage;
use crate::masks::{BlockPool, CellMask};
use crate::{TilePlace, Tome, Visible};

/// In place of an index: the cell has not been reached, or the object not been listed.
pub const NO_INDEX: u32 = u32::MAX;

/// One thread's memory for queries of one tome. A query allocates nothing.
#[derive(Debug)]
pub struct Scratch {
    tome_checksum: u32,
    /// The first `reached_count` are in use.
    pub(crate) reached: Vec<ReachedCell>,
    pub(crate) reached_count: usize,
    pub(crate) pool: BlockPool,
    /// For each cell of the tome and then each slot, its index in `reached`.
    pub(crate) reached_index: Vec<u32>,
    /// The cells with pending pixels. The high half of each entry orders it by distance, and the low half is its index
    /// in `reached`.
    pub(crate) queue: BinaryHeap<Reverse<u64>>,
    /// Pixels that reach a cell for which `reached` has no room.
    pub(crate) overflow: Coverage,
    /// Pixels that start where no cell is known.
    pub(crate) unknown: Coverage,
    /// Pixels that leave the grid.
    pub(crate) escaped: Coverage,
    pub(crate) visible: Vec<Visible>,
    /// For each object, its index in `visible`.
    pub(crate) visible_index: Vec<u32>,
}

/// A cell that some pixels reach. A tile that is absent or not loaded is one open cell.
#[derive(Clone, Debug)]
pub(crate) struct ReachedCell {
    /// Its index in `reached_index`.
    pub key: u32,
    /// The slot and the place of its tile.
    pub slot: u32,
    pub place: TilePlace,
    /// Its index in that tile; `None` for an open cell.
    pub cell: Option<u16>,
    /// Its box, grown as a portal is.
    pub bounds: Aabb,
    pub mask: CellMask,
}

impl ReachedCell {
    const UNUSED: Self = Self {
        key: 0,
        slot: 0,
        place: TilePlace { level: 0, coords: IVec3::ZERO },
        cell: None,
        bounds: Aabb::ZERO,
        mask: CellMask::EMPTY,
    };
}

impl Scratch {
    /// Enough for a view across a square kilometre of city.
    pub const DEFAULT_CELLS: usize = 4096;

    /// Memory for views that reach up to `cells` cells, at 2.5 kB each. A view that reaches more uses the nearest, and
    /// nothing beyond those hides anything, so fewer cells also bound a query's time.
    pub fn new(tome: &Tome, cells: usize) -> Self {
        let capacity = cells.min(key_count(tome));
        Self {
            tome_checksum: tome.checksum,
            reached: vec![ReachedCell::UNUSED; capacity],
            reached_count: 0,
            pool: BlockPool::new(capacity),
            reached_index: vec![NO_INDEX; key_count(tome)],
            queue: BinaryHeap::with_capacity(capacity),
            overflow: Coverage::EMPTY,
            unknown: Coverage::EMPTY,
            escaped: Coverage::EMPTY,
            visible: Vec::with_capacity(tome.object_count()),
            visible_index: vec![NO_INDEX; tome.object_count()],
        }
    }

    /// Whether it was made for this tome.
    pub(crate) fn fits(&self, tome: &Tome) -> bool {
        self.tome_checksum == tome.checksum
            && self.reached_index.len() == key_count(tome)
            && self.visible_index.len() == tome.object_count()
    }

    /// Undoes the last query, in a time that depends on what it reached and not on the size of the tome.
    pub(crate) fn reset(&mut self) {
        for reached in &self.reached[..self.reached_count] {
            self.reached_index[reached.key as usize] = NO_INDEX;
        }
        for visible in self.visible.drain(..) {
            self.visible_index[visible.index as usize] = NO_INDEX;
        }
        self.reached_count = 0;
        self.pool.clear();
        self.queue.clear();
        self.overflow.clear();
        self.unknown.clear();
        self.escaped.clear();
    }
}

/// One for each cell, and one for each slot, which may be an open cell.
fn key_count(tome: &Tome) -> usize {
    tome.cell_count as usize + tome.slot_count()
}
