//! The options of a chain, and each role's defaults.

use bakehouse_command::values;
use bakehouse_geometry::Wrap;
use bakehouse_texture::filter::{Axis, Kernel, Layout};
use clap::{Args, ValueEnum};
use serde::Serialize;

use crate::resize::Resize;

/// The alpha test of `cutout`, and of the report's coverage, where `--cutoff` is not given. It is glTF's default.
pub(crate) const DEFAULT_CUTOFF: f32 = 0.5;

/// What a texture's numbers mean.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// sRGB, and alpha is opacity; filter: nearest where it keeps the histogram
    #[value(alias = "colour")]
    Color,
    /// As color, and keeps alpha-test coverage; filter: kaiser
    Cutout,
    /// Linear, renormalised; filter: box
    Normal,
    /// Four channels of plain numbers; filter: as for color
    Data,
    /// Linear and unclamped; filter: box
    Hdr,
}

/// How a level is made.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Filter {
    /// The source texel at the centre: keeps contrast, and may shimmer
    Nearest,
    /// The source's values, placed by their average: keeps contrast, with less shimmer
    Histogram,
    /// The greatest value under the texel: keeps every sparse dot, such as sparkles and stars
    Max,
    /// The plain average
    Box,
    /// A sharper average
    Kaiser,
    /// The sharpest average
    Lanczos,
}

/// Where a texture keeps roughness.
#[derive(Clone, Copy, Debug, Eq, PartialEq, ValueEnum)]
pub enum Channels {
    /// Red
    R,
    /// Green, as in glTF
    G,
    /// Blue
    B,
    /// Alpha
    A,
    /// A grey image
    Rgb,
}

/// How to make a chain. `None` leaves a choice to the role.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Levels")]
pub struct Settings {
    /// What the numbers mean [default: normal for a normal map; else data for bc4, bc5 and packed images, hdr for a float image, data for a file tagged as linear, or color]
    #[arg(long, ignore_case = true)]
    pub role: Option<Role>,
    /// How levels are made [default: by role]
    #[arg(long, ignore_case = true)]
    pub filter: Option<Filter>,
    /// Another filter for alpha
    #[arg(long, value_name = "FILTER", ignore_case = true, hide_possible_values = true)]
    pub alpha_filter: Option<Filter>,
    /// The filter of all channels from a level down, such as 4=box; may be repeated
    #[arg(long, value_name = "LEVEL=FILTER", value_parser = parse_level_and_filter)]
    pub filter_from: Vec<(usize, Filter)>,
    /// The most levels, the first included, 1 to 255 [default: down to 1 x 1]
    #[arg(long, value_name = "N", value_parser = values::count(1..=255))]
    pub levels: Option<usize>,
    /// Keep the share of texels whose alpha is at least this, 0.01 to 0.99 [default: 0.5 for cutout]
    #[arg(long, value_name = "ALPHA", value_parser = values::between_f32(0.01, 0.99))]
    pub cutoff: Option<f32>,
    /// What lies past the edges: clamp, repeat or mirror; U,V gives one for each axis
    #[arg(long, value_name = "MODE", default_value = "clamp", value_parser = parse_wrap_modes)]
    pub wrap: (Wrap, Wrap),
    /// A flipbook's cells across and down, such as 5x3, which are filtered apart
    #[arg(long, value_name = "COLUMNSxROWS", default_value = "1x1", value_parser = values::cells)]
    pub cells: [usize; 2],
    /// Leave the colour under clear texels as it is, rather than spread visible colour there
    #[arg(long)]
    pub keep_hidden_color: bool,
    /// Multiply colour by alpha, in linear light
    #[arg(long)]
    pub premultiply: bool,
    /// Turn a normal map's green round, between the OpenGL and DirectX conventions
    #[arg(long)]
    pub flip_green: bool,
    /// Store the bottom row first, for engines whose V runs upward
    #[arg(long)]
    pub flip_v: bool,
    /// The channel of roughness, which then rises as normals lose detail
    #[arg(long, value_name = "CHANNEL", ignore_case = true)]
    pub roughness: Option<Channels>,
    /// The size of level 0.
    #[command(flatten)]
    pub resize: Resize,
}

