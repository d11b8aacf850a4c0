//! The samples of one picture, from its strips or tiles.
//!
//! The `tiff` crate (0.11) refuses palettes and packed samples, ignores the fill order, drops extra samples,
//! misplaces tiles in separate planes, and fails on some tiles in LZW. So unless a picture has none of these, the crate
//! is given each strip or tile as a file of plain samples, and only decompresses it.

use std::io::Cursor;

use anyhow::{Result, bail, ensure};
use bytemuck::pod_read_unaligned;
use glam::Vec4;
use half::f16;
use tiff::decoder::{Decoder, Limits};
use tiff::tags::{
    ByteOrder, CompressionMethod, PhotometricInterpretation, PlanarConfiguration, Predictor, SampleFormat, Tag, Type,
};

use super::damaged_error;
use super::tags::{Tags, open_decoder};
use crate::read::source::Source;
use crate::read::{MAX_SIDE, check_size, check_texel_count, expand, truncated_error, unreadable_error};
use crate::storage::strips;
use crate::{Depth, Image};

/// The best compression, in decoded bits for each byte of the file: that of a blank fax, or of a flat run in Zstandard.
const MAX_BITS_PER_BYTE: usize = 1 << 18;
/// Bounds the memory of a decoded strip or tile.
const MAX_SAMPLES: usize = 16;
/// The `FillOrder` of bytes whose first bit is the lowest.
const LOWEST_BIT_FIRST: u16 = 2;
const HEADER_BYTES: usize = 8;

pub struct Picture {
    pub size: [usize; 2],
    /// Of each texel.
    pub samples: usize,
    /// Of each sample.
    pub bits: usize,
    pub format: SampleFormat,
    pub compression: CompressionMethod,
    /// What a strip or tile that is not stored holds. GDAL leaves those out that have no data.
    pub absent_value: f64,
    predictor: u16,
    byte_order: ByteOrder,
    has_reversed_bits: bool,
    is_first: bool,
    /// One if the samples are interleaved.
    planes: usize,
    chunk_size: [usize; 2],
    /// The offset and length of each strip or tile, plane by plane.
    chunks: Vec<(u64, u64)>,
    jpeg_tables: Vec<u8>,
}

impl Picture {
    pub fn new(tags: &Tags, file_bytes: u64) -> Result<Self> {
        let count = |tag| tags.number(tag).map(|number| number as usize);
        let [width, height] = [Tag::ImageWidth, Tag::ImageLength].map(|tag| count(tag).unwrap_or(0));
        check_size(width, height)?;
        let is_tiled = count(Tag::TileOffsets).is_some();
        let chunk_size = match is_tiled {
            true => [Tag::TileWidth, Tag::TileLength].map(|tag| count(tag).unwrap_or(0)),
            false => [width, count(Tag::RowsPerStrip).unwrap_or(height).min(height)],
        };
        let [offsets, lengths] = match is_tiled {
            true => [Tag::TileOffsets, Tag::TileByteCounts].map(|tag| tags.numbers(tag)),
            false => [Tag::StripOffsets, Tag::StripByteCounts].map(|tag| tags.numbers(tag)),
        };
        let samples = count(Tag::SamplesPerPixel).unwrap_or(1);
        let is_planar = tags.code(Tag::PlanarConfiguration) == Some(PlanarConfiguration::Planar.to_u16());
        let compression = tags.code(Tag::Compression).map(CompressionMethod::from_u16_exhaustive);
        let picture = Self {
            size: [width, height],
            samples,
            bits: count(Tag::BitsPerSample).unwrap_or(1),
            format: tags.code(Tag::SampleFormat).map_or(SampleFormat::Uint, SampleFormat::from_u16_exhaustive),
            compression: compression.unwrap_or(CompressionMethod::None),
            absent_value: tags.text(Tag::GdalNodata).and_then(|text| text.trim().parse().ok()).unwrap_or(0.0),
            predictor: tags.code(Tag::Predictor).unwrap_or(Predictor::None.to_u16()),
            byte_order: tags.byte_order,
            // JPEG has an order of its own.
            has_reversed_bits: tags.code(Tag::FillOrder) == Some(LOWEST_BIT_FIRST)
                && compression != Some(CompressionMethod::ModernJPEG),
            is_first: tags.is_first,
            planes: if is_planar { samples } else { 1 },
            chunk_size,
            chunks: offsets.into_iter().zip(lengths).collect(),
            jpeg_tables: tags.numbers(Tag::JPEGTables).into_iter().map(|byte| byte as u8).collect(),
        };
        picture.check_samples()?;
        picture.check_compression()?;
        picture.check_chunks(file_bytes)?;
        Ok(picture)
    }

