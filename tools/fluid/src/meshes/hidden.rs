//! Finds the water that lies inside the set or flat against it. It would cost triangles, and through a transparent
//! material it would flicker against the floor.

use bakehouse_geometry::rays::Ray;
use glam::Vec3;

use crate::source::Source;
use crate::surface::Surface;

/// Water is tested against the set within this fraction of the flood's size.
const SEARCH_FRACTION: f32 = 0.02;
/// A mesh goes on this fraction of the flood's size into the set, so that simplifying it opens no gap.
const OVERLAP_FRACTION: f32 = 0.002;
/// Water that faces the set across less than this fraction of the flood's size is covered by it.
const MAX_COVERED_FRACTION: f32 = 0.004;
/// It faces the set if the cosine between their normals is below this.
const MAX_FACING_COSINE: f32 = -0.9;
/// Without a camera, the water is seen from this fraction of the flood's size above its centre.
const OVERHEAD_FRACTION: f32 = 0.1;

/// For each vertex, a measure in metres that is below zero where the set hides the water.
pub fn measure_exposure(water: &Surface, frame: usize, source: &Source) -> Vec<f32> {
    let reach = source.size * SEARCH_FRACTION;
    let max_covered = source.size * MAX_COVERED_FRACTION;
    let overhead = || water.mesh.bounds().centre() + Vec3::Y * source.size * OVERHEAD_FRACTION;
    let eye = source.camera(frame).map_or_else(overhead, |camera| camera.eye);
    let measure = |(&position, &normal): (&Vec3, &Vec3)| {
        let Some(closest) = source.set_tracer.closest(position, reach) else { return reach };
        let triangle = closest.triangle as usize;
        let set_normal = source.set.area_normal(triangle).normalize_or_zero();
        let is_in_view = || !source.set_tracer.is_blocked(&Ray { far: 1.0, ..Ray::new(eye, position - eye) });
        // A set's faces may be wound either way, so what the eye sees is never taken to be inside it.
        let is_inside = (position - source.set.corners(triangle)[0]).dot(set_normal) < 0.0 && !is_in_view();
        let clearance = if is_inside { -closest.distance } else { closest.distance };
        let uncovered = (clearance - max_covered).max((normal.dot(set_normal) - MAX_FACING_COSINE) * reach);
        (clearance + source.size * OVERLAP_FRACTION).min(uncovered)
    };
    water.mesh.positions.iter().zip(&water.normals).map(measure).collect()
}
