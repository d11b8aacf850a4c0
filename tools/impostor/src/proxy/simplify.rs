//! Collapses the cheapest edge until few triangles are left. Unlike most simplifiers it lets holes close and slabs
//! become sheets, without which a building never gets down to a few hundred.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bakehouse_geometry::Mesh;
use glam::Vec3;

use super::is_underside;
use super::quadric::Quadric;

/// Collapses that cost less than this, in pixels to the fourth, change nothing and are made whatever the budget.
const FREE_COST: f64 = 2.0;
/// For each square pixel that a collapse turns over.
const FOLD_COST: f32 = 20.0;

#[derive(Clone)]
pub struct Simplifier {
    positions: Vec<Vec3>,
    quadrics: Vec<Quadric>,
    /// `None` once collapsed.
    triangles: Vec<Option<[u32; 3]>>,
    /// The triangles at each vertex; may list collapsed ones.
    fans: Vec<Vec<u32>>,
    /// Rises when a vertex moves, which outdates its queued edges.
    versions: Vec<u32>,
    /// The cost's bits, the edge, and the sum of its ends' versions.
    queue: BinaryHeap<Reverse<(u64, [u32; 2], u32)>>,
    /// Without the underside.
    count: usize,
    pixel: f32,
}

impl Simplifier {
    pub fn new(mesh: &Mesh, quadrics: Vec<Quadric>, pixel: f32) -> Self {
        let mut fans = vec![Vec::new(); mesh.positions.len()];
        for (corners, triangle) in mesh.triangles.iter().zip(0..) {
            corners.iter().for_each(|&vertex| fans[vertex as usize].push(triangle));
        }
        let mut simplifier = Self {
            positions: mesh.positions.clone(),
            quadrics,
            triangles: mesh.triangles.iter().copied().map(Some).collect(),
            versions: vec![0; fans.len()],
            fans,
            queue: BinaryHeap::new(),
            count: 0,
            pixel,
        };
        simplifier.count = mesh.triangles.iter().filter(|&&corners| simplifier.counts(corners)).count();
        (0..mesh.positions.len() as u32).for_each(|vertex| simplifier.queue_edges(vertex, |other| other > vertex));
        simplifier
    }

    /// At most so many triangles. The underside is among them only if there is room to spare.
    pub fn reduce(mut self, most: usize) -> Mesh {
        while let Some(Reverse((queued, [a, b], versions))) = self.queue.pop() {
            if versions != self.versions[a as usize] + self.versions[b as usize] {
                continue;
            }
            let (cost, position) = self.plan(a, b);
            let cost = cost + self.folding_cost(a, b, position);
            if cost.to_bits() > queued && self.queue.peek().is_some_and(|next| next.0.0 < cost.to_bits()) {
                self.queue.push(Reverse((cost.to_bits(), [a, b], versions)));
            } else if self.count > most || cost < FREE_COST {
                self.collapse(a, b, position);
            } else {
                break;
            }
        }
        let mut triangles: Vec<[u32; 3]> = self.triangles.iter().flatten().copied().collect();
        if triangles.len() > most {
            triangles.retain(|&corners| self.counts(corners));
        }
        Mesh { positions: self.positions, triangles }
    }

    fn corners(&self, triangle: [u32; 3]) -> [Vec3; 3] {
        triangle.map(|vertex| self.positions[vertex as usize])
    }

    fn counts(&self, triangle: [u32; 3]) -> bool {
        !is_underside(self.corners(triangle), self.pixel)
    }

    fn fan(&self, vertex: u32) -> impl Iterator<Item = [u32; 3]> {
        self.fans[vertex as usize].iter().filter_map(|&triangle| self.triangles[triangle as usize])
    }

    fn queue_edges(&mut self, vertex: u32, wanted: impl Fn(u32) -> bool) {
        let mut others: Vec<u32> =
            self.fan(vertex).flatten().filter(|&other| other != vertex && wanted(other)).collect();
        others.sort_unstable();
        others.dedup();
        for other in others {
            let versions = self.versions[vertex as usize] + self.versions[other as usize];
            self.queue.push(Reverse((self.plan(vertex, other).0.to_bits(), [vertex, other], versions)));
        }
    }

    /// What joining two vertices costs, and where the result is best put.
    fn plan(&self, a: u32, b: u32) -> (f64, Vec3) {
        let ([from, to], mut both) = ([a, b].map(|it| self.positions[it as usize]), self.quadrics[a as usize]);
        both += self.quadrics[b as usize];
        let starts = [from.midpoint(to), from, to].map(|start| (both.error(start), start));
        let start = starts
            .into_iter()
            .reduce(|best, next| if next.0 < best.0 * 0.9 { next } else { best })
            .unwrap_or_default()
            .1;
        let position = both.best_near(start, 2e-3);
        // Among collapses that cost nothing, short edges go first, which keeps fans small.
        let cost = both.error(position) + 1e-5 * f64::from(from.distance_squared(to));
        (cost / f64::from(self.pixel * self.pixel), position)
    }

    /// A triangle that is turned over is not drawn, and leaves a fold.
    fn folding_cost(&self, a: u32, b: u32, position: Vec3) -> f64 {
        let folded_area = |triangle: [u32; 3]| {
            let normal = |[p, q, r]: [Vec3; 3]| (q - p).cross(r - p);
            let moved = triangle.map(|it| if it == a || it == b { position } else { self.positions[it as usize] });
            let (before, after) = (normal(self.corners(triangle)), normal(moved));
            if before.dot(after) < 0.0 { after.length().min(before.length() * 4.0) } else { 0.0 }
        };
        f64::from(self.fan(a).chain(self.fan(b)).map(folded_area).sum::<f32>() / (self.pixel * self.pixel) * FOLD_COST)
    }

    fn collapse(&mut self, kept: u32, gone: u32, position: Vec3) {
        let mut fan = std::mem::take(&mut self.fans[kept as usize]);
        fan.append(&mut self.fans[gone as usize]);
        let mut left: Vec<(u32, [u32; 3])> = Vec::new();
        for triangle in fan {
            let Some(before) = self.triangles[triangle as usize].take() else { continue };
            self.count -= usize::from(self.counts(before));
            let mut after = before.map(|vertex| if vertex == gone { kept } else { vertex });
            let first = after.iter().position(|&vertex| vertex == kept).unwrap_or(0);
            after.rotate_left(first);
            if !after[1..].contains(&kept) && left.iter().all(|&(_, other)| other != after) {
                left.push((triangle, after));
            }
        }
        self.positions[kept as usize] = position;
        let quadric = self.quadrics[gone as usize];
        self.quadrics[kept as usize] += quadric;
        [kept, gone].into_iter().for_each(|vertex| self.versions[vertex as usize] += 1);
        for (triangle, corners) in left {
            self.triangles[triangle as usize] = Some(corners);
            self.count += usize::from(self.counts(corners));
            self.fans[kept as usize].push(triangle);
        }
        self.queue_edges(kept, |_| true);
    }
}
