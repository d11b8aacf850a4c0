//! `bake-sprite`: polygons that draw all of a sprite and little else.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use bakehouse_command::{Run, expect_extension};
use bakehouse_sprite::Settings;
use clap::Parser;

const EXAMPLES: &str = "Examples:
  bake-sprite froth.png -o froth.glb --preview froth-cut.png
  bake-sprite smoke.png -o smoke.json --cells 8x8 --corners 6 --levels 4 --cutoff 0.01";

/// Cuts a sprite to the smallest convex polygon around its visible texels, so that particles fill fewer pixels.
#[derive(Parser)]
#[command(name = "bake-sprite", version, after_help = EXAMPLES)]
struct Options {
    /// The sprite or flipbook
    #[arg(value_name = "IMAGE")]
    image: PathBuf,
    #[command(flatten)]
    settings: Settings,
    /// Write the polygons as JSON too, when the output is a mesh
    #[arg(long, value_name = "FILE")]
    table_output: Option<PathBuf>,
}

fn main() -> ExitCode {
    bakehouse_command::bake(bakehouse_sprite::OUTPUT_VERSION, bake)
}

fn bake(options: &Options, run: &mut Run) -> Result<()> {
    let output = run.output();
    let is_mesh = expect_extension(&output, &["glb", "json"])? == "glb";
    let image = run.stages.run("read", || bakehouse_texture::read(&options.image, &run.inputs))?;

    let name = options.image.to_string_lossy();
    let cutouts = bakehouse_sprite::bake(&name, &image, &options.settings, &run.stages)?;
    run.publish(&cutouts)?;

    let bytes = if is_mesh { cutouts.glb()? } else { cutouts.json()?.into_bytes() };
    run.write(&output, &bytes)?;
    if let Some(path) = &options.table_output {
        run.write(path, cutouts.json()?.as_bytes())?;
    }
    Ok(())
}
