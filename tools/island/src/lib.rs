//! Grows floating islands: an L-system gives a skeleton, strands hang from it, and a distance field merges them.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod export;
mod lod;
mod mesh;
mod paint;
mod preview;
mod report;
mod settings;
mod shading;
mod shape;
mod spec;

use anyhow::{Context, Result};
use bakehouse_command::{Baked, Stages};
use bakehouse_preview::Canvas;
use serde::Serialize;

use crate::lod::Lod;
use crate::report::Report;
pub use crate::settings::Settings;
use crate::shape::Shape;
pub use crate::spec::Spec;

/// Rises whenever the same file would give other bytes.
pub const OUTPUT_VERSION: u32 = 1;

/// Enough for a thumbnail.
const MAX_SHEET_TRIANGLES: usize = 8000;

/// A finished bake.
pub struct BakedIsland<'a> {
    spec: &'a Spec,
    settings: &'a Settings,
    /// The finest first.
    lods: Vec<Lod>,
    collision: Option<Lod>,
    report: Report,
    warnings: Vec<String>,
}

/// Makes the island's meshes.
pub fn bake<'a>(
    spec: &'a Spec,
    settings: &'a Settings,
    has_collision: bool,
    stages: &Stages,
) -> Result<BakedIsland<'a>> {
    let mut budgets = settings.budgets()?;
    budgets.extend(has_collision.then_some(settings.collision_triangles));
    let file = || spec.path.display().to_string();
    let shape = stages.run("strands", || Shape::grow(spec, settings.seed.unwrap_or(spec.seed))).with_context(file)?;
    let meshes = budgets.into_iter().map(|budget| Lod::build(&shape, budget, stages));
    let mut lods = meshes.collect::<Result<Vec<_>>>().with_context(file)?;
    let collision = lods.pop_if(|_| has_collision);
    let report = stages.run("measure", || Report::measure(&lods, collision.as_ref(), &shape));
    Ok(BakedIsland { warnings: report.warnings(&shape, &lods[0]), spec, settings, lods, collision, report })
}

/// A PNG of the island with each of the settings' seeds.
pub fn contact_sheet(spec: &Spec, settings: &Settings, stages: &Stages) -> Result<Vec<u8>> {
    let seeds: Vec<u32> = settings.seeds.clone().collect();
    let pictures = stages.each("sheet", seeds.len(), |index| {
        let seed = seeds[index];
        let triangles = settings.max_triangles.min(MAX_SHEET_TRIANGLES);
        // One seed that comes apart does not hide the others.
        Ok(match Shape::grow(spec, seed).and_then(|shape| Lod::build(&shape, triangles, &Stages::default())) {
            Ok(lod) => (format!("seed {seed}"), preview::thumbnail(&lod)),
            Err(_) => (format!("seed {seed} does not bake"), Canvas::new(1, 1)),
        })
    })?;
    Canvas::sheet_in_columns(&pictures, (seeds.len() as f32).sqrt().ceil() as usize).png()
}

impl Baked for BakedIsland<'_> {
    fn report(&self) -> impl Serialize {
        &self.report
    }

    fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }

    fn preview(&self) -> Result<Vec<u8>> {
        preview::draw(self)
    }

    fn summary(&self) -> String {
        let Report { seed, triangles, width_m, depth_m, .. } = self.report;
        format!("seed {seed}, {triangles} triangles, {width_m:.1} m wide and {depth_m:.1} m deep")
    }
}
