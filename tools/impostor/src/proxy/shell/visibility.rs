//! Measures how much of each triangle viewers see, to weight simplification, cull hidden faces and size charts.

use std::sync::atomic::{AtomicBool, Ordering};

use bakehouse_geometry::{Mesh, Quadric};
use rayon::prelude::*;

use super::rasterize::{Rasterizer, SILHOUETTE_WEIGHT};
use crate::proxy::depth_maps::{DepthMap, DepthMaps};
use crate::source::Source;
use crate::topology::{compact_mesh, find_neighbours};
use crate::views::orthographic_view;

/// The weight that every face starts with, as a fraction of being seen face on in all views. It keeps hidden faces
/// from collapsing at no cost.
const BASE_FACE_WEIGHT: f32 = 0.01;
/// Pixels along the mesh's diagonal when hidden triangles are looked for. More find triangles through smaller openings.
const CULLING_RESOLUTION: f32 = 400.0;
/// A triangle whose doubled area is below this many pixels may fall between them. It is kept, to leave no crack.
const MIN_CULLED_DOUBLE_AREA_PIXELS: f32 = 4.0;
/// Charts are sized by only every so many of the views.
const VISIBILITY_VIEW_STRIDE: usize = 2;

/// For each vertex, the cost of moving it off its faces and off the silhouettes that it lies on, weighted by pixels.
pub fn compute_quadrics(mesh: &Mesh, source: &Source, depth_maps: &DepthMaps) -> Vec<Quadric> {
    let neighbours = find_neighbours(mesh);
    let rasterizer = Rasterizer::new(mesh);
    let rasterize_view = |map: &DepthMap| {
        let raster = rasterizer.rasterize(&map.view);
        let mut samples = Vec::new();
        raster.sample_silhouette(&neighbours, |sample| samples.push((map.exposure_at(sample.screen_position), sample)));
        let mut weights = vec![0.0; mesh.triangles.len()];
        for (pixel, triangle) in raster.pixel_triangles() {
            weights[triangle] += map.saliency[pixel] * map.exposure[pixel];
        }
        (weights, samples)
    };
    let views: Vec<_> = depth_maps.maps.par_iter().map(rasterize_view).collect();

    let pixel_area = depth_maps.pixel_size * depth_maps.pixel_size;
    let base_weight = BASE_FACE_WEIGHT * depth_maps.maps.len() as f32 * 0.5 / pixel_area;
    let mut face_weights: Vec<f32> =
        (0..mesh.triangles.len()).map(|triangle| mesh.area_normal(triangle).length() * base_weight).collect();
    let mut quadrics = vec![Quadric::default(); mesh.positions.len()];
    for (weights, samples) in views {
        for (total, weight) in face_weights.iter_mut().zip(weights) {
            *total += weight;
        }
        for (exposure, sample) in samples {
            for (vertex, vertex_weight) in sample.vertex_weights {
                let weight = SILHOUETTE_WEIGHT * exposure * sample.length_pixels * vertex_weight;
                quadrics[vertex] += Quadric::from_plane(sample.outward, mesh.positions[vertex], weight);
            }
        }
    }

    for (triangle, corners) in mesh.triangles.iter().enumerate() {
        let point = mesh.positions[corners[0] as usize];
        let plane = Quadric::from_plane(rasterizer.normals[triangle], point, face_weights[triangle] / 3.0);
        for &vertex in corners {
            quadrics[vertex as usize] += plane;
        }
    }
    for (quadric, &position) in quadrics.iter_mut().zip(&mesh.positions) {
        *quadric *= source.importance_near(position).powi(2);
    }
    quadrics
}

/// Removes the triangles that cannot be seen from outside, above or below, such as those where a kit's parts meet.
pub fn remove_hidden_triangles(mesh: &Mesh, depth_maps: &DepthMaps) -> Mesh {
    let rasterizer = Rasterizer::new(mesh);
    let bounds = mesh.bounds();
    let diagonal = bounds.size().length();
    let pixel_size = diagonal / CULLING_RESOLUTION;

    let is_visible: Vec<AtomicBool> = mesh.triangles.iter().map(|_| AtomicBool::new(false)).collect();
    let directions = depth_maps.maps.par_iter().flat_map_iter(|map| [map.view.forward, -map.view.forward]);
    directions.for_each(|outward| {
        // A given proxy may be larger than the source, so the view steps back to stay outside it.
        let mut view = orthographic_view(bounds, outward, pixel_size);
        view.origin += outward * diagonal;
        for (_, triangle) in rasterizer.rasterize(&view).pixel_triangles() {
            is_visible[triangle].store(true, Ordering::Relaxed);
        }
    });

    let min_double_area = MIN_CULLED_DOUBLE_AREA_PIXELS * pixel_size * pixel_size;
    let is_kept = |&triangle: &usize| {
        is_visible[triangle].load(Ordering::Relaxed) || mesh.area_normal(triangle).length() < min_double_area
    };
    let triangles = (0..mesh.triangles.len()).filter(is_kept).map(|triangle| mesh.triangles[triangle]).collect();
    compact_mesh(&Mesh { positions: mesh.positions.clone(), triangles })
}

/// Each triangle's mean visible area on screen divided by its real area.
pub fn measure_visibility(mesh: &Mesh, depth_maps: &DepthMaps) -> Vec<f32> {
    let rasterizer = Rasterizer::new(mesh);
    let count_pixels = |map: &DepthMap| {
        let mut pixel_counts = vec![0.0; mesh.triangles.len()];
        for (pixel, triangle) in rasterizer.rasterize(&map.view).pixel_triangles() {
            pixel_counts[triangle] += map.exposure[pixel];
        }
        pixel_counts
    };
    let pixel_counts: Vec<Vec<f32>> =
        depth_maps.maps.par_iter().step_by(VISIBILITY_VIEW_STRIDE).map(count_pixels).collect();
    let pixel_area = depth_maps.pixel_size * depth_maps.pixel_size;
    let visibility_of = |triangle: usize| {
        let visible_area = pixel_counts.iter().map(|counts| counts[triangle]).sum::<f32>() * pixel_area;
        visible_area / (mesh.area_normal(triangle).length() * 0.5 * pixel_counts.len() as f32)
    };
    (0..mesh.triangles.len()).map(visibility_of).collect()
}
