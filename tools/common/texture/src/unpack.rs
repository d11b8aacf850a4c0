//! From a level's stored bytes to its texels.

use anyhow::{Result, anyhow, bail, ensure};
use basisu::{DecodeFlags, TargetFormat, Transcoder};
use bytemuck::{Pod, cast_slice_mut};
use glam::{Vec2, Vec4};
use half::f16;
use rayon::prelude::*;
use texture2ddecoder as etc;

use crate::storage::{Sample, Storage};
use crate::write::ktx2::Ktx2;
use crate::{Depth, Image, Texels};

/// Rows of blocks that one thread takes at a time.
const BAND_BLOCKS: usize = 16;

impl Storage {
    /// One channel comes out as grey.
    pub fn decode(self, bytes: &[u8], width: usize, height: usize, srgb: bool) -> Result<Image> {
        let (needed, held) = (self.bytes(width, height), bytes.len());
        ensure!(needed > 0 && held == needed, "a {width}x{height} level has {held} bytes, not {needed}");
        let level = Level { storage: self, bytes, width, height };
        let texels =
            match self {
                Self::Plain(Sample::U8, "rgba") => Texels::U8(bytes.as_chunks().0.to_vec()),
                Self::Plain(sample, order) => return Ok(level.plain(sample, order)),
                Self::Masked(_, masks) => return Ok(level.masked(masks)),
                Self::SmallFloats => return Ok(level.packed(Depth::F32, small_floats)),
                Self::SharedExponent => return Ok(level.packed(Depth::F32, shared_exponent)),
                Self::Bc1 { alpha } => Texels::U8(level.blocks(|block| {
                    bc(block, bcdec_rs::bc1).map(|[r, g, b, a]| [r, g, b, if alpha { a } else { 255 }])
                })),
                Self::Bc2 => Texels::U8(level.blocks(|block| bc(block, bcdec_rs::bc2))),
                Self::Bc3 => Texels::U8(level.blocks(|block| bc(block, bcdec_rs::bc3))),
                Self::Bc7 => Texels::U8(level.blocks(|block| bc(block, bcdec_rs::bc7))),
                Self::Bc4 { signed } => Texels::U8(level.blocks(|block| bc4(block, signed).map(|r| [r, r, r, 255]))),
                Self::Bc5 { signed } => Texels::U8(level.blocks(|block| {
                    let (red, green) = (bc4(&block[..8], signed), bc4(&block[8..], signed));
                    std::array::from_fn(|at| [red[at], green[at], 0, 255])
                })),
                Self::Bc6h { signed } => Texels::F32(level.blocks(|block| {
                    let mut texels = [[0.0; 3]; 16];
                    bcdec_rs::bc6h_float(block, texels.as_flattened_mut(), 12, signed);
                    texels.map(|[r, g, b]| [r, g, b, 1.0])
                })),
                Self::Etc2Rgb => Texels::U8(level.blocks(etc2_rgb)),
                Self::Etc2Cutout => Texels::U8(level.blocks(|block| bgra(block, etc::decode_etc2_rgba1_block))),
                Self::Etc2Rgba => Texels::U8(level.blocks(|block| bgra(block, etc::decode_etc2_rgba8_block))),
                Self::EacRedGreen => Texels::U8(level.blocks(|block| bgra(block, etc::decode_eacrg_block))),
                Self::EacRed => {
                    Texels::U8(level.blocks(|block| bgra(block, etc::decode_eacr_block).map(|[r, ..]| [r, r, r, 255])))
                }
                Self::Astc(..) | Self::Uastc { .. } => Texels::U8(level.transcoded(srgb)?),
                Self::Etc1s { .. } => bail!("an ETC1S level cannot be read without its file's code book"),
            };
        Ok(Image { width, height, texels })
    }
}

impl Image {
    /// Works out blue for a normal map that stores only X and Y.
    pub(crate) fn restore_z(&mut self) {
        self.update(|_, _, texel| {
            let across = Vec2::new(texel.x, texel.y) * 2.0 - 1.0;
            texel.with_z((1.0 - across.length_squared()).max(0.0).sqrt() * 0.5 + 0.5)
        });
    }
}

/// Level 0 of a KTX2 file in ASTC or a Basis format, as RGBA bytes.
pub fn transcode(file: &[u8]) -> Result<Vec<u8>> {
    let texels = Transcoder::new(file).and_then(|it| it.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE));
    texels.map_err(|error| anyhow!("its blocks cannot be decoded: {error:?}"))
}

struct Level<'a> {
    storage: Storage,
    bytes: &'a [u8],
    width: usize,
    height: usize,
}

