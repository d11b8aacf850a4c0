//! `bake-ramps`: a top-down light texture for particles.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use bakehouse_command::{Run, expect_extension};
use bakehouse_files::TomlFile;
use bakehouse_ramps::{FitSettings, Format, Settings, Source};
use clap::Parser;

const EXAMPLES: &str = "Examples:
  bake-ramps corridor.glb lamps.glb -o light.png --height-range 0,1.5 --preview light-fit.png
  bake-ramps dusk.toml -o light.png --table-output light.json

A ramps file:
  from = [0, 0]
  to = [0, -20]
  width = 4
  along = [{ at = 0, color = \"#ffd9a0\" }, { at = 20, color = \"#405070\" }]
  across = [{ at = -2, intensity = 0.4 }, { at = 0 }, { at = 2, intensity = 0.4 }]";

/// Makes a top-down light texture for particles: a ramp along the set times a ramp across it, written by hand or
/// fitted to the set's lights and shadows.
#[derive(Parser)]
#[command(name = "bake-ramps", version, after_help = EXAMPLES)]
struct Options {
    /// One TOML file of ramps, or the models that together hold the set and its lights
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    #[command(flatten)]
    settings: Settings,
    /// Write the mapping and the two ramps as JSON
    #[arg(long, value_name = "FILE")]
    table_output: Option<PathBuf>,
    #[command(flatten)]
    fit: FitSettings,
}

fn main() -> ExitCode {
    bakehouse_command::bake(bakehouse_ramps::OUTPUT_VERSION, bake)
}

fn bake(options: &Options, run: &mut Run) -> Result<()> {
    let output = run.output();
    let format = if expect_extension(&output, &["png", "exr"])? == "exr" { Format::Exr } else { Format::Png };
    let is_toml = |path: &&PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    let source = match options.sources.iter().find(is_toml) {
        Some(path) if options.sources.len() > 1 => {
            bail!("{}: a ramps file is the whole light; give it alone, or only models", path.display())
        }
        Some(path) => {
            options.fit.expect_none().with_context(|| path.display().to_string())?;
            Source::Written(TomlFile::read(path, &run.inputs)?)
        }
        None => {
            let world = options.fit.world.read(&options.sources, &run.inputs, &run.stages)?;
            run.warn(&world.warnings);
            Source::Models(world)
        }
    };

    let texture = bakehouse_ramps::bake(&source, &options.settings, &options.fit, format, &run.stages)?;
    run.publish(&texture)?;

    run.write(&output, &texture.encode()?)?;
    if let Some(path) = &options.table_output {
        run.write(path, texture.ramps.json().as_bytes())?;
    }
    Ok(())
}
