//! `bake-traffic`: a layout as lanes, signals, parking places, walkways and spawn volumes.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use bakehouse_city::{Layout, read_modifiers};
use bakehouse_command::{Run, expect_extension, leave_to_exit};
use bakehouse_traffic::Settings;
use clap::Parser;

/// A city is millions of short lists, which this hands out faster than the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = "Examples:
  bake-traffic layout.geojson -o traffic.json --preview lanes.png
  bake-traffic layout.geojson -o traffic.json --opendrive-output town.xodr";

/// Makes the lanes and walkways of a layout from bake-streets.
#[derive(Parser)]
#[command(name = "bake-traffic", version, after_help = EXAMPLES)]
struct Options {
    /// What bake-streets wrote
    #[arg(value_name = "LAYOUT")]
    layout: PathBuf,
    /// GeoJSON polygons, of which holes and obstacles turn walkways aside; may be given again
    #[arg(long, value_name = "FILE")]
    modifiers: Vec<PathBuf>,
    /// Also write the lanes as OpenDRIVE 1.7, in the layout's coordinates
    #[arg(long, value_name = "FILE")]
    opendrive_output: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

fn main() -> ExitCode {
    bakehouse_command::bake(bakehouse_traffic::OUTPUT_VERSION, bake)
}

fn bake(options: &Options, run: &mut Run) -> Result<()> {
    expect_extension(&run.output(), &["json"])?;
    let mut layout = run.stages.run("read", || Layout::read(&options.layout, &run.inputs))?;
    layout.areas.extend(read_modifiers(&options.modifiers, &run.inputs)?);

    let traffic = bakehouse_traffic::bake(&layout, &options.settings, &run.stages)?;
    run.publish(&traffic)?;
    let encode_roads = || options.opendrive_output.as_ref().map(|path| Ok((path, traffic.to_opendrive()?))).transpose();
    let write_lanes = || run.write_pieces(&run.output(), &traffic.to_json()?);
    let (written, roads): (_, Result<_>) = run.stages.join("write", write_lanes, encode_roads);
    written?;
    if let Some((path, pieces)) = roads? {
        run.stages.run("write", || run.write_pieces(path, &pieces))?;
    }
    leave_to_exit(traffic);
    Ok(())
}
