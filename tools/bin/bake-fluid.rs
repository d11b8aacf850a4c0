//! `bake-fluid`: a fluid simulation as skinned patches, and meshes for its splashes.

use std::process::ExitCode;

use anyhow::Result;
use bakehouse_command::{Run, expect_extension};
use bakehouse_fluid::{Settings, ShotOptions};
use bakehouse_frames::{Frames, SimulationOptions};
use clap::Parser;

const EXAMPLE: &str = "Example:
  bake-fluid sim/frames --up z --shot shot.glb -o flood.glb --preview flood.png";

/// Turns a fluid simulation into skinned patches that any engine can play.
#[derive(Parser)]
#[command(name = "bake-fluid", version, after_help = EXAMPLE)]
struct Options {
    #[command(flatten)]
    simulation: SimulationOptions,
    #[command(flatten)]
    shot: ShotOptions,
    #[command(flatten)]
    settings: Settings,
}

fn main() -> ExitCode {
    bakehouse_command::bake(bakehouse_fluid::OUTPUT_VERSION, bake)
}

fn bake(options: &Options, run: &mut Run) -> Result<()> {
    let output = run.output();
    expect_extension(&output, &["glb"])?;
    let simulation = options.simulation.open(options.settings.loop_seconds.is_some(), &run.inputs)?;
    let shot = options.shot.read(simulation.frames(), &run.inputs)?;
    run.warn(&shot.warnings);

    let flood = bakehouse_fluid::bake(&simulation, &shot, &options.settings, run.wanted(), &run.stages)?;
    run.publish(&flood)?;
    flood.check_limits()?;

    let files = flood.list_files(&output);
    run.stages.each("export", files.len(), |index| {
        let (path, patches) = &files[index];
        run.write(path, &flood.encode_glb(patches.clone())?)
    })?;
    Ok(())
}
