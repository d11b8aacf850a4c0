//! The options of `bake-traffic`.

use bakehouse_command::values;
use clap::Args;

/// How signals are timed.
#[derive(Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct Settings {
    /// How long a signal takes to go through its phases, or longer if it has many; 20 to 300
    #[arg(long = "cycle", value_name = "SECONDS", default_value_t = 70.0, value_parser = values::between(20.0, 300.0))]
    pub cycle_s: f64,
}
