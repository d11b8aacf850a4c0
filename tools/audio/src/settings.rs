//! The settings of the meshes.

use bakehouse_command::values;
use clap::Args;

/// The side of the square whose area is the default of `--smallest-area`, in tolerances. It is about the largest round
/// region that is everywhere within the tolerance of its neighbour.
const DEFAULT_MIN_REGION_TOLERANCES: f64 = 2.0;

/// How the ground is cut.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Meshes")]
pub struct Settings {
    /// How far a border may move, and how far the mesh may leave the ground; 0.001 to 1000
    #[arg(long = "tolerance", value_name = "METRES", default_value_t = 0.25, value_parser = values::between(0.001, 1000.0))]
    pub tolerance_m: f64,
    /// Raise the tolerance until the output has no more than this many triangles
    #[arg(long, value_name = "N", value_parser = values::count(1..=u64::from(u32::MAX)))]
    pub max_triangles: Option<usize>,
    /// Smaller patches join a neighbour; 0 to 1e8 [default: that of a square twice the tolerance wide]
    #[arg(long = "smallest-area", value_name = "SQUARE_METRES", value_parser = values::between(0.0, 1e8))]
    pub smallest_area_m2: Option<f64>,
    /// Cut the meshes into square tiles, counted from the world's origin; 0.01 to 100000
    #[arg(long = "tile-size", value_name = "METRES", value_parser = values::between(0.01, 1e5))]
    pub tile_m: Option<f64>,
    /// Raise the meshes, -1000 to 1000; a lift equal to the tolerance keeps them from going under the ground
    #[arg(long = "lift", value_name = "METRES", default_value_t = 0.0, value_parser = values::between(-1000.0, 1000.0), allow_hyphen_values = true)]
    pub lift_m: f64,
    /// Leave out the default surface, so that only the exceptions ship
    #[arg(long)]
    pub omit_default: bool,
}

impl Settings {
    /// The area under which a region is merged into a neighbour.
    pub(crate) fn min_region_area_m2(&self, tolerance_m: f64) -> f64 {
        let default_side_m = DEFAULT_MIN_REGION_TOLERANCES * tolerance_m;
        self.smallest_area_m2.unwrap_or(default_side_m * default_side_m)
    }
}
