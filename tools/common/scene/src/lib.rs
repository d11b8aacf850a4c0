//! Model and cache formats in, glTF out.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod alembic;
pub mod cache;
pub mod model;
mod placement;
pub mod ply;
mod polygons;
pub mod writer;

pub use placement::Placement;
