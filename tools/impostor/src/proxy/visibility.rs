//! Measures how much of each triangle viewers see, to weight simplification, cull hidden faces and size charts.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use bakehouse_geometry::Mesh;
use rayon::prelude::*;

use super::depth_maps::{DepthMap, DepthMaps};
use super::quadric::Quadric;
use super::rasterize::{Rasterizer, SILHOUETTE_WEIGHT};
use super::silhouette::SilhouetteSdf;
use crate::topology::{compact_mesh, find_neighbours};
use crate::views::orthographic_view;

/// The weight that every face starts with, as a fraction of being seen face on in all views. It keeps hidden faces
/// from collapsing at no cost.
const BASE_FACE_WEIGHT: f32 = 0.01;
/// Pixels along the mesh's diagonal when hidden triangles are looked for. More find triangles through smaller openings.
const CULLING_RESOLUTION: f32 = 400.0;
/// A triangle whose doubled area is below this many pixels may fall between them. It is kept, to leave no crack.
const MIN_CULLED_DOUBLE_AREA_PIXELS: f32 = 4.0;
/// The silhouette error is the mean of these percentiles. Distances come in steps of about a pixel, and the mean
/// resolves the 95th percentile more finely than that.
const ERROR_PERCENTILES: Range<usize> = 92..98;

/// For each vertex, the cost of moving it off its faces and off the silhouettes that it lies on, weighted by pixels.
pub fn compute_quadrics(mesh: &Mesh, depth_maps: &DepthMaps) -> Vec<Quadric> {
    let neighbours = find_neighbours(mesh);
    let rasterizer = Rasterizer::new(mesh);
    let rasterize_view = |map: &DepthMap| {
        let raster = rasterizer.rasterize(&map.view);
        let mut samples = Vec::new();
        raster.sample_silhouette(&neighbours, |sample| samples.push(sample));
        (raster.pixel_triangles().collect::<Vec<_>>(), samples)
    };
    let views: Vec<_> = depth_maps.maps.par_iter().map(rasterize_view).collect();

    let pixel_area = depth_maps.pixel_size * depth_maps.pixel_size;
    let base_weight = BASE_FACE_WEIGHT * depth_maps.maps.len() as f32 * 0.5 / pixel_area;
    let mut face_weights: Vec<f32> =
        (0..mesh.triangles.len()).map(|triangle| mesh.area_normal(triangle).length() * base_weight).collect();
    let mut quadrics = vec![Quadric::default(); mesh.positions.len()];
    for (pixel_triangles, samples) in views {
        for triangle in pixel_triangles {
            face_weights[triangle] += 1.0;
        }
        for sample in samples {
            for (vertex, vertex_weight) in sample.vertex_weights {
                let weight = SILHOUETTE_WEIGHT * sample.length_pixels * vertex_weight;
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
        for triangle in rasterizer.rasterize(&view).pixel_triangles() {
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

/// Each triangle's mean visible area on screen divided by its real area, and the silhouette error in diagonals.
pub fn measure_visibility_and_error(mesh: &Mesh, depth_maps: &DepthMaps) -> (Vec<f32>, f32) {
    let rasterizer = Rasterizer::new(mesh);
    let pixel_size = depth_maps.pixel_size;
    let diagonal_pixels = 1.0 / pixel_size;
    let measure_view = |map: &DepthMap| {
        let raster = rasterizer.rasterize(&map.view);
        let mut pixel_counts = vec![0.0; mesh.triangles.len()];
        for triangle in raster.pixel_triangles() {
            pixel_counts[triangle] += 1.0;
        }
        let silhouette = SilhouetteSdf::from_depths(&raster.image.depths, map.view.width);
        let distances = silhouette.edge_distances(&map.silhouette).map(|distance| distance.min(diagonal_pixels));
        (pixel_counts, distances.collect::<Vec<f32>>())
    };
    let (pixel_counts, distances): (Vec<Vec<f32>>, Vec<Vec<f32>>) =
        depth_maps.maps.par_iter().map(measure_view).unzip();

    let visibility_of = |triangle: usize| {
        let visible_area = pixel_counts.iter().map(|counts| counts[triangle]).sum::<f32>() * pixel_size * pixel_size;
        visible_area / (mesh.area_normal(triangle).length() * 0.5 * pixel_counts.len() as f32)
    };
    let visibility = (0..mesh.triangles.len()).map(visibility_of).collect();
    (visibility, mean_of_percentiles(distances.concat(), ERROR_PERCENTILES) * pixel_size)
}

fn mean_of_percentiles(mut values: Vec<f32>, percentiles: Range<usize>) -> f32 {
    values.sort_unstable_by(f32::total_cmp);
    let ranked = &values[values.len() * percentiles.start / 100..values.len() * percentiles.end / 100];
    ranked.iter().sum::<f32>() / ranked.len().max(1) as f32
}
