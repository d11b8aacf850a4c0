//! The containers that are written.

mod dds;
pub mod ktx2;
mod png;

pub use self::png::{Png, PngChannels, png};
