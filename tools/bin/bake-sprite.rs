//! `bake-sprite`: polygons that draw all of a sprite and little else.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use bakehouse_command::{BakeOptions, Baker, Run, values};
use bakehouse_files::text;
use bakehouse_sprite::{Report, Settings, Visible};
use clap::{Parser, value_parser};

const EXAMPLES: &str = "Examples:
  bake-sprite froth.png -o froth.glb --preview froth-cut.png
  bake-sprite smoke.png -o smoke.json --cells 8x8 --corners 6 --levels 4 --cutoff 0.01";

/// Cuts a sprite to the smallest convex polygon around its visible texels, so that particles fill fewer pixels.
#[derive(Parser)]
#[command(name = "bake-sprite", version, after_help = EXAMPLES)]
struct Options {
    /// The sprite or flipbook
    #[arg(value_name = "IMAGE")]
    image: PathBuf,
    /// The most corners of a polygon, 4 to 32
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u8).range(4..=32))]
    corners: u8,
    /// A flipbook's cells across and down, such as 5x3, which are cut apart
    #[arg(long, value_name = "COLUMNSxROWS", default_value = "1x1", value_parser = values::cells)]
    cells: [usize; 2],
    /// Make one polygon that holds every frame
    #[arg(long)]
    all_frames: bool,
    /// Mip levels at which nothing is clipped, the first included, 1 to 15
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u32).range(1..=15))]
    levels: u32,
    /// More room around visible texels, in texels of level 0, for wide filters and block compression
    #[arg(long, value_name = "TEXELS", default_value_t = 0.0, value_parser = values::between(0.0, 16384.0))]
    margin: f64,
    /// What makes a texel show [default: alpha, or color if the image is opaque]
    #[arg(long, value_name = "CHANNELS", ignore_case = true)]
    visible: Option<Visible>,
    /// Only texels of at least this value show, 0 to 1 [default: all above zero]
    #[arg(long, value_name = "ALPHA", value_parser = values::between(0.0, 1.0))]
    cutoff: Option<f64>,
    /// Write the polygons as JSON too, when the output is a mesh
    #[arg(long, value_name = "FILE")]
    table_output: Option<PathBuf>,
    #[command(flatten)]
    shared: BakeOptions,
}

impl Baker for Options {
    const OUTPUT_VERSION: u32 = bakehouse_sprite::OUTPUT_VERSION;

    fn shared(&self) -> &BakeOptions {
        &self.shared
    }
}

fn main() -> ExitCode {
    bakehouse_command::bake(bake)
}

fn bake(options: &Options, run: &mut Run) -> Result<String> {
    let (is_mesh, name) = (options.shared.expect_extension(&["glb", "json"])? == "glb", options.image.display());
    let image = run.stages.run("read", || bakehouse_texture::read(&options.image, &run.inputs))?;
    let cutouts = bakehouse_sprite::bake(&image, &settings(options), &run.stages).with_context(|| name.to_string())?;
    let report = Report::new(&cutouts);
    if report.empty_frames == report.frame_areas.len() {
        run.warn(format!("{name}: no texel is visible, so nothing will be drawn; check --visible and --cutoff"));
    } else if report.fill_saved < 0.01 {
        run.warn(format!(
            "{name}: the sprite fills its quad; raise --cutoff if the rim is only noise, or lower --levels"
        ));
    }
    run.report(&report)?;
    run.preview(|| bakehouse_sprite::preview(&cutouts))?;

    run.write(&options.shared.output, &if is_mesh { cutouts.glb()? } else { cutouts.json()?.into_bytes() })?;
    if let Some(path) = &options.table_output {
        run.write(path, cutouts.json()?.as_bytes())?;
    }
    let frames = text::counted(report.frame_areas.len(), "frame", "frames");
    Ok(format!(
        "{frames} in {} corners, safe for {}; {:.1}% of the fill saved",
        report.corners,
        text::counted(report.levels as usize, "level", "levels"),
        report.fill_saved * 100.0
    ))
}

fn settings(options: &Options) -> Settings {
    Settings {
        corners: options.corners.into(),
        cells: options.cells,
        all_frames: options.all_frames,
        levels: options.levels,
        margin_texels: options.margin,
        visible: options.visible,
        cutoff: options.cutoff.unwrap_or_default() as f32,
    }
}
