//! What the stored channels of a DDS or KTX2 stand for.

use glam::Vec4;

use super::sanitize;
use crate::Image;
use crate::storage::Storage;

/// The letters of a swizzle: the four channels, and two constants.
const SOURCES: [u8; 6] = *b"rgba01";

/// Where red, green, blue and alpha each come from, as in `KTXswizzle`.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Swizzle([u8; 4]);

impl Swizzle {
    pub const IDENTITY: Self = Self(*b"rgba");
    pub const OPAQUE: Self = Self(*b"rgb1");
    pub const GREY: Self = Self(*b"rrr1");
    pub const RED: Self = Self(*b"r001");
    pub const RED_GREEN: Self = Self(*b"rg01");
    /// Two channels as Basis and ASTC hold them, with the second in alpha.
    pub const RED_ALPHA: Self = Self(*b"ra01");
    /// X and Y as DXT5nm holds them.
    pub const ALPHA_GREEN: Self = Self(*b"ag01");

    pub fn parse(letters: &[u8]) -> Option<Self> {
        letters.try_into().ok().map(Self).filter(|_| letters.iter().all(|letter| SOURCES.contains(letter)))
    }

    /// This swizzle, and then another of its result.
    pub fn then(self, next: Self) -> Self {
        Self(next.sources().map(|source| *self.0.get(source).unwrap_or(&SOURCES[source])))
    }

    fn sources(self) -> [usize; 4] {
        self.0.map(|letter| SOURCES.iter().position(|&source| source == letter).unwrap_or_default())
    }
}

/// The steps from decoded blocks to an [`Image`], in the order of its fields.
#[derive(Clone, Copy)]
pub struct Channels {
    pub swizzle: Swizzle,
    /// Whether red and green are then a normal's X and Y.
    pub lacks_normal_z: bool,
    pub is_premultiplied: bool,
}

impl Channels {
    /// For a file that states only its storage. The block formats of two channels were made for normals.
    pub fn of(storage: Storage) -> Self {
        let lacks_normal_z = matches!(storage, Storage::Bc5 { .. } | Storage::EacRedGreen);
        Self { swizzle: Swizzle::IDENTITY, lacks_normal_z, is_premultiplied: false }
    }

    pub fn apply(self, image: &mut Image, is_srgb: bool) {
        if self.swizzle != Swizzle::IDENTITY {
            let sources = self.swizzle.sources();
            image.update(|_, _, texel| {
                Vec4::from(sources.map(|source| [texel.x, texel.y, texel.z, texel.w, 0.0, 1.0][source]))
            });
        }
        if self.lacks_normal_z {
            image.reconstruct_normal_z();
        }
        if self.is_premultiplied {
            sanitize::unpremultiply(image, is_srgb);
        }
    }
}
