//! One channel as BC4 blocks, which are also BC3's alpha and each half of BC5.

use ctt_intel_texture_compressor::bc4;

use super::strip::Strip;
use crate::Quality;

/// How many insets are tried for each endpoint, at `balanced` and at `best` quality. The time grows with its square.
const BALANCED_INSETS: u8 = 1;
const BEST_INSETS: u8 = 6;
/// The first insets together span the block's range over this, which is about a third of a palette step.
const INSET_DIVISOR: u8 = 24;
/// More insets than this reach further into the range, in place of being finer.
const MAX_INSET_SUBDIVISIONS: u8 = 3;

pub fn encode(strip: &Strip, channel: usize, quality: Quality) -> Vec<u8> {
    let insets = match quality {
        Quality::Fast => return bc4::compress_blocks(&strip.map(|texel| [texel[channel]]).surface()),
        Quality::Balanced => BALANCED_INSETS,
        Quality::Best => BEST_INSETS,
    };
    strip.blocks().flat_map(|block| encode_block(&block.map(|texel| texel[channel]), insets)).collect()
}

/// Tries both modes, and endpoints moved up to `max_insets` steps into the values' range. 0 and 255 stay exact.
fn encode_block(values: &[u8; 16], max_insets: u8) -> [u8; 8] {
    let range = |keep: fn(&u8) -> bool| {
        values.iter().copied().filter(keep).fold((255, 0), |(low, high), value| (value.min(low), value.max(high)))
    };
    let (low, high) = range(|_| true);
    if low == high {
        return [low, low, 0, 0, 0, 0, 0, 0];
    }

    // Rising endpoints select the six-value mode, whose other two palette entries are 0 and 255.
    let (inner_low, inner_high) = range(|&value| value != 0 && value != 255);
    let rising = [inner_low.min(inner_high), inner_high];
    let mut best = (squared_error(values, rising), rising);

    // Falling endpoints select the eight-value mode.
    let step = ((high - low) / (INSET_DIVISOR * max_insets.min(MAX_INSET_SUBDIVISIONS))).max(1);
    let insets = |end: u8| (0..=if end == 0 || end == 255 { 0 } else { max_insets }).map(|count| count * step);
    for (up, down) in insets(low).flat_map(|up| insets(high).map(move |down| (up, down))) {
        let falling = [high.saturating_sub(down), low.saturating_add(up)];
        if falling[0] > falling[1] {
            best = best.min((squared_error(values, falling), falling));
        }
    }

    let (_, endpoints) = best;
    pack(values, endpoints)
}

/// The block with these endpoints, and the nearest palette entry for each value.
#[inline]
fn pack(values: &[u8; 16], endpoints: [u8; 2]) -> [u8; 8] {
    let palette = palette(endpoints);
    let nearest = |value: u8| {
        let errors_and_indices = (0..8).map(|index| u64::from(palette[index].abs_diff(value)) << 3 | index as u64);
        errors_and_indices.min().unwrap_or(0) & 7
    };
    let indices = values.iter().rev().fold(0, |bits, &value| bits << 3 | nearest(value));
    (indices << 16 | u64::from(u16::from_le_bytes(endpoints))).to_le_bytes()
}

fn palette([first, second]: [u8; 2]) -> [u8; 8] {
    let mix = |share: u16, total: u16| {
        ((u16::from(first) * (total - share) + u16::from(second) * share + total / 2) / total) as u8
    };
    if first > second {
        [0, 7, 1, 2, 3, 4, 5, 6].map(|share| mix(share, 7))
    } else {
        [first, second, mix(1, 5), mix(2, 5), mix(3, 5), mix(4, 5), 0, 255]
    }
}

fn squared_error(values: &[u8; 16], endpoints: [u8; 2]) -> u32 {
    let mut errors = [u8::MAX; 16];
    for entry in palette(endpoints) {
        for (error, value) in errors.iter_mut().zip(values) {
            *error = value.abs_diff(entry).min(*error);
        }
    }
    errors.iter().map(|&error| u32::from(error).pow(2)).sum()
}
