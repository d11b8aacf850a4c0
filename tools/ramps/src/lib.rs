//! Makes a top-down light texture for particles, as the product of a ramp along the set and a ramp across it.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod export;
mod factor;
mod gather;
mod mapping;
mod preview;
mod ramps;
mod report;
mod set;
mod settings;
mod spec;

use anyhow::{Context, Result};
use bakehouse_command::Stages;
use bakehouse_files::TomlFile;
use bakehouse_world::World;

use crate::gather::Gathered;
use crate::mapping::Mapping;
pub use crate::ramps::Ramps;
use crate::report::Report;
use crate::set::Set;
pub use crate::settings::{FitSettings, Settings};

/// Rises whenever the same sources and settings would give other bytes.
pub const OUTPUT_VERSION: u32 = 2;

/// Where the light comes from.
pub enum Source {
    /// Ramps that an artist wrote.
    Written(TomlFile),
    /// A set and its lights.
    Models(World),
}

/// How the texture is stored.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Format {
    /// In 8-bit sRGB, which clamps light above white.
    Png,
    /// In linear floats.
    Exr,
}

/// A finished bake.
pub struct LightTexture {
    /// The two ramps, whose product it is.
    pub ramps: Ramps,
    format: Format,
    /// The light that they were fitted to.
    truth: Option<Gathered>,
    report: Report,
}

/// Reads the ramps, or fits them.
pub fn bake(
    source: &Source,
    settings: &Settings,
    fit: &FitSettings,
    format: Format,
    stages: &Stages,
) -> Result<LightTexture> {
    let (mut ramps, truth) = match source {
        Source::Written(file) => (spec::parse(file, settings.texels)?, None),
        Source::Models(world) => {
            let (ramps, truth) = fit_to(world, settings.texels, fit, stages)?;
            (ramps, Some(truth))
        }
    };
    ramps.white = settings.white.unwrap_or(ramps.white);
    let report = stages.run("measure", || Report::new(&ramps, truth.as_ref()));
    Ok(LightTexture { ramps, format, truth, report })
}

/// The ramps that come nearest to a world's light, and that light. `size` is in texels, along and across.
fn fit_to(world: &World, size: [usize; 2], settings: &FitSettings, stages: &Stages) -> Result<(Ramps, Gathered)> {
    let mapping = settings.mapping()?;
    let set = stages.run("set", || Set::new(world))?;
    let mapping = mapping.map_or_else(|| Mapping::around(&set), Ok).with_context(|| world.name())?;
    let light = gather::gather(&set, &mapping, size, settings, stages).with_context(|| world.name())?;
    let [along, across] = stages.run("factor", || factor::factor(&light));
    Ok((Ramps::new(mapping, along, across), light))
}
