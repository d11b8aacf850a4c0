//! `bake-debris`: props carried by a fluid simulation, as a node animation.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use bakehouse_command::{Run, expect_extension};
use bakehouse_debris::Settings;
use bakehouse_frames::SimulationOptions;
use bakehouse_geometry::Placement;
use bakehouse_model::Format;
use clap::{Parser, ValueHint};

const EXAMPLE: &str = "Example:
  bake-debris sim/frames --up z --props props.glb --shot shot.glb -o debris.glb --preview debris.png";

/// Floats and tumbles props on a fluid simulation, and writes their motion as a node animation.
#[derive(Parser)]
#[command(name = "bake-debris", version, after_help = EXAMPLE)]
struct Options {
    #[command(flatten)]
    simulation: SimulationOptions,
    /// A glTF with the props, each where it stands before the water comes
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Scene")]
    props: PathBuf,
    /// A model with the set that they collide with; its first camera is the preview's
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Scene")]
    shot: PathBuf,
    #[command(flatten)]
    settings: Settings,
}

fn main() -> ExitCode {
    bakehouse_command::bake(bakehouse_debris::OUTPUT_VERSION, bake)
}

fn bake(options: &Options, run: &mut Run) -> Result<()> {
    let output = run.output();
    expect_extension(&output, &["glb"])?;
    if Format::of(&options.props).is_some_and(|format| format != Format::Gltf) {
        bail!("{}: props are read from glTF only; export them as glTF or GLB", options.props.display());
    }
    let simulation = options.simulation.open(false, &run.inputs)?;
    let props = bakehouse_model::read(&options.props, Placement::default(), &run.inputs)?;
    let shot = bakehouse_model::read(&options.shot, Placement::default(), &run.inputs)?;
    run.warn(&props.warnings);
    run.warn(&shot.warnings);

    let debris = bakehouse_debris::bake(&simulation, &props, &shot, &options.settings, &run.stages)?;
    run.publish(&debris)?;

    let glb = run.stages.run("export", || debris.encode_glb(|image| props.image_bytes(image, &run.inputs)))?;
    run.write(&output, &glb)
}
