//! The settings of a bake, and the values that follow from them.

use anyhow::{Result, ensure};
use bakehouse_command::values;
use bakehouse_texture::Quality;
use clap::{Args, ValueEnum};

use crate::octahedral::{Dome, OctahedralGrid};

/// The triangles of a box.
pub const MIN_TRIANGLES: usize = 12;
/// The upper limit of `--triangles`, which also holds for a given proxy.
pub const MAX_TRIANGLES: usize = 20_000;
pub const DEFAULT_TRIANGLES: usize = 300;
/// With `--distance`, the error sets the count, and this only bounds it.
pub const DEFAULT_TRIANGLES_WITH_DISTANCE: usize = 2400;
/// Frames along each side of an octahedral grid. Both give about the same angle between frames.
const DEFAULT_SPHERE_FRAMES: usize = 12;
const DEFAULT_HEMISPHERE_FRAMES: usize = 8;

/// The side of a block in every compressed format that pages use, in texels.
const BLOCK_SIZE: usize = 4;
/// Even without mips, a chart gets a whole texel of gutter.
const MIN_GUTTER_TEXELS: f32 = 1.0;
/// A building lies on one page, so a density far above the page's side could not be reached and only slows the probes.
const MAX_DENSITY_IN_PAGE_SIDES: f64 = 2.0;
/// The limit on the squares of all densities, summed. Probes are kept until packing, at about 8 bytes a texel.
const MAX_TOTAL_TEXELS: f64 = 250e6;

const ATLAS_HEADING: &str = "Atlas";

/// How impostors are shaped and stored.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Shape")]
pub struct Settings {
    /// The most triangles for each building, 12 to 20000 [default: 300; with --distance 2400; with a proxy, its own count]
    #[arg(long, value_name = "N", value_parser = values::count(MIN_TRIANGLES as u64..=MAX_TRIANGLES as u64))]
    pub triangles: Option<usize>,
    /// Give each building the fewest triangles that keep within --pixel-error from this far, 0.01 to 1000000
    #[arg(long = "distance", value_name = "METRES", value_parser = values::between(0.01, 1e6))]
    pub distance_m: Option<f64>,
    /// How far an outline may be off on screen, 0.01 to 1000; also sets the reported distance to switch at
    #[arg(long, value_name = "PIXELS", default_value_t = 2.0, value_parser = values::between(0.01, 1000.0))]
    pub pixel_error: f64,
    /// The height of the screen that those pixels are on, 1 to 100000
    #[arg(long, value_name = "PIXELS", default_value_t = 1080.0, value_parser = values::between(1.0, 1e5))]
    pub screen_height: f64,
    /// That screen's vertical field of view, 1 to 179
    #[arg(long, value_name = "DEGREES", default_value_t = 60.0, value_parser = values::between(1.0, 179.0))]
    pub fov_y: f64,
    /// Take pictures from all round instead, for trees and other things that no proxy suits; needs a shader
    #[arg(long = "octahedral", value_name = "DOME", conflicts_with_all = ["triangles", "distance_m", "proxy", "proxy_nodes"])]
    pub dome: Option<Dome>,
    /// Pictures along each side of the octahedral grid, 4 to 32 [default: 8 for a hemisphere, 12 for a sphere]
    #[arg(long, value_name = "N", requires = "dome", value_parser = values::count(4..=32))]
    pub frames: Option<usize>,
    /// A page's side, 64 to 8192
    #[arg(long, help_heading = ATLAS_HEADING, value_name = "TEXELS", default_value_t = 2048, value_parser = values::count(64..=8192))]
    pub atlas: usize,
    /// How pages are stored
    #[arg(long, help_heading = ATLAS_HEADING, value_name = "FORMAT", default_value = "png", ignore_case = true)]
    pub texture: PageFormat,
    /// How long a block encoder searches
    #[arg(long, help_heading = ATLAS_HEADING, default_value = "balanced", ignore_case = true)]
    pub quality: Quality,
    /// The fewest texels along a building's diagonal, 8 to 4096; pages are added until each has them, then filled
    #[arg(long, help_heading = ATLAS_HEADING, value_name = "N", default_value_t = 128, value_parser = values::count(8..=4096))]
    pub pixels: usize,
    /// The largest texel, 0.0001 to 1000, in place of --pixels, so that small buildings get fewer than large ones
    #[arg(long = "texel-size", help_heading = ATLAS_HEADING, value_name = "METRES", conflicts_with = "pixels", value_parser = values::between(1e-4, 1000.0))]
    pub texel_m: Option<f64>,
    /// Mip levels that charts are kept apart for, and that block formats hold, 1 to 5; each doubles the gutters
    #[arg(long, help_heading = ATLAS_HEADING, value_name = "N", default_value_t = 3, value_parser = values::count(1..=5))]
    pub levels: usize,
    /// Store every level of a block format, as Godot requires; those past --levels may mix charts
    #[arg(long, help_heading = ATLAS_HEADING)]
    pub whole_chain: bool,
    /// Find the best density at which all files together fit, such as 4MiB
    #[arg(long, help_heading = ATLAS_HEADING, value_name = "SIZE", value_parser = parse_positive_bytes)]
    pub max_bytes: Option<u64>,
}

