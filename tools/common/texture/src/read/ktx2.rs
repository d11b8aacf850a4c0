//! KTX2 in.

use std::io::{self, Read};
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use bakehouse_files::text;
use image::metadata::Orientation;
use ktx2::dfd::{Basic, BlockHeader, DataFormatFlags, SampleInformation};
use ktx2::{ColorModel, Header, KeyValueDataIterator, LevelIndex, SupercompressionScheme as Scheme, TransferFunction};

use super::channels::{Channels, Swizzle};
use super::orientation::turn_upright;
use super::source::Source;
use super::{Description, check_level_count, check_size, decode_base_level, unreadable_error};
use crate::format_ids::VULKAN;
use crate::storage::{Storage, level_size};
use crate::write::ktx2::{ORIENTATION_KEY, UASTC_RGBA};
use crate::{CUBE_FACES, Depth, Image, Shape, Texels, decode_level};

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
// The channel ids of the Basis formats, from the Khronos Data Format specification.
const UASTC_RRR: u8 = 4;
const UASTC_RRRG: u8 = 5;
const UASTC_RG: u8 = 6;
const ETC1S_RRR: u8 = 3;
const ETC1S_GGG: u8 = 4;
const RESAVE_HINT: &str = "save it as RGBA, BC, ASTC, ETC2 or UASTC";

/// What is needed to decode a file, besides its description.
pub struct Ktx2Reader {
    zstd: bool,
    channels: Channels,
    pub orientation: Orientation,
    levels: Vec<LevelIndex>,
}

/// Checks the header, and that the levels lie inside the file.
pub fn open(source: &mut Source) -> Result<(Description, Ktx2Reader)> {
    source.name = "KTX2";
    let header = Header::from_bytes(&source.array(0)?).map_err(|error| source.error(error))?;
    let width = header.pixel_width as usize;
    let height = header.pixel_height.max(1) as usize;
    let level_count = header.level_count.max(1) as usize;
    check_size(width, height)?;
    ensure!(header.pixel_depth <= 1, "it is a volume texture; save each slice on its own");
    check_level_count(width, height, level_count)?;
    let shape = Shape { is_array: header.layer_count > 0, is_cube: header.face_count as usize == CUBE_FACES };
    ensure!(header.face_count as usize == shape.faces(), source.error(format!("it has {} faces", header.face_count)));

    let descriptor = source.bytes(header.index.dfd_byte_offset.into(), header.index.dfd_byte_length.into())?;
    ensure!(descriptor.len() >= MIN_DESCRIPTOR_BYTES, source.error("it has no format descriptor"));
    let (storage, srgb) = find_storage(&header, &descriptor)?;
    let zstd = match (header.supercompression_scheme, storage) {
        (Some(Scheme::BasisLZ), Storage::Etc1s { .. }) => false,
        (_, Storage::Etc1s { .. }) => bail!(source.error("its ETC1S has no code book")),
        (None, _) => false,
        (Some(Scheme::Zstandard), _) => true,
        (Some(other), _) => bail!("its supercompression, {other:?}, is not read; save it with zstd or none"),
    };

    let index = source.bytes(Header::LENGTH as u64, (level_count * LevelIndex::LENGTH) as u64)?;
    let levels: Vec<LevelIndex> = index.as_chunks().0.iter().map(LevelIndex::from_bytes).collect();
    levels.iter().try_for_each(|level| source.check_range(level.byte_offset, level.byte_length))?;
    let description = Description {
        container: "ktx2",
        width,
        height,
        levels: level_count,
        layers: header.layer_count.max(1) as usize * shape.faces(),
        shape,
        srgb: Some(srgb),
        storage,
        generates_mips: header.level_count == 0,
    };
    let keys = source.bytes(header.index.kvd_byte_offset.into(), header.index.kvd_byte_length.into())?;
    let channels = find_channels(storage, &descriptor, &keys)?;
    Ok((description, Ktx2Reader { zstd, channels, orientation: find_orientation(&keys)?, levels }))
}

impl Ktx2Reader {
    pub fn decode(&self, source: &mut Source, description: &Description, floats: Depth) -> Result<Vec<Image>> {
        let layers = match description.storage {
            Storage::Etc1s { .. } => self.transcode(source, description)?,
            _ => self.decode_blocks(source, description, floats)?,
        };
        Ok(layers.into_iter().map(|layer| turn_upright(layer, self.orientation)).collect())
    }

    fn decode_blocks(&self, source: &mut Source, description: &Description, floats: Depth) -> Result<Vec<Image>> {
        let mut level = self.open_level(source, 0)?;
        let decode_layer = |_| decode_base_level(&mut level, description, self.channels, floats);
        let layers = (0..description.layers).map(decode_layer).collect::<Result<_>>()?;
        let is_at_end = level.read(&mut [0]).is_ok_and(|count| count == 0);
        ensure!(is_at_end, unreadable_error("KTX2", "level 0 has more bytes than its size needs"));
        Ok(layers)
    }

    fn transcode(&self, source: &mut Source, description: &Description) -> Result<Vec<Image>> {
        let Description { width, height, layers, srgb, .. } = *description;
        // The transcoder needs no keys and values, and runs past their end if the last is not padded.
        let mut file = source.all()?;
        file[KVD_LENGTH_FIELD].fill(0);
        let layers =
            decode_level::transcode(&file, 0..layers, 0, width * height).map_err(|error| source.error(error))?;
        let to_image = |texels| {
            let mut image = Image { width, height, texels: Texels::U8(texels) };
            self.channels.apply(&mut image, srgb == Some(true));
            image
        };
        Ok(layers.into_iter().map(to_image).collect())
    }

