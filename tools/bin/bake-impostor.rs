//! `bake-impostor`: buildings as a few hundred triangles each, on shared atlas pages.

mod impostor {
    pub mod buildings;
    pub mod names;
}

use std::process::ExitCode;

use anyhow::{Result, ensure};
use bakehouse_command::{BakeOptions, Baker, Run, values};
use bakehouse_files::text;
use bakehouse_impostor::{Dome, Octahedral, Report, Settings, TextureKind};
use bakehouse_texture::Quality;
use clap::{Args, Parser, value_parser};

use crate::impostor::buildings::{BuildingOptions, Models};

const EXAMPLES: &str = "Examples:
  bake-impostor bank.glb hotel.fbx -o district.glb --atlas 1024 --preview district.png
  bake-impostor city.glb --scene -o city-far.glb --texture uastc --max-bytes 8MiB
  bake-impostor pine.glb -o pine-far.glb --octahedral hemisphere";

/// Turns buildings into impostors for the far view: a few hundred triangles each, and one shared atlas.
#[derive(Parser)]
#[command(name = "bake-impostor", version, after_help = EXAMPLES)]
struct Options {
    #[command(flatten)]
    buildings: BuildingOptions,
    #[command(flatten)]
    shape: ShapeOptions,
    #[command(flatten)]
    pages: PageOptions,
    #[command(flatten)]
    shared: BakeOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Shape")]
struct ShapeOptions {
    /// The most for each building, 12 to 20000 [default: 300; with --distance 2400; with a proxy, what it has]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(12..=Settings::MOST_TRIANGLES as i64))]
    triangles: Option<u16>,
    /// Give each building the fewest triangles that keep within --pixel-error from this far, 0.01 to 1000000
    #[arg(long, value_name = "METRES", value_parser = values::between(0.01, 1e6))]
    distance: Option<f64>,
    /// How far an outline may be off on screen, 0.01 to 1000; also sets the reported distance to switch at
    #[arg(long, value_name = "PIXELS", default_value_t = 2.0, value_parser = values::between(0.01, 1000.0))]
    pixel_error: f64,
    /// The height of the screen that those pixels are on, 1 to 100000
    #[arg(long, value_name = "PIXELS", default_value_t = 1080.0, value_parser = values::between(1.0, 1e5))]
    screen_height: f64,
    /// That screen's vertical field of view, 1 to 179
    #[arg(long, value_name = "DEGREES", default_value_t = 60.0, value_parser = values::between(1.0, 179.0))]
    fov_y: f64,
    /// Take pictures from all round instead, for trees and other things that no proxy suits; needs a shader
    #[arg(long, value_name = "DOME", conflicts_with_all = ["triangles", "distance", "proxy", "proxy_nodes"])]
    octahedral: Option<Dome>,
    /// Pictures along each side of the octahedral grid, 4 to 32 [default: 8 for a hemisphere, 12 for a sphere]
    #[arg(long, value_name = "N", requires = "octahedral", value_parser = value_parser!(u8).range(4..=32))]
    frames: Option<u8>,
}

#[derive(Args)]
#[command(next_help_heading = "Atlas")]
struct PageOptions {
    /// A page's side, 64 to 8192
    #[arg(long, value_name = "TEXELS", default_value_t = 2048, value_parser = value_parser!(u16).range(64..=8192))]
    atlas: u16,
    /// How pages are stored
    #[arg(long, value_name = "FORMAT", default_value = "png", ignore_case = true)]
    texture: TextureKind,
    /// How long a block encoder searches
    #[arg(long, default_value = "balanced", ignore_case = true)]
    quality: Quality,
    /// The fewest texels along a building's diagonal, 8 to 4096; pages are added until each has them, then filled
    #[arg(long, value_name = "N", default_value_t = 128, value_parser = value_parser!(u16).range(8..=4096))]
    pixels: u16,
    /// The largest texel, 0.0001 to 1000, in place of --pixels, so that small buildings get fewer than large ones
    #[arg(long, value_name = "METRES", conflicts_with = "pixels", value_parser = values::between(1e-4, 1000.0))]
    texel_size: Option<f64>,
    /// Mip levels that charts are kept apart for, and that block formats hold, 1 to 5; each doubles the gutters
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u8).range(1..=5))]
    levels: u8,
    /// Store every level of a block format, as Godot requires; those past --levels may mix charts
    #[arg(long)]
    whole_chain: bool,
    /// Find the best density at which all files together fit, such as 4MiB
    #[arg(long, value_name = "SIZE", value_parser = some_bytes)]
    max_bytes: Option<u64>,
}

