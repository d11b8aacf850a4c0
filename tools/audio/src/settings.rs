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
    /// How far a border may move, in place of --tolerance
    #[arg(long = "border-tolerance", value_name = "METRES", value_parser = values::between(0.001, 1000.0))]
    pub border_tolerance_m: Option<f64>,
    /// How far the mesh may be above or below the ground, in place of --tolerance
    #[arg(long = "height-tolerance", value_name = "METRES", value_parser = values::between(0.001, 1000.0))]
    pub height_tolerance_m: Option<f64>,
    /// Raise both tolerances, in proportion, until the output has no more than this many triangles
    #[arg(long, value_name = "N", value_parser = values::count(1..=u64::from(u32::MAX)))]
    pub max_triangles: Option<usize>,
    /// Smaller patches join a neighbour; 0 to 1e8 [default: that of a square twice the border tolerance wide]
    #[arg(long = "smallest-area", value_name = "SQUARE_METRES", value_parser = values::between(0.0, 1e8))]
    pub smallest_area_m2: Option<f64>,
    /// Cut the meshes into square tiles, counted from the world's origin; 0.01 to 100000
    #[arg(long = "tile-size", value_name = "METRES", value_parser = values::between(0.01, 1e5))]
    pub tile_m: Option<f64>,
    /// Raise the meshes, -1000 to 1000; a lift equal to the height tolerance keeps them from going under the ground
    #[arg(long = "lift", value_name = "METRES", default_value_t = 0.0, value_parser = values::between(-1000.0, 1000.0), allow_hyphen_values = true)]
    pub lift_m: f64,
    /// Leave out the default surface, so that only the exceptions ship
    #[arg(long)]
    pub omit_default: bool,
}

/// How far a mesh may be from its ground and its paint.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tolerances {
    pub border_m: f64,
    pub height_m: f64,
}

impl Tolerances {
    /// Both times a factor, to three digits so that they read well in a report.
    pub fn scaled(self, factor: f64) -> Self {
        let scale = |tolerance_m: f64| format!("{:.2e}", tolerance_m * factor).parse().unwrap_or(tolerance_m * factor);
        Self { border_m: scale(self.border_m), height_m: scale(self.height_m) }
    }

    /// The one tolerance that bounds both.
    pub fn max_m(self) -> f64 {
        self.border_m.max(self.height_m)
    }
}

impl Settings {
    pub(crate) fn tolerances(&self) -> Tolerances {
        Tolerances {
            border_m: self.border_tolerance_m.unwrap_or(self.tolerance_m),
            height_m: self.height_tolerance_m.unwrap_or(self.tolerance_m),
        }
    }

    /// The area under which a region is merged into a neighbour.
    pub(crate) fn min_region_area_m2(&self, tolerances: Tolerances) -> f64 {
        let default_side_m = DEFAULT_MIN_REGION_TOLERANCES * tolerances.border_m;
        self.smallest_area_m2.unwrap_or(default_side_m * default_side_m)
    }
}
