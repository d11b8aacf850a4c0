//! Turns a fluid simulation into skinned patches: a grid of rays is cast at each frame, and its vertices get joints.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod aim;
mod animate;
mod attention;
mod blend;
mod bodies;
mod caster;
mod choose;
mod drape;
mod emitters;
mod export;
mod fit;
mod flood;
mod foam;
mod grid;
mod keys;
mod layout;
mod limits;
mod looping;
mod measure;
mod pieces;
mod plan;
mod pose;
mod preview;
mod relief;
mod report;
mod rig;
mod settings;
mod shot;
mod skin;
mod smoothing;
mod source;
mod spacing;
mod survey;

use anyhow::Result;
use bakehouse_command::Stages;
use bakehouse_frames::Frames;
use rayon::prelude::*;

pub use crate::flood::Flood;
use crate::limits::{Refusal, refuse};
use crate::pose::Pose;
use crate::report::{FrameError, Report};
pub use crate::settings::Settings;
pub use crate::shot::{Shot, ShotOptions};
use crate::source::Source;

/// Rises whenever the same simulation, shot and settings would give other bytes.
pub const OUTPUT_VERSION: u32 = 2;

/// Bakes a simulation. Each thread holds one frame at a time.
pub fn bake<'a>(frames: &'a dyn Frames, shot: &'a Shot, settings: &'a Settings, stages: &Stages) -> Result<Flood<'a>> {
    // An error in reading names its file already.
    let name_simulation =
        |error: anyhow::Error| if error.is::<Refusal>() { error.context(frames.name()) } else { error };
    run_stages(frames, shot, settings, stages).map_err(name_simulation)
}

fn run_stages<'a>(
    frames: &'a dyn Frames,
    shot: &'a Shot,
    settings: &'a Settings,
    stages: &Stages,
) -> Result<Flood<'a>> {
    limits::check(frames.frames().len(), settings)?;
    let overlap = settings.loop_seconds.map(|seconds| looping::overlap(frames.frames(), seconds)).transpose()?;

    let survey = stages.run("survey", || survey::take(frames, settings.spray_size))?;
    let mut source = Source::new(frames, shot, survey.origin, survey.size, survey.spray_size);
    let mut choice = stages.run("choose", || choose::choose(&survey.samples, settings, &source))?;
    drop(survey);

    let plans = stages.each("plan", frames.frames().len(), |index| {
        Ok(plan::frame(index, &source.bodies(index)?, &choice.aim(index), &choice.grid, &source))
    })?;
    let mut layouts = stages.run("steady", || layout::arrange(plans, source.frames(), choice.grid.columns));
    let mut draped = stages.each("drape", layouts.len(), |index| {
        Ok(drape::frame(&layouts[index].bands, &source.bodies(index)?, &choice.aim(index), &source))
    })?;
    if let Some(overlap) = overlap {
        looping::blend(&mut draped, &mut layouts, overlap)?;
        source.start_loop(overlap);
        choice.start_loop(overlap);
    }
    choice.grid.choose_diagonals(draped.iter().flatten());
    let triangles = choice.grid.triangles();
    let pose = |(index, positions): (usize, Option<_>)| Some(Pose::new(positions?, &triangles, &choice.aim(index)));
    let poses = stages.run("normals", || draped.into_par_iter().enumerate().map(pose).collect());
    let Some(poses) = pose::fill_gaps(poses) else {
        refuse!("the rays see the water only edge on; give another --tilt")
    };

    let animated = animate::animate(&poses, &layouts, &choice.grid, settings, &source, stages);
    if settings.vertex_animation {
        limits::check_vertex_textures(choice.grid.vertex_count(), animated.clip.times.len())?;
    }
    let mut flood = stages.run("bounds", || Flood::new(animated, &poses, &choice, settings, source));
    let source = &flood.source;
    let times = source.frames();

    // All that needs the simulation again shares one reading of it.
    let measured = stages.each("measure", times.len(), |index| {
        let (surface, baked, aim) = (source.surface(index)?, flood.mesh_at(index), choice.aim(index));
        let error = measure::frame(index, &surface, &baked, layouts[index].bands.len(), flood.bounds, source);
        let sites =
            settings.emitters.is_some().then(|| emitters::sites(&poses, index, &choice.grid, &surface, &aim, source));
        let soundings = settings.foam_texture.then(|| foam::sound(&baked.positions, &surface, &aim, source));
        Ok((error, sites.unwrap_or_default(), soundings.unwrap_or_default()))
    })?;
    drop(poses);
    let (errors, sites, soundings): (Vec<_>, Vec<_>, Vec<_>) = measured.into_iter().collect();
    flood.report = flood.report.with_errors(errors);
    if let Some(count) = settings.emitters {
        flood.emitters = stages.run("emitters", || emitters::track(sites, times, count, source.size));
    }
    if settings.foam_texture {
        flood.foam = Some(stages.run("foam", || foam::texture(&soundings, times))?);
    }
    Ok(flood)
}