impl Level<'_> {
    fn texel_bytes(&self, x: usize, y: usize) -> &[u8] {
        let size = self.storage.block_bytes();
        &self.bytes[(y * self.width + x) * size..][..size]
    }

    fn plain(&self, sample: Sample, order: &str) -> Image {
        let (depth, value): (_, fn(&[u8]) -> f32) = match sample {
            Sample::U8 => (Depth::U8, |it| f32::from(it[0]) / 255.0),
            Sample::U16 => (Depth::U16, |it| f32::from(u16::from_le_bytes([it[0], it[1]])) / 65535.0),
            Sample::F16 => (Depth::F32, |it| f16::from_le_bytes([it[0], it[1]]).to_f32()),
            Sample::F32 => (Depth::F32, |it| f32::from_le_bytes([it[0], it[1], it[2], it[3]])),
        };
        let places = ['r', 'g', 'b'].map(|letter| order.find([letter, 'l']));
        let alpha = order.find('a');
        Image::from_fn(self.width, self.height, depth, |x, y| {
            let channel = |place: usize| value(&self.texel_bytes(x, y)[place * sample.bytes()..]);
            let [r, g, b] = places.map(|place| place.map_or(0.0, channel));
            Vec4::new(r, g, b, alpha.map_or(1.0, channel))
        })
    }

    fn packed(&self, depth: Depth, texel: impl Fn(u32) -> Vec4 + Sync) -> Image {
        Image::from_fn(self.width, self.height, depth, |x, y| {
            texel(self.texel_bytes(x, y).iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte)))
        })
    }

    fn masked(&self, masks: [u32; 4]) -> Image {
        let depth = if masks.iter().any(|mask| mask.count_ones() > 8) { Depth::U16 } else { Depth::U8 };
        self.packed(depth, |bits| {
            Vec4::from_array(std::array::from_fn(|at| match masks[at] {
                0 => Vec4::W[at],
                mask => (bits & mask) as f32 / mask as f32,
            }))
        })
    }

    fn blocks<T: Pod + Send>(&self, decode: impl Fn(&[u8]) -> [T; 16] + Sync) -> Vec<T> {
        let mut texels = vec![T::zeroed(); self.width * self.height];
        let stored_rows = self.bytes.par_chunks(self.storage.bytes(self.width, 1));
        texels.par_chunks_mut(self.width * 4).zip(stored_rows).for_each(|(rows, stored)| {
            for (column, block) in stored.chunks(self.storage.block_bytes()).enumerate() {
                let count = (self.width - column * 4).min(4);
                for (row, decoded) in rows.chunks_mut(self.width).zip(decode(block).chunks(4)) {
                    row[column * 4..][..count].copy_from_slice(&decoded[..count]);
                }
            }
        });
        texels
    }

    /// The transcoder takes whole files, so each band of rows is handed over as one.
    fn transcoded(&self, srgb: bool) -> Result<Vec<[u8; 4]>> {
        let (storage, width) = (self.storage, self.width);
        let band_rows = storage.block_size().1 * BAND_BLOCKS;
        let mut texels = vec![[0; 4]; width * self.height];
        let stored_bands = self.bytes.par_chunks(storage.bytes(width, band_rows));
        texels.par_chunks_mut(width * band_rows).zip(stored_bands).try_for_each(|(band, stored)| {
            let file = Ktx2 { storage, width, height: band.len() / width, srgb, colour: srgb, premultiplied: false };
            let decoded = transcode(&file.write(&[stored], false)?)?;
            ensure!(decoded.len() == band.len() * 4, "its blocks decode to the wrong size");
            band.as_flattened_mut().copy_from_slice(&decoded);
            Ok(())
        })?;
        Ok(texels)
    }
}

pub fn bc(block: &[u8], decode: impl Fn(&[u8], &mut [u8], usize)) -> [[u8; 4]; 16] {
    let mut texels = [[0; 4]; 16];
    decode(block, cast_slice_mut(&mut texels), 16);
    texels
}

/// Signed values, from -1 to 1, come out from 0 to 1.
fn bc4(block: &[u8], signed: bool) -> [u8; 16] {
    let mut values = [0; 16];
    bcdec_rs::bc4(block, &mut values, 4, signed);
    values.map(|value| if signed { value ^ 0x80 } else { value })
}

pub fn etc2_rgb(block: &[u8]) -> [[u8; 4]; 16] {
    bgra(block, etc::decode_etc2_rgb_block)
}

fn bgra(block: &[u8], decode: impl Fn(&[u8], &mut [u32])) -> [[u8; 4]; 16] {
    let mut texels = [0; 16];
    decode(block, &mut texels);
    texels.map(u32::to_le_bytes).map(|[b, g, r, a]| [r, g, b, a])
}

/// They are half floats with no sign and shorter mantissas.
fn small_floats(bits: u32) -> Vec4 {
    let halves = [(bits & 0x7ff) << 4, (bits >> 11 & 0x7ff) << 4, bits >> 22 << 5];
    let [r, g, b] = halves.map(|half| f16::from_bits(half as u16).to_f32());
    Vec4::new(r, g, b, 1.0)
}

fn shared_exponent(bits: u32) -> Vec4 {
    let [r, g, b] = [0, 9, 18].map(|shift| libm::ldexpf((bits >> shift & 0x1ff) as f32, (bits >> 27) as i32 - 24));
    Vec4::new(r, g, b, 1.0)
}
