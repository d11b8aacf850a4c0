//! Saved measurements, against which growth is judged.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use bakehouse_command::Inputs;
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

/// Amounts by subject and fact.
pub type Amounts = BTreeMap<String, BTreeMap<String, u64>>;

/// As it is stored.
#[derive(Debug, Deserialize, Serialize)]
pub struct Baseline {
    baseline_version: u32,
    pub(crate) files: Amounts,
    /// By a budget's patterns.
    pub(crate) groups: Amounts,
}

impl Default for Baseline {
    fn default() -> Self {
        Self { baseline_version: VERSION, files: Amounts::new(), groups: Amounts::new() }
    }
}

impl Baseline {
    /// Reads what `--save-baseline` wrote.
    pub fn read(path: &Path) -> Result<Self> {
        let baseline: Self = serde_json::from_str(&Inputs::default().read_text(path)?).map_err(|error| {
            anyhow!("{}: this is not a baseline ({error}); make one with --save-baseline", path.display())
        })?;
        ensure!(
            baseline.baseline_version <= VERSION,
            "{}: a later release wrote this; update bake-check",
            path.display()
        );
        Ok(baseline)
    }

    /// Sorted, and a line an amount, so that it compares well in version control.
    pub fn to_json(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }
}
