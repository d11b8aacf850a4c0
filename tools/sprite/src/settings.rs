//! The settings of a bake.

use bakehouse_command::values;
use clap::{Args, ValueEnum, value_parser};
use serde::Serialize;

/// How to cut a sheet.
#[derive(Args, Clone, Copy, Debug)]
pub struct Settings {
    /// The most corners of a polygon, 4 to 32
    // A triangle around the sprite may not fit in the cell.
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = values::count(4..=32))]
    pub corners: usize,
    /// A flipbook's cells across and down, such as 5x3, which are cut apart
    #[arg(long, value_name = "COLUMNSxROWS", default_value = "1x1", value_parser = values::cells)]
    pub cells: [usize; 2],
    /// Make one polygon that holds every frame
    #[arg(long)]
    pub all_frames: bool,
    /// Mip levels at which nothing is clipped, the first included, 1 to 15
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u32).range(1..=15))]
    pub levels: u32,
    /// More room around visible texels, in texels of level 0, for wide filters and block compression
    #[arg(long = "margin", value_name = "TEXELS", default_value_t = 0.0, value_parser = values::between(0.0, 16384.0))]
    pub margin_texels: f64,
    /// What makes a texel show [default: alpha, or color if the image is opaque]
    #[arg(long, value_name = "CHANNELS", ignore_case = true)]
    pub visible: Option<Visible>,
    /// Only texels of at least this value show, 0 to 1 [default: all above zero]
    #[arg(long, value_name = "ALPHA", value_parser = values::between_f32(0.0, 1.0))]
    pub cutoff: Option<f32>,
}

/// Which channels make a texel visible.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Visible {
    /// Its alpha, for blended sprites
    Alpha,
    /// Its brightest channel, for additive sprites
    Color,
    /// Alpha or colour, for premultiplied sprites
    Either,
}
