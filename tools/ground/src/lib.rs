//! Meshes all of a city's ground from its layout, in tiles without cracks.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod batch;
mod choices;
mod edits;
mod export;
mod markings;
mod modifiers;
mod preview;
mod puddles;
mod report;
mod settings;
mod site;
mod slices;
mod spans;
mod style;
mod surface;
mod tiling;

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use bakehouse_city::{Layout, Problem};
use bakehouse_command::{Baked, Stages};
use bakehouse_files::text;
use rayon::prelude::*;
use serde::Serialize;

use crate::batch::{Batches, Triangle};
pub use crate::edits::apply_edits;
use crate::puddles::Puddle;
use crate::report::Report;
pub use crate::settings::Settings;
use crate::site::Site;
pub use crate::style::Styles;
use crate::surface::Surface;
use crate::tiling::{Tile, Tiling};

/// Rises whenever the same layout would give other ground.
pub const OUTPUT_VERSION: u32 = 1;
/// Each is a node with several meshes.
const MAX_TILES: f64 = 50_000.0;

/// A finished bake.
pub struct BakedGround<'a> {
    layout: &'a Layout,
    styles: &'a Styles,
    tiling: Tiling,
    tiles: Vec<(Tile, Batches)>,
    puddles: Vec<Puddle>,
    slices: slices::Fit,
    /// Of the edges of the surface that have ground on one side only, away from its rims.
    crack_length_m: f64,
    problems: Vec<Problem>,
}

/// Meshes the ground. `modifiers` are applied after the layout's own.
pub fn bake<'a>(
    layout: &'a Layout,
    modifiers: &[bakehouse_city::Area],
    styles: &'a Styles,
    settings: &Settings,
    stages: &Stages,
) -> Result<BakedGround<'a>> {
    let tiling = Tiling::new(settings.tile_m);
    let count = (layout.bounds().size() / settings.tile_m).ceil().element_product();
    ensure!(count <= MAX_TILES, "the ground would have {count} tiles, and the limit is {MAX_TILES}; raise --tile-size");
    let mut problems = Vec::new();
    let site = stages.run("prepare", || Site::new(layout, modifiers, styles, settings, &mut problems))?;

    slices::check_size(&site)?;
    let triangulate =
        || Vec::from_par_iter(layout.levels().into_par_iter().map(|level| Surface::new(&site, level, tiling)));
    let (surfaces, marks) = stages.join("triangulate", triangulate, || markings::by_tile(&site, tiling));
    let (sliced, slices) = stages.run("slices", || slices::lay(&site));
    let mut loose = BTreeMap::<Tile, Vec<Triangle>>::new();
    for triangle in stages.run("spans", || spans::structures(&site)).into_iter().chain(sliced) {
        loose.entry(tiling.tile_at(triangle.centre())).or_default().push(triangle);
    }
    for &tile in surfaces.iter().flat_map(|surface| surface.tiles.keys()) {
        loose.entry(tile).or_default();
    }

    let loose = Vec::from_iter(loose);
    let mesh_tile = |index: usize| {
        let (tile, triangles) = &loose[index];
        let mut batches = Batches::new(tiling.origin(*tile));
        for surface in &surfaces {
            let marks = marks.get(&(*tile, surface.level)).map_or(&[][..], Vec::as_slice);
            surface.mesh_tile(&site, *tile, marks, &mut batches);
        }
        triangles.iter().for_each(|triangle| batches.add(triangle));
        Ok((*tile, batches.finished()))
    };
    let measure_cracks = || surfaces.iter().map(|surface| surface.crack_length_m(&site)).sum();
    let (crack_length_m, tiles) = rayon::join(measure_cracks, || stages.each("tiles", loose.len(), mesh_tile));
    let tiles = tiles?;
    Ok(BakedGround { layout, styles, tiling, tiles, puddles: site.puddles.list, slices, crack_length_m, problems })
}

impl BakedGround<'_> {
    /// Adds what [`apply_edits`] has flagged.
    pub fn flag(&mut self, problems: Vec<Problem>) {
        self.problems.extend(problems);
    }
}

impl Baked for BakedGround<'_> {
    fn report(&self) -> impl Serialize {
        Report::new(self)
    }

    fn warnings(&self) -> Vec<String> {
        self.styles.unused(self.layout).chain(Problem::warnings(&self.problems)).collect()
    }

    fn preview(&self) -> Result<Vec<u8>> {
        preview::draw(self)
    }

    fn summary(&self) -> String {
        let triangles =
            self.tiles.iter().flat_map(|(_, batches)| batches.iter()).map(|(_, batch)| batch.triangles.len()).sum();
        format!(
            "{} in {}",
            text::counted(triangles, "triangle", "triangles"),
            text::counted(self.tiles.len(), "tile", "tiles")
        )
    }
}
