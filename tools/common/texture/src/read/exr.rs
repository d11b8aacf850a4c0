//! OpenEXR in: the display window of its layer of colour.

use anyhow::{Result, anyhow};
use exr::block::UncompressedBlock;
use exr::block::lines::LineRef;
use exr::block::reader::ChunksReader;
use exr::meta::MetaData;
use exr::meta::attribute::SampleType;
use exr::meta::header::Header;
use glam::Vec4;
use half::f16;

use super::exr_layers::{ChannelMap, choose_layer};
use super::source::Source;
use super::{Description, check_size, check_texel_count, sanitize, truncated_error, unreadable_error};
use crate::{Depth, Image};

/// Each chunk has an entry in the table of offsets, and a header of its own.
const MIN_CHUNK_BYTES: usize = 16;
/// A window may be far larger than its data, as for an empty render layer, so a window of up to this many
/// texels is not checked against the file's length.
const MAX_UNCHECKED_TEXELS: usize = 8192 * 8192;
/// More than any of the format's compression methods can reach.
const MAX_TEXELS_PER_BYTE: usize = 8192;

pub fn describe(source: &mut Source) -> Result<Description> {
    source.name = "EXR";
    let file_bytes = source.length;
    let headers = MetaData::read_from_buffered(source.from(0)?, false).map_err(damaged_error)?.headers;
    let header = &headers[choose_layer(&headers)?.0];
    let exr::math::Vec2(width, height) = header.shared_attributes.display_window.size;
    check_size(width, height)?;
    if width * height > MAX_UNCHECKED_TEXELS {
        check_texel_count(width, height, file_bytes, MAX_TEXELS_PER_BYTE)?;
    }
    check_size(header.layer_size.0, header.layer_size.1)?;
    if headers.iter().any(|header| header.chunk_count.saturating_mul(MIN_CHUNK_BYTES) as u64 > file_bytes) {
        return Err(truncated_error("EXR"));
    }
    Description::for_plain_image("exr", width, height, Depth::F32)
}

pub fn decode(source: &mut Source, floats: Depth) -> Result<Image> {
    let reader = exr::block::read(source.from(0)?, false).map_err(damaged_error)?;
    let (part, channel_map) = choose_layer(reader.headers())?;
    let header = reader.headers()[part].clone();
    let exr::math::Vec2(width, height) = header.shared_attributes.display_window.size;

    let mut image = Image::blank(width, height, floats);
    if channel_map[3].is_none() {
        image.update(|_, _, _| Vec4::W);
    }
    let chunks = reader.filter_chunks(false, |_, _, block| block.layer == part && block.level == exr::math::Vec2(0, 0));
    let copy = |_: &_, block| copy_block(&block, &header, channel_map, &mut image);
    chunks.map_err(damaged_error)?.decompress_sequential(false, copy).map_err(damaged_error)?;
    if channel_map[3].is_some() {
        sanitize::unpremultiply(&mut image, false);
    }
    Ok(image)
}

fn damaged_error(error: exr::error::Error) -> anyhow::Error {
    match error {
        // The crate takes a method that is newer than itself for damage.
        exr::error::Error::Invalid(cause) if cause.contains("compression attribute") => {
            anyhow!("this EXR's compression is not read; save it with ZIP, PIZ or DWA")
        }
        error => unreadable_error("EXR", error),
    }
}

/// Copies the part of a block that lies inside the display window into that window's texels.
fn copy_block(
    block: &UncompressedBlock,
    header: &Header,
    channel_map: ChannelMap,
    image: &mut Image,
) -> exr::error::Result<()> {
    let window = header.shared_attributes.display_window;
    let exr::math::Vec2(width, height) = window.size;
    let data_corner = header.own_attributes.layer_position;
    let offset_x = data_corner.0 as isize - window.position.0 as isize;
    let offset_y = data_corner.1 as isize - window.position.1 as isize;

    for line in block.lines(&header.channels) {
        let location = line.location;
        let Some(y) = location.position.1.checked_add_signed(offset_y).filter(|&y| y < height) else { continue };
        for channel in (0..4).filter(|&channel| channel_map[channel] == Some(location.channel)) {
            let values = read_samples_as_f32(&line, header.channels.list[location.channel].sample_type)?;
            for (data_x, value) in (location.position.0..).zip(values) {
                if let Some(x) = data_x.checked_add_signed(offset_x).filter(|&x| x < width) {
                    image.set_channel(x, y, channel, value);
                }
            }
        }
    }
    Ok(())
}

fn read_samples_as_f32(line: &LineRef, kind: SampleType) -> exr::error::Result<Vec<f32>> {
    match kind {
        SampleType::F16 => line.read_samples::<f16>().map(|value| Ok(value?.to_f32())).collect(),
        SampleType::F32 => line.read_samples::<f32>().collect(),
        SampleType::U32 => line.read_samples::<u32>().map(|value| Ok(value? as f32)).collect(),
    }
}
