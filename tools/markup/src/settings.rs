//! What an artist can choose.

use anyhow::{Result, ensure};
use bakehouse_command::values;
use clap::Args;

/// Who climbs, and what counts as a way for them.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Traversal")]
pub struct Settings {
    /// Half the width of the body
    #[arg(long, value_name = "METRES", default_value_t = 0.25, value_parser = values::between_f32(0.05, 5.0))]
    pub(crate) radius: f32,
    /// The headroom that it needs to stand
    #[arg(long, value_name = "METRES", default_value_t = 1.8, value_parser = values::between_f32(0.3, 20.0))]
    pub(crate) height: f32,
    /// The steepest top that it stands on, up to 70
    #[arg(long, value_name = "DEGREES", default_value_t = 45.0, value_parser = values::between_f32(0.0, 70.0))]
    pub(crate) slope: f32,
    /// The least drop below a ledge or a perch
    #[arg(long, value_name = "METRES", default_value_t = 2.0, value_parser = values::between_f32(0.2, 100.0))]
    pub(crate) min_drop: f32,
    /// The lowest and the highest obstacle that is vaulted
    #[arg(long, value_name = "LOW,HIGH", default_value = "0.5,1.4", value_parser = values::pair)]
    pub(crate) vault_range: [f64; 2],
    /// The shortest wall that is run along
    #[arg(long, value_name = "METRES", default_value_t = 4.0, value_parser = values::between_f32(0.5, 100.0))]
    pub(crate) min_run: f32,
    /// The lowest anchor to swing from, over the street
    #[arg(long, value_name = "METRES", default_value_t = 8.0, value_parser = values::between_f32(4.0, 1000.0))]
    pub(crate) min_swing: f32,
    /// Nodes that are in the way, but get no markup
    #[arg(long, value_name = "PATTERN")]
    pub(crate) obstacles: Vec<String>,
}

impl Settings {
    pub(crate) fn check(&self) -> Result<()> {
        let [low, high] = self.vault_range;
        ensure!(
            0.1 <= low && low <= high && high <= 20.0,
            "--vault-range {low},{high}: give the lower height first, both from 0.1 to 20"
        );
        Ok(())
    }

    /// A top is stood on if its unit normal rises by this much. Rounding must not shut out one at the very limit.
    pub(crate) fn min_top_normal_y(&self) -> f32 {
        libm::cosf(self.slope.to_radians()) - 1e-3
    }
}
