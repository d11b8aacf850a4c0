//! Arithmetic on eight numbers at once. Traversal is written once against it, so every path rounds alike.

use std::ops::{Add, Mul, Sub};

use glam::Vec4;

/// The children of a node, and the triangles of a leaf.
pub const WIDTH: usize = 8;

/// Eight numbers in memory.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(32))]
pub struct LaneArray(pub [f32; WIDTH]);

/// An instruction set. Holding a value of it shows that the processor has it.
pub trait InstructionSet: Copy {
    type Lanes: Lanes;

    fn splat(self, value: f32) -> Self::Lanes;
    fn load(self, row: &LaneArray) -> Self::Lanes;

    /// Starts bringing an item into the cache, where the instruction set can.
    #[inline(always)]
    fn prefetch<T>(self, _items: &[T], _index: usize) {}
}

/// Eight numbers in registers.
pub trait Lanes: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    /// A bit for each lane that is not above the other's. NaN sets no bit.
    fn le_mask(self, other: Self) -> u32;
    fn store(self) -> LaneArray;
}

/// The instruction set that every processor has: SSE2, NEON or plain arithmetic, as glam chooses.
#[derive(Clone, Copy)]
pub struct Portable;

/// Eight lanes in two four-lane vectors.
#[derive(Clone, Copy)]
pub struct Vec4Pair(Vec4, Vec4);

impl InstructionSet for Portable {
    type Lanes = Vec4Pair;

    #[inline(always)]
    fn splat(self, value: f32) -> Vec4Pair {
        Vec4Pair(Vec4::splat(value), Vec4::splat(value))
    }

    #[inline(always)]
    fn load(self, row: &LaneArray) -> Vec4Pair {
        let [low, high] = bytemuck::cast(row.0);
        Vec4Pair(low, high)
    }
}

macro_rules! by_halves {
    ($method:ident) => {
        #[inline(always)]
        fn $method(self, other: Self) -> Self {
            Self(self.0.$method(other.0), self.1.$method(other.1))
        }
    };
}

impl Add for Vec4Pair {
    type Output = Self;
    by_halves!(add);
}

impl Sub for Vec4Pair {
    type Output = Self;
    by_halves!(sub);
}

impl Mul for Vec4Pair {
    type Output = Self;
    by_halves!(mul);
}

impl Lanes for Vec4Pair {
    by_halves!(min);
    by_halves!(max);

    #[inline(always)]
    fn le_mask(self, other: Self) -> u32 {
        self.0.cmple(other.0).bitmask() | self.1.cmple(other.1).bitmask() << 4
    }

    #[inline(always)]
    fn store(self) -> LaneArray {
        LaneArray(bytemuck::cast([self.0, self.1]))
    }
}

/// Clears the lowest set bit of a mask that has one, and gives its lane.
#[inline(always)]
pub fn take_lane(mask: &mut u32) -> usize {
    let lane = mask.trailing_zeros() as usize % WIDTH;
    *mask &= *mask - 1;
    lane
}