    fn check_samples(&self) -> Result<()> {
        let Self { samples, bits, .. } = *self;
        ensure!((1..=MAX_SAMPLES).contains(&samples), "this TIFF has {samples} channels; save it as RGB or RGBA");
        let kind = match (self.format, bits) {
            (SampleFormat::Uint, 1..=16 | 32) | (SampleFormat::Int, 8 | 16 | 32) => return Ok(()),
            (SampleFormat::IEEEFP, 16 | 32 | 64) => return Ok(()),
            (SampleFormat::Uint, _) => "unsigned integers",
            (SampleFormat::Int, _) => "signed integers",
            (SampleFormat::IEEEFP, _) => "floats",
            _ => "complex or untyped samples",
        };
        bail!("this TIFF has {kind} of {bits} bits; save it with integers of 8 or 16 bits, or floats of 32")
    }

    fn check_compression(&self) -> Result<()> {
        use CompressionMethod::*;
        let name = match self.compression {
            LZW | Deflate | OldDeflate | ZSTD if self.is_packed() && self.predictor != Predictor::None.to_u16() => {
                "a predictor on packed samples".to_owned()
            }
            None | PackBits | LZW | Deflate | OldDeflate | ZSTD => return Ok(()),
            ModernJPEG | WebP if self.bits == 8 => return Ok(()),
            Fax4 if self.bits == 1 && self.samples == 1 => return Ok(()),
            ModernJPEG | WebP | Fax4 => format!("{:?} at {} bits", self.compression, self.bits),
            Huffman | Fax3 => "CCITT Group 3".to_owned(),
            JPEG => "old-style JPEG".to_owned(),
            Unknown(34_887) => "LERC".to_owned(),
            Unknown(34_925) => "LZMA".to_owned(),
            other => format!("method {}", other.to_u16()),
        };
        bail!("this TIFF's compression, {name}, is not read; save it with LZW, Deflate or none")
    }

    fn check_chunks(&self, file_bytes: u64) -> Result<()> {
        let [width, height] = self.size;
        let [chunk_width, chunk_height] = self.chunk_size;
        let is_whole = self.chunk_size.iter().all(|side| (1..=MAX_SIDE).contains(side))
            && self.chunks.len() == width.div_ceil(chunk_width) * height.div_ceil(chunk_height) * self.planes;
        ensure!(is_whole, unreadable_error("TIFF", "its strips or tiles do not fit its size"));
        if self.chunks.iter().any(|&(offset, length)| offset.saturating_add(length) > file_bytes) {
            return Err(truncated_error("TIFF"));
        }
        let [width, height] = [width.max(chunk_width), height.max(chunk_height)];
        check_texel_count(width, height, file_bytes, MAX_BITS_PER_BYTE / self.samples / self.bits)
    }

    fn is_packed(&self) -> bool {
        !self.bits.is_multiple_of(8)
    }

    /// Whether [`Self::decode_in_place`] can read it. That would hold all of a large image as whole floats.
    pub fn decodes_in_place(&self, depth: Depth) -> bool {
        let is_native = matches!((self.format, self.bits), (SampleFormat::Uint, 8 | 16) | (SampleFormat::IEEEFP, 32));
        let has_lzw_tiles = self.compression == CompressionMethod::LZW && self.chunk_size[0] != self.size[0];
        let is_plain = self.is_first && self.planes == 1 && !has_lzw_tiles && !self.has_reversed_bits;
        let is_stored = self.chunks.iter().all(|&(_, length)| length > 0);
        is_native && is_plain && is_stored && (depth != Depth::F16 || self.chunks.len() == 1)
    }

