//! Arithmetic on eight numbers at once. Traversal is written once against it, so every path rounds alike.

use std::ops::{Add, Mul, Sub};

use glam::Vec4;

/// The children of a node, and the triangles of a leaf.
pub const WIDTH: usize = 8;

/// Eight numbers in memory.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(32))]
pub struct Row(pub [f32; WIDTH]);

/// An instruction set. Holding a value of it shows that the processor has it.
pub trait Instructions: Copy {
    type Lanes: Lanes;

    fn splat(self, value: f32) -> Self::Lanes;
    fn load(self, row: &Row) -> Self::Lanes;

    /// Starts bringing an item into the cache, where the instruction set can.
    #[inline(always)]
    fn prefetch<T>(self, _items: &[T], _index: usize) {}
}

/// Eight numbers in registers.
pub trait Lanes: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    /// A bit for each lane that is not above the other's. NaN sets no bit.
    fn at_most(self, other: Self) -> u32;
    fn store(self) -> Row;
}

/// What every processor has: SSE2, NEON or plain arithmetic, as glam chooses.
#[derive(Clone, Copy)]
pub struct Portable;

#[derive(Clone, Copy)]
pub struct Halves(Vec4, Vec4);

impl Instructions for Portable {
    type Lanes = Halves;

    #[inline(always)]
    fn splat(self, value: f32) -> Halves {
        Halves(Vec4::splat(value), Vec4::splat(value))
    }

    #[inline(always)]
    fn load(self, row: &Row) -> Halves {
        let [low, high] = bytemuck::cast(row.0);
        Halves(low, high)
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

impl Add for Halves {
    type Output = Self;
    by_halves!(add);
}

impl Sub for Halves {
    type Output = Self;
    by_halves!(sub);
}

impl Mul for Halves {
    type Output = Self;
    by_halves!(mul);
}

impl Lanes for Halves {
    by_halves!(min);
    by_halves!(max);

    #[inline(always)]
    fn at_most(self, other: Self) -> u32 {
        self.0.cmple(other.0).bitmask() | self.1.cmple(other.1).bitmask() << 4
    }

    #[inline(always)]
    fn store(self) -> Row {
        Row(bytemuck::cast([self.0, self.1]))
    }
}

/// Clears the lowest set bit of a mask that has one, and gives its lane.
#[inline(always)]
pub fn take_lane(mask: &mut u32) -> usize {
    let lane = mask.trailing_zeros() as usize % WIDTH;
    *mask &= *mask - 1;
    lane
}
