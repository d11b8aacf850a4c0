//! `bake-fluid`: a fluid simulation as skinned patches.

mod fluid {
    pub mod shot;
}
mod shared {
    pub mod cameras;
    pub mod simulation;
}

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use bakehouse_command::{BakeOptions, Baker, Failed, Run, values};
use bakehouse_files::{numbered, text};
use bakehouse_fluid::{FrameError, Refusal, Report, Settings};
use bakehouse_frames::Frames;
use clap::{Args, Parser, value_parser};

use crate::fluid::shot::ShotOptions;
use crate::shared::simulation::SimulationOptions;

const USUAL_TEXTURE_VERTICES: u32 = 4096;
const EXAMPLE: &str = "Example:
  bake-fluid sim/frames --up z --shot shot.glb -o flood.glb --preview flood.png";

/// Turns a fluid simulation into skinned patches that any engine can play.
#[derive(Parser)]
#[command(name = "bake-fluid", version, after_help = EXAMPLE)]
struct Options {
    #[command(flatten)]
    simulation: SimulationOptions,
    #[command(flatten)]
    shot: ShotOptions,
    #[command(flatten)]
    grid: GridOptions,
    #[command(flatten)]
    file: FileOptions,
    #[command(flatten)]
    shared: BakeOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Grid")]
struct GridOptions {
    /// Skins to cut the surface into, 1 to 1024
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u16).range(1..=1024))]
    patches: u16,
    /// Joints in one skin, its root included, 16 to 65535
    #[arg(long, value_name = "N", default_value_t = 580)]
    #[arg(value_parser = value_parser!(u16).range(Settings::FEWEST_JOINTS as i64..))]
    max_joints: u16,
    /// In all patches together, 15 to 500000; beyond the joints, they share them with four weights each [default: one a joint]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(15..=Settings::MOST_VERTICES as i64))]
    vertices: Option<u32>,
    /// Fit shared joints to each vertex's own path, all alike; by default vertices may slide, to fit what the camera sees
    #[arg(long, requires = "vertices", conflicts_with = "vertex_animation")]
    keep_paths: bool,
    /// The side that rays come from: 0 is +Z, 90 is +X [default: follows the camera]
    #[arg(long, value_name = "DEGREES", value_parser = values::between(-360.0, 360.0), allow_hyphen_values = true)]
    heading: Option<f64>,
    /// The rays' lean from straight down, 0 to 85 [default: the best from the camera]
    #[arg(long, value_name = "DEGREES", value_parser = values::between(0.0, 85.0))]
    tilt: Option<f64>,
    /// A cell's length over its width, 0.05 to 20 [default: the best from the camera]
    #[arg(long, value_name = "RATIO", value_parser = values::between(0.05, 20.0))]
    elongation: Option<f64>,
    /// Leave out separate drops smaller than this [default: from the water's area]
    #[arg(long, value_name = "METRES", value_parser = length)]
    spray_size: Option<f64>,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
struct FileOptions {
    /// How far rounding and dropping keys may move a vertex [default: the flood's size over 6000]
    #[arg(long, value_name = "METRES", value_parser = length)]
    tolerance: Option<f64>,
    /// How far they may turn a normal, 0 to 30
    #[arg(long, value_name = "DEGREES", default_value_t = 1.0, value_parser = values::between(0.0, 30.0))]
    normal_tolerance: f64,
    /// Fail if any frame's error is above this
    #[arg(long, value_name = "METRES", value_parser = length)]
    max_error: Option<f64>,
    /// Use EXT_meshopt_compression
    #[arg(long)]
    compress: bool,
    /// Write a file a patch: flood_1.glb, flood_2.glb and so on for -o flood.glb
    #[arg(long)]
    split_files: bool,
    /// Store a texture of foam and water depth for each vertex and frame
    #[arg(long)]
    foam_texture: bool,
    /// Write one still mesh and textures of its vertices, for a shader to play, in place of skins
    #[arg(long, conflicts_with_all = ["patches", "max_joints", "split_files", "foam_texture"])]
    vertex_animation: bool,
    /// Fade the end into the beginning over this long, and start the clip at zero
    #[arg(long = "loop", value_name = "SECONDS", value_parser = values::positive, conflicts_with = "emitters")]
    loop_seconds: Option<f64>,
    /// Add nodes that ride the wave's front, crests and impacts, 1 to 256; +Y is the spray's direction, and scale its strength
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    emitters: Option<u16>,
}

