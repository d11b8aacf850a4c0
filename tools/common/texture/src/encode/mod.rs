//! Texels to GPU formats. Each row of blocks is encoded on its own, so the bytes do not depend on the threads.

mod astc;
mod bc1;
mod bc4;
mod bc6h;
mod bc7;
mod etc1;
mod etc2;
mod strip;
#[cfg(test)]
mod tests;
mod uastc;

use anyhow::Result;
use rayon::prelude::*;

use self::strip::Strip;
use crate::{Alpha, Encoding, Format, Image};

/// The alpha, of 255, from which BC1 shows a texel of an image that has no alpha test of its own.
const DEFAULT_CUTOFF: u8 = 128;

impl Encoding {
    /// One level's bytes. Values that the format cannot hold are clamped.
    pub fn encode(&self, image: &Image) -> Result<Vec<u8>> {
        let storage = self.storage();
        let quality = self.quality;
        let astc = astc::Encoder::new(self);
        let mut bytes = vec![0; storage.bytes(image.width, image.height)];
        bytes.par_chunks_mut(storage.bytes(image.width, 1)).enumerate().try_for_each(|(row, out)| {
            let strip = || Strip::rgba8(image, row, storage.block_size(), !self.keeps_alpha());
            match self.format {
                Format::Rgba8 => out.copy_from_slice(strip().texels.as_flattened()),
                Format::Rgba16f => {
                    out.copy_from_slice(Strip::rgba16f(image, row, (1, 1), f32::MIN).texels.as_flattened())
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
                Format::Uastc => uastc::encode(&strip(), quality, out)?,
            }
            anyhow::Ok(())
        })?;
        Ok(bytes)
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
