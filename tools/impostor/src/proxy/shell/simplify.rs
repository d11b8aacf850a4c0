//! Greedy edge collapse by quadric error, after Garland and Heckbert. It does not preserve topology: holes may close
//! and slabs may become sheets, without which a building never gets down to a few hundred triangles.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bakehouse_geometry::{Mesh, Quadric};
use glam::Vec3;

use super::outline_points::{AttachedPoint, OutlinePoints, distance_to_triangle};
use crate::topology::compact_mesh;

/// Collapses that cost less than this, in pixels to the fourth, are invisible and are made even within the count.
const NEGLIGIBLE_COST: f64 = 2.0;
/// The cost for each square pixel of doubled area that a collapse flips.
const FLIP_COST: f32 = 20.0;
/// A flipped triangle counts for at most this multiple of its area before, so that slivers are cheap to flip.
const MAX_FLIPPED_AREA_GROWTH: f32 = 4.0;
/// An edge's end replaces its midpoint as the starting point only if its error is below this fraction of the best.
const ENDPOINT_ERROR_RATIO: f64 = 0.9;
/// Holds a merged vertex near its starting point in the directions that its planes leave free.
const REGULARISATION: f64 = 2e-3;
/// The cost of an edge's squared length. It puts short edges first among free collapses, which keeps fans small.
const EDGE_LENGTH_COST: f64 = 1e-5;
/// A fan of so few triangles, with less than this doubled area, is the last of a loose part.
const MAX_VANISHING_TRIANGLES: usize = 3;
const MIN_VISIBLE_DOUBLE_AREA_PIXELS: f32 = 2.0;
/// The cosine of the largest angle between an underside's normal and straight down, about 26 degrees.
const MIN_UNDERSIDE_COSINE: f32 = 0.9;

pub struct Simplifier<'a> {
    positions: Vec<Vec3>,
    quadrics: Vec<Quadric>,
    /// `None` once collapsed.
    triangles: Vec<Option<[u32; 3]>>,
    /// The triangles at each vertex, which may include collapsed ones.
    fans: Vec<Vec<u32>>,
    outline: &'a OutlinePoints<'a>,
    /// For each triangle, the points of the outline that it stands for.
    attached: Vec<Vec<AttachedPoint>>,
    /// Rises when a vertex moves, which invalidates its queued collapses.
    versions: Vec<u32>,
    queue: BinaryHeap<Reverse<Collapse>>,
    /// The triangles that are left, not counting the underside.
    triangle_count: usize,
    pixel_size: f32,
}

/// A queued collapse. The fields' order is the order of the queue.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
struct Collapse {
    /// The bits of a cost, which sort as the cost does since it is not negative.
    cost_bits: u64,
    edge: [u32; 2],
    /// The sum of the ends' versions when it was queued.
    version: u32,
}

impl<'a> Simplifier<'a> {
    /// `quadrics` has one for each vertex.
    pub fn new(mesh: &Mesh, quadrics: Vec<Quadric>, outline: &'a OutlinePoints<'a>, pixel_size: f32) -> Self {
        let mut fans = vec![Vec::new(); mesh.positions.len()];
        for (corners, triangle) in mesh.triangles.iter().zip(0..) {
            for &vertex in corners {
                fans[vertex as usize].push(triangle);
            }
        }
        let mut simplifier = Self {
            positions: mesh.positions.clone(),
            quadrics,
            triangles: mesh.triangles.iter().copied().map(Some).collect(),
            fans,
            outline,
            attached: outline.attach(mesh),
            versions: vec![0; mesh.positions.len()],
            queue: BinaryHeap::new(),
            triangle_count: 0,
            pixel_size,
        };
        simplifier.triangle_count = mesh.triangles.iter().filter(|&&corners| !simplifier.is_underside(corners)).count();
        for vertex in 0..mesh.positions.len() as u32 {
            simplifier.queue_edges(vertex, |neighbour| neighbour > vertex);
        }
        simplifier
    }

