//! KTX2 in.

use std::borrow::Cow;
use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use ktx2::{Header, LevelIndex, SupercompressionScheme as Scheme};

use super::{Description, check_size, cut_short, mend, source_from_level, unreadable};
use crate::codes::VULKAN;
use crate::storage::{Storage, full_level_count};
use crate::write::ktx2::UASTC_RGB;
use crate::{Image, Texels, unpack};

const MODEL_ETC1S: u8 = 163;
const MODEL_UASTC: u8 = 166;
const TRANSFER_SRGB: u8 = 2;
/// With its length, the header of its block and one sample.
const LEAST_DESCRIPTOR_BYTES: usize = 44;

pub struct Ktx2<'a> {
    description: Description,
    file: &'a [u8],
    zstd: bool,
    premultiplied: bool,
    levels: Vec<&'a [u8]>,
}

impl<'a> Ktx2<'a> {
    pub fn open(file: &'a [u8]) -> Result<Self> {
        let part = |start: u64, length: u64| {
            let part = file.get(start as usize..).and_then(|rest| rest.get(..length as usize));
            part.ok_or_else(|| cut_short("KTX2"))
        };
        let header = Header::from_bytes(file.first_chunk().ok_or_else(|| cut_short("KTX2"))?);
        let header = header.map_err(|error| unreadable("KTX2", error))?;
        let (width, height) = (header.pixel_width as usize, header.pixel_height.max(1) as usize);
        let count = header.level_count.max(1) as usize;
        check_size(width, height)?;
        ensure!(header.pixel_depth <= 1, "it is a volume texture; save each slice on its own");
        ensure!(count <= full_level_count(width, height), "{width}x{height} cannot have {count} levels; save it again");

        let descriptor = part(header.index.dfd_byte_offset.into(), header.index.dfd_byte_length.into())?;
        ensure!(descriptor.len() >= LEAST_DESCRIPTOR_BYTES, unreadable("KTX2", "it has no format descriptor"));
        let (storage, srgb) = storage(&header, descriptor)?;
        let zstd = match (header.supercompression_scheme, storage) {
            (Some(Scheme::BasisLZ), Storage::Etc1s { .. }) | (None, _) => false,
            (Some(Scheme::Zstandard), _) => true,
            (Some(other), _) => bail!("its supercompression, {other:?}, is not read; save it with zstd or none"),
        };
        let index = part(Header::LENGTH as u64, (count * LevelIndex::LENGTH) as u64)?;
        let levels = index.as_chunks().0.iter().map(LevelIndex::from_bytes);
        let levels = levels.map(|level| part(level.byte_offset, level.byte_length)).collect::<Result<_>>()?;
        let description = Description {
            container: "ktx2",
            width,
            height,
            levels: count,
            layers: header.layer_count.max(1) as usize * header.face_count as usize,
            srgb: Some(srgb),
            storage,
            mips_on_loading: header.level_count == 0,
        };
        Ok(Self { description, file, zstd, premultiplied: descriptor[15] & 1 == 1, levels })
    }

    pub fn decode(&self) -> Result<Image> {
        let Description { width, height, storage, srgb, .. } = self.description;
        self.description.check_one_picture()?;
        if !matches!(storage, Storage::Etc1s { .. }) {
            return source_from_level(&self.level(0)?, &self.description, self.premultiplied);
        }
        let bytes = unpack::transcode(self.file).map_err(|error| unreadable("KTX2", error))?;
        ensure!(bytes.len() == width * height * 4, unreadable("KTX2", "its blocks decode to the wrong size"));
        let mut image = Image { width, height, texels: Texels::U8(bytes.as_chunks().0.to_vec()) };
        if self.premultiplied {
            mend::divide_by_alpha(&mut image, srgb == Some(true));
        }
        Ok(image)
    }

    /// Its description, once every level has been found to be of the right size.
    pub fn verified(self) -> Result<Description> {
        if !matches!(self.description.storage, Storage::Etc1s { .. }) {
            (0..self.levels.len()).try_for_each(|number| self.level(number).map(drop))?;
        }
        Ok(self.description)
    }

    fn level(&self, number: usize) -> Result<Cow<'a, [u8]>> {
        let Description { width, height, storage, layers, .. } = self.description;
        let needed = storage.bytes((width >> number).max(1), (height >> number).max(1)).saturating_mul(layers);
        let mut level = Cow::Borrowed(self.levels[number]);
        if self.zstd {
            // It grows with what the stream really holds, not with what the header says.
            let mut plain = Vec::new();
            zstd::Decoder::with_buffer(self.levels[number])
                .and_then(|stream| stream.take((needed as u64).saturating_add(1)).read_to_end(&mut plain))
                .map_err(|error| unreadable("KTX2", format!("level {number}: {error}")))?;
            level = plain.into();
        }
        let held = level.len();
        ensure!(held == needed, unreadable("KTX2", format!("level {number} has {held} bytes, not {needed}")));
        Ok(level)
    }
}

/// The Basis formats have no Vulkan number, and are told by the descriptor.
fn storage(header: &Header, descriptor: &[u8]) -> Result<(Storage, bool)> {
    const RESAVE: &str = "save it as RGBA, BC, ASTC, ETC2 or UASTC";
    let srgb = descriptor[14] == TRANSFER_SRGB;
    match (header.format.map(|format| format.value()), descriptor[12]) {
        (Some(code), _) => VULKAN.storage(code).with_context(|| format!("Vulkan format {code} is not read; {RESAVE}")),
        (None, MODEL_UASTC) => Ok((Storage::Uastc { alpha: descriptor[31] & 0xf != UASTC_RGB }, srgb)),
        (None, MODEL_ETC1S) => Ok((Storage::Etc1s { alpha: descriptor.len() > LEAST_DESCRIPTOR_BYTES }, srgb)),
        (None, model) => bail!("colour model {model} is not read; {RESAVE}"),
    }
}
