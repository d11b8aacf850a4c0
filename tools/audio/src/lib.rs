//! Turns ground, painted or with materials, into collision meshes that are tagged by surface, so that a footstep sounds like what it hits.
//!
//! Internal to Bakehouse: this interface may change in any release.
//!
//! The ground's own triangles are cut along the paint's borders, and the whole is then simplified as one mesh. So the
//! surfaces share their borders, and bridges and overhangs need no special care.

mod adjacency;
mod budget;
mod collision_mesh;
mod export;
mod ground;
mod limits;
mod mesh;
mod overlays;
mod plan_grid;
mod preview;
mod report;
mod settings;
mod simplify;
mod small_regions;
mod subdivide;
mod trace;

use anyhow::{Context, Result};
use bakehouse_command::{Baked, Stages};
use bakehouse_files::{Inputs, text};
use bakehouse_paint::Images;
pub use bakehouse_paint::{Paint, Spec};
use serde::Serialize;

use crate::collision_mesh::{CollisionMesh, omitted_surfaces};
pub use crate::export::{GlbStyle, GridSettings, IdGrid, SurfaceMeshes, surface_table};
pub use crate::ground::{Ground, GroundOptions};
use crate::overlays::HeightWeights;
use crate::report::Report;
pub use crate::settings::Settings;
use crate::settings::Tolerances;
use crate::simplify::{Reference, SimplifiedMesh};

/// Rises whenever the same ground and paint would give other bytes.
pub const OUTPUT_VERSION: u32 = 5;

/// A finished bake.
pub struct Collision<'a> {
    ground: &'a Ground,
    paint: &'a Paint,
    settings: &'a Settings,
    mesh: CollisionMesh,
    report: Report,
}

/// Reads a ground and its paint in parallel, since each is mostly the work of one thread. `spec` gains the layers
/// of the ground's materials.
pub fn read_sources(
    read_ground: impl FnOnce() -> Result<Ground> + Send,
    spec: &mut Spec,
    inputs: &Inputs,
    stages: &Stages,
) -> Result<(Ground, Paint)> {
    let (ground, images) = rayon::join(read_ground, || stages.run("images", || Images::read(spec, inputs)));
    let mut ground = ground?;
    spec.add_material_layers(&ground.parts, ground.areas())?;
    let paint = stages.run("paint", || Paint::new(spec, images?, &ground.parts))?;
    if paint.needs_slopes {
        stages.run("paint", || ground.measure_slopes());
    }
    Ok((ground, paint))
}

/// Cuts the ground into its surfaces. `paint` must have been read from `spec`.
pub fn bake<'a>(
    ground: &'a Ground,
    paint: &'a Paint,
    spec: &Spec,
    settings: &'a Settings,
    stages: &Stages,
) -> Result<Collision<'a>> {
    let mesh = build_mesh(ground, paint, settings, stages).with_context(|| spec.path.display().to_string())?;
    let report = stages.run("measure", || Report::new(&mesh, ground, paint));
    Ok(Collision { ground, paint, settings, mesh, report })
}

fn build_mesh(ground: &Ground, paint: &Paint, settings: &Settings, stages: &Stages) -> Result<CollisionMesh> {
    let trace = |Tolerances { border_m, .. }| {
        let subdivided = stages.run("divide", || subdivide::subdivide(ground, paint, settings.tile_m, border_m))?;
        stages.run("trace", || trace::trace_borders(subdivided, ground, paint, border_m))
    };
    let (mut traced, mut tolerances) = match settings.max_triangles {
        Some(_) => budget::trace_finest(settings.tolerances(), ground.diagonal_m(), trace)?,
        None => (trace(settings.tolerances())?, settings.tolerances()),
    };
    let merge_specks = |mesh: &mut _, tolerances| {
        small_regions::merge(mesh, paint.surfaces.hole, settings.min_region_area_m2(tolerances))
    };
    let mut merged_regions = stages.run("specks", || merge_specks(&mut traced, tolerances));
    let weights = stages.run("overlays", || HeightWeights::new(ground, tolerances.height_m));
    let reference = Reference { ground, weights: &weights };
    let mut mesh = simplify::simplify(traced, reference, tolerances, stages)?;

    if let Some(budget) = settings.max_triangles {
        let omitted = omitted_surfaces(&paint.surfaces, settings);
        let count =
            |mesh: &SimplifiedMesh| mesh.surfaces().filter(|&surface| !omitted.contains(&Some(surface))).count();
        let triangles = count(&mesh);
        let coarsen = |coarser: Tolerances| {
            stages.run("budget", || {
                mesh.coarsen(reference, coarser, |tagged| merged_regions += merge_specks(tagged, coarser))
            });
            count(&mesh)
        };
        tolerances = budget::coarsen_until_within(budget, triangles, tolerances, ground.diagonal_m(), coarsen)?;
    }
    Ok(CollisionMesh::new(mesh.into_tagged_mesh(), &paint.surfaces, settings, tolerances, merged_regions))
}

impl Baked for Collision<'_> {
    fn report(&self) -> impl Serialize {
        &self.report
    }

    fn warnings(&self) -> Vec<String> {
        if self.report.triangles > 0 {
            return Vec::new();
        }
        vec!["the output is empty: all of the ground is a hole, or the default surface that is left out".to_owned()]
    }

    fn preview(&self) -> Result<Vec<u8>> {
        preview::draw(&self.mesh, self.ground, self.paint, &self.report)
    }

    fn summary(&self) -> String {
        let report = &self.report;
        format!(
            "{} in {} from {}, within {} m; {:.2}% sounds wrong",
            text::counted(report.exported_surface_count(), "surface", "surfaces"),
            text::counted(report.triangles, "triangle", "triangles"),
            report.ground_triangles,
            report.tolerance_m,
            report.wrong_share * 100.0,
        )
    }
}
