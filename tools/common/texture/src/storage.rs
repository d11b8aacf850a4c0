//! The ways in which a texture file lays out its texels. More are read than are written.

/// One channel's number.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Sample {
    U8,
    U16,
    F16,
    F32,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Storage {
    /// Channels in the order of these letters: `r`, `g`, `b`, `a`, `l` for grey and `x` for padding.
    Plain(Sample, &'static str),
    /// Red, green, blue and alpha as bit masks over an integer of so many bytes.
    Masked(usize, [u32; 4]),
    /// Unsigned floats of 11, 11 and 10 bits.
    SmallFloats,
    /// Three mantissas of 9 bits and their exponent.
    SharedExponent,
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
    /// Its sizes are those of what it is transcoded to, since the file holds it in a code of its own.
    Etc1s {
        alpha: bool,
    },
}

impl Sample {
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

impl Storage {
    /// In texels.
    pub fn block_size(self) -> (usize, usize) {
        match self {
            Self::Plain(..) | Self::Masked(..) | Self::SmallFloats | Self::SharedExponent => (1, 1),
            Self::Astc(width, height) => (width, height),
            _ => (4, 4),
        }
    }

    pub fn block_bytes(self) -> usize {
        match self {
            Self::Plain(sample, order) => sample.bytes() * order.len(),
            Self::Masked(bytes, _) => bytes,
            Self::SmallFloats | Self::SharedExponent => 4,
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
        (0..full_level_count(width, height)).map(move |at| self.bytes((width >> at).max(1), (height >> at).max(1)))
    }

    /// The same as [`crate::Format::name`], for those that are written.
    pub fn name(self) -> String {
        let name = match self {
            Self::Plain(sample, order) => {
                let float = if matches!(sample, Sample::F16 | Sample::F32) { "f" } else { "" };
                return format!("{order}{}{float}", sample.bytes() * 8);
            }
            Self::Masked(bytes, _) => return format!("packed{}", bytes * 8),
            Self::Astc(4, 4) => "astc",
            Self::Astc(width, height) => return format!("astc{width}x{height}"),
            Self::SmallFloats => "rg11b10f",
            Self::SharedExponent => "rgb9e5",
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
