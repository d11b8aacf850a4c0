//! Chooses the preview's camera.

use anyhow::{Result, bail};
use bakehouse_tome_query::Camera;
use glam::DVec3;
use rayon::prelude::*;

use crate::ground_truth::{GroundTruth, game_camera, standing_cameras};
use crate::settings::Settings;

/// The cameras that are tried when the user has chosen none, their seed, and the rays of each.
const CANDIDATES: usize = 256;
const SEED: u64 = 1;
const RAYS: usize = 48 * 27;
/// Surfaces are told apart by the direction that they face, in this many steps along each axis.
const NORMAL_STEPS: f32 = 2.0;

/// The camera of `--eye` and `--look-at`, if they were given.
pub fn given_camera(settings: &Settings) -> Result<Option<Camera>> {
    let Some((eye, target)) = settings.eye.zip(settings.look_at) else { return Ok(None) };
    if eye == target {
        bail!("--eye and --look-at are the same point; move one");
    }
    Ok(Some(game_camera(eye.into(), DVec3::from(target) - DVec3::from(eye))))
}

/// Of many cameras on floors, the one whose picture tells most.
pub fn find_camera(truth: &GroundTruth) -> Camera {
    let cameras = standing_cameras(truth, CANDIDATES, SEED);
    let scores: Vec<f64> = cameras.par_iter().map(|camera| score_view(truth, camera)).collect();
    cameras[(0..CANDIDATES).max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap_or(0)]
}

/// The viewpoint entropy of Vázquez et al. (2001), over the sides of objects, times the share of the picture that they
/// fill. A bare wall and an empty sky both score nothing.
fn score_view(truth: &GroundTruth, camera: &Camera) -> f64 {
    let view = truth.view(camera, RAYS);
    let pixel_count = view.width * view.height;
    let surface_at = |pixel: usize| {
        let hit = truth.first_opaque(&truth.pixel_ray(camera, &view, pixel % view.width, pixel / view.width))?;
        let normal = truth.level.mesh.area_normal(hit.triangle as usize).normalize_or_zero();
        Some((
            truth.level.triangle_info[hit.triangle as usize].object,
            (normal * NORMAL_STEPS).round().as_ivec3().to_array(),
        ))
    };
    let mut surfaces: Vec<_> = (0..pixel_count).filter_map(surface_at).collect();
    surfaces.sort_unstable();
    let shares = surfaces.chunk_by(|a, b| a == b).map(|pixels| pixels.len() as f64 / pixel_count as f64);
    shares.map(|share| -share * libm::log(share)).sum::<f64>() * surfaces.len() as f64 / pixel_count as f64
}
