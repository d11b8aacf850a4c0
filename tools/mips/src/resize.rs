//! The size of level 0, where that is not the source's.

use bakehouse_command::values;
use bakehouse_texture::{Format, MAX_SIDE};
use clap::{Args, ValueEnum};

use crate::settings::{Filter, Role, Settings};

/// With `--whole-blocks`, an uncompressed image gets the blocks that an engine would compress it in.
const DEFAULT_BLOCK_SIDE: usize = 4;

/// How an image is resized.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Size")]
pub struct Resize {
    /// Shrink an image, in proportion, until neither side is longer than this, 1 to 16384
    #[arg(long, value_name = "TEXELS", value_parser = values::count(1..=MAX_SIDE as u64))]
    pub max_size: Option<usize>,
    /// Stretch each side to a power of two
    #[arg(long, value_name = "ROUNDING", ignore_case = true)]
    pub power_of_two: Option<Rounding>,
    /// Stretch each side to whole blocks of the format, as is always done for those that Direct3D takes
    #[arg(long, conflicts_with = "power_of_two")]
    pub whole_blocks: bool,
}

/// Which power of two a side becomes.
#[derive(Clone, Copy, Debug, Eq, PartialEq, ValueEnum)]
pub enum Rounding {
    /// The one that stretches it least
    Nearest,
    /// The next larger one, which loses no detail
    Up,
    /// The next smaller one
    Down,
}

impl Resize {
    /// The size that the options ask for, whatever the format needs.
    pub(crate) fn asked_size(&self, source: [usize; 2], format: Format, cells: [usize; 2]) -> [usize; 2] {
        let max_side = self.max_size.unwrap_or(MAX_SIDE);
        let longest = source[0].max(source[1]);
        let size = [0, 1].map(|axis| {
            let side = ((source[axis] * max_side.min(longest) + longest / 2) / longest).max(1);
            let step = if source[axis].is_multiple_of(cells[axis]) && side > cells[axis] { cells[axis] } else { 1 };
            side / step * step
        });
        match self.power_of_two {
            Some(rounding) => size.map(|side| rounding.apply(side).min(1 << max_side.ilog2())),
            None if self.whole_blocks => self.in_whole_blocks(size, format.block_side().max(DEFAULT_BLOCK_SIDE), cells),
            None => size,
        }
    }

    /// The size of level 0.
    pub(crate) fn final_size(&self, source: [usize; 2], format: Format, cells: [usize; 2]) -> [usize; 2] {
        let asked = self.asked_size(source, format, cells);
        if format.needs_whole_blocks() { self.in_whole_blocks(asked, format.block_side(), cells) } else { asked }
    }

    /// Rounds each side up, or down where that would pass the most allowed. Cells that had whole texels keep them.
    fn in_whole_blocks(&self, size: [usize; 2], block: usize, cells: [usize; 2]) -> [usize; 2] {
        let max_side = self.max_size.unwrap_or(MAX_SIDE);
        [0, 1].map(|axis| {
            let side = size[axis];
            let keeps_cells = |side_in_blocks: &usize| {
                !side.is_multiple_of(cells[axis]) || side_in_blocks.is_multiple_of(cells[axis])
            };
            let larger = (side.next_multiple_of(block)..=max_side).step_by(block);
            let smaller = (1..=side / block).rev().map(|blocks| blocks * block);
            larger.chain(smaller).find(keeps_cells).unwrap_or((side / block).max(1) * block)
        })
    }
}

impl Rounding {
    fn apply(self, side: usize) -> usize {
        let down = 1 << side.ilog2();
        let up = side.next_power_of_two();
        match self {
            Self::Nearest if side * side < down * up => down,
            Self::Nearest | Self::Up => up,
            Self::Down => down,
        }
    }
}

/// The settings with which a source is filtered to level 0. That is also seen magnified, so it gets a sinc, unless its
/// texels must be the source's or another average was chosen.
pub fn settings_for_resizing(settings: &Settings, role: Role) -> Settings {
    let choose = |given: Option<Filter>| match given {
        Some(Filter::Box | Filter::Nearest | Filter::Max | Filter::Lanczos) => given,
        // A sinc's clamp would change the light of a sun.
        None if role == Role::Hdr => Some(Filter::Box),
        _ => Some(Filter::Kaiser),
    };
    let alpha_filter = choose(settings.alpha_filter.or(settings.filter));
    Settings { filter: choose(settings.filter), alpha_filter, filter_from: Vec::new(), ..settings.clone() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sides_are_shrunk_in_proportion_and_then_rounded_within_the_most_allowed() {
        let size = |max_size, power_of_two, whole_blocks, format, cells| {
            Resize { max_size, power_of_two, whole_blocks }.final_size([450, 90], format, cells)
        };
        assert_eq!(size(None, None, false, Format::Rgba8, [1, 1]), [450, 90]);
        assert_eq!(size(None, None, false, Format::Bc7, [1, 1]), [452, 92]);
        assert_eq!(size(None, None, false, Format::Bc7, [5, 4]), [460, 92]);
        assert_eq!(size(None, None, true, Format::Astc8x8, [1, 1]), [456, 96]);
        assert_eq!(size(Some(102), None, false, Format::Etc2, [1, 1]), [102, 20]);
        assert_eq!(size(Some(102), None, false, Format::Bc1, [1, 1]), [100, 20]);
        assert_eq!(size(Some(102), None, false, Format::Rgba8, [5, 3]), [100, 18]);
        assert_eq!(size(Some(456), None, false, Format::Bc1, [5, 5]), [440, 100]);
        assert_eq!(size(Some(1), None, false, Format::Bc1, [1, 1]), [4, 4]);
        let powers = [Rounding::Nearest, Rounding::Up, Rounding::Down]
            .map(|rounding| size(None, Some(rounding), false, Format::Bc1, [1, 1]));
        assert_eq!(powers, [[512, 64], [512, 128], [256, 64]]);
        assert_eq!(size(Some(400), Some(Rounding::Up), false, Format::Bc1, [1, 1]), [256, 128]);
    }
}
