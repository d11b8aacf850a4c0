//! For each kind of block, the variants of it that repeat some bytes of another.

use std::ops::Range;

use glam::{U8Vec4, Vec4};

use crate::decode_level::{bc_block, bc4_block, etc2_rgb_block, etc2_rgba_block};
use crate::encode::strip::Block;

/// The lengths of the starts and of the ends of a BC7 block that are tried from another of its mode.
const BC7_HEADS: [usize; 3] = [5, 8, 11];
const BC7_TAILS: [usize; 3] = [4, 6, 8];
/// The seven bits that start a block of BC7's mode 6, which has one line through RGBA and 16 steps along it.
const BC7_MODE_6: u8 = 0x40;
/// With a smaller determinant, all texels have one index, and no line can be fitted.
const MIN_DETERMINANT: f32 = 1e-3;

/// `N` bytes that hold some channels of a block.
pub trait Codec<const N: usize> {
    /// The squared error, summed over a block's texels and channels, that is given for one bit at a strength of one.
    /// A coarser format is given more, so that one strength costs each about as many decibels.
    const ERROR_PER_BIT: f32;

    fn channels(&self) -> Range<usize>;
    /// `texels` with those channels as the bytes have them, or `None` if the bytes must not be used.
    fn decode(&self, bytes: &[u8; N], texels: &Block) -> Option<Block>;
    /// Visits each variant of `own` for these texels, with the length of the run that it shares with `earlier`.
    fn for_each_variant(&self, own: &[u8; N], earlier: &[u8; N], texels: &Block, visit: impl FnMut([u8; N], usize));
}

pub struct Bc1 {
    pub is_in_bc3: bool,
}
pub struct Bc4 {
    pub channel: usize,
}
pub struct Bc7;
pub struct Etc2;
/// The alpha of ETC2.
pub struct Eac;

impl Codec<8> for Bc1 {
    const ERROR_PER_BIT: f32 = 40.0;

    fn channels(&self) -> Range<usize> {
        0..3
    }

    #[inline]
    fn decode(&self, bytes: &[u8; 8], texels: &Block) -> Option<Block> {
        let decoded = bc_block(bytes, bcdec_rs::bc1);
        if self.is_in_bc3 {
            // Some GPUs read a block of three colours in BC3 as in BC1, and others do not.
            return (has_four_colours(bytes) || bytes[4..] == [0; 4]).then(|| merge(texels, &decoded, 0..3));
        }
        // A clear texel has no colour to be wrong about.
        Some(std::array::from_fn(|texel| {
            let [red, green, blue, _] = if decoded[texel][3] == 0 { texels[texel] } else { decoded[texel] };
            [red, green, blue, decoded[texel][3]]
        }))
    }

    #[inline]
    fn for_each_variant(&self, _: &[u8; 8], earlier: &[u8; 8], texels: &Block, mut visit: impl FnMut([u8; 8], usize)) {
        visit(*earlier, 8);
        if !has_four_colours(earlier) {
            return;
        }
        // The first row of this block shows the four colours in the order of their indices.
        let palette = bc_block(&splice(&[0b1110_0100; 8], earlier, 0..4), bcdec_rs::bc1);
        let ends = [palette[0], palette[1]].map(|colour| to_vector(colour).with_w(0.0));
        let indices = nearest_steps(texels, ends, 3).map(|step| [0, 2, 3, 1][step]);
        visit(splice(earlier, &((pack(indices, 2) as u64) << 32).to_le_bytes(), 4..8), 4);

        let indices = u64::from_le_bytes(*earlier) >> 32;
        let weights =
            std::array::from_fn(|texel| [0.0, 1.0, 1.0 / 3.0, 2.0 / 3.0][(indices >> (2 * texel) & 3) as usize]);
        if let Some(ends) = fit_line(texels, weights) {
            let [first, second] = ends.map(|end| {
                let [red, green, blue, _] =
                    (end * Vec4::new(31.0, 63.0, 31.0, 0.0) / 255.0 + 0.5).as_u64vec4().to_array();
                red << 11 | green << 5 | blue
            });
            visit((first | second << 16 | indices << 32).to_le_bytes(), 4);
        }
    }
}

fn has_four_colours(bytes: &[u8; 8]) -> bool {
    u16::from_le_bytes([bytes[0], bytes[1]]) > u16::from_le_bytes([bytes[2], bytes[3]])
}

impl Codec<8> for Bc4 {
    const ERROR_PER_BIT: f32 = 8.0;

    fn channels(&self) -> Range<usize> {
        self.channel..self.channel + 1
    }

