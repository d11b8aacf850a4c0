//! TIFF in: the first picture of a file.

use anyhow::{Result, bail};
use glam::{Vec3, Vec4};
use image::metadata::Orientation;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::{ExtraSamples, PhotometricInterpretation, PlanarConfiguration, SampleFormat, Tag, Type};
use tiff::{ColorType, TiffError};

use super::source::{Patched, Source, Stream};
use super::{
    Description, check_size, check_texel_count, expand, image_crate, sanitize, truncated_error, unreadable_error,
};
use crate::{Depth, Image};

type Tiff<'s, 'a> = Decoder<Patched<&'s mut (dyn Stream + 'a)>>;

/// The best compression, in decoded bits for each byte of the file: that of a blank fax, or of a flat run in Zstandard.
const MAX_BITS_PER_BYTE: usize = 1 << 18;
/// Samples that need converting are decoded whole first, so this bounds that copy.
const MAX_CHANNELS: usize = 8;
/// The version in the header of a BigTIFF, whose offsets have 8 bytes.
const BIG_TIFF_VERSION: u8 = 43;
/// How much of the first directory is searched for a tag. Tags are sorted, and those that are patched are low.
const MAX_DIRECTORY_BYTES: u64 = 4096;

pub fn describe(source: &mut Source) -> Result<Description> {
    source.name = "TIFF";
    let file_bytes = source.length;
    let mut tags = open(source, Vec::new())?;
    let (width, height) = find_size(&mut tags)?;
    check_size(width, height)?;
    check_chunks(&mut tags, file_bytes)?;
    let [channels, bits] =
        [Tag::SamplesPerPixel, Tag::BitsPerSample].map(|tag| first_tag_value(&mut tags, tag).unwrap_or(1).max(1));
    check_texel_count(width, height, file_bytes, MAX_BITS_PER_BYTE / usize::from(channels) / usize::from(bits))?;

    let depth = find_depth(&mut tags, bits.into(), Depth::F32)?;
    let is_transposed = find_orientation(&mut tags).is_some_and(|orientation| image_crate::flips_of(orientation).0);
    let [width, height] = if is_transposed { [height, width] } else { [width, height] };
    Description::for_plain_image("tiff", width, height, depth)
}

pub fn decode(source: &mut Source, floats: Depth) -> Result<Image> {
    let mut tags = open(source, Vec::new())?;
    let orientation = find_orientation(&mut tags);
    let extra = first_tag_value(&mut tags, Tag::ExtraSamples);
    let palette_model = PhotometricInterpretation::RGBPalette.to_u16();
    let has_palette = first_tag_value(&mut tags, Tag::PhotometricInterpretation) == Some(palette_model);
    let palette = has_palette.then(|| tags.get_tag_u16_vec(Tag::ColorMap)).transpose().map_err(damaged_error)?;

    let mut patches = Vec::new();
    if has_palette {
        // The decoder refuses palettes, so it is told that the indices are greys.
        let grey_model = PhotometricInterpretation::BlackIsZero.to_u16();
        patches.extend(patch_tag(source, Tag::PhotometricInterpretation, palette_model, grey_model)?);
    }
    let unspecified = ExtraSamples::Unspecified.to_u16();
    if extra == Some(unspecified) {
        // Paint programs save an alpha channel as unspecified, and the decoder would drop it.
        patches.extend(patch_tag(source, Tag::ExtraSamples, unspecified, ExtraSamples::UnassociatedAlpha.to_u16())?);
    }

    let mut image = decode_texels(open(source, patches)?, palette.as_deref(), floats)?;
    if extra == Some(ExtraSamples::AssociatedAlpha.to_u16()) {
        sanitize::unpremultiply(&mut image, false);
    }
    Ok(image_crate::apply_orientation(image, orientation))
}

fn open<'s, 'a>(source: &'s mut Source<'a>, patches: Vec<(u64, u8)>) -> Result<Tiff<'s, 'a>> {
    let mut limits = Limits::default();
    limits.intermediate_buffer_size = limits.intermediate_buffer_size.max(source.length as usize);
    Ok(Decoder::new(Patched { stream: source.from(0)?, patches }).map_err(damaged_error)?.with_limits(limits))
}

fn find_size(tiff: &mut Tiff) -> Result<(usize, usize)> {
    tiff.dimensions().map(|(width, height)| (width as usize, height as usize)).map_err(damaged_error)
}

fn find_orientation(tiff: &mut Tiff) -> Option<Orientation> {
    Orientation::from_exif(first_tag_value(tiff, Tag::Orientation)?.try_into().ok()?)
}

