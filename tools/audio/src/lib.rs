//! Turns painted ground into collision meshes that are tagged by surface, so that a footstep sounds like what it hits.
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
mod paint;
mod plan_grid;
mod preview;
mod report;
mod settings;
mod simplify;
mod small_regions;
mod spec;
mod subdivide;
mod surfaces;
mod trace;

use anyhow::{Context, Result};
use bakehouse_command::{Baked, Stages};
use bakehouse_files::text;
use serde::Serialize;

use crate::collision_mesh::CollisionMesh;
pub use crate::export::{GlbStyle, GridSettings, IdGrid, SurfaceMeshes, surface_table};
pub use crate::ground::{Ground, GroundOptions};
pub use crate::paint::Paint;
use crate::paint::{Images, ReadFile};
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
    mesh: CollisionMesh,
    report: Report,
}

/// Reads a ground and its paint in parallel, since each is mostly the work of one thread.
pub fn read_sources(
    read_ground: impl FnOnce() -> Result<Ground> + Send,
    spec: &Spec,
    read_file: ReadFile,
    stages: &Stages,
) -> Result<(Ground, Paint)> {
    let surfaces = Surfaces::new(spec)?;
    let (ground, images) = rayon::join(read_ground, || stages.run("images", || Images::read(spec, read_file)));
    let ground = ground?;
    let paint = stages.run("paint", || Paint::new(spec, surfaces, images?, &ground))?;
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
    let hole = paint.surfaces.hole;
    let build_mesh = |tolerance_m: f64| {
        let min_area_m2 = settings.min_region_area_m2(tolerance_m);
        let subdivided = stages.run("divide", || subdivide::subdivide(ground, paint, settings.tile_m, tolerance_m))?;
        let mut traced = stages.run("trace", || trace::trace_borders(subdivided, ground, paint, tolerance_m))?;
        let merged_regions = stages.run("specks", || small_regions::merge(&mut traced, hole, min_area_m2));
        let simplified = simplify::simplify(traced, ground, tolerance_m, stages)?;
        Ok(CollisionMesh::new(simplified, &paint.surfaces, settings, tolerance_m, merged_regions))
    };

    let mesh = match settings.max_triangles {
        Some(limit) => budget::search_tolerance(limit, settings.tolerance_m, ground.diagonal_m(), build_mesh),
        None => build_mesh(settings.tolerance_m),
    };
    let mesh = mesh.with_context(|| spec.file.path.display().to_string())?;
    let report = stages.run("measure", || Report::new(&mesh, ground, paint));
    Ok(Collision { ground, paint, settings, mesh, report })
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
