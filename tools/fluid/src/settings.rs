//! The options of a bake, and the counts that follow from them.

use anyhow::{Result, ensure};
use bakehouse_command::{Engine, EngineOption, values};
use clap::Args;

use crate::gates::Gates;
use crate::projection::Coverage;

/// A root, and a grid of three by three with room to spare for seams.
const MIN_JOINTS: usize = 16;
const DEFAULT_PATCHES: usize = 3;
const DEFAULT_JOINTS: usize = 580;
/// Bevy draws no skin with more, and Unreal cuts one into chunks.
const MAX_8_BIT_JOINTS: usize = 256;
/// With its joint, each vertex takes about 4 kB while the file is put together.
pub const MAX_VERTICES: usize = 500_000;
/// One row of a vertex animation's textures.
const DEFAULT_TEXTURE_VERTICES: usize = 4096;
/// Enough for a splash that fills a third of the picture, at about 45 kB a frame.
const DEFAULT_SPLASH_TRIANGLES: usize = 1250;
/// In one frame's mesh.
const MAX_MESH_TRIANGLES: u64 = 1_000_000;
/// The fewest that close a body of water.
const MIN_REMESH_TRIANGLES: u64 = 4;
/// The options that need a sheet.
const SHEET_OPTIONS: [&str; 13] = [
    "splash",
    "patches",
    "max_joints",
    "vertices",
    "keep_paths",
    "heading",
    "tilt",
    "elongation",
    "tolerance",
    "normal_tolerance",
    "split_files",
    "foam_texture",
    "emitters",
];
/// The largest value of any option that is a length: that of the largest flood.
pub const MAX_LENGTH_M: f64 = 1e7;
/// Headings in `--help`.
const MESHES: &str = "A mesh for each frame";
const OUTPUT: &str = "Output";

/// How to bake. `None` leaves a choice to the baker.
#[derive(Args, Clone, Debug, PartialEq)]
#[command(next_help_heading = "Grid")]
pub struct Settings {
    /// Skins to cut the surface into, 1 to 1024 [default: 3; for Unreal and Bevy 7]
    #[arg(long, value_name = "N", value_parser = values::count(1..=1024))]
    pub(crate) patches: Option<usize>,
    /// Joints in one skin, its root included, 16 to 65535 [default: 580; for Unreal and Bevy 256]
    #[arg(long, value_name = "N", value_parser = values::count(MIN_JOINTS as u64..=u16::MAX.into()))]
    pub(crate) max_joints: Option<usize>,
    /// In all patches together, 15 to 500000; beyond the joints, they share them with four weights each [default: one a joint]
    #[arg(long, value_name = "N", value_parser = values::count(MIN_JOINTS as u64 - 1..=MAX_VERTICES as u64))]
    pub(crate) vertices: Option<usize>,
    /// Fit shared joints to each vertex's own path, all alike; by default vertices may slide, to fit what the camera sees
    #[arg(long, requires = "vertices", conflicts_with = "vertex_animation")]
    pub keep_paths: bool,
    /// The side that rays come from: 0 is +Z, 90 is +X [default: the best from the camera]
    #[arg(long, value_name = "DEGREES", value_parser = values::between_f32(-360.0, 360.0), allow_hyphen_values = true)]
    pub heading: Option<f32>,
    /// The rays' lean from straight down, 0 to 85 [default: the best from the camera]
    #[arg(long, value_name = "DEGREES", value_parser = values::between_f32(0.0, 85.0))]
    pub tilt: Option<f32>,
    /// A cell's length over its width, 0.05 to 20 [default: the best from the camera]
    #[arg(long, value_name = "RATIO", value_parser = values::between_f32(0.05, 20.0))]
    pub elongation: Option<f32>,
    /// Leave out separate drops smaller than this [default: 0, or with --splash 0 from the water's area]
    #[arg(long, value_name = "METRES", value_parser = values::between_f32(0.0, MAX_LENGTH_M))]
    pub spray_size: Option<f32>,
    /// The most triangles a frame for the jets, lips and drops that the skins cannot hold, 0 to 1000000; 0 leaves them out [default: 1250, or with --vertex-animation 0]
    #[arg(long, help_heading = MESHES, value_name = "TRIANGLES", value_parser = values::count(0..=MAX_MESH_TRIANGLES))]
    pub(crate) splash: Option<usize>,
    /// Put all the water in a mesh of this many triangles a frame, 4 to 1000000, and write no skins
    #[arg(long, help_heading = MESHES, value_name = "TRIANGLES", conflicts_with_all = SHEET_OPTIONS)]
    #[arg(value_parser = values::count(MIN_REMESH_TRIANGLES..=MAX_MESH_TRIANGLES))]
    pub(crate) remesh: Option<usize>,
    /// How far rounding and dropping keys may move a vertex [default: the flood's size over 6000]
    #[arg(long, help_heading = OUTPUT, value_name = "METRES", value_parser = values::between_f32(0.0, MAX_LENGTH_M))]
    pub tolerance: Option<f32>,
    /// How far rounding and dropping keys may turn a normal, 0 to 30
    #[arg(long, help_heading = OUTPUT, value_name = "DEGREES", default_value_t = 1.0, value_parser = values::between_f32(0.0, 30.0))]
    pub normal_tolerance: f32,
    /// Use EXT_meshopt_compression
    #[arg(long, help_heading = OUTPUT)]
    pub compress: bool,
    /// Write a file a patch: flood_1.glb, flood_2.glb and so on for -o flood.glb
    #[arg(long, help_heading = OUTPUT)]
    pub split_files: bool,
    /// Store a texture of foam and water depth for each vertex and frame
    #[arg(long, help_heading = OUTPUT)]
    pub foam_texture: bool,
    /// Store a texture of how the water flows through its UVs in each frame
    #[arg(long, help_heading = OUTPUT)]
    pub flow_map: bool,
    /// Write one still mesh and textures of its vertices, for a shader to play, in place of skins or of a mesh for each frame
    #[arg(long, help_heading = OUTPUT, conflicts_with_all = ["patches", "max_joints", "split_files", "foam_texture"])]
    pub vertex_animation: bool,
    /// Fade the end into the beginning over this long, and start the clip at zero
    #[arg(long = "loop", help_heading = OUTPUT, value_name = "SECONDS", value_parser = values::positive, conflicts_with = "emitters")]
    pub loop_seconds: Option<f64>,
    /// Add nodes that follow the wave's front, crests and impacts, 1 to 256; +Y is the spray's direction, and scale its strength
    #[arg(long, help_heading = OUTPUT, value_name = "N", value_parser = values::count(1..=256))]
    pub emitters: Option<usize>,
    /// Make --preview an animated PNG of the whole clip, with a checker texture, at twice the frame rate
    #[arg(long, help_heading = OUTPUT)]
    pub animate_preview: bool,
    #[command(flatten)]
    pub(crate) gates: Gates,
    #[command(flatten)]
    pub(crate) target: EngineOption,
}

