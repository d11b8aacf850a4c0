//! What an artist can choose.

use std::path::PathBuf;

use bakehouse_command::values;
use clap::Args;

/// What the surfaces sound like, and how finely the air is cut.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Sound")]
pub struct Settings {
    /// The surfaces file of bake-audio. Its surfaces may state `absorption`, `scattering` and `ambient`
    #[arg(long, value_name = "FILE")]
    pub(crate) surfaces: Option<PathBuf>,
    /// The share of energy that a reflection loses, for surfaces that state none
    #[arg(long, value_name = "SHARE", default_value_t = 0.2, value_parser = values::between_f32(0.0, 1.0))]
    pub(crate) absorption: f32,
    /// The share of the rest that leaves diffusely, for surfaces that state none
    #[arg(long, value_name = "SHARE", default_value_t = 1.0, value_parser = values::between_f32(0.0, 1.0))]
    pub(crate) scattering: f32,
    /// The distance between the columns in which the air is sampled; a narrower gap may join no zones
    #[arg(long, value_name = "METRES", default_value_t = 0.5, value_parser = values::between_f32(0.1, 4.0))]
    pub(crate) cell_size: f32,
    /// The distance over which one zone fades into the next
    #[arg(long, value_name = "METRES", default_value_t = 2.0, value_parser = values::between_f32(0.01, 100.0))]
    pub(crate) fade: f32,
    /// Rays for each room. Other zones get four times as many, since most leave for the sky
    #[arg(long, value_name = "N", default_value_t = 1024, value_parser = values::count(16..=1 << 22))]
    pub(crate) rays: usize,
    /// The distance between the ambient sounds on a surface, such as a river
    #[arg(long, value_name = "METRES", default_value_t = 15.0, value_parser = values::between_f32(1.0, 1e4))]
    pub(crate) ambient_spacing: f32,
}
