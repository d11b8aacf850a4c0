//! Moves the water's sides on to the walls that hold it. A solver's surface often stops a little short of them.

use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::smoothstep;
use glam::Vec3;

use super::{Draper, SIDE_WETNESS};
use crate::layout::PlannedVertex;

/// A gap narrower than the first of these fractions of the flood's size is closed, and one wider than the second stays.
const GAP_FRACTIONS: [f32; 2] = [0.005, 0.01];
/// How far a side then reaches into the wall, as a fraction of the flood's size.
const OVERLAP_FRACTION: f32 = 0.001;
/// A vertex starts to count as part of a side where its normal's level part has the first length, and is wholly so from
/// the second.
const SIDE_NORMALS: [f32; 2] = [0.2, 0.6];
/// The same for the cosine between its level direction and the wall's normal, so that a front which passes along a
/// wall is left alone.
const FACING_COSINES: [f32; 2] = [0.8, 0.95];
/// A side's gap is the narrowest within this many vertices.
const SPREAD_STEPS: usize = 3;

/// A vertex that has a wall near it.
#[derive(Clone, Copy)]
struct Approach {
    /// Level, and as long as the share of the gap that the vertex should move by.
    direction: Vec3,
    /// In metres; below zero inside the wall.
    distance: f32,
}

/// Shifts each side as a whole by its gap, so that a rounded edge keeps its shape, and one that touches stays as it is.
pub(super) fn close_gaps(positions: &mut [Vec3], normals: &[Vec3], layout: &[PlannedVertex], draper: &Draper) {
    let grid = &draper.projection.grid;
    let size = draper.source.size;
    let approach = |vertex: usize| {
        let is_on_side = layout[vertex].wetness < SIDE_WETNESS[1] && !draper.source.set.triangles.is_empty();
        is_on_side.then(|| find_wall(positions[vertex], find_outward(vertex, positions, normals, draper), draper))?
    };
    let approaches: Vec<Option<Approach>> = (0..positions.len()).map(approach).collect();
    for (vertex, approach) in approaches.iter().enumerate() {
        let Some(Approach { direction, distance }) = *approach else { continue };
        let neighbours = (1..=SPREAD_STEPS).flat_map(|steps| grid.neighbours(vertex, steps));
        let gap = neighbours
            .filter_map(|neighbour| approaches[neighbour])
            .fold(distance, |gap, other| gap.min(other.distance));
        let share = smoothstep(size * GAP_FRACTIONS[1], size * GAP_FRACTIONS[0], gap);
        positions[vertex] += direction * share * (gap + size * OVERLAP_FRACTION).max(0.0);
    }
}

/// The level direction out of the water at a vertex, as long as the vertex is part of a side.
fn find_outward(vertex: usize, positions: &[Vec3], normals: &[Vec3], Draper { projection, .. }: &Draper) -> Vec3 {
    let grid = &projection.grid;
    let level = normals[vertex].with_y(0.0);
    let side = level.normalize_or_zero() * smoothstep(SIDE_NORMALS[0], SIDE_NORMALS[1], level.length());
    if !grid.is_on_edge(vertex) {
        return side;
    }
    // Water without an underside has no side, only an edge.
    let basis = projection.basis();
    let end = |index: usize, count: usize| f32::from(index + 1 == count) - f32::from(index == 0);
    let edge = basis.across * end(vertex / grid.rows, grid.columns) + basis.away * end(vertex % grid.rows, grid.rows);
    let along = grid.neighbours(vertex, 1).filter(|&other| grid.is_on_edge(other)).map(|other| positions[other]);
    let tangent = along.reduce(|from, to| to - from).unwrap_or_default().with_y(0.0).normalize_or_zero();
    edge.reject_from_normalized(tangent).normalize_or_zero()
}

fn find_wall(position: Vec3, outward: Vec3, Draper { source, .. }: &Draper) -> Option<Approach> {
    let direction = outward.try_normalize()?;
    let reach = source.size * GAP_FRACTIONS[1];
    let hit =
        source.set_tracer.nearest(&Ray { far: 3.0 * reach, ..Ray::new(position - direction * reach, direction) })?;
    let facing = source.set.area_normal(hit.triangle as usize).normalize_or_zero().dot(direction).abs();
    let share = smoothstep(FACING_COSINES[0], FACING_COSINES[1], facing);
    (share > 0.0).then_some(Approach { direction: outward * share, distance: hit.distance - reach })
}
