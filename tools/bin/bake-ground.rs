//! `bake-ground`: a layout as roads, curbs, sidewalks, blocks and markings, in tiles without cracks.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use bakehouse_city::{Layout, read_modifiers};
use bakehouse_command::{Run, expect_extension};
use bakehouse_ground::{Settings, Styles, apply_edits};
use clap::Parser;

/// A city is millions of short lists, which this hands out faster than the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = r#"Examples:
  bake-ground layout.geojson -o ground.glb --preview ground.png
  bake-ground layout.geojson --style ground.toml --modifiers stairs.geojson -o ground.glb

A style file:
  [default]
  centre-line = "yellow-paint"
  [style.old-town]
  road = "setts"
  markings = ["crossings"]"#;

/// Meshes all the ground of a layout from bake-streets.
#[derive(Parser)]
#[command(name = "bake-ground", version, after_help = EXAMPLES)]
struct Options {
    /// What bake-streets wrote
    #[arg(value_name = "LAYOUT")]
    layout: PathBuf,
    /// TOML with each district's materials, markings and slices [default: plain built-in materials]
    #[arg(long, value_name = "FILE")]
    style: Option<PathBuf>,
    /// GeoJSON polygons that cut holes, make dents or paint; may be given again
    #[arg(long, value_name = "FILE")]
    modifiers: Vec<PathBuf>,
    /// TOML with a [[street]] for each street that is given a style by hand
    #[arg(long, value_name = "FILE")]
    edits: Option<PathBuf>,
    /// Also write what bake-picker shows of the streets' styles, as JSON
    #[arg(long, value_name = "FILE")]
    choices_output: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
    /// Also write the puddles' places, as JSON
    #[arg(long, value_name = "FILE")]
    puddles_output: Option<PathBuf>,
}

fn main() -> ExitCode {
    bakehouse_command::bake(bakehouse_ground::OUTPUT_VERSION, bake)
}

fn bake(options: &Options, run: &mut Run) -> Result<()> {
    expect_extension(&run.output(), &["glb"])?;
    let mut layout = run.stages.run("read", || Layout::read(&options.layout, &run.inputs))?;
    let modifiers = read_modifiers(&options.modifiers, &run.inputs)?;
    let styles = Styles::read(options.style.as_deref(), layout.areas.iter().chain(&modifiers), &run.inputs)?;

    let apply = |path: &PathBuf| apply_edits(path, &mut layout, &styles, &run.inputs);
    let flagged = options.edits.as_ref().map(apply).transpose()?;
    let mut ground = bakehouse_ground::bake(&layout, &modifiers, &styles, &options.settings, &run.stages)?;
    ground.flag(flagged.unwrap_or_default());
    run.publish(&ground)?;
    if let Some(path) = &options.choices_output {
        run.write(path, &run.stages.run("choices", || ground.choices())?.to_json()?)?;
    }
    if let Some(path) = &options.puddles_output {
        run.write(path, ground.puddles_json()?.as_bytes())?;
    }
    let glb = run.stages.run("export", || ground.into_glb())?;
    run.stages.run("write", || run.write_with(&run.output(), &|file| glb.write(file)))
}
