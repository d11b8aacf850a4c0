//! TIFF in: the first picture of a file.

use std::borrow::Cow;
use std::io::Cursor;

use anyhow::{Result, bail};
use glam::{Vec3, Vec4};
use image::metadata::Orientation;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::{ExtraSamples, PhotometricInterpretation, PlanarConfiguration, SampleFormat, Tag, Type};
use tiff::{ColorType, TiffError};

use super::{check_size, check_texel_count, expand, image_crate, sanitize, truncated_error, unreadable_error};
use crate::{Depth, Image};

type Tiff<'a> = Decoder<Cursor<&'a [u8]>>;

/// The best compression, in decoded bits for each byte of the file: that of a blank fax, or of a flat run in Zstandard.
const MAX_BITS_PER_BYTE: usize = 1 << 18;
/// Samples that need converting are decoded whole first, so this bounds that copy.
const MAX_CHANNELS: usize = 8;
/// The version in the header of a BigTIFF, whose offsets have 8 bytes.
const BIG_TIFF_VERSION: u8 = 43;

pub fn decode(bytes: &[u8]) -> Result<Image> {
    let mut tags = open(bytes)?;
    let (width, height) = tags.dimensions().map_err(damaged_error)?;
    let size = (width as usize, height as usize);
    check_size(size.0, size.1)?;
    check_chunks(&mut tags, bytes.len())?;
    let [channels, bits] =
        [Tag::SamplesPerPixel, Tag::BitsPerSample].map(|tag| first_tag_value(&mut tags, tag).unwrap_or(1).max(1));
    check_texel_count(size.0, size.1, bytes, MAX_BITS_PER_BYTE / usize::from(channels) / usize::from(bits))?;

    let mut bytes = Cow::Borrowed(bytes);
    let mut palette = None;
    let palette_model = PhotometricInterpretation::RGBPalette.to_u16();
    if first_tag_value(&mut tags, Tag::PhotometricInterpretation) == Some(palette_model) {
        // The decoder refuses palettes, so it is told that the indices are greys.
        palette = Some(tags.get_tag_u16_vec(Tag::ColorMap).map_err(damaged_error)?);
        let grey_model = PhotometricInterpretation::BlackIsZero.to_u16();
        patch_tag(bytes.to_mut(), Tag::PhotometricInterpretation, palette_model, grey_model);
    }
    let extra = first_tag_value(&mut tags, Tag::ExtraSamples);
    let unspecified = ExtraSamples::Unspecified.to_u16();
    if extra == Some(unspecified) {
        // Paint programs save an alpha channel as unspecified, and the decoder would drop it.
        patch_tag(bytes.to_mut(), Tag::ExtraSamples, unspecified, ExtraSamples::UnassociatedAlpha.to_u16());
    }

    let mut image = decode_texels(open(&bytes)?, size, palette.as_deref())?;
    if extra == Some(ExtraSamples::AssociatedAlpha.to_u16()) {
        sanitize::unpremultiply(&mut image, false);
    }
    let orientation =
        first_tag_value(&mut tags, Tag::Orientation).and_then(|tag| Orientation::from_exif(tag.try_into().ok()?));
    Ok(image_crate::apply_orientation(image, orientation))
}

fn open(bytes: &[u8]) -> Result<Tiff<'_>> {
    let mut limits = Limits::default();
    limits.intermediate_buffer_size = limits.intermediate_buffer_size.max(bytes.len());
    Ok(Decoder::new(Cursor::new(bytes)).map_err(damaged_error)?.with_limits(limits))
}

fn damaged_error(error: TiffError) -> anyhow::Error {
    unreadable_error("TIFF", error)
}

fn first_tag_value(tiff: &mut Tiff, tag: Tag) -> Option<u16> {
    tiff.find_tag_unsigned_vec(tag).ok()??.first().copied()
}

fn check_chunks(tiff: &mut Tiff, file_bytes: usize) -> Result<()> {
    for tags in [[Tag::StripOffsets, Tag::StripByteCounts], [Tag::TileOffsets, Tag::TileByteCounts]] {
        let [starts, lengths] = tags.map(|tag| tiff.get_tag_u64_vec(tag).unwrap_or_default());
        if starts.iter().zip(lengths).any(|(start, length)| start.saturating_add(length) > file_bytes as u64) {
            return Err(truncated_error("TIFF"));
        }
    }
    Ok(())
}

/// Changes the value of a tag that holds one 16-bit number, in the directory of the first picture.
fn patch_tag(file: &mut [u8], tag: Tag, old: u16, new: u16) {
    let is_little_endian = file[0] == b'I';
    let is_big_tiff = file[2..4].contains(&BIG_TIFF_VERSION);
    let offset_bytes = if is_big_tiff { 8 } else { 4 };
    let number = |value: u64, size: usize| match is_little_endian {
        true => value.to_le_bytes()[..size].to_vec(),
        false => value.to_be_bytes()[8 - size..].to_vec(),
    };
    // A directory entry is the tag, its type, its count and its value.
    let entry = [
        number(tag.to_u16().into(), 2),
        number(Type::SHORT.to_u16().into(), 2),
        number(1, offset_bytes),
        number(old.into(), 2),
    ]
    .concat();

    let append_byte = |sum: usize, byte: &u8| sum << 8 | usize::from(*byte);
    let pointer = file[offset_bytes..2 * offset_bytes].iter();
    let start = if is_little_endian { pointer.rev().fold(0, append_byte) } else { pointer.fold(0, append_byte) };
    let directory = file.get_mut(start..).unwrap_or_default();
    if let Some(index) = directory.windows(entry.len()).position(|window| window == entry) {
        directory[index + entry.len() - 2..][..2].copy_from_slice(&number(new.into(), 2));
    }
}