fn find_sample_format(tiff: &mut Tiff) -> SampleFormat {
    first_tag_value(tiff, Tag::SampleFormat).map_or(SampleFormat::Uint, SampleFormat::from_u16_exhaustive)
}

fn find_depth(tiff: &mut Tiff, bits: usize, floats: Depth) -> Result<Depth> {
    Ok(match (find_sample_format(tiff), bits) {
        (SampleFormat::Uint, 1 | 2 | 4 | 8) => Depth::U8,
        (SampleFormat::Uint, 16) => Depth::U16,
        (SampleFormat::Uint, 32) | (SampleFormat::IEEEFP, 16 | 32 | 64) => floats,
        _ => bail!("this TIFF has signed or {bits}-bit samples; save it with 8 or 16 bits, or as floats"),
    })
}

fn damaged_error(error: TiffError) -> anyhow::Error {
    unreadable_error("TIFF", error)
}

fn first_tag_value(tiff: &mut Tiff, tag: Tag) -> Option<u16> {
    tiff.find_tag_unsigned_vec(tag).ok()??.first().copied()
}

fn check_chunks(tiff: &mut Tiff, file_bytes: u64) -> Result<()> {
    for tags in [[Tag::StripOffsets, Tag::StripByteCounts], [Tag::TileOffsets, Tag::TileByteCounts]] {
        let [starts, lengths] = tags.map(|tag| tiff.get_tag_u64_vec(tag).unwrap_or_default());
        if starts.iter().zip(lengths).any(|(start, length)| start.saturating_add(length) > file_bytes) {
            return Err(truncated_error("TIFF"));
        }
    }
    Ok(())
}

/// The bytes that change the value of a tag that holds one 16-bit number, in the directory of the first picture.
fn patch_tag(source: &mut Source, tag: Tag, old: u16, new: u16) -> Result<Vec<(u64, u8)>> {
    let file = source.array::<16>(0)?;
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

    let append_byte = |sum: u64, byte: &u8| sum << 8 | u64::from(*byte);
    let pointer = file[offset_bytes..2 * offset_bytes].iter();
    let start = if is_little_endian { pointer.rev().fold(0, append_byte) } else { pointer.fold(0, append_byte) };
    let directory = source.bytes(start, source.length.saturating_sub(start).min(MAX_DIRECTORY_BYTES))?;
    let found = directory.windows(entry.len()).position(|window| window == entry);
    let patches = |index: usize| (start + (index + entry.len() - 2) as u64..).zip(number(new.into(), 2)).collect();
    Ok(found.map(patches).unwrap_or_default())
}

fn decode_texels(mut tiff: Tiff, palette: Option<&[u16]>, floats: Depth) -> Result<Image> {
    let size = find_size(&mut tiff)?;
    let colour = tiff.colortype().map_err(damaged_error)?;
    let channels = usize::from(colour.num_samples());
    let bits = usize::from(colour.bit_depth());
    let sample_format = find_sample_format(&mut tiff);
    let depth = find_depth(&mut tiff, bits, floats)?;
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
    let is_one_chunk = tiff.chunk_dimensions().1 as usize >= size.1 && tiff.chunk_dimensions().0 as usize >= size.0;
    if depth == Depth::F16 && !planar && !is_one_chunk && channels <= MAX_CHANNELS {
        return decode_by_chunks(tiff, size, colour);
    }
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

/// Decodes interleaved floats to half floats, one strip or tile at a time.
fn decode_by_chunks(tiff: Tiff, (width, height): (usize, usize), colour: ColorType) -> Result<Image> {
    let mut tiff = tiff.with_limits(Limits::unlimited());
    let channels = usize::from(colour.num_samples());
    let (chunk_width, chunk_height) = tiff.chunk_dimensions();
    let lefts = (0..width).step_by(chunk_width.max(1) as usize);
    let corners =
        (0..height).step_by(chunk_height.max(1) as usize).flat_map(|top| lefts.clone().map(move |left| (left, top)));
    let mut image = Image::blank(width, height, Depth::F16);
    for ((left, top), chunk) in corners.zip(0..) {
        let samples = tiff.read_chunk(chunk).map_err(damaged_error)?;
        let (columns, rows) = tiff.chunk_data_dimensions(chunk);
        for (index, (x, y)) in (0..rows as usize).flat_map(|y| (0..columns as usize).map(move |x| (x, y))).enumerate() {
            let channel = |channel: usize| read_sample(&samples, index * channels + channel, colour.bit_depth().into());
            image.set(left + x, top + y, to_rgba(colour, channels, channel));
        }
    }
    Ok(image)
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
