//! PNG, JPEG, TGA, BMP, WebP and Radiance HDR, through the `image` crate.

use anyhow::Result;
use image::codecs::hdr::HdrDecoder;
use image::metadata::Orientation;
use image::{ImageDecoder, ImageFormat, ImageReader};

use super::orientation::{turn_upright, upright_size};
use super::source::{Source, Stream};
use super::{Description, check_size, check_texel_count, expand, truncated_error, unreadable_error};
use crate::{Depth, Image};

const PNG_SIGNATURE_BYTES: u64 = 8;
/// A chunk's length, type and checksum.
const PNG_CHUNK_OVERHEAD: u64 = 12;
/// The type and the length of a WebP's outer chunk, which that length does not count.
const RIFF_HEADER_BYTES: u64 = 8;

// The best compression of each format, in texels for each byte of the file. A header that claims more is damaged.
/// Deflate shrinks by 1032 at most, and a texel may be one bit.
const MAX_PNG_TEXELS_PER_BYTE: usize = 1032 * 8;
/// A block of 64 texels takes at least a bit.
const MAX_JPEG_TEXELS_PER_BYTE: usize = 64 * 8;
/// In TGA and HDR, a run of two bytes stands for at most 128 values.
const MAX_RUN_LENGTH_TEXELS_PER_BYTE: usize = 64;
/// In BMP, for 255.
const MAX_BMP_TEXELS_PER_BYTE: usize = 128;

const JPEG_START_OF_SCAN: u8 = 0xda;
const JPEG_END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
/// What JPEG has before its EXIF data, and some programs copy into a WebP or a PNG.
const EXIF_PREFIX: &[u8] = b"Exif\0\0";

pub fn describe(source: &mut Source, format: ImageFormat) -> Result<Description> {
    let (name, max_texels_per_byte) = match format {
        ImageFormat::Png => ("PNG", MAX_PNG_TEXELS_PER_BYTE),
        ImageFormat::Jpeg => ("JPEG", MAX_JPEG_TEXELS_PER_BYTE),
        ImageFormat::Tga => ("TGA", MAX_RUN_LENGTH_TEXELS_PER_BYTE),
        ImageFormat::Bmp => ("BMP", MAX_BMP_TEXELS_PER_BYTE),
        ImageFormat::Hdr => ("HDR", MAX_RUN_LENGTH_TEXELS_PER_BYTE),
        // A flat picture of any size takes a few bytes.
        _ => ("WebP", usize::MAX),
    };
    source.name = name;
    if format == ImageFormat::Png
        && let Some((width, height)) = png_size(source.from(0)?)
    {
        check_size(width as usize, height as usize)?;
    }

    let ([width, height], depth) = {
        let mut decoder = open(source, format)?;
        let (width, height) = decoder.dimensions();
        let size = upright_size([width as usize, height as usize], find_orientation(&mut *decoder));
        (size, depth_of(&*decoder, Depth::F32))
    };
    check_texel_count(width, height, source.length, max_texels_per_byte)?;
    check_end(source, format)?;
    let container = if format == ImageFormat::Jpeg { "jpeg" } else { format.extensions_str()[0] };
    Description::for_plain_image(container, width, height, depth)
}

pub fn decode(source: &mut Source, format: ImageFormat, floats: Depth) -> Result<Image> {
    let name = source.name;
    let mut decoder = open(source, format)?;
    let (width, height) = decoder.dimensions();
    let orientation = find_orientation(&mut *decoder);
    let channels = decoder.color_type().channel_count();
    let depth = depth_of(&*decoder, floats);
    let fill = |values: &mut [u8]| decoder.read_image_boxed(values).map_err(|error| unreadable_error(name, error));
    let image = expand::decode_into((width as usize, height as usize), depth, channels.into(), fill)?;
    Ok(turn_upright(image, orientation))
}

fn open<'s>(source: &'s mut Source, format: ImageFormat) -> Result<Box<dyn ImageDecoder + 's>> {
    let name = source.name;
    let damaged = |error| unreadable_error(name, error);
    if format == ImageFormat::Hdr {
        // The strict reader takes only one of the signatures in use.
        return Ok(Box::new(HdrDecoder::new_nonstrict(source.from(0)?).map_err(damaged)?));
    }
    Ok(Box::new(ImageReader::with_format(source.from(0)?, format).into_decoder().map_err(damaged)?))
}

fn find_orientation(decoder: &mut dyn ImageDecoder) -> Orientation {
    let exif = decoder.exif_metadata().ok().flatten().unwrap_or_default();
    exif_orientation(&exif)
}

pub fn exif_orientation(exif: &[u8]) -> Orientation {
    Orientation::from_exif_chunk(exif.strip_prefix(EXIF_PREFIX).unwrap_or(exif)).unwrap_or(Orientation::NoTransforms)
}

fn depth_of(decoder: &dyn ImageDecoder, floats: Depth) -> Depth {
    match decoder.color_type().bytes_per_pixel() / decoder.color_type().channel_count() {
        1 => Depth::U8,
        2 => Depth::U16,
        _ => floats,
    }
}

/// The size in a PNG's header. `image` would refuse a huge one as over its memory limit, without giving the size.
fn png_size(stream: &mut dyn Stream) -> Option<(u32, u32)> {
    let mut decoder = png::Decoder::new(stream);
    decoder.ignore_checksums(true);
    decoder.read_header_info().ok().map(png::Info::size)
}

/// Fails if the file is cut short. The JPEG decoder would fill the missing rows with grey.
fn check_end(source: &mut Source, format: ImageFormat) -> Result<()> {
    match format {
        ImageFormat::Png => {
            let mut offset = PNG_SIGNATURE_BYTES;
            loop {
                let [length, kind]: [[u8; 4]; 2] = bytemuck::cast(source.array::<8>(offset)?);
                offset += PNG_CHUNK_OVERHEAD + u64::from(u32::from_be_bytes(length));
                if &kind == b"IEND" {
                    return source.check_range(0, offset);
                }
            }
        }
        ImageFormat::WebP => {
            let length = u32::from_le_bytes(source.array(4)?);
            source.check_range(RIFF_HEADER_BYTES, length.into())
        }
        ImageFormat::Jpeg => {
            let bytes = source.all()?;
            // Segments are stepped over, since a thumbnail in one has an end marker too.
            let mut rest = &bytes[2..];
            while let [0xff, marker, high, low, ..] = *rest
                && marker != JPEG_START_OF_SCAN
            {
                let step = if marker == 0xff { 1 } else { 2 + usize::from(u16::from_be_bytes([high, low])) };
                rest = rest.get(step..).unwrap_or_default();
            }
            let has_end = rest.windows(2).rev().any(|window| window == JPEG_END_OF_IMAGE);
            if has_end { Ok(()) } else { Err(truncated_error(source.name)) }
        }
        _ => Ok(()),
    }
}
