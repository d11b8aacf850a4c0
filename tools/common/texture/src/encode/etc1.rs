//! The individual and differential modes, which ETC2 keeps from ETC1. Each half of a block (a sub-block) has a base
//! colour, and each texel adds a modifier to its brightness.

use super::strip::Block;

/// The small and the large modifier of each table.
const MODIFIER_TABLES: [[i32; 2]; 8] = [[2, 8], [5, 17], [9, 29], [13, 42], [18, 60], [24, 80], [33, 106], [47, 183]];
/// The bits of each channel of a base colour, in each mode.
const INDIVIDUAL_BITS: i32 = 4;
const DIFFERENTIAL_BITS: i32 = 5;
/// Whether the sub-blocks lie one above the other (the flip bit), with the bits of their colours.
const LAYOUTS: [(bool, i32); 4] =
    [(false, INDIVIDUAL_BITS), (false, DIFFERENTIAL_BITS), (true, INDIVIDUAL_BITS), (true, DIFFERENTIAL_BITS)];

#[derive(Clone, Copy)]
struct SubBlock {
    /// The sum of squared errors, in 8-bit steps.
    error: i32,
    /// Quantised to 4 or 5 bits.
    colour: [i32; 3],
    table: u64,
    /// Already shifted to their positions in the block.
    indices: u64,
}

/// Tries every layout, with base colours up to `radius` steps brighter or darker than each sub-block's mean.
pub fn encode_block(block: &Block, radius: i32) -> [u8; 8] {
    let mut min_error = i32::MAX;
    let mut best = 0;
    for (flipped, bits) in LAYOUTS {
        let is_differential = bits == DIFFERENTIAL_BITS;
        let [firsts, seconds] = [0, 1].map(|half| fit_sub_block(block, flipped, half, bits, radius));
        for (first, second) in firsts.iter().flat_map(|first| seconds.iter().map(move |second| (first, second))) {
            // In differential mode, the second colour is stored as three bits of difference from the first.
            let stored_second = [0, 1, 2]
                .map(|channel| second.colour[channel] - if is_differential { first.colour[channel] } else { 0 });
            let error = first.error + second.error;
            if error < min_error && (!is_differential || stored_second.iter().all(|delta| (-4..4).contains(delta))) {
                let byte = |channel: usize| {
                    (first.colour[channel] << (8 - bits) | stored_second[channel] & 255 >> bits) as u64
                };
                let control =
                    first.table << 5 | second.table << 2 | u64::from(is_differential) << 1 | u64::from(flipped);
                let high_word = byte(0) << 24 | byte(1) << 16 | byte(2) << 8 | control;
                min_error = error;
                best = high_word << 32 | first.indices | second.indices;
            }
        }
    }
    best.to_be_bytes()
}

/// One encoding of a sub-block for each base colour that is tried, with that colour's best table.
fn fit_sub_block(block: &Block, flipped: bool, half: usize, bits: i32, radius: i32) -> Vec<SubBlock> {
    // ETC numbers texels down the columns.
    let positions: [usize; 8] =
        std::array::from_fn(|texel| if flipped { texel / 2 * 4 + texel % 2 + half * 2 } else { texel + half * 8 });
    let channels =
        [0, 1, 2].map(|channel| positions.map(|position| i32::from(block[position % 4 * 4 + position / 4][channel])));
    let max_value = (1 << bits) - 1;
    let mean = channels.map(|values| (values.iter().sum::<i32>() * max_value + 4 * 255) / (8 * 255));

    let fit = |shift: i32| {
        let colour = mean.map(|value| (value + shift).clamp(0, max_value));
        let base = colour.map(|value| value << (8 - bits) | value >> (2 * bits - 8));
        let total_error = |choices: &[i32; 8]| choices.iter().map(|choice| choice >> 2).sum::<i32>();
        let tables = (0..8).map(|table| (choose_modifiers(&channels, base, MODIFIER_TABLES[table]), table as u64));
        let (choices, table) = tables.min_by_key(|(choices, _)| total_error(choices)).unwrap_or_default();

        // The two bits of an index are stored 16 bits apart.
        let index_bits = |(&choice, position): (&i32, usize)| (((choice & 2) << 15 | choice & 1) as u64) << position;
        let indices = choices.iter().zip(positions).map(index_bits).sum();
        SubBlock { error: total_error(&choices), colour, table, indices }
    };
    (-radius..=radius).map(fit).collect()
}

/// For each texel, the index of its best modifier in the low two bits, and the squared error above them.
fn choose_modifiers(channels: &[[i32; 8]; 3], base: [i32; 3], [small, large]: [i32; 2]) -> [i32; 8] {
    let mut choices = [i32::MAX; 8];
    for (index, modifier) in (0..).zip([small, large, -small, -large]) {
        let colour = base.map(|value| (value + modifier).clamp(0, 255));
        for (texel, choice) in choices.iter_mut().enumerate() {
            let error: i32 = (0..3).map(|channel| (colour[channel] - channels[channel][texel]).pow(2)).sum();
            *choice = (error << 2 | index).min(*choice);
        }
    }
    choices
}