    /// Checks the size of every level.
    pub fn verify(&self, source: &mut Source, description: &Description) -> Result<()> {
        let Description { width, height, storage, layers, .. } = *description;
        if matches!(storage, Storage::Etc1s { .. }) {
            return Ok(());
        }
        for level in 0..self.levels.len() {
            let (level_width, level_height) = level_size(width, height, level);
            let needed = storage.bytes(level_width, level_height).saturating_mul(layers) as u64;
            let held = io::copy(&mut self.open_level(source, level)?.take(needed.saturating_add(1)), &mut io::sink());
            let held = held.map_err(|error| source.error(format!("level {level}: {error}")))?;
            ensure!(held == needed, source.error(format!("level {level} has {held} bytes, not {needed}")));
        }
        Ok(())
    }

    /// A level's bytes, without their supercompression.
    fn open_level<'s>(&self, source: &'s mut Source, level: usize) -> Result<Box<dyn Read + 's>> {
        let stored = source.from(self.levels[level].byte_offset)?.take(self.levels[level].byte_length);
        Ok(if self.zstd { Box::new(zstd::Decoder::with_buffer(stored)?) } else { Box::new(stored) })
    }
}

/// The storage, and whether it is sRGB. The Basis formats have no Vulkan format, so the descriptor identifies them.
fn find_storage(header: &Header, descriptor: &[u8]) -> Result<(Storage, bool)> {
    if let Some(format) = header.format {
        let unknown = || format!("the Vulkan format {format:?} is not read; {RESAVE_HINT}");
        return VULKAN.storage(format).with_context(unknown);
    }
    let storage = match ColorModel::new(descriptor[COLOR_MODEL_OFFSET]) {
        Some(ColorModel::UASTC) => {
            Storage::Uastc { alpha: matches!(channel_id(descriptor, 0), Some(UASTC_RGBA | UASTC_RRRG)) }
        }
        // Alpha is a second sample.
        Some(ColorModel::ETC1S) => Storage::Etc1s { alpha: channel_id(descriptor, 1).is_some() },
        _ => bail!("colour model {} is not read; {RESAVE_HINT}", descriptor[COLOR_MODEL_OFFSET]),
    };
    Ok((storage, descriptor[TRANSFER_FUNCTION_OFFSET] == TransferFunction::SRGB.value()))
}

fn channel_id(descriptor: &[u8], sample: usize) -> Option<u8> {
    descriptor.get(CHANNEL_OFFSET + sample * SampleInformation::LENGTH).map(|byte| byte & 0xf)
}

/// A key's text.
fn find_value<'a>(keys: &'a [u8], key: &str) -> Option<&'a [u8]> {
    let (_, value) = KeyValueDataIterator::new(keys).find(|&(found, _)| found == key)?;
    value.split(|&byte| byte == 0).next()
}

fn invalid_value_error(key: &str, value: &[u8]) -> anyhow::Error {
    unreadable_error("KTX2", format!("its {key} is `{:.20}`", text::printable(&text::decode(value))))
}

fn find_orientation(keys: &[u8]) -> Result<Orientation> {
    // A third letter is for depth.
    Ok(match find_value(keys, ORIENTATION_KEY) {
        None | Some(b"r" | [b'r', b'd', ..]) => Orientation::NoTransforms,
        Some([b'r', b'u', ..]) => Orientation::FlipVertical,
        Some(b"l" | [b'l', b'd', ..]) => Orientation::FlipHorizontal,
        Some([b'l', b'u', ..]) => Orientation::Rotate180,
        Some(other) => return Err(invalid_value_error(ORIENTATION_KEY, other)),
    })
}

fn find_channels(storage: Storage, descriptor: &[u8], keys: &[u8]) -> Result<Channels> {
    // Only the options that KTX-Software notes tell its normal maps from other images of two channels.
    let options = text::decode(find_value(keys, "KTXwriterScParams").unwrap_or_default()).replace('_', "-");
    let is_normal_mode = options.contains("--normal-mode") && !options.contains("swizzle");
    let stored = match (storage, channel_id(descriptor, 0), channel_id(descriptor, 1)) {
        (Storage::Uastc { .. }, Some(UASTC_RRR), _) | (Storage::Etc1s { .. }, Some(ETC1S_RRR), None) => Swizzle::RED,
        (Storage::Uastc { .. }, Some(UASTC_RRRG), _) | (Storage::Etc1s { .. }, _, Some(ETC1S_GGG)) => {
            Swizzle::RED_ALPHA
        }
        (Storage::Uastc { .. }, Some(UASTC_RG), _) => Swizzle::RED_GREEN,
        (Storage::Astc(..), ..) if is_normal_mode => Swizzle::RED_ALPHA,
        (Storage::Plain(_, "l") | Storage::Bc4 { .. } | Storage::EacRed, ..) => Swizzle::RED,
        _ => Swizzle::IDENTITY,
    };
    let parse = |letters| Swizzle::parse(letters).ok_or_else(|| invalid_value_error("KTXswizzle", letters));
    let stated = find_value(keys, "KTXswizzle").map(parse).transpose()?.unwrap_or(Swizzle::IDENTITY);
    let swizzle = stored.then(stated);
    let has_normals = Channels::of(storage).lacks_normal_z || is_normal_mode && stored == Swizzle::RED_ALPHA;
    let flags = DataFormatFlags::from_bits_truncate(descriptor[FLAGS_OFFSET]);
    Ok(Channels {
        swizzle: if swizzle == Swizzle::RED { Swizzle::GREY } else { swizzle },
        lacks_normal_z: has_normals && matches!(stated, Swizzle::IDENTITY | Swizzle::RED_GREEN),
        is_premultiplied: flags.contains(DataFormatFlags::ALPHA_PREMULTIPLIED),
    })
}
