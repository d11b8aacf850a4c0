//! The settings of a bake, and the values that follow from them.

use anyhow::{Result, bail, ensure};
use bakehouse_command::{Engine, EngineOption, values};
use bakehouse_texture::Quality;
use clap::{ArgAction, Args, ValueEnum};

use crate::octahedral::{Dome, OctahedralGrid};
use crate::screen::{Screen, density_for};

/// The triangles of a box.
pub const MIN_TRIANGLES: usize = 12;
/// The upper limit of `--triangles`, which also holds for a given proxy.
pub const MAX_TRIANGLES: usize = 20_000;
pub const DEFAULT_TRIANGLES: usize = 300;
/// With `--distance`, the error sets the count, and this only bounds it.
const DEFAULT_TRIANGLES_WITH_DISTANCE: usize = 2400;
const MAX_LODS: usize = 8;
/// Without `--pixels`, pages are added until buildings of the default triangle count have this density.
pub const DEFAULT_PIXELS: f32 = 128.0;
/// The most texels along a diagonal that `--distance` asks for.
const MAX_DISTANCE_DENSITY: f32 = 1024.0;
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
    /// The most triangles for each building, 12 to 20000; several, such as 1200,300,60, make a chain of levels of detail [default: 300; with --distance 2400; with a proxy, its own count]
    #[arg(long, value_name = "N", action = ArgAction::Set, value_delimiter = ',', value_parser = values::count(MIN_TRIANGLES as u64..=MAX_TRIANGLES as u64))]
    pub triangles: Vec<usize>,
    /// Give each building the fewest triangles that keep within --pixel-error from this far, 0.01 to 1000000; several, such as 80,200,600, make a chain
    #[arg(long = "distance", value_name = "METRES", action = ArgAction::Set, value_delimiter = ',', value_parser = values::between(0.01, 1e6))]
    pub distances_m: Vec<f64>,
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
    #[arg(long = "octahedral", value_name = "DOME", conflicts_with_all = ["triangles", "distances_m", "proxy", "proxy_nodes", "important", "important_color"])]
    pub dome: Option<Dome>,
    /// Pictures along each side of the octahedral grid, 4 to 32 [default: 8 for a hemisphere, 12 for a sphere]
    #[arg(long, value_name = "N", requires = "dome", value_parser = values::count(4..=32))]
    pub frames: Option<usize>,
    /// The longest side of a page, 64 to 8192; pages are only as large as the switch distances need
    #[arg(long, help_heading = ATLAS_HEADING, value_name = "TEXELS", default_value_t = 2048, value_parser = values::count(64..=8192))]
    pub atlas: usize,
    /// How pages are stored
    #[arg(long, help_heading = ATLAS_HEADING, value_name = "FORMAT", default_value = "png", ignore_case = true)]
    pub texture: PageFormat,
    /// How long a block encoder searches
    #[arg(long, help_heading = ATLAS_HEADING, default_value = "balanced", ignore_case = true)]
    pub quality: Quality,
    /// The fewest texels along a building's diagonal, 8 to 4096 [default: 128; fewer under 300 triangles; with --distance, what that needs]
    #[arg(long, help_heading = ATLAS_HEADING, value_name = "N", value_parser = values::count(8..=4096))]
    pub pixels: Option<usize>,
    /// The largest texel, 0.0001 to 1000, in place of --pixels, so that small buildings get fewer than large ones
    #[arg(long = "texel-size", help_heading = ATLAS_HEADING, value_name = "METRES", conflicts_with = "pixels", value_parser = values::between(1e-4, 1000.0))]
    pub texel_m: Option<f64>,
    /// Mip levels that charts are kept apart for, and that block formats hold, 1 to 5; each doubles the gutters
    #[arg(long, help_heading = ATLAS_HEADING, value_name = "N", default_value_t = 3, value_parser = values::count(1..=5))]
    pub levels: usize,
    /// Store every level of a block format, as --engine godot does; those past --levels may mix charts
    #[arg(long, help_heading = ATLAS_HEADING)]
    pub whole_chain: bool,
    /// Find the best density at which all files together fit, such as 4MiB
    #[arg(long, help_heading = ATLAS_HEADING, value_name = "SIZE", value_parser = parse_positive_bytes)]
    pub max_bytes: Option<u64>,
    #[command(flatten)]
    pub(crate) target: EngineOption,
}

