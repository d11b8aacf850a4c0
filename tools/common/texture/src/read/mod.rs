//! Image files in. A file's first bytes choose its reader, and its header is checked before any texel is allocated.

mod dds;
mod expand;
mod exr;
mod image_crate;
mod indices;
mod ktx2;
mod sanitize;
mod source;
#[cfg(test)]
mod tests;
mod tiff;

use std::io::{BufReader, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use bakehouse_files::Inputs;
use image::ImageFormat;

pub use self::indices::decode_indices;
use self::source::Source;
use crate::storage::{SampleType, Storage, full_level_count, strips};
use crate::{Depth, Image, Shape};

/// The maximum width or height, in texels. It is also the limit of common GPUs.
pub const MAX_SIDE: usize = 16_384;
/// The bytes by which a file's kind is known.
const SIGNATURE_BYTES: u64 = 12;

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
    /// What they are.
    pub shape: Shape,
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
        Ok(Self {
            container,
            width,
            height,
            levels: 1,
            layers: 1,
            shape: Shape::default(),
            srgb: None,
            storage,
            generates_mips: true,
        })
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
}

/// Whether a file's name ends as an image's does, in either case.
pub fn is_image_name(path: &Path) -> bool {
    path.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// Reads an image file with its full precision. Errors name it.
pub fn read(path: &Path, inputs: &Inputs) -> Result<Image> {
    ImageFile::open(path, inputs)?.decode_only_layer(Depth::F32).with_context(|| path.display().to_string())
}

/// The image in a file's bytes, with its full precision.
pub fn decode(bytes: &[u8]) -> Result<Image> {
    ImageFile::from_bytes(bytes)?.decode_only_layer(Depth::F32)
}

/// An image file whose header has been read. No reader holds more of the file than it needs at a time.
pub struct ImageFile<'a> {
    /// What its header says.
    pub description: Description,
    source: Source<'a>,
    reader: Reader,
}

enum Reader {
    ImageCrate(ImageFormat),
    Tiff,
    Exr,
    Dds(dds::DdsReader),
    Ktx2(ktx2::Ktx2Reader),
}

impl<'a> ImageFile<'a> {
    /// Reads the header, and checks that the file is as long as that says, where it does. Errors name the file.
    pub fn open(path: &Path, inputs: &Inputs) -> Result<Self> {
        let file = inputs.open(path)?;
        let length = file.metadata()?.len();
        Self::new(Source::new(BufReader::new(file), length)).with_context(|| path.display().to_string())
    }

    /// The same for a file in memory.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self> {
        Self::new(Source::new(Cursor::new(bytes), bytes.len() as u64))
    }

    fn new(mut source: Source<'a>) -> Result<Self> {
        let kind = FileKind::detect(&source.bytes(0, source.length.min(SIGNATURE_BYTES))?)?;
        let (description, reader) = match kind {
            FileKind::ImageCrate(format) => (image_crate::describe(&mut source, format)?, Reader::ImageCrate(format)),
            FileKind::Tiff => (tiff::describe(&mut source)?, Reader::Tiff),
            FileKind::Exr => (exr::describe(&mut source)?, Reader::Exr),
            FileKind::Dds => dds::open(&mut source).map(|(description, reader)| (description, Reader::Dds(reader)))?,
            FileKind::Ktx2 => {
                ktx2::open(&mut source).map(|(description, reader)| (description, Reader::Ktx2(reader)))?
            }
        };
        Ok(Self { description, source, reader })
    }

    /// Level 0 of each layer. Floats get the depth `floats`.
    pub fn decode(&mut self, floats: Depth) -> Result<Vec<Image>> {
        let Self { description, source, .. } = self;
        let mut layers = match &self.reader {
            Reader::ImageCrate(format) => vec![image_crate::decode(source, *format, floats)?],
            Reader::Tiff => vec![tiff::decode(source, floats)?],
            Reader::Exr => vec![exr::decode(source, floats)?],
            Reader::Dds(reader) => reader.decode(source, description, floats)?,
            Reader::Ktx2(reader) => reader.decode(source, description, floats)?,
        };
        layers.iter_mut().for_each(sanitize::replace_non_finite);
        Ok(layers)
    }

    /// As [`Self::decode`], for a file that must have one layer.
    pub fn decode_only_layer(&mut self, floats: Depth) -> Result<Image> {
        let layers = self.description.layers;
        ensure!(layers == 1, "it is a cube map or an array, of {layers} pictures; save each on its own");
        Ok(self.decode(floats)?.remove(0))
    }

    /// Reads all of the file to find any damage. This takes as much memory as its texels, with large floats as halves.
    pub fn verify(&mut self) -> Result<()> {
        let Description { width, height, .. } = self.description;
        match &self.reader {
            Reader::Dds(_) => Ok(()),
            Reader::Ktx2(reader) => reader.verify(&mut self.source, &self.description),
            _ => self.decode(Depth::floats_for(width * height)).map(drop),
        }
    }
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
fn check_texel_count(width: usize, height: usize, file_bytes: u64, max_texels_per_byte: usize) -> Result<()> {
    check_size(width, height)?;
    ensure!(
        width * height <= (file_bytes as usize).saturating_mul(max_texels_per_byte),
        "its header says {width}x{height} texels, which its {file_bytes} bytes cannot hold; copy or save it again"
    );
    Ok(())
}

fn truncated_error(container: &str) -> anyhow::Error {
    anyhow!("the {container} is cut short; copy or save it again")
}

fn unreadable_error(container: &str, cause: impl std::fmt::Display) -> anyhow::Error {
    anyhow!("the {container} cannot be read ({}); save it again", cause.to_string().trim().trim_end_matches('.'))
}

/// Decodes level 0 of one layer of a DDS or KTX2, strip by strip, to straight alpha and with Z reconstructed for a
/// two-channel normal map. The image grows as it is read, so that a false size in the header cannot take memory.
fn decode_base_level(
    level: &mut dyn Read,
    description: &Description,
    premultiplied: bool,
    floats: Depth,
) -> Result<Image> {
    let Description { container, width, height, storage, .. } = *description;
    let srgb = description.srgb == Some(true);
    let mut whole: Option<Image> = None;
    for rows in strips(height) {
        let mut bytes = vec![0; storage.bytes(width, rows.len())];
        level.read_exact(&mut bytes).map_err(|error| unreadable_error(&container.to_uppercase(), error))?;
        let mut strip = storage.decode(&bytes, width, rows.len(), srgb)?;
        if matches!(storage, Storage::Bc5 { .. } | Storage::EacRedGreen) {
            strip.reconstruct_normal_z();
        }
        if premultiplied {
            sanitize::unpremultiply(&mut strip, srgb);
        }
        whole.get_or_insert_with(|| Image::blank(width, 0, strip.depth().min(floats))).append(&strip);
    }
    whole.context("it has no rows")
}
