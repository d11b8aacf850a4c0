//! Floats and tumbles props on a fluid simulation, and writes their motion as a node animation.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod batch;
mod columns;
mod continuity;
mod export;
mod flow;
mod forces;
mod grid;
mod hull;
mod preview;
mod props;
mod report;
mod set;
mod settings;
#[cfg(test)]
mod tests;
mod water;
mod world;
mod wrap;

use anyhow::{Context, Result, bail};
use bakehouse_command::Stages;
use bakehouse_frames::{Frame, Frames};
use bakehouse_geometry::{Bounds, Mesh};
use bakehouse_model::Model;

use self::batch::Gauge;
use self::grid::Grid;
use self::props::Prop;
use self::report::Report;
use self::set::Set;
pub use self::settings::Settings;
use self::world::{STEPS_A_SECOND, Track, World};

/// Rises whenever the same simulation, models and settings would give other bytes.
pub const OUTPUT_VERSION: u32 = 2;

/// Props times steps.
const MOST_STEPS: f64 = 50e6;
const WIDEST_WATER_M: f32 = 1e7;

/// Props, and where each is in every frame.
pub struct Debris<'a> {
    water: &'a dyn Frames,
    /// The props' model.
    model: &'a Model,
    shot: &'a Model,
    /// All that the shot draws.
    set: Mesh,
    props: Vec<Prop>,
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
    let set = shot.world_mesh();
    if set.triangles.is_empty() {
        bail!("{}: there is no set for the props to stand on; export the floors and walls too", shot.path.display());
    }
    let props =
        stages.run("props", || props::find(model, settings)).with_context(|| model.path.display().to_string())?;
    let frames = water.frames();
    check_steps(frames, props.len()).with_context(|| water.name())?;

    let bounds = stages.each("survey", frames.len(), |index| Ok(water.read(index)?.bounds()))?;
    let grid = lay_grid(&bounds, median_size_m(&props), settings).with_context(|| water.name())?;
    let world = World::new(&props, &set, settings).with_context(|| water.name())?;
    let solids = Set::new(&set);
    let gauge = Gauge { frames: water, grid: &grid, set: &solids, gap: settings.gap };
    let (tracks, stated_flows) = simulate(world, &gauge, stages)?;

    let report = Report::new(&props, &tracks, frames, &solids, grid.cell, stated_flows);
    Ok(Debris { water, model, shot, set, props, tracks, report })
}

/// Each prop's track, and the number of frames whose flow the cache states.
fn simulate(mut world: World, gauge: &Gauge, stages: &Stages) -> Result<(Vec<Track>, usize)> {
    let mut next = gauge.batch_after(None, stages)?;
    let mut stated_flows = 0;
    while let Some(batch) = next {
        let advance = || batch.flows.iter().enumerate().for_each(|(at, flow)| world.advance(&batch.interval(at), flow));
        // The solver has one thread, so the others go on to the water that it needs next.
        next = rayon::join(|| stages.run("physics", advance), || gauge.batch_after(Some(&batch), stages)).1?;
        stated_flows += batch.stated_flows();
    }
    Ok((world.tracks, stated_flows))
}

/// The side of a cube with the median volume.
fn median_size_m(props: &[Prop]) -> f32 {
    let mut volumes: Vec<f32> = props.iter().map(|prop| prop.hull.volume).collect();
    volumes.sort_by(f32::total_cmp);
    libm::cbrtf(volumes[volumes.len() / 2])
}

fn check_steps(frames: &[Frame], props: usize) -> Result<()> {
    let duration = frames[frames.len() - 1].seconds - frames[0].seconds;
    let steps = (duration * f64::from(STEPS_A_SECOND)).max(frames.len() as f64) * props as f64;
    if steps > MOST_STEPS {
        bail!(
            "{props} props for {duration:.0} s are {steps:.0} steps, over the limit of {MOST_STEPS}; check --fps, or bake a shorter --range or fewer props"
        );
    }
    Ok(())
}

fn lay_grid(frames: &[Bounds], prop_size: f32, settings: &Settings) -> Result<Grid> {
    let water = frames.iter().copied().fold(Bounds::EMPTY, Bounds::union);
    if water.is_empty() {
        bail!("every frame is empty; choose a --range that has water, or export the surface again");
    }
    let size = water.size().max_element();
    if size > WIDEST_WATER_M {
        bail!("the water is {size:e} m across, over the limit of {WIDEST_WATER_M:e} m; give its units with --scale");
    }
    Grid::over(water, prop_size, settings.cell_size)
}
