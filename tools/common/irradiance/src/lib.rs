//! The file of light probes, and the light that it gives a point. `docs/probes-format.md` describes both, and the
//! reference shaders repeat [`Volume::irradiance`] step by step.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod depth_map;
mod file;
mod harmonics;
mod records;
mod volume;

pub use crate::depth_map::DepthMap;
pub use crate::file::{Header, ReflectionProbe, Texture};
pub use crate::harmonics::Harmonics;
pub use crate::records::{MAX_EXTRAS, MAX_RECORDS, Node, Probe};
pub use crate::volume::{BRICK_SIDE, LEVELS, Volume, cell_corners};
