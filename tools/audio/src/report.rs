//! Measures the mesh against the ground and its paint, at seeded random points.

use bakehouse_geometry::rays::{Ray, Tracer};
use bakehouse_paint::{Paint, PaintSampler, SurfaceIndex};
use glam::{DVec3, Vec3};
use rayon::prelude::*;
use serde::Serialize;

use crate::collision_mesh::CollisionMesh;
use crate::ground::Ground;
use crate::mesh::{Facing, area_normal};

/// The number of points. One of them is 0.001% of the ground, which is finer than the summary prints.
const SAMPLE_COUNT: usize = 100_000;
/// The mesh is searched for this many tolerances above and below a point, so that an error over the tolerance is
/// measured and not missed.
const SEARCH_TOLERANCES: f32 = 2.0;
/// Added to that distance, for the rounding of 32-bit floats at small tolerances.
const SEARCH_MARGIN_M: f32 = 0.01;

/// The figures of a bake.
#[derive(Debug, Serialize)]
pub struct Report {
    /// The larger of the two below, which are those asked for or those that `--max-triangles` found.
    pub tolerance_m: f64,
    border_tolerance_m: f64,
    height_tolerance_m: f64,
    /// The ground's triangles after welding.
    pub ground_triangles: usize,
    /// The triangles that are exported.
    pub triangles: usize,
    /// The share of the ground at which the mesh has another surface than the paint.
    pub wrong_share: f64,
    wrong_area_m2: f64,
    worst_height_error_m: f32,
    #[serde(rename = "specks_removed")]
    merged_regions: usize,
    pub surfaces: Vec<SurfaceReport>,
}

#[derive(Debug, Serialize)]
pub struct SurfaceReport {
    pub name: String,
    pub id: u16,
    pub area_m2: f64,
    pub triangles: usize,
    /// The share of this surface's paint at which the mesh has another surface.
    pub wrong_share: f64,
}

/// The paint and the mesh at one point of the ground.
struct Sample {
    painted: SurfaceIndex,
    /// None if no triangle of the mesh is near.
    baked: Option<SurfaceIndex>,
    height_error_m: f32,
}

impl Report {
    pub fn new(mesh: &CollisionMesh, ground: &Ground, paint: &Paint) -> Self {
        let (samples, ground_area_m2) = sample_ground(mesh, ground, paint);
        let wrong_share = wrong_share(samples.iter());
        Self {
            tolerance_m: mesh.tolerances.max_m(),
            border_tolerance_m: mesh.tolerances.border_m,
            height_tolerance_m: mesh.tolerances.height_m,
            ground_triangles: ground.triangles.len(),
            triangles: mesh.triangle_count(),
            wrong_share,
            wrong_area_m2: round_to_hundredths(wrong_share * ground_area_m2),
            worst_height_error_m: samples.iter().map(|sample| sample.height_error_m).fold(0.0, f32::max),
            merged_regions: mesh.merged_regions,
            surfaces: measure_surfaces(mesh, paint, &samples),
        }
    }

    pub fn exported_surface_count(&self) -> usize {
        self.surfaces.iter().filter(|surface| surface.triangles > 0).count()
    }
}

fn measure_surfaces(mesh: &CollisionMesh, paint: &Paint, samples: &[Sample]) -> Vec<SurfaceReport> {
    let surfaces = &paint.surfaces.list;
    let mut areas_m2 = vec![0.0; surfaces.len()];
    for triangle in &mesh.tagged.triangles {
        areas_m2[usize::from(triangle.tag.surface)] += mesh.tagged.area_m2(triangle);
    }
    let mut triangle_counts = vec![0; surfaces.len()];
    for triangle in mesh.exported_triangles() {
        triangle_counts[usize::from(triangle.tag.surface)] += 1;
    }

    let reports = surfaces.iter().enumerate().map(|(index, surface)| SurfaceReport {
        name: surface.name.clone(),
        id: surface.id,
        area_m2: round_to_hundredths(areas_m2[index]),
        triangles: triangle_counts[index],
        wrong_share: wrong_share(samples.iter().filter(|sample| usize::from(sample.painted) == index)),
    });
    reports.collect()
}

