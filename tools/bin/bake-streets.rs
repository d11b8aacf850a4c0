//! `bake-streets`: a few drawn lines, or a real map, as roads, junctions, sidewalks and blocks.

use std::process::ExitCode;

use anyhow::Result;
use bakehouse_command::{Run, expect_extension, leave_to_exit};
use bakehouse_streets::{Plan, PlanOptions, Settings, Terrain, TerrainOptions};
use clap::Parser;

/// A map is millions of short lists, and the system's allocator would take a fifth of the time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = r#"Examples:
  bake-streets plan.geojson -o layout.geojson --preview map.png
  bake-streets leeds.osm.pbf corrections.geojson --drive-on left -o layout.geojson
  bake-streets plan.svg --terrain hills.png --height-range 0,60 -o layout.geojson

A plan:
  {"type": "FeatureCollection", "units": "metres", "features": [
    {"type": "Feature", "properties": {"id": "high-street", "parking": "both"},
     "geometry": {"type": "LineString", "coordinates": [[0, 0], [200, 30]]}}]}"#;

/// Lays out a city's roads, junctions, sidewalks and blocks from a plan, for bake-ground and bake-traffic.
#[derive(Parser)]
#[command(name = "bake-streets", version, after_help = EXAMPLES)]
struct Options {
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    plan: PlanOptions,
    #[command(flatten)]
    terrain: TerrainOptions,
}

fn main() -> ExitCode {
    bakehouse_command::bake(bakehouse_streets::OUTPUT_VERSION, bake)
}

fn bake(options: &Options, run: &mut Run) -> Result<()> {
    expect_extension(&run.output(), &["geojson", "json"])?;
    let plan = run.stages.run("read", || Plan::read(&options.plan, &run.inputs))?;
    let terrain = Terrain::read(&options.terrain, options.plan.source.into(), &run.inputs)?;
    run.warn(&plan.warnings);

    let baked = bakehouse_streets::bake(plan, terrain, &options.settings, &run.stages)?;
    run.publish(&baked)?;
    run.stages.run("write", || run.write_pieces(&run.output(), &baked.layout.to_geojson()?))?;
    leave_to_exit(baked);
    Ok(())
}
