//! Coverage masks: sets of pixels, with one bit for each.
//!
//! They are stored in blocks of 32 x 8 pixels, as in Hasselgren et al., "Masked Software Occlusion Culling" (2016). A
//! block is one vector, with a row in each lane.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{i32x8, u32x8};

/// Pixels across a query's picture.
pub const WIDTH: usize = 128;
/// Pixels down a query's picture.
pub const HEIGHT: usize = 72;

pub const BLOCK_WIDTH: usize = u32::BITS as usize;
pub const BLOCK_HEIGHT: usize = 8;
const BLOCKS_ACROSS: usize = WIDTH / BLOCK_WIDTH;
pub const BLOCK_COUNT: usize = BLOCKS_ACROSS * HEIGHT / BLOCK_HEIGHT;
/// The leftmost block of each band of rows.
const LEFT_BLOCKS: u64 = 0x1_1111_1111;

/// Some pixels of one block. Bit 0 of a row is its leftmost.
pub type Block<S> = u32x8<S>;

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(32))]
struct StoredBlock([u32; BLOCK_HEIGHT]);

/// In each of a block's rows, the pixels from a start up to an end, which are counted from the picture's left.
#[inline(always)]
pub fn spans_in<S: Simd>(block: usize, starts: i32x8<S>, ends: i32x8<S>) -> Block<S> {
    let left = (block % BLOCKS_ACROSS * BLOCK_WIDTH) as i32;
    pixels_from(starts - left) & !pixels_from(ends - left)
}

#[inline(always)]
fn pixels_from<S: Simd>(columns: i32x8<S>) -> Block<S> {
    // A shift by the whole width differs between processors, so such a lane has no bits to shift.
    columns.simd_lt(BLOCK_WIDTH as i32).to_vector().cast_unsigned() << columns.max(0).cast_unsigned()
}

#[inline(always)]
pub fn has_pixels<S: Simd>(block: Block<S>) -> bool {
    block.simd_eq(0).any_false()
}

/// The row at the top of a block.
#[inline(always)]
pub fn top_of(block: usize) -> usize {
    block / BLOCKS_ACROSS * BLOCK_HEIGHT
}

/// A set of blocks, which iterates over their indices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BlockSet(u64);

impl BlockSet {
    pub const EMPTY: Self = Self(0);

    #[inline(always)]
    pub fn contains(self, block: usize) -> bool {
        self.0 >> block & 1 == 1
    }

    #[inline(always)]
    pub fn insert_if(&mut self, condition: bool, block: usize) {
        self.0 |= u64::from(condition) << block;
    }

    /// The blocks that a rectangle of pixels touches.
    #[inline(always)]
    pub fn within(columns: Range<usize>, rows: Range<usize>) -> Self {
        let bits = |start: usize, end: usize| ((1u64 << end) - 1) & (u64::MAX << start);
        let across = bits(columns.start / BLOCK_WIDTH, columns.end.div_ceil(BLOCK_WIDTH));
        let down = bits(rows.start / BLOCK_HEIGHT * BLOCKS_ACROSS, rows.end.div_ceil(BLOCK_HEIGHT) * BLOCKS_ACROSS);
        Self((across * LEFT_BLOCKS) & down)
    }

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl Iterator for BlockSet {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let block = (self.0 != 0).then(|| self.0.trailing_zeros() as usize);
        self.0 &= self.0.wrapping_sub(1);
        block
    }
}

/// A set of pixels. Most sets span a few blocks, so the others are neither cleared nor read.
#[derive(Clone, Debug)]
pub struct Coverage {
    blocks: [StoredBlock; BLOCK_COUNT],
    /// The blocks that have pixels. The others are empty, whatever they hold.
    used: BlockSet,
}

impl Coverage {
    pub const EMPTY: Self = Self { blocks: [StoredBlock([0; BLOCK_HEIGHT]); BLOCK_COUNT], used: BlockSet::EMPTY };
    pub const FULL: Self =
        Self { blocks: [StoredBlock([u32::MAX; BLOCK_HEIGHT]); BLOCK_COUNT], used: BlockSet((1 << BLOCK_COUNT) - 1) };

    #[inline(always)]
    pub fn clear(&mut self) {
        self.used = BlockSet::EMPTY;
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.used.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.used == Self::FULL.used && self.blocks == Self::FULL.blocks
    }

    /// The blocks that have pixels.
    #[inline(always)]
    pub fn used(&self) -> BlockSet {
        self.used
    }

    /// One of the blocks of [`Self::used`].
    #[inline(always)]
    pub fn used_block<S: Simd>(&self, simd: S, block: usize) -> Block<S> {
        Block::load_array_ref(simd, &self.blocks[block].0)
    }

    /// The columns and then the rows around it, each as a start and an end.
    #[inline(always)]
    pub fn rectangle<S: Simd>(&self, simd: S) -> [i32; 4] {
        let mut rows = 0u128;
        let mut across = [Block::splat(simd, 0); BLOCKS_ACROSS];
        for block in self.used {
            let pixels = self.used_block(simd, block);
            rows |= u128::from(pixels.simd_ne(0).to_bitmask()) << top_of(block);
            across[block % BLOCKS_ACROSS] |= pixels;
        }
        let columns: u128 =
            bytemuck::cast(across.map(|pixels| pixels.to_array().into_iter().fold(0, |all, row| all | row)));
        let end = |bits: u128| u128::BITS - bits.leading_zeros();
        [columns.trailing_zeros(), end(columns), rows.trailing_zeros(), end(rows)].map(u32::cast_signed)
    }

    /// The index of each pixel, counted along the rows from the top left.
    pub fn pixels(&self) -> impl Iterator<Item = usize> {
        self.used.flat_map(move |block| {
            let first = top_of(block) * WIDTH + block % BLOCKS_ACROSS * BLOCK_WIDTH;
            let rows = self.blocks[block].0.into_iter().enumerate();
            rows.flat_map(move |(row, bits)| BlockSet(bits.into()).map(move |column| first + row * WIDTH + column))
        })
    }

    /// Adds pixels to a block, which may be none.
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, block: usize, pixels: Block<S>) {
        let old = self.used_block(simd, block) & 0u32.wrapping_sub(self.used.contains(block).into());
        self.blocks[block].0 = (old | pixels).to_array();
        self.used.insert_if(has_pixels(pixels), block);
    }

    /// Replaces a block with rows that have some pixel.
    #[inline(always)]
    pub fn set(&mut self, block: usize, rows: [u32; BLOCK_HEIGHT]) {
        self.blocks[block].0 = rows;
        self.used.insert_if(true, block);
    }

    #[inline(always)]
    pub fn add_all<S: Simd>(&mut self, simd: S, other: &Self) {
        for block in other.used {
            self.add(simd, block, other.used_block(simd, block));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_cleared_set_held_does_not_come_back() {
        fearless_simd::dispatch!(fearless_simd::Level::new(), simd => {
            let mut coverage = Coverage::FULL;
            coverage.clear();
            for (block, start, end) in [(3, 127, 200), (5, 1, 34), (9, 40, 35)] {
                let in_second_row = i32x8::load_array(simd, [0, end, 0, 0, 0, 0, 0, 0]);
                coverage.add(simd, block, spans_in(block, i32x8::splat(simd, start), in_second_row));
            }
            assert_eq!(Vec::from_iter(coverage.pixels()), [WIDTH + 127, 9 * WIDTH + 32, 9 * WIDTH + 33]);
            assert_eq!(coverage.rectangle(simd), [32, 128, 1, 10]);
        });
    }
}