    /// For samples that are grey or RGB, perhaps with alpha. This is quicker than [`Self::decode`].
    pub fn decode_in_place(&self, source: &mut Source, depth: Depth) -> Result<Image> {
        let mut decoder = open_decoder(source)?;
        let fill = |values: &mut [u8]| decoder.read_image_bytes(values).map_err(damaged_error);
        expand::decode_into(self.size.into(), depth, self.samples, fill)
    }

    pub fn decode(&self, source: &mut Source, depth: Depth, to_rgba: impl Fn(&[f64]) -> Vec4) -> Result<Image> {
        let mut image = Image::blank(self.size[0], self.size[1], depth);
        self.for_each_texel(source, |x, y, samples| image.set(x, y, to_rgba(samples)))?;
        Ok(image)
    }

    /// Gives each texel's column, row and samples, as they are stored.
    pub fn for_each_texel(&self, source: &mut Source, mut visit: impl FnMut(usize, usize, &[f64])) -> Result<()> {
        let [width, height] = self.size;
        let [chunk_width, chunk_height] = self.chunk_size;
        let chunks_per_plane = self.chunks.len() / self.planes;
        let plane_samples = self.samples / self.planes;
        let row_bytes = self.row_bytes();
        let mut samples = vec![0.0; self.samples];
        for chunk in 0..chunks_per_plane {
            let left = chunk % width.div_ceil(chunk_width) * chunk_width;
            let top = chunk / width.div_ceil(chunk_width) * chunk_height;
            let chunk_rows = chunk_height.min(height - top);
            // A strip that is not compressed may be the whole picture, and can be read in parts.
            let is_raw = self.compression == CompressionMethod::None;
            let bands = if is_raw { strips(chunk_rows).collect() } else { vec![0..chunk_rows; 1] };
            for rows in bands {
                let read_plane = |plane: usize| match self.chunks[plane * chunks_per_plane + chunk] {
                    (_, 0) => Ok(None),
                    (offset, _) if is_raw => {
                        let start = offset + (rows.start * row_bytes) as u64;
                        self.read_chunk(source, start, (rows.len() * row_bytes) as u64, rows.len()).map(Some)
                    }
                    (offset, length) => self.read_chunk(source, offset, length, rows.len()).map(Some),
                };
                let planes: Vec<Option<Vec<u8>>> = (0..self.planes).map(read_plane).collect::<Result<_>>()?;
                for (row, y) in rows.enumerate() {
                    for x in 0..chunk_width.min(width - left) {
                        for (values, plane) in samples.chunks_mut(plane_samples).zip(&planes) {
                            for (index, value) in (x * plane_samples..).zip(values) {
                                let read = |bytes: &Vec<u8>| self.read_sample(&bytes[row * row_bytes..], index);
                                *value = plane.as_ref().map_or(self.absent_value, read);
                            }
                        }
                        visit(left + x, top + y, &samples);
                    }
                }
            }
        }
        Ok(())
    }

    /// Of one row of a strip or tile.
    fn row_bytes(&self) -> usize {
        (self.chunk_size[0] * self.samples / self.planes * self.bits).div_ceil(8)
    }

    /// The first rows of a strip or tile, with whole samples in the machine's byte order.
    fn read_chunk(&self, source: &mut Source, offset: u64, length: u64, rows: usize) -> Result<Vec<u8>> {
        let mut stored = source.bytes(offset, length)?;
        if self.has_reversed_bits {
            stored.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
        }
        let decoder = Decoder::new(Cursor::new(self.wrap_as_file(stored, rows)?)).map_err(damaged_error)?;
        let mut bytes = vec![0; self.row_bytes() * rows];
        decoder.with_limits(Limits::unlimited()).read_image_bytes(&mut bytes).map_err(damaged_error)?;
        Ok(bytes)
    }

