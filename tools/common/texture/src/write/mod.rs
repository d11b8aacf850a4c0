//! The containers that are written.

#[cfg(feature = "encoders")]
mod dds;
pub mod ktx2;
mod png;

pub use self::png::{Png, PngChannels, png};
