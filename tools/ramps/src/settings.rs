//! The settings of the texture and of the fit.

use anyhow::{Result, bail};
use bakehouse_command::values;
use bakehouse_world::WorldOptions;
use clap::Args;

use crate::mapping::{MAX_COORDINATE_M, Mapping};

/// Bounds the time and memory of a fit.
const MAX_SIDE_TEXELS: f64 = 2048.0;
/// The range of `--white`, and the maximum of `--ambient`. It is far wider than any real light, and keeps the ratio of
/// two lights within a 32-bit float.
const MIN_WHITE_LUX: f64 = 1e-6;
const MAX_LUX: f64 = 1e12;

/// How the texture is made.
#[derive(Args, Clone, Debug)]
pub struct Settings {
    /// Texels along and across the set, 1 to 2048 each
    #[arg(long, value_name = "ALONGxACROSS", default_value = "256x64", value_parser = parse_texels)]
    pub texels: [usize; 2],
    /// The light that a white texel stands for [default: the brightest; for written ramps, at least 1]
    #[arg(long, value_name = "LUX", value_parser = values::between(MIN_WHITE_LUX, MAX_LUX))]
    pub white: Option<f64>,
}

/// Where light is gathered.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Fitting to models")]
pub struct FitSettings {
    /// Where the texture's centre line starts, in metres [default: around the set, the long way]
    #[arg(long, value_name = "X,Z", value_parser = values::pair, requires_all = ["to", "width"], allow_hyphen_values = true)]
    pub from: Option<[f64; 2]>,
    /// Where that line ends
    #[arg(long, value_name = "X,Z", value_parser = values::pair, requires = "from", allow_hyphen_values = true)]
    pub to: Option<[f64; 2]>,
    /// The texture's width across that line
    #[arg(long, value_name = "METRES", value_parser = values::positive, requires = "from")]
    pub width: Option<f64>,
    /// The world's Y between which particles fly, in metres [default: the 2 m above the floor]
    #[arg(long, value_name = "LOW,HIGH", value_parser = parse_height_range, allow_hyphen_values = true)]
    pub height_range: Option<[f64; 2]>,
    /// Linear light that reaches everywhere, in lux, in place of bounces and the sky [default: none]
    #[arg(long, value_name = "R,G,B", value_parser = parse_ambient)]
    pub ambient: Option<[f64; 3]>,
    /// Which of the models' nodes give light and cast shadows, and their axes and units.
    #[command(flatten)]
    pub world: WorldOptions,
}

impl FitSettings {
    /// The mapping from `--from`, `--to` and `--width`, if they were given.
    pub(crate) fn mapping(&self) -> Result<Option<Mapping>> {
        let line = self.from.zip(self.to).zip(self.width);
        line.map(|((from, to), width_m)| Mapping::new(from, to, width_m)).transpose()
    }

    /// Fails if any of these options was given. None of them applies to written ramps.
    pub fn expect_none(&self) -> Result<()> {
        let given = [
            ("--from", self.from.is_some()),
            ("--height-range", self.height_range.is_some()),
            ("--ambient", self.ambient.is_some()),
            ("--nodes", !self.world.selection.nodes.is_empty()),
            ("--ignore", !self.world.selection.ignore.is_empty()),
            ("--up", self.world.source.up.is_some()),
            ("--scale", self.world.source.scale.is_some()),
        ];
        match given.into_iter().find(|(_, is_given)| *is_given) {
            Some((option, _)) => bail!("{option} is for fitting to models; leave it out, and edit the file instead"),
            None => Ok(()),
        }
    }
}

fn parse_texels(text: &str) -> Result<[usize; 2], String> {
    let are_valid = |sides: &[f64; 2]| sides.iter().all(|side| side.fract() == 0.0 && *side <= MAX_SIDE_TEXELS);
    let sides = values::extent(text).ok().filter(are_valid).map(|sides| sides.map(|side| side as usize));
    sides.ok_or_else(|| format!("expected whole numbers from 1 to {MAX_SIDE_TEXELS}, as in 256x64"))
}

fn parse_height_range(text: &str) -> Result<[f64; 2], String> {
    let is_valid = |&[low, high]: &[f64; 2]| [-MAX_COORDINATE_M, low, high, MAX_COORDINATE_M].is_sorted();
    let heights = values::pair(text).ok().filter(is_valid);
    heights.ok_or_else(|| format!("expected LOW,HIGH within {MAX_COORDINATE_M} m of zero, as in 0,2"))
}

fn parse_ambient(text: &str) -> Result<[f64; 3], String> {
    let colour = values::point(text).ok().filter(|colour| colour.iter().all(|lux| (0.0..=MAX_LUX).contains(lux)));
    colour.ok_or_else(|| format!("expected red, green and blue from 0 to {MAX_LUX:e}, as in 2,3,5"))
}
