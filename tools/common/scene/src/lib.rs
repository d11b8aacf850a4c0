//! Model and cache formats in, glTF out.
//!
//! Internal to Bakehouse: this interface may change in any release.

#[cfg(feature = "cache")]
mod alembic;
#[cfg(feature = "cache")]
pub mod cache;
pub mod model;
mod nearby;
mod placement;
pub mod ply;
mod polygons;
mod saved_text;
pub mod writer;

pub use placement::Placement;