/// What one level of detail is asked to be.
pub struct LodGoal {
    pub max_triangles: usize,
    pub distance_m: Option<f64>,
    /// Whether the count is only a limit on the artist's own proxy.
    keeps_given_proxy: bool,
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

impl LodGoal {
    /// The count that sets how closely the source is looked at.
    pub fn generated_triangles(&self) -> usize {
        if self.keeps_given_proxy { DEFAULT_TRIANGLES } else { self.max_triangles }
    }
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
        self.check_engine()?;
        let counts = [self.triangles.len(), self.distances_m.len()];
        ensure!(
            self.lod_count() <= MAX_LODS,
            "a chain has at most {MAX_LODS} levels; give fewer --triangles or --distance"
        );
        ensure!(
            counts.iter().all(|&count| count <= 1 || count == self.lod_count()),
            "--triangles has {} levels and --distance has {}; give as many of each, or one for all",
            counts[0],
            counts[1]
        );
        ensure!(
            self.triangles.is_sorted_by(|a, b| a > b),
            "--triangles must fall from level to level, as in 1200,300,60"
        );
        ensure!(
            self.distances_m.is_sorted_by(|a, b| a < b),
            "--distance must rise from level to level, as in 80,200,600"
        );
        Ok(())
    }

    /// Refuses pages that the engine could not load.
    fn check_engine(&self) -> Result<()> {
        let engine = self.target.engine;
        let (fault, way_out) = match (engine, self.texture) {
            (Engine::Unreal | Engine::Bevy, PageFormat::Uastc) => ("does not read KHR_texture_basisu", "png"),
            (Engine::Unreal, PageFormat::Bc1 | PageFormat::Bc7 | PageFormat::Astc) => {
                ("compresses textures itself", "png")
            }
            (Engine::Godot, PageFormat::Astc) => ("cannot load ASTC of most sizes on a desktop", "png or uastc"),
            (Engine::Unity, PageFormat::Bc7 | PageFormat::Astc) => {
                ("would load these pages upside down", "png, uastc or bc1")
            }
            (Engine::Web, PageFormat::Bc1 | PageFormat::Bc7) => ("does not load these pages from DDS", "png or uastc"),
            _ => return Ok(()),
        };
        bail!("{engine} {fault}; give --texture {way_out}")
    }

    pub(crate) fn is_for_godot(&self) -> bool {
        self.target.engine == Engine::Godot
    }

    fn lod_count(&self) -> usize {
        self.triangles.len().max(self.distances_m.len()).max(1)
    }

    /// The levels of a building, from the finest.
    pub(crate) fn lod_goals(&self, has_given_proxy: bool) -> Vec<LodGoal> {
        let goal = |level: usize| {
            let triangles = self.triangles.get(level).or(self.triangles.first()).copied();
            let distance_m = self.distances_m.get(level).or(self.distances_m.first()).copied();
            let keeps_given_proxy = has_given_proxy && triangles.is_none() && distance_m.is_none();
            let default_triangles = match distance_m {
                _ if keeps_given_proxy => MAX_TRIANGLES,
                Some(_) => DEFAULT_TRIANGLES_WITH_DISTANCE,
                None => DEFAULT_TRIANGLES,
            };
            LodGoal { max_triangles: triangles.unwrap_or(default_triangles), distance_m, keeps_given_proxy }
        };
        (0..self.lod_count()).map(goal).collect()
    }

    /// Refuses buildings of these sizes if their probes would take too much memory.
    pub(crate) fn check_texel_count(&self, diagonals_m: &[f64]) -> Result<()> {
        let texels_of = |&diagonal_m: &f64| {
            let error =
                |distance_m: &f64| distance_m / diagonal_m * self.pixel_error / self.screen().focal_length_pixels;
            let for_distance =
                self.distances_m.first().map(|distance_m| self.limit_density(density_for(error(distance_m) as f32)));
            let densities = [self.given_density(diagonal_m), for_distance].into_iter().flatten();
            f64::from(densities.reduce(f32::max).unwrap_or(DEFAULT_PIXELS)).powi(2)
        };
        let texels: f64 = diagonals_m.iter().map(texels_of).sum();
        ensure!(
            texels <= MAX_TOTAL_TEXELS,
            "the buildings need about {:.0} million texels, over the limit of {:.0} million; lower --pixels, raise \
             --texel-size or --distance, or bake fewer at a time",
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

    pub(crate) fn screen(&self) -> Screen {
        let focal_length_pixels = self.screen_height * 0.5 / libm::tan(self.fov_y.to_radians() * 0.5);
        Screen { focal_length_pixels, pixel_error: self.pixel_error }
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

    /// The texels along the diagonal that `--pixels` or `--texel-size` asks for, on a building of this size.
    pub(crate) fn given_density(&self, diagonal_m: f64) -> Option<f32> {
        let given = self.texel_m.map(|texel_m| diagonal_m / texel_m).or(self.pixels.map(|pixels| pixels as f64))?;
        Some(given.min(self.atlas as f64 * MAX_DENSITY_IN_PAGE_SIDES) as f32)
    }

    /// Bounds the density that a distance asks for.
    pub(crate) fn limit_density(&self, density: f32) -> f32 {
        density.min(MAX_DISTANCE_DENSITY).min((self.atlas as f64 * MAX_DENSITY_IN_PAGE_SIDES) as f32)
    }
}

fn parse_positive_bytes(text: &str) -> Result<u64, String> {
    match values::bytes(text)? {
        0 => Err("expected a size above 0".to_owned()),
        bytes => Ok(bytes),
    }
}
