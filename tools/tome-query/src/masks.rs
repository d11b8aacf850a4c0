//! The pixels of the cells that a query reaches. Most cells get a few blocks, so those are taken from one pool as they are
//! needed, which keeps a query's memory in the processor's cache.

use fearless_simd::prelude::*;

use crate::coverage::{BLOCK_COUNT, BLOCK_HEIGHT, Block, BlockSet, Coverage, has_pixels};
use crate::view::PixelSink;

/// One block of a cell, in one cache line.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
struct PooledBlock {
    /// Every pixel that has reached the cell.
    reached: [u32; BLOCK_HEIGHT],
    /// Those that it has not yet passed on.
    pending: [u32; BLOCK_HEIGHT],
}

#[derive(Debug)]
pub struct BlockPool {
    /// The first stays empty, and stands for every block that a cell does not have.
    blocks: Vec<PooledBlock>,
    used_count: u32,
}

/// Where one cell's blocks are in the pool.
#[derive(Clone, Debug)]
pub struct CellMask {
    used: BlockSet,
    /// The cell is queued exactly while there are some.
    pending: BlockSet,
    /// Only those of the used blocks mean anything.
    indices: [u32; BLOCK_COUNT],
}

/// A cell that is given pixels.
pub struct MaskSink<'a> {
    pub mask: &'a mut CellMask,
    pub pool: &'a mut BlockPool,
}

impl BlockPool {
    /// With room for every block of so many cells.
    pub fn new(cells: usize) -> Self {
        // Beside the empty block, one more takes the writes that add no pixel.
        Self { blocks: vec![PooledBlock::default(); cells * BLOCK_COUNT + 2], used_count: 1 }
    }

    pub fn clear(&mut self) {
        self.used_count = 1;
    }

    /// Takes back the blocks of the cell that was last given some, if it had none before.
    pub fn release(&mut self, mask: &CellMask) {
        self.used_count -= mask.used.count() as u32;
    }
}

impl CellMask {
    pub const EMPTY: Self = Self { used: BlockSet::EMPTY, pending: BlockSet::EMPTY, indices: [0; BLOCK_COUNT] };

    #[inline(always)]
    pub fn clear(&mut self) {
        self.used = BlockSet::EMPTY;
        self.pending = BlockSet::EMPTY;
    }

    #[inline(always)]
    pub fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    /// Replaces some pixels with those that it has not yet passed on.
    #[inline(always)]
    pub fn take_pending(&mut self, pool: &mut BlockPool, pixels: &mut Coverage) {
        pixels.clear();
        for block in std::mem::replace(&mut self.pending, BlockSet::EMPTY) {
            pixels.set(block, std::mem::take(&mut pool.blocks[self.indices[block] as usize].pending));
        }
    }

    /// Every pixel that has reached it.
    pub fn coverage(&self, pool: &BlockPool) -> Coverage {
        let mut pixels = Coverage::EMPTY;
        for block in self.used {
            pixels.set(block, pool.blocks[self.indices[block] as usize].reached);
        }
        pixels
    }

    #[inline(always)]
    fn index_of(&self, block: usize) -> u32 {
        self.indices[block] * u32::from(self.used.contains(block))
    }
}

/// Whether a block gains pixels is hard to predict, so nothing here branches on it.
impl<S: Simd> PixelSink<S> for MaskSink<'_> {
    #[inline(always)]
    fn wanted(&self, simd: S, block: usize, pixels: Block<S>) -> Block<S> {
        pixels & !Block::load_array_ref(simd, &self.pool.blocks[self.mask.index_of(block) as usize].reached)
    }

    #[inline(always)]
    fn take(&mut self, simd: S, block: usize, pixels: Block<S>) -> bool {
        let Self { mask, pool } = self;
        let old_index = mask.index_of(block);
        let old = &pool.blocks[old_index as usize];
        let is_new = old_index == 0;
        let index = std::hint::select_unpredictable(is_new, pool.used_count, old_index);
        pool.blocks[index as usize] = PooledBlock {
            reached: (Block::load_array_ref(simd, &old.reached) | pixels).to_array(),
            pending: (Block::load_array_ref(simd, &old.pending) | pixels).to_array(),
        };
        let has_gained = has_pixels(pixels);
        mask.indices[block] = index;
        mask.used.insert_if(has_gained, block);
        mask.pending.insert_if(has_gained, block);
        pool.used_count += u32::from(is_new & has_gained);
        false
    }
}
