//! The ways in which a texture file lays out its texels. More are read than are written.

use std::ops::Range;

/// The rows of a level that are converted at a time. Every format's blocks divide it.
const STRIP_ROWS: usize = 120;
/// The largest finite half float.
pub const MAX_HALF_FLOAT: f32 = half::f16::MAX.to_f32_const();

/// The type of one channel's value.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum SampleType {
    U8,
    U16,
    F16,
    F32,
}

/// The layout of a level's bytes.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Storage {
    /// Channels in the order of these letters: `r`, `g`, `b`, `a`, `l` for grey and `x` for padding.
    Plain(SampleType, &'static str),
    /// Red, green, blue and alpha as bit masks over an integer of this many bytes.
    Masked(usize, [u32; 4]),
    /// Unsigned floats of 11, 11 and 10 bits.
    Rg11B10Float,
    /// Three mantissas of 9 bits and their exponent.
    Rgb9E5,
    Bc1 {
        alpha: bool,
    },
    Bc2,
    Bc3,
    Bc4 {
        signed: bool,
    },
    Bc5 {
        signed: bool,
    },
    Bc6h {
        signed: bool,
    },
    Bc7,
    /// With a block's width and height.
    Astc(usize, usize),
    Etc2Rgb,
    Etc2Cutout,
    Etc2Rgba,
    EacRed,
    EacRedGreen,
    Uastc {
        alpha: bool,
    },
    /// Its sizes are those of what it is transcoded to, since the file holds it entropy-coded.
    Etc1s {
        alpha: bool,
    },
}

impl SampleType {
    pub fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 | Self::F16 => 2,
            Self::F32 => 4,
        }
    }
}

/// How many levels a chain has that ends at 1x1.
pub fn full_level_count(width: usize, height: usize) -> usize {
    width.max(height).max(1).ilog2() as usize + 1
}

/// The width and height of each level, down to 1x1. Sides halve and round down.
pub fn level_sizes(width: usize, height: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..full_level_count(width, height)).map(move |level| level_size(width, height, level))
}

/// The width and height of one level of a texture.
pub fn level_size(width: usize, height: usize, level: usize) -> (usize, usize) {
    ((width >> level).max(1), (height >> level).max(1))
}

/// The rows of each strip of an image.
pub fn strips(height: usize) -> impl Iterator<Item = Range<usize>> {
    (0..height).step_by(STRIP_ROWS).map(move |start| start..height.min(start + STRIP_ROWS))
}

impl Storage {
    /// A block's width and height, in texels.
    pub fn block_size(self) -> (usize, usize) {
        match self {
            Self::Plain(..) | Self::Masked(..) | Self::Rg11B10Float | Self::Rgb9E5 => (1, 1),
            Self::Astc(width, height) => (width, height),
            _ => (4, 4),
        }
    }

    pub fn block_bytes(self) -> usize {
        match self {
            Self::Plain(sample, order) => sample.bytes() * order.len(),
            Self::Masked(bytes, _) => bytes,
            Self::Rg11B10Float | Self::Rgb9E5 => 4,
            Self::Bc1 { .. } | Self::Bc4 { .. } | Self::Etc2Rgb | Self::Etc2Cutout | Self::EacRed => 8,
            Self::Etc1s { alpha: false } => 8,
            _ => 16,
        }
    }

    /// The size of one level.
    pub fn bytes(self, width: usize, height: usize) -> usize {
        let (block_width, block_height) = self.block_size();
        width.div_ceil(block_width) * height.div_ceil(block_height) * self.block_bytes()
    }

    /// The size of each level down to 1x1.
    pub fn level_bytes(self, width: usize, height: usize) -> impl Iterator<Item = usize> {
        level_sizes(width, height).map(move |(width, height)| self.bytes(width, height))
    }

    /// The same as [`crate::Format::name`], for those that are written.
    pub fn name(self) -> String {
        let name = match self {
            Self::Plain(sample, order) => {
                let float = if matches!(sample, SampleType::F16 | SampleType::F32) { "f" } else { "" };
                return format!("{order}{}{float}", sample.bytes() * 8);
            }
            Self::Masked(bytes, _) => return format!("packed{}", bytes * 8),
            Self::Astc(4, 4) => "astc",
            Self::Astc(width, height) => return format!("astc{width}x{height}"),
            Self::Rg11B10Float => "rg11b10f",
            Self::Rgb9E5 => "rgb9e5",
            Self::Bc1 { .. } => "bc1",
            Self::Bc2 => "bc2",
            Self::Bc3 => "bc3",
            Self::Bc4 { .. } => "bc4",
            Self::Bc5 { .. } => "bc5",
            Self::Bc6h { .. } => "bc6h",
            Self::Bc7 => "bc7",
            Self::Etc2Rgb | Self::Etc2Cutout | Self::Etc2Rgba => "etc2",
            Self::EacRed | Self::EacRedGreen => "eac",
            Self::Uastc { .. } => "uastc",
            Self::Etc1s { .. } => "etc1s",
        };
        name.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_ends_at_one_texel() {
        assert_eq!(level_sizes(2048, 1024).count(), 12);
        assert_eq!(Vec::from_iter(level_sizes(5, 3)), [(5, 3), (2, 1), (1, 1)]);
        assert_eq!(Vec::from_iter(level_sizes(1, 7)), [(1, 7), (1, 3), (1, 1)]);
    }
}
