//! `bake-buildings`: a layout's blocks and footprints, built from an artist's kits.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use bakehouse_buildings::{Catalogue, Draft, Edits, OUTPUT_VERSION, Settings};
use bakehouse_city::Layout;
use bakehouse_command::{OutputOption, Run, expect_extension, leave_to_exit};
use clap::Parser;

/// A city is millions of short lists, which this hands out faster than the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const AFTER_HELP: &str = r#"Another command, with its own --help:
  bake-buildings draft models/ -o kit.toml

Examples:
  bake-buildings layout.geojson --kit kit.toml -o buildings.glb --preview lots.png
  bake-buildings layout.geojson --kit brick.toml timber.toml --edits edits.toml -o buildings.glb

The least kit:
  [[module]]
  model = "wall.glb""#;

/// Builds the houses of a layout from bake-streets, from kits of modules.
#[derive(Parser)]
#[command(name = "bake-buildings", version, after_help = AFTER_HELP)]
struct Options {
    /// What bake-streets wrote
    #[arg(value_name = "LAYOUT")]
    layout: PathBuf,
    /// TOML with modules, styles and districts; several may follow, or it may be given again
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    kit: Vec<PathBuf>,
    /// TOML with a [[lot]] for each lot that is changed by hand
    #[arg(long, value_name = "FILE")]
    edits: Option<PathBuf>,
    /// Also write what bake-picker shows of the lots and styles, as JSON
    #[arg(long, value_name = "FILE")]
    choices_output: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

/// Drafts a kit from a folder of models, by their names and shapes.
#[derive(Parser)]
#[command(name = "bake-buildings draft", version)]
struct DraftOptions {
    /// glTF, FBX or OBJ files with names such as wall_window and door_wall
    #[arg(value_name = "FOLDER")]
    folder: PathBuf,
}

fn main() -> ExitCode {
    match std::env::args_os().nth(1) {
        Some(word) if word == "draft" => bakehouse_command::subcommand(OUTPUT_VERSION, OutputOption::Required, draft),
        _ => bakehouse_command::bake(OUTPUT_VERSION, bake),
    }
}

fn draft(options: &DraftOptions, run: &mut Run) -> Result<()> {
    let output = run.output();
    expect_extension(&output, &["toml"])?;
    ensure!(!output.exists(), "{} exists, and may hold hand work; remove it, or name another file", output.display());
    let draft = Draft::new(&options.folder, &run.inputs)?;
    run.publish(&draft)?;
    let folder = output.parent().unwrap_or(Path::new(""));
    std::fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
    run.write(&output, draft.to_toml(folder)?.as_bytes())
}

fn bake(options: &Options, run: &mut Run) -> Result<()> {
    expect_extension(&run.output(), &["glb"])?;
    let read_layout = || Layout::read(&options.layout, &run.inputs);
    let (catalogue, layout) = run.stages.join("read", || Catalogue::read(&options.kit, &run.inputs), read_layout);
    let mut catalogue = catalogue?;
    let edits =
        options.edits.as_ref().map_or(Ok(Edits::default()), |path| Edits::read(path, &mut catalogue, &run.inputs))?;
    let layout = layout?;
    let buildings = bakehouse_buildings::bake(&layout, &catalogue, &edits, &options.settings, &run.stages)?;
    run.publish(&buildings)?;
    if let Some(path) = &options.choices_output {
        run.write(path, &run.stages.run("choices", || buildings.choices())?.to_json()?)?;
    }
    run.stages.run("write", || run.write_with(&run.output(), &|file| buildings.glb.write(file)))?;
    leave_to_exit(buildings);
    Ok(())
}
