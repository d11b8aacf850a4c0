//! Eight lanes in one AVX2 register. Fused multiply-add is left out, since it would round differently.
#![allow(unsafe_code, reason = "vector instructions chosen at run time")]

use std::arch::x86_64::*;
use std::ops::{Add, Mul, Sub};

use super::Hit;
use super::lanes::{InstructionSet, LaneArray, Lanes};
use super::traverse::{self, PreparedRay};
use super::tree::Bvh;

const CACHE_LINE_BYTES: usize = 64;

/// A token that can be constructed only on a processor with AVX2 and BMI1.
#[derive(Clone, Copy)]
pub struct Avx2(());

/// Eight lanes. Only an [`Avx2`] can construct one.
#[derive(Clone, Copy)]
pub struct Register(__m256);

impl Avx2 {
    pub fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1")).then_some(Self(()))
    }

    #[inline]
    pub fn trace<const ANY_HIT: bool>(
        self,
        tree: &Bvh,
        ray: &PreparedRay,
        accept: impl FnMut(&Hit) -> bool,
    ) -> Option<Hit> {
        // SAFETY: `self` exists, so the processor has these instructions.
        unsafe { self.trace_enabled::<ANY_HIT>(tree, ray, accept) }
    }

    #[target_feature(enable = "avx2,bmi1")]
    fn trace_enabled<const ANY_HIT: bool>(
        self,
        tree: &Bvh,
        ray: &PreparedRay,
        accept: impl FnMut(&Hit) -> bool,
    ) -> Option<Hit> {
        traverse::trace::<_, ANY_HIT>(self, tree, ray, accept)
    }
}

impl InstructionSet for Avx2 {
    type Lanes = Register;

    #[inline(always)]
    fn splat(self, value: f32) -> Register {
        // SAFETY: `self` exists, so the processor has AVX2.
        Register(unsafe { _mm256_set1_ps(value) })
    }

    #[inline(always)]
    fn load(self, row: &LaneArray) -> Register {
        // SAFETY: the processor has AVX2, and a row is eight floats aligned to 32 bytes.
        Register(unsafe { _mm256_load_ps(row.0.as_ptr()) })
    }

    #[inline(always)]
    fn prefetch<T>(self, items: &[T], index: usize) {
        let item = items.as_ptr().wrapping_add(index).cast::<i8>();
        for line in 0..size_of::<T>().div_ceil(CACHE_LINE_BYTES) {
            // SAFETY: every x86-64 processor has this instruction, and it faults at no address.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(item.wrapping_add(line * CACHE_LINE_BYTES)) }
        }
    }
}

macro_rules! by_intrinsic {
    ($method:ident, $intrinsic:ident) => {
        #[inline(always)]
        fn $method(self, other: Self) -> Self {
            // SAFETY: a register exists, so the processor has AVX2.
            Self(unsafe { $intrinsic(self.0, other.0) })
        }
    };
}

impl Add for Register {
    type Output = Self;
    by_intrinsic!(add, _mm256_add_ps);
}

impl Sub for Register {
    type Output = Self;
    by_intrinsic!(sub, _mm256_sub_ps);
}

impl Mul for Register {
    type Output = Self;
    by_intrinsic!(mul, _mm256_mul_ps);
}

impl Lanes for Register {
    by_intrinsic!(min, _mm256_min_ps);
    by_intrinsic!(max, _mm256_max_ps);

    #[inline(always)]
    fn le_mask(self, other: Self) -> u32 {
        // SAFETY: a register exists, so the processor has AVX2.
        unsafe { _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_LE_OQ>(self.0, other.0)) }.cast_unsigned()
    }

    #[inline(always)]
    fn store(self) -> LaneArray {
        LaneArray(bytemuck::cast(self.0))
    }
}
