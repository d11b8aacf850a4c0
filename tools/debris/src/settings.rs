//! The options of a bake.

use bakehouse_command::values;
use clap::Args;

/// In kilograms a cubic metre: lighter than any foam.
pub const MIN_DENSITY: f64 = 10.0;
/// In kilograms a cubic metre: heavier than any metal.
pub const MAX_DENSITY: f64 = 25_000.0;

/// How the props and the water behave.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Physics")]
pub struct Settings {
    /// The density of props without extras.density, 10 to 25000
    #[arg(long, value_name = "KG/M3", default_value_t = 500.0, value_parser = values::between_f32(MIN_DENSITY, MAX_DENSITY))]
    pub density: f32,
    /// The density of the fluid, 10 to 25000
    #[arg(long, value_name = "KG/M3", default_value_t = 1000.0, value_parser = values::between_f32(MIN_DENSITY, MAX_DENSITY))]
    pub water_density: f32,
    /// How hard the flow pushes, as a drag coefficient, 0 to 20
    #[arg(long, value_name = "N", default_value_t = 1.2, value_parser = values::between_f32(0.0, 20.0))]
    pub drag: f32,
    /// The friction coefficient of props on the set and on each other, 0 to 2
    #[arg(long, value_name = "N", default_value_t = 0.4, value_parser = values::between_f32(0.0, 2.0))]
    pub friction: f32,
    /// The fraction of its speed that a prop keeps in a bounce, 0 to 1
    #[arg(long, value_name = "N", default_value_t = 0.15, value_parser = values::between_f32(0.0, 1.0))]
    pub bounce: f32,
    /// Water that stops this short of a floor or wall is taken to reach it, 0 to 1000
    #[arg(long, value_name = "METRES", default_value_t = 0.1, value_parser = values::between_f32(0.0, 1e3))]
    pub gap: f32,
    /// The side of the cells in which the water is measured, 0.0001 to 1000 [default: a quarter of a typical prop]
    #[arg(long, value_name = "METRES", value_parser = values::between_f32(1e-4, 1e3))]
    pub cell_size: Option<f32>,
}
