//! Hides the part of the sheet that lies between pieces of water: under the ground if there is any, and otherwise by
//! collapsing it.

use glam::Vec3;

use super::{Draper, Gaps};
use crate::layout::PlannedVertex;

/// How far dry vertices lie below the ground, as a fraction of the flood's size.
const SINK_DEPTH_FRACTION: f32 = 0.003;
/// The search for the ground starts this many sink depths above a vertex. Simulations reach a little into the ground,
/// so the feet of their sides may lie below it.
const GROUND_SEARCH_START: f32 = 8.0;
/// A triangle lies across a gap if its centre is further from the water than this fraction of its longest side.
const MIN_GAP_FRACTION: f32 = 0.1;

/// For each dry vertex, the place on its ray that is just under the ground, if there is ground.
pub(super) fn find_grounds(layout: &[PlannedVertex], Draper { projection, source, .. }: &Draper) -> Vec<Option<Vec3>> {
    let backward = projection.basis().backward();
    // Along the ray.
    let sink_depth = source.size * SINK_DEPTH_FRACTION / backward.y;
    let find = |(vertex, planned): (usize, &PlannedVertex)| {
        if !planned.is_dry() || projection.grid.is_on_edge(vertex) {
            return None;
        }
        let start = planned.position + backward * sink_depth * GROUND_SEARCH_START;
        let distance = source.distance_to_set(start, -backward, source.size / backward.y)?;
        Some(start - backward * (distance + sink_depth))
    };
    layout.iter().enumerate().map(find).collect()
}

/// Collapses the columns that are wholly dry and have no ground, and finds the triangles that are away from the water.
pub(super) fn hide_gaps(
    positions: &mut [Vec3],
    layout: &[PlannedVertex],
    grounds: &[Option<Vec3>],
    draper: &Draper,
) -> Gaps {
    let grid = &draper.projection.grid;
    let is_exposed = |vertex: usize| layout[vertex].is_dry() && grounds[vertex].is_none() && !grid.is_on_edge(vertex);
    let is_gap = |column: usize| {
        let mut vertices = column * grid.rows + 1..(column + 1) * grid.rows - 1;
        vertices.clone().all(|vertex| layout[vertex].is_dry()) && vertices.any(is_exposed)
    };
    let is_pinched = pinch_columns(positions, &(0..grid.columns).map(is_gap).collect::<Vec<_>>());

    let mut exposed_triangles = Vec::new();
    let is_dry = |triangle: &[u32; 3]| {
        let corners = triangle.map(|corner| corner as usize);
        let [a, b, c] = corners.map(|corner| positions[corner]);
        if a == b || b == c || c == a || corners.iter().all(|&corner| grounds[corner].is_some()) {
            return true;
        }
        let reach = a.distance(b).max(b.distance(c)).max(c.distance(a)) * MIN_GAP_FRACTION;
        let spans_gap = corners.into_iter().any(is_exposed) && draper.water.closest((a + b + c) / 3.0, reach).is_none();
        exposed_triangles.extend(spans_gap.then(|| (*triangle, (b - a).cross(c - a).length() * 0.5)));
        spans_gap
    };
    Gaps { is_dry: draper.triangles.iter().map(is_dry).collect(), is_pinched, exposed_triangles }
}

/// Collapses each run of gap columns to two points, one at the foot of the water on either side, so that the cells
/// between them have no area. Returns whether there was any.
fn pinch_columns(positions: &mut [Vec3], is_gap: &[bool]) -> bool {
    let rows = positions.len() / is_gap.len();
    let mut is_pinched = false;
    let mut next = 0;
    for run in is_gap.chunk_by(|a, b| a == b) {
        let start = next;
        next += run.len();
        // A gap of one column takes the next too.
        let end = next.max(start + 2);
        if !run[0] || start == 0 || end >= is_gap.len() {
            continue;
        }
        let foot = |column: usize| positions[column * rows].midpoint(positions[(column + 1) * rows - 1]);
        let [left, right] = [start - 1, end].map(foot);
        positions[start * rows..start.midpoint(end) * rows].fill(left);
        positions[start.midpoint(end) * rows..end * rows].fill(right);
        is_pinched = true;
    }
    is_pinched
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_collapses_to_the_middle_of_the_column_on_either_side() {
        let mut positions: Vec<Vec3> = (0..10).map(|vertex| Vec3::new((vertex / 2) as f32, 0.0, (vertex % 2) as f32)).collect();
        assert!(pinch_columns(&mut positions, &[false, true, true, true, false]));
        assert_eq!(positions[2..4], [Vec3::new(0.0, 0.0, 0.5); 2]);
        assert_eq!(positions[4..8], [Vec3::new(4.0, 0.0, 0.5); 4]);
        assert!(!pinch_columns(&mut positions, &[true, true, false, false, false]));
    }
}
