//! The options of `bake-streets`.

use std::path::PathBuf;

use bakehouse_city::{MAX_COORDINATE_M, MAX_EXTENT_M, Side};
use bakehouse_command::{SourceOptions, values};
use clap::{Args, ValueEnum};

/// No terrain is higher or lower.
pub const MAX_HEIGHT_M: f64 = 100_000.0;

/// How streets are laid out.
#[derive(Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct Settings {
    /// The side that traffic keeps to [default: as a map's roundabouts and dual carriageways show, or else right]
    #[arg(long, value_name = "SIDE", ignore_case = true)]
    pub drive_on: Option<DriveOn>,
    /// The steepest that a street follows a terrain before it is cut into it or banked up; 1 to 100
    #[arg(long = "max-grade", value_name = "PERCENT", default_value_t = 15.0, value_parser = values::between(1.0, 100.0))]
    pub max_grade_percent: f64,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum DriveOn {
    Right,
    Left,
}

impl From<DriveOn> for Side {
    fn from(side: DriveOn) -> Self {
        match side {
            DriveOn::Right => Self::Right,
            DriveOn::Left => Self::Left,
        }
    }
}

/// Where a plan comes from.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Plans", about = None, long_about = None)]
pub struct PlanOptions {
    /// GeoJSON, OpenStreetMap (.osm, .osm.gz, .pbf), SVG, a model's lines, or a map image. Later ones correct earlier ones
    #[arg(value_name = "PLAN", required = true)]
    pub files: Vec<PathBuf>,
    /// Where a plan in degrees touches the ground [default: the middle of the first]
    #[arg(long, value_name = "LONGITUDE,LATITUDE", value_parser = parse_origin, allow_hyphen_values = true)]
    pub origin: Option<[f64; 2]>,
    /// Axes and units
    #[command(flatten)]
    pub source: SourceOptions,
}

/// Where heights come from, for streets that have none.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Terrain", about = None, long_about = None)]
pub struct TerrainOptions {
    /// A model, or a height map: an image, or .raw, .r8, .r16 or .r32
    #[arg(long, value_name = "FILE")]
    pub terrain: Option<PathBuf>,
    /// The metres that a height map's black and white stand for [default: floats and signed integers are metres]
    #[arg(long, value_name = "LOW,HIGH", requires = "terrain", value_parser = within(values::pair, MAX_HEIGHT_M), allow_hyphen_values = true)]
    pub height_range: Option<[f64; 2]>,
    /// From a height map's first column to its last, and first row to last, in metres [default: the boundary's size]
    #[arg(long, value_name = "X,Z", requires = "terrain", value_parser = within(values::extent, 2.0 * MAX_EXTENT_M))]
    pub terrain_size: Option<[f64; 2]>,
    /// Where its first column and row are in the world, at height 0 [default: it is centred on the boundary]
    #[arg(long, value_name = "X,Y,Z", requires = "terrain_size", value_parser = within(values::point, MAX_COORDINATE_M), allow_hyphen_values = true)]
    pub terrain_origin: Option<[f64; 3]>,
    /// Between the heights that the layout keeps; 0.25 to 100 [default: 2, or more for a city over 4 km across]
    #[arg(long = "terrain-spacing", value_name = "METRES", requires = "terrain", value_parser = values::between(0.25, 100.0))]
    pub terrain_spacing_m: Option<f64>,
}

fn parse_origin(text: &str) -> Result<[f64; 2], String> {
    let origin =
        values::pair(text).ok().filter(|[longitude, latitude]| longitude.abs() <= 180.0 && latitude.abs() <= 90.0);
    origin
        .ok_or_else(|| "expected a longitude from -180 to 180 and a latitude from -90 to 90, as in 24.94,60.17".into())
}

fn within<const COUNT: usize>(
    parse: fn(&str) -> Result<[f64; COUNT], String>,
    max_m: f64,
) -> impl Fn(&str) -> Result<[f64; COUNT], String> + Clone {
    move |text| match parse(text)? {
        sizes_m if sizes_m.iter().all(|size_m| size_m.abs() <= max_m) => Ok(sizes_m),
        _ => Err(format!("expected no more than {max_m} metres")),
    }
}
