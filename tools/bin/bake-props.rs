//! `bake-props`: lamps, benches, cars, awnings and encounters, placed by rules round an artist's own.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use bakehouse_city::Layout;
use bakehouse_command::{Run, expect_extension, leave_to_exit};
use bakehouse_props::{Buildings, Edits, Rules, Settings};
use clap::Parser;

/// A city is millions of short lists, which this hands out faster than the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = r#"Examples:
  bake-props layout.geojson --rules props.toml -o props.glb --preview props.png
  bake-props layout.geojson --buildings buildings.glb --rules props.toml --edits edits.toml -o props.glb

A rules file:
  [[rule]]
  name = "lamps"
  model = "lamp.glb"
  on = "curb"
  spacing = 20"#;

/// Places props and encounters on a layout from bake-streets.
#[derive(Parser)]
#[command(name = "bake-props", version, after_help = EXAMPLES)]
struct Options {
    /// What bake-streets wrote
    #[arg(value_name = "LAYOUT")]
    layout: PathBuf,
    /// TOML with a [[rule]] for each kind of prop
    #[arg(long, value_name = "FILE")]
    rules: PathBuf,
    /// What bake-buildings wrote, for doors, alleys, magnets and roofs
    #[arg(long, value_name = "FILE")]
    buildings: Option<PathBuf>,
    /// TOML with a [[prop]] for each prop that is placed by hand, and a [[remove]] for each that is not wanted
    #[arg(long, value_name = "FILE")]
    edits: Option<PathBuf>,
    /// Also write the holes, paint and obstacles that the props bring, for bake-ground and bake-traffic
    #[arg(long, value_name = "FILE")]
    modifiers_output: Option<PathBuf>,
    /// Also write what bake-picker shows of the props, as JSON
    #[arg(long, value_name = "FILE")]
    choices_output: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

fn main() -> ExitCode {
    bakehouse_command::bake(bakehouse_props::OUTPUT_VERSION, bake)
}

fn bake(options: &Options, run: &mut Run) -> Result<()> {
    expect_extension(&run.output(), &["glb"])?;
    let rules = run.stages.run("read", || Rules::read(&options.rules, &run.inputs))?;
    let edits = options.edits.as_ref().map_or(Ok(Edits::default()), |path| Edits::read(path, &rules, &run.inputs))?;
    let read_buildings = || match &options.buildings {
        Some(path) => Buildings::read(path, &run.inputs),
        None => rules.check_without_buildings().map(|()| Buildings::default()),
    };
    let (buildings, layout) = run.stages.join("read", read_buildings, || Layout::read(&options.layout, &run.inputs));
    let layout = layout?;
    let buildings = buildings?;
    let props = bakehouse_props::bake(&layout, &buildings, &rules, &edits, &options.settings, &run.stages)?;
    run.publish(&props)?;
    if let Some(path) = &options.choices_output {
        run.write(path, &run.stages.run("choices", || props.choices())?.to_json()?)?;
    }
    if let Some(path) = &options.modifiers_output {
        run.write(path, props.modifiers_geojson().as_bytes())?;
    }
    let glb = run.stages.run("export", || props.to_glb())?;
    run.stages.run("write", || run.write_with(&run.output(), &|file| glb.write(file)))?;
    leave_to_exit((props, glb));
    leave_to_exit(buildings);
    Ok(())
}
