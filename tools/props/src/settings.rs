//! The options of `bake-props`.

use clap::Args;

/// How props are placed and written.
#[derive(Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct Settings {
    /// Write props with EXT_mesh_gpu_instancing, and not as a node each
    #[arg(long)]
    pub instancing: bool,
    /// Another number gives another scatter, other models and other encounters
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}
