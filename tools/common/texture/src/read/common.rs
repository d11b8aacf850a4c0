//! PNG, JPEG, TGA, WebP and Radiance HDR, through the `image` crate.

use std::io::Cursor;

use anyhow::Result;
use image::codecs::hdr::HdrDecoder;
use image::metadata::Orientation;
use image::{ImageDecoder, ImageFormat, ImageReader};

use super::{check_claim, check_size, cut_short, unreadable, widen};
use crate::{Depth, Image, Texels};

/// The chunk that closes every PNG, with its checksum.
const PNG_END: &[u8] = b"IEND\xAE\x42\x60\x82";

pub fn decode(bytes: &[u8], format: ImageFormat) -> Result<Image> {
    let (name, most_texels_a_byte) = match format {
        // Deflate shrinks by 1032 at most, and a texel may be one bit.
        ImageFormat::Png => ("PNG", 1032 * 8),
        // A block of 64 texels takes at least a bit.
        ImageFormat::Jpeg => ("JPEG", 64 * 8),
        // A run of two bytes stands for at most 128 values.
        ImageFormat::Tga => ("TGA", 64),
        ImageFormat::Hdr => ("HDR", 64),
        // A flat picture of any size takes a few bytes.
        _ => ("WebP", usize::MAX),
    };
    if let (ImageFormat::Png, Some([width, height])) = (format, png_size(bytes)) {
        check_size(width, height)?;
    }
    let mut decoder = open(bytes, format).map_err(|error| unreadable(name, error))?;
    let (width, height) = decoder.dimensions();
    let size = (width as usize, height as usize);
    check_claim(size.0, size.1, bytes, most_texels_a_byte)?;
    if !has_its_end(bytes, format) {
        return Err(cut_short(name));
    }

    let orientation = if format == ImageFormat::Jpeg { decoder.orientation().ok() } else { None };
    let channels = decoder.color_type().channel_count();
    let depth = match decoder.color_type().bytes_per_pixel() / channels {
        1 => Depth::U8,
        2 => Depth::U16,
        _ => Depth::F32,
    };
    let fill = |values: &mut [u8]| decoder.read_image_boxed(values).map_err(|error| unreadable(name, error));
    let mut image = widen::decode_into(size, depth, channels.into(), fill)?;
    if format == ImageFormat::Tga {
        ignore_padding(&mut image, bytes);
    }
    Ok(upright(image, orientation))
}

fn open(bytes: &[u8], format: ImageFormat) -> image::ImageResult<Box<dyn ImageDecoder + '_>> {
    if format == ImageFormat::Hdr {
        // The strict reader takes only one of the signatures in use.
        return Ok(Box::new(HdrDecoder::new_nonstrict(Cursor::new(bytes))?));
    }
    Ok(Box::new(ImageReader::with_format(Cursor::new(bytes), format).into_decoder()?))
}

/// Read here because the decoder refuses a huge size in words of its own.
fn png_size(bytes: &[u8]) -> Option<[usize; 2]> {
    let ([name, width, height], _) = bytes.get(12..24)?.as_chunks() else { return None };
    (name == b"IHDR").then(|| [width, height].map(|side| u32::from_be_bytes(*side) as usize))
}

/// The JPEG decoder would fill a missing end with grey.
fn has_its_end(bytes: &[u8], format: ImageFormat) -> bool {
    match format {
        ImageFormat::Png => bytes.windows(PNG_END.len()).rev().any(|window| window == PNG_END),
        ImageFormat::Jpeg => {
            // Segments are stepped over, since a thumbnail in one has an end marker too.
            let mut rest = &bytes[2..];
            while let [0xff, marker, high, low, ..] = *rest
                && marker != 0xda
            {
                let step = if marker == 0xff { 1 } else { 2 + usize::from(u16::from_be_bytes([high, low])) };
                rest = rest.get(step..).unwrap_or_default();
            }
            rest.windows(2).rev().any(|window| window == [0xff, 0xd9])
        }
        _ => true,
    }
}

/// A TGA that declares no alpha bits may still have a fourth byte. Some programs keep alpha there, others zeros.
fn ignore_padding(image: &mut Image, file: &[u8]) {
    if let Texels::U8(texels) = &mut image.texels
        && file[17] & 0xf == 0
        && texels.iter().all(|texel| texel[3] == 0)
    {
        texels.iter_mut().for_each(|texel| texel[3] = 255);
    }
}

/// Turns an image as its EXIF or TIFF tag asks.
pub fn upright(image: Image, orientation: Option<Orientation>) -> Image {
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
    let (width, height) = if transposed { (image.height, image.width) } else { (image.width, image.height) };
    Image::from_fn(width, height, image.depth(), |x, y| {
        let (x, y) = if transposed { (y, x) } else { (x, y) };
        image.get(if flip_x { image.width - 1 - x } else { x }, if flip_y { image.height - 1 - y } else { y })
    })
}
