//! The options of `bake-sectors`.

use std::path::PathBuf;

use bakehouse_command::values;
use bakehouse_world::WorldOptions;
use clap::Args;

/// Which models are the level, and how it is cut.
#[derive(Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct Settings {
    /// The level, in one model or several: glTF, GLB, FBX, OBJ or PLY
    #[arg(value_name = "LEVEL", required = true)]
    pub models: Vec<PathBuf>,
    /// The side of a sector, counted from the world's origin; 8 to 10000
    #[arg(long, value_name = "METRES", default_value_t = 256.0, value_parser = values::between(8.0, 1e4))]
    pub sector_size: f64,
    /// How much of its surroundings a sector is baked with; 0 to 1000
    #[arg(long, value_name = "METRES", default_value_t = 32.0, value_parser = values::between(0.0, 1e3))]
    pub margin: f64,
    /// The choice of nodes, and the models' axes and units.
    #[command(flatten)]
    pub world: WorldOptions,
}
