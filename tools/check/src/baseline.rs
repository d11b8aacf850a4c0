//! Saved measurements, against which growth is judged.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use bakehouse_files::Inputs;
use serde::{Deserialize, Serialize};

use crate::amount::Amount;

const VERSION: u32 = 1;

/// Amounts by subject and fact.
type Amounts = BTreeMap<String, BTreeMap<String, u64>>;

/// What growth is judged by.
#[derive(Clone, Copy, Debug)]
pub enum Reference<'a> {
    /// Saved measurements.
    Baseline(&'a Baseline),
    /// This run's own, which are being saved as the new baseline.
    Present,
    /// Nothing, so that growth cannot be judged.
    Missing,
}

/// The amounts that one run measured, in the form in which they are stored.
#[derive(Debug, Deserialize, Serialize)]
pub struct Baseline {
    baseline_version: u32,
    files: Amounts,
    /// The totals, by their budget's patterns.
    groups: Amounts,
}

impl Default for Baseline {
    fn default() -> Self {
        Self { baseline_version: VERSION, files: Amounts::new(), groups: Amounts::new() }
    }
}

impl Baseline {
    /// Reads what `--save-baseline` wrote.
    pub fn read(path: &Path, inputs: &Inputs) -> Result<Self> {
        let baseline: Self = serde_json::from_str(&inputs.read_text(path)?).map_err(|error| {
            anyhow!("{}: this is not a baseline ({error}); make one with --save-baseline", path.display())
        })?;
        ensure!(
            baseline.baseline_version <= VERSION,
            "{}: a later release wrote this; update bake-check",
            path.display()
        );
        Ok(baseline)
    }

    pub fn get(&self, amount: &Amount, fact: &str) -> Option<u64> {
        let saved = if amount.is_total { &self.groups } else { &self.files };
        saved.get(&amount.subject)?.get(fact).copied()
    }

    /// Whether it ought to have this amount: a group's always, and a file's unless the file is new.
    pub fn lacks(&self, amount: &Amount, fact: &str) -> bool {
        self.get(amount, fact).is_none() && (amount.is_total || self.files.contains_key(&amount.subject))
    }

    pub fn insert(&mut self, amount: &Amount, fact: &str) {
        let saved = if amount.is_total { &mut self.groups } else { &mut self.files };
        saved.entry(amount.subject.clone()).or_default().insert(fact.to_owned(), amount.actual);
    }

    /// Sorted, and a line an amount, so that it compares well in version control.
    pub fn to_json(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }
}
