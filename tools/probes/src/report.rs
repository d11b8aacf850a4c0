//! The fields of `--report`, with the error against fresh paths.

use bakehouse_geometry::random_direction;
use bakehouse_geometry::rays::Ray;
use bakehouse_irradiance::Volume;
use fastrand::Rng;
use glam::Vec3;
use rayon::prelude::*;
use serde::Serialize;

use crate::BakedProbes;
use crate::light::{Lighting, luminance};

const ERROR_POINTS: usize = 512;
const MAX_TRIES_PER_POINT: usize = 200;
const REFERENCE_PATHS: usize = 4096;
/// Points keep this far from surfaces, as the middle of a small object does.
const MIN_CLEARANCE_M: f32 = 0.15;
/// Light that is darker than this share of the mean counts as that, so that a leak into a black room is finite.
const DARK_SHARE: f32 = 0.02;

#[derive(Serialize)]
pub struct Report {
    bytes: usize,
    gpu_bytes: usize,
    probes: usize,
    levels: Vec<LevelReport>,
    moved: usize,
    dropped: usize,
    extras: usize,
    depth_maps: usize,
    reflection_probes: usize,
    suns: usize,
    lamps: usize,
    emissive_triangles: usize,
    paths: u64,
    mean_noise: f32,
    noisy_probes: usize,
    error: Option<Error>,
}

#[derive(Serialize)]
struct LevelReport {
    spacing_m: f32,
    probes: usize,
}

/// Shares of the true irradiance.
#[derive(Clone, Serialize)]
pub struct Error {
    points: usize,
    mean: f32,
    p95: f32,
    worst: f32,
    worst_at: [f64; 3],
}

impl Report {
    pub fn new(baked: &BakedProbes) -> Self {
        let BakedProbes { volume, grids, lattice, totals, .. } = baked;
        let nodes = || grids.iter().flat_map(|grid| &grid.nodes);
        let levels = grids.iter().enumerate();
        let [suns, lamps, emissive_triangles] = baked.lighting.counts();
        Self {
            bytes: baked.bytes.len(),
            gpu_bytes: volume.gpu_bytes(),
            probes: volume.header.probes,
            levels: levels
                .map(|(grade, grid)| LevelReport { spacing_m: lattice.cell_m(grade), probes: grid.sites().count() })
                .collect(),
            moved: nodes().filter(|node| node.site.as_ref().is_some_and(|site| site.offset != Vec3::ZERO)).count(),
            dropped: nodes().filter(|node| node.site.is_none()).count(),
            extras: nodes().map(|node| node.extras.len()).sum(),
            depth_maps: volume.header.depth_maps,
            reflection_probes: volume.header.reflection_probes.len(),
            suns,
            lamps,
            emissive_triangles,
            paths: totals.paths,
            mean_noise: (totals.noise / volume.header.probes as f64) as f32,
            noisy_probes: totals.noisy_probes,
            error: baked.error.clone(),
        }
    }
}

/// Compares the file with fresh paths, at random points and normals in the air over floors. Every cell is as likely
/// as any other, so most points are near geometry.
pub fn measure_error(baked: &BakedProbes, height_m: f32) -> Option<Error> {
    let BakedProbes { level, lighting, volume, grids, lattice, .. } = baked;
    let cells: Vec<_> =
        grids.iter().enumerate().flat_map(|(grade, grid)| grid.cells.iter().map(move |&cell| (grade, cell))).collect();
    let is_covered = |&point: &Vec3| {
        level.scene.tracer.is_blocked(&Ray::new(point, Vec3::NEG_Y).within(height_m))
            && level.scene.tracer.closest(point, MIN_CLEARANCE_M).is_none()
            && level.is_visited(bakehouse_geometry::Bounds::around([point]))
            && !level.is_inside_solid(point)
    };
    let compare = |seed: usize| {
        let mut random = Rng::with_seed(seed as u64);
        let draw = |_| {
            let (grade, cell) = cells[random.u32(..cells.len() as u32) as usize];
            lattice.position(grade, cell) + Vec3::new(random.f32(), random.f32(), random.f32()) * lattice.cell_m(grade)
        };
        let point = (0..MAX_TRIES_PER_POINT).map(draw).find(is_covered)?;
        Some(Comparison::new(lighting, volume, level.world.origin, point, random_direction(&mut random)))
    };
    let samples: Vec<Comparison> = (0..ERROR_POINTS).into_par_iter().filter_map(compare).collect();

    let count = samples.len() as f32;
    let dark = (DARK_SHARE * samples.iter().map(|sample| sample.truth).sum::<f32>() / count).max(f32::MIN_POSITIVE);
    let mut errors: Vec<(f32, Vec3)> =
        samples.iter().map(|sample| (sample.difference / sample.truth.max(dark), sample.point)).collect();
    errors.sort_by(|a, b| a.0.total_cmp(&b.0));
    let &(worst, worst_at) = errors.last()?;
    Some(Error {
        points: errors.len(),
        mean: errors.iter().map(|(error, _)| error).sum::<f32>() / count,
        p95: errors[errors.len() * 95 / 100].0,
        worst,
        worst_at: level.to_world(worst_at),
    })
}

/// As luminances.
struct Comparison {
    point: Vec3,
    truth: f32,
    difference: f32,
}

impl Comparison {
    fn new(lighting: &Lighting, volume: &Volume, origin: glam::DVec3, point: Vec3, normal: Vec3) -> Self {
        let truth = lighting.reference(point, normal, REFERENCE_PATHS);
        let difference = (volume.irradiance(origin + point.as_dvec3(), normal) - truth).abs();
        Self { point, truth: luminance(truth.into()), difference: luminance(difference.into()) }
    }
}
