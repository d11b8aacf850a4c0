//! Texels to GPU formats. Each row of blocks, or band of them, is encoded on its own, so the bytes do not depend on the threads.

mod astc;
mod bc1;
mod bc4;
mod bc6h;
mod bc7;
mod etc1;
mod etc1s;
mod etc2;
mod rdo;
mod strip;
#[cfg(test)]
mod tests;
mod uastc;

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use self::strip::Strip;
use crate::{Alpha, Encoding, Format, Image, MAX_LAYERS, Shape, Texture, level_sizes};

/// The alpha, of 255, from which BC1 shows a texel of an image that has no alpha test of its own.
const DEFAULT_CUTOFF: u8 = 128;

impl<'a> Texture<'a> {
    /// Encodes the levels of each layer, the largest first.
    pub fn encode(layers: Vec<&'a [Image]>, shape: Shape, encoding: Encoding) -> Result<Self> {
        let mut texture = Self {
            encoding,
            is_bottom_up: false,
            is_tagged_srgb: encoding.is_srgb(),
            shape,
            layers,
            blocks: Vec::new(),
            global_data: Vec::new(),
        };
        texture.check_sizes()?;
        if encoding.format == Format::Etc1s {
            etc1s::encode(&mut texture)?;
        } else if encoding.format.block_side() > 1 {
            let encode_level =
                |level: usize| texture.layers.iter().map(|levels| encoding.encode(&levels[level])).collect();
            texture.blocks = (0..texture.level_count()).map(encode_level).collect::<Result<_>>()?;
        }
        Ok(texture)
    }

    /// Checks that the pictures are those that a header will state.
    fn check_sizes(&self) -> Result<()> {
        let Image { width, height, .. } = *self.base();
        let sizes = || level_sizes(width, height).take(self.level_count());
        let is_chain = |levels: &&[Image]| levels.iter().map(|level| (level.width, level.height)).eq(sizes());
        ensure!(self.layers.iter().all(is_chain), "the levels are not those of a {width}x{height} texture");
        let layers = self.layers.len();
        let faces = self.shape.faces();
        let fits =
            if self.shape.is_array { layers.is_multiple_of(faces) && layers <= MAX_LAYERS } else { layers == faces };
        ensure!(
            fits && (!self.shape.is_cube || width == height),
            "{layers} layers of {width}x{height} do not fit their shape"
        );
        Ok(())
    }
}

impl Encoding {
    /// Some rows of a level in an uncompressed format. Values that it cannot hold are clamped.
    pub(crate) fn encode_plain(&self, image: &Image, rows: Range<usize>) -> Vec<u8> {
        let row_bytes = self.storage().bytes(image.width, 1);
        let mut bytes = vec![0; row_bytes * rows.len()];
        bytes.par_chunks_mut(row_bytes).zip(rows).for_each(|(out, row)| match self.format {
            Format::Rgba16f => out.copy_from_slice(Strip::rgba16f(image, row, (1, 1), f32::MIN).texels.as_flattened()),
            _ => out.copy_from_slice(Strip::rgba8(image, row, (1, 1), !self.keeps_alpha()).texels.as_flattened()),
        });
        bytes
    }

    /// One level's blocks.
    fn encode(&self, image: &Image) -> Result<Vec<u8>> {
        let storage = self.storage();
        let quality = self.quality;
        let astc = astc::Encoder::new(self);
        let mut bytes = vec![0; storage.bytes(image.width, image.height)];
        bytes.par_chunks_mut(storage.bytes(image.width, 1)).enumerate().try_for_each(|(row, out)| {
            let strip = || Strip::rgba8(image, row, storage.block_size(), !self.keeps_alpha());
            match self.format {
                Format::Rgba8 | Format::Rgba16f | Format::Etc1s => {
                    bail!("{} has no rows of blocks", self.format.name())
                }
                Format::Bc1 => bc1::encode(&strip(), quality, self.cutoff(), out),
                Format::Bc3 => {
                    let strip = strip();
                    let mut colour = vec![0; out.len() / 2];
                    bc1::encode(&strip, quality, None, &mut colour);
                    interleave(&bc4::encode(&strip, 3, quality), &colour, out);
                }
                Format::Bc4 => out.copy_from_slice(&bc4::encode(&strip(), 0, quality)),
                Format::Bc5 => {
                    let strip = strip();
                    interleave(&bc4::encode(&strip, 0, quality), &bc4::encode(&strip, 1, quality), out);
                }
                Format::Bc6h => bc6h::encode(&Strip::rgba16f(image, row, (4, 4), 0.0), quality, out),
                Format::Bc7 => bc7::encode(&strip(), quality, out),
                Format::Astc | Format::Astc6x6 | Format::Astc8x8 => astc.encode(strip(), out)?,
                Format::Etc2 => etc2::encode(&strip(), quality, self.keeps_alpha(), out),
                Format::Uastc => uastc::encode(&strip(), quality, self.rdo, out)?,
            }
            anyhow::Ok(())
        })?;

        if let Some(strength) = self.rdo {
            let row_bytes = storage.bytes(image.width, 1);
            bytes.par_chunks_mut(row_bytes * rdo::BAND_ROWS).enumerate().for_each(|(band, bytes)| {
                let strip = |row: usize| Strip::rgba8(image, band * rdo::BAND_ROWS + row, (4, 4), !self.keeps_alpha());
                rdo::optimise(self, strength, &Vec::from_iter((0..bytes.len() / row_bytes).map(strip)), bytes);
            });
        }
        Ok(bytes)
    }

    /// The minimum alpha, of 255, that passes the image's alpha test, if it has one.
    fn test_cutoff(&self) -> Option<u8> {
        self.cutoff().filter(|_| matches!(self.alpha, Alpha::Cutout(_)))
    }

    /// The minimum alpha, of 255, that BC1's one-bit alpha stores as opaque.
    fn cutoff(&self) -> Option<u8> {
        match self.alpha {
            Alpha::Opaque | Alpha::Data => None,
            Alpha::Cutout(cutoff) => Some((cutoff * 255.0).ceil() as u8),
            Alpha::Opacity | Alpha::Premultiplied => Some(DEFAULT_CUTOFF),
        }
    }
}

/// Joins two rows of 8-byte blocks into one of 16-byte blocks.
fn interleave(first: &[u8], second: &[u8], out: &mut [u8]) {
    for ((block, first), second) in out.chunks_mut(16).zip(first.chunks(8)).zip(second.chunks(8)) {
        block[..8].copy_from_slice(first);
        block[8..].copy_from_slice(second);
    }
}
