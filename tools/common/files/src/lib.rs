//! Inputs, safe writes, depfiles, patterns and TOML errors. Readers use this crate, so it knows nothing of options.
//!
//! Internal to Bakehouse: this interface may change in any release.

pub mod depfile;
mod frame_pattern;
mod inputs;
pub mod lookup;
pub mod nearby;
mod outputs;
mod panics;
pub mod paths;
mod pattern;
mod pipeline;
pub mod text;
mod tile_cache;
mod toml_file;
mod unique;
pub mod writing;

pub use frame_pattern::{FramePath, FramePattern};
pub use inputs::Inputs;
pub use outputs::{FillFile, Outputs, Staged, WRITE_BUFFER_BYTES, WriteSeek, numbered, write_atomically};
pub use panics::catch_panics;
pub use pattern::{Glob, Match};
pub use pipeline::pipelined;
pub use tile_cache::TileCache;
pub use toml_file::TomlFile;
pub use unique::make_unique;
