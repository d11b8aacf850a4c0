//! The options of `bake-ground`.

use bakehouse_command::values;
use clap::{Args, ValueEnum};

/// How the ground is meshed.
#[derive(Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct Settings {
    /// The side of a tile, counted from the world's origin; 4 to 100000
    #[arg(long = "tile-size", value_name = "METRES", default_value_t = 128.0, value_parser = values::between(4.0, 1e5))]
    pub tile_m: f64,
    /// How far roads may lie from the layout's heights; sidewalks may twice as far, and blocks five times; 0.002 to 1
    #[arg(long = "tolerance", value_name = "METRES", default_value_t = 0.015, value_parser = values::between(0.002, 1.0))]
    pub tolerance_m: f64,
    /// What a junction's texture follows
    #[arg(long, value_name = "AXES", default_value = "world", ignore_case = true)]
    pub junction_uvs: JunctionUvs,
    /// Puddles in the gutters for each 100 m of road; 0 to 20
    #[arg(long, value_name = "N", default_value_t = 1.0, value_parser = values::between(0.0, 20.0))]
    pub puddles: f64,
    /// Another number gives other puddles, and slices in another order
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, ValueEnum)]
pub enum JunctionUvs {
    /// X and Z
    World,
    /// The dominant street through it
    Street,
}
