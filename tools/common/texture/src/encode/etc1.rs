//! The two modes that ETC2 keeps from ETC1: each half of a block has a colour, and each texel a step in brightness.

use super::strip::Block;

/// The small and the large step of each table.
const STEPS: [[i32; 2]; 8] = [[2, 8], [5, 17], [9, 29], [13, 42], [18, 60], [24, 80], [33, 106], [47, 183]];

#[derive(Clone, Copy)]
struct Half {
    error: i32,
    /// In steps of 4 or 5 bits.
    colour: [i32; 3],
    table: u64,
    /// Already in their places in the block.
    indices: u64,
}

/// Tries both ways to halve the block, with colours of each precision up to `reach` steps brighter or darker.
pub fn search(block: &Block, reach: i32) -> [u8; 8] {
    let mut best = (i32::MAX, 0);
    for (stacked, bits) in [(false, 4), (false, 5), (true, 4), (true, 5)] {
        let [firsts, seconds] = [0, 1].map(|which| candidates(block, stacked, which, bits, reach));
        for (first, second) in firsts.iter().flat_map(|first| seconds.iter().map(move |second| (first, second))) {
            // The finer second colour is stored as three bits of difference from the first.
            let tails = [0, 1, 2].map(|at| second.colour[at] - if bits == 5 { first.colour[at] } else { 0 });
            if first.error + second.error < best.0 && (bits == 4 || tails.iter().all(|tail| (-4..4).contains(tail))) {
                let byte = |at: usize| (first.colour[at] << (8 - bits) | tails[at] & 255 >> bits) as u64;
                let modes = first.table << 5 | second.table << 2 | u64::from(bits == 5) << 1 | u64::from(stacked);
                let head = byte(0) << 24 | byte(1) << 16 | byte(2) << 8 | modes;
                best = (first.error + second.error, head << 32 | first.indices | second.indices);
            }
        }
    }
    best.1.to_be_bytes()
}

fn candidates(block: &Block, stacked: bool, which: usize, bits: i32, reach: i32) -> Vec<Half> {
    // Texels are numbered down the columns.
    let places: [usize; 8] =
        std::array::from_fn(|at| if stacked { at / 2 * 4 + at % 2 + which * 2 } else { at + which * 8 });
    let texels = [0, 1, 2].map(|channel| places.map(|place| i32::from(block[place % 4 * 4 + place / 4][channel])));
    let most = (1 << bits) - 1;
    let mean = texels.map(|values| (values.iter().sum::<i32>() * most + 4 * 255) / (8 * 255));
    let half = |shift: i32| {
        let colour = mean.map(|value| (value + shift).clamp(0, most));
        let base = colour.map(|value| value << (8 - bits) | value >> (2 * bits - 8));
        let total = |choices: &[i32; 8]| choices.iter().map(|choice| choice >> 2).sum::<i32>();
        let tables = (0..8).map(|table| (nearest(&texels, base, STEPS[table]), table as u64));
        let (choices, table) = tables.min_by_key(|(choices, _)| total(choices)).unwrap_or_default();
        let index = |(&choice, place): (&i32, usize)| (((choice & 2) << 15 | choice & 1) as u64) << place;
        Half { error: total(&choices), colour, table, indices: choices.iter().zip(places).map(index).sum() }
    };
    (-reach..=reach).map(half).collect()
}

/// For each texel, its least squared error above the two bits of the index that gives it.
fn nearest(texels: &[[i32; 8]; 3], base: [i32; 3], [small, large]: [i32; 2]) -> [i32; 8] {
    let mut choices = [i32::MAX; 8];
    for (index, step) in (0..).zip([small, large, -small, -large]) {
        let colour = base.map(|value| (value + step).clamp(0, 255));
        for (at, choice) in choices.iter_mut().enumerate() {
            let error: i32 = (0..3).map(|channel| (colour[channel] - texels[channel][at]).pow(2)).sum();
            *choice = (error << 2 | index).min(*choice);
        }
    }
    choices
}