/// How pages are stored.
#[derive(Clone, Copy, Debug, Eq, PartialEq, ValueEnum)]
pub enum PageFormat {
    /// In the GLB, without loss
    Png,
    /// In the GLB, as Basis Universal; needs KHR_texture_basisu
    Uastc,
    /// Beside the GLB, as DDS
    Bc7,
    /// Beside the GLB, as DDS of half the size, with normals in BC5
    Bc1,
    /// Beside the GLB, as KTX2 for mobile
    Astc,
}

impl Settings {
    /// Refuses settings that do not go together.
    pub(crate) fn check(&self) -> Result<()> {
        let side = self.atlas;
        ensure!(
            side.is_multiple_of(self.cell_size()),
            "--atlas {side} does not divide into this format's cells; use {}",
            side.next_multiple_of(self.cell_size())
        );
        ensure!(
            !self.whole_chain || self.texture != PageFormat::Png,
            "--whole-chain is for block formats, since a PNG holds no mips; give --texture, or leave it out"
        );
        Ok(())
    }

    /// Refuses buildings of these sizes if their probes would take too much memory.
    pub(crate) fn check_texel_count(&self, diagonals_m: &[f64]) -> Result<()> {
        let texels: f64 = diagonals_m.iter().map(|&diagonal_m| f64::from(self.min_density(diagonal_m)).powi(2)).sum();
        ensure!(
            texels <= MAX_TOTAL_TEXELS,
            "the buildings need about {:.0} million texels, over the limit of {:.0} million; lower --pixels, raise \
             --texel-size, or bake fewer at a time",
            texels / 1e6,
            MAX_TOTAL_TEXELS / 1e6
        );
        Ok(())
    }

    /// The grid of frames that replaces a proxy, with `--octahedral`.
    pub(crate) fn octahedral_grid(&self) -> Option<OctahedralGrid> {
        let dome = self.dome?;
        let default_frames = match dome {
            Dome::Sphere => DEFAULT_SPHERE_FRAMES,
            Dome::Hemisphere => DEFAULT_HEMISPHERE_FRAMES,
        };
        Some(OctahedralGrid { dome, frames_per_side: self.frames.unwrap_or(default_frames) })
    }

    /// The focal length: the pixels that one metre covers on screen, one metre from the eye.
    pub(crate) fn focal_length_pixels(&self) -> f64 {
        self.screen_height * 0.5 / libm::tan(self.fov_y.to_radians() * 0.5)
    }

    /// The size of `--pixel-error` at `--distance`, if a distance was given.
    pub(crate) fn max_error_m(&self) -> Option<f64> {
        self.distance_m.map(|distance_m| self.pixel_error * distance_m / self.focal_length_pixels())
    }

    /// The side in texels of the cells that the atlas is allocated in: one texel, or one block, of the smallest level.
    pub(crate) fn cell_size(&self) -> usize {
        let block_size = if self.texture == PageFormat::Png { 1 } else { BLOCK_SIZE };
        block_size << (self.levels - 1)
    }

    /// The texels between a chart and its cells' edge. A bilinear sample reaches half a texel of the smallest level.
    pub(crate) fn gutter(&self) -> f32 {
        let smallest_level_texel = (1 << (self.levels - 1)) as f32;
        (smallest_level_texel * 0.5).max(MIN_GUTTER_TEXELS)
    }

    /// The minimum texels along the diagonal of a building of this size.
    pub(crate) fn min_density(&self, diagonal_m: f64) -> f32 {
        let requested = self.texel_m.map_or(self.pixels as f64, |texel_m| diagonal_m / texel_m);
        requested.min(self.atlas as f64 * MAX_DENSITY_IN_PAGE_SIDES) as f32
    }
}

fn parse_positive_bytes(text: &str) -> Result<u64, String> {
    match values::bytes(text)? {
        0 => Err("expected a size above 0".to_owned()),
        bytes => Ok(bytes),
    }
}
