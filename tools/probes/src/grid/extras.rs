//! Adds probes to a cell for the air that none of its corners sees: a closet, or the corner of a room that pokes in
//! through one side.

use std::ops::ControlFlow;
use std::sync::LazyLock;

use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{Bounds, cube_of_cells};
use bakehouse_irradiance::MAX_EXTRAS;
use glam::{IVec3, Vec3};

use super::Site;
use super::place::Placer;

/// Steps between samples along a side of a cell. Air that reaches into a cell is widest where it comes in, so the
/// faces get every sample and the inside every other one.
const STEPS: i32 = 8;
/// Air that is nearer than this to a surface is not worth a probe.
const MIN_CLEARANCE_CELLS: f32 = 0.03;
const MAX_CLEARANCE_CELLS: f32 = 0.25;

/// From the cell's lowest corner, in cells.
static SAMPLES: LazyLock<Vec<Vec3>> = LazyLock::new(|| {
    let is_kept = |step: &IVec3| step.min_element() == 0 || step.max_element() == STEPS || step % 2 == IVec3::ZERO;
    cube_of_cells(STEPS + 1).filter(is_kept).map(|step| step.as_vec3() / STEPS as f32).collect()
});

/// `is_wanted` tells the samples that no finer level covers.
pub fn find_extras(placer: Placer, cell: Bounds, corners: &[&Site], is_wanted: impl Fn(Vec3) -> bool) -> Vec<Site> {
    let scene = &placer.level.scene;
    if scene.tracer.try_overlapping(cell, |_, _| ControlFlow::Break(())).is_continue() {
        return Vec::new();
    }
    let sees = |site: &Site, point: Vec3| match &site.depth_map {
        Some(map) => map.sees((point - site.point) / placer.cell_m),
        None => placer.is_clear(site.point, point),
    };

    let mut corners = corners.to_vec();
    // Where nothing parts any corner from its neighbours, there is seldom more air, and fewer samples tell.
    let is_plain = !corners.is_empty() && corners.iter().all(|corner| corner.depth_map.is_none());
    let mut find_unseen = |stride: f32| {
        let samples =
            SAMPLES.iter().filter(|&&within| is_wanted(within) && (within * STEPS as f32) % stride == Vec3::ZERO);
        let mut unseen: Vec<(Vec3, f32)> = Vec::new();
        let mut buried = None;
        for point in
            samples.map(|within| cell.min + within * placer.cell_m).filter(|point| point.y > placer.level.bounds.min.y)
        {
            // The corner that saw the last sample is tried first.
            if let Some(index) = corners.iter().position(|corner| sees(corner, point)) {
                corners[..=index].rotate_right(1);
            } else if let Some(clearance_m) = clearance_in_air(placer, point, &mut buried) {
                unseen.push((point, clearance_m));
            }
        }
        unseen
    };
    let mut unseen = if is_plain && find_unseen(2.0).is_empty() { Vec::new() } else { find_unseen(1.0) };

    let mut extras = Vec::new();
    unseen.sort_by(|a, b| a.1.total_cmp(&b.1));
    while let Some((point, _)) = unseen.pop().filter(|_| extras.len() < MAX_EXTRAS) {
        // A depth map errs on the near side. Where nothing is hidden at all, that does no harm.
        if !corners.is_empty() && corners.iter().all(|corner| placer.is_clear(corner.point, point)) {
            continue;
        }
        let Some(offset) = placer.push_clear(cell.min, (point - cell.min) / placer.cell_m, [Vec3::ZERO, Vec3::ONE])
        else {
            continue;
        };
        let mut extra = Site::new(cell.min, offset, placer.cell_m);
        extra.depth_map = Some(Box::new(placer.depth_map(extra.point)));
        unseen.retain(|&(other, _)| !sees(&extra, other));
        extras.push(extra);
    }
    extras
}

/// `buried` is the last sample that was inside a solid, as is any that it can see.
fn clearance_in_air(placer: Placer, point: Vec3, buried: &mut Option<Vec3>) -> Option<f32> {
    if buried.is_some_and(|other| placer.nearest_blocker(&Ray::between(other, point)).is_none()) {
        return None;
    }
    let reach_m = MAX_CLEARANCE_CELLS * placer.cell_m;
    let clearance_m = placer.closest(point, reach_m).map_or(reach_m, |nearest| nearest.distance);
    if clearance_m < MIN_CLEARANCE_CELLS * placer.cell_m {
        return None;
    }
    if placer.level.is_inside_solid(point) {
        *buried = Some(point);
        return None;
    }
    Some(clearance_m)
}
