//! The options of `bake-mips`.

use std::path::PathBuf;

use bakehouse_command::{BakeOptions, Baker, values};
use bakehouse_mips::{Channels, Filter, Role, Settings};
use bakehouse_texture::filter::{Axis, Layout};
use bakehouse_geometry::{Wrap};
use bakehouse_texture::{Format, Quality};
use clap::{Args, Parser, ValueEnum, value_parser};

const EXAMPLES: &str = "Examples:
  bake-mips froth.png -o froth.ktx2 --format bc7 --preview froth-levels.png
  bake-mips textures/leaves -o baked/leaves --role cutout --format uastc --zstd";

/// Makes mip chains that keep a texture sharp, in every GPU format.
#[derive(Parser)]
#[command(name = "bake-mips", version, after_help = EXAMPLES)]
pub struct Options {
    /// An image; or several, or folders of them, in which case -o is a folder
    #[arg(required = true)]
    pub images: Vec<PathBuf>,
    #[command(flatten)]
    pub chain: ChainOptions,
    #[command(flatten)]
    pub extra: ExtraImages,
    #[command(flatten)]
    pub file: FileOptions,
    #[command(flatten)]
    pub shared: BakeOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Levels")]
pub struct ChainOptions {
    /// What the numbers mean [default: normal for a normal map; else data for bc4 and bc5, hdr for a float image, or color]
    #[arg(long, ignore_case = true)]
    role: Option<Role>,
    /// How levels are made [default: by role]
    #[arg(long, ignore_case = true)]
    filter: Option<Filter>,
    /// Another filter for alpha
    #[arg(long, value_name = "FILTER", ignore_case = true, hide_possible_values = true)]
    alpha_filter: Option<Filter>,
    /// The filter of all channels from a level down, such as 4=box; may be repeated
    #[arg(long, value_name = "LEVEL=FILTER", value_parser = level_and_filter)]
    filter_from: Vec<(usize, Filter)>,
    /// The most levels, the first included, 1 to 255 [default: down to 1 x 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..))]
    levels: Option<u8>,
    /// Keep the share of texels whose alpha is at least this, 0.01 to 0.99 [default: 0.5 for cutout]
    #[arg(long, value_name = "ALPHA", value_parser = values::between(0.01, 0.99))]
    cutoff: Option<f64>,
    /// What lies past the edges: clamp, repeat or mirror; U,V gives one for each axis
    #[arg(long, value_name = "MODE", default_value = "clamp", value_parser = wraps)]
    wrap: (Wrap, Wrap),
    /// A flipbook's cells across and down, such as 5x3, which are filtered apart
    #[arg(long, value_name = "COLUMNSxROWS", default_value = "1x1", value_parser = values::cells)]
    cells: [usize; 2],
    /// Leave the colour under clear texels as it is, rather than spread visible colour there
    #[arg(long)]
    keep_hidden_color: bool,
    /// Multiply colour by alpha, in linear light
    #[arg(long)]
    premultiply: bool,
    /// Turn a normal map's green round, between the OpenGL and DirectX conventions
    #[arg(long)]
    flip_green: bool,
    /// Store the bottom row first, for engines whose V runs upward, such as Unity
    #[arg(long)]
    flip_v: bool,
    /// The channel of roughness, which then rises as normals lose detail
    #[arg(long, value_name = "CHANNEL", ignore_case = true)]
    roughness: Option<Channels>,
}

#[derive(Args)]
#[command(next_help_heading = "Other images")]
pub struct ExtraImages {
    /// Take alpha from this image: its alpha if it has any, else its grey
    #[arg(long, value_name = "FILE")]
    pub alpha: Option<PathBuf>,
    /// The normals for --roughness, where the image is not itself the normal map
    #[arg(long, value_name = "FILE", requires = "roughness")]
    pub normal_map: Option<PathBuf>,
    /// A hand-made level, known by its size; may be repeated
    #[arg(long, value_name = "FILE")]
    pub level_image: Vec<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct FileOptions {
    /// How texels are stored [default: rgba8, or rgba16f for hdr]
    #[arg(long, ignore_case = true)]
    pub format: Option<Format>,
    /// How hard a block encoder works
    #[arg(long, default_value = "balanced", ignore_case = true)]
    pub quality: Quality,
    /// Shrink a KTX2 file with Zstandard, without loss
    #[arg(long)]
    pub zstd: bool,
    /// The kind of file; png writes NAME_0.png, NAME_1.png and so on [default: by -o; ktx2 for a folder]
    #[arg(long, ignore_case = true)]
    pub container: Option<Container>,
}

#[derive(Clone, Copy, Eq, PartialEq, ValueEnum)]
pub enum Container {
    Ktx2,
    Dds,
    Png,
}

impl Baker for Options {
    const OUTPUT_VERSION: u32 = bakehouse_mips::OUTPUT_VERSION;

    fn shared(&self) -> &BakeOptions {
        &self.shared
    }
}

impl Options {
    pub fn settings(&self) -> Settings {
        let chain = &self.chain;
        Settings {
            role: chain.role,
            holds_no_colour: matches!(self.file.format, Some(Format::Bc4 | Format::Bc5)),
            filter: chain.filter,
            alpha_filter: chain.alpha_filter,
            filter_from: chain.filter_from.clone(),
            levels: chain.levels.map(usize::from),
            cutoff: chain.cutoff.map(|cutoff| cutoff as f32),
            layout: Layout {
                x: Axis { cells: chain.cells[0], wrap: chain.wrap.0 },
                y: Axis { cells: chain.cells[1], wrap: chain.wrap.1 },
            },
            keep_hidden_color: chain.keep_hidden_color,
            premultiply: chain.premultiply,
            flip_green: chain.flip_green,
            flip_v: chain.flip_v,
            roughness: chain.roughness,
        }
    }
}

fn level_and_filter(text: &str) -> Result<(usize, Filter), String> {
    let (level, filter) = text.split_once('=').unwrap_or_default();
    let last = bakehouse_texture::MAX_SIDE.ilog2() as usize;
    let level = level.trim().parse().ok().filter(|level| (1..=last).contains(level));
    level.zip(Filter::from_str(filter.trim(), true).ok()).ok_or_else(|| {
        format!("expected a level from 1 to {last} and nearest, histogram, box, kaiser or lanczos, as in 4=box")
    })
}

fn wraps(text: &str) -> Result<(Wrap, Wrap), String> {
    let one = |name: &str| match name.trim().to_ascii_lowercase().as_str() {
        "clamp" => Ok(Wrap::Clamp),
        "repeat" => Ok(Wrap::Repeat),
        "mirror" => Ok(Wrap::Mirror),
        _ => Err("expected clamp, repeat or mirror, or two of them as in repeat,clamp".to_owned()),
    };
    let (across, down) = text.split_once(',').unwrap_or((text, text));
    Ok((one(across)?, one(down)?))
}
