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
mod materials;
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
pub use self::report::{PropReport, Report};
use self::set::Set;
pub use self::settings::Settings;
use self::world::{STEPS_A_SECOND, Track, World};

/// Rises whenever the same simulation, models and settings would give other bytes.
pub const OUTPUT_VERSION: u32 = 1;

/// Props times steps.
const MOST_STEPS: f64 = 50e6;
const WIDEST_WATER_M: f32 = 1e7;

/// The props of a model, ready to be baked.
pub struct Props<'a> {
    model: &'a Model,
    props: Vec<Prop>,
}

impl<'a> Props<'a> {
    /// Finds the props and their solids. An error names the model's file.
    pub fn of(model: &'a Model, settings: &Settings) -> Result<Self> {
        Ok(Self { model, props: props::find(model, settings).with_context(|| model.path.display().to_string())? })
    }

    /// The side of a cube with the median volume, in metres.
    fn typical_size(&self) -> f32 {
        let mut volumes: Vec<f32> = self.props.iter().map(|prop| prop.hull.volume).collect();
        volumes.sort_by(f32::total_cmp);
        libm::cbrtf(volumes[volumes.len() / 2])
    }
}

/// Props, and where each is in every frame.
pub struct Debris<'a> {
    /// What was measured.
    pub report: Report,
    model: &'a Model,
    props: Vec<Prop>,
    tracks: Vec<Track>,
    frames: Vec<Frame>,
}

/// Why a simulation that could be read cannot be baked. It does not name the simulation.
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
pub struct Refusal(anyhow::Error);

/// Moves `props` with the water of `frames`, among the triangles of `set`. The water is not changed by them.
pub fn bake<'a>(
    frames: &dyn Frames,
    props: Props<'a>,
    set: &Mesh,
    settings: &Settings,
    stages: &Stages,
) -> Result<Debris<'a>> {
    let times = frames.frames();
    check_steps(times, props.props.len()).map_err(Refusal)?;
    let bounds = stages.each("survey", times.len(), |index| Ok(frames.read(index)?.bounds()))?;
    let grid = lay_grid(&bounds, props.typical_size(), settings).map_err(Refusal)?;
    let Props { model, props } = props;
    let mut world = World::new(&props, set, settings).map_err(Refusal)?;
    let set = Set::new(set);

    let gauge = Gauge { frames, grid: &grid, set: &set, gap: settings.gap };
    let (mut next, mut stated_flows) = (gauge.batch_after(None, stages)?, 0);
    while let Some(batch) = next {
        let advance = || batch.flows.iter().enumerate().for_each(|(at, flow)| world.advance(&batch.interval(at), flow));
        // The solver has one thread, so the others go on to the water that it needs next.
        next = rayon::join(|| stages.run("physics", advance), || gauge.batch_after(Some(&batch), stages)).1?;
        stated_flows += batch.stated_flows();
    }

    let tracks = world.tracks;
    let report = Report::new(&props, &tracks, times, &set, grid.cell, stated_flows);
    Ok(Debris { report, model, props, tracks, frames: times.to_vec() })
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
    Grid::over(water, prop_size, settings.cell)
}
