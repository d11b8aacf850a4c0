//! `bake-reverb`: a level's air as zones, each with the reverb that is heard in it.

use std::process::ExitCode;

use anyhow::Result;
use bakehouse_command::{OutputOption, Run, expect_extension, subcommand};
use bakehouse_reverb::{Acoustics, OUTPUT_VERSION, Settings, sample};
use bakehouse_world::LevelOptions;
use clap::Parser;

const AFTER_HELP: &str = "Another command, with its own --help:
  bake-reverb sample reverb.json --points points.json

Examples:
  bake-reverb level.glb -o reverb.json --preview reverb.png
  bake-reverb ground.glb houses.glb -o reverb.json --surfaces surfaces.toml --gates 'door*'";

/// Cuts a level's air into rooms, alleys, streets, courtyards and open space, and finds the reverb of each.
#[derive(Parser)]
#[command(name = "bake-reverb", version, after_help = AFTER_HELP)]
struct Options {
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    level: LevelOptions,
}

fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|word| word == "sample") {
        return subcommand(OUTPUT_VERSION, OutputOption::LINES, sample::run);
    }
    bakehouse_command::bake(OUTPUT_VERSION, bake)
}

fn bake(options: &Options, run: &mut Run) -> Result<()> {
    expect_extension(&run.output(), &["json"])?;
    let acoustics = Acoustics::read(&options.level, &options.settings, &run.inputs, &run.stages)?;
    run.warn(&acoustics.level.warnings);

    let reverb = bakehouse_reverb::bake(&acoustics, &options.settings, &run.stages)?;
    run.publish(&reverb)?;
    run.write(&run.output(), &reverb.bytes)
}
