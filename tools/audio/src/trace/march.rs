//! Finds the borders in one triangle, by marching triangles over a lattice of samples.

use bakehouse_paint::{PaintSampler, SurfaceIndex};

use super::fixed_point::{self, FixedPoint, SUBDIVISIONS};
use crate::subdivide::MAX_STEPS_PER_SIDE;

/// The borders in one triangle.
#[derive(Default)]
pub struct Contours {
    pub points: Vec<FixedPoint>,
    pub segments: Vec<Segment>,
    /// The surface at the triangle's first corner.
    pub surface: SurfaceIndex,
}

/// A piece of border, with the surface on each side.
#[derive(Clone, Copy)]
pub struct Segment {
    /// Indices into [`Contours::points`].
    pub ends: [u16; 2],
    pub left: SurfaceIndex,
    pub right: SurfaceIndex,
}

/// Where a border enters a cell of the lattice, with the surface on each side.
#[derive(Clone, Copy)]
struct Crossing {
    point: u16,
    left: SurfaceIndex,
    right: SurfaceIndex,
}

/// A node of the lattice: how many steps it lies toward the triangle's second corner, and toward its third.
type LatticeNode = [usize; 2];

/// Traces the sampler's triangle. `steps` is a power of two, so that triangles that share a side sample it at the same
/// points and agree on crossings.
pub fn march_triangle(sampler: &mut PaintSampler, steps: usize) -> Contours {
    let stride = SUBDIVISIONS / steps as i32;
    let mut sample =
        |position: [i32; 2]| sampler.surface_at(fixed_point::to_barycentrics(fixed_point::from_subdivisions(position)));

    let mut lattice = [[0; MAX_STEPS_PER_SIDE + 1]; MAX_STEPS_PER_SIDE + 1];
    for (v, row) in lattice[..=steps].iter_mut().enumerate() {
        for (u, surface) in row[..=steps - v].iter_mut().enumerate() {
            *surface = sample([u as i32 * stride, v as i32 * stride]);
        }
    }

    let mut contours = Contours { surface: lattice[0][0], ..Contours::default() };
    // By the sum of a lattice edge's ends: one more than the index of its crossing, or zero until that is found.
    let mut edge_points = [[0u16; 2 * MAX_STEPS_PER_SIDE + 1]; 2 * MAX_STEPS_PER_SIDE + 1];
    for cell in lattice_cells(steps) {
        let surfaces = cell.map(|[u, v]| lattice[v][u]);
        if surfaces == [surfaces[0]; 3] {
            continue;
        }
        let crossings = [(0, 1), (1, 2), (2, 0)].map(|(from, to)| {
            let left = surfaces[from];
            let right = surfaces[to];
            if left == right {
                return None;
            }
            let edge_point = &mut edge_points[cell[from][1] + cell[to][1]][cell[from][0] + cell[to][0]];
            if *edge_point == 0 {
                // The search starts from the surface of lower index, so that it is the same in either direction.
                let ends = if left < right { [cell[from], cell[to]] } else { [cell[to], cell[from]] };
                contours.points.push(bisect_edge(ends, stride, |position| sample(position) == left.min(right)));
                *edge_point = contours.points.len() as u16;
            }
            Some(Crossing { point: *edge_point - 1, left, right })
        });
        contours.connect_crossings(crossings);
    }
    contours
}

/// The lattice's triangular cells, row by row.
fn lattice_cells(steps: usize) -> impl Iterator<Item = [LatticeNode; 3]> {
    let first_corners = (0..steps).flat_map(move |v| (0..steps - v).map(move |u| [u, v]));
    first_corners.flat_map(move |[u, v]| {
        let upright = [[u, v], [u + 1, v], [u, v + 1]];
        let inverted = [[u + 1, v], [u + 1, v + 1], [u, v + 1]];
        let is_last_in_row = u + v + 1 == steps;
        [upright, inverted].into_iter().take(if is_last_in_row { 1 } else { 2 })
    })
}

/// Bisects a lattice edge for the point at which `is_inside` turns false. The result is an odd number of subdivisions
/// along the edge, so it is never one of the ends.
fn bisect_edge([from, to]: [LatticeNode; 2], stride: i32, mut is_inside: impl FnMut([i32; 2]) -> bool) -> FixedPoint {
    let position =
        |along: i32| [0, 1].map(|axis| from[axis] as i32 * stride + (to[axis] as i32 - from[axis] as i32) * along);
    let mut along = 0;
    let mut half = stride / 2;
    while half > 1 {
        along += if is_inside(position(along + half)) { half } else { 0 };
        half /= 2;
    }
    fixed_point::from_subdivisions(position(along + 1))
}

impl Contours {
    /// Joins a cell's two crossings to each other, or its three to their centroid.
    fn connect_crossings(&mut self, crossings: [Option<Crossing>; 3]) {
        let segment = |Crossing { point, left, right }, end: u16| Segment { ends: [point, end], left, right };
        match crossings {
            [Some(a), Some(b), Some(c)] => {
                let points = [a, b, c].map(|crossing| self.points[usize::from(crossing.point)]);
                let centroid = self.points.len() as u16;
                self.points.push([0, 1].map(|axis| points.iter().map(|point| point[axis] / 3).sum()));
                self.segments.extend([a, b, c].map(|crossing| segment(crossing, centroid)));
            }
            [Some(a), Some(b), _] | [_, Some(a), Some(b)] | [Some(a), _, Some(b)] => {
                self.segments.push(segment(a, b.point));
            }
            _ => {}
        }
    }
}