    #[inline]
    fn decode(&self, bytes: &[u8; 8], texels: &Block) -> Option<Block> {
        let mut decoded = *texels;
        decoded.iter_mut().zip(bc4_block(bytes, false)).for_each(|(texel, value)| texel[self.channel] = value);
        Some(decoded)
    }

    #[inline]
    fn for_each_variant(
        &self,
        own: &[u8; 8],
        earlier: &[u8; 8],
        texels: &Block,
        mut visit: impl FnMut([u8; 8], usize),
    ) {
        visit(*earlier, 8);
        // Three bytes hold the indices of half the texels.
        visit(splice(own, earlier, 2..5), 3);
        visit(splice(own, earlier, 5..8), 3);
        let indices = u64::from_le_bytes(*earlier) >> 16;
        let weight = |texel: usize| f32::from([0u8, 7, 1, 2, 3, 4, 5, 6][(indices >> (3 * texel) & 7) as usize]) / 7.0;
        if let Some(ends) = fit_line(texels, std::array::from_fn(weight)) {
            let [first, second] = ends.map(|end| (end[self.channel] + 0.5) as u64);
            visit((first | second << 8 | indices << 16).to_le_bytes(), 6);
        }
    }
}

impl Codec<16> for Bc7 {
    const ERROR_PER_BIT: f32 = 8.0;

    fn channels(&self) -> Range<usize> {
        0..4
    }

    #[inline]
    fn decode(&self, bytes: &[u8; 16], _: &Block) -> Option<Block> {
        Some(bc_block(bytes, bcdec_rs::bc7))
    }

    #[inline]
    fn for_each_variant(
        &self,
        own: &[u8; 16],
        earlier: &[u8; 16],
        texels: &Block,
        mut visit: impl FnMut([u8; 16], usize),
    ) {
        visit(*earlier, 16);
        // The lowest bit that is set gives the mode.
        if own[0].trailing_zeros() == earlier[0].trailing_zeros() {
            BC7_HEADS.into_iter().for_each(|length| visit(splice(own, earlier, 0..length), length));
            BC7_TAILS.into_iter().for_each(|length| visit(splice(own, earlier, 16 - length..16), length));
        }
        if earlier[0] & 0x7f == BC7_MODE_6 {
            visit(with_mode_6_ends(earlier, texels), 8);
            with_mode_6_indices(earlier, texels).into_iter().for_each(|variant| visit(variant, 8));
        }
    }
}

/// Where the seven high bits of one channel of one end lie in a block of mode 6. The ends' low bits are 63 and 64.
fn mode_6_shift(end: usize, channel: usize) -> usize {
    7 * (1 + 2 * channel + end)
}

/// The block of mode 6 that has the ends of `earlier`, and the best indices for them.
fn with_mode_6_ends(earlier: &[u8; 16], texels: &Block) -> [u8; 16] {
    let bits = u128::from_le_bytes(*earlier);
    let value = |end: usize, channel: usize| (bits >> mode_6_shift(end, channel) << 1 | bits >> (63 + end) & 1) as u8;
    let ends = [0, 1].map(|end| to_vector(std::array::from_fn(|channel| value(end, channel))));
    let indices = pack(nearest_steps(texels, ends, 15), 4);
    // The first index has only three bits, which lie above the second end's low bit.
    let first = (indices & 15).min(7) << 1;
    (bits & ((1 << 65) - 1) | (indices & !15 | first) << 64).to_le_bytes()
}

/// The block of mode 6 that has the indices of `earlier`, and the best ends for them.
fn with_mode_6_indices(earlier: &[u8; 16], texels: &Block) -> Option<[u8; 16]> {
    let kept = u128::from_le_bytes(*earlier) >> 64;
    let index = |texel: usize| if texel == 0 { kept >> 1 & 7 } else { kept >> (4 * texel) & 15 };
    let ends = fit_line(texels, std::array::from_fn(|texel| f32::from(index(texel) as u8) / 15.0))?;
    // An end is opaque only if its low bit is set. That of the second is among the bytes that are kept.
    let low_bits = [u8::from(ends[0].w > 127.0), (kept & 1) as u8];
    let mut bits = u128::from(BC7_MODE_6) | u128::from(low_bits[0]) << 63 | kept << 64;
    for (end, channel) in (0..2).flat_map(|end| (0..4).map(move |channel| (end, channel))) {
        let high = ((ends[end][channel] - f32::from(low_bits[end])) * 0.5 + 0.5) as u8;
        bits |= u128::from(high.min(127)) << mode_6_shift(end, channel);
    }
    Some(bits.to_le_bytes())
}

impl Codec<8> for Etc2 {
    const ERROR_PER_BIT: f32 = 40.0;

    fn channels(&self) -> Range<usize> {
        0..3
    }

