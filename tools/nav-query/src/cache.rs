//! Remembers paths, so that a crowd on its way to one place shares a search.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::FixedState;

use crate::filter::Ground;
use crate::nearest::Location;
use crate::path::{Stop, Via};
use crate::plan::nearest_share;

/// A longer path is not kept.
const MAX_STOPS: usize = 128;
const MAX_PATHS: usize = 1 << 16;

/// Recent paths. It forgets nothing wrongly: a path is used only with the mesh, tiles and filter that it was found with.
pub struct PathCache {
    entries: Vec<Entry>,
    tolerance_m: f64,
    /// Counts uses, to find the entry that has gone longest without one.
    clock: u64,
    hits: u64,
}

struct Entry {
    /// A hash of the mesh's revision and the filter.
    context: u64,
    last_used: u64,
    /// Each with the cost from it to the goal.
    stops: Vec<(Stop, f64)>,
}

impl PathCache {
    /// Room for this many paths, of 6 kB each. A request joins one if it starts within `tolerance_m` of the path and
    /// ends as near its goal. Where costs are even, it is then at most four times that distance longer than the best.
    pub fn new(paths: usize, tolerance_m: f64) -> Self {
        let entry = |_| Entry { context: 0, last_used: 0, stops: Vec::with_capacity(MAX_STOPS) };
        Self { entries: (0..paths.min(MAX_PATHS)).map(entry).collect(), tolerance_m, clock: 0, hits: 0 }
    }

    /// How many requests it has answered.
    pub fn hits(&self) -> u64 {
        self.hits
    }

    pub(crate) fn keep(&mut self, ground: Ground, stops: &[Stop]) {
        let Some(entry) = self.entries.iter_mut().min_by_key(|entry| entry.last_used) else { return };
        if stops.len() > MAX_STOPS {
            return;
        }
        self.clock += 1;
        entry.context = context(ground);
        entry.last_used = self.clock;
        entry.stops.clear();
        entry.stops.extend(stops.iter().map(|&stop| (stop, 0.0)));
        for index in (1..stops.len()).rev() {
            let Some(cost) = leg_cost(ground, stops[index - 1], stops[index].location) else {
                return entry.stops.clear();
            };
            entry.stops[index - 1].1 = entry.stops[index].1 + cost;
        }
    }

    /// Fills `stops` from a path that passes the start and ends by the goal, and returns the cost.
    pub(crate) fn recall(
        &mut self,
        ground: Ground,
        start: Location,
        goal: Location,
        stops: &mut Vec<Stop>,
    ) -> Option<f64> {
        let context = context(ground);
        let tolerance = self.tolerance_m / ground.mesh.unit_m();
        let mut entries = self.entries.iter_mut().filter(|entry| entry.context == context);
        let (entry, (first, cost)) = entries.find_map(|entry| {
            let joined =
                entry.join(ground, start, goal, tolerance).filter(|_| entry.stops.len() <= stops.capacity())?;
            Some((entry, joined))
        })?;
        self.clock += 1;
        self.hits += 1;
        entry.last_used = self.clock;
        stops.clear();
        stops.push(Stop { location: start, via: Via::End });
        stops.extend(entry.stops[first..entry.stops.len() - 1].iter().map(|&(stop, _)| stop));
        stops.push(Stop { location: goal, via: Via::End });
        Some(cost)
    }
}

impl Entry {
    /// The first stop that a path between new ends shares with this one, and that path's cost.
    fn join(&self, ground: Ground, start: Location, goal: Location, tolerance: f64) -> Option<(usize, f64)> {
        let [shared @ .., (last, last_cost), (old_goal, _)] = &self.stops[..] else { return None };
        if old_goal.location.point.distance(goal.point) > tolerance {
            return None;
        }
        let to_goal = ground.walk_cost(last.location, goal)?;
        (1..=shared.len()).rev().find_map(|first| {
            let (before, _) = self.stops[first - 1];
            let (next, rest) = self.stops[first];
            let [from, to] = [before, next].map(|stop| stop.location.point);
            let is_near = from.lerp(to, nearest_share(from, to, start.point)).distance(start.point) <= tolerance;
            let is_walked = !matches!(before.via, Via::Link(_));
            let to_next = (is_near && is_walked).then(|| ground.walk_cost(start, next.location))??;
            Some((first, to_next + rest - last_cost + to_goal))
        })
    }
}

fn leg_cost(ground: Ground, from: Stop, to: Location) -> Option<f64> {
    match from.via {
        Via::Link(index) => ground.link_cost(index),
        _ => ground.walk_cost(from.location, to),
    }
}

fn context(ground: Ground) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    (ground.mesh.revision, ground.filter.closed_gates).hash(&mut hasher);
    bytemuck::cast_slice::<f32, u32>(ground.filter.area_costs).hash(&mut hasher);
    hasher.finish()
}
