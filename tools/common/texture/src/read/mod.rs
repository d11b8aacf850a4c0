//! Image files in. A file's first bytes choose its reader, and its header is judged before any texel is allocated.

mod common;
mod dds;
mod exr;
mod indices;
mod ktx2;
mod mend;
#[cfg(test)]
mod tests;
mod tiff;
mod widen;

use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use bakehouse_files::Inputs;
use image::ImageFormat;

pub use self::indices::decode_indices;
use crate::storage::{Sample, Storage, full_level_count};
use crate::{Depth, Image};

/// The most texels along a side, which is also the most that common GPUs take.
pub const MAX_SIDE: usize = 16_384;

const EXTENSIONS: [&str; 11] = ["png", "jpg", "jpeg", "tga", "webp", "tif", "tiff", "exr", "hdr", "dds", "ktx2"];

/// What an image file says of itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Description {
    /// Such as `png` or `ktx2`.
    pub container: &'static str,
    /// Of level 0, in texels.
    pub width: usize,
    /// Of level 0, in texels.
    pub height: usize,
    /// How many levels are stored.
    pub levels: usize,
    /// Array layers times cube faces.
    pub layers: usize,
    /// The colour tag, in a container that is loaded as it is.
    pub srgb: Option<bool>,
    storage: Storage,
    /// Whether an engine makes the chain as it loads the file.
    mips_on_loading: bool,
}

impl Description {
    /// A file that an engine decodes to RGBA and makes mips for.
    fn picture(container: &'static str, width: usize, height: usize, depth: Depth) -> Result<Self> {
        check_size(width, height)?;
        let storage = Storage::Plain(if depth == Depth::F32 { Sample::F16 } else { Sample::U8 }, "rgba");
        Ok(Self { container, width, height, levels: 1, layers: 1, srgb: None, storage, mips_on_loading: true })
    }

    /// How a GPU will hold it, such as `bc7`.
    pub fn format(&self) -> String {
        self.storage.name()
    }

    /// How many levels a chain down to 1x1 has that the file does not.
    pub fn missing_levels(&self) -> usize {
        full_level_count(self.width, self.height).saturating_sub(self.levels)
    }

    /// Its size once loaded, with the levels that it stores or that an engine will make.
    pub fn gpu_bytes(&self) -> u64 {
        let levels = if self.mips_on_loading { usize::MAX } else { self.levels };
        let layer: usize = self.storage.level_bytes(self.width, self.height).take(levels).sum();
        (layer as u64).saturating_mul(self.layers as u64)
    }

    fn check_one_picture(&self) -> Result<()> {
        ensure!(self.layers == 1, "it is a cube map or an array, of {} pictures; save each on its own", self.layers);
        Ok(())
    }
}

/// Whether a file's name ends as an image's does, in either case.
pub fn is_image_name(path: &Path) -> bool {
    path.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// Reads an image file. Errors name it.
pub fn read(path: &Path, inputs: &Inputs) -> Result<Image> {
    decode(&inputs.read(path)?).map_err(|error| anyhow!("{}: {error:#}", path.display()))
}

/// The image in a file's bytes; of a mip chain, level 0.
pub fn decode(bytes: &[u8]) -> Result<Image> {
    let mut image = match Container::of(bytes)? {
        Container::Common(format) => common::decode(bytes, format),
        Container::Tiff => tiff::decode(bytes),
        Container::Exr => exr::decode(bytes),
        Container::Dds => dds::Dds::open(bytes)?.decode(),
        Container::Ktx2 => ktx2::Ktx2::open(bytes)?.decode(),
    }?;
    mend::make_finite(&mut image);
    Ok(image)
}

/// Describes a file, after making sure that it is whole.
pub fn describe(bytes: &[u8]) -> Result<Description> {
    let name = match Container::of(bytes)? {
        Container::Dds => return Ok(dds::Dds::open(bytes)?.description),
        Container::Ktx2 => return ktx2::Ktx2::open(bytes)?.verified(),
        Container::Common(ImageFormat::Jpeg) => "jpeg",
        Container::Common(format) => format.extensions_str()[0],
        Container::Tiff => "tiff",
        Container::Exr => "exr",
    };
    let image = decode(bytes)?;
    Description::picture(name, image.width, image.height, image.depth())
}

enum Container {
    Common(ImageFormat),
    Tiff,
    Exr,
    Dds,
    Ktx2,
}

impl Container {
    fn of(bytes: &[u8]) -> Result<Self> {
        Ok(match bytes {
            [] => bail!("the file is empty; save it again"),
            [0x89, b'P', b'N', b'G', ..] => Self::Common(ImageFormat::Png),
            [0xff, 0xd8, 0xff, ..] => Self::Common(ImageFormat::Jpeg),
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Self::Common(ImageFormat::WebP),
            [b'#', b'?', ..] => Self::Common(ImageFormat::Hdr),
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Self::Tiff,
            [0x76, 0x2f, 0x31, 0x01, ..] => Self::Exr,
            [b'D', b'D', b'S', b' ', ..] => Self::Dds,
            [0xab, b'K', b'T', b'X', b' ', b'2', ..] => Self::Ktx2,
            // TGA has no signature: these are its palette flag and its kinds of image.
            [_, 0 | 1, 1..=3 | 9..=11, ..] => Self::Common(ImageFormat::Tga),
            _ => bail!("this is not a PNG, JPEG, TGA, WebP, TIFF, EXR, HDR, DDS or KTX2 image; save it as one of them"),
        })
    }
}

fn check_size(width: usize, height: usize) -> Result<()> {
    ensure!(width > 0 && height > 0, "its header says {width}x{height} texels, which is none; save it again");
    ensure!(
        width.max(height) <= MAX_SIDE,
        "its header says {width}x{height} texels, over the limit of {MAX_SIDE} a side; scale it down or split it"
    );
    Ok(())
}

/// Refuses a size over the limit, or more texels than the format's best compression fits in the file.
fn check_claim(width: usize, height: usize, file: &[u8], most_texels_a_byte: usize) -> Result<()> {
    check_size(width, height)?;
    ensure!(
        width * height <= file.len().saturating_mul(most_texels_a_byte),
        "its header says {width}x{height} texels, which its {} bytes cannot hold; copy or save it again",
        file.len()
    );
    Ok(())
}

fn cut_short(container: &str) -> anyhow::Error {
    anyhow!("the {container} is cut short; copy or save it again")
}

fn unreadable(container: &str, cause: impl std::fmt::Display) -> anyhow::Error {
    anyhow!("the {container} cannot be read ({}); save it again", cause.to_string().trim().trim_end_matches('.'))
}

/// Level 0 of a DDS or KTX2, as a source.
fn source_from_level(level: &[u8], description: &Description, premultiplied: bool) -> Result<Image> {
    let srgb = description.srgb == Some(true);
    let mut image = description.storage.decode(level, description.width, description.height, srgb)?;
    if matches!(description.storage, Storage::Bc5 { .. } | Storage::EacRedGreen) {
        image.restore_z();
    }
    if premultiplied {
        mend::divide_by_alpha(&mut image, srgb);
    }
    Ok(image)
}
