//! The options of `bake-buildings`.

use clap::{Args, ValueEnum};

/// How the city is built.
#[derive(Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct Settings {
    /// Which blocks are cut into lots
    #[arg(long, value_name = "BLOCKS", default_value = "auto", ignore_case = true)]
    pub lots: LotBlocks,
    /// Write modules with EXT_mesh_gpu_instancing, and not as a node each
    #[arg(long)]
    pub instancing: bool,
    /// Another number gives other lots, heights and styles
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, ValueEnum)]
pub enum LotBlocks {
    /// All but roundabouts' islands, and those that the plan's own footprints already line
    Auto,
    /// Also those, wherever there is room
    All,
    /// Only the plan's footprints are built
    None,
}
