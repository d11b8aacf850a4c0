//! Makes a top-down light texture for particles, as the product of a ramp along the set and a ramp across it.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod export;
mod factor;
mod gather;
mod lit_scene;
mod mapping;
mod preview;
mod ramps;
mod report;
mod settings;
mod spec;

use anyhow::{Context, Result};
use bakehouse_command::{Baked, Stages};
use bakehouse_files::TomlFile;
use bakehouse_world::World;
use serde::Serialize;

use crate::gather::LightGrid;
use crate::lit_scene::LitScene;
use crate::mapping::Mapping;
pub use crate::ramps::Ramps;
use crate::report::Report;
pub use crate::settings::{FitSettings, Settings};

/// Rises whenever the same sources and settings would give other bytes.
pub const OUTPUT_VERSION: u32 = 3;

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
    /// The two ramps, whose product is the texture.
    pub ramps: Ramps,
    format: Format,
    /// The true light that they were fitted to, unless they were written.
    reference: Option<LightGrid>,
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
    let (mut ramps, reference) = match source {
        Source::Written(file) => (spec::parse_ramps(file, settings.texels)?, None),
        Source::Models(world) => {
            let (ramps, reference) = fit_ramps(world, settings.texels, fit, stages)?;
            (ramps, Some(reference))
        }
    };
    ramps.white = settings.white.unwrap_or(ramps.white);
    let report = stages.run("measure", || Report::new(&ramps, reference.as_ref()));
    Ok(LightTexture { ramps, format, reference, report })
}

/// The ramps that come nearest to a world's light, and that light. `size` is in texels, along and across.
fn fit_ramps(world: &World, size: [usize; 2], settings: &FitSettings, stages: &Stages) -> Result<(Ramps, LightGrid)> {
    let given_mapping = settings.mapping()?;
    let scene = stages.run("set", || LitScene::new(world))?;
    let mapping = match given_mapping {
        Some(mapping) => mapping,
        None => Mapping::enclose(&scene.occluders.mesh, scene.origin).with_context(|| world.name())?,
    };
    let light = gather::gather_light(&scene, &mapping, size, settings, stages).with_context(|| world.name())?;
    let [along, across] = stages.run("factor", || factor::factor_into_ramps(&light));
    Ok((Ramps::new(mapping, along, across), light))
}

impl Baked for LightTexture {
    fn report(&self) -> impl Serialize {
        &self.report
    }

    fn warnings(&self) -> Vec<String> {
        let percent = self.report.over_white * 100.0;
        if percent > 0.0 && self.format == Format::Png {
            vec![format!("{percent:.1}% of the texels are clamped; raise --white, or write .exr")]
        } else {
            Vec::new()
        }
    }

    fn preview(&self) -> Result<Vec<u8>> {
        preview::draw(&self.ramps, self.reference.as_ref())
    }

    fn summary(&self) -> String {
        let [along, across] = self.report.size;
        match &self.report.fit {
            Some(fit) => {
                format!("{along} x {across} texels, {:.1} sRGB steps from the true light (RMS)", fit.rms_steps)
            }
            None => format!("{along} x {across} texels"),
        }
    }
}
