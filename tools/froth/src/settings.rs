//! What an artist can choose.

use anyhow::{Result, ensure};
use bakehouse_command::values;
use clap::Args;

const MAX_FRAMES: usize = 64;
const MIN_CELL_TEXELS: usize = 32;
/// The least room for each sparkle, in texels.
const MIN_TEXELS_PER_SPARKLE: usize = 16;

/// The size and look of the textures.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Froth")]
pub struct Settings {
    /// Another seed gives another set, also of a photograph
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub(crate) seed: u32,
    /// The flipbook's variations, up to 64
    #[arg(long, value_name = "COLUMNSxROWS", default_value = "2x2", value_parser = values::cells)]
    pub(crate) cells: [usize; 2],
    /// The side of each variation, 32 to 1024
    #[arg(long, value_name = "TEXELS", default_value_t = 256, value_parser = values::count(MIN_CELL_TEXELS as u64..=1024))]
    pub(crate) cell_texels: usize,
    /// From 0 for thin lace to 1 for a solid puff
    #[arg(long, value_name = "SHARE", default_value_t = 0.5, value_parser = values::between_f32(0.0, 1.0))]
    pub(crate) density: f32,
    /// From 0 for a round outline to 1 for a torn one
    #[arg(long, value_name = "SHARE", default_value_t = 0.6, value_parser = values::between_f32(0.0, 1.0))]
    pub(crate) ragged: f32,
    /// The side of the three textures that tile, 32 to 1024
    #[arg(long, value_name = "TEXELS", default_value_t = 128, value_parser = values::count(32..=1024))]
    pub(crate) tile_texels: usize,
    /// The dots in a tile of sparkles, 1 to 1024. Fewer stay apart on a smaller particle
    #[arg(long, value_name = "N", default_value_t = 24, value_parser = values::count(1..=1024))]
    pub(crate) sparkles: usize,
}

impl Settings {
    pub(crate) fn frames(&self) -> usize {
        self.cells[0] * self.cells[1]
    }

    pub(crate) fn check(&self) -> Result<()> {
        ensure!(self.frames() <= MAX_FRAMES, "{} variations are more than {MAX_FRAMES}; lower --cells", self.frames());
        let longer_side = self.cells[0].max(self.cells[1]) * self.cell_texels;
        ensure!(
            longer_side <= bakehouse_texture::MAX_SIDE,
            "the flipbook would be {longer_side} texels long; lower --cell-texels or --cells"
        );
        ensure!(
            self.sparkles * MIN_TEXELS_PER_SPARKLE <= self.tile_texels.pow(2),
            "{} sparkles would touch in a tile of {} texels a side; lower --sparkles or raise --tile-texels",
            self.sparkles,
            self.tile_texels
        );
        Ok(())
    }
}
