//! What is made of an island's file.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use bakehouse_command::values;
use clap::Args;

const MIN_TRIANGLES: u64 = 200;
const MAX_TRIANGLES: u64 = 200_000;
const MAX_SHEET_SEEDS: u32 = 64;
/// Each level of detail has this many times fewer triangles than the one before.
const LOD_REDUCTION: usize = 3;

/// The meshes and pictures that are wanted.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Island")]
pub struct Settings {
    /// The most triangles, 200 to 200000
    #[arg(long, value_name = "N", default_value_t = 20_000, value_parser = values::count(MIN_TRIANGLES..=MAX_TRIANGLES))]
    pub(crate) max_triangles: usize,
    /// In place of the file's seed
    #[arg(long, value_name = "N")]
    pub(crate) seed: Option<u32>,
    /// Coarser levels of detail, each with a third of the triangles of the one before
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = values::count(0..=6))]
    pub(crate) lods: usize,
    /// Put the weights of grass, sand and rock in the first set of vertex colours, for a shader of your own
    #[arg(long)]
    pub(crate) weights_only: bool,
    /// The most triangles in the collision mesh
    #[arg(long, value_name = "N", default_value_t = 2000, requires = "collision_output", value_parser = values::count(MIN_TRIANGLES..=MAX_TRIANGLES))]
    pub(crate) collision_triangles: usize,
    /// The seeds on the contact sheet, up to 64 of them
    #[arg(long, value_name = "FIRST-LAST", default_value = "1-12", requires = "sheet_output", value_parser = parse_seeds)]
    pub(crate) seeds: RangeInclusive<u32>,
}

fn parse_seeds(text: &str) -> Result<RangeInclusive<u32>, String> {
    let ends =
        text.split_once('-').and_then(|(first, last)| Some(first.trim().parse().ok()?..=last.trim().parse().ok()?));
    ends.filter(|seeds: &RangeInclusive<u32>| !seeds.is_empty() && seeds.end() - seeds.start() < MAX_SHEET_SEEDS)
        .ok_or_else(|| format!("expected up to {MAX_SHEET_SEEDS} seeds, as in 1-12"))
}

impl Settings {
    /// The most triangles of each level of detail, the finest first.
    pub(crate) fn budgets(&self) -> Result<Vec<usize>> {
        let budgets: Vec<_> = (0..=self.lods as u32).map(|lod| self.max_triangles / LOD_REDUCTION.pow(lod)).collect();
        let coarsest = budgets[self.lods];
        ensure!(
            coarsest >= MIN_TRIANGLES as usize,
            "the last level of detail would have {coarsest} triangles, and needs {MIN_TRIANGLES}; lower --lods or raise --max-triangles"
        );
        Ok(budgets)
    }
}