fn decode_texels(mut tiff: Tiff, size: (usize, usize), palette: Option<&[u16]>) -> Result<Image> {
    let colour = tiff.colortype().map_err(damaged_error)?;
    let channels = usize::from(colour.num_samples());
    let bits = usize::from(colour.bit_depth());
    let sample_format =
        first_tag_value(&mut tiff, Tag::SampleFormat).map_or(SampleFormat::Uint, SampleFormat::from_u16_exhaustive);
    let depth = match (sample_format, bits) {
        (SampleFormat::Uint, 1 | 2 | 4 | 8) => Depth::U8,
        (SampleFormat::Uint, 16) => Depth::U16,
        (SampleFormat::Uint, 32) | (SampleFormat::IEEEFP, 16 | 32 | 64) => Depth::F32,
        _ => bail!("this TIFF has signed or {bits}-bit samples; save it with 8 or 16 bits, or as floats"),
    };
    if matches!(colour, ColorType::Lab(_)) {
        bail!("this TIFF is in Lab colour; save it as RGB");
    }

    let planar = channels > 1
        && first_tag_value(&mut tiff, Tag::PlanarConfiguration) == Some(PlanarConfiguration::Planar.to_u16());
    // The decoder misplaces the last row of tiles in every plane but the first.
    if planar && first_tag_value(&mut tiff, Tag::TileLength).is_some_and(|rows| !size.1.is_multiple_of(rows.into())) {
        bail!("this TIFF has partial tiles in separate planes; save it with interleaved channels");
    }

    let needs_conversion = matches!(colour, ColorType::CMYK(_) | ColorType::CMYKA(_) | ColorType::YCbCr(_));
    let is_native = matches!((sample_format, bits), (SampleFormat::Uint, 8 | 16) | (SampleFormat::IEEEFP, 32));
    if is_native && channels <= 4 && !planar && !needs_conversion && palette.is_none() {
        return expand::decode_into(size, depth, channels, |values| {
            tiff.read_image_bytes(values).map_err(damaged_error)
        });
    }
    if channels > MAX_CHANNELS {
        bail!("this TIFF has {channels} channels; save it as RGB or RGBA");
    }

    let mut samples = DecodingResult::U8(Vec::new());
    tiff.with_limits(Limits::unlimited()).read_image_to_buffer(&mut samples).map_err(damaged_error)?;
    let row_samples = (size.0 * if planar { 1 } else { channels }).next_multiple_of((8 / bits).max(1));
    Ok(Image::from_fn(size.0, size.1, depth, |x, y| {
        let channel = |index: usize| match planar {
            true => read_sample(&samples, (index * size.1 + y) * row_samples + x, bits),
            false => read_sample(&samples, y * row_samples + x * channels + index, bits),
        };
        match palette {
            Some(palette) => look_up_palette(palette, channel(0)),
            None => to_rgba(colour, channels, channel),
        }
    }))
}

/// One sample, with integers scaled to 0..=1.
fn read_sample(samples: &DecodingResult, index: usize, bits: usize) -> f32 {
    let value = match samples {
        DecodingResult::U8(values) => values.get(index * bits / 8).map(|byte| {
            let max = u8::MAX >> (8 - bits);
            f32::from(byte >> (8 - bits - index * bits % 8) & max) / f32::from(max)
        }),
        DecodingResult::U16(values) => values.get(index).map(|&value| f32::from(value) / 65535.0),
        DecodingResult::U32(values) => values.get(index).map(|&value| value as f32 / u32::MAX as f32),
        DecodingResult::F16(values) => values.get(index).map(|value| value.to_f32()),
        DecodingResult::F32(values) => values.get(index).copied(),
        DecodingResult::F64(values) => values.get(index).map(|&value| value as f32),
        _ => None,
    };
    value.unwrap_or(0.0)
}

/// A palette lists every red, then every green, then every blue.
fn look_up_palette(palette: &[u16], share: f32) -> Vec4 {
    let count = palette.len() / 3;
    let index = (share * count.saturating_sub(1) as f32 + 0.5) as usize;
    let channel =
        |channel: usize| f32::from(palette.get(channel * count + index).map_or(0, |value| value >> 8)) / 255.0;
    Vec4::new(channel(0), channel(1), channel(2), 1.0)
}

fn to_rgba(colour: ColorType, channels: usize, channel: impl Fn(usize) -> f32) -> Vec4 {
    let first_three = || Vec3::new(channel(0), channel(1), channel(2));
    let alpha = |index: usize| if index < channels { channel(index) } else { 1.0 };
    match colour {
        ColorType::CMYK(_) | ColorType::CMYKA(_) => ((1.0 - first_three()) * (1.0 - channel(3))).extend(alpha(4)),
        ColorType::YCbCr(_) => {
            // The full-range BT.601 matrix, which is the default in TIFF.
            let [luma, blue, red] = (first_three() - Vec3::new(0.0, 128.0, 128.0) / 255.0).to_array();
            Vec4::new(luma + 1.402 * red, luma - 0.344_136 * blue - 0.714_136 * red, luma + 1.772 * blue, 1.0)
        }
        _ if channels < 3 => Vec3::splat(channel(0)).extend(alpha(1)),
        _ => first_three().extend(alpha(3)),
    }
}
