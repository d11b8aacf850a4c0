//! The formats that are written, and the choices that go with them.

use anyhow::Result;
use serde::Serialize;

use crate::Image;
use crate::storage::{SampleType, Storage};

/// How a GPU holds a texture.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "encoders", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// Uncompressed, 32 bits a texel
    Rgba8,
    /// Uncompressed half floats, 64 bits a texel
    Rgba16f,
    /// Desktop: colour with cut-out alpha, 4 bits a texel
    Bc1,
    /// Desktop: colour with smooth alpha, 8 bits a texel
    Bc3,
    /// Desktop: red alone, 4 bits a texel
    Bc4,
    /// Desktop: red and green, as for normals, 8 bits a texel
    Bc5,
    /// Desktop: HDR colour without alpha, 8 bits a texel
    Bc6h,
    /// Desktop: the best colour and alpha, 8 bits a texel
    Bc7,
    /// Mobile: 4x4 blocks, 8 bits a texel
    Astc,
    /// Mobile: 6x6 blocks, 3.56 bits a texel
    Astc6x6,
    /// Mobile: 8x8 blocks, 2 bits a texel
    Astc8x8,
    /// Older mobile: 4 bits a texel, or 8 with alpha
    Etc2,
    /// Basis Universal, for glTF and the web: transcoded on loading, 8 bits a texel
    Uastc,
    /// Basis Universal, for glTF and the web: coarser than uastc, in files of about 1 bit a texel
    Etc1s,
}

/// How long an encoder searches.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "encoders", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Quality {
    /// For trying things out
    Fast,
    /// Good enough to ship
    Balanced,
    /// Several times slower, for a little less error
    Best,
}

/// What the fourth channel means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alpha {
    /// It is one everywhere.
    Opaque,
    /// How much of the colour is drawn.
    Opacity,
    /// Opacity that is tested against this cutoff.
    Cutout(f32),
    /// Opacity that the colour is already multiplied by.
    Premultiplied,
    /// Not opacity, but a fourth channel of data.
    Data,
}

/// Everything that decides a level's bytes, other than its texels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Encoding {
    /// The GPU format.
    pub format: Format,
    /// How long the encoder searches. It has no effect on the uncompressed formats.
    pub quality: Quality,
    /// Whether the colour is sRGB. It is a tag: no value is converted.
    pub srgb: bool,
    /// What alpha means.
    pub alpha: Alpha,
    /// Whether the colour is a unit vector, whose Z can be reconstructed where it is not stored.
    pub normal_map: bool,
    /// The strength of rate-distortion optimisation, where one is usual. It has an effect only if [`Format::has_rdo`].
    pub rdo: Option<f32>,
}

impl Format {
    /// Its name on the command line and in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Rgba8 => "rgba8",
            Self::Rgba16f => "rgba16f",
            Self::Bc1 => "bc1",
            Self::Bc3 => "bc3",
            Self::Bc4 => "bc4",
            Self::Bc5 => "bc5",
            Self::Bc6h => "bc6h",
            Self::Bc7 => "bc7",
            Self::Astc => "astc",
            Self::Astc6x6 => "astc6x6",
            Self::Astc8x8 => "astc8x8",
            Self::Etc2 => "etc2",
            Self::Uastc => "uastc",
            Self::Etc1s => "etc1s",
        }
    }

    /// How many channels it keeps, counting from red.
    pub fn channels(self) -> usize {
        match self {
            Self::Bc4 => 1,
            Self::Bc5 => 2,
            Self::Bc6h => 3,
            _ => 4,
        }
    }

    /// Whether it holds values above one.
    pub fn is_float(self) -> bool {
        matches!(self, Self::Rgba16f | Self::Bc6h)
    }

    /// Whether a GPU can read it as sRGB.
    pub fn has_srgb(self) -> bool {
        !self.is_float() && self.channels() == 4
    }

    /// Whether a DDS file can hold it.
    pub fn fits_dds(self) -> bool {
        !matches!(self, Self::Astc | Self::Astc6x6 | Self::Astc8x8 | Self::Etc2 | Self::Uastc | Self::Etc1s)
    }

    /// Whether its blocks can be optimised for a smaller file after lossless compression.
    pub fn has_rdo(self) -> bool {
        matches!(self, Self::Bc1 | Self::Bc3 | Self::Bc4 | Self::Bc5 | Self::Bc7 | Self::Etc2 | Self::Uastc)
    }

    /// The side of its blocks, in texels.
    pub fn block_side(self) -> usize {
        match self {
            Self::Rgba8 | Self::Rgba16f => 1,
            Self::Astc6x6 => 6,
            Self::Astc8x8 => 8,
            _ => 4,
        }
    }

    /// Whether Direct3D may be given it, as it is or transcoded, and then refuses a first level of partial blocks.
    pub fn needs_whole_blocks(self) -> bool {
        !matches!(self, Self::Astc | Self::Astc6x6 | Self::Astc8x8 | Self::Etc2)
    }
}

impl Encoding {
    /// What a GPU would read from a level's bytes.
    pub fn decode(&self, bytes: &[u8], width: usize, height: usize) -> Result<Image> {
        let mut image = self.storage().decode(bytes, width, height, self.is_srgb())?;
        if self.normal_map && self.format == Format::Bc5 {
            image.reconstruct_normal_z();
        }
        Ok(image)
    }

    pub(crate) fn is_srgb(&self) -> bool {
        self.srgb && self.format.has_srgb()
    }

    /// Whether the file has an alpha channel that a reader should use.
    pub(crate) fn keeps_alpha(&self) -> bool {
        let dropped = self.format.channels() < 4 || (self.format == Format::Bc1 && self.alpha == Alpha::Data);
        self.alpha != Alpha::Opaque && !dropped
    }

    pub(crate) fn storage(&self) -> Storage {
        match self.format {
            Format::Rgba8 => Storage::Plain(SampleType::U8, "rgba"),
            Format::Rgba16f => Storage::Plain(SampleType::F16, "rgba"),
            Format::Bc1 => Storage::Bc1 { alpha: self.keeps_alpha() },
            Format::Bc3 => Storage::Bc3,
            Format::Bc4 => Storage::Bc4 { signed: false },
            Format::Bc5 => Storage::Bc5 { signed: false },
            Format::Bc6h => Storage::Bc6h { signed: false },
            Format::Bc7 => Storage::Bc7,
            Format::Astc => Storage::Astc(4, 4),
            Format::Astc6x6 => Storage::Astc(6, 6),
            Format::Astc8x8 => Storage::Astc(8, 8),
            Format::Etc2 if self.keeps_alpha() => Storage::Etc2Rgba,
            Format::Etc2 => Storage::Etc2Rgb,
            Format::Uastc => Storage::Uastc { alpha: self.keeps_alpha() },
            Format::Etc1s => Storage::Etc1s { alpha: self.keeps_alpha() },
        }
    }
}