impl Role {
    /// Whether the texture holds colour, with alpha as opacity.
    pub(crate) fn is_colour(self) -> bool {
        matches!(self, Self::Color | Self::Cutout | Self::Hdr)
    }

    /// `None` stands for the default filter, which is chosen level by level.
    fn preferred_filter(self) -> Option<Filter> {
        match self {
            Self::Color | Self::Data => None,
            Self::Cutout => Some(Filter::Kaiser),
            Self::Normal | Self::Hdr => Some(Filter::Box),
        }
    }
}

impl Filter {
    pub(crate) fn kernel(self) -> Option<Kernel> {
        match self {
            Self::Nearest | Self::Histogram | Self::Max => None,
            Self::Box => Some(Kernel::Box),
            Self::Kaiser => Some(Kernel::Kaiser),
            Self::Lanczos => Some(Kernel::Lanczos),
        }
    }
}

impl Settings {
    /// Wrapping and flipbook cells.
    pub(crate) fn layout(&self) -> Layout {
        Layout {
            x: Axis { cells: self.cells[0], wrap: self.wrap.0 },
            y: Axis { cells: self.cells[1], wrap: self.wrap.1 },
        }
    }

    /// The filters for colour and for alpha at a level. `None` stands for the default filter.
    pub(crate) fn filters(&self, role: Role, level: usize) -> [Option<Filter>; 2] {
        let colour = self.filter.or(role.preferred_filter());
        let switched = self.filter_from.iter().filter(|(first, _)| *first <= level).max_by_key(|(first, _)| *first);
        switched.map_or([colour, self.alpha_filter.or(colour)], |&(_, filter)| [Some(filter); 2])
    }

    pub(crate) fn cutoff(&self, role: Role) -> Option<f32> {
        self.cutoff.or((role == Role::Cutout).then_some(DEFAULT_CUTOFF))
    }
}

fn parse_level_and_filter(text: &str) -> Result<(usize, Filter), String> {
    let (level, filter) = text.split_once('=').unwrap_or_default();
    let max_level = bakehouse_texture::MAX_SIDE.ilog2() as usize;
    let level = level.trim().parse().ok().filter(|level| (1..=max_level).contains(level));
    level.zip(Filter::from_str(filter.trim(), true).ok()).ok_or_else(|| {
        format!(
            "expected a level from 1 to {max_level} and nearest, histogram, max, box, kaiser or lanczos, as in 4=box"
        )
    })
}

fn parse_wrap_modes(text: &str) -> Result<(Wrap, Wrap), String> {
    let parse_mode = |name: &str| match name.trim().to_ascii_lowercase().as_str() {
        "clamp" => Ok(Wrap::Clamp),
        "repeat" => Ok(Wrap::Repeat),
        "mirror" => Ok(Wrap::Mirror),
        _ => Err("expected clamp, repeat or mirror, or two of them as in repeat,clamp".to_owned()),
    };
    let (across, down) = text.split_once(',').unwrap_or((text, text));
    Ok((parse_mode(across)?, parse_mode(down)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_wrap_mode_holds_for_both_axes() {
        assert_eq!(parse_wrap_modes("Repeat"), Ok((Wrap::Repeat, Wrap::Repeat)));
        assert_eq!(parse_wrap_modes("mirror, clamp"), Ok((Wrap::Mirror, Wrap::Clamp)));
        assert!(parse_wrap_modes("border").is_err());
    }

    #[test]
    fn the_latest_switch_of_filter_holds_for_all_channels() {
        let filter_from = ["4=box", "2 = Lanczos"].map(|text| parse_level_and_filter(text).unwrap()).to_vec();
        let settings = Settings { filter_from, alpha_filter: Some(Filter::Nearest), ..bakehouse_command::defaults() };
        assert_eq!(settings.filters(Role::Cutout, 1), [Some(Filter::Kaiser), Some(Filter::Nearest)]);
        assert_eq!(
            [3, 5].map(|level| settings.filters(Role::Cutout, level)),
            [[Some(Filter::Lanczos); 2], [Some(Filter::Box); 2]]
        );
        assert!(parse_level_and_filter("0=box").is_err());
    }
}
