//! Turns painted ground into collision meshes that are tagged by surface, so that a footstep sounds like what it hits.
//!
//! Internal to Bakehouse: this interface may change in any release.
//!
//! The ground's own triangles are cut along the paint's borders, and the whole is then simplified as one mesh. So the
//! surfaces share their borders, and bridges and overhangs need no special care.

mod budget;
mod divide;
mod export;
mod facets;
mod floor;
mod ground;
mod overhead;
mod paint;
mod preview;
mod report;
mod settings;
mod simplify;
mod spec;
mod specks;
mod surfaces;
mod trace;

use anyhow::{Context, Result};
use bakehouse_command::Stages;

pub use crate::export::{GlbStyle, IdGrid, Pieces, table};
use crate::floor::Floor;
pub use crate::ground::{Ground, GroundOptions};
pub use crate::paint::Paint;
use crate::paint::{Files, Images};
use crate::report::Report;
pub use crate::settings::Settings;
pub use crate::spec::Spec;
use crate::surfaces::Surfaces;

/// Rises whenever the same ground and paint would give other bytes.
pub const OUTPUT_VERSION: u32 = 2;

/// A finished bake.
pub struct Collision<'a> {
    ground: &'a Ground,
    paint: &'a Paint,
    settings: &'a Settings,
    floor: Floor,
    report: Report,
}

/// Reads a ground and its paint side by side, since each is mostly the work of one thread.
pub fn read(
    ground: impl FnOnce() -> Result<Ground> + Send,
    spec: &Spec,
    files: Files,
    stages: &Stages,
) -> Result<(Ground, Paint)> {
    let surfaces = Surfaces::new(spec)?;
    let (ground, images) = rayon::join(ground, || stages.run("images", || Images::read(spec, files)));
    let ground = ground?;
    let paint = stages.run("paint", || Paint::new(spec, surfaces, images?, &ground))?;
    Ok((ground, paint))
}

/// Cuts the ground into its surfaces. `paint` is that of `spec`.
pub fn bake<'a>(
    ground: &'a Ground,
    paint: &'a Paint,
    spec: &Spec,
    settings: &'a Settings,
    stages: &Stages,
) -> Result<Collision<'a>> {
    let within = |tolerance_m: f64| {
        let divided = stages.run("divide", || divide::divide(ground, paint, settings.tile_m, tolerance_m))?;
        let mut facets = stages.run("trace", || trace::trace(divided, ground, paint, tolerance_m))?;
        let specks = stages
            .run("specks", || specks::absorb(&mut facets, paint.surfaces.hole, settings.smallest_area(tolerance_m)));
        let facets = simplify::simplify(facets, ground, tolerance_m, stages)?;
        Ok(Floor::new(facets, &paint.surfaces, settings, tolerance_m, specks))
    };
    let floor = match settings.max_triangles {
        Some(limit) => budget::fit(limit, settings.tolerance_m, ground.width_m(), within),
        None => within(settings.tolerance_m),
    };
    let floor = floor.with_context(|| spec.file.path.display().to_string())?;
    let report = stages.run("measure", || Report::new(&floor, ground, paint));
    Ok(Collision { ground, paint, settings, floor, report })
}
