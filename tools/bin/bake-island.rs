//! `bake-island`: floating islands, from living roots to dead rock.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use bakehouse_command::{Run, expect_extension};
use bakehouse_island::{Settings, Spec};
use clap::Parser;

const EXAMPLES: &str = "Examples:
  bake-island island.toml -o island.glb --preview island.png
  bake-island island.toml -o island.glb --sheet-output seeds.png --seeds 1-12
  bake-island island.toml -o island.glb --seed 7 --lods 2 --collision-output island-collision.glb";

/// Grows a floating island, with holes to fly through.
#[derive(Parser)]
#[command(name = "bake-island", version, after_help = EXAMPLES)]
struct Options {
    /// The island's preset, seed, size and holes, in TOML
    #[arg(value_name = "ISLAND")]
    island: PathBuf,
    /// Also write a plain mesh for collision, as GLB
    #[arg(long, value_name = "FILE")]
    collision_output: Option<PathBuf>,
    /// Also write a contact sheet of seeds to choose from, as PNG
    #[arg(long, value_name = "FILE")]
    sheet_output: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

fn main() -> ExitCode {
    bakehouse_command::bake(bakehouse_island::OUTPUT_VERSION, bake)
}

fn bake(options: &Options, run: &mut Run) -> Result<()> {
    expect_extension(&run.output(), &["glb"])?;
    options.collision_output.as_deref().map(|path| expect_extension(path, &["glb"])).transpose()?;
    options.sheet_output.as_deref().map(|path| expect_extension(path, &["png"])).transpose()?;
    let spec = Spec::read(&options.island, &run.inputs)?;

    let island = bakehouse_island::bake(&spec, &options.settings, options.collision_output.is_some(), &run.stages)?;
    run.publish(&island)?;

    run.write(&run.output(), &island.to_glb()?)?;
    if let Some((path, glb)) = options.collision_output.as_ref().zip(island.collision_glb()) {
        run.write(path, &glb?)?;
    }
    if let Some(path) = &options.sheet_output {
        run.write(path, &bakehouse_island::contact_sheet(&spec, &options.settings, &run.stages)?)?;
    }
    Ok(())
}
