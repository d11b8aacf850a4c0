//! The kind of an image file, by its first bytes. `image::guess_format` does not know TGA, KTX2, BigTIFF or `#?RGBE`.

use anyhow::{Result, bail};
use image::ImageFormat;

/// The bytes by which a file's kind is known.
pub const SIGNATURE_BYTES: u64 = 12;
const READ_KINDS: &str = "PNG, JPEG, TGA, BMP, WebP, TIFF, EXR, HDR, DDS or KTX2";

pub enum FileKind {
    ImageCrate(ImageFormat),
    Tiff,
    Exr,
    Dds,
    Ktx2,
}

impl FileKind {
    pub fn detect(bytes: &[u8]) -> Result<Self> {
        if let Some(name) = name_unread_kind(bytes) {
            bail!("{name} images are not read; save it as {READ_KINDS}");
        }
        Ok(match bytes {
            [] => bail!("the file is empty; save it again"),
            [0x89, b'P', b'N', b'G', ..] => Self::ImageCrate(ImageFormat::Png),
            [0xff, 0xd8, 0xff, ..] => Self::ImageCrate(ImageFormat::Jpeg),
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Self::ImageCrate(ImageFormat::WebP),
            [b'B', b'M', ..] => Self::ImageCrate(ImageFormat::Bmp),
            [b'#', b'?', ..] => Self::ImageCrate(ImageFormat::Hdr),
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Self::Tiff,
            [0x76, 0x2f, 0x31, 0x01, ..] => Self::Exr,
            [b'D', b'D', b'S', b' ', ..] => Self::Dds,
            [0xab, b'K', b'T', b'X', b' ', b'2', ..] => Self::Ktx2,
            // TGA has no signature: these are its palette flag and its kinds of image.
            [_, 0 | 1, 1..=3 | 9..=11, ..] => Self::ImageCrate(ImageFormat::Tga),
            _ => bail!("this is not a {READ_KINDS} image; save it as one of them"),
        })
    }
}

fn name_unread_kind(bytes: &[u8]) -> Option<&'static str> {
    Some(match bytes {
        [_, _, _, _, b'f', b't', b'y', b'p', b'a', b'v', b'i', ..] => "AVIF",
        [_, _, _, _, b'f', b't', b'y', b'p', ..] => "HEIF",
        [0xff, 0x0a, ..] | [_, _, _, _, b'J', b'X', b'L', b' ', ..] => "JPEG XL",
        [_, _, _, _, b'j', b'P', b' ', b' ', ..] => "JPEG 2000",
        [b'G', b'I', b'F', b'8', ..] => "GIF",
        [b'8', b'B', b'P', b'S', ..] => "Photoshop",
        [0xab, b'K', b'T', b'X', b' ', b'1', ..] => "KTX 1",
        _ => return None,
    })
}
