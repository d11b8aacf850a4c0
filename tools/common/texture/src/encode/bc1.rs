//! BC1. Intel's encoder gives the first endpoints, which are refined here. Blocks with transparent texels, which that
//! encoder cannot write, are encoded here from the start.

use ctt_intel_texture_compressor::bc1;

use super::strip::{Block, Strip, is_flat};
use crate::Quality;

/// A block's two endpoint colours, quantised to [`CHANNEL_BITS`].
type Endpoints = [[i32; 3]; 2];

const CHANNEL_BITS: [i32; 3] = [5, 6, 5];
/// In three-colour mode, the palette index of a transparent texel.
const TRANSPARENT_INDEX: usize = 3;
/// The palette index of the first colour between the endpoints.
const INTERPOLATED_INDEX: usize = 2;
/// The rounds of refinement at `balanced` and at `best` quality. Refinement stops early once the endpoints settle.
const BALANCED_ROUNDS: usize = 2;
const BEST_ROUNDS: usize = 8;
/// The other starts that `best` tries: how far each endpoint is moved outward, in eighths of the line between them.
const STRETCH_EIGHTHS: [[i32; 2]; 4] = [[2, 0], [0, 2], [-1, -1], [1, 1]];
/// How many quantisation steps an endpoint may move in one round. The time grows with its square.
const REFINE_RADIUS: i32 = 1;
/// The same for a flat block, which has only one round.
const FLAT_RADIUS: i32 = 2;

/// Texels with less alpha than `cutoff` become transparent.
pub fn encode(strip: &Strip, quality: Quality, cutoff: Option<u8>, out: &mut [u8]) {
    bc1::compress_blocks_into(&strip.surface(), out);
    let mut last_flat = None;
    for (block, stored) in strip.blocks().zip(out.as_chunks_mut::<8>().0) {
        let cutoff = cutoff.unwrap_or(0);
        let has_transparency = cutoff > 0 && block.iter().any(|texel| texel[3] < cutoff);
        let encoder = BlockEncoder { block: &block, cutoff, has_transparency };
        if is_flat(&block) {
            *stored = match last_flat {
                Some((colour, bytes)) if colour == block[0] => bytes,
                _ => encoder.pack(encoder.fit_flat()),
            };
            last_flat = Some((block[0], *stored));
        } else if has_transparency {
            *stored = encoder.pack(encoder.search(encoder.extreme_colours(), quality));
        } else if quality != Quality::Fast {
            *stored = encoder.pack(encoder.search(unpack_endpoints(stored), quality));
        }
    }
}

fn unpack_endpoints(block: &[u8; 8]) -> Endpoints {
    let packed = [0, 2].map(|offset| i32::from(u16::from_le_bytes([block[offset], block[offset + 1]])));
    packed.map(|rgb565| [rgb565 >> 11, rgb565 >> 5 & 63, rgb565 & 31])
}

struct BlockEncoder<'a> {
    block: &'a Block,
    cutoff: u8,
    /// With transparent texels the palette has three colours, not four.
    has_transparency: bool,
}

struct Fit {
    endpoints: Endpoints,
    indices: [usize; 16],
    /// The sum of squared errors, in 8-bit steps.
    error: i32,
}

