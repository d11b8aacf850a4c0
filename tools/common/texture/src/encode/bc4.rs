//! One channel as BC4 blocks, which are also BC3's alpha and each half of BC5.

use ctt_intel_texture_compressor::bc4;

use super::strip::Strip;
use crate::Quality;

pub fn encode(strip: &Strip, channel: usize, quality: Quality) -> Vec<u8> {
    let reach = match quality {
        Quality::Fast => return bc4::compress_blocks(&strip.map(|texel| [texel[channel]]).surface()),
        Quality::Balanced => 1,
        Quality::Best => 6,
    };
    strip.blocks().flat_map(|block| search(&block.map(|texel| texel[channel]), reach)).collect()
}

/// Tries ends up to `reach` steps inside the values' range, in both modes. 0 and 255 always stay exact.
fn search(values: &[u8; 16], reach: u8) -> [u8; 8] {
    let range = |keep: fn(&u8) -> bool| {
        values.iter().copied().filter(keep).fold((255, 0), |(low, high), value| (value.min(low), value.max(high)))
    };
    let (low, high) = range(|_| true);
    if low == high {
        return [low, low, 0, 0, 0, 0, 0, 0];
    }
    // With the ends in rising order there are two steps fewer between them, but 0 and 255 come free.
    let (inner_low, inner_high) = range(|&value| value != 0 && value != 255);
    let rising = [inner_low.min(inner_high), inner_high];
    let mut best = (error(values, rising), rising);
    let step = ((high - low) / (24 * reach.min(3))).max(1);
    let insets = |end: u8| (0..=if end == 0 || end == 255 { 0 } else { reach }).map(|count| count * step);
    for (up, down) in insets(low).flat_map(|up| insets(high).map(move |down| (up, down))) {
        let ends = [high.saturating_sub(down), low.saturating_add(up)];
        if ends[0] > ends[1] {
            best = best.min((error(values, ends), ends));
        }
    }
    let (ends, palette) = (best.1, palette(best.1));
    let nearest =
        |value: u8| (0..8).map(|at| u64::from(palette[at].abs_diff(value)) << 3 | at as u64).min().unwrap_or(0) & 7;
    let indices = values.iter().rev().fold(0, |bits, &value| bits << 3 | nearest(value));
    (indices << 16 | u64::from(u16::from_le_bytes(ends))).to_le_bytes()
}

fn palette([first, second]: [u8; 2]) -> [u8; 8] {
    let mix = |share: u16, of: u16| ((u16::from(first) * (of - share) + u16::from(second) * share + of / 2) / of) as u8;
    if first > second {
        [0, 7, 1, 2, 3, 4, 5, 6].map(|share| mix(share, 7))
    } else {
        [first, second, mix(1, 5), mix(2, 5), mix(3, 5), mix(4, 5), 0, 255]
    }
}

fn error(values: &[u8; 16], ends: [u8; 2]) -> u32 {
    let mut gaps = [u8::MAX; 16];
    for entry in palette(ends) {
        gaps.iter_mut().zip(values).for_each(|(gap, value)| *gap = value.abs_diff(entry).min(*gap));
    }
    gaps.iter().map(|&gap| u32::from(gap).pow(2)).sum()
}
