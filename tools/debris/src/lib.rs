//! Floats and tumbles props on a fluid simulation, and writes their motion as a node animation.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod export;
mod physics;
mod preview;
mod props;
mod report;
mod settings;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result, bail};
use bakehouse_command::{Baked, Stages};
use bakehouse_flow::{Sampling, StaticGeometry, WaterSampler};
use bakehouse_frames::Frames;
use bakehouse_model::Model;
use serde::Serialize;

use crate::physics::{RigidBodies, Track};
use crate::props::Prop;
use crate::report::Report;
pub use crate::settings::Settings;

/// Rises whenever the same simulation, models and settings would give other bytes.
pub const OUTPUT_VERSION: u32 = 3;

/// Props, and where each is in every frame.
pub struct Debris<'a> {
    water: &'a dyn Frames,
    /// The props' model.
    model: &'a Model,
    shot: &'a Model,
    set: StaticGeometry,
    props: Vec<Prop>,
    /// One for each prop.
    tracks: Vec<Track>,
    report: Report,
}

/// Moves the props of `model` with the water, among the triangles of `shot`. They do not change the water.
pub fn bake<'a>(
    water: &'a dyn Frames,
    model: &'a Model,
    shot: &'a Model,
    settings: &Settings,
    stages: &Stages,
) -> Result<Debris<'a>> {
    let frames = water.frames();
    let model_name = || model.path.display().to_string();
    let water_name = || water.name();

    let set = read_set(shot)?;
    let props = stages.run("props", || props::find_props(model, settings)).with_context(model_name)?;
    physics::check_step_count(frames, props.len()).with_context(water_name)?;
    let feature_size_m = props::median_size_m(&props);
    let sampling = Sampling { feature_size_m, cell_size_m: settings.cell_size, gap_m: settings.gap };
    let sampler = WaterSampler::new(water, &set, sampling, stages)?;
    let bodies = RigidBodies::new(&props, &set.mesh, settings).with_context(water_name)?;
    let motion = physics::simulate(bodies, &sampler, stages)?;
    let report = Report::new(&props, &motion, frames, &set, sampler.grid.cell_size);

    Ok(Debris { water, model, shot, set, props, tracks: motion.tracks, report })
}

/// All that a shot draws, glass included.
fn read_set(shot: &Model) -> Result<StaticGeometry> {
    let mesh = shot.world_mesh();
    if mesh.triangles.is_empty() {
        let file = shot.path.display();
        bail!("{file}: there is no set for the props to stand on; export the floors and walls too");
    }
    Ok(StaticGeometry::new(mesh))
}

impl Baked for Debris<'_> {
    fn report(&self) -> impl Serialize {
        &self.report
    }

    fn warnings(&self) -> Vec<String> {
        self.report.list_warnings()
    }

    fn preview(&self) -> Result<Vec<u8>> {
        self.draw_preview()
    }

    fn summary(&self) -> String {
        self.report.summarise()
    }
}