    /// Simplifies to at most `max_triangles`, not counting the underside.
    pub fn simplify(mut self, max_triangles: usize) -> Mesh {
        while let Some(Reverse(queued)) = self.queue.pop() {
            let [a, b] = queued.edge;
            if queued.version != self.edge_version(a, b) {
                continue;
            }
            let (cost, position) = self.evaluate_fully(a, b);
            let cost_bits = cost.to_bits();
            let is_overtaken = cost_bits > queued.cost_bits
                && self.queue.peek().is_some_and(|Reverse(next)| next.cost_bits < cost_bits);
            if is_overtaken {
                self.queue.push(Reverse(Collapse { cost_bits, ..queued }));
            } else if self.triangle_count > max_triangles || cost < NEGLIGIBLE_COST {
                self.collapse_edge(a, b, position);
            } else {
                break;
            }
        }

        compact_mesh(&Mesh { positions: self.positions, triangles: self.triangles.into_iter().flatten().collect() })
    }

    fn corners(&self, triangle: [u32; 3]) -> [Vec3; 3] {
        triangle.map(|vertex| self.positions[vertex as usize])
    }

    fn is_underside(&self, triangle: [u32; 3]) -> bool {
        is_underside(self.corners(triangle), self.pixel_size)
    }

    fn fan(&self, vertex: u32) -> impl Iterator<Item = [u32; 3]> {
        self.fans[vertex as usize].iter().filter_map(|&triangle| self.triangles[triangle as usize])
    }

    fn edge_version(&self, a: u32, b: u32) -> u32 {
        self.versions[a as usize] + self.versions[b as usize]
    }

    /// Queues the edges from a vertex to those of its neighbours that `is_wanted` accepts.
    fn queue_edges(&mut self, vertex: u32, is_wanted: impl Fn(u32) -> bool) {
        let mut neighbours: Vec<u32> =
            self.fan(vertex).flatten().filter(|&other| other != vertex && is_wanted(other)).collect();
        neighbours.sort_unstable();
        neighbours.dedup();
        for neighbour in neighbours {
            let (cost, _) = self.evaluate_collapse(vertex, neighbour);
            let version = self.edge_version(vertex, neighbour);
            self.queue.push(Reverse(Collapse { cost_bits: cost.to_bits(), edge: [vertex, neighbour], version }));
        }
    }

    /// The cost of merging two vertices, apart from flips, and the best position for the result.
    fn evaluate_collapse(&self, a: u32, b: u32) -> (f64, Vec3) {
        let from = self.positions[a as usize];
        let to = self.positions[b as usize];
        let mut quadric = self.quadrics[a as usize];
        quadric += self.quadrics[b as usize];

        let mut start = from.midpoint(to);
        let mut start_error = quadric.error(start);
        for end in [from, to] {
            let error = quadric.error(end);
            if error < start_error * ENDPOINT_ERROR_RATIO {
                start = end;
                start_error = error;
            }
        }

        let position = quadric.minimise_near(start, REGULARISATION);
        let cost = quadric.error(position) + EDGE_LENGTH_COST * f64::from(from.distance_squared(to));
        (cost / f64::from(self.pixel_size * self.pixel_size), position)
    }

    /// The same with the costs that are slow to find, and so are added only when a collapse reaches the front of the
    /// queue. Where those arise, the edge's ends are tried too.
    fn evaluate_fully(&self, a: u32, b: u32) -> (f64, Vec3) {
        let penalty = |position: Vec3| self.flip_cost(a, b, position) + self.outline_cost(a, b, position);
        let (quadric_cost, position) = self.evaluate_collapse(a, b);
        let mut best = (quadric_cost + penalty(position), position);
        for end in [a, b].map(|vertex| self.positions[vertex as usize]) {
            let error = self.quadrics[a as usize].error(end) + self.quadrics[b as usize].error(end);
            let end_cost = (error / f64::from(self.pixel_size * self.pixel_size)).max(quadric_cost);
            if end_cost < best.0 {
                best = std::cmp::min_by(best, (end_cost + penalty(end), end), |x, y| x.0.total_cmp(&y.0));
            }
        }
        best
    }

    /// How much a collapse raises the cost of the worst point of the outline.
    fn outline_cost(&self, a: u32, b: u32, position: Vec3) -> f64 {
        let fan = || self.fans[a as usize].iter().chain(&self.fans[b as usize]);
        let mut points = fan().flat_map(|&triangle| &self.attached[triangle as usize]).peekable();
        if points.peek().is_none() {
            return 0.0;
        }
        let moved = |vertex: u32| if vertex == a || vertex == b { position } else { self.positions[vertex as usize] };
        let remaining =
            self.fan(a).chain(self.fan(b)).filter(|corners| !(corners.contains(&a) && corners.contains(&b)));
        let mut remaining: Vec<[Vec3; 3]> = remaining.map(|corners| corners.map(moved)).collect();
        // A loose part that is about to vanish leaves its points to whatever else is near.
        if remaining.len() <= MAX_VANISHING_TRIANGLES && self.is_too_small_to_see(&remaining) {
            remaining.clear();
            let others =
                self.triangles.iter().flatten().filter(|corners| !corners.contains(&a) && !corners.contains(&b));
            remaining.extend(others.map(|&corners| self.corners(corners)));
        }
        self.outline.added_cost(points, remaining)
    }

