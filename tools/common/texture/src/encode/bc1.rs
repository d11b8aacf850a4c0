//! BC1. Intel's encoder makes a first guess; here its ends are refined, and blocks with holes are encoded.

use ctt_intel_texture_compressor::bc1;

use super::strip::{Block, Strip, is_flat};
use crate::Quality;

/// A line's two ends, in steps of 5, 6 and 5 bits.
type Ends = [[i32; 3]; 2];

const BITS: [i32; 3] = [5, 6, 5];
const HOLE: usize = 3;

/// Texels with less alpha than `cutoff` become holes.
pub fn encode(strip: &Strip, quality: Quality, cutoff: Option<u8>, out: &mut [u8]) {
    bc1::compress_blocks_into(&strip.surface(), out);
    let mut last_flat = None;
    for (block, stored) in strip.blocks().zip(out.as_chunks_mut::<8>().0) {
        let cutoff = cutoff.unwrap_or(0);
        let holes = cutoff > 0 && block.iter().any(|texel| texel[3] < cutoff);
        let problem = Problem { block: &block, cutoff, holes };
        if is_flat(&block) {
            *stored = match last_flat {
                Some((colour, bytes)) if colour == block[0] => bytes,
                _ => problem.pack(problem.flat()),
            };
            last_flat = Some((block[0], *stored));
        } else if holes {
            *stored = problem.pack(problem.solve(problem.extremes(), quality));
        } else if quality != Quality::Fast {
            let guess = [0, 2].map(|at| i32::from(u16::from_le_bytes([stored[at], stored[at + 1]])));
            *stored = problem.pack(problem.solve(guess.map(|end| [end >> 11, end >> 5 & 63, end & 31]), quality));
        }
    }
}

struct Problem<'a> {
    block: &'a Block,
    cutoff: u8,
    /// With holes the palette has three colours, not four.
    holes: bool,
}

struct Fit {
    ends: Ends,
    indices: [usize; 16],
    error: i32,
}

impl Problem<'_> {
    fn solve(&self, guess: Ends, quality: Quality) -> Fit {
        if quality != Quality::Best {
            return self.refine(self.assign(guess), 2);
        }
        // Refining finds only the nearest minimum, so longer and shorter lines are tried too.
        let stretched = |eighths: [i32; 2]| {
            let end = |end: usize, at: usize| guess[end][at] + (guess[end][at] - guess[1 - end][at]) * eighths[end] / 8;
            [0, 1].map(|which| [0, 1, 2].map(|at| end(which, at).clamp(0, (1 << BITS[at]) - 1)))
        };
        let starts = [[2, 0], [0, 2], [-1, -1], [1, 1]].map(stretched).into_iter().chain([self.extremes()]);
        let fits = starts.map(|ends| self.refine(self.assign(ends), 8));
        fits.fold(self.refine(self.assign(guess), 8), |best, fit| if fit.error < best.error { fit } else { best })
    }

    /// A colour between two ends can be finer than either.
    fn flat(&self) -> Fit {
        let start = self.assign(self.extremes());
        let between = self.assign(self.fit_ends(&Fit { indices: [2; 16], ..start }, 2));
        if between.error < start.error { between } else { start }
    }

    /// The two visible texels that lie furthest apart, roughly.
    fn extremes(&self) -> Ends {
        let visible = || self.block.iter().filter(|texel| texel[3] >= self.cutoff).map(colour);
        let furthest = |from| visible().max_by_key(|&it| distance(it, from)).unwrap_or_default();
        let first = furthest(visible().next().unwrap_or_default());
        [first, furthest(first)].map(|end| [0, 1, 2].map(|at| (end[at] * ((1 << BITS[at]) - 1) + 127) / 255))
    }

    fn refine(&self, mut fit: Fit, rounds: usize) -> Fit {
        for _ in 0..rounds {
            match self.fit_ends(&fit, 1) {
                ends if ends == fit.ends => break,
                ends => fit = self.assign(ends),
            }
        }
        fit
    }

    fn palette(&self, first: i32, second: i32, bits: i32) -> [i32; 4] {
        let [a, b] = [first, second].map(|end| end << (8 - bits) | end >> (2 * bits - 8));
        if self.holes { [a, b, (a + b) / 2, a] } else { [a, b, (2 * a + b + 1) / 3, (a + 2 * b + 1) / 3] }
    }

    /// Gives each texel its nearest colour.
    fn assign(&self, ends: Ends) -> Fit {
        let channels = [0, 1, 2].map(|at| self.palette(ends[0][at], ends[1][at], BITS[at]));
        let palette = [0, 1, 2, 3].map(|index| channels.map(|channel| channel[index]));
        let mut fit = Fit { ends, indices: [HOLE; 16], error: 0 };
        for (texel, index) in self.block.iter().zip(&mut fit.indices).filter(|(texel, _)| texel[3] >= self.cutoff) {
            let nearest =
                (0..4).map(|at| distance(palette[at], colour(texel)) << 2 | at as i32).fold(i32::MAX, i32::min);
            *index = (nearest & 3) as usize;
            fit.error += nearest >> 2;
        }
        fit
    }

    /// The ends within `reach` steps that suit the indices best. Each channel is a problem of its own.
    fn fit_ends(&self, fit: &Fit, reach: i32) -> Ends {
        let (mut counts, mut sums) = ([0; 4], [[0; 3]; 4]);
        for (texel, &index) in self.block.iter().zip(&fit.indices).filter(|(texel, _)| texel[3] >= self.cutoff) {
            counts[index] += 1;
            (0..3).for_each(|at| sums[index][at] += i32::from(texel[at]));
        }
        let mut ends = fit.ends;
        for (at, bits) in BITS.into_iter().enumerate() {
            let cost = |first, second| {
                let palette = self.palette(first, second, bits);
                (0..4).map(|index| palette[index] * (counts[index] * palette[index] - 2 * sums[index][at])).sum::<i32>()
            };
            let near = |end: usize| (fit.ends[end][at] - reach).max(0)..(fit.ends[end][at] + reach + 1).min(1 << bits);
            let mut least = cost(ends[0][at], ends[1][at]);
            for first in near(0) {
                for second in near(1) {
                    if cost(first, second) < least {
                        (least, ends[0][at], ends[1][at]) = (cost(first, second), first, second);
                    }
                }
            }
        }
        ends
    }

    /// The order of the ends tells a decoder which palette is meant.
    fn pack(&self, fit: Fit) -> [u8; 8] {
        let [first, second] = fit.ends.map(|[r, g, b]| (r << 11 | g << 5 | b) as u64);
        let (ends, renumbered) = match self.holes {
            true if first > second => ([second, first], [1, 0, 2, 3]),
            false if first < second => ([second, first], [1, 0, 3, 2]),
            false if first == second => ([first, second], [0; 4]),
            _ => ([first, second], [0, 1, 2, 3]),
        };
        let indices = fit.indices.iter().rev().fold(0, |bits, &index| bits << 2 | renumbered[index]);
        (indices << 32 | ends[1] << 16 | ends[0]).to_le_bytes()
    }
}

fn colour(texel: &[u8; 4]) -> [i32; 3] {
    [texel[0].into(), texel[1].into(), texel[2].into()]
}

fn distance(a: [i32; 3], b: [i32; 3]) -> i32 {
    (a[0] - b[0]).pow(2) + (a[1] - b[1]).pow(2) + (a[2] - b[2]).pow(2)
}
