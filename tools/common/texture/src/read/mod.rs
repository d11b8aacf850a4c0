//! Image files in. A file's first bytes choose its reader, and its header is checked before any texel is allocated.

mod bmp;
mod channels;
mod dds;
mod expand;
mod exr;
mod exr_layers;
mod file_kind;
mod image_crate;
mod indices;
mod ktx2;
mod orientation;
mod sanitize;
mod source;
#[cfg(test)]
mod tests;
mod tga;
mod tiff;

use std::io::{BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use bakehouse_files::Inputs;
use image::ImageFormat;

use self::channels::Channels;
use self::file_kind::{FileKind, SIGNATURE_BYTES};
pub use self::indices::decode_indices;
use self::source::Source;
use crate::heights::Conversion;
use crate::storage::{SampleType, Storage, full_level_count, strips};
use crate::{Depth, HeightNotes, HeightUnit, Image, Shape};

/// The maximum width or height, in texels. It is also the limit of common GPUs.
pub const MAX_SIDE: usize = 16_384;

const EXTENSIONS: [&str; 12] = ["png", "jpg", "jpeg", "tga", "bmp", "webp", "tif", "tiff", "exr", "hdr", "dds", "ktx2"];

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

/// As [`decode`], for a model's texture. UVs address a KTX2's texels as they are stored, whichever way is up.
pub fn decode_texture(bytes: &[u8]) -> Result<Image> {
    let mut file = ImageFile::from_bytes(bytes)?;
    if let Reader::Ktx2(reader) = &mut file.reader {
        reader.orientation = image::metadata::Orientation::NoTransforms;
    }
    file.decode_only_layer(Depth::F32)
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
    Tiff(Box<tiff::TiffReader>),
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
        Self::new(Source::from_bytes(bytes, "file"))
    }

    fn new(mut source: Source<'a>) -> Result<Self> {
        let kind = FileKind::detect(&source.bytes(0, source.length.min(SIGNATURE_BYTES))?)?;
        let (description, reader) = match kind {
            FileKind::ImageCrate(format) => (image_crate::describe(&mut source, format)?, Reader::ImageCrate(format)),
            FileKind::Tiff => {
                tiff::open(&mut source).map(|(description, reader)| (description, Reader::Tiff(Box::new(reader))))?
            }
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
        let mut layers = self.decode_as_stored(floats)?;
        layers.iter_mut().for_each(sanitize::replace_non_finite);
        Ok(layers)
    }

    /// As [`Self::decode`], but 32-bit floats may not be finite.
    fn decode_as_stored(&mut self, floats: Depth) -> Result<Vec<Image>> {
        let Self { description, source, .. } = self;
        Ok(match &self.reader {
            Reader::ImageCrate(ImageFormat::Tga) => vec![tga::decode(source)?],
            Reader::ImageCrate(ImageFormat::Bmp) => vec![bmp::decode(source)?],
            Reader::ImageCrate(format) => vec![image_crate::decode(source, *format, floats)?],
            Reader::Tiff(reader) => vec![reader.decode(source, floats)?],
            Reader::Exr => vec![exr::decode(source, floats)?],
            Reader::Dds(reader) => reader.decode(source, description, floats)?,
            Reader::Ktx2(reader) => reader.decode(source, description, floats)?,
        })
    }

    /// As [`Self::decode`], for a file that must have one layer.
    pub fn decode_only_layer(&mut self, floats: Depth) -> Result<Image> {
        self.check_one_layer()?;
        Ok(self.decode(floats)?.remove(0))
    }

    /// Its one layer, whose red is a height that is NaN where there is none, and how that becomes metres.
    pub(crate) fn decode_heights(&mut self, notes: HeightNotes) -> Result<(Image, HeightUnit, Option<Conversion>)> {
        if let Reader::Tiff(reader) = &self.reader {
            return reader.decode_heights(&mut self.source, notes);
        }
        self.check_one_layer()?;
        let image = self.decode_as_stored(Depth::F32)?.remove(0);
        let unit = if image.depth().is_float() { HeightUnit::Unstated } else { HeightUnit::Fraction };
        Ok((image, unit, None))
    }

    fn check_one_layer(&self) -> Result<()> {
        let layers = self.description.layers;
        ensure!(layers == 1, "it is a cube map or an array, of {layers} pictures; save each on its own");
        Ok(())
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

/// Decodes level 0 of one layer of a DDS or KTX2, strip by strip. The image grows as it is read, so that a false size in
/// the header cannot take memory.
fn decode_base_level(
    level: &mut dyn Read,
    description: &Description,
    channels: Channels,
    floats: Depth,
) -> Result<Image> {
    let Description { container, width, height, storage, .. } = *description;
    let srgb = description.srgb == Some(true);
    let mut whole: Option<Image> = None;
    for rows in strips(height) {
        let mut bytes = vec![0; storage.bytes(width, rows.len())];
        level.read_exact(&mut bytes).map_err(|error| unreadable_error(&container.to_uppercase(), error))?;
        let mut strip = storage.decode(&bytes, width, rows.len(), srgb)?;
        channels.apply(&mut strip, srgb);
        whole.get_or_insert_with(|| Image::blank(width, 0, strip.depth().min(floats))).append(&strip);
    }
    whole.context("it has no rows")
}
