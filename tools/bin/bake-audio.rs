//! `bake-audio`: collision meshes that make footsteps sound like what is painted on the ground.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use bakehouse_audio::{GlbStyle, GridSettings, GroundOptions, IdGrid, Settings, Spec, SurfaceMeshes};
use bakehouse_command::{Run, expect_extension};
use bakehouse_files::TomlFile;
use clap::Parser;

const EXAMPLES: &str = "Examples:
  bake-audio level.glb -o audio.glb
  bake-audio park.glb --surfaces surfaces.toml -o audio.glb --preview audio.png
  bake-audio heights.r16 --size 1024 --height-range 0,300 --surfaces surfaces.toml -o audio.glb --tile-size 256

A surfaces file:
  default = \"grass\"
  [[weights]]
  image = \"splat.png\"
  g = \"dirt\"
  b = \"asphalt\"";

/// Turns ground, by its paint or its materials, into collision meshes, each tagged with the surface that a footstep on it should sound like.
#[derive(Parser)]
#[command(name = "bake-audio", version, after_help = EXAMPLES)]
#[command(mut_arg("cell_size", |cell_size| cell_size.requires("grid_output")))]
struct Options {
    #[command(flatten)]
    ground: GroundOptions,
    /// TOML that says which surface is painted where [default: each material's extras.surface, or else its name]
    #[arg(long, value_name = "FILE", help_heading = "Meshes")]
    surfaces: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    style: GlbStyle,
    /// Write the surfaces with their ids and your own fields, as JSON
    #[arg(long, value_name = "FILE")]
    table_output: Option<PathBuf>,
    /// Write the id of the surface under each cell of a grid, as a grey PNG
    #[arg(long, value_name = "FILE")]
    grid_output: Option<PathBuf>,
    #[command(flatten)]
    grid: GridSettings,
}

fn main() -> ExitCode {
    bakehouse_command::bake(bakehouse_audio::OUTPUT_VERSION, bake)
}

fn bake(options: &Options, run: &mut Run) -> Result<()> {
    let output = run.output();
    let is_obj = expect_extension(&output, &["glb", "obj"])? == "obj";
    let is_styled = options.style.godot || options.style.omi_physics;
    ensure!(!(is_obj && is_styled), "--godot and --omi-physics are for glTF; end the output's name in .glb");
    for (path, extension) in [(&options.table_output, "json"), (&options.grid_output, "png")] {
        if let Some(path) = path.as_deref().filter(|path| path.extension().is_some()) {
            expect_extension(path, &[extension])?;
        }
    }

    let inputs = &run.inputs;
    let mut spec = match &options.surfaces {
        Some(path) => Spec::parse(TomlFile::read(path, inputs)?)?,
        None => Spec::of_materials(options.ground.first_file())?,
    };
    let read_ground = || options.ground.read(inputs, &run.stages);
    let (ground, paint) = bakehouse_audio::read_sources(read_ground, &mut spec, inputs, &run.stages)?;
    run.warn(&ground.warnings);
    run.warn(&paint.warnings);
    let lay_grid = || IdGrid::new(&ground, &paint, &options.grid, &options.settings);
    let grid = options.grid_output.is_some().then(lay_grid).transpose()?;

    let collision = bakehouse_audio::bake(&ground, &paint, &spec, &options.settings, &run.stages)?;
    run.publish(&collision)?;

    let meshes = SurfaceMeshes::new(&collision);
    if is_obj {
        let library = output.with_extension("mtl");
        let obj = meshes.obj(&library.file_name().unwrap_or_default().to_string_lossy());
        run.write(&output, obj.as_bytes())?;
        run.write(&library, meshes.mtl().as_bytes())?;
    } else {
        run.write(&output, &meshes.glb(options.style)?)?;
    }
    if let Some(path) = &options.table_output {
        run.write(path, bakehouse_audio::surface_table(&paint, grid.as_ref())?.as_bytes())?;
    }
    if let Some(path) = &options.grid_output
        && let Some(grid) = &grid
    {
        run.write(path, &run.stages.run("grid", || grid.png(&collision))?)?;
    }
    Ok(())
}