    #[inline]
    fn decode(&self, bytes: &[u8; 8], texels: &Block) -> Option<Block> {
        Some(merge(texels, &etc2_rgb_block(bytes), 0..3))
    }

    #[inline]
    fn for_each_variant(&self, own: &[u8; 8], earlier: &[u8; 8], _: &Block, mut visit: impl FnMut([u8; 8], usize)) {
        // The whole block, its colours with and without their tables, and its indices.
        for run in [0..8, 0..4, 0..3, 4..8] {
            visit(splice(own, earlier, run.clone()), run.len());
        }
    }
}

impl Codec<8> for Eac {
    const ERROR_PER_BIT: f32 = 8.0;

    fn channels(&self) -> Range<usize> {
        3..4
    }

    #[inline]
    fn decode(&self, bytes: &[u8; 8], texels: &Block) -> Option<Block> {
        Some(merge(texels, &etc2_rgba_block([*bytes, [0; 8]].as_flattened()), 3..4))
    }

    #[inline]
    fn for_each_variant(&self, own: &[u8; 8], earlier: &[u8; 8], _: &Block, mut visit: impl FnMut([u8; 8], usize)) {
        // The whole block, all but its base value, its indices, and each half of those.
        for run in [0..8, 1..8, 2..8, 2..5, 5..8] {
            visit(splice(own, earlier, run.clone()), run.len());
        }
    }
}

/// `own` with a run of the bytes of `other`.
#[inline]
fn splice<const N: usize>(own: &[u8; N], other: &[u8; N], run: Range<usize>) -> [u8; N] {
    std::array::from_fn(|byte| if run.contains(&byte) { other[byte] } else { own[byte] })
}

/// `texels` with some channels of `other`.
#[inline]
fn merge(texels: &Block, other: &Block, channels: Range<usize>) -> Block {
    std::array::from_fn(|texel| splice(&texels[texel], &other[texel], channels.clone()))
}

#[inline]
fn to_vector(texel: [u8; 4]) -> Vec4 {
    U8Vec4::from(texel).as_vec4()
}

/// The first index goes in the lowest bits.
#[inline]
fn pack(indices: [usize; 16], bits: usize) -> u128 {
    indices.into_iter().rev().fold(0, |packed, index| packed << bits | index as u128)
}

/// For each texel, the nearest of the even steps from one end, which is step zero, to the other.
#[inline]
fn nearest_steps(texels: &Block, [first, last]: [Vec4; 2], last_step: u8) -> [usize; 16] {
    let direction = (last - first) * f32::from(last_step) / first.distance_squared(last).max(1.0);
    texels.map(|texel| usize::from((((to_vector(texel) - first).dot(direction) + 0.5) as u8).min(last_step)))
}

/// The two ends between which these weights come nearest to the texels, by least squares.
#[inline]
fn fit_line(texels: &Block, weights: [f32; 16]) -> Option<[Vec4; 2]> {
    let sum: f32 = weights.iter().sum();
    let determinant = 16.0 * weights.iter().map(|weight| weight * weight).sum::<f32>() - sum * sum;
    let total: Vec4 = texels.iter().map(|&texel| to_vector(texel)).sum();
    let weighted: Vec4 = texels.iter().zip(weights).map(|(&texel, weight)| to_vector(texel) * weight).sum();
    let slope = (weighted * 16.0 - total * sum) / determinant;
    let first = (total - slope * sum) / 16.0;
    (determinant > MIN_DETERMINANT).then(|| [first, first + slope].map(|end| end.clamp(Vec4::ZERO, Vec4::splat(255.0))))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each refit of a block to its own texels must find that block again, or one as good.
    fn assert_refits<const N: usize>(codec: &impl Codec<N>, block: [u8; N], variants: usize) {
        let texels = codec.decode(&block, &[[255; 4]; 16]).unwrap();
        let mut count = 0;
        codec.for_each_variant(&block, &block, &texels, |variant, _| {
            let decoded = codec.decode(&variant, &texels).unwrap();
            assert!(
                decoded.as_flattened().iter().zip(texels.as_flattened()).all(|(a, b)| a.abs_diff(*b) <= 2),
                "{count}"
            );
            count += 1;
        });
        assert_eq!(count, variants);
    }

    #[test]
    fn a_block_that_is_fitted_to_its_own_ends_or_indices_stays_as_it_is() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50 {
            let mut indices = || random.u64(..) << 32;
            assert_refits(&Bc1 { is_in_bc3: false }, (0x18c3_e71c | indices()).to_le_bytes(), 3);
            assert_refits(&Bc4 { channel: 1 }, (0x20e0 | indices()).to_le_bytes(), 4);
            assert_refits(&Bc7, (random.u128(..) << 7 | u128::from(BC7_MODE_6)).to_le_bytes(), 9);
        }
    }
}
