//! Turns a fluid simulation into skinned patches: a grid of rays is cast at each frame, and its vertices get joints.
//!
//! `run_stages` lists the stages in order, and each has a module. `source`, `projection`, `camera` and `smoothing`
//! hold what several stages use.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod animate;
mod camera;
mod choose;
mod emitters;
mod error;
mod flood;
mod foam;
mod layout;
mod limits;
mod looping;
mod measure;
mod plan;
mod playback;
mod pose;
mod projection;
mod raycast;
mod settings;
mod smoothing;
mod source;
mod survey;

use anyhow::Result;
use bakehouse_command::Stages;
use bakehouse_frames::Frames;

pub use crate::flood::Flood;
pub use crate::settings::Settings;
pub use crate::source::{Shot, ShotOptions};

/// Rises whenever the same simulation, shot and settings would give other bytes.
pub const OUTPUT_VERSION: u32 = 2;

/// Bakes a simulation. Each thread holds one frame at a time, so frames are read several times.
pub fn bake<'a>(frames: &'a dyn Frames, shot: &'a Shot, settings: &'a Settings, stages: &Stages) -> Result<Flood<'a>> {
    run_stages(frames, shot, settings, stages).map_err(|error| error::name_simulation(error, frames))
}

fn run_stages<'a>(
    frames: &'a dyn Frames,
    shot: &'a Shot,
    settings: &'a Settings,
    stages: &Stages,
) -> Result<Flood<'a>> {
    limits::check_output_size(frames.frames().len(), settings)?;
    let loop_overlap = looping::count_overlap(frames.frames(), settings.loop_seconds)?;

    let (source, samples) = stages.run("survey", || survey::sample_frames(frames, shot, settings.spray_size))?;
    let projection = stages.run("choose", || choose::choose_projection(samples, settings, &source))?;
    let plans = plan::plan_frames(&projection, &source, stages)?;
    let layouts = stages.run("steady", || layout::lay_out_frames(plans, source.frames(), projection.grid.columns));
    let surface = raycast::cast_frames(source, projection, layouts, stages)?;
    let surface = looping::close_loop(surface, loop_overlap)?;
    let posed = stages.run("normals", || pose::pose_frames(surface))?;
    let animation = animate::animate_poses(&posed, settings, stages)?;
    let mesh = stages.run("bounds", || playback::play_animation(animation, &posed));
    let measured = measure::measure_frames(&mesh, &posed, settings, stages)?;
    let (source, projection) = posed.drop_poses();
    let emitters = emitters::track_emitters(measured.spray_sites, settings.emitters, &source, stages);
    let foam = foam::bake_texture(measured.foam_samples, source.frames(), stages)?;

    Ok(Flood::new(source, settings, &projection, mesh, measured.errors, emitters, foam))
}
