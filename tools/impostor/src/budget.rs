//! Finds the most texels that fit a number of bytes. A PNG's size cannot be foreseen, so this bakes a few times.

use anyhow::{Context, Result};
use bakehouse_command::{Failed, Stages};
use bakehouse_files::text;

use crate::Files;
use crate::atlas::{Atlas, Layout};

/// The least density that is worth shipping, as a share of what the settings ask for.
const LEAST_SCALE: f32 = 0.25;
const MOST_BAKES: usize = 6;
/// A bake that uses this share of the bytes ends the search.
const CLOSE_ENOUGH: f64 = 0.95;

pub fn fit<Pages>(
    atlas: &Atlas,
    limit: u64,
    stages: &Stages,
    paint: impl Fn(Layout) -> Result<(Files, Pages)>,
) -> Result<(Files, Pages)> {
    let (side, cell) = (atlas.settings.atlas, atlas.settings.cell());
    let most = (atlas.most_pages() * side * side) as f64;
    let pages_and_side = |texels: f64| {
        let pages = (texels / (side * side) as f64).ceil().max(1.0);
        (pages as usize, ((texels / pages).sqrt() as usize / cell).max(1) * cell)
    };
    let layout = |(pages, side)| stages.run("pack", || atlas.layout(pages, side));

    let mut fewest = (atlas.texels(LEAST_SCALE) as f64).min(most);
    let smallest = loop {
        match layout(pages_and_side(fewest)) {
            Some(layout) if layout.scale() >= LEAST_SCALE => break layout,
            last if fewest >= most => {
                break last.context("the charts do not fit the pages with their gutters; raise --atlas")?;
            }
            _ => fewest = (fewest * 1.08).min(most),
        }
    };
    let mut best = paint(smallest)?;
    let needed = best.0.bytes();
    if needed > limit {
        return Err(Failed(format!(
            "even at a quarter of the density asked for, the impostors take {needed} bytes ({}), over --max-bytes {limit}; raise it, or lower --pixels or --triangles",
            text::byte_size(needed)
        ))
        .into());
    }

    // Texels and bytes, of the largest bake that fits and of another, between or beyond which the limit lies.
    let mut fitting = (fewest, needed as f64);
    let mut other = (0.0, needed.saturating_sub(best.0.page_bytes) as f64);
    let mut tried = vec![pages_and_side(fewest)];
    while tried.len() < MOST_BAKES && fitting.1 < limit as f64 * CLOSE_ENOUGH {
        let slope = ((fitting.1 - other.1) / (fitting.0 - other.0)).max(1e-3);
        let texels = (fitting.0 + (limit as f64 * (1.0 + CLOSE_ENOUGH) / 2.0 - fitting.1) / slope).min(most);
        let shape = pages_and_side(texels);
        let Some(layout) = (!tried.contains(&shape)).then(|| layout(shape)).flatten() else { break };
        tried.push(shape);
        let baked = paint(layout)?;
        let point = ((shape.0 * shape.1 * shape.1) as f64, baked.0.bytes() as f64);
        if baked.0.bytes() > limit {
            other = point;
        } else {
            other = if other.0 > point.0 { other } else { fitting };
            (fitting, best) = (point, baked);
        }
    }
    Ok(best)
}
