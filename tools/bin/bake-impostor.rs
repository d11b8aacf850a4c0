//! `bake-impostor`: buildings as a few hundred triangles each, on shared atlas pages.

use std::process::ExitCode;

use anyhow::Result;
use bakehouse_command::{Run, expect_extension};
use bakehouse_impostor::{BuildingFiles, BuildingOptions, Buildings, Settings};
use clap::Parser;

const EXAMPLES: &str = "Examples:
  bake-impostor bank.glb hotel.fbx -o district.glb --atlas 1024 --preview district.png
  bake-impostor city.glb --scene -o city-far.glb --texture uastc --max-bytes 8MiB
  bake-impostor bank.glb -o bank-lods.glb --triangles 1200,300,60
  bake-impostor pine.glb -o pine-far.glb --octahedral hemisphere";

/// Turns buildings into impostors for the far view: a few hundred triangles each, and one shared atlas.
#[derive(Parser)]
#[command(name = "bake-impostor", version, after_help = EXAMPLES)]
struct Options {
    #[command(flatten)]
    buildings: BuildingOptions,
    #[command(flatten)]
    settings: Settings,
}

fn main() -> ExitCode {
    bakehouse_command::bake(bakehouse_impostor::OUTPUT_VERSION, bake)
}

fn bake(options: &Options, run: &mut Run) -> Result<()> {
    let output = run.output();
    expect_extension(&output, &["glb"])?;
    let buildings = run.stages.run("read", || BuildingFiles::open(&options.buildings, &output, &run.inputs))?;

    let stem = output.file_stem().unwrap_or_default().to_string_lossy();
    let impostors = bakehouse_impostor::bake(&buildings, &options.settings, &stem, run.wanted(), &run.stages)?;
    run.warn(&buildings.warnings());
    run.publish(&impostors)?;

    run.write(&output, &impostors.files.glb)?;
    for (name, bytes) in &impostors.files.sidecars {
        run.write(&output.with_file_name(name), bytes)?;
    }
    Ok(())
}
