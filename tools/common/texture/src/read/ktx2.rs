//! KTX2 in.

use std::borrow::Cow;
use std::io::{self, Read, Write};
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use ktx2::dfd::{Basic, BlockHeader, DataFormatFlags, SampleInformation};
use ktx2::{ColorModel, Header, LevelIndex, SupercompressionScheme as Scheme, TransferFunction};

use super::{
    Description, check_level_count, check_size, decode_base_level, sanitize, truncated_error, unreadable_error,
};
use crate::format_ids::VULKAN;
use crate::storage::{Storage, level_size};
use crate::write::ktx2::UASTC_RGB;
use crate::{Image, Texels, decode_level};

/// A data format descriptor starts with its own length, and then the header of its basic block.
const BASIC_BLOCK_OFFSET: usize = size_of::<u32>() + BlockHeader::LENGTH;
// The fields that are read from it. `Basic::parse` is not used, since it panics on a block dimension of 255.
const COLOR_MODEL_OFFSET: usize = BASIC_BLOCK_OFFSET;
const TRANSFER_FUNCTION_OFFSET: usize = BASIC_BLOCK_OFFSET + 2;
const FLAGS_OFFSET: usize = BASIC_BLOCK_OFFSET + 3;
/// The first sample's channel id is in the low four bits of this byte.
const CHANNEL_OFFSET: usize = BASIC_BLOCK_OFFSET + Basic::FIXED_LENGTH + 3;
/// The length of a descriptor with one sample.
const MIN_DESCRIPTOR_BYTES: usize = BASIC_BLOCK_OFFSET + Basic::FIXED_LENGTH + SampleInformation::LENGTH;
/// Where the header holds the length of the key/value data.
const KVD_LENGTH_FIELD: Range<usize> = 60..64;
const RESAVE_HINT: &str = "save it as RGBA, BC, ASTC, ETC2 or UASTC";

/// A file whose header is valid, and whose levels lie inside it.
pub struct Ktx2Reader<'a> {
    description: Description,
    file: &'a [u8],
    zstd: bool,
    premultiplied: bool,
    levels: Vec<&'a [u8]>,
}

impl<'a> Ktx2Reader<'a> {
    pub fn open(file: &'a [u8]) -> Result<Self> {
        let section = |start: u64, length: u64| {
            let section = file.get(start as usize..).and_then(|rest| rest.get(..length as usize));
            section.ok_or_else(|| truncated_error("KTX2"))
        };
        let header = Header::from_bytes(file.first_chunk().ok_or_else(|| truncated_error("KTX2"))?);
        let header = header.map_err(|error| unreadable_error("KTX2", error))?;
        let width = header.pixel_width as usize;
        let height = header.pixel_height.max(1) as usize;
        let level_count = header.level_count.max(1) as usize;
        check_size(width, height)?;
        ensure!(header.pixel_depth <= 1, "it is a volume texture; save each slice on its own");
        check_level_count(width, height, level_count)?;

        let descriptor = section(header.index.dfd_byte_offset.into(), header.index.dfd_byte_length.into())?;
        ensure!(descriptor.len() >= MIN_DESCRIPTOR_BYTES, unreadable_error("KTX2", "it has no format descriptor"));
        let (storage, srgb) = find_storage(&header, descriptor)?;
        let zstd = match (header.supercompression_scheme, storage) {
            (Some(Scheme::BasisLZ), Storage::Etc1s { .. }) => false,
            (_, Storage::Etc1s { .. }) => bail!(unreadable_error("KTX2", "its ETC1S has no code book")),
            (None, _) => false,
            (Some(Scheme::Zstandard), _) => true,
            (Some(other), _) => bail!("its supercompression, {other:?}, is not read; save it with zstd or none"),
        };

        let index = section(Header::LENGTH as u64, (level_count * LevelIndex::LENGTH) as u64)?;
        let levels = index.as_chunks().0.iter().map(LevelIndex::from_bytes);
        let levels = levels.map(|level| section(level.byte_offset, level.byte_length)).collect::<Result<_>>()?;
        let description = Description {
            container: "ktx2",
            width,
            height,
            levels: level_count,
            layers: header.layer_count.max(1) as usize * header.face_count as usize,
            srgb: Some(srgb),
            storage,
            generates_mips: header.level_count == 0,
        };
        let premultiplied = DataFormatFlags::from_bits_truncate(descriptor[FLAGS_OFFSET])
            .contains(DataFormatFlags::ALPHA_PREMULTIPLIED);
        Ok(Self { description, file, zstd, premultiplied, levels })
    }

