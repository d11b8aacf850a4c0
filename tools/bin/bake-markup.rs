//! `bake-markup`: where a level can be hung from, perched on, climbed, run along, vaulted and swung through.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use bakehouse_command::{Run, expect_extension};
use bakehouse_markup::Settings;
use bakehouse_world::{Level, LevelOptions, Purpose};
use clap::Parser;

const EXAMPLES: &str = "Examples:
  bake-markup level.glb -o markup.json --preview markup.png
  bake-markup houses.glb props.glb -o markup.json --mesh-output markup.glb --obstacles 'tree*' --min-drop 2.5";

/// Finds the ledges, perches, walls, vaults and swing volumes of any level.
#[derive(Parser)]
#[command(name = "bake-markup", version, after_help = EXAMPLES)]
struct Options {
    /// Also write the markup as a GLB of coloured bars, to lay over the level
    #[arg(long, value_name = "FILE")]
    mesh_output: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    level: LevelOptions,
}

fn main() -> ExitCode {
    bakehouse_command::bake(bakehouse_markup::OUTPUT_VERSION, bake)
}

fn bake(options: &Options, run: &mut Run) -> Result<()> {
    expect_extension(&run.output(), &["json"])?;
    options.mesh_output.as_deref().map(|path| expect_extension(path, &["glb"])).transpose()?;
    let world = options.level.read(&run.inputs, &run.stages)?;
    let level = run.stages.run("scene", || Level::new(world, &options.level, Purpose::Collision, |_| true))?;
    run.warn(&level.warnings);

    let markup = bakehouse_markup::bake(&level, &options.settings, &run.stages)?;
    run.publish(&markup)?;

    run.write(&run.output(), markup.to_json().as_bytes())?;
    options.mesh_output.iter().try_for_each(|path| run.write(path, &markup.to_glb()?))
}
