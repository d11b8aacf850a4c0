//! Image files in. A file's first bytes choose its reader, and its header is checked before any texel is allocated.

mod dds;
mod expand;
mod exr;
mod image_crate;
mod indices;
mod ktx2;
mod sanitize;
#[cfg(test)]
mod tests;
mod tiff;

use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use bakehouse_files::Inputs;
use image::ImageFormat;

pub use self::indices::decode_indices;
use crate::storage::{SampleType, Storage, full_level_count};
use crate::{Depth, Image};

/// The maximum width or height, in texels. It is also the limit of common GPUs.
pub const MAX_SIDE: usize = 16_384;

const EXTENSIONS: [&str; 11] = ["png", "jpg", "jpeg", "tga", "webp", "tif", "tiff", "exr", "hdr", "dds", "ktx2"];

/// The size and format of an image file.
#[derive(Clone, Debug, PartialEq)]
pub struct Description {
    /// Such as `png` or `ktx2`.
    pub container: &'static str,
    /// The width of level 0, in texels.
    pub width: usize,
    /// The height of level 0, in texels.
    pub height: usize,
    /// How many levels are stored.
    pub levels: usize,
    /// Array layers times cube faces.
    pub layers: usize,
    /// Whether the file is tagged as sRGB. Only KTX2, and DDS with the DX10 header, have such a tag.
    pub srgb: Option<bool>,
    storage: Storage,
    /// Whether an engine makes the chain as it loads the file.
    generates_mips: bool,
}

impl Description {
    /// A file that an engine decodes to RGBA and makes mips for.
    fn for_plain_image(container: &'static str, width: usize, height: usize, depth: Depth) -> Result<Self> {
        check_size(width, height)?;
        let storage = Storage::Plain(if depth == Depth::F32 { SampleType::F16 } else { SampleType::U8 }, "rgba");
        Ok(Self { container, width, height, levels: 1, layers: 1, srgb: None, storage, generates_mips: true })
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
        let levels = if self.generates_mips { usize::MAX } else { self.levels };
        let layer: usize = self.storage.level_bytes(self.width, self.height).take(levels).sum();
        (layer as u64).saturating_mul(self.layers as u64)
    }

    fn check_single_layer(&self) -> Result<()> {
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
    let mut image = match FileKind::detect(bytes)? {
        FileKind::ImageCrate(format) => image_crate::decode(bytes, format),
        FileKind::Tiff => tiff::decode(bytes),
        FileKind::Exr => exr::decode(bytes),
        FileKind::Dds => dds::DdsReader::open(bytes)?.decode(),
        FileKind::Ktx2 => ktx2::Ktx2Reader::open(bytes)?.decode(),
    }?;
    sanitize::replace_non_finite(&mut image);
    Ok(image)
}

/// Describes a file, after making sure that it is whole.
pub fn describe(bytes: &[u8]) -> Result<Description> {
    let name = match FileKind::detect(bytes)? {
        FileKind::Dds => return Ok(dds::DdsReader::open(bytes)?.description),
        FileKind::Ktx2 => return ktx2::Ktx2Reader::open(bytes)?.verify(),
        FileKind::ImageCrate(ImageFormat::Jpeg) => "jpeg",
        FileKind::ImageCrate(format) => format.extensions_str()[0],
        FileKind::Tiff => "tiff",
        FileKind::Exr => "exr",
    };
    let image = decode(bytes)?;
    Description::for_plain_image(name, image.width, image.height, image.depth())
}

enum FileKind {
    ImageCrate(ImageFormat),
    Tiff,
    Exr,
    Dds,
    Ktx2,
}

impl FileKind {
    /// `image::guess_format` does not know TGA, KTX2, BigTIFF or the `#?RGBE` signature.
    fn detect(bytes: &[u8]) -> Result<Self> {
        Ok(match bytes {
            [] => bail!("the file is empty; save it again"),
            [0x89, b'P', b'N', b'G', ..] => Self::ImageCrate(ImageFormat::Png),
            [0xff, 0xd8, 0xff, ..] => Self::ImageCrate(ImageFormat::Jpeg),
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Self::ImageCrate(ImageFormat::WebP),
            [b'#', b'?', ..] => Self::ImageCrate(ImageFormat::Hdr),
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Self::Tiff,
            [0x76, 0x2f, 0x31, 0x01, ..] => Self::Exr,
            [b'D', b'D', b'S', b' ', ..] => Self::Dds,
            [0xab, b'K', b'T', b'X', b' ', b'2', ..] => Self::Ktx2,
            // TGA has no signature: these are its palette flag and its kinds of image.
            [_, 0 | 1, 1..=3 | 9..=11, ..] => Self::ImageCrate(ImageFormat::Tga),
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

fn check_level_count(width: usize, height: usize, levels: usize) -> Result<()> {
    ensure!(levels <= full_level_count(width, height), "{width}x{height} cannot have {levels} levels; save it again");
    Ok(())
}

/// Refuses a size over the limit, or more texels than the format's best compression fits in the file.
fn check_texel_count(width: usize, height: usize, file: &[u8], max_texels_per_byte: usize) -> Result<()> {
    check_size(width, height)?;
    ensure!(
        width * height <= file.len().saturating_mul(max_texels_per_byte),
        "its header says {width}x{height} texels, which its {} bytes cannot hold; copy or save it again",
        file.len()
    );
    Ok(())
}

fn truncated_error(container: &str) -> anyhow::Error {
    anyhow!("the {container} is cut short; copy or save it again")
}

fn unreadable_error(container: &str, cause: impl std::fmt::Display) -> anyhow::Error {
    anyhow!("the {container} cannot be read ({}); save it again", cause.to_string().trim().trim_end_matches('.'))
}

/// Decodes level 0 of a DDS or KTX2 to straight alpha, with Z reconstructed for a two-channel normal map.
fn decode_base_level(level: &[u8], description: &Description, premultiplied: bool) -> Result<Image> {
    let srgb = description.srgb == Some(true);
    let mut image = description.storage.decode(level, description.width, description.height, srgb)?;
    if matches!(description.storage, Storage::Bc5 { .. } | Storage::EacRedGreen) {
        image.reconstruct_normal_z();
    }
    if premultiplied {
        sanitize::unpremultiply(&mut image, srgb);
    }
    Ok(image)
}