impl BlockEncoder<'_> {
    fn search(&self, guess: Endpoints, quality: Quality) -> Fit {
        if quality != Quality::Best {
            return self.refine(self.assign_indices(guess), BALANCED_ROUNDS);
        }

        // Refining finds only the nearest minimum, so longer and shorter lines are tried too.
        let stretch = |eighths: [i32; 2]| {
            let moved = |end: usize, channel: usize| {
                let outward = guess[end][channel] - guess[1 - end][channel];
                (guess[end][channel] + outward * eighths[end] / 8).clamp(0, (1 << CHANNEL_BITS[channel]) - 1)
            };
            [0, 1].map(|end| [0, 1, 2].map(|channel| moved(end, channel)))
        };
        let mut best = self.refine(self.assign_indices(guess), BEST_ROUNDS);
        for start in STRETCH_EIGHTHS.map(stretch).into_iter().chain([self.extreme_colours()]) {
            let fit = self.refine(self.assign_indices(start), BEST_ROUNDS);
            if fit.error < best.error {
                best = fit;
            }
        }
        best
    }

    /// Fits a block of one colour. An interpolated palette entry can be closer to it than any endpoint.
    fn fit_flat(&self) -> Fit {
        let start = self.assign_indices(self.extreme_colours());
        let interpolated = Fit { indices: [INTERPOLATED_INDEX; 16], ..start };
        let interpolated = self.assign_indices(self.fit_endpoints(&interpolated, FLAT_RADIUS));
        if interpolated.error < start.error { interpolated } else { start }
    }

    /// The two visible texels that lie furthest apart, roughly.
    fn extreme_colours(&self) -> Endpoints {
        let visible = || self.block.iter().filter(|texel| texel[3] >= self.cutoff).map(colour);
        let furthest = |from| visible().max_by_key(|&other| squared_distance(other, from)).unwrap_or_default();
        let quantise = |value: i32, bits: i32| (value * ((1 << bits) - 1) + 127) / 255;
        let first = furthest(visible().next().unwrap_or_default());
        [first, furthest(first)].map(|end| [0, 1, 2].map(|channel| quantise(end[channel], CHANNEL_BITS[channel])))
    }

    /// Alternates between fitting the endpoints to the indices and the indices to the endpoints.
    fn refine(&self, mut fit: Fit, rounds: usize) -> Fit {
        for _ in 0..rounds {
            match self.fit_endpoints(&fit, REFINE_RADIUS) {
                endpoints if endpoints == fit.endpoints => break,
                endpoints => fit = self.assign_indices(endpoints),
            }
        }
        fit
    }

    /// The four palette values of one channel.
    fn palette(&self, first: i32, second: i32, bits: i32) -> [i32; 4] {
        let [a, b] = [first, second].map(|end| end << (8 - bits) | end >> (2 * bits - 8));
        if self.has_transparency { [a, b, (a + b) / 2, a] } else { [a, b, (2 * a + b + 1) / 3, (a + 2 * b + 1) / 3] }
    }

    /// Gives each texel its nearest colour.
    fn assign_indices(&self, endpoints: Endpoints) -> Fit {
        let channels =
            [0, 1, 2].map(|channel| self.palette(endpoints[0][channel], endpoints[1][channel], CHANNEL_BITS[channel]));
        let palette = [0, 1, 2, 3].map(|index| channels.map(|channel| channel[index]));
        let mut fit = Fit { endpoints, indices: [TRANSPARENT_INDEX; 16], error: 0 };
        for (texel, index) in self.block.iter().zip(&mut fit.indices).filter(|(texel, _)| texel[3] >= self.cutoff) {
            // The index is packed into the low bits of the error, so that one minimum finds both.
            let nearest = (0..4)
                .map(|entry| squared_distance(palette[entry], colour(texel)) << 2 | entry as i32)
                .fold(i32::MAX, i32::min);
            *index = (nearest & 3) as usize;
            fit.error += nearest >> 2;
        }
        fit
    }

    /// The endpoints within `radius` steps that give these indices the least error. Channels are fitted separately.
    fn fit_endpoints(&self, fit: &Fit, radius: i32) -> Endpoints {
        let mut counts = [0; 4];
        let mut sums = [[0; 3]; 4];
        for (texel, &index) in self.block.iter().zip(&fit.indices).filter(|(texel, _)| texel[3] >= self.cutoff) {
            counts[index] += 1;
            for channel in 0..3 {
                sums[index][channel] += i32::from(texel[channel]);
            }
        }

        let mut endpoints = fit.endpoints;
        for (channel, bits) in CHANNEL_BITS.into_iter().enumerate() {
            // The squared error, less a term that does not depend on the endpoints.
            let cost = |first, second| {
                let palette = self.palette(first, second, bits);
                (0..4)
                    .map(|index| palette[index] * (counts[index] * palette[index] - 2 * sums[index][channel]))
                    .sum::<i32>()
            };
            let candidates = |end: usize| {
                (fit.endpoints[end][channel] - radius).max(0)..(fit.endpoints[end][channel] + radius + 1).min(1 << bits)
            };
            let mut min_cost = cost(endpoints[0][channel], endpoints[1][channel]);
            for first in candidates(0) {
                for second in candidates(1) {
                    if cost(first, second) < min_cost {
                        min_cost = cost(first, second);
                        endpoints[0][channel] = first;
                        endpoints[1][channel] = second;
                    }
                }
            }
        }
        endpoints
    }

    /// The order of the endpoints selects the three-colour or the four-colour palette.
    fn pack(&self, fit: Fit) -> [u8; 8] {
        let [first, second] = fit.endpoints.map(|[r, g, b]| (r << 11 | g << 5 | b) as u64);
        let (endpoints, renumbered) = match self.has_transparency {
            true if first > second => ([second, first], [1, 0, 2, 3]),
            false if first < second => ([second, first], [1, 0, 3, 2]),
            false if first == second => ([first, second], [0; 4]),
            _ => ([first, second], [0, 1, 2, 3]),
        };
        let indices = fit.indices.iter().rev().fold(0, |bits, &index| bits << 2 | renumbered[index]);
        (indices << 32 | endpoints[1] << 16 | endpoints[0]).to_le_bytes()
    }
}

fn colour(texel: &[u8; 4]) -> [i32; 3] {
    [texel[0].into(), texel[1].into(), texel[2].into()]
}

fn squared_distance(a: [i32; 3], b: [i32; 3]) -> i32 {
    (a[0] - b[0]).pow(2) + (a[1] - b[1]).pow(2) + (a[2] - b[2]).pow(2)
}
