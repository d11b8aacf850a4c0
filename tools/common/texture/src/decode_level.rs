//! Decodes a level's stored bytes into texels.

use std::io::Cursor;
use std::ops::Range;

use anyhow::{Result, anyhow, bail, ensure};
use basisu::{DecodeFlags, TargetFormat, Transcoder};
use bytemuck::{Pod, cast_slice_mut};
use glam::Vec4;
use half::f16;
use rayon::prelude::*;
use texture2ddecoder as etc;

use crate::storage::{SampleType, Storage};
use crate::write::ktx2::Ktx2Writer;
use crate::{Depth, Image, Texels};

/// Rows of blocks that one thread takes at a time.
const BLOCK_ROWS_PER_BAND: usize = 16;

impl Storage {
    /// Decodes one level. A format with one channel gives grey.
    pub fn decode(self, bytes: &[u8], width: usize, height: usize, srgb: bool) -> Result<Image> {
        let needed = self.bytes(width, height);
        let held = bytes.len();
        ensure!(needed > 0 && held == needed, "a {width}x{height} level has {held} bytes, not {needed}");
        let level = StoredLevel { storage: self, bytes, width, height };
        let texels = match self {
            Self::Plain(SampleType::U8, "rgba") => Texels::U8(bytes.as_chunks().0.to_vec()),
            Self::Plain(sample, order) => return Ok(level.decode_plain(sample, order)),
            Self::Masked(_, masks) => return Ok(level.decode_masked(masks)),
            Self::Rg11B10Float => return Ok(level.decode_packed(Depth::F32, decode_rg11b10)),
            Self::Rgb9E5 => return Ok(level.decode_packed(Depth::F32, decode_rgb9e5)),
            Self::Bc1 { alpha } => Texels::U8(level.decode_blocks(|block| bc1_block(block, alpha))),
            Self::Bc2 => Texels::U8(level.decode_blocks(|block| bc_block(block, bcdec_rs::bc2))),
            Self::Bc3 => Texels::U8(level.decode_blocks(|block| bc_block(block, bcdec_rs::bc3))),
            Self::Bc4 { signed } => Texels::U8(level.decode_blocks(|block| bc4_block(block, signed).map(opaque_grey))),
            Self::Bc5 { signed } => Texels::U8(level.decode_blocks(|block| bc5_block(block, signed))),
            Self::Bc6h { signed } => Texels::F32(level.decode_blocks(|block| bc6h_block(block, signed))),
            Self::Bc7 => Texels::U8(level.decode_blocks(|block| bc_block(block, bcdec_rs::bc7))),
            Self::Etc2Rgb => Texels::U8(level.decode_blocks(etc2_rgb_block)),
            Self::Etc2Cutout => Texels::U8(level.decode_blocks(|block| etc_block(block, etc::decode_etc2_rgba1_block))),
            Self::Etc2Rgba => Texels::U8(level.decode_blocks(etc2_rgba_block)),
            Self::EacRed => Texels::U8(level.decode_blocks(eac_red_block)),
            Self::EacRedGreen => Texels::U8(level.decode_blocks(|block| etc_block(block, etc::decode_eacrg_block))),
            Self::Astc(..) | Self::Uastc { .. } => Texels::U8(level.transcode_bands(srgb)?),
            Self::Etc1s { .. } => bail!("an ETC1S level cannot be read without its file's code book"),
        };
        Ok(Image { width, height, texels })
    }
}

/// Some layers of one level of a KTX2 file in ASTC or a Basis format, each of `texel_count` texels. A cube's faces count
/// as layers.
pub fn transcode(file: &[u8], layers: Range<usize>, level: usize, texel_count: usize) -> Result<Vec<Vec<[u8; 4]>>> {
    let undecodable = |error| anyhow!("its blocks cannot be decoded: {error:?}");
    let transcoder = Transcoder::new(file).map_err(undecodable)?;
    let faces = transcoder.face_count().max(1);
    let transcode_layer = |layer: u32| {
        let bytes = transcoder.transcode_image(
            level as u32,
            layer / faces,
            layer % faces,
            TargetFormat::Rgba32,
            DecodeFlags::NONE,
        );
        let bytes = bytes.map_err(undecodable)?;
        ensure!(bytes.len() == texel_count * 4, "its blocks decode to the wrong size");
        Ok(bytes.as_chunks().0.to_vec())
    };
    layers.map(|layer| transcode_layer(layer as u32)).collect()
}

struct StoredLevel<'a> {
    storage: Storage,
    bytes: &'a [u8],
    width: usize,
    height: usize,
}

