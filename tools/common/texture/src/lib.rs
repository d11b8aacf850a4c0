//! Image formats in, filters, block encoders, KTX2 and DDS out.
//!
//! Internal to Bakehouse: this interface may change in any release.

#[cfg_attr(not(feature = "encoders"), expect(dead_code, reason = "some constants are only written"))]
mod dds_header;
mod decode_level;
#[cfg(feature = "encoders")]
mod encode;
pub mod filter;
mod format;
mod format_ids;
mod half_float;
mod heights;
mod image;
mod normals;
mod read;
mod sampler;
mod shape;
pub mod srgb;
mod storage;
#[cfg(feature = "encoders")]
mod texture;
mod write;

pub use self::format::{Alpha, Encoding, Format, Quality};
pub use self::heights::{HeightNotes, HeightUnit, Heights, RawLayout};
pub use self::image::{Depth, Image, Texels};
pub use self::read::{Description, ImageFile, MAX_SIDE, decode, decode_indices, decode_texture, is_image_name, read};
pub use self::sampler::{Sampler, SamplerCache, TextureKind};
pub use self::shape::{CUBE_FACES, MAX_LAYERS, Shape};
pub use self::storage::{MAX_HALF_FLOAT, level_sizes};
#[cfg(feature = "encoders")]
pub use self::texture::Texture;
pub use self::write::ktx2::volume_ktx2;
pub use self::write::{Png, PngChannels, png};