impl Baker for Options {
    const OUTPUT_VERSION: u32 = bakehouse_fluid::OUTPUT_VERSION;

    fn shared(&self) -> &BakeOptions {
        &self.shared
    }
}

fn main() -> ExitCode {
    bakehouse_command::bake(bake)
}

fn bake(options: &Options, run: &mut Run) -> Result<String> {
    options.shared.expect_extension(&["glb"])?;
    let simulation = options.simulation.open(options.file.loop_seconds.is_some(), run)?;
    let shot = options.shot.read(simulation.frames(), run)?;
    let flood = bakehouse_fluid::bake(&simulation, &shot, &settings(options), &run.stages).map_err(|error| {
        // An error in reading names its file already.
        if error.is::<Refusal>() { anyhow!("{}: {error}", options.simulation.frames.display()) } else { error }
    })?;
    run.report(&flood.report)?;
    flood.report.warnings().into_iter().for_each(|warning| run.warn(warning));
    run.preview(|| flood.preview(&simulation, &shot))?;
    hold_error(&flood.report, options)?;
    let (most, error) = (flood.report.joints.iter().max().unwrap_or(&0), flood.report.skinning_error_m);
    if error.is_some_and(|error| error <= flood.report.tolerance_m * 2.0) && *most < options.grid.max_joints.into() {
        run.warn(format!("only {most} joints of a skin are used, since more would gain less than --tolerance"));
    }

    let (output, count) = (&options.shared.output, flood.patch_count());
    let files: Vec<_> = match options.file.split_files {
        true => (0..count).map(|patch| (numbered(output, patch + 1), patch..patch + 1)).collect(),
        false => vec![(output.clone(), 0..count)],
    };
    run.stages.each("export", files.len(), |at| {
        let (path, patches) = &files[at];
        run.write(path, &flood.glb(patches.clone(), options.file.compress)?)
    })?;
    Ok(summary(&flood.report))
}

fn length(text: &str) -> Result<f64, String> {
    values::between(0.0, 1e7)(text)
}

fn settings(Options { grid, file, .. }: &Options) -> Settings {
    let single = |value: Option<f64>| value.map(|value| value as f32);
    Settings {
        patches: if file.vertex_animation { 1 } else { grid.patches.into() },
        vertices: grid.vertices.or(file.vertex_animation.then_some(USUAL_TEXTURE_VERTICES)).map(|count| count as usize),
        vertex_animation: file.vertex_animation,
        keeps_paths: grid.keep_paths,
        loop_seconds: file.loop_seconds,
        emitters: file.emitters.unwrap_or(0).into(),
        max_joints: grid.max_joints.into(),
        heading: single(grid.heading),
        tilt: single(grid.tilt),
        elongation: single(grid.elongation),
        spray_size: single(grid.spray_size),
        tolerance: single(file.tolerance),
        normal_tolerance: file.normal_tolerance as f32,
        foam: file.foam_texture,
    }
}

fn hold_error(report: &Report, options: &Options) -> Result<()> {
    let FrameError { frame, error_m, .. } = report.worst_frame;
    match options.file.max_error {
        Some(limit) if f64::from(error_m) > limit => Err(Failed(format!(
            "{}: frame {frame} has an error of {error_m:.4} m, over --max-error {limit}; raise --patches or \
             --max-joints, or see where with --preview",
            options.simulation.frames.display()
        ))
        .into()),
        _ => Ok(()),
    }
}

fn summary(report: &Report) -> String {
    let Report { columns, rows, tilt_degrees, silhouette_iou, worst_frame, .. } = report;
    let skins = text::counted(report.joints.len(), "skin", "skins");
    let carrier =
        report.joints.iter().max().map_or("textures".to_owned(), |most| format!("{skins} of at most {most} joints"));
    format!(
        "{}, {columns} x {rows} vertices in {carrier}, tilt {tilt_degrees}°; silhouette \
         {silhouette_iou:.3}, error {:.1} mm, worst {:.1} mm at frame {}",
        text::counted(report.frames.len(), "frame", "frames"),
        report.error_m * 1e3,
        worst_frame.error_m * 1e3,
        worst_frame.frame,
    )
}