/// The share of some samples at which the mesh has another surface than the paint.
fn wrong_share<'a>(samples: impl Iterator<Item = &'a Sample> + Clone) -> f64 {
    let wrong = samples.clone().filter(|sample| sample.baked != Some(sample.painted)).count();
    wrong as f64 / samples.count().max(1) as f64
}

fn round_to_hundredths(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}

/// Samples that are stratified by area, and the ground's area in square metres.
fn sample_ground(mesh: &CollisionMesh, ground: &Ground, paint: &Paint) -> (Vec<Sample>, f64) {
    let (tracer, cumulative_m2) = rayon::join(|| mesh.tracer(), || cumulative_areas(ground));
    let total_m2 = cumulative_m2.last().copied().unwrap_or_default();

    let take_sample = |sampler: &mut PaintSampler, index: usize| {
        let mut random = fastrand::Rng::with_seed(index as u64);
        let target_m2 = (index as f64 + random.f64()) / SAMPLE_COUNT as f64 * total_m2;
        let triangle = cumulative_m2.partition_point(|&area| area < target_m2).min(cumulative_m2.len() - 1) as u32;

        let barycentrics = random_barycentrics(&mut random);
        let corners @ [a, b, c] = ground.corners(triangle);
        let point = (a * barycentrics.x + b * barycentrics.y + c * barycentrics.z).as_vec3();
        sampler.set_triangle(&ground.painted(triangle), corners);

        let nearest = find_nearest_triangle(mesh, tracer, point, ground.triangles[triangle as usize].facing);
        Sample {
            painted: sampler.surface_at(barycentrics),
            baked: nearest.map(|(_, triangle)| mesh.tagged.triangles[triangle as usize].tag.surface),
            height_error_m: nearest.map_or(0.0, |(distance_m, _)| distance_m),
        }
    };
    let samples = (0..SAMPLE_COUNT).into_par_iter().map_init(|| PaintSampler::new(paint, &ground.parts), take_sample);
    (samples.collect(), total_m2)
}

/// For each of the ground's triangles, its area and that of all before it, in square metres.
fn cumulative_areas(ground: &Ground) -> Vec<f64> {
    let mut total_m2 = 0.0;
    let mut cumulative_m2 = Vec::with_capacity(ground.triangles.len());
    for triangle in 0..ground.triangles.len() as u32 {
        total_m2 += area_normal(ground.corners(triangle)).length() * 0.5;
        cumulative_m2.push(total_m2);
    }
    cumulative_m2
}

/// Uniform over a triangle.
fn random_barycentrics(random: &mut fastrand::Rng) -> DVec3 {
    let outward = random.f64().sqrt();
    let across = random.f64();
    DVec3::new(1.0 - outward, outward * (1.0 - across), outward * across)
}

/// The distance in metres and the index of the nearest triangle of that facing, above or below a point. The first hit
/// from above would not do, since it may be on a low bridge.
fn find_nearest_triangle(mesh: &CollisionMesh, tracer: &Tracer, point: Vec3, facing: Facing) -> Option<(f32, u32)> {
    let search_m = mesh.tolerances.height_m as f32 * SEARCH_TOLERANCES + SEARCH_MARGIN_M;
    let axis = facing.axis().as_vec3();
    let ray = Ray { far: 2.0 * search_m, ..Ray::new(point + axis * search_m, -axis) };

    // Rejecting every hit makes the tracer visit them all.
    let mut nearest: Option<(f32, u32)> = None;
    tracer.nearest_where(&ray, |hit| {
        let candidate = ((hit.distance - search_m).abs(), hit.triangle);
        if mesh.hit_triangle(hit).tag.facing == facing && nearest.is_none_or(|nearest| candidate < nearest) {
            nearest = Some(candidate);
        }
        false
    });
    nearest
}
