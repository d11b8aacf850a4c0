//! The tags of a TIFF's pictures.

use std::collections::BTreeMap;

use anyhow::Result;
use tiff::decoder::ifd::Value;
use tiff::decoder::{Decoder, Limits};
use tiff::tags::{ByteOrder, IfdPointer, Tag};

use super::damaged_error;
use crate::read::source::{Source, Stream};

// Tags that the `tiff` crate has no name for.
pub const INK_SET: Tag = Tag::Unknown(332);
pub const LUMA_COEFFICIENTS: Tag = Tag::Unknown(529);
pub const REFERENCE_BLACK_WHITE: Tag = Tag::Unknown(532);
pub const GDAL_METADATA: Tag = Tag::Unknown(42_112);

/// Those that bear on the texels. Others may be large, such as Photoshop's layers.
const READ_TAGS: [Tag; 31] = [
    Tag::NewSubfileType,
    Tag::ImageWidth,
    Tag::ImageLength,
    Tag::BitsPerSample,
    Tag::Compression,
    Tag::PhotometricInterpretation,
    Tag::FillOrder,
    Tag::StripOffsets,
    Tag::Orientation,
    Tag::SamplesPerPixel,
    Tag::RowsPerStrip,
    Tag::StripByteCounts,
    Tag::PlanarConfiguration,
    Tag::Predictor,
    Tag::ColorMap,
    Tag::TileWidth,
    Tag::TileLength,
    Tag::TileOffsets,
    Tag::TileByteCounts,
    INK_SET,
    Tag::ExtraSamples,
    Tag::SampleFormat,
    Tag::JPEGTables,
    LUMA_COEFFICIENTS,
    Tag::ChromaSubsampling,
    REFERENCE_BLACK_WHITE,
    Tag::ModelPixelScaleTag,
    Tag::ModelTiepointTag,
    Tag::GeoKeyDirectoryTag,
    GDAL_METADATA,
    Tag::GdalNodata,
];

type FileDecoder<'s, 'a> = Decoder<&'s mut (dyn Stream + 'a)>;

/// One picture's tags.
pub struct Tags {
    values: BTreeMap<u16, Value>,
    pub byte_order: ByteOrder,
    /// Whether it is the file's first picture.
    pub is_first: bool,
}

pub fn open_decoder<'s, 'a>(source: &'s mut Source<'a>) -> Result<FileDecoder<'s, 'a>> {
    let mut limits = Limits::default();
    limits.intermediate_buffer_size = limits.intermediate_buffer_size.max(source.length as usize);
    Ok(Decoder::new(source.from(0)?).map_err(damaged_error)?.with_limits(limits))
}

impl Tags {
    /// Those of up to `count` pictures.
    pub fn read_all(source: &mut Source, count: usize) -> Result<Vec<Self>> {
        let mut decoder = open_decoder(source)?;
        let mut next = decoder.ifd_pointer();
        let mut all = Vec::new();
        while let Some(pointer) = next.filter(|_| all.len() < count) {
            let (tags, following) = Self::read(&mut decoder, pointer, all.is_empty()).map_err(damaged_error)?;
            all.push(tags);
            next = following;
        }
        Ok(all)
    }

    fn read(
        decoder: &mut FileDecoder,
        pointer: IfdPointer,
        is_first: bool,
    ) -> tiff::TiffResult<(Self, Option<IfdPointer>)> {
        let byte_order = decoder.byte_order();
        let directory = decoder.read_directory(pointer)?;
        let mut reader = decoder.read_directory_tags(&directory);
        let mut values = BTreeMap::new();
        for tag in READ_TAGS {
            values.extend(reader.find_tag(tag)?.map(|value| (tag.to_u16(), value)));
        }
        Ok((Self { values, byte_order, is_first }, directory.next()))
    }

    /// A tag's whole numbers; none if it is absent. A fraction counts as two.
    pub fn numbers(&self, tag: Tag) -> Vec<u64> {
        let items = match self.values.get(&tag.to_u16()) {
            Some(Value::List(items)) => &items[..],
            item => item.map_or(&[][..], std::slice::from_ref),
        };
        items.iter().flat_map(|item| item.clone().into_u64_vec().unwrap_or_default()).collect()
    }

    pub fn number(&self, tag: Tag) -> Option<u64> {
        self.numbers(tag).first().copied()
    }

    /// A tag's first number, if it has 16 bits.
    pub fn code(&self, tag: Tag) -> Option<u16> {
        self.number(tag)?.try_into().ok()
    }

    pub fn fractions(&self, tag: Tag) -> Vec<f64> {
        self.numbers(tag).as_chunks().0.iter().map(|&[above, below]| above as f64 / below as f64).collect()
    }

    pub fn floats(&self, tag: Tag) -> Vec<f64> {
        self.values.get(&tag.to_u16()).and_then(|value| value.clone().into_f64_vec().ok()).unwrap_or_default()
    }

    pub fn text(&self, tag: Tag) -> Option<String> {
        self.values.get(&tag.to_u16())?.clone().into_string().ok()
    }
}
