//! Makes a top-down light texture for particles, as the product of a ramp along the set and a ramp across it.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod export;
mod factor;
mod gather;
mod lamp;
mod mapping;
mod measure;
mod preview;
mod ramps;
mod set;
mod spec;

use anyhow::Result;
use bakehouse_command::Stages;
use bakehouse_model::Model;

pub use crate::gather::{FitSettings, Gathered};
pub use crate::mapping::Mapping;
pub use crate::measure::Report;
pub use crate::preview::preview;
pub use crate::ramps::Ramps;
use crate::set::Set;
pub use crate::spec::written;

/// Rises whenever the same sources and settings would give other bytes.
pub const OUTPUT_VERSION: u32 = 1;

/// The ramps that come nearest to the light in some models, with that light. `size` is in texels, along and across.
pub fn fit(models: &[Model], size: [usize; 2], settings: &FitSettings, stages: &Stages) -> Result<(Ramps, Gathered)> {
    let set = stages.run("set", || Set::new(models))?;
    let mapping = settings.mapping.map_or_else(|| Mapping::around(&set), Ok)?;
    let light = gather::gather(&set, &mapping, size, settings, stages)?;
    let [along, across] = stages.run("factor", || factor::factor(&light));
    Ok((Ramps::new(mapping, along, across), light))
}