impl StoredLevel<'_> {
    fn texel_bytes(&self, x: usize, y: usize) -> &[u8] {
        let size = self.storage.block_bytes();
        &self.bytes[(y * self.width + x) * size..][..size]
    }

    fn decode_plain(&self, sample: SampleType, order: &str) -> Image {
        let (depth, value): (_, fn(&[u8]) -> f32) = match sample {
            SampleType::U8 => (Depth::U8, |bytes| f32::from(bytes[0]) / 255.0),
            SampleType::U16 => (Depth::U16, |bytes| f32::from(u16::from_le_bytes([bytes[0], bytes[1]])) / 65535.0),
            SampleType::F16 => (Depth::F32, |bytes| f16::from_le_bytes([bytes[0], bytes[1]]).to_f32()),
            SampleType::F32 => (Depth::F32, |bytes| f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]])),
        };
        let offsets = ['r', 'g', 'b'].map(|letter| order.find([letter, 'l']));
        let alpha = order.find('a');
        Image::from_fn(self.width, self.height, depth, |x, y| {
            let channel = |offset: usize| value(&self.texel_bytes(x, y)[offset * sample.bytes()..]);
            let [r, g, b] = offsets.map(|offset| offset.map_or(0.0, channel));
            Vec4::new(r, g, b, alpha.map_or(1.0, channel))
        })
    }

    fn decode_packed(&self, depth: Depth, texel: impl Fn(u32) -> Vec4 + Sync) -> Image {
        Image::from_fn(self.width, self.height, depth, |x, y| {
            texel(self.texel_bytes(x, y).iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte)))
        })
    }

    fn decode_masked(&self, masks: [u32; 4]) -> Image {
        let depth = if masks.iter().any(|mask| mask.count_ones() > 8) { Depth::U16 } else { Depth::U8 };
        self.decode_packed(depth, |bits| {
            Vec4::from_array(std::array::from_fn(|channel| match masks[channel] {
                0 => Vec4::W[channel],
                mask => (bits & mask) as f32 / mask as f32,
            }))
        })
    }

    fn decode_blocks<T: Pod + Send>(&self, decode: impl Fn(&[u8]) -> [T; 16] + Sync) -> Vec<T> {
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
    fn transcode_bands(&self, srgb: bool) -> Result<Vec<[u8; 4]>> {
        let storage = self.storage;
        let width = self.width;
        let band_rows = storage.block_size().1 * BLOCK_ROWS_PER_BAND;
        let mut texels = vec![[0; 4]; width * self.height];
        let stored_bands = self.bytes.par_chunks(storage.bytes(width, band_rows));
        texels.par_chunks_mut(width * band_rows).zip(stored_bands).try_for_each(|(band, stored)| {
            let writer =
                Ktx2Writer { srgb, has_primaries: srgb, ..Ktx2Writer::new(storage, width, band.len() / width) };
            let mut file = Cursor::new(Vec::new());
            writer.write(&[stored.len()], &|_, out| out.write_all(stored), &mut file)?;
            band.copy_from_slice(&transcode(file.get_ref(), 0..1, 0, band.len())?[0]);
            anyhow::Ok(())
        })?;
        Ok(texels)
    }
}

/// Decodes a BC block with one of the RGBA functions of `bcdec_rs`.
pub fn bc_block(block: &[u8], decode: impl Fn(&[u8], &mut [u8], usize)) -> [[u8; 4]; 16] {
    let mut texels = [[0; 4]; 16];
    decode(block, cast_slice_mut(&mut texels), 16);
    texels
}

fn bc1_block(block: &[u8], has_alpha: bool) -> [[u8; 4]; 16] {
    bc_block(block, bcdec_rs::bc1).map(|[r, g, b, a]| [r, g, b, if has_alpha { a } else { 255 }])
}

/// Signed values, from -1 to 1, come out from 0 to 1.
pub fn bc4_block(block: &[u8], signed: bool) -> [u8; 16] {
    let mut values = [0; 16];
    bcdec_rs::bc4(block, &mut values, 4, signed);
    values.map(|value| if signed { value ^ 0x80 } else { value })
}

fn bc5_block(block: &[u8], signed: bool) -> [[u8; 4]; 16] {
    let reds = bc4_block(&block[..8], signed);
    let greens = bc4_block(&block[8..], signed);
    std::array::from_fn(|texel| [reds[texel], greens[texel], 0, 255])
}

fn bc6h_block(block: &[u8], signed: bool) -> [[f32; 4]; 16] {
    let mut texels = [[0.0; 3]; 16];
    bcdec_rs::bc6h_float(block, texels.as_flattened_mut(), 4 * 3, signed);
    texels.map(|[r, g, b]| [r, g, b, 1.0])
}

fn eac_red_block(block: &[u8]) -> [[u8; 4]; 16] {
    etc_block(block, etc::decode_eacr_block).map(|[red, ..]| opaque_grey(red))
}

fn opaque_grey(value: u8) -> [u8; 4] {
    [value, value, value, 255]
}

pub fn etc2_rgb_block(block: &[u8]) -> [[u8; 4]; 16] {
    etc_block(block, etc::decode_etc2_rgb_block)
}

pub fn etc2_rgba_block(block: &[u8]) -> [[u8; 4]; 16] {
    etc_block(block, etc::decode_etc2_rgba8_block)
}

/// Decodes an ETC or EAC block with a function of `texture2ddecoder`, which writes BGRA.
fn etc_block(block: &[u8], decode: impl Fn(&[u8], &mut [u32])) -> [[u8; 4]; 16] {
    let mut texels = [0; 16];
    decode(block, &mut texels);
    texels.map(u32::to_le_bytes).map(|[b, g, r, a]| [r, g, b, a])
}

/// Each channel is a half float with no sign and a shorter mantissa.
fn decode_rg11b10(bits: u32) -> Vec4 {
    let halves = [(bits & 0x7ff) << 4, (bits >> 11 & 0x7ff) << 4, bits >> 22 << 5];
    let [r, g, b] = halves.map(|half| f16::from_bits(half as u16).to_f32());
    Vec4::new(r, g, b, 1.0)
}

fn decode_rgb9e5(bits: u32) -> Vec4 {
    // The exponent has a bias of 15, and each mantissa is a fraction of 9 bits.
    let exponent = (bits >> 27) as i32 - 15 - 9;
    let [r, g, b] = [0, 9, 18].map(|shift| libm::ldexpf((bits >> shift & 0x1ff) as f32, exponent));
    Vec4::new(r, g, b, 1.0)
}
