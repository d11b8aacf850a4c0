//! PNG, JPEG, TGA, WebP and Radiance HDR, through the `image` crate.

use std::io::Cursor;

use anyhow::Result;
use image::codecs::hdr::HdrDecoder;
use image::metadata::Orientation;
use image::{ImageDecoder, ImageFormat, ImageReader};

use super::{check_size, check_texel_count, expand, truncated_error, unreadable_error};
use crate::{Depth, Image, Texels};

/// The chunk that closes every PNG, with its checksum.
const PNG_END: &[u8] = b"IEND\xAE\x42\x60\x82";

// The best compression of each format, in texels for each byte of the file. A header that claims more is damaged.
/// Deflate shrinks by 1032 at most, and a texel may be one bit.
const MAX_PNG_TEXELS_PER_BYTE: usize = 1032 * 8;
/// A block of 64 texels takes at least a bit.
const MAX_JPEG_TEXELS_PER_BYTE: usize = 64 * 8;
/// In TGA and HDR, a run of two bytes stands for at most 128 values.
const MAX_RUN_LENGTH_TEXELS_PER_BYTE: usize = 64;

const JPEG_START_OF_SCAN: u8 = 0xda;
const JPEG_END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
/// The offset of the byte whose low four bits are a TGA's number of alpha bits.
const TGA_DESCRIPTOR_OFFSET: usize = 17;

pub fn decode(bytes: &[u8], format: ImageFormat) -> Result<Image> {
    let (name, max_texels_per_byte) = match format {
        ImageFormat::Png => ("PNG", MAX_PNG_TEXELS_PER_BYTE),
        ImageFormat::Jpeg => ("JPEG", MAX_JPEG_TEXELS_PER_BYTE),
        ImageFormat::Tga => ("TGA", MAX_RUN_LENGTH_TEXELS_PER_BYTE),
        ImageFormat::Hdr => ("HDR", MAX_RUN_LENGTH_TEXELS_PER_BYTE),
        // A flat picture of any size takes a few bytes.
        _ => ("WebP", usize::MAX),
    };
    if format == ImageFormat::Png
        && let Some((width, height)) = png_size(bytes)
    {
        check_size(width as usize, height as usize)?;
    }

    let mut decoder = open(bytes, format).map_err(|error| unreadable_error(name, error))?;
    let (width, height) = decoder.dimensions();
    let size = (width as usize, height as usize);
    check_texel_count(size.0, size.1, bytes, max_texels_per_byte)?;
    if !has_end_marker(bytes, format) {
        return Err(truncated_error(name));
    }

    let orientation = if format == ImageFormat::Jpeg { decoder.orientation().ok() } else { None };
    let channels = decoder.color_type().channel_count();
    let depth = match decoder.color_type().bytes_per_pixel() / channels {
        1 => Depth::U8,
        2 => Depth::U16,
        _ => Depth::F32,
    };
    let fill = |values: &mut [u8]| decoder.read_image_boxed(values).map_err(|error| unreadable_error(name, error));
    let mut image = expand::decode_into(size, depth, channels.into(), fill)?;
    if format == ImageFormat::Tga {
        make_opaque_if_alpha_is_padding(&mut image, bytes);
    }
    Ok(apply_orientation(image, orientation))
}

fn open(bytes: &[u8], format: ImageFormat) -> image::ImageResult<Box<dyn ImageDecoder + '_>> {
    if format == ImageFormat::Hdr {
        // The strict reader takes only one of the signatures in use.
        return Ok(Box::new(HdrDecoder::new_nonstrict(Cursor::new(bytes))?));
    }
    Ok(Box::new(ImageReader::with_format(Cursor::new(bytes), format).into_decoder()?))
}

/// The size in a PNG's header. `image` would refuse a huge one as over its memory limit, without giving the size.
fn png_size(bytes: &[u8]) -> Option<(u32, u32)> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.ignore_checksums(true);
    decoder.read_header_info().ok().map(png::Info::size)
}

/// Whether the file is whole. The JPEG decoder would fill a truncated file's missing rows with grey.
fn has_end_marker(bytes: &[u8], format: ImageFormat) -> bool {
    match format {
        ImageFormat::Png => bytes.windows(PNG_END.len()).rev().any(|window| window == PNG_END),
        ImageFormat::Jpeg => {
            // Segments are stepped over, since a thumbnail in one has an end marker too.
            let mut rest = &bytes[2..];
            while let [0xff, marker, high, low, ..] = *rest
                && marker != JPEG_START_OF_SCAN
            {
                let step = if marker == 0xff { 1 } else { 2 + usize::from(u16::from_be_bytes([high, low])) };
                rest = rest.get(step..).unwrap_or_default();
            }
            rest.windows(2).rev().any(|window| window == JPEG_END_OF_IMAGE)
        }
        _ => true,
    }
}

/// A TGA that declares no alpha bits may still have a fourth byte. Some programs keep alpha there, others zeros.
fn make_opaque_if_alpha_is_padding(image: &mut Image, file: &[u8]) {
    if let Texels::U8(texels) = &mut image.texels
        && file[TGA_DESCRIPTOR_OFFSET] & 0xf == 0
        && texels.iter().all(|texel| texel[3] == 0)
    {
        for texel in texels {
            texel[3] = 255;
        }
    }
}

/// Rotates and flips an image by its EXIF or TIFF orientation tag.
pub fn apply_orientation(image: Image, orientation: Option<Orientation>) -> Image {
    let (transposed, flip_x, flip_y) = match orientation {
        None | Some(Orientation::NoTransforms) => return image,
        Some(Orientation::FlipHorizontal) => (false, true, false),
        Some(Orientation::Rotate180) => (false, true, true),
        Some(Orientation::FlipVertical) => (false, false, true),
        Some(Orientation::Rotate90FlipH) => (true, false, false),
        Some(Orientation::Rotate90) => (true, false, true),
        Some(Orientation::Rotate270FlipH) => (true, true, true),
        Some(Orientation::Rotate270) => (true, true, false),
    };
    let width = if transposed { image.height } else { image.width };
    let height = if transposed { image.width } else { image.height };
    Image::from_fn(width, height, image.depth(), |x, y| {
        let column = if transposed { y } else { x };
        let row = if transposed { x } else { y };
        let source_x = if flip_x { image.width - 1 - column } else { column };
        let source_y = if flip_y { image.height - 1 - row } else { row };
        image.get(source_x, source_y)
    })
}