fn some_bytes(text: &str) -> Result<u64, String> {
    Some(values::bytes(text)?).filter(|&bytes| bytes > 0).ok_or_else(|| "expected a size above 0".to_owned())
}

impl Baker for Options {
    const OUTPUT_VERSION: u32 = bakehouse_impostor::OUTPUT_VERSION;

    fn shared(&self) -> &BakeOptions {
        &self.shared
    }
}

fn main() -> ExitCode {
    bakehouse_command::bake(bake)
}

fn bake(options: &Options, run: &mut Run) -> Result<String> {
    options.shared.expect_extension(&["glb"])?;
    let (settings, output) = (settings(options), &options.shared.output);
    let (side, cell) = (settings.atlas, settings.cell());
    ensure!(
        side.is_multiple_of(cell),
        "--atlas {side} does not divide into this format's cells; use {}",
        side.next_multiple_of(cell)
    );
    ensure!(
        !settings.whole_chain || settings.texture != TextureKind::Png,
        "--whole-chain is for block formats, since a PNG holds no mips; give --texture, or leave it out"
    );

    let models = run.stages.run("read", || Models::open(&options.buildings, output, &run.inputs))?;
    let baked = bakehouse_impostor::bake(
        &models,
        &settings,
        &output.file_stem().unwrap_or_default().to_string_lossy(),
        &run.stages,
    )?;
    models.into_warnings().into_iter().chain(baked.warnings).for_each(|warning| run.warn(warning));
    run.report(&baked.report)?;
    run.preview(|| Ok(baked.preview.unwrap_or_default()))?;
    run.write(output, &baked.files.glb)?;
    baked.files.beside.iter().try_for_each(|(name, bytes)| run.write(&output.with_file_name(name), bytes))?;
    Ok(summary(&baked.report))
}

fn settings(Options { shape, pages, shared, .. }: &Options) -> Settings {
    let frames = |dome| shape.frames.map_or(if dome == Dome::Sphere { 12 } else { 8 }, usize::from);
    Settings {
        triangles: shape.triangles.map(usize::from),
        distance_m: shape.distance,
        pixel_error: shape.pixel_error,
        focal_pixels: Settings::focal_pixels(shape.screen_height, shape.fov_y),
        pixels: pages.pixels.into(),
        texel_m: pages.texel_size,
        atlas: pages.atlas.into(),
        texture: pages.texture,
        quality: pages.quality,
        levels: pages.levels.into(),
        whole_chain: pages.whole_chain,
        max_bytes: pages.max_bytes,
        octahedral: shape.octahedral.map(|dome| Octahedral { dome, frames: frames(dome) }),
        preview: shared.preview.is_some(),
    }
}

fn summary(report: &Report) -> String {
    format!(
        "{} of at most {} triangles on {}, {:.0}% full; silhouette {:.3}, colour {:.1} dB",
        text::counted(report.buildings.len(), "impostor", "impostors"),
        report.buildings.iter().map(|building| building.triangles).max().unwrap_or(0),
        text::counted(report.atlas.pages.len(), "page", "pages"),
        report.atlas.fill * 100.0,
        report.silhouette_iou,
        report.color_psnr_db,
    )
}
