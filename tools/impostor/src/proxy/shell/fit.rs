//! Moves a proxy's vertices until its silhouettes and depths match the source's.
//!
//! Iteratively reweighted least squares minimises the absolute error, not its square. So a wall settles on the plane
//! that most of it lies in, where plain least squares would lean it toward its balconies.

use bakehouse_geometry::{Mesh, Quadric, barycentrics};
use glam::Vec2;
use rayon::prelude::*;

use super::outline_points::OutlinePoints;
use super::rasterize::{Raster, Rasterizer, SILHOUETTE_WEIGHT};
use crate::proxy::depth_maps::{DepthMap, DepthMaps};
use crate::topology::find_neighbours;

/// Each iteration rasterizes every view, and moves a vertex by at most one pixel.
const ITERATIONS: usize = 4;
/// Depths are compared at every so many pixels each way, which trades precision for time.
const DEPTH_STRIDE: usize = 2;
/// Each step is lengthened by this factor, since solving one vertex at a time converges slowly.
const OVER_RELAXATION: f32 = 1.3;
/// Holds a vertex in place in the directions that nothing constrains.
const REGULARISATION: f64 = 0.02;
/// Residuals count as at least this many pixels when they are reweighted, which bounds the weights.
const MIN_DEPTH_RESIDUAL_PIXELS: f32 = 0.3;
const MIN_SILHOUETTE_RESIDUAL_PIXELS: f32 = 0.5;
/// The depth difference, in pixels, at which a sample's weight is halved. Far hits are another part of the building.
const OUTLIER_DEPTH_PIXELS: f32 = 8.0;
/// A vertex that moved less than this many pixels in all is put back, since that is within the depth maps' aliasing.
const MIN_MOVE_PIXELS: f32 = 0.2;

/// The mesh must have no degenerate triangles.
pub fn fit_vertices(mut mesh: Mesh, depth_maps: &DepthMaps, outline: &OutlinePoints) -> Mesh {
    let pixel_size = depth_maps.pixel_size;
    let start_positions = mesh.positions.clone();
    let neighbours = find_neighbours(&mesh);
    for _ in 0..ITERATIONS {
        let rasterizer = Rasterizer::new(&mesh);
        let constraints_of = |map: &DepthMap| {
            let raster = rasterizer.rasterize(&map.view);
            let mut quadrics = vec![Quadric::default(); mesh.positions.len()];
            add_depth_constraints(&rasterizer, &raster, map, pixel_size, &mut quadrics);
            add_silhouette_constraints(&mesh, &neighbours, &raster, map, pixel_size, &mut quadrics);
            quadrics
        };
        let quadrics_by_view: Vec<Vec<Quadric>> = depth_maps.maps.par_iter().map(constraints_of).collect();

        let mut pulls = vec![Quadric::default(); mesh.positions.len()];
        outline.add_pulls(&mesh, &mut pulls);

        for (vertex, (position, mut total)) in mesh.positions.iter_mut().zip(pulls).enumerate() {
            for quadrics in &quadrics_by_view {
                total += quadrics[vertex];
            }
            let step = (total.minimise_near(*position, REGULARISATION) - *position) * OVER_RELAXATION;
            *position += step.clamp_length_max(pixel_size);
        }
    }

    for (position, start) in mesh.positions.iter_mut().zip(start_positions) {
        if position.distance(start) < MIN_MOVE_PIXELS * pixel_size {
            *position = start;
        }
    }
    mesh
}

/// Adds to each vertex, for each of its faces, that face's plane moved to the source's depth.
fn add_depth_constraints(
    rasterizer: &Rasterizer,
    raster: &Raster,
    map: &DepthMap,
    pixel_size: f32,
    quadrics: &mut [Quadric],
) {
    let Rasterizer { mesh, normals } = rasterizer;
    // For each corner of each triangle: X is the weight, and Y the weighted distance to move along the normal.
    let mut sums = vec![[Vec2::ZERO; 3]; normals.len()];
    for y in (0..map.view.height).step_by(DEPTH_STRIDE) {
        for x in (0..map.view.width).step_by(DEPTH_STRIDE) {
            let pixel = y * map.view.width + x;
            let depth_error = map.depths[pixel] - raster.image.depths[pixel];
            if !depth_error.is_finite() {
                continue;
            }
            let triangle = raster.image.triangles[pixel] as usize;
            let corners = mesh.triangles[triangle].map(|vertex| raster.screen_positions[vertex as usize]);
            let Some(corner_weights) = barycentrics(corners, Vec2::new(x as f32, y as f32)) else { continue };

            let residual_pixels = depth_error * normals[triangle].dot(map.view.forward) / pixel_size;
            let weight = depth_sample_weight(residual_pixels, depth_error / pixel_size)
                * map.saliency[pixel]
                * map.exposure[pixel];
            for corner in 0..3 {
                sums[triangle][corner] +=
                    Vec2::new(1.0, residual_pixels * pixel_size) * weight * corner_weights[corner];
            }
        }
    }

    for ((corners, sums), &normal) in mesh.triangles.iter().zip(sums).zip(normals) {
        for (&vertex, sum) in corners.iter().zip(sums).filter(|(_, sum)| sum.x > 0.0) {
            let target = mesh.positions[vertex as usize] + normal * sum.y / sum.x;
            quadrics[vertex as usize] += Quadric::from_plane(normal, target, sum.x);
        }
    }
}

/// The weight of a sample that is off by `residual_pixels` along the normal, and by `depth_pixels` along the ray.
#[inline]
fn depth_sample_weight(residual_pixels: f32, depth_pixels: f32) -> f32 {
    let outlier_falloff = 1.0 + depth_pixels * depth_pixels / (OUTLIER_DEPTH_PIXELS * OUTLIER_DEPTH_PIXELS);
    (DEPTH_STRIDE * DEPTH_STRIDE) as f32 / (residual_pixels.abs().max(MIN_DEPTH_RESIDUAL_PIXELS) * outlier_falloff)
}

/// Adds to the vertices of each silhouette edge the plane, along the view direction, of the source's silhouette.
fn add_silhouette_constraints(
    mesh: &Mesh,
    neighbours: &[[u32; 3]],
    raster: &Raster,
    map: &DepthMap,
    pixel_size: f32,
    quadrics: &mut [Quadric],
) {
    raster.sample_silhouette(neighbours, |sample| {
        let residual_pixels = -map.silhouette.sample(sample.screen_position);
        let weight = SILHOUETTE_WEIGHT * map.exposure_at(sample.screen_position) * sample.length_pixels
            / residual_pixels.abs().max(MIN_SILHOUETTE_RESIDUAL_PIXELS);
        for (vertex, vertex_weight) in sample.vertex_weights {
            let target = mesh.positions[vertex] + sample.outward * residual_pixels * pixel_size;
            quadrics[vertex] += Quadric::from_plane(sample.outward, target, weight * vertex_weight);
        }
    });
}
