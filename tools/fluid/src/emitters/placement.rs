//! Spreads emitters over one frame's spray, by Lloyd's relaxation.

use glam::Vec3;
use rayon::prelude::*;

use super::sites::SpraySite;

/// Added to every site's weight, so that emitters spread evenly over water that has no spray.
const BASE_WEIGHT: f32 = 1e-9;
/// An emitter that has less than this fraction of the mean emitter's spray is moved elsewhere.
const IDLE_FRACTION: f32 = 0.15;
/// The fraction of a site's area that is added to squared distances from it, so that emitters do not snap to vertices.
const SOFTENING: f32 = 0.05;
/// Keeps the inverse of a squared distance's cube finite in 64 bits.
const MIN_SQUARED_DISTANCE_M2: f64 = 1e-30;

/// Where each emitter should go: the weighted centroid of the sites that are nearest to it. An idle one goes to the
/// spray that is worst served, by weight times squared distance.
pub fn find_targets(emitters: &[SpraySite], sites: &[SpraySite]) -> Vec<Vec3> {
    let find_nearest = |site: &SpraySite| {
        let squared_distances = emitters.iter().map(|emitter| emitter.position.distance_squared(site.position));
        squared_distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
    };
    let nearest: Vec<(usize, f32)> = sites.par_iter().map(find_nearest).collect();

    let mut position_sums = vec![Vec3::ZERO; emitters.len()];
    let mut weight_sums = vec![0.0f32; emitters.len()];
    let mut worst_served = None;
    let mut max_cost = 0.0;
    for (site, (emitter, squared_distance)) in sites.iter().zip(nearest) {
        // The fourth power lets strong spray outweigh a large area of weak spray.
        let score = site.scores.max_element();
        let weight = (score * score * score * score + BASE_WEIGHT) * site.area;
        position_sums[emitter] += site.position * weight;
        weight_sums[emitter] += weight;
        if weight * squared_distance > max_cost {
            max_cost = weight * squared_distance;
            worst_served = Some(site.position);
        }
    }

    let centroid = |emitter: usize| {
        let weight = weight_sums[emitter];
        if weight > 0.0 { position_sums[emitter] / weight } else { emitters[emitter].position }
    };
    let mut targets: Vec<Vec3> = (0..emitters.len()).map(centroid).collect();
    if let Some((idle, position)) = find_idle_emitter(&weight_sums).zip(worst_served) {
        targets[idle] = position;
    }
    targets
}

/// The emitter with the least spray, if that is far below the mean.
fn find_idle_emitter(weights: &[f32]) -> Option<usize> {
    let mean = weights.iter().sum::<f32>() / weights.len() as f32;
    let lightest = (0..weights.len()).min_by(|&a, &b| weights[a].total_cmp(&weights[b]))?;
    (weights[lightest] < IDLE_FRACTION * mean).then_some(lightest)
}

/// The water nearest to a point, by inverse distance weighting to the sixth power. Its area is left at zero.
pub fn interpolate_sites(point: Vec3, sites: &[SpraySite]) -> SpraySite {
    let mut mean = SpraySite::default();
    let mut total_weight = 0.0f64;
    for site in sites {
        let squared = site.position.distance_squared(point) + site.area * SOFTENING;
        let squared = f64::from(squared).max(MIN_SQUARED_DISTANCE_M2);
        let weight = 1.0 / (squared * squared * squared);
        total_weight += weight;

        // A running mean, since the weights would overflow sums in 32 bits.
        let fraction = (weight / total_weight) as f32;
        mean.position = mean.position.lerp(site.position, fraction);
        mean.direction = mean.direction.lerp(site.direction, fraction);
        mean.scores = mean.scores.lerp(site.scores, fraction);
    }
    mean
}