    fn wrap_as_file(&self, stored: Vec<u8>, rows: usize) -> Result<Vec<u8>> {
        let is_big_endian = self.byte_order == ByteOrder::BigEndian;
        let short = |number: u16| if is_big_endian { number.to_be_bytes() } else { number.to_le_bytes() };
        let long = |number: usize| {
            let number = u32::try_from(number).map_err(|_| unreadable_error("TIFF", "a strip is over 4 GB"))?;
            anyhow::Ok(if is_big_endian { number.to_be_bytes() } else { number.to_le_bytes() })
        };
        let [columns, samples, bits] = match self.is_packed() && self.compression != CompressionMethod::Fax4 {
            true => [self.row_bytes(), 1, 8],
            false => [self.chunk_size[0], self.samples / self.planes, self.bits],
        };
        let numbers = [
            (Tag::ImageWidth, columns),
            (Tag::ImageLength, rows),
            (Tag::BitsPerSample, bits),
            (Tag::Compression, self.compression.to_u16().into()),
            (Tag::PhotometricInterpretation, PhotometricInterpretation::BlackIsZero.to_u16().into()),
            (Tag::StripOffsets, HEADER_BYTES),
            (Tag::SamplesPerPixel, samples),
            (Tag::StripByteCounts, stored.len()),
            (Tag::Predictor, self.predictor.into()),
            (Tag::SampleFormat, self.format.to_u16().into()),
        ];
        // Each entry is a tag, a type, a count, and a value or else its offset.
        let mut entries = Vec::from(numbers.map(|(tag, value)| (tag, Type::LONG, 1, value)));
        let tables_offset = HEADER_BYTES + stored.len();
        if !self.jpeg_tables.is_empty() {
            entries.push((Tag::JPEGTables, Type::BYTE, self.jpeg_tables.len(), tables_offset));
        }

        let signature = if is_big_endian { b"MM\0*" } else { b"II*\0" };
        let directory_offset = long(tables_offset + self.jpeg_tables.len())?;
        let mut file = stored;
        file.splice(..0, signature.iter().copied().chain(directory_offset));
        file.extend(self.jpeg_tables.iter().copied().chain(short(entries.len() as u16)));
        for (tag, kind, count, value) in entries {
            file.extend([short(tag.to_u16()), short(kind.to_u16())].as_flattened());
            file.extend([long(count)?, long(value)?].as_flattened());
        }
        file.extend(long(0)?);
        Ok(file)
    }

    #[inline]
    fn read_sample(&self, row: &[u8], index: usize) -> f64 {
        let bytes = &row[index * self.bits / 8..];
        match (self.format, self.bits) {
            (SampleFormat::Uint, 8) => bytes[0].into(),
            (SampleFormat::Uint, 16) => pod_read_unaligned::<u16>(&bytes[..2]).into(),
            (SampleFormat::Uint, 32) => pod_read_unaligned::<u32>(&bytes[..4]).into(),
            (SampleFormat::Uint, bits) => {
                // Packed samples run from the highest bit of each byte, and one may lie across three.
                let window = [0, 1, 2, 3].map(|byte| bytes.get(byte).copied().unwrap_or(0));
                (u32::from_be_bytes(window) << (index * bits % 8) >> (32 - bits)).into()
            }
            (SampleFormat::Int, 8) => bytes[0].cast_signed().into(),
            (SampleFormat::Int, 16) => pod_read_unaligned::<i16>(&bytes[..2]).into(),
            (SampleFormat::Int, _) => pod_read_unaligned::<i32>(&bytes[..4]).into(),
            (_, 16) => f16::from_bits(pod_read_unaligned(&bytes[..2])).into(),
            (_, 32) => pod_read_unaligned::<f32>(&bytes[..4]).into(),
            _ => pod_read_unaligned(&bytes[..8]),
        }
    }
}
