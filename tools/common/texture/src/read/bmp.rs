//! The alpha of a BMP of 32 bits without bit masks. The format calls that byte unused, and so the `image` crate drops it,
//! but Blender, Photoshop and others keep alpha there.

use anyhow::Result;
use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, pod_read_unaligned};
use image::ImageFormat;

use super::source::Source;
use super::{image_crate, sanitize};
use crate::{Depth, Image};

const BI_RGB: u32 = 0;
const BI_BITFIELDS: u32 = 3;
/// `BITMAPINFOHEADER`, and the later form that adds the masks of red, green, blue and alpha.
const INFO_BYTES: u32 = 40;
const INFO_WITH_MASKS_BYTES: u32 = 56;
const MASKS: [u32; 4] = [0xff_0000, 0xff00, 0xff, 0xff00_0000];

/// `BITMAPFILEHEADER` and `BITMAPINFOHEADER`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Header {
    signature_and_length: [u8; 10],
    texels_offset: u32,
    info_bytes: u32,
    size_and_planes: [u8; 10],
    bit_count: u16,
    compression: u32,
    rest: [u8; 20],
}

pub fn decode(source: &mut Source) -> Result<Image> {
    let header = source.bytes(0, size_of::<Header>() as u64).ok().map(|bytes| pod_read_unaligned::<Header>(&bytes));
    let lacks_masks = |&Header { info_bytes, bit_count, compression, .. }: &Header| {
        info_bytes >= INFO_BYTES && bit_count == 32 && compression == BI_RGB
    };
    let Some(header) = header.filter(lacks_masks) else {
        return image_crate::decode(source, ImageFormat::Bmp, Depth::U8);
    };

    let texels_offset = (size_of::<Header>() + size_of_val(&MASKS)) as u32;
    let with_masks = Header { texels_offset, info_bytes: INFO_WITH_MASKS_BYTES, compression: BI_BITFIELDS, ..header };
    let start = u64::from(header.texels_offset);
    let mut file = source.bytes(start, source.length.saturating_sub(start))?;
    file.splice(..0, [bytes_of(&with_masks), cast_slice(&MASKS)].concat());
    let mut image = image_crate::decode(&mut Source::from_bytes(&file, source.name), ImageFormat::Bmp, Depth::U8)?;
    sanitize::make_opaque_if_all_clear(&mut image);
    Ok(image)
}
