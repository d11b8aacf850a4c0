//! Finds the cheapest path at any angle, after Polyanya (Cui, Harabor and Grastien, "Compromise-free Pathfinding on a
//! Navigation Mesh", 2017).
//!
//! A root is a point where a path may bend. A cone is what a root sees through an edge; it is carried from polygon to
//! polygon and finds further roots. Both wait in one queue, by the least that a path through them can cost. All points
//! lie on the lattice, so every test of a side is exact.
//!
//! A cone is dropped where one end of its edge offers a cheaper way to all that it sees (Xin and Wang, "Improving Chen
//! and Han's Algorithm on the Discrete Geodesic Problem", 2009).
//!
//! A cone stops where the cost changes. Points spaced along that edge become roots instead (Lanthier, Maheshwari and
//! Sack, "Approximating Weighted Shortest Paths on Polyhedral Surfaces", 1997), and [`refract`] slides them into place.

mod cones;
mod refract;
mod roots;
mod sightings;

use std::cmp::Reverse;

use glam::DVec2;

pub use self::sightings::Sightings;
use crate::Scratch;
use crate::filter::Ground;
use crate::format::PolygonId;
use crate::nearest::Location;
use crate::path::{Stop, Via};
use crate::scratch::{Full, Table, push};

/// In the queue, this bit tells a root from a cone.
const IS_ROOT: u32 = 1 << 31;
const NO_PARENT: u32 = u32::MAX;
/// Until a search has this many roots, its [`Sightings`] would cost more than they save.
const MIN_LONG_ROOTS: usize = 512;

#[derive(Clone, Copy)]
pub struct Root {
    stop: Stop,
    /// From the start, in lattice units.
    cost: f64,
    parent: u32,
    /// Whether a cheaper way to it has been found since.
    is_beaten: bool,
}

#[derive(Clone, Copy)]
pub struct Cone {
    /// The directions of its right and left limits. Both belong to it.
    limits: [DVec2; 2],
    root: u32,
    polygon: PolygonId,
    /// The edge of that polygon by which it enters.
    entry: u8,
}

struct Search<'a> {
    ground: Ground<'a>,
    scratch: &'a mut Scratch,
    goal: Location,
    /// The start of its polygon's branch.
    goal_rank: u32,
    min_cost: f64,
    forbids_an_area: bool,
    /// The cost of the best path so far, and its last root.
    best: (f64, u32),
}

/// Leaves the path in the scratch's stops, and returns its cost in lattice units. `None` if there is none.
pub fn search(ground: Ground, start: Location, goal: Location, scratch: &mut Scratch) -> Result<Option<f64>, Full> {
    scratch.open.clear();
    scratch.roots.clear();
    scratch.cones.clear();
    scratch.spare_cones.clear();
    scratch.seen.clear();
    scratch.sightings.clear();
    let goal_rank = ground.mesh.polygon(goal.polygon).map_or(0, |view| view.polygon.branch.start);
    let forbids_an_area = (0..ground.mesh.areas.len()).any(|area| ground.area_cost(area).is_infinite());
    let mut search = Search {
        ground,
        scratch,
        goal,
        goal_rank,
        min_cost: ground.min_cost(),
        forbids_an_area,
        best: (f64::INFINITY, NO_PARENT),
    };
    let first = search.add_root(Stop { location: start, via: Via::End }, 0.0, NO_PARENT)?;
    search.expand_root(first)?;
    search.run()?;

    let (cost, mut root) = search.best;
    if root == NO_PARENT {
        return Ok(None);
    }
    scratch.stops.clear();
    push(&mut scratch.stops, Stop { location: goal, via: Via::End })?;
    while let Some(&Root { stop, parent, .. }) = scratch.roots.get(root as usize) {
        push(&mut scratch.stops, stop)?;
        root = parent;
    }
    scratch.stops.reverse();
    Ok(Some(cost - refract::slide_crossings(ground, &mut scratch.stops)))
}

impl Search<'_> {
    fn run(&mut self) -> Result<(), Full> {
        while let Some(Reverse(entry)) = self.scratch.open.pop() {
            if f32::from_bits((entry >> 32) as u32) >= self.best.0 as f32 {
                break;
            }
            let index = entry as u32;
            if index & IS_ROOT != 0 {
                self.expand_root(index & !IS_ROOT)?;
            } else {
                self.scratch.spare_cones.push(index);
                self.follow(self.scratch.cones[index as usize])?;
            }
        }
        Ok(())
    }

    /// There is room for every root and cone at once, so this does not allocate.
    #[inline]
    fn enqueue(&mut self, estimate: f64, index: u32) {
        self.scratch.open.push(Reverse(u64::from((estimate as f32).to_bits()) << 32 | u64::from(index)));
    }

    #[inline]
    fn root(&self, index: u32) -> &Root {
        &self.scratch.roots[index as usize]
    }

    #[inline]
    fn is_long(&self) -> bool {
        self.scratch.roots.len() > MIN_LONG_ROOTS
    }

    /// Whether a cheaper way to a root has been found since it was offered.
    #[inline]
    fn is_beaten(&self, index: u32) -> bool {
        let root = self.root(index);
        if !self.is_long() {
            return root.is_beaten;
        }
        let polygon = root.stop.location.polygon;
        let vertex = match root.stop.via {
            Via::Corner(corner) => {
                self.ground.mesh.polygon(polygon).map(|view| view.corners()[usize::from(corner)].vertex)
            }
            _ => None,
        };
        root.is_beaten || vertex.is_some_and(|vertex| root.cost > self.scratch.sightings.bound(polygon.tile, vertex))
    }

    fn add_root(&mut self, stop: Stop, cost: f64, parent: u32) -> Result<u32, Full> {
        push(&mut self.scratch.roots, Root { stop, cost, parent, is_beaten: false })
    }

    /// Queues a root, unless one with the same point and `tag` is as cheap.
    #[inline]
    fn offer_root(&mut self, stop: Stop, tag: u32, cost: f64, parent: u32) -> Result<(), Full> {
        let point = stop.location.point;
        let estimate = cost + self.min_cost * point.distance(self.goal.point);
        if estimate >= self.best.0 {
            return Ok(());
        }
        let Scratch { seen, roots, .. } = &mut *self.scratch;
        let known = seen.entry([point.x as i32 as u32, point.y as i32 as u32, tag])?;
        if *known != Table::VACANT {
            let rival = &mut roots[*known as usize];
            if rival.cost as f32 <= cost as f32 {
                return Ok(());
            }
            rival.is_beaten = true;
        }
        let index = push(roots, Root { stop, cost, parent, is_beaten: false })?;
        *known = index;
        self.enqueue(estimate, index | IS_ROOT);
        Ok(())
    }
}
