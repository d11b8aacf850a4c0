//! Floats in 16 bits, for images that are too large to hold in 32.

use bytemuck::{Pod, Zeroable};
use half::f16;

use crate::MAX_HALF_FLOAT;

const SIGN: u16 = 0x8000;
/// The first of the codes that IEEE 754 gives to infinity and NaN, and how many there are after it.
const FIRST_LARGE_CODE: u16 = 0x7c00;
const MAX_LARGE_STEP: u32 = 0x3ff;
/// The bits of 65536 as a 32-bit float, and the low bits of its mantissa that a large code drops.
const FIRST_LARGE_BITS: u32 = 0x4780_0000;
const DROPPED_BITS: u32 = 17;

/// A half float that is always finite. The codes that would not be hold values from 65536 to four billion, within a
/// percent, so that a sun keeps its light in the smaller levels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct HalfFloat(u16);

impl HalfFloat {
    /// NaN becomes zero and infinity the largest plain half float, as they do in 32 bits when a file is read.
    #[inline]
    pub fn new(value: f32) -> Self {
        let magnitude = value.abs();
        if magnitude <= MAX_HALF_FLOAT {
            return Self(f16::from_f32(value).to_bits());
        }
        if !value.is_finite() {
            return Self::new(if value.is_nan() { 0.0 } else { MAX_HALF_FLOAT.copysign(value) });
        }
        let step = (magnitude.to_bits() + (1 << (DROPPED_BITS - 1))).saturating_sub(FIRST_LARGE_BITS) >> DROPPED_BITS;
        Self(if value < 0.0 { SIGN } else { 0 } | FIRST_LARGE_CODE | step.min(MAX_LARGE_STEP) as u16)
    }

    #[inline]
    pub fn get(self) -> f32 {
        match (self.0 & !SIGN).checked_sub(FIRST_LARGE_CODE) {
            None => f16::from_bits(self.0).to_f32(),
            Some(step) => {
                f32::from_bits(u32::from(self.0 & SIGN) << 16 | (FIRST_LARGE_BITS + (u32::from(step) << DROPPED_BITS)))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_is_finite_and_comes_back_and_large_values_are_kept() {
        assert!((0..=u16::MAX).map(HalfFloat).all(|code| code.get().is_finite() && HalfFloat::new(code.get()) == code));
        for value in [0.1, -3.0, 65_510.0, 123_456.0, -3e9] {
            assert!((HalfFloat::new(value).get() / value - 1.0).abs() < 0.01, "{value}");
        }
        assert_eq!([f32::NAN, f32::NEG_INFINITY].map(|value| HalfFloat::new(value).get()), [0.0, -MAX_HALF_FLOAT]);
    }
}
