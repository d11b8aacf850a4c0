//! What the artist may choose, and what each role chooses for them.

use bakehouse_texture::filter::{Kernel, Layout};
use bakehouse_texture::{Depth, Image};
use clap::ValueEnum;
use serde::Serialize;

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
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// By default `Normal` for a normal map, `Hdr` for a float image, else `Color`.
    pub role: Option<Role>,
    /// Whether the format has too few channels for colour, so that the default role is `Data` in its place.
    pub holds_no_colour: bool,
    /// For every channel that has no other.
    pub filter: Option<Filter>,
    /// For alpha.
    pub alpha_filter: Option<Filter>,
    /// A level, and the filter for all channels from there down.
    pub filter_from: Vec<(usize, Filter)>,
    /// The most levels to make.
    pub levels: Option<usize>,
    /// The alpha test whose coverage is kept.
    pub cutoff: Option<f32>,
    /// Wrapping and flipbook cells.
    pub layout: Layout,
    /// Whether to leave the colour under clear texels as it is.
    pub keep_hidden_color: bool,
    /// Whether to multiply colour by alpha.
    pub premultiply: bool,
    /// Whether to turn a normal map's green round.
    pub flip_green: bool,
    /// Whether to store the bottom row first.
    pub flip_v: bool,
    /// Where the roughness is that takes up the normals' lost detail.
    pub roughness: Option<Channels>,
}

impl Role {
    pub(crate) fn of(image: &Image) -> Self {
        if image.depth() == Depth::F32 { Self::Hdr } else { Self::Color }
    }

    /// Whether the texture holds light, with alpha as opacity.
    pub(crate) fn is_light(self) -> bool {
        matches!(self, Self::Color | Self::Cutout | Self::Hdr)
    }

    /// None leaves the choice to each level.
    fn filter(self) -> Option<Filter> {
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
            Self::Nearest | Self::Histogram => None,
            Self::Box => Some(Kernel::Box),
            Self::Kaiser => Some(Kernel::Kaiser),
            Self::Lanczos => Some(Kernel::Lanczos),
        }
    }
}

impl Settings {
    /// The filters for colour and for alpha at a level. None is the default filter, which chooses for itself.
    pub(crate) fn filters(&self, role: Role, level: usize) -> [Option<Filter>; 2] {
        let colour = self.filter.or(role.filter());
        let switched = self.filter_from.iter().filter(|(first, _)| *first <= level).max_by_key(|(first, _)| *first);
        switched.map_or([colour, self.alpha_filter.or(colour)], |&(_, filter)| [Some(filter); 2])
    }

    pub(crate) fn cutoff(&self, role: Role) -> Option<f32> {
        self.cutoff.or((role == Role::Cutout).then_some(0.5))
    }
}
