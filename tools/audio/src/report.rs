//! Steps on the ground at random, and listens.

use anyhow::Result;
use bakehouse_command::Baked;
use bakehouse_files::text;
use bakehouse_geometry::rays::Ray;
use glam::DVec3;
use rayon::prelude::*;
use serde::Serialize;

use crate::facets::area_normal;
use crate::paint::Probe;
use crate::surfaces::Surface;
use crate::{Collision, Floor, Ground, Paint, preview};

const STEPS: usize = 100_000;

/// The figures of a bake.
#[derive(Debug, Serialize)]
pub struct Report {
    /// As asked for, or as `--max-triangles` found it.
    pub tolerance_m: f64,
    /// After welding.
    pub ground_triangles: usize,
    /// Those that ship.
    pub triangles: usize,
    /// The share of the ground at which the mesh has another surface than the paint.
    pub wrong_share: f64,
    wrong_area_m2: f64,
    worst_height_error_m: f32,
    specks_removed: usize,
    pub(crate) surfaces: Vec<SurfaceReport>,
}

#[derive(Debug, Serialize)]
pub(crate) struct SurfaceReport {
    pub name: String,
    pub id: u16,
    pub area_m2: f64,
    pub triangles: usize,
    /// Of the steps on its paint.
    pub wrong_share: f64,
}

struct Step {
    painted: Surface,
    heard: Option<Surface>,
    height_error_m: f32,
}

impl Baked for Collision<'_> {
    fn report(&self) -> impl Serialize {
        &self.report
    }

    fn warnings(&self) -> Vec<String> {
        let empty = "the output is empty: all of the ground is a hole, or the default surface that is left out";
        Vec::from_iter((self.report.triangles == 0).then(|| empty.to_owned()))
    }

    fn preview(&self) -> Result<Vec<u8>> {
        preview::draw(&self.floor, self.ground, self.paint, &self.report)
    }

    fn summary(&self) -> String {
        let report = &self.report;
        format!(
            "{} in {} from {}, within {} m; {:.2}% sounds wrong",
            text::counted(report.surface_count(), "surface", "surfaces"),
            text::counted(report.triangles, "triangle", "triangles"),
            report.ground_triangles,
            report.tolerance_m,
            report.wrong_share * 100.0,
        )
    }
}

impl Report {
    /// Measures a floor against its ground and paint.
    pub fn new(floor: &Floor, ground: &Ground, paint: &Paint) -> Self {
        let (steps, ground_m2) = walk(floor, ground, paint);
        let wrong_share = |of: &dyn Fn(&&Step) -> bool| {
            let wrong = steps.iter().filter(of).filter(|step| step.heard != Some(step.painted)).count();
            wrong as f64 / steps.iter().filter(of).count().max(1) as f64
        };
        let (mut areas, mut counts) = (vec![0.0; paint.surfaces.list.len()], vec![0; paint.surfaces.list.len()]);
        for facet in &floor.facets.list {
            areas[usize::from(facet.region.surface)] += floor.facets.area_m2(facet);
        }
        floor.shipped().for_each(|facet| counts[usize::from(facet.region.surface)] += 1);
        let hundredths = |value: f64| (value * 100.0).round() / 100.0;
        let surfaces = (0..).zip(&paint.surfaces.list).map(|(surface, description): (Surface, _)| SurfaceReport {
            name: description.name.clone(),
            id: description.id,
            area_m2: hundredths(areas[usize::from(surface)]),
            triangles: counts[usize::from(surface)],
            wrong_share: wrong_share(&|step| step.painted == surface),
        });
        Self {
            tolerance_m: floor.tolerance_m,
            ground_triangles: ground.triangles.len(),
            triangles: floor.triangle_count(),
            wrong_share: wrong_share(&|_| true),
            wrong_area_m2: hundredths(wrong_share(&|_| true) * ground_m2),
            worst_height_error_m: steps.iter().map(|step| step.height_error_m).fold(0.0, f32::max),
            specks_removed: floor.specks_removed,
            surfaces: surfaces.collect(),
        }
    }

    /// The number of surfaces that ship.
    pub fn surface_count(&self) -> usize {
        self.surfaces.iter().filter(|surface| surface.triangles > 0).count()
    }
}

/// Steps that are even by area, and that area.
fn walk(floor: &Floor, ground: &Ground, paint: &Paint) -> (Vec<Step>, f64) {
    let mut total_m2 = 0.0;
    let running_total = |triangle| {
        total_m2 += area_normal(ground.corners(triangle)).length() * 0.5;
        total_m2
    };
    let totals = || (0..ground.triangles.len() as u32).map(running_total).collect::<Vec<f64>>();
    let (tracer, totals) = rayon::join(|| floor.tracer(), totals);
    let step = |probe: &mut Probe, number: usize| {
        let mut random = fastrand::Rng::with_seed(number as u64);
        let reached = (number as f64 + random.f64()) / STEPS as f64 * total_m2;
        let triangle = totals.partition_point(|&total| total < reached).min(totals.len() - 1) as u32;
        let (outward, across, corners) = (random.f64().sqrt(), random.f64(), ground.corners(triangle));
        let shares = DVec3::new(1.0 - outward, outward * (1.0 - across), outward * across);
        let point = (corners[0] * shares.x + corners[1] * shares.y + corners[2] * shares.z).as_vec3();
        probe.aim(triangle, corners);

        // The nearest on either side, since a bridge may be close above.
        let (facing, reach) = (ground.triangles[triangle as usize].facing, floor.tolerance_m as f32 * 2.0 + 0.01);
        let axis = facing.axis().as_vec3();
        let mut nearest: Option<(f32, u32)> = None;
        tracer.nearest_where(&Ray { far: 2.0 * reach, ..Ray::new(point + axis * reach, -axis) }, |hit| {
            let found = ((hit.distance - reach).abs(), hit.triangle);
            if floor.facets.list[hit.triangle as usize].region.facing == facing && nearest.is_none_or(|it| found < it) {
                nearest = Some(found);
            }
            false
        });
        Step {
            painted: probe.at(shares),
            heard: nearest.map(|(_, facet)| floor.facets.list[facet as usize].region.surface),
            height_error_m: nearest.map_or(0.0, |(distance, _)| distance),
        }
    };
    ((0..STEPS).into_par_iter().map_init(|| Probe::new(paint, ground), step).collect(), total_m2)
}
