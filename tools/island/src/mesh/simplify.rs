//! Collapses edges by quadric error (Garland and Heckbert 1997), in passes of collapses that do not touch.
//!
//! meshoptimizer would pinch thin roots flat and span holes. This keeps the mesh manifold and the holes clear.

use bakehouse_geometry::rays::Tracer;
use bakehouse_geometry::{Mesh, Quadric, renumber_used_vertices};
use glam::Vec3;
use rayon::prelude::*;

use super::intersections::any_cuts;
use crate::shape::Hole;

/// The share of the vertices, cheapest first, that a pass may collapse: while far from the target, and near it.
const EARLY_PASS_SHARE: f32 = 0.7;
const LATE_PASS_SHARE: f32 = 0.25;
/// Passes are late once there are fewer than this many times the target.
const LATE_RATIO: usize = 3;
/// Above this many times the target, collapses are too small to be worth testing against the rest of the surface.
const CHECKED_RATIO: usize = 5;
/// The cost of an edge's length to the fourth power. It leaves the flat top enough vertices to be painted.
const LENGTH_COST: f64 = 1.5e-4;
/// The top is stood on, so an error counts this many times as much there.
const GROUND_WEIGHT: f32 = 30.0;
const MIN_GROUND_NORMAL_Y: f32 = 0.6;
const REGULARISATION: f64 = 2e-3;
/// The cosine of the most that a collapse may turn a triangle.
const MIN_TURN_COSINE: f32 = 0.3;
/// A triangle's height over its longest side.
const MIN_ASPECT: f32 = 0.02;

#[derive(Clone, Copy)]
struct Collapse {
    cost: f32,
    kept: u32,
    removed: u32,
    position: Vec3,
}

/// For each vertex, the other two corners of each of its triangles, in their order.
struct Fans {
    starts: Vec<u32>,
    corners: Vec<[u32; 2]>,
}

struct Simplifier<'a> {
    mesh: Mesh,
    quadrics: Vec<Quadric>,
    /// How often each vertex's collapse would have cut through the surface, since the vertex last moved.
    refusals: Vec<u8>,
    holes: &'a [Hole],
}

/// It stops above `max_triangles` if the mesh has too many handles. No vertex rises above the top, and none on it sinks.
pub fn simplify(mesh: Mesh, max_triangles: usize, turf_m: f32, holes: &[Hole]) -> Mesh {
    let mut quadrics = vec![Quadric::default(); mesh.positions.len()];
    for (index, triangle) in mesh.triangles.iter().enumerate() {
        let (normal, area) = mesh.area_normal(index).normalize_and_length();
        let weight =
            if normal.y > MIN_GROUND_NORMAL_Y && mesh.centroid(index).y > -turf_m { GROUND_WEIGHT } else { 1.0 };
        let plane = Quadric::from_plane(normal, mesh.centroid(index), area * weight);
        triangle.iter().for_each(|&vertex| quadrics[vertex as usize] += plane);
    }
    let refusals = vec![0; mesh.positions.len()];
    let mut simplifier = Simplifier { mesh, quadrics, refusals, holes };
    while simplifier.mesh.triangles.len() > max_triangles && simplifier.pass(max_triangles) {}
    simplifier.mesh
}

impl Fans {
    fn new(mesh: &Mesh) -> Self {
        let mut starts = vec![0; mesh.positions.len() + 1];
        mesh.triangles.as_flattened().iter().for_each(|&vertex| starts[vertex as usize] += 1);
        (1..starts.len()).for_each(|vertex| starts[vertex] += starts[vertex - 1]);
        let mut corners = vec![[0; 2]; mesh.triangles.len() * 3];
        for &[a, b, c] in &mesh.triangles {
            for (vertex, others) in [(a, [b, c]), (b, [c, a]), (c, [a, b])] {
                starts[vertex as usize] -= 1;
                corners[starts[vertex as usize] as usize] = others;
            }
        }
        Self { starts, corners }
    }

    #[inline]
    fn of(&self, vertex: u32) -> &[[u32; 2]] {
        &self.corners[self.starts[vertex as usize] as usize..self.starts[vertex as usize + 1] as usize]
    }

    /// In a closed mesh, each neighbour comes once.
    #[inline]
    fn neighbours(&self, vertex: u32) -> impl Iterator<Item = u32> {
        self.of(vertex).iter().map(|[next, _]| *next)
    }
}

