//! Images that hold ids, which must not be looked up in the palette or scaled to fill a byte.

use std::io::Cursor;

use anyhow::Result;
use image::ImageFormat;
use png::{BitDepth, ColorType, Decoder};

use super::image_crate::exif_orientation;
use super::orientation::turn_upright;
use super::{ImageFile, Reader, unreadable_error};
use crate::{Depth, Image, Texels};

/// As [`super::decode`], but a PNG or TIFF with a palette or with fewer than 8 bits gives its stored numbers as grey.
pub fn decode_indices(bytes: &[u8]) -> Result<Image> {
    let mut file = ImageFile::from_bytes(bytes)?;
    if let Reader::Tiff(reader) = &file.reader
        && let Some(image) = reader.decode_indices(&mut file.source)?
    {
        return Ok(image);
    }
    let mut image = file.decode_only_layer(Depth::F32)?;
    if matches!(file.reader, Reader::ImageCrate(ImageFormat::Png))
        && let Some(indices) = decode_png_indices(bytes)?
    {
        image.update(|x, y, texel| indices.get(x, y).with_w(texel.w));
    }
    Ok(image)
}

fn decode_png_indices(bytes: &[u8]) -> Result<Option<Image>> {
    let damaged = |error| unreadable_error("PNG", error);
    let mut reader = Decoder::new(Cursor::new(bytes)).read_info().map_err(damaged)?;
    let (colour, depth) = reader.output_color_type();
    if !matches!(colour, ColorType::Indexed | ColorType::Grayscale) || depth == BitDepth::Sixteen {
        return Ok(None);
    }
    let orientation = exif_orientation(reader.info().exif_metadata.as_deref().unwrap_or_default());
    let [width, height] = <[u32; 2]>::from(reader.info().size()).map(|side| side as usize);
    let mut stored = vec![0; reader.output_buffer_size().unwrap_or_default()];
    let frame = reader.next_frame(&mut stored).map_err(damaged)?;

    let bits = depth as usize;
    let mut texels = vec![[0; 4]; width * height];
    for (row, stored) in texels.chunks_mut(width).zip(stored.chunks(frame.line_size)) {
        for (x, texel) in row.iter_mut().enumerate().take(frame.width as usize) {
            *texel = [stored[x * bits / 8] << (x * bits % 8) >> (8 - bits); 4];
        }
    }
    Ok(Some(turn_upright(Image { width, height, texels: Texels::U8(texels) }, orientation)))
}
