//! Image formats in, filters, block encoders, KTX2 and DDS out.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod dds_header;
mod decode_level;
#[cfg(feature = "encoders")]
mod encode;
pub mod filter;
mod format;
mod format_ids;
mod heights;
mod image;
mod read;
mod sampler;
pub mod srgb;
mod storage;
mod write;

pub use self::format::{Alpha, Encoding, Format, Quality, Texture};
pub use self::heights::{Heights, RawLayout};
pub use self::image::{Depth, Image, Texels};
pub use self::read::{Description, MAX_SIDE, decode, decode_indices, describe, is_image_name, read};
pub use self::sampler::{Sampler, SamplerCache};
pub use self::storage::{MAX_HALF_FLOAT, level_sizes};
pub use self::write::{Png, PngChannels, png};
