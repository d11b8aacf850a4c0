//! Rate-distortion optimisation: changes blocks so that they repeat bytes of the blocks before them, wherever the bits
//! that an LZ compressor then saves are worth the error. The idea is Geldreich's entropy reduction transform (bc7enc_rdo,
//! 2021); here the bytes that are not repeated are also fitted anew.

mod codecs;

use std::ops::Range;

use self::codecs::{Bc1, Bc4, Bc7, Codec, Eac, Etc2};
use super::strip::{Block, Strip, squared_error};
use crate::{Encoding, Format, Quality};

/// The rows of blocks that are optimised together. A block also tries those above it among them.
pub const BAND_ROWS: usize = 8;
/// What Zstandard spends on a byte that it cannot match, and on a match besides the bits of its distance.
const LITERAL_BITS: f32 = 7.5;
const MATCH_BITS: f32 = 9.0;
/// An error counts this many times in a flat block, where it would show as a step, and once from this standard
/// deviation up.
const MAX_SMOOTH_WEIGHT: f32 = 8.0;
const BUSY_DEVIATION: f32 = 12.0;

/// Some rows of blocks, with their texels.
struct Band<'a> {
    bytes: &'a mut [u8],
    texels: Vec<Block>,
    columns: usize,
    /// The blocks that each block tries before it, and again above it.
    window: usize,
    strength: f32,
    /// The alpha from which a texel passes its test, or else 255. No texel may cross it.
    alpha_limit: u8,
}

/// Optimises the blocks of up to [`BAND_ROWS`] strips. UASTC has an optimiser of its own.
pub fn optimise(encoding: &Encoding, strength: f32, strips: &[Strip], bytes: &mut [u8]) {
    let mut band = Band {
        bytes,
        texels: strips.iter().flat_map(Strip::blocks).collect(),
        columns: strips[0].width / 4,
        window: match encoding.quality {
            Quality::Fast => 4,
            Quality::Balanced => 16,
            Quality::Best => 64,
        },
        strength,
        alpha_limit: encoding.test_cutoff().unwrap_or(u8::MAX),
    };
    match encoding.format {
        Format::Bc1 => band.optimise(&Bc1 { is_in_bc3: false }, 0),
        Format::Bc3 => {
            band.optimise(&Bc4 { channel: 3 }, 0);
            band.optimise(&Bc1 { is_in_bc3: true }, 8);
        }
        Format::Bc4 => band.optimise(&Bc4 { channel: 0 }, 0),
        Format::Bc5 => {
            band.optimise(&Bc4 { channel: 0 }, 0);
            band.optimise(&Bc4 { channel: 1 }, 8);
        }
        Format::Bc7 => band.optimise(&Bc7, 0),
        Format::Etc2 if encoding.keeps_alpha() => {
            band.optimise(&Eac, 0);
            band.optimise(&Etc2, 8);
        }
        Format::Etc2 => band.optimise(&Etc2, 0),
        _ => {}
    }
}

impl Band<'_> {
    /// Optimises the `N` bytes at this offset in each block.
    fn optimise<const N: usize, C: Codec<N>>(&mut self, codec: &C, offset: usize) {
        let stride = self.bytes.len() / self.texels.len();
        let place = |block: usize| block * stride + offset..block * stride + offset + N;
        for (block, texels) in self.texels.iter().enumerate() {
            let read = |block: usize| -> [u8; N] { self.bytes[place(block)].as_chunks().0[0] };
            let own = read(block);
            let Some(decoded) = codec.decode(&own, texels) else { continue };
            let weight = smoothness_weight(texels, codec.channels()) / (self.strength * C::ERROR_PER_BIT);
            // Costs are in bits.
            let mut best = (error(texels, &decoded) * weight + N as f32 * LITERAL_BITS, own);
            for earlier in self.earlier_blocks(block) {
                let match_bits = MATCH_BITS + ((block - earlier) * stride).ilog2() as f32;
                codec.for_each_variant(&own, &read(earlier), texels, |variant, repeated_bytes| {
                    let bits = match_bits + (N - repeated_bytes) as f32 * LITERAL_BITS;
                    let Some(changed) = (bits < best.0).then(|| codec.decode(&variant, texels)).flatten() else {
                        return;
                    };
                    let cost = error(texels, &changed) * weight + bits;
                    if cost < best.0 && self.keeps_alpha(&decoded, &changed) {
                        best = (cost, variant);
                    }
                });
            }
            self.bytes[place(block)].copy_from_slice(&best.1);
        }
    }

    fn earlier_blocks(&self, block: usize) -> impl Iterator<Item = usize> + use<> {
        let before = block.saturating_sub(self.window)..block;
        let above = block
            .checked_sub(self.columns)
            .map(|above| above.saturating_sub(self.window / 2)..(above + self.window / 2).min(before.start));
        before.rev().chain(above.unwrap_or_default())
    }

    /// Whether what was opaque still is, what was clear too, and every texel is on the same side of the alpha test.
    fn keeps_alpha(&self, before: &Block, after: &Block) -> bool {
        before.iter().zip(after).all(|(&[.., before], &[.., after])| {
            let is_extreme = before == 0 || before == u8::MAX;
            if is_extreme { before == after } else { (before >= self.alpha_limit) == (after >= self.alpha_limit) }
        })
    }
}

#[inline]
fn error(texels: &Block, decoded: &Block) -> f32 {
    squared_error(texels, decoded) as f32
}

fn smoothness_weight(texels: &Block, channels: Range<usize>) -> f32 {
    let variance = |channel: usize| {
        let values = texels.map(|texel| f32::from(texel[channel]));
        let mean = values.iter().sum::<f32>() / 16.0;
        values.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / 16.0
    };
    let busy = (channels.map(variance).fold(0.0, f32::max).sqrt() / BUSY_DEVIATION).min(1.0);
    1.0 + (MAX_SMOOTH_WEIGHT - 1.0) * (1.0 - busy).powi(2)
}
