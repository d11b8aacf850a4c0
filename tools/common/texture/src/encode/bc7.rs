//! BC7, by bc7e. Flat blocks are written here, exactly, and opaque blocks are kept opaque.

use std::sync::LazyLock;

use ctt_bc7enc_rdo::bindings::bc7e_compress_block_params as Settings;
use ctt_bc7enc_rdo::{self as bc7e};

use super::strip::{Block, Strip, is_flat, squared_error};
use crate::{Quality, decode_level};

/// The weight of the second endpoint for each 4-bit index, in 64ths.
const MODE_6_WEIGHTS: [i32; 16] = [0, 4, 9, 13, 17, 21, 26, 30, 34, 38, 43, 47, 51, 55, 60, 64];
/// The weight for the 2-bit index 1, in 64ths.
const MODE_5_WEIGHT_1: i32 = 21;
/// Sixteen 2-bit indices that are all 1. The first is stored in one bit.
const MODE_5_INDICES_ALL_1: u128 = 0x2aaa_aaab;
/// Modes below this one have no alpha.
const FIRST_ALPHA_MODE: usize = 4;

// The layout of a mode 6 block, from its lowest bit: the mode, two endpoints for each of red, green, blue and alpha, a
// p-bit for each endpoint, and the indices.
const MODE_6_ENDPOINT_BITS: usize = 7;
const MODE_6_COLOUR_SHIFT: usize = 7;
const MODE_6_ALPHA_SHIFT: usize = 49;
const MODE_6_P_BIT_SHIFT: usize = 63;
const MODE_6_INDEX_SHIFT: usize = 65;

pub fn encode(strip: &Strip, quality: Quality, out: &mut [u8]) {
    let settings = match quality {
        Quality::Fast => bc7e::params_init_ultrafast(false),
        Quality::Balanced => bc7e::params_init_veryfast(false),
        Quality::Best => bc7e::params_init_slow(false),
    };
    let blocks: Vec<Block> = strip.blocks().collect();
    let mut stored: Vec<u128> = blocks.iter().map(|block| encode_flat_block(block[0])).collect();
    let varied: Vec<usize> = (0..blocks.len()).filter(|&index| !is_flat(&blocks[index])).collect();

    let mut made_opaque = Vec::new();
    for (index, bits) in compress(&blocks, &varied, &settings) {
        stored[index] = bits;
        if blocks[index].iter().all(|texel| texel[3] == 255) && !is_opaque(bits) {
            // The fastest settings use mode 6 alone for an opaque block.
            let in_mode_6 = || compress(&blocks, &[index], &bc7e::params_init_ultrafast(false))[0].1;
            stored[index] = make_mode_6_opaque(if mode(bits) == 6 { bits } else { in_mode_6() }, &blocks[index]);
            made_opaque.push(index);
        }
    }

    if quality == Quality::Best {
        let mut without_alpha = settings;
        without_alpha.m_opaque_settings.m_use_mode[FIRST_ALPHA_MODE..].fill(false);
        for (index, candidate) in compress(&blocks, &made_opaque, &without_alpha) {
            let error = |bits| squared_error(&blocks[index], &decode(bits));
            if is_opaque(candidate) && error(candidate) < error(stored[index]) {
                stored[index] = candidate;
            }
        }
    }

    for (bytes, bits) in out.as_chunks_mut().0.iter_mut().zip(stored) {
        *bytes = bits.to_le_bytes();
    }
}

/// Encodes the `chosen` blocks, and returns each with its index.
fn compress(blocks: &[Block], chosen: &[usize], settings: &Settings) -> Vec<(usize, u128)> {
    let texels: Vec<[u32; 16]> = chosen.iter().map(|&index| bytemuck::cast(blocks[index])).collect();
    let words = bc7e::compress_blocks_alloc(chosen.len(), texels.as_flattened(), settings);
    let encoded = words.chunks(2).map(|halves| u128::from(halves[0]) | u128::from(halves[1]) << 64);
    chosen.iter().copied().zip(encoded).collect()
}

fn decode(bits: u128) -> Block {
    decode_level::bc_block(&bits.to_le_bytes(), bcdec_rs::bc7)
}

