//! `bake-sectors`: a large level as squares that are baked, cached and streamed on their own.

use std::process::ExitCode;

use anyhow::Result;
use bakehouse_command::{Run, expect_extension, leave_to_exit};
use bakehouse_sectors::{Pose, Settings};
use clap::Parser;

/// A city is a million nodes, which this hands out faster than the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = "Example:
  bake-sectors ground.glb buildings.glb props.glb -o sectors.json --preview sectors.png

It writes:
  sectors.json                    A list of the sectors
  sectors/buildings/x0_z0.glb     What a sector owns of each model: for the engine, bake-impostor and bake-audio
  sectors/with-margin/x0_z0.glb   All that is in and round it: for bake-tome, -nav, -probes, -reverb and -markup
  sectors/images/                 The textures that all of those link to";

/// Cuts a large level into square sectors, so that each is baked as a job of its own.
#[derive(Parser)]
#[command(name = "bake-sectors", version, after_help = EXAMPLES)]
struct Options {
    #[command(flatten)]
    settings: Settings,
}

fn main() -> ExitCode {
    bakehouse_command::bake(bakehouse_sectors::OUTPUT_VERSION, bake)
}

fn bake(Options { settings }: &Options, run: &mut Run) -> Result<()> {
    expect_extension(&run.output(), &["json"])?;
    let world = settings.world.read_animated(&settings.models, Pose::Rest, &run.inputs, &run.stages)?;
    let sectors = bakehouse_sectors::bake(&world, settings, &run.inputs, &run.stages)?;
    run.publish(&sectors)?;
    sectors.write(&run.output(), &run.stages, |path, bytes| run.write(path, bytes))?;
    leave_to_exit(sectors);
    leave_to_exit(world);
    Ok(())
}
