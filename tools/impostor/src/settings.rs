//! What a bake is asked for.

use anyhow::{Result, ensure};
use bakehouse_command::values;
use bakehouse_texture::Quality;
use clap::{Args, ValueEnum};
use serde::Serialize;

/// Pictures along each side of an octahedral grid.
const DEFAULT_SPHERE_FRAMES: usize = 12;
const DEFAULT_HEMISPHERE_FRAMES: usize = 8;
const ATLAS: &str = "Atlas";

/// How impostors are shaped and stored.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Shape")]
pub struct Settings {
    /// The most for each building, 12 to 20000 [default: 300; with --distance 2400; with a proxy, what it has]
    #[arg(long, value_name = "N", value_parser = values::count(12..=Settings::MOST_TRIANGLES as u64))]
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
    #[arg(long, help_heading = ATLAS, value_name = "TEXELS", default_value_t = 2048, value_parser = values::count(64..=8192))]
    pub atlas: usize,
    /// How pages are stored
    #[arg(long, help_heading = ATLAS, value_name = "FORMAT", default_value = "png", ignore_case = true)]
    pub texture: TextureKind,
    /// How long a block encoder searches
    #[arg(long, help_heading = ATLAS, default_value = "balanced", ignore_case = true)]
    pub quality: Quality,
    /// The fewest texels along a building's diagonal, 8 to 4096; pages are added until each has them, then filled
    #[arg(long, help_heading = ATLAS, value_name = "N", default_value_t = 128, value_parser = values::count(8..=4096))]
    pub pixels: usize,
    /// The largest texel, 0.0001 to 1000, in place of --pixels, so that small buildings get fewer than large ones
    #[arg(long = "texel-size", help_heading = ATLAS, value_name = "METRES", conflicts_with = "pixels", value_parser = values::between(1e-4, 1000.0))]
    pub texel_m: Option<f64>,
    /// Mip levels that charts are kept apart for, and that block formats hold, 1 to 5; each doubles the gutters
    #[arg(long, help_heading = ATLAS, value_name = "N", default_value_t = 3, value_parser = values::count(1..=5))]
    pub levels: usize,
    /// Store every level of a block format, as Godot requires; those past --levels may mix charts
    #[arg(long, help_heading = ATLAS)]
    pub whole_chain: bool,
    /// Find the best density at which all files together fit, such as 4MiB
    #[arg(long, help_heading = ATLAS, value_name = "SIZE", value_parser = some_bytes)]
    pub max_bytes: Option<u64>,
}

/// How pages are stored.
#[derive(Clone, Copy, Debug, Eq, PartialEq, ValueEnum)]
pub enum TextureKind {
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

/// A grid of pictures from all round.
#[derive(Clone, Copy, Debug)]
pub struct Octahedral {
    /// Where they are taken from.
    pub dome: Dome,
    /// Pictures along each side of the grid.
    pub frames: usize,
}

/// The directions that an octahedral impostor can be seen from.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Dome {
    /// All
    Sphere,
    /// The horizon and above, which has twice the pictures to the degree
    Hemisphere,
}

impl Settings {
    /// The most triangles that a proxy can have.
    pub const MOST_TRIANGLES: usize = 20_000;
    /// What a building gets unless something says otherwise.
    pub(crate) const USUAL_TRIANGLES: usize = 300;

    /// Refuses settings that do not go together.
    pub(crate) fn check(&self) -> Result<()> {
        let side = self.atlas;
        ensure!(
            side.is_multiple_of(self.cell()),
            "--atlas {side} does not divide into this format's cells; use {}",
            side.next_multiple_of(self.cell())
        );
        ensure!(
            !self.whole_chain || self.texture != TextureKind::Png,
            "--whole-chain is for block formats, since a PNG holds no mips; give --texture, or leave it out"
        );
        Ok(())
    }

    /// The grid of pictures that takes the place of a proxy, if one was asked for.
    pub(crate) fn octahedral(&self) -> Option<Octahedral> {
        let default_frames =
            |dome| if dome == Dome::Sphere { DEFAULT_SPHERE_FRAMES } else { DEFAULT_HEMISPHERE_FRAMES };
        self.dome.map(|dome| Octahedral { dome, frames: self.frames.unwrap_or(default_frames(dome)) })
    }

    /// The screen's pixels to a metre, one metre from the eye.
    pub(crate) fn focal_pixels(&self) -> f64 {
        self.screen_height * 0.5 / libm::tan(self.fov_y.to_radians() * 0.5)
    }

    /// The side of the squares that charts are made of: one texel, or one block, of the smallest level.
    pub(crate) fn cell(&self) -> usize {
        (if self.texture == TextureKind::Png { 1 } else { 4 }) << (self.levels - 1)
    }

    /// Texels between a chart and its cells' edge: the reach of a bilinear sample at the smallest level.
    pub(crate) fn gutter(&self) -> f32 {
        ((1 << self.levels) as f32 / 4.0).max(1.0)
    }

    /// The fewest texels along the diagonal of a building that is this large.
    pub(crate) fn density(&self, diagonal_m: f64) -> f32 {
        self.texel_m.map_or(self.pixels as f64, |texel| diagonal_m / texel).min(self.atlas as f64 * 2.0) as f32
    }

    /// A first look at every chart is kept until all are packed, and takes about 8 bytes for each of these texels.
    pub(crate) fn check_texels(&self, diagonals_m: &[f64]) -> Result<()> {
        const MOST_TEXELS: f64 = 250e6;
        let texels: f64 = diagonals_m.iter().map(|&diagonal| f64::from(self.density(diagonal)).powi(2)).sum();
        ensure!(
            texels <= MOST_TEXELS,
            "the buildings ask for about {:.0} million texels, over the limit of {:.0} million; lower --pixels, raise \
             --texel-size, or bake fewer at a time",
            texels / 1e6,
            MOST_TEXELS / 1e6
        );
        Ok(())
    }
}

fn some_bytes(text: &str) -> Result<u64, String> {
    Some(values::bytes(text)?).filter(|&bytes| bytes > 0).ok_or_else(|| "expected a size above 0".to_owned())
}