impl Simplifier<'_> {
    /// Returns whether anything was left to try.
    fn pass(&mut self, max_triangles: usize) -> bool {
        let fans = Fans::new(&self.mesh);
        let collapses = self.choose(&fans, max_triangles);
        let is_checked = self.mesh.triangles.len() < max_triangles * CHECKED_RATIO;
        let are_refused = if is_checked { self.find_cuts(&collapses, &fans) } else { vec![false; collapses.len()] };

        let mut successors: Vec<u32> = (0..self.mesh.positions.len() as u32).collect();
        for (&Collapse { kept, removed, position, .. }, is_refused) in collapses.iter().zip(are_refused) {
            if is_refused {
                self.refusals[kept as usize] += 1;
                continue;
            }
            let quadric = self.quadrics[removed as usize];
            self.quadrics[kept as usize] += quadric;
            self.mesh.positions[kept as usize] = position;
            self.refusals[kept as usize] = 0;
            successors[removed as usize] = kept;
        }
        self.renumber(&successors);
        !collapses.is_empty()
    }

    /// Cheap collapses that share no triangle.
    fn choose(&self, fans: &Fans, max_triangles: usize) -> Vec<Collapse> {
        let vertices = (0..self.mesh.positions.len() as u32).into_par_iter();
        let cheapest = vertices.map_init(Vec::new, |choices, vertex| self.cheapest(vertex, fans, choices));
        let mut collapses: Vec<Collapse> = cheapest.flatten_iter().collect();
        collapses.par_sort_unstable_by_key(|collapse| (collapse.cost.to_bits(), collapse.kept));
        let is_late = self.mesh.triangles.len() < max_triangles * LATE_RATIO;
        let share = if is_late { LATE_PASS_SHARE } else { EARLY_PASS_SHARE };
        collapses.truncate((collapses.len() as f32 * share).ceil() as usize);

        let mut is_locked = vec![false; self.mesh.positions.len()];
        collapses.retain(|&Collapse { kept, removed, .. }| {
            let is_free = !is_locked[kept as usize] && !is_locked[removed as usize];
            if is_free {
                fans.neighbours(kept)
                    .chain(fans.neighbours(removed))
                    .for_each(|vertex| is_locked[vertex as usize] = true);
            }
            is_free
        });
        collapses.truncate((self.mesh.triangles.len() - max_triangles).div_ceil(2));
        collapses
    }

    fn renumber(&mut self, successors: &[u32]) {
        self.mesh.triangles.retain_mut(|triangle| {
            let [a, b, c] = triangle.map(|vertex| successors[vertex as usize]);
            *triangle = [a, b, c];
            a != b && b != c && c != a
        });
        let used = renumber_used_vertices(&mut self.mesh.triangles, successors.len());
        self.mesh.positions = used.par_iter().map(|&vertex| self.mesh.positions[vertex]).collect();
        self.quadrics = used.par_iter().map(|&vertex| self.quadrics[vertex]).collect();
        self.refusals = used.iter().map(|&vertex| self.refusals[vertex]).collect();
    }

    /// Among a vertex's edges to higher ones. After each refusal, it is the next cheapest.
    fn cheapest(&self, kept: u32, fans: &Fans, choices: &mut Vec<Collapse>) -> Option<Collapse> {
        choices.clear();
        for removed in fans.neighbours(kept).filter(|&other| other > kept) {
            let [from, to] = [kept, removed].map(|vertex| self.mesh.positions[vertex as usize]);
            let mut quadric = self.quadrics[kept as usize];
            quadric += self.quadrics[removed as usize];
            let position = quadric.minimise_near(from.midpoint(to), REGULARISATION);
            let position = position.with_y(if from.y.max(to.y) == 0.0 { 0.0 } else { position.y.min(0.0) });
            let squared_length = f64::from(from.distance_squared(to));
            let cost = quadric.error(position) + LENGTH_COST * squared_length * squared_length;
            choices.push(Collapse { cost: cost as f32, kept, removed, position });
        }
        choices.sort_by_key(|collapse| collapse.cost.to_bits());
        choices
            .iter()
            .copied()
            .filter(|collapse| self.is_allowed(collapse, fans))
            .nth(self.refusals[kept as usize].into())
    }

    fn is_allowed(&self, &Collapse { kept, removed, position, .. }: &Collapse, fans: &Fans) -> bool {
        // The link condition (Dey, Edelsbrunner, Guha and Nekhayev 1999): only the edge's own triangles join its ends.
        let is_shared = |vertex: &u32| fans.neighbours(removed).any(|other| other == *vertex);
        if fans.neighbours(kept).filter(is_shared).count() != 2 {
            return false;
        }
        [[kept, removed], [removed, kept]].into_iter().all(|[moved, other]| {
            let before = self.mesh.positions[moved as usize];
            fans.of(moved).iter().filter(|corners| !corners.contains(&other)).all(|corners| {
                let [b, c] = corners.map(|vertex| self.mesh.positions[vertex as usize]);
                keeps_its_shape([before, position], b, c)
                    && !self.holes.iter().any(|hole| hole.is_blocked_by([position, b, c]))
            })
        })
    }

    /// For each collapse, whether a triangle that it leaves would pass through another, as where two roots lie close. Each
    /// is tried with none of the others and with all of them, so that any set of those that pass is safe.
    fn find_cuts(&self, collapses: &[Collapse], fans: &Fans) -> Vec<bool> {
        let mut collapsed = self.mesh.clone();
        for collapse in collapses {
            collapsed.positions[collapse.kept as usize] = collapse.position;
            collapsed.positions[collapse.removed as usize] = collapse.position;
        }
        let (before, after) = rayon::join(|| Tracer::new(&self.mesh), || Tracer::new(&collapsed));
        let cuts = |&Collapse { kept, removed, position, .. }: &Collapse| {
            let is_moved = |vertex: &u32| [kept, removed].contains(vertex);
            let rims = fans.of(kept).iter().chain(fans.of(removed)).filter(|rim| !rim.iter().any(is_moved));
            let corners =
                |&[b, c]: &[u32; 2]| [position, self.mesh.positions[b as usize], self.mesh.positions[c as usize]];
            let fan: Vec<[Vec3; 3]> = rims.map(corners).collect();
            let stays = |triangle: u32| !self.mesh.triangles[triangle as usize].iter().any(is_moved);
            any_cuts(&fan, &before, stays) || any_cuts(&fan, &after, |_| true)
        };
        collapses.par_iter().map(cuts).collect()
    }
}

/// Whether a triangle whose first corner moves neither flips nor becomes a sliver.
#[inline]
fn keeps_its_shape(moved: [Vec3; 2], b: Vec3, c: Vec3) -> bool {
    let [before, after] = moved.map(|a| {
        let longest = a.distance_squared(b).max(a.distance_squared(c)).max(b.distance_squared(c));
        (b - a).cross(c - a) / longest
    });
    let [old_aspect, new_aspect] = [before, after].map(Vec3::length);
    new_aspect >= old_aspect.min(MIN_ASPECT) && before.dot(after) > MIN_TURN_COSINE * old_aspect * new_aspect
}
