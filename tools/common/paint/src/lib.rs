//! The surfaces file: which surface lies at a point of a level, by its paint and its materials.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod entry;
mod ids;
mod images;
mod materials;
mod min_max;
mod paint;
mod part;
mod sampler;
mod spec;
mod surfaces;

pub use crate::images::Images;
pub use crate::paint::Paint;
pub use crate::part::{PaintedTriangle, Part};
pub use crate::sampler::PaintSampler;
pub use crate::spec::Spec;
pub use crate::surfaces::{SurfaceIndex, SurfaceInfo, Surfaces};