/// A block starts with as many zero bits as the number of its mode.
fn mode(bits: u128) -> usize {
    bits.trailing_zeros() as usize
}

fn is_opaque(bits: u128) -> bool {
    match mode(bits) {
        ..FIRST_ALPHA_MODE => true,
        6 => (bits >> MODE_6_ALPHA_SHIFT) as u16 == u16::MAX,
        _ => decode(bits).iter().all(|texel| texel[3] == 255),
    }
}

fn interpolate(first: i32, second: i32, weight: i32) -> i32 {
    (first * (64 - weight) + second * weight + 32) >> 6
}

/// In mode 6 an endpoint's four channels share their lowest bit (the p-bit), so an even colour makes alpha 254. This
/// sets that bit, and moves each even channel up or down by one, whichever gives less error.
fn make_mode_6_opaque(bits: u128, block: &Block) -> u128 {
    // The first index is stored without its top bit, which is zero.
    let indices = (bits >> (MODE_6_INDEX_SHIFT + 3) << 4 | bits >> MODE_6_INDEX_SHIFT & 7) as u64;
    let weights: [i16; 16] = std::array::from_fn(|index| MODE_6_WEIGHTS[(indices >> (4 * index) & 15) as usize] as i16);
    let channels: [[i16; 16]; 3] =
        std::array::from_fn(|channel| std::array::from_fn(|index| block[index][channel].into()));

    // This keeps the indices, sets both alphas and both p-bits, and clears the colour endpoints.
    let mut opaque = (bits >> MODE_6_ALPHA_SHIFT | 0xffff) << MODE_6_ALPHA_SHIFT | 1 << 6;
    for (channel, values) in channels.iter().enumerate() {
        let shift = MODE_6_COLOUR_SHIFT + 2 * MODE_6_ENDPOINT_BITS * channel;
        let candidates = |end: usize| {
            let stored = (bits >> (shift + MODE_6_ENDPOINT_BITS * end) & 127) as i16;
            let was_even = bits >> (MODE_6_P_BIT_SHIFT + end) & 1 == 0;
            (stored - i16::from(was_even)).max(0)..stored + 1
        };
        let mut best = (i32::MAX, 0, 0);
        for first in candidates(0) {
            for second in candidates(1) {
                // This is `interpolate` of the two endpoints with their p-bits set, rearranged to fit 16-bit lanes.
                let start = (2 * first + 1) * 64 + 32;
                let span = 2 * (second - first);
                let error = |index: usize| i32::from(((start + span * weights[index]) >> 6) - values[index]);
                best = best.min(((0..16).map(|index| error(index) * error(index)).sum(), first, second));
            }
        }
        let (_, first, second) = best;
        opaque |= ((first | second << MODE_6_ENDPOINT_BITS) as u128) << shift;
    }
    opaque
}

/// Encodes one colour exactly, in mode 5: the value a third of the way between two 7-bit endpoints can be any byte.
fn encode_flat_block([red, green, blue, alpha]: [u8; 4]) -> u128 {
    static ENDPOINTS_BY_VALUE: LazyLock<[u16; 256]> = LazyLock::new(|| {
        let mut table = [0; 256];
        for endpoints in 0..1 << 14 {
            let [first, second] = [endpoints & 127, endpoints >> 7].map(|end| end << 1 | end >> 6);
            table[interpolate(first, second, MODE_5_WEIGHT_1) as usize] = endpoints as u16;
        }
        table
    });
    let [r, g, b] = [red, green, blue].map(|value| u128::from(ENDPOINTS_BY_VALUE[usize::from(value)]));
    // From the lowest bit: the mode, no rotation, two endpoints for each channel, and the colour indices.
    1 << 5 | r << 8 | g << 22 | b << 36 | (u128::from(alpha) * 0x101) << 50 | MODE_5_INDICES_ALL_1 << 66
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_flat_block_is_exact() {
        for value in 0..=255 {
            let colour = [value, 255 - value, value ^ 85, value ^ 7];
            assert_eq!(decode(encode_flat_block(colour)), [colour; 16]);
        }
    }
}
