//! `bake-picker`: a baked city as one page, on which styles and props are chosen by picture.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use bakehouse_city::Layout;
use bakehouse_city::choices::Choices;
use bakehouse_command::{Run, expect_extension, leave_to_exit};
use bakehouse_picker::{EditsFile, Picker, read_traffic_problems};
use clap::Parser;

/// A city is millions of short lists, which this hands out faster than the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = "Example:
  bake-buildings layout.geojson --kit kit.toml --edits edits.toml -o buildings.glb --choices-output lots.json
  bake-picker layout.geojson --choices lots.json --edits edits.toml -o picker.html";

/// Writes a map of a baked city, on which a click shows the styles and props that fit, and saves the choice as an edit.
#[derive(Parser)]
#[command(name = "bake-picker", version, after_help = EXAMPLES)]
struct Options {
    /// What bake-streets wrote
    #[arg(value_name = "LAYOUT")]
    layout: PathBuf,
    /// What --choices-output of bake-buildings, bake-props and bake-ground wrote; several may follow
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    choices: Vec<PathBuf>,
    /// The edits that the city was baked with. The page saves them with the new ones
    #[arg(long, value_name = "FILE")]
    edits: Option<PathBuf>,
    /// What bake-traffic wrote, whose flags are then shown too
    #[arg(long, value_name = "FILE")]
    traffic: Option<PathBuf>,
}

fn main() -> ExitCode {
    bakehouse_command::bake(bakehouse_picker::OUTPUT_VERSION, bake)
}

fn bake(options: &Options, run: &mut Run) -> Result<()> {
    expect_extension(&run.output(), &["html"])?;
    let read_choices = || Choices::read_all(&options.choices, &run.inputs);
    let (layout, choices) = run.stages.join("read", || Layout::read(&options.layout, &run.inputs), read_choices);
    let layout = layout?;
    let mut choices = choices?;
    choices.problems.splice(..0, layout.problems.iter().cloned());
    if let Some(path) = &options.traffic {
        choices.problems.extend(run.stages.run("read", || read_traffic_problems(path, &run.inputs))?);
    }
    let edits = options.edits.as_ref().map(|path| EditsFile::read(path, &run.inputs)).transpose()?;
    let picker = Picker::new(&layout, choices, edits)?;
    run.publish(&picker)?;
    run.write(&run.output(), run.stages.run("write", || picker.to_html()).as_bytes())?;
    leave_to_exit(picker);
    leave_to_exit(layout);
    Ok(())
}
