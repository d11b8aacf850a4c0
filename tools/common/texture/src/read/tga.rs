//! What a TGA says of its alpha, which the `image` crate does not read. From Truevision's specification 2.0.

use anyhow::{Result, ensure};
use image::ImageFormat;

use super::source::Source;
use super::{image_crate, sanitize};
use crate::{Depth, Image};

const HEADER_BYTES: usize = 18;
// Offsets into the header.
const IMAGE_TYPE: usize = 2;
const PALETTE_BITS: usize = 7;
const TEXEL_BITS: usize = 16;
const DESCRIPTOR: usize = 17;
// Bits of the descriptor.
const ALPHA_BITS_MASK: u8 = 0x0f;
const INTERLEAVING_MASK: u8 = 0xc0;
// The low bits of the image type.
const COLOUR_MODEL_MASK: u8 = 3;
const PALETTE: u8 = 1;
const TRUE_COLOUR: u8 = 2;
const GREY: u8 = 3;

/// Two offsets, the first of which is the extension area's, and then the signature.
const FOOTER_BYTES: usize = 26;
const FOOTER_SIGNATURE: &[u8] = b"TRUEVISION-XFILE.\0";
/// The offset of the attribute type in the extension area, and its values.
const ATTRIBUTE_TYPE: u64 = 494;
const NO_ALPHA: u8 = 0;
const IGNORED_ALPHA: u8 = 1;
const USEFUL_ALPHA: u8 = 3;
const PREMULTIPLIED_ALPHA: u8 = 4;

/// What the bits beside the colour are.
#[derive(Clone, Copy, PartialEq)]
enum ExtraBits {
    Padding,
    AlphaUnlessZero,
    Alpha,
    Premultiplied,
}

pub fn decode(source: &mut Source) -> Result<Image> {
    let header: [u8; HEADER_BYTES] = source.array(0)?;
    ensure!(header[DESCRIPTOR] & INTERLEAVING_MASK == 0, "the rows of this TGA are interleaved; save it again");
    let alpha_bits = header[DESCRIPTOR] & ALPHA_BITS_MASK;
    let extra = match read_attribute_type(source)? {
        Some(USEFUL_ALPHA) => ExtraBits::Alpha,
        Some(PREMULTIPLIED_ALPHA) => ExtraBits::Premultiplied,
        Some(IGNORED_ALPHA) => ExtraBits::Padding,
        Some(NO_ALPHA) if alpha_bits == 0 => ExtraBits::Padding,
        None if alpha_bits == 8 => ExtraBits::Alpha,
        _ => ExtraBits::AlphaUnlessZero,
    };

    let has_alpha_bit = alpha_bits == 1 && extra != ExtraBits::Padding;
    let mut image = match header[IMAGE_TYPE] & COLOUR_MODEL_MASK {
        TRUE_COLOUR if has_alpha_bit && header[TEXEL_BITS] == 16 => decode_with_alpha_bit(source, header)?,
        model => {
            let loses_alpha = has_alpha_bit && model == PALETTE && header[PALETTE_BITS] == 16;
            ensure!(!loses_alpha, "the alpha in this TGA's palette of 16 bits is not read; save it with 32 bits");
            image_crate::decode(source, ImageFormat::Tga, Depth::U8)?
        }
    };
    match extra {
        ExtraBits::Padding => sanitize::make_opaque(&mut image),
        ExtraBits::AlphaUnlessZero => sanitize::make_opaque_if_all_clear(&mut image),
        ExtraBits::Alpha => {}
        ExtraBits::Premultiplied => sanitize::unpremultiply(&mut image, false),
    }
    Ok(image)
}

fn read_attribute_type(source: &mut Source) -> Result<Option<u8>> {
    let Some(start) = source.length.checked_sub(FOOTER_BYTES as u64) else { return Ok(None) };
    let footer: [u8; FOOTER_BYTES] = source.array(start)?;
    let extension = u64::from(u32::from_le_bytes(footer.as_chunks().0[0]));
    let has_extension = footer.ends_with(FOOTER_SIGNATURE) && extension > 0 && extension + ATTRIBUTE_TYPE < start;
    has_extension.then(|| source.array(extension + ATTRIBUTE_TYPE).map(|[kind]| kind)).transpose()
}

/// The decoder drops the top bit of 16, so it is told that each texel is a grey and an alpha.
fn decode_with_alpha_bit(source: &mut Source, mut header: [u8; HEADER_BYTES]) -> Result<Image> {
    header[IMAGE_TYPE] |= GREY;
    header[DESCRIPTOR] = header[DESCRIPTOR] & !ALPHA_BITS_MASK | 8;
    let file = [&header, &source.all()?[HEADER_BYTES..]].concat();
    let mut image = image_crate::decode(&mut Source::from_bytes(&file, source.name), ImageFormat::Tga, Depth::U8)?;
    image.update(|_, _, texel| {
        let bits = u16::from_le_bytes([texel.x, texel.w].map(|byte| (byte * 255.0).round() as u8));
        [0x7c00, 0x3e0, 0x1f, 0x8000].map(|mask| f32::from(bits & mask) / f32::from(mask)).into()
    });
    Ok(image)
}
