//! Welds the ground's parts, and removes degenerate and duplicate triangles.

use std::mem::take;

use glam::DVec3;
use rayon::prelude::*;

use super::part::Part;
use super::{GroundTriangle, WELD_GRID_M};
use crate::mesh::{Facing, area_normal};

/// A triangle with no more than this doubled area has no reliable normal, and is removed.
const MIN_DOUBLE_AREA_M2: f64 = 1e-12;
/// The ground is upside down if this many times more of it faces down than up. Closed solids and two-sided ground have
/// a ratio of one, far below it.
const UPSIDE_DOWN_RATIO: f64 = 10.0;

/// Twice the area in plan of the triangles that face up, and of those that face down.
#[derive(Default)]
pub struct PlanAreas {
    up_m2: f64,
    down_m2: f64,
}

impl PlanAreas {
    pub fn is_upside_down(&self) -> bool {
        self.down_m2 > self.up_m2 * UPSIDE_DOWN_RATIO
    }
}

/// Moves the points and triangles out of a lone part that needs no welding. Facings are not set yet.
pub fn take_geometry(part: &mut Part) -> (Vec<DVec3>, Vec<GroundTriangle>) {
    let triangle = |corners| GroundTriangle { corners, part: 0, vertices: corners, facing: Facing::Up };
    (take(&mut part.points), take(&mut part.triangles).into_par_iter().map(triangle).collect())
}

/// Moves the points and triangles out of the parts, into one welded mesh. Facings are not set yet.
pub fn weld_parts(parts: &mut [Part]) -> (Vec<DVec3>, Vec<GroundTriangle>) {
    let all_points: Vec<DVec3> = parts.iter().flat_map(|part| &part.points).copied().collect();

    // Each entry starts as the first vertex at that position, and becomes an index into `points`.
    let mut remap = bakehouse_geometry::weld(&all_points, |&point| (point / WELD_GRID_M).round().as_i64vec3());
    let mut points = Vec::new();
    for (vertex, point) in all_points.into_iter().enumerate() {
        let first = remap[vertex] as usize;
        if first == vertex {
            remap[vertex] = points.len() as u32;
            points.push(point);
        } else {
            remap[vertex] = remap[first];
        }
    }

    let mut triangles = Vec::new();
    let mut first_vertex = 0;
    for (index, part) in (0..).zip(parts) {
        let part_remap = &remap[first_vertex..];
        first_vertex += take(&mut part.points).len();
        triangles.extend(take(&mut part.triangles).into_iter().map(|vertices| GroundTriangle {
            corners: vertices.map(|vertex| part_remap[vertex as usize]),
            part: index,
            vertices,
            facing: Facing::Up,
        }));
    }
    (points, triangles)
}

/// Removes the triangles that have no area, and measures the rest in the same pass.
pub fn remove_degenerate_triangles(points: &[DVec3], triangles: &mut Vec<GroundTriangle>) -> PlanAreas {
    let mut areas = PlanAreas::default();
    triangles.retain(|triangle| {
        let normal = area_normal(triangle.corners.map(|corner| points[corner as usize]));
        let has_area = normal.length() > MIN_DOUBLE_AREA_M2;
        if has_area {
            areas.up_m2 += normal.y.max(0.0);
            areas.down_m2 -= normal.y.min(0.0);
        }
        has_area
    });
    areas
}

pub fn flip_winding(triangles: &mut [GroundTriangle]) {
    for triangle in triangles {
        triangle.corners.swap(1, 2);
        triangle.vertices.swap(1, 2);
    }
}

/// Two-sided ground is often stored as two copies. Of triangles with the same corners, the one that faces up stays; and
/// of those, the one of the smaller part, since a rug is made by copying some of a floor's faces.
pub fn remove_duplicate_triangles(triangles: &mut Vec<GroundTriangle>, part_count: usize) {
    let mut part_sizes = vec![0u32; part_count];
    for triangle in triangles.iter() {
        part_sizes[triangle.part as usize] += 1;
    }
    let sort_key = |(index, triangle): (usize, &GroundTriangle)| {
        let mut corners = triangle.corners;
        corners.sort_unstable();
        (corners, triangle.facing as u8, part_sizes[triangle.part as usize], index as u32)
    };
    let mut sorted: Vec<_> = triangles.par_iter().enumerate().map(sort_key).collect();
    sorted.par_sort_unstable();

    let mut is_kept = vec![false; triangles.len()];
    for duplicates in sorted.chunk_by(|a, b| a.0 == b.0) {
        let (.., first) = duplicates[0];
        is_kept[first as usize] = true;
    }
    let mut is_kept = is_kept.into_iter();
    triangles.retain(|_| is_kept.next() == Some(true));
}
