//! PNG out.

use std::io::Write;

use anyhow::Result;
use png::{BitDepth, ColorType, Encoder, SrgbRenderingIntent};

use crate::{Image, Texels};

/// An image as a PNG of 8 bits, or of 16 if it is finer; floats are clamped. An opaque one has no alpha channel.
pub fn png(image: &Image, srgb: bool) -> Result<Vec<u8>> {
    let channels = if image.is_opaque() { 3 } else { 4 };
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, image.width.try_into()?, image.height.try_into()?);
    encoder.set_color(if channels == 3 { ColorType::Rgb } else { ColorType::Rgba });
    encoder.set_depth(if matches!(image.texels, Texels::U8(_)) { BitDepth::Eight } else { BitDepth::Sixteen });
    if srgb {
        encoder.set_source_srgb(SrgbRenderingIntent::Perceptual);
    }
    let mut writer = encoder.write_header()?;
    let mut stream = writer.stream_writer_with_size(1 << 16)?;
    let mut row = Vec::new();
    for y in 0..image.height {
        row.clear();
        for at in y * image.width..(y + 1) * image.width {
            let wide = match &image.texels {
                Texels::U8(texels) => {
                    row.extend(&texels[at][..channels]);
                    continue;
                }
                Texels::U16(texels) => texels[at],
                Texels::F32(texels) => texels[at].map(|value| (value * 65535.0 + 0.5) as u16),
            };
            row.extend(wide[..channels].iter().flat_map(|value| value.to_be_bytes()));
        }
        stream.write_all(&row)?;
    }
    stream.finish()?;
    writer.finish()?;
    Ok(file)
}
