//! All the memory that a query needs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::IVec3;

use crate::coverage::Coverage;
use crate::view::Cuboid;
use crate::{Tome, Visible};

pub const UNSEEN: u32 = u32::MAX;

/// One thread's memory for queries of one tome. A query allocates nothing.
#[derive(Debug)]
pub struct Scratch {
    pub(crate) tome_checksum: u32,
    /// The first `reached_count` are in use.
    pub(crate) reached: Vec<Reached>,
    pub(crate) reached_count: usize,
    /// For each cell of the tome and then each slot, its place in `reached`.
    pub(crate) place_of_cell: Vec<u32>,
    /// The bits of a distance, then a place in `reached`.
    pub(crate) queue: BinaryHeap<Reverse<u64>>,
    /// Pixels that found no room in `reached`.
    pub(crate) overflow: Coverage,
    /// Pixels that reach a tile that is not loaded.
    pub(crate) unloaded: Coverage,
    /// Pixels that leave the grid.
    pub(crate) escaped: Coverage,
    pub(crate) visible: Vec<Visible>,
    /// For each object, its place in `visible`.
    pub(crate) place_of_object: Vec<u32>,
}

/// A cell that some pixels reach. A tile that is missing is one open cell.
#[derive(Clone, Debug)]
pub(crate) struct Reached {
    /// Its index in `place_of_cell`.
    pub key: u32,
    pub slot: u32,
    pub place: IVec3,
    /// `None` for an open cell.
    pub cell: Option<u16>,
    /// Grown.
    pub cuboid: Cuboid,
    pub coverage: Coverage,
    /// The pixels that it has not yet passed on. It is queued exactly while there are some.
    pub fresh: Coverage,
}

impl Scratch {
    /// Enough for a view across a square kilometre of city.
    pub const DEFAULT_CELLS: usize = 4096;

    /// Memory for views that reach up to `cells` cells, at 2.5 kB each. Beyond the nearest so many, nothing hides
    /// anything, so fewer cells also bound a query's time.
    pub fn new(tome: &Tome, cells: usize) -> Self {
        let keys = tome.cell_count as usize + tome.slot_count();
        let cuboid = Cuboid { low: Default::default(), high: Default::default() };
        let (coverage, fresh) = (Coverage::EMPTY, Coverage::EMPTY);
        let unused = Reached { key: 0, slot: 0, place: IVec3::ZERO, cell: None, cuboid, coverage, fresh };
        Self {
            tome_checksum: tome.checksum,
            reached: vec![unused; cells.min(keys)],
            reached_count: 0,
            place_of_cell: vec![UNSEEN; keys],
            queue: BinaryHeap::with_capacity(cells.min(keys)),
            overflow: Coverage::EMPTY,
            unloaded: Coverage::EMPTY,
            escaped: Coverage::EMPTY,
            visible: Vec::with_capacity(tome.object_count()),
            place_of_object: vec![UNSEEN; tome.object_count()],
        }
    }

    pub(crate) fn fits(&self, tome: &Tome) -> bool {
        let sizes = (tome.cell_count as usize + tome.slot_count(), tome.object_count());
        self.tome_checksum == tome.checksum && (self.place_of_cell.len(), self.place_of_object.len()) == sizes
    }

    /// Costs as much as the last query reached, not as much as the tome holds.
    pub(crate) fn reset(&mut self) {
        self.reached[..self.reached_count].iter().for_each(|reached| self.place_of_cell[reached.key as usize] = UNSEEN);
        self.visible.drain(..).for_each(|visible| self.place_of_object[visible.index as usize] = UNSEEN);
        self.reached_count = 0;
        self.queue.clear();
        self.overflow.clear();
        self.unloaded.clear();
        self.escaped.clear();
    }
}
