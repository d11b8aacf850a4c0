//! `bake-probes`: the light in a level's air, for the things that move through it.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use bakehouse_command::{OutputOption, Run, expect_extension, subcommand};
use bakehouse_probes::{OUTPUT_VERSION, Settings, Sky, sample};
use bakehouse_world::{Level, LevelOptions, Purpose};
use clap::Parser;

const AFTER_HELP: &str = "Another command, with its own --help:
  bake-probes sample level.probes --points points.json

Examples:
  bake-probes level.glb -o level.probes --preview probes.png
  bake-probes town.glb lamps.glb -o town.probes --spacing 1.5 --sky dusk.hdr --report probes.json";

/// Places light probes in any level, and path-traces the light of its sky, lamps and emissive surfaces into them.
#[derive(Parser)]
#[command(name = "bake-probes", version, after_help = AFTER_HELP)]
struct Options {
    /// Also write the header as JSON, and beside it the four 3D textures as KTX2
    #[arg(long, value_name = "FILE")]
    textures_output: Option<PathBuf>,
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
    options.textures_output.as_deref().map(|path| expect_extension(path, &["json"])).transpose()?;
    let sky = Sky::read(&options.settings, &run.inputs)?;
    let world = options.level.read(&run.inputs, &run.stages)?;
    let mut level = run.stages.run("scene", || Level::new(world, &options.level, Purpose::Rendering, |_| true))?;
    run.stages.run("textures", || level.scene.load_matte_textures(&run.inputs))?;
    run.warn(&level.warnings);

    let probes = bakehouse_probes::bake(&level, &sky, &options.settings, run.wanted(), &run.stages)?;
    run.publish(&probes)?;

    run.write(&run.output(), &probes.bytes)?;
    let files = options.textures_output.as_deref().map_or(Ok(Vec::new()), |path| probes.texture_files(path))?;
    files.iter().try_for_each(|(path, bytes)| run.write(path, bytes))
}
