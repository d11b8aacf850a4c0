//! Hides the part of the sheet that lies between pieces of water: under the ground if there is any, and otherwise by
//! collapsing it.

use bakehouse_geometry::rays::Ray;
use glam::{Vec3, Vec4};

use super::{Draper, Gaps, SIDE_WETNESS};
use crate::layout::PlannedVertex;
use crate::projection::{Coverage, Projection};

/// How far dry vertices lie below the ground, as a fraction of the flood's size.
const SINK_DEPTH_FRACTION: f32 = 0.003;
/// The search for the ground starts this many sink depths above a vertex. Simulations reach a little into the ground,
/// so the feet of their sides may lie below it.
const GROUND_SEARCH_START: f32 = 8.0;
/// A vertex on the grid's edge that is wetter than this belongs on the shore. The others lie between pieces of water.
const MIN_EDGE_WETNESS: f32 = 0.01;
/// The shore is looked for from at most this many cells beyond the last vertices on the water.
const FOOT_REACH_CELLS: f32 = 1.5;
/// An edge crosses a gap if it spans more than this many cells, and no water is nearer to its middle than the next
/// fraction of that span.
const MIN_CROSSING_CELLS: f32 = 0.7;
const MIN_CROSSING_CLEARANCE: f32 = 0.2;
/// Its ends are sunk if they are within this many cells of the ground.
const MAX_CROSSING_HEIGHT_CELLS: f32 = 3.0;
/// A triangle lies across a gap if its centre is further from the water than this fraction of its longest side.
const MIN_GAP_FRACTION: f32 = 0.1;

/// For each dry vertex, a place just under the ground, if there is ground. One that has wet neighbours goes under their
/// shore, so that the cells between them stand upright. Any other stays on its ray.
pub(super) fn find_grounds(layout: &[PlannedVertex], draper: &Draper) -> Vec<Option<Vec3>> {
    let projection = draper.projection;
    let find = |(vertex, planned): (usize, &PlannedVertex)| match find_foot_beside(vertex, layout, projection) {
        Some(foot) => sink(draper.find_shore(foot), Vec3::Y, draper),
        None if is_between_shores(vertex, layout, projection) => {
            sink(planned.position, projection.basis().backward(), draper)
        }
        None => None,
    };
    layout.iter().enumerate().map(find).collect()
}

/// Sinks both ends of each edge that runs from one shore to another. A gap too narrow for two lines of its own, such as a
/// pillar's wake, would otherwise be webbed over.
pub(super) fn sink_crossings(
    positions: &mut [Vec3],
    grounds: &mut [Option<Vec3>],
    layout: &[PlannedVertex],
    draper: &Draper,
) {
    let Draper { projection, water, .. } = draper;
    let is_on_side = |vertex: &usize| layout[*vertex].wetness < SIDE_WETNESS[1];
    let crosses_gap = |from: Vec3, to: Vec3| {
        let length = (to - from).with_y(0.0).length();
        let middle = from.midpoint(to).with_y(from.y.max(to.y));
        length > projection.cell_side * MIN_CROSSING_CELLS
            && !water.tracer.is_blocked(&Ray::new(middle + Vec3::Y * length, Vec3::NEG_Y))
            && water.closest(middle, length * MIN_CROSSING_CLEARANCE).is_none()
    };
    let starts_crossing = |vertex: &usize| {
        let mut neighbours = projection.grid.ring(*vertex).filter(is_on_side);
        grounds[*vertex].is_none() && neighbours.any(|neighbour| crosses_gap(positions[*vertex], positions[neighbour]))
    };
    for vertex in (0..layout.len()).filter(is_on_side).filter(starts_crossing).collect::<Vec<_>>() {
        // Only the foot of a side is sunk; water that stands high over the ground has air under it.
        let sunk = sink(positions[vertex], Vec3::Y, draper);
        grounds[vertex] =
            sunk.filter(|sunk| positions[vertex].y - sunk.y < projection.cell_side * MAX_CROSSING_HEIGHT_CELLS);
        positions[vertex] = grounds[vertex].unwrap_or(positions[vertex]);
    }
}

/// The place just under the ground on the line through a point. An airborne band has no ground.
fn sink(point: Vec3, upward: Vec3, Draper { projection, source, .. }: &Draper) -> Option<Vec3> {
    // Along the line.
    let depth = source.size * SINK_DEPTH_FRACTION / upward.y;
    let start = point + upward * depth * GROUND_SEARCH_START;
    let distance = source.distance_to_set(start, -upward, source.size / upward.y)?;
    (projection.coverage != Coverage::Airborne).then_some(start - upward * (distance + depth))
}

/// For a vertex between shores that has neighbours on the water: a point just off their shore, level with its foot.
pub(super) fn find_foot_beside(vertex: usize, layout: &[PlannedVertex], projection: &Projection) -> Option<Vec3> {
    let own = is_between_shores(vertex, layout, projection).then_some(layout[vertex].position)?;
    let wet_neighbours =
        projection.grid.ring(vertex).filter(|&neighbour| !is_between_shores(neighbour, layout, projection));
    let sum: Vec4 = wet_neighbours.map(|neighbour| layout[neighbour].position.extend(1.0)).sum();
    (sum.w > 0.0)
        .then(|| (sum.truncate() / sum.w).with_y(own.y).move_towards(own, projection.cell_side * FOOT_REACH_CELLS))
}

/// Whether a vertex lies in a gap between pieces of water, or off a shore that runs along the columns.
pub(super) fn is_between_shores(vertex: usize, layout: &[PlannedVertex], projection: &Projection) -> bool {
    layout[vertex].is_dry() && (!projection.grid.is_on_edge(vertex) || layout[vertex].wetness < MIN_EDGE_WETNESS)
}

/// A point that lies a little under the ground, brought up to it. The closest water to it is then the water's edge as it
/// shows, and not its underside.
pub(super) fn raise_to_ground(point: Vec3, Draper { source, .. }: &Draper) -> Vec3 {
    let reach = source.size * SINK_DEPTH_FRACTION * GROUND_SEARCH_START;
    let drop = source.distance_to_set(point + Vec3::Y * reach, Vec3::NEG_Y, reach);
    point + Vec3::Y * drop.map_or(0.0, |drop| reach - drop)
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
    Gaps { is_dry: draper.triangles.iter().map(is_dry).collect(), is_pinched, exposed_triangles, ..Gaps::default() }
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
        if run.len() > 1 {
            // The gap's outer columns lie on the shores, and the columns beside them take their places.
            positions.copy_within(start * rows..(start + 1) * rows, (start - 1) * rows);
            positions.copy_within((end - 1) * rows..end * rows, end * rows);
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
    fn a_gap_collapses_to_the_middle_of_either_shore() {
        let mut positions: Vec<Vec3> =
            (0..10).map(|vertex| Vec3::new((vertex / 2) as f32, 0.0, (vertex % 2) as f32)).collect();
        assert!(pinch_columns(&mut positions, &[false, true, true, true, false]));
        assert_eq!(positions[2..4], [Vec3::new(1.0, 0.0, 0.5); 2]);
        assert_eq!(positions[4..8], [Vec3::new(3.0, 0.0, 0.5); 4]);
        assert!(!pinch_columns(&mut positions, &[true, true, false, false, false]));
    }
}