impl Settings {
    /// Refuses what the engine could not load.
    pub(crate) fn check_engine(&self) -> Result<()> {
        let engine = self.target.engine;
        ensure!(
            !self.compress || !matches!(engine, Engine::Godot | Engine::Unreal | Engine::Bevy),
            "{engine} does not read EXT_meshopt_compression; leave out --compress"
        );
        ensure!(
            engine != Engine::Bevy || self.joints_per_skin() <= MAX_8_BIT_JOINTS,
            "Bevy takes at most {MAX_8_BIT_JOINTS} joints in a skin; lower --max-joints, and raise --patches or --vertices"
        );
        Ok(())
    }

    fn default_joints(&self) -> usize {
        if matches!(self.target.engine, Engine::Unreal | Engine::Bevy) { MAX_8_BIT_JOINTS } else { DEFAULT_JOINTS }
    }

    /// The most joints in one skin, with its root.
    pub(crate) fn joints_per_skin(&self) -> usize {
        self.max_joints.unwrap_or(self.default_joints())
    }

    /// The most triangles in a frame's own mesh; zero if there are no such meshes.
    pub(crate) fn mesh_triangles(&self) -> usize {
        // Textures are played by a shader, which knows nothing of an animation's nodes.
        let default_splash = if self.vertex_animation { 0 } else { DEFAULT_SPLASH_TRIANGLES };
        self.remesh.or(self.splash).unwrap_or(default_splash)
    }

    pub(crate) fn coverage(&self) -> Coverage {
        if self.mesh_triangles() > 0 { Coverage::Bulk } else { Coverage::Envelope }
    }

    /// How many patches the grid is cut into. A vertex animation is one mesh.
    pub(crate) fn patch_count(&self) -> usize {
        // An engine with smaller skins gets more of them, and so as many vertices.
        let default_patches = (DEFAULT_PATCHES * DEFAULT_JOINTS).div_ceil(self.default_joints());
        if self.vertex_animation { 1 } else { self.patches.unwrap_or(default_patches) }
    }

    /// The vertices in all patches together; `None` if the number of joints decides it.
    pub(crate) fn total_vertices(&self) -> Option<usize> {
        self.vertices.or(self.vertex_animation.then_some(DEFAULT_TEXTURE_VERTICES))
    }

    /// The most vertices in one patch. One joint of each skin is its root, and carries no vertex.
    pub(crate) fn vertices_per_patch(&self) -> usize {
        self.total_vertices()
            .map_or(self.joints_per_skin() - 1, |total| (total / self.patch_count()).max(MIN_JOINTS - 1))
    }

    /// Whether there are more vertices than joints, so that a skinning decomposition is needed.
    pub(crate) fn shares_joints(&self) -> bool {
        !self.vertex_animation && self.vertices_per_patch() >= self.joints_per_skin()
    }
}
