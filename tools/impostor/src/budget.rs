//! Finds the most texels that fit a number of bytes. A PNG's size cannot be predicted, so this bakes a few times.

use anyhow::{Context, Result};
use bakehouse_command::{Failed, Stages};
use bakehouse_files::text;

use crate::atlas::{AtlasLayout, AtlasPacker};
use crate::export::OutputFiles;
use crate::page::Page;
use crate::settings::Settings;

/// The lowest density that is accepted, as a fraction of the minimum in the settings.
const MIN_DENSITY_SCALE: f32 = 0.25;
/// The smallest atlas grows by this factor in texels until it reaches that density.
const SMALLEST_ATLAS_GROWTH: f64 = 1.08;
/// Each bake projects and encodes every page, so this trades time against unused bytes.
const MAX_BAKES: usize = 6;
/// A bake that uses this fraction of the bytes ends the search.
const MIN_BUDGET_USE: f64 = 0.95;
/// The lowest estimate of bytes per texel, which keeps the extrapolation finite and pointing upward.
const MIN_BYTES_PER_TEXEL: f64 = 1e-3;

#[derive(Clone, Copy, PartialEq)]
struct AtlasSize {
    page_count: usize,
    /// A page's side, in texels.
    side: usize,
}

/// The size of one bake.
#[derive(Clone, Copy)]
struct Measurement {
    texels: f64,
    bytes: f64,
}

impl AtlasSize {
    /// The fewest equal pages that have about this many texels in all.
    fn with_texels(texels: f64, settings: &Settings) -> Self {
        let page_count = (texels / (settings.atlas * settings.atlas) as f64).ceil().max(1.0);
        let cells = (texels / page_count).sqrt() as usize / settings.cell_size();
        Self { page_count: page_count as usize, side: cells.max(1) * settings.cell_size() }
    }

    fn texels(self) -> f64 {
        (self.page_count * self.side * self.side) as f64
    }
}

/// Returns the largest result of `bake_layout` that it finds within `max_bytes`, by the secant method.
pub fn bake_within_budget(
    packer: &AtlasPacker,
    settings: &Settings,
    max_bytes: u64,
    stages: &Stages,
    bake_layout: impl Fn(AtlasLayout) -> Result<(OutputFiles, Vec<Page>)>,
) -> Result<(OutputFiles, Vec<Page>)> {
    let max_texels = AtlasSize { page_count: packer.max_pages(), side: settings.atlas }.texels();
    let pack = |size: AtlasSize| stages.run("pack", || packer.pack_pages(size.page_count, size.side));

    let (min_texels, smallest) = find_smallest_atlas(packer, settings, max_texels, pack)?;
    let (mut best_files, mut best_pages) = bake_layout(smallest)?;
    let min_bytes = best_files.total_bytes();
    check_smallest_bake(min_bytes, max_bytes)?;

    // The secant runs through the largest bake that fits and one other point: at first, the GLB without its pages.
    let mut fitting = Measurement { texels: min_texels, bytes: min_bytes as f64 };
    let mut other = Measurement { texels: 0.0, bytes: min_bytes.saturating_sub(best_files.page_bytes) as f64 };
    let target_bytes = max_bytes as f64 * (1.0 + MIN_BUDGET_USE) / 2.0;
    let mut tried = vec![AtlasSize::with_texels(min_texels, settings)];
    while tried.len() < MAX_BAKES && fitting.bytes < max_bytes as f64 * MIN_BUDGET_USE {
        let bytes_per_texel =
            ((fitting.bytes - other.bytes) / (fitting.texels - other.texels)).max(MIN_BYTES_PER_TEXEL);
        let texels = (fitting.texels + (target_bytes - fitting.bytes) / bytes_per_texel).min(max_texels);
        let size = AtlasSize::with_texels(texels, settings);
        if tried.contains(&size) {
            break;
        }
        let Some(layout) = pack(size) else { break };
        tried.push(size);

        let (files, pages) = bake_layout(layout)?;
        let measured = Measurement { texels: size.texels(), bytes: files.total_bytes() as f64 };
        if files.total_bytes() > max_bytes {
            other = measured;
            continue;
        }
        // A larger bake that did not fit still brackets the limit, and is kept.
        if other.texels <= measured.texels {
            other = fitting;
        }
        fitting = measured;
        best_files = files;
        best_pages = pages;
    }
    Ok((best_files, best_pages))
}

/// The fewest texels that reach the lowest accepted density, or else `max_texels`, and their layout.
fn find_smallest_atlas(
    packer: &AtlasPacker,
    settings: &Settings,
    max_texels: f64,
    pack: impl Fn(AtlasSize) -> Option<AtlasLayout>,
) -> Result<(f64, AtlasLayout)> {
    let mut texels = (packer.total_texels(MIN_DENSITY_SCALE) as f64).min(max_texels);
    loop {
        match pack(AtlasSize::with_texels(texels, settings)) {
            Some(layout) if layout.min_density_scale() >= MIN_DENSITY_SCALE => return Ok((texels, layout)),
            largest if texels >= max_texels => {
                let layout = largest.context("the charts do not fit the pages with their gutters; raise --atlas")?;
                return Ok((texels, layout));
            }
            _ => texels = (texels * SMALLEST_ATLAS_GROWTH).min(max_texels),
        }
    }
}

fn check_smallest_bake(bytes: u64, max_bytes: u64) -> Result<(), Failed> {
    if bytes <= max_bytes {
        return Ok(());
    }
    Err(Failed(format!(
        "even at a quarter of the density asked for, the impostors take {bytes} bytes ({}), over --max-bytes \
         {max_bytes}; raise it, or lower --pixels or --triangles",
        text::byte_size(bytes)
    )))
}
