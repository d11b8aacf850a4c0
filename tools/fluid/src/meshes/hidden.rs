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
/// A face is a floor if its normal rises by more than this.
const MIN_FLOOR_NORMAL_Y: f32 = 0.5;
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
        let is_behind = (position - source.set.corners(triangle)[0]).dot(set_normal) < 0.0;
        // A set's faces may be wound either way, and a single one may have water on both sides. So behind a face is
        // inside the set only under a floor or within a solid, and never where the eye sees.
        let is_in_solid = || source.set_tracer.nearest(&Ray::new(position, -set_normal)).is_some_and(|hit| !hit.front);
        let is_inside = is_behind && (set_normal.y > MIN_FLOOR_NORMAL_Y || is_in_solid()) && !is_in_view();
        let set_normal = if is_behind && !is_inside { -set_normal } else { set_normal };
        let clearance = if is_inside { -closest.distance } else { closest.distance };
        let uncovered = (clearance - max_covered).max((normal.dot(set_normal) - MAX_FACING_COSINE) * reach);
        (clearance + source.size * OVERLAP_FRACTION).min(uncovered)
    };
    water.mesh.positions.iter().zip(&water.normals).map(measure).collect()
}
