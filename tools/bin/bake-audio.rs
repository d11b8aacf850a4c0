//! `bake-audio`: collision meshes that make footsteps sound like what is painted on the ground.

mod audio {
    pub mod ground;
}

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use bakehouse_audio::{GlbStyle, IdGrid, Pieces, Report, Settings, Spec};
use bakehouse_command::{BakeOptions, Baker, Run, values};
use bakehouse_files::text;
use clap::{Args, Parser, value_parser};

use crate::audio::ground::GroundOptions;

const EXAMPLES: &str = "Examples:
  bake-audio park.glb --surfaces surfaces.toml -o audio.glb --preview audio.png
  bake-audio heights.r16 --size 1024 --height-range 0,300 --surfaces surfaces.toml -o audio.glb --tile-size 256

A surfaces file:
  default = \"grass\"
  [[weights]]
  image = \"splat.png\"
  g = \"dirt\"
  b = \"asphalt\"";

/// Turns painted ground into collision meshes, each tagged with the surface that a footstep on it should sound like.
#[derive(Parser)]
#[command(name = "bake-audio", version, after_help = EXAMPLES)]
struct Options {
    #[command(flatten)]
    ground: GroundOptions,
    #[command(flatten)]
    mesh: MeshOptions,
    #[command(flatten)]
    engine: EngineOptions,
    #[command(flatten)]
    shared: BakeOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Meshes")]
struct MeshOptions {
    /// TOML that says which surface is painted where
    #[arg(long, value_name = "FILE")]
    surfaces: PathBuf,
    /// How far a border may move, and how far the mesh may leave the ground; 0.001 to 1000
    #[arg(long, value_name = "METRES", default_value_t = 0.25, value_parser = values::between(0.001, 1000.0))]
    tolerance: f64,
    /// Raise the tolerance until the output has no more than these
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    max_triangles: Option<u32>,
    /// Smaller patches join a neighbour; 0 to 1e8 [default: that of a square twice the tolerance wide]
    #[arg(long, value_name = "SQUARE_METRES", value_parser = values::between(0.0, 1e8))]
    smallest_area: Option<f64>,
    /// Cut the meshes into square tiles, counted from the world's origin; 0.01 to 100000
    #[arg(long, value_name = "METRES", value_parser = values::between(0.01, 1e5))]
    tile_size: Option<f64>,
    /// Raise the meshes, -1000 to 1000; by the tolerance, they are nowhere under the ground
    #[arg(long, value_name = "METRES", default_value_t = 0.0, value_parser = values::between(-1000.0, 1000.0), allow_hyphen_values = true)]
    lift: f64,
    /// Leave out the default surface, so that only the exceptions ship
    #[arg(long)]
    omit_default: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Engines")]
struct EngineOptions {
    /// End node names in -colonly, which Godot imports as collision alone
    #[arg(long)]
    godot: bool,
    /// Make each node a collider, with the OMI physics extensions
    #[arg(long)]
    omi_physics: bool,
    /// Write the surfaces with their ids and your own fields, as JSON
    #[arg(long, value_name = "FILE")]
    table_output: Option<PathBuf>,
    /// Write the id of the surface under each cell of a grid, as a grey PNG
    #[arg(long, value_name = "FILE")]
    grid_output: Option<PathBuf>,
    /// The side of that grid's cells, 0.001 to 100000 [default: twice --tolerance]
    #[arg(long, value_name = "METRES", requires = "grid_output", value_parser = values::between(0.001, 1e5))]
    cell_size: Option<f64>,
}

impl Baker for Options {
    const OUTPUT_VERSION: u32 = bakehouse_audio::OUTPUT_VERSION;

    fn shared(&self) -> &BakeOptions {
        &self.shared
    }
}

fn main() -> ExitCode {
    bakehouse_command::bake(bake)
}

fn bake(Options { ground, mesh, engine, shared }: &Options, run: &mut Run) -> Result<String> {
    let is_obj = shared.expect_extension(&["glb", "obj"])? == "obj";
    ensure!(
        !is_obj || !(engine.godot || engine.omi_physics),
        "--godot and --omi-physics are for glTF; end the output's name in .glb"
    );
    check_name(engine.table_output.as_deref(), "json")?;
    check_name(engine.grid_output.as_deref(), "png")?;
    let spec = Spec::parse(&mesh.surfaces, &run.inputs.read_text(&mesh.surfaces)?)?;
    let inputs = &run.inputs;
    let read_image = |path: &Path| inputs.read(inputs.find(Path::new(""), path).as_deref().unwrap_or(path));
    let (ground, paint) = bakehouse_audio::read(|| ground.read(inputs), &spec, &read_image, &run.stages)?;
    ground.warnings.iter().chain(&paint.warnings).for_each(|warning| run.warn(warning));
    let cell_m = engine.cell_size.unwrap_or(2.0 * mesh.tolerance);
    let grid = engine.grid_output.as_ref().map(|_| IdGrid::new(&ground, &paint, cell_m)).transpose()?;

    let floor = bakehouse_audio::bake(&ground, &paint, &settings(mesh), &run.stages)
        .with_context(|| mesh.surfaces.display().to_string())?;
    let report = run.stages.run("measure", || Report::new(&floor, &ground, &paint));
    if report.triangles == 0 {
        run.warn("the output is empty: all of the ground is a hole, or the default surface that is left out");
    }
    run.report(&report)?;
    run.preview(|| bakehouse_audio::preview(&floor, &ground, &paint, &report))?;

    let pieces = Pieces::new(&floor, &ground, &paint, mesh.lift);
    if is_obj {
        write_obj(&pieces, &shared.output, run)?;
    } else {
        run.write(&shared.output, &pieces.glb(GlbStyle { godot: engine.godot, omi_physics: engine.omi_physics })?)?;
    }
    if let Some(path) = &engine.table_output {
        run.write(path, bakehouse_audio::table(&paint, grid.as_ref())?.as_bytes())?;
    }
    if let (Some(path), Some(grid)) = (&engine.grid_output, &grid) {
        run.write(path, &run.stages.run("grid", || grid.png(&floor, &paint))?)?;
    }
    Ok(summary(&report))
}

/// Other extensions stay free for other formats.
fn check_name(path: Option<&Path>, extension: &str) -> Result<()> {
    match path {
        Some(path) if path.extension().is_some_and(|given| !given.eq_ignore_ascii_case(extension)) => {
            bail!("{}: this format is not written; end the name in .{extension}", path.display())
        }
        _ => Ok(()),
    }
}

fn settings(options: &MeshOptions) -> Settings {
    Settings {
        tolerance_m: options.tolerance,
        max_triangles: options.max_triangles.map(|count| count as usize),
        smallest_area_m2: options.smallest_area,
        tile_m: options.tile_size,
        omit_default: options.omit_default,
    }
}

fn write_obj(pieces: &Pieces, output: &Path, run: &Run) -> Result<()> {
    let library = output.with_extension("mtl");
    let (obj, materials) = pieces.obj(&library.file_name().unwrap_or_default().to_string_lossy());
    run.write(output, obj.as_bytes())?;
    run.write(&library, materials.as_bytes())
}

fn summary(report: &Report) -> String {
    format!(
        "{} in {} from {}, within {} m; {:.2}% sounds wrong",
        text::counted(report.surface_count(), "surface", "surfaces"),
        text::counted(report.triangles, "triangle", "triangles"),
        report.ground_triangles,
        report.tolerance_m,
        report.wrong_share * 100.0,
    )
}
