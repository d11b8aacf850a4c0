//! KTX2 out.

use std::borrow::Cow;

use anyhow::{Context, Result, anyhow};
use ktx2::dfd::{Basic, Block, DataFormatFlags};
use ktx2::{ColorModel, ColorPrimaries, Header, Index, LevelIndex, SupercompressionScheme};
use rayon::prelude::*;

use crate::format_ids::VULKAN;
use crate::storage::Storage;
use crate::{Alpha, Texture};

/// Higher levels take several times as long over block data, to save a percent or two.
const ZSTD_LEVEL: i32 = 9;
/// It names no version, so that a release which bakes the same texels writes the same file.
const WRITER_KEY_VALUE: &[u8] = b"KTXwriter\0Bakehouse\0";
/// The channel ids of a UASTC descriptor's one sample.
pub const UASTC_RGB: u8 = 0;
const UASTC_RGBA: u8 = 3;

/// Writes levels under a header with these fields.
pub struct Ktx2Writer {
    pub storage: Storage,
    pub width: usize,
    pub height: usize,
    pub srgb: bool,
    /// Whether the texels are colour. glTF's Basis extension requires that other data has no primaries.
    pub has_primaries: bool,
    pub premultiplied: bool,
}

impl Texture {
    /// As a KTX2 file, each level compressed with Zstandard if `zstd`.
    pub fn ktx2(&self, zstd: bool) -> Result<Vec<u8>> {
        self.check_levels()?;
        let encoding = self.encoding;
        let is_light = encoding.format.is_float() && !encoding.normal_map && encoding.alpha != Alpha::Data;
        let file = Ktx2Writer {
            storage: encoding.storage(),
            width: self.width,
            height: self.height,
            srgb: encoding.is_srgb(),
            has_primaries: encoding.is_srgb() || is_light,
            premultiplied: encoding.alpha == Alpha::Premultiplied && encoding.keeps_alpha(),
        };
        file.write(&self.levels.iter().map(Vec::as_slice).collect::<Vec<_>>(), zstd)
    }
}

impl Ktx2Writer {
    pub fn write(&self, levels: &[&[u8]], zstd: bool) -> Result<Vec<u8>> {
        let supercompress =
            |level| Ok(if zstd { Cow::Owned(zstd::bulk::compress(level, ZSTD_LEVEL)?) } else { level.into() });
        let stored: Vec<Cow<[u8]>> = levels.par_iter().copied().map(supercompress).collect::<Result<_>>()?;
        let (descriptor, type_size) = self.descriptor()?;

        let mut file = vec![0; Header::LENGTH + levels.len() * LevelIndex::LENGTH];
        let dfd_byte_offset = file.len() as u32;
        let dfd_byte_length = descriptor.len() as u32 + 4;
        file.extend(dfd_byte_length.to_le_bytes().into_iter().chain(descriptor));

        let kvd_byte_offset = file.len() as u32;
        file.extend((WRITER_KEY_VALUE.len() as u32).to_le_bytes().iter().chain(WRITER_KEY_VALUE));
        file.resize(file.len().next_multiple_of(4), 0);
        let kvd_byte_length = file.len() as u32 - kvd_byte_offset;

        let header = Header {
            format: VULKAN.id(self.storage, self.srgb),
            type_size,
            pixel_width: self.width.try_into()?,
            pixel_height: self.height.try_into()?,
            pixel_depth: 0,
            layer_count: 0,
            face_count: 1,
            level_count: levels.len().try_into()?,
            supercompression_scheme: zstd.then_some(SupercompressionScheme::Zstandard),
            index: Index {
                dfd_byte_offset,
                dfd_byte_length,
                kvd_byte_offset,
                kvd_byte_length,
                sgd_byte_offset: 0,
                sgd_byte_length: 0,
            },
        };
        file[..Header::LENGTH].copy_from_slice(&header.as_bytes());

        // Levels are stored smallest first.
        let alignment = if zstd { 1 } else { self.storage.block_bytes() };
        file.reserve_exact(stored.iter().map(|level| level.len() + alignment).sum());
        for (index, level) in stored.iter().enumerate().rev() {
            file.resize(file.len().next_multiple_of(alignment), 0);
            let entry = LevelIndex {
                byte_offset: file.len() as u64,
                byte_length: level.len() as u64,
                uncompressed_byte_length: levels[index].len() as u64,
            };
            file[Header::LENGTH + index * LevelIndex::LENGTH..][..LevelIndex::LENGTH]
                .copy_from_slice(&entry.as_bytes());
            file.extend_from_slice(level);
        }
        Ok(file)
    }

    /// The data format descriptor's one block, and the size of the format's numbers.
    fn descriptor(&self) -> Result<(Vec<u8>, u32)> {
        // UASTC has no Vulkan format, and is described as ASTC is but for its model and channel.
        let described_as =
            if matches!(self.storage, Storage::Uastc { .. }) { Storage::Astc(4, 4) } else { self.storage };
        let format = VULKAN.id(described_as, self.srgb).context("KTX2 has no such format")?;
        let (mut basic, type_size) = Basic::from_format(format).map_err(|error| anyhow!("{error}"))?;
        if let Storage::Uastc { alpha } = self.storage {
            basic.color_model = Some(ColorModel::UASTC);
            basic.sample_information[0].channel_type = if alpha { UASTC_RGBA } else { UASTC_RGB };
        }
        basic.color_primaries = self.has_primaries.then_some(ColorPrimaries::BT709);
        basic.flags.set(DataFormatFlags::ALPHA_PREMULTIPLIED, self.premultiplied);
        Ok((Block::Basic(basic).to_vec(), type_size))
    }
}
