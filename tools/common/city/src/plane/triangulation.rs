//! Triangles between segments, the cells that the segments enclose, and outlines of sets of cells.

use bakehouse_geometry::UnionFind;
use foldhash::{HashMap, HashMapExt};
use glam::DVec2;
use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation as _};

use super::{Ring, Shape, signed_area};

/// Stands for the neighbour beyond the convex hull.
pub const NO_NEIGHBOUR: u32 = u32::MAX;

/// A triangulation that can still take more points.
pub type Cdt = ConstrainedDelaunayTriangulation<Point2<f64>>;

/// The constrained Delaunay triangulation of segments that do not cross, as [`super::snap_round`] leaves them.
pub fn constrained(segments: &[[DVec2; 2]]) -> Cdt {
    let mut ends: Vec<(DVec2, u32)> = segments.as_flattened().iter().map(|&point| point + 0.0).zip(0..).collect();
    ends.sort_unstable_by(|(a, _), (b, _)| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    let mut vertices = Vec::new();
    let mut edges = vec![[0; 2]; segments.len()];
    for alike in ends.chunk_by(|a, b| a.0 == b.0) {
        alike.iter().for_each(|&(_, end)| edges.as_flattened_mut()[end as usize] = vertices.len());
        vertices.push(Point2::new(alike[0].0.x, alike[0].0.y));
    }
    edges.iter_mut().for_each(|ends| ends.sort_unstable());
    edges.sort_unstable();
    edges.dedup();
    edges.retain(|[a, b]| a != b);
    Cdt::try_bulk_load_cdt(vertices, edges, |_| {}).expect("points of the grid are finite, and not tiny")
}

/// Triangles, and the cells that they make up.
#[derive(Default)]
pub struct Triangulation {
    /// The vertices.
    pub points: Vec<DVec2>,
    /// Anticlockwise.
    pub triangles: Vec<[u32; 3]>,
    /// For each triangle, the one across the side that starts at each corner.
    pub neighbours: Vec<[u32; 3]>,
    /// For each triangle, its cell: the triangles that can be reached without crossing a segment.
    pub cells: Vec<u32>,
    /// For each cell, a point well inside it.
    pub insides: Vec<DVec2>,
}

impl Triangulation {
    /// Finds the cells.
    pub fn new(cdt: &Cdt) -> Self {
        let points = cdt.vertices().map(|vertex| DVec2::new(vertex.position().x, vertex.position().y)).collect();
        let mut mesh = Self { points, ..Self::default() };
        let mut joined = UnionFind::new(cdt.num_inner_faces());
        for face in cdt.inner_faces() {
            let sides = face.adjacent_edges();
            // The outer face is number 0.
            let neighbours = sides.map(|side| (side.rev().face().index() as u32).wrapping_sub(1));
            for (side, neighbour) in sides.into_iter().zip(neighbours) {
                if neighbour != NO_NEIGHBOUR && !side.is_constraint_edge() {
                    joined.join(mesh.triangles.len() as u32, neighbour);
                }
            }
            mesh.triangles.push(sides.map(|side| side.from().index() as u32));
            mesh.neighbours.push(neighbours);
        }

        let roots = joined.into_roots();
        let mut numbers = vec![u32::MAX; roots.len()];
        let mut widest = Vec::new();
        for (triangle, root) in roots.into_iter().enumerate() {
            let cell = &mut numbers[root as usize];
            if *cell == u32::MAX {
                *cell = widest.len() as u32;
                widest.push(f64::NEG_INFINITY);
                mesh.insides.push(DVec2::ZERO);
            }
            let [a, b, c] = mesh.corners(triangle);
            let width = (b - a).perp_dot(c - a) / (a.distance(b) + b.distance(c) + c.distance(a));
            if width > widest[*cell as usize] {
                widest[*cell as usize] = width;
                mesh.insides[*cell as usize] = (a + b + c) / 3.0;
            }
            mesh.cells.push(*cell);
        }
        mesh
    }

    /// Where a triangle's corners are.
    pub fn corners(&self, triangle: usize) -> [DVec2; 3] {
        self.triangles[triangle].map(|vertex| self.points[vertex as usize])
    }

    /// A triangle's sides: their two vertices, and the triangle beyond.
    pub fn sides(&self, triangle: usize) -> [([u32; 2], Option<usize>); 3] {
        let corners = self.triangles[triangle];
        [0, 1, 2].map(|side| {
            let neighbour = self.neighbours[triangle][side];
            ([corners[side], corners[(side + 1) % 3]], (neighbour != NO_NEIGHBOUR).then_some(neighbour as usize))
        })
    }
}

/// The shape of one connected piece, from the sides that have it on their left. Each ring is simple, and starts at its
/// most western point.
pub fn trace_rings(sides: &[[u32; 2]], place: impl Fn(u32) -> DVec2) -> Shape {
    let mut onward = HashMap::<u32, Vec<u32>>::with_capacity(sides.len());
    sides.iter().for_each(|&[from, to]| onward.entry(from).or_default().push(to));
    let mut rings: Vec<Ring> = Vec::new();
    let mut trail = Vec::new();
    let mut seen = HashMap::new();
    for &[start, _] in sides {
        let mut at = start;
        while let Some(next) = onward.get_mut(&at).and_then(Vec::pop) {
            seen.insert(at, trail.len());
            trail.push(at);
            if let Some(&first) = seen.get(&next) {
                rings.push(trail.drain(first..).inspect(|vertex| _ = seen.remove(vertex)).map(&place).collect());
            }
            at = next;
        }
    }
    let order = |a: DVec2, b: DVec2| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y));
    for ring in &mut rings {
        let first = (0..ring.len()).min_by(|&a, &b| order(ring[a], ring[b])).unwrap_or(0);
        ring.rotate_left(first);
    }
    rings.sort_by(|a, b| (signed_area(a) < 0.0).cmp(&(signed_area(b) < 0.0)).then(order(a[0], b[0])));
    rings
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plane::{Rect, edges};

    #[test]
    fn a_square_in_a_square_makes_two_cells() {
        let outer = Rect { min: DVec2::ZERO, max: DVec2::splat(10.0) };
        let rings = [outer.ring(), outer.grown(-3.0).ring()];
        let mesh = Triangulation::new(&constrained(&rings.iter().flat_map(|ring| edges(ring)).collect::<Vec<_>>()));
        assert_eq!((mesh.triangles.len(), mesh.insides.len()), (10, 2));
        assert_eq!(mesh.insides.iter().filter(|&&inside| outer.grown(-3.0).contains(inside)).count(), 1);
    }

    #[test]
    fn a_hole_that_touches_the_outline_is_a_ring_of_its_own() {
        let points = [[0.0, 0.0], [4.0, 0.0], [4.0, 4.0], [0.0, 4.0], [1.0, 2.0], [2.0, 1.0]].map(DVec2::from);
        let sides = [[1, 2], [2, 3], [3, 0], [0, 1], [0, 4], [4, 5], [5, 0]];
        let shape = trace_rings(&sides, |vertex| points[vertex as usize]);
        assert_eq!(shape.iter().map(|ring| signed_area(ring)).collect::<Vec<_>>(), [16.0, -1.5]);
    }
}
