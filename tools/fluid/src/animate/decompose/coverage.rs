//! The importance of each vertex in each frame, from the pixels that its triangles cover.

use bakehouse_geometry::Mesh;
use rayon::prelude::*;

use crate::camera::{ReferenceView, Viewpoints, WaterImage};
use crate::pose::{Pose, PosedSurface};
use crate::projection::Grid;
use crate::source::Source;
use crate::surface::Surface;

/// In each view. This gives a usual grid several pixels a vertex, and is quick to draw for every frame.
const PIXELS: usize = 240 * 135;
/// The importance of a vertex that no camera sees, beside 1 for one that has an even share of the picture.
const HIDDEN_IMPORTANCE: f32 = 0.03;
/// A pixel on the silhouette, or on a crest with water far behind it, counts this many times.
const SILHOUETTE_WEIGHT: f32 = 2.0;
/// A pixel is on a silhouette if a neighbour's depth is more than this many times its own.
const SILHOUETTE_DEPTH_RATIO: f32 = 1.05;
/// In the blur that hides the aliasing of small triangles, a vertex's own weight beside 1 for each of four neighbours.
const BLUR_CENTRE_WEIGHT: f32 = 2.0;

/// The importances by frame and then vertex.
pub fn weigh_frames(surface: &PosedSurface) -> Vec<Vec<f32>> {
    let weigh = |(frame, pose)| weigh_vertices(pose, frame, &surface.projection.grid, surface.source);
    surface.poses.par_iter().enumerate().map(weigh).collect()
}

fn weigh_vertices(pose: &Pose, frame: usize, grid: &Grid, source: &Source) -> Vec<f32> {
    let sheet = Surface::smooth(Mesh { positions: pose.positions.clone(), triangles: grid.triangles() });
    let mesh = &sheet.mesh;
    let bounds = mesh.bounds();
    let draw = |camera| ReferenceView::new(camera, bounds, &sheet, PIXELS, source);
    let views = match source.camera(frame) {
        _ if pose.is_dry() => Vec::new(),
        Some(camera) => Vec::from(Viewpoints::around(camera, bounds, source).cameras.map(|camera| draw(Some(camera)))),
        None => vec![draw(None)],
    };

    let mut importances = vec![HIDDEN_IMPORTANCE; mesh.positions.len()];
    // Without a camera, the one view from above is counted in place of each viewpoint.
    for (reference, weight) in views.iter().cycle().zip(Viewpoints::WEIGHTS) {
        add_coverage(&mut importances, mesh, reference, weight);
    }

    let blur = |vertex: usize| {
        let neighbours: f32 = grid.neighbours(vertex, 1).map(|neighbour| importances[neighbour]).sum();
        (importances[vertex] * BLUR_CENTRE_WEIGHT + neighbours) / (BLUR_CENTRE_WEIGHT + 4.0)
    };
    (0..importances.len()).map(blur).collect()
}

/// Credits each wet pixel to the three corners of its triangle, scaled so that the mean vertex gains about `weight`.
fn add_coverage(importances: &mut [f32], mesh: &Mesh, reference: &ReferenceView, weight: f32) {
    let image = &reference.image;
    let wet_pixels = || (0..image.depths.len()).filter(|&pixel| image.depths[pixel].is_finite());
    let per_corner = weight * importances.len() as f32 / (3 * wet_pixels().count().max(1)) as f32;
    for pixel in wet_pixels() {
        let emphasis = if is_on_silhouette(image, reference.view.width, pixel) { SILHOUETTE_WEIGHT } else { 1.0 };
        for corner in mesh.triangles[image.triangles[pixel] as usize] {
            importances[corner as usize] += per_corner * emphasis;
        }
    }
}

#[inline]
fn is_on_silhouette(image: &WaterImage, width: usize, pixel: usize) -> bool {
    let column = pixel % width;
    let row_start = pixel - column;
    let left = row_start + column.saturating_sub(1);
    let right = row_start + (column + 1).min(width - 1);
    let neighbours = [pixel.wrapping_sub(width), left, right, pixel + width];
    let mut depths = neighbours.into_iter().filter_map(|neighbour| image.depths.get(neighbour));
    depths.any(|depth| *depth > image.depths[pixel] * SILHOUETTE_DEPTH_RATIO)
}
