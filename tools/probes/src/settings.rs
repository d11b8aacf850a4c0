//! What an artist can choose.

use std::path::PathBuf;

use bakehouse_command::values;
use clap::{Args, ValueHint};

/// Where probes go, and how they are lit.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Probes")]
pub struct Settings {
    /// The distance between probes near geometry; in the open it is up to 8 times this
    #[arg(long, value_name = "METRES", default_value_t = 2.0, value_parser = values::between_f32(0.1, 100.0))]
    pub(crate) spacing: f32,
    /// How far over each floor the air is covered at that spacing
    #[arg(long, value_name = "METRES", default_value_t = 3.0, value_parser = values::between_f32(0.5, 1000.0))]
    pub(crate) cover_height: f32,
    /// The radiance of an even sky, in linear colour; or a panorama, such as sky.hdr or sky.exr [default: 1,1,1]
    #[arg(long, value_name = "R,G,B|FILE", value_hint = ValueHint::FilePath, allow_hyphen_values = true)]
    pub(crate) sky: Option<PathBuf>,
    /// A probe gets more paths until its standard error is this share of its light; indoors, half that
    #[arg(long, value_name = "SHARE", default_value_t = 0.07, value_parser = values::between_f32(0.0, 1.0))]
    pub(crate) max_noise: f32,
    /// The most paths for one probe, rounded up to a multiple of 64
    #[arg(long, value_name = "N", default_value_t = 4096, value_parser = values::count(1..=1 << 24))]
    pub(crate) max_paths: usize,
    /// How far a reflection probe serves what it can see
    #[arg(long, value_name = "METRES", default_value_t = 24.0, value_parser = values::between_f32(1.0, 1000.0))]
    pub(crate) reflection_reach: f32,
}
