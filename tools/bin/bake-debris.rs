//! `bake-debris`: props carried by a fluid simulation, as a node animation.

mod shared {
    pub mod cameras;
    pub mod simulation;
}

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, anyhow, bail};
use bakehouse_command::{BakeOptions, Baker, Run, values};
use bakehouse_debris::{Props, Refusal, Report, Settings};
use bakehouse_files::text;
use bakehouse_frames::{Frame, Frames};
use bakehouse_geometry::Camera;
use bakehouse_geometry::Placement;
use bakehouse_model::{Format, Model};
use clap::{Args, Parser, ValueHint};

use crate::shared::cameras;
use crate::shared::simulation::SimulationOptions;

const EXAMPLE: &str = "Example:
  bake-debris sim/frames --up z --props props.glb --shot shot.glb -o debris.glb --preview debris.png";

/// Floats and tumbles props on a fluid simulation, and writes their motion as a node animation.
#[derive(Parser)]
#[command(name = "bake-debris", version, after_help = EXAMPLE)]
struct Options {
    #[command(flatten)]
    simulation: SimulationOptions,
    #[command(flatten)]
    scene: SceneOptions,
    #[command(flatten)]
    physics: PhysicsOptions,
    #[command(flatten)]
    shared: BakeOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Scene")]
struct SceneOptions {
    /// A glTF with the props, each where it stands before the water comes
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    props: PathBuf,
    /// A model with the set that they collide with; its first camera is the preview's
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    shot: PathBuf,
}

#[derive(Args)]
#[command(next_help_heading = "Physics")]
struct PhysicsOptions {
    /// Of props without extras.density, 10 to 25000
    #[arg(long, value_name = "KG/M3", default_value_t = 500.0, value_parser = density)]
    density: f64,
    /// Of the fluid, 10 to 25000
    #[arg(long, value_name = "KG/M3", default_value_t = 1000.0, value_parser = density)]
    water_density: f64,
    /// How hard the flow pushes, as a drag coefficient, 0 to 20
    #[arg(long, value_name = "N", default_value_t = 1.2, value_parser = values::between(0.0, 20.0))]
    drag: f64,
    /// Of props on the set and on each other, 0 to 2
    #[arg(long, value_name = "N", default_value_t = 0.4, value_parser = values::between(0.0, 2.0))]
    friction: f64,
    /// The share of its speed that a prop keeps in a bounce, 0 to 1
    #[arg(long, value_name = "N", default_value_t = 0.15, value_parser = values::between(0.0, 1.0))]
    bounce: f64,
    /// Water that stops this short of a floor or wall is taken to reach it, 0 to 1000
    #[arg(long, value_name = "METRES", default_value_t = 0.1, value_parser = values::between(0.0, 1e3))]
    gap: f64,
    /// The side of the cells in which the water is measured, 0.0001 to 1000 [default: a quarter of a typical prop]
    #[arg(long, value_name = "METRES", value_parser = values::between(1e-4, 1e3))]
    cell_size: Option<f64>,
}

fn density(text: &str) -> Result<f64, String> {
    values::between(Settings::DENSITIES.0, Settings::DENSITIES.1)(text)
}

impl Baker for Options {
    const OUTPUT_VERSION: u32 = bakehouse_debris::OUTPUT_VERSION;

    fn shared(&self) -> &BakeOptions {
        &self.shared
    }
}

fn main() -> ExitCode {
    bakehouse_command::bake(bake)
}

fn bake(options: &Options, run: &mut Run) -> Result<String> {
    options.shared.expect_extension(&["glb"])?;
    let SceneOptions { props, shot } = &options.scene;
    if Format::of(props).is_some_and(|format| format != Format::Gltf) {
        bail!("{}: props are read from glTF only; export them as glTF or GLB", props.display());
    }
    let (simulation, settings) = (options.simulation.open(false, run)?, settings(&options.physics));
    let (model, shot) = (read(props, run)?, read(shot, run)?);
    let set = shot.world_mesh();
    if set.triangles.is_empty() {
        bail!("{}: there is no set for the props to stand on; export the floors and walls too", shot.path.display());
    }
    let props = run.stages.run("props", || Props::of(&model, &settings))?;
    let debris = bakehouse_debris::bake(&simulation, props, &set, &settings, &run.stages).map_err(|error| {
        // An error in reading names its file already.
        if error.is::<Refusal>() { anyhow!("{}: {error}", options.simulation.frames.display()) } else { error }
    })?;
    run.report(&debris.report)?;
    debris.report.warnings().into_iter().for_each(|warning| run.warn(warning));
    run.preview(|| debris.preview(&simulation, &set, &first_camera(&shot, simulation.frames())))?;
    let glb = run.stages.run("export", || debris.glb(&|image| model.image_bytes(image, &run.inputs)))?;
    run.write(&options.shared.output, &glb)?;
    Ok(summary(&debris.report))
}

fn read(path: &Path, run: &mut Run) -> Result<Model> {
    let model = bakehouse_model::read(path, Placement::default(), &run.inputs)?;
    model.warnings.iter().for_each(|warning| run.warn(warning));
    Ok(model)
}

fn settings(physics: &PhysicsOptions) -> Settings {
    Settings {
        density: physics.density as f32,
        water_density: physics.water_density as f32,
        drag: physics.drag as f32,
        friction: physics.friction as f32,
        bounce: physics.bounce as f32,
        gap: physics.gap as f32,
        cell: physics.cell_size.map(|cell| cell as f32),
    }
}

/// The shot's first perspective camera in each frame, if it has one.
fn first_camera(shot: &Model, frames: &[Frame]) -> Vec<Camera> {
    let camera = shot.cameras().into_iter().find(|camera| !camera.orthographic);
    camera.map_or_else(Vec::new, |camera| cameras::in_frames(shot, &camera, frames))
}

fn summary(report: &Report) -> String {
    format!(
        "{}, {} of {} moved, the farthest {:.1} m; flow: {}",
        text::counted(report.frames, "frame", "frames"),
        report.props.iter().filter(|prop| prop.moved_frame.is_some()).count(),
        text::counted(report.props.len(), "prop", "props"),
        report.props.iter().map(|prop| prop.path_m).fold(0.0, f32::max),
        report.flow,
    )
}
