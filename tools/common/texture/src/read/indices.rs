//! PNG files that hold ids, which must not be looked up in the palette or scaled to fill a byte.

use std::io::Cursor;

use anyhow::Result;
use png::{BitDepth, ColorType, Decoder};

use super::{decode, unreadable_error};
use crate::{Image, Texels};

/// As [`decode`], but a PNG with a palette or with fewer than 8 bits gives its stored numbers as grey.
pub fn decode_indices(bytes: &[u8]) -> Result<Image> {
    // This also checks the header, and that the file is whole.
    let mut image = decode(bytes)?;
    let Ok(mut reader) = Decoder::new(Cursor::new(bytes)).read_info() else { return Ok(image) };
    let (ColorType::Indexed | ColorType::Grayscale, depth) = reader.output_color_type() else { return Ok(image) };
    if let Texels::U8(texels) = &mut image.texels
        && depth != BitDepth::Sixteen
    {
        let mut stored = vec![0; reader.output_buffer_size().unwrap_or_default()];
        let bits = depth as usize;
        let frame = reader.next_frame(&mut stored).map_err(|error| unreadable_error("PNG", error))?;
        for (row, stored) in texels.chunks_mut(image.width).zip(stored.chunks(frame.line_size)) {
            for (x, texel) in row.iter_mut().enumerate().take(frame.width as usize) {
                let index = stored[x * bits / 8] << (x * bits % 8) >> (8 - bits);
                *texel = [index, index, index, texel[3]];
            }
        }
    }
    Ok(image)
}
