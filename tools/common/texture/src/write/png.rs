//! PNG out.

use std::io::Write;

use anyhow::Result;
use png::{BitDepth, ColorType, Encoder, SrgbRenderingIntent};

use crate::{Image, Texels};

/// The size of each compressed chunk.
const CHUNK_BYTES: usize = 1 << 16;

/// The header and metadata of a PNG file to be written.
#[derive(Clone, Copy, Debug)]
pub struct Png<'a> {
    /// In texels.
    pub width: usize,
    /// In texels.
    pub height: usize,
    /// What each texel holds.
    pub channels: PngChannels,
    /// Whether it is marked as sRGB.
    pub srgb: bool,
    /// The keyword and contents of a text chunk.
    pub text: Option<(&'a str, &'a str)>,
}

/// What each texel of a PNG holds. Each one's value is its number of samples.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum PngChannels {
    /// One grey sample.
    Grey = 1,
    /// Red, green and blue.
    Rgb = 3,
    /// Red, green, blue and alpha.
    Rgba = 4,
}

impl Png<'_> {
    /// A file that is not marked as sRGB and has no text.
    pub fn new(width: usize, height: usize, channels: PngChannels) -> Self {
        Self { width, height, channels, srgb: false, text: None }
    }

    /// The file for these samples, row by row from the top.
    pub fn encode_u8(self, samples: &[u8]) -> Result<Vec<u8>> {
        self.encode(BitDepth::Eight, |y, bytes| bytes.extend(self.row(samples, y)))
    }

    /// The file for these 16-bit samples, row by row from the top.
    pub fn encode_u16(self, samples: &[u16]) -> Result<Vec<u8>> {
        self.encode(BitDepth::Sixteen, |y, bytes| {
            bytes.extend(self.row(samples, y).iter().flat_map(|sample| sample.to_be_bytes()));
        })
    }

    fn row<T>(self, samples: &[T], y: usize) -> &[T] {
        let length = self.width * self.channels as usize;
        &samples[y * length..][..length]
    }

    /// Compresses row by row, so that a large image is never copied whole.
    fn encode(self, depth: BitDepth, append_row: impl Fn(usize, &mut Vec<u8>)) -> Result<Vec<u8>> {
        let mut file = Vec::new();
        let mut encoder = Encoder::new(&mut file, self.width.try_into()?, self.height.try_into()?);
        encoder.set_depth(depth);
        encoder.set_color(match self.channels {
            PngChannels::Grey => ColorType::Grayscale,
            PngChannels::Rgb => ColorType::Rgb,
            PngChannels::Rgba => ColorType::Rgba,
        });
        if self.srgb {
            encoder.set_source_srgb(SrgbRenderingIntent::Perceptual);
        }
        if let Some((keyword, text)) = self.text {
            encoder.add_text_chunk(keyword.to_owned(), text.to_owned())?;
        }

        let mut writer = encoder.write_header()?;
        let mut stream = writer.stream_writer_with_size(CHUNK_BYTES)?;
        let mut row = Vec::new();
        for y in 0..self.height {
            row.clear();
            append_row(y, &mut row);
            stream.write_all(&row)?;
        }
        stream.finish()?;
        writer.finish()?;
        Ok(file)
    }
}

/// An image as a PNG of 8 bits, or of 16 if it is finer; floats are clamped. An opaque one has no alpha channel.
pub fn png(image: &Image, srgb: bool) -> Result<Vec<u8>> {
    let channels = if image.is_opaque() { PngChannels::Rgb } else { PngChannels::Rgba };
    let png = Png { srgb, ..Png::new(image.width, image.height, channels) };
    let depth = if matches!(image.texels, Texels::U8(_)) { BitDepth::Eight } else { BitDepth::Sixteen };
    png.encode(depth, |y, bytes| {
        for index in y * image.width..(y + 1) * image.width {
            let wide = match &image.texels {
                Texels::U8(texels) => {
                    bytes.extend(&texels[index][..channels as usize]);
                    continue;
                }
                Texels::U16(texels) => texels[index],
                _ => (image.get(index - y * image.width, y) * 65535.0 + 0.5).as_u16vec4().to_array(),
            };
            bytes.extend(wide[..channels as usize].iter().flat_map(|value| value.to_be_bytes()));
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_of_16_bits_and_text_are_read_back() {
        let png = Png { text: Some(("key", "value")), ..Png::new(1, 2, PngChannels::Grey) };
        let file = png.encode_u16(&[0x0102, 0xFFFE]).unwrap();
        assert_eq!(image::load_from_memory(&file).unwrap().into_luma16().into_raw(), [0x0102, 0xFFFE]);
        assert!(file.windows(13).any(|chunk| chunk == b"tEXtkey\0value"));
    }
}