    fn is_too_small_to_see(&self, triangles: &[[Vec3; 3]]) -> bool {
        let seen = triangles.iter().filter(|&&corners| !is_underside(corners, self.pixel_size));
        let double_area: f32 = seen.map(|&corners| area_normal(corners).length()).sum();
        double_area < MIN_VISIBLE_DOUBLE_AREA_PIXELS * self.pixel_size * self.pixel_size
    }

    /// The penalty for the triangles that a collapse would flip, since those are culled and leave a fold.
    fn flip_cost(&self, a: u32, b: u32, position: Vec3) -> f64 {
        let moved = |vertex: u32| if vertex == a || vertex == b { position } else { self.positions[vertex as usize] };
        let flipped_area = |triangle: [u32; 3]| {
            let before = area_normal(self.corners(triangle));
            let after = area_normal(triangle.map(moved));
            if before.dot(after) < 0.0 { after.length().min(before.length() * MAX_FLIPPED_AREA_GROWTH) } else { 0.0 }
        };
        let area: f32 = self.fan(a).chain(self.fan(b)).map(flipped_area).sum();
        f64::from(area / (self.pixel_size * self.pixel_size) * FLIP_COST)
    }

    fn collapse_edge(&mut self, kept: u32, removed: u32, position: Vec3) {
        let mut fan = std::mem::take(&mut self.fans[kept as usize]);
        fan.append(&mut self.fans[removed as usize]);

        // Take out every triangle at either end, and keep those that become neither degenerate nor duplicates.
        let mut remaining: Vec<(u32, [u32; 3])> = Vec::new();
        let mut points = Vec::new();
        for triangle in fan {
            points.append(&mut self.attached[triangle as usize]);
            let Some(before) = self.triangles[triangle as usize].take() else { continue };
            self.triangle_count -= usize::from(!self.is_underside(before));
            let mut after = before.map(|vertex| if vertex == removed { kept } else { vertex });
            let kept_corner = after.iter().position(|&vertex| vertex == kept).unwrap_or(0);
            after.rotate_left(kept_corner);
            if !after[1..].contains(&kept) && remaining.iter().all(|&(_, other)| other != after) {
                remaining.push((triangle, after));
            }
        }

        self.positions[kept as usize] = position;
        let removed_quadric = self.quadrics[removed as usize];
        self.quadrics[kept as usize] += removed_quadric;
        self.versions[kept as usize] += 1;
        self.versions[removed as usize] += 1;

        for (triangle, corners) in remaining {
            self.triangles[triangle as usize] = Some(corners);
            self.triangle_count += usize::from(!self.is_underside(corners));
            self.fans[kept as usize].push(triangle);
        }
        for AttachedPoint { point, .. } in points {
            let distance_to = |&triangle: &u32| {
                Some((triangle, distance_to_triangle(point.position, self.corners(self.triangles[triangle as usize]?))))
            };
            let nearest = self.fans[kept as usize].iter().filter_map(distance_to).min_by(|x, y| x.1.total_cmp(&y.1));
            if let Some((triangle, distance)) = nearest {
                self.attached[triangle as usize].push(AttachedPoint { point, distance });
            }
        }
        self.queue_edges(kept, |_| true);
    }
}

pub fn without_underside(mut mesh: Mesh, pixel_size: f32) -> Mesh {
    mesh.triangles.retain(|corners| !is_underside(corners.map(|vertex| mesh.positions[vertex as usize]), pixel_size));
    compact_mesh(&mesh)
}

/// Whether a triangle lies on the ground and faces it, where it is rarely seen.
fn is_underside(corners @ [a, b, c]: [Vec3; 3], pixel_size: f32) -> bool {
    let normal = area_normal(corners);
    a.y.max(b.y).max(c.y) < pixel_size && normal.y < -MIN_UNDERSIDE_COSINE * normal.length()
}

/// A triangle's normal, as long as twice its area.
#[inline]
fn area_normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a)
}