    pub fn decode(&self) -> Result<Image> {
        let Description { width, height, storage, srgb, .. } = self.description;
        self.description.check_single_layer()?;
        if !matches!(storage, Storage::Etc1s { .. }) {
            return decode_base_level(&self.base_level()?, &self.description, self.premultiplied);
        }

        // The transcoder needs no keys and values, and runs past their end if the last is not padded.
        let mut file = self.file.to_vec();
        file[KVD_LENGTH_FIELD].fill(0);
        let bytes = decode_level::transcode(&file).map_err(|error| unreadable_error("KTX2", error))?;
        ensure!(bytes.len() == width * height * 4, unreadable_error("KTX2", "its blocks decode to the wrong size"));
        let mut image = Image { width, height, texels: Texels::U8(bytes.as_chunks().0.to_vec()) };
        if self.premultiplied {
            sanitize::unpremultiply(&mut image, srgb == Some(true));
        }
        Ok(image)
    }

    /// Checks the size of every level, and returns the description.
    pub fn verify(self) -> Result<Description> {
        if !matches!(self.description.storage, Storage::Etc1s { .. }) {
            for level_index in 0..self.levels.len() {
                self.copy_level(level_index, &mut io::sink())?;
            }
        }
        Ok(self.description)
    }

    fn base_level(&self) -> Result<Cow<'a, [u8]>> {
        if !self.zstd {
            return self.copy_level(0, &mut io::sink()).map(|()| self.levels[0].into());
        }
        // Nothing is reserved, so that a false size in the header cannot allocate memory.
        let mut plain = Vec::new();
        self.copy_level(0, &mut plain)?;
        Ok(plain.into())
    }

    /// Writes a level without its supercompression, and checks its size.
    fn copy_level(&self, level_index: usize, to: &mut impl Write) -> Result<()> {
        let Description { width, height, storage, layers, .. } = self.description;
        let (level_width, level_height) = level_size(width, height, level_index);
        let needed = storage.bytes(level_width, level_height).saturating_mul(layers) as u64;
        let mut stored = self.levels[level_index];
        let held = if self.zstd {
            zstd::Decoder::with_buffer(stored).and_then(|plain| io::copy(&mut plain.take(needed.saturating_add(1)), to))
        } else {
            io::copy(&mut stored, to)
        };
        let held = held.map_err(|error| unreadable_error("KTX2", format!("level {level_index}: {error}")))?;
        ensure!(
            held == needed,
            unreadable_error("KTX2", format!("level {level_index} has {held} bytes, not {needed}"))
        );
        Ok(())
    }
}

/// The storage, and whether it is sRGB. The Basis formats have no Vulkan format, so the descriptor identifies them.
fn find_storage(header: &Header, descriptor: &[u8]) -> Result<(Storage, bool)> {
    if let Some(format) = header.format {
        let unknown = || format!("Vulkan format {} is not read; {RESAVE_HINT}", format.value());
        return VULKAN.storage(format).with_context(unknown);
    }
    let storage = match ColorModel::new(descriptor[COLOR_MODEL_OFFSET]) {
        Some(ColorModel::UASTC) => Storage::Uastc { alpha: descriptor[CHANNEL_OFFSET] & 0xf != UASTC_RGB },
        // Alpha is a second sample.
        Some(ColorModel::ETC1S) => Storage::Etc1s { alpha: descriptor.len() > MIN_DESCRIPTOR_BYTES },
        _ => bail!("colour model {} is not read; {RESAVE_HINT}", descriptor[COLOR_MODEL_OFFSET]),
    };
    Ok((storage, descriptor[TRANSFER_FUNCTION_OFFSET] == TransferFunction::SRGB.value()))
}
