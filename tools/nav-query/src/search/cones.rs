//! Carries what a root sees across polygons.

use glam::DVec2;

use super::{Cone, Search};
use crate::mesh::PolygonView;
use crate::nearest::{Location, snap_inside};
use crate::path::{Stop, Via};
use crate::scratch::{Full, push};
use crate::tile::{Bend, Corner, WALL};

/// Where the cost changes, a path may cross at points this many agent's radii apart,
const CROSSING_SPACING_RADII: f64 = 4.0;
/// but an edge is cut into this many parts at least and at most.
const MIN_EDGE_PARTS: f64 = 2.0;
const MAX_EDGE_PARTS: f64 = 8.0;

/// More than a point on an edge can be off by.
const ROUNDING_UNITS: f64 = 1e-3;

/// What a root sees of one polygon.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub root: u32,
    pub polygon: PolygonView<'a>,
    /// The right and left limits. Zero directions leave out nothing.
    pub limits: [DVec2; 2],
    /// The edge by which it is seen, unless the root lies in the polygon.
    pub entry: Option<usize>,
}

/// A cone, with the ends of its edge as they lie from its root.
type Exit = (Cone, [DVec2; 2]);

#[inline]
fn is_within([right, left]: [DVec2; 2], direction: DVec2) -> bool {
    right.perp_dot(direction) >= 0.0 && direction.perp_dot(left) >= 0.0
}

impl<'a> Search<'a> {
    /// Follows a cone for as long as it has only one way on, which spares the queue.
    pub(super) fn follow(&mut self, mut cone: Cone) -> Result<(), Full> {
        let Some(mut polygon) = self.ground.mesh.polygon(cone.polygon).filter(|_| !self.is_beaten(cone.root)) else {
            return Ok(());
        };
        // A cone enters no ground of another cost.
        let Some(cost) = self.ground.cost(polygon.polygon.label) else { return Ok(()) };
        loop {
            let view = View { root: cone.root, polygon, limits: cone.limits, entry: Some(cone.entry.into()) };
            let Some((next, _)) = self.scan(view, cost)? else { return Ok(()) };
            let Some(beyond) = self.ground.mesh.polygon(next.polygon) else { return Ok(()) };
            cone = next;
            polygon = beyond;
        }
    }

    /// Looks over a polygon that the root lies in.
    pub(super) fn look(&mut self, root: u32, polygon: PolygonView<'a>, limits: [DVec2; 2]) -> Result<(), Full> {
        let Some(cost) = self.ground.cost(polygon.polygon.label) else { return Ok(()) };
        let lone_exit = self.scan(View { root, polygon, limits, entry: None }, cost)?;
        lone_exit.map_or(Ok(()), |exit| self.queue_cone(exit, cost))
    }

    /// Finds the goal, roots and further cones in a view. If there is just one cone it is returned, and not queued.
    #[inline(always)]
    fn scan(&mut self, view: View<'a>, cost: f64) -> Result<Option<Exit>, Full> {
        let View { root, polygon, limits: [right, left], entry } = view;
        let origin = self.root(root).stop.location.point;
        if polygon.id == self.goal.polygon && is_within(view.limits, self.goal.point - origin) {
            let total = self.root(root).cost + cost * origin.distance(self.goal.point);
            if total < self.best.0 {
                self.best = (total, root);
            }
        }
        if !polygon.polygon.links.is_empty() {
            self.offer_links(view, cost)?;
        }

        let corners = polygon.corners();
        let first = entry.map_or(0, |entry| polygon.after(entry));
        let mut edge = first;
        let mut from = corners[edge].point - origin;
        let mut held = None;
        let mut exit_count = 0;
        for _ in usize::from(entry.is_some())..corners.len() {
            let next = if edge + 1 == corners.len() { 0 } else { edge + 1 };
            let to = corners[next].point - origin;
            let from_right = right.perp_dot(from);
            let from_left = from.perp_dot(left);
            if from_left < 0.0 && entry.is_some() {
                break;
            }
            if from_right >= 0.0 && from_left >= 0.0 && (entry.is_none() || edge != first) {
                self.offer_corner(view, edge, from, cost)?;
            }

            let is_seen = (entry.is_none() && right == DVec2::ZERO) || (from_left > 0.0 && right.perp_dot(to) > 0.0);
            // A root may lie on an edge where the cost changes, and so cross it without seeing it.
            let passes = (is_seen || entry.is_none()) && self.passes(view, edge, cost)?;
            if passes && is_seen && from.perp_dot(to) > 0.0 {
                let limits =
                    [if from_right >= 0.0 { from } else { right }, if to.perp_dot(left) >= 0.0 { to } else { left }];
                let exit =
                    (Cone { limits, root, polygon: corners[edge].across, entry: corners[edge].twin }, [from, to]);
                if !(self.is_long() && self.is_outdone(polygon, [edge, next], exit, cost)) {
                    exit_count += 1;
                    if let Some(earlier) = held.replace(exit) {
                        self.queue_cone(earlier, cost)?;
                    }
                }
            }
            edge = next;
            from = to;
        }
        match held {
            Some(last) if exit_count > 1 => self.queue_cone(last, cost).map(|()| None),
            lone => Ok(lone),
        }
    }

    /// Whether cones go on across an edge. If the cost changes there, roots along it are offered instead.
    #[inline(always)]
    fn passes(&mut self, view: View<'a>, edge: usize, cost: f64) -> Result<bool, Full> {
        let corner = &view.polygon.corners()[edge];
        if corner.across == WALL || (corner.is_inner && !corner.enters_dead_end) {
            return Ok(corner.is_inner);
        }
        let Some(beyond) = self.ground.across(view.polygon, edge) else { return Ok(false) };
        if !corner.is_inner && self.ground.cost(beyond.polygon.label) != Some(cost) {
            return self.offer_crossings(view, edge, beyond, cost).map(|()| false);
        }
        let holds_goal = beyond.id.tile == self.goal.polygon.tile && beyond.polygon.branch.contains(&self.goal_rank);
        Ok(!corner.enters_dead_end || holds_goal)
    }

    /// Whether the way along an edge from one of its ends is cheaper, even at the cone's farther limit.
    fn is_outdone(&self, polygon: PolygonView, ends: [usize; 2], (cone, [from, to]): Exit, cost: f64) -> bool {
        let root_cost = self.root(cone.root).cost;
        let along = to - from;
        [(ends[0], from, cone.limits[1]), (ends[1], to, cone.limits[0])].into_iter().any(|(corner, end, limit)| {
            let bound = self.scratch.sightings.bound(polygon.id.tile, polygon.corners()[corner].vertex);
            bound.is_finite() && {
                let far = limit * (from.perp_dot(along) / limit.perp_dot(along));
                bound + cost * (far.distance(end) + ROUNDING_UNITS) < root_cost + cost * far.length()
            }
        })
    }

    #[inline]
    fn queue_cone(&mut self, (cone, [from, to]): Exit, cost: f64) -> Result<(), Full> {
        let root = self.root(cone.root);
        let along = to - from;
        let mut goal = self.goal.point - root.stop.location.point;
        // A goal on the root's side of the edge is as far, through the edge, as its mirror image.
        let goal_side = along.perp_dot(goal - from);
        if goal_side > 0.0 {
            goal -= along.perp() * (2.0 * goal_side / along.length_squared());
        }
        let on_edge = |limit: DVec2| limit * (from.perp_dot(along) / limit.perp_dot(along));
        let [right, left] = cone.limits;
        let by_end = |end: DVec2| end.length() + end.distance(goal);
        let distance = if right.perp_dot(goal) < 0.0 {
            by_end(on_edge(right))
        } else if goal.perp_dot(left) < 0.0 {
            by_end(on_edge(left))
        } else {
            goal.length()
        };
        let mut estimate = root.cost + self.min_cost * distance;
        if cost > self.min_cost {
            let to_edge = crate::plan::nearest_on_segment(on_edge(right), on_edge(left), DVec2::ZERO).length();
            estimate += (cost - self.min_cost) * to_edge;
        }
        if estimate >= self.best.0 {
            return Ok(());
        }

        let index = match self.scratch.spare_cones.pop() {
            Some(spare) => {
                self.scratch.cones[spare as usize] = cone;
                spare
            }
            None => push(&mut self.scratch.cones, cone)?,
        };
        self.enqueue(estimate, index);
        Ok(())
    }

    #[inline(always)]
    fn offer_corner(&mut self, view: View, corner: usize, direction: DVec2, cost: f64) -> Result<(), Full> {
        let Corner { point, vertex, bend, .. } = view.polygon.corners()[corner];
        // A shortest path bends round a wall only where it touches it, with the wall all on one side.
        let is_tangent = || {
            let [back, on] = view.polygon.tile.walls[vertex as usize].map(|wall| direction.perp_dot(wall.as_dvec2()));
            back * on >= 0.0
        };
        let can_bend = direction != DVec2::ZERO && bend != Bend::Never && (bend != Bend::RoundWall || is_tangent());
        if !can_bend && !self.is_long() {
            return Ok(());
        }
        let total = self.root(view.root).cost + cost * direction.length();
        // Where allowed ground only touches, a way to the vertex from one side says nothing of the other.
        let may_touch = bend == Bend::Maybe || (bend == Bend::BetweenAreas && self.forbids_an_area);
        let is_cheapest =
            may_touch || !self.is_long() || self.scratch.sightings.offer(view.polygon.id.tile, vertex, total);
        if !is_cheapest || !can_bend {
            return Ok(());
        }
        let height = view.polygon.tile.height(vertex);
        let stop =
            Stop { location: Location { point, height, polygon: view.polygon.id }, via: Via::Corner(corner as u8) };
        let side = || self.ground.fan(view.polygon, corner).map(|(each, _)| each.id).min().unwrap_or_default().index;
        let tag = if may_touch { side() } else { vertex };
        self.offer_root(stop, tag, total, view.root)
    }

    fn offer_crossings(&mut self, view: View, edge: usize, beyond: PolygonView, cost: f64) -> Result<(), Full> {
        let mesh = self.ground.mesh;
        let corner = view.polygon.corners()[edge];
        let along = view.polygon.wedge(edge)[0];
        let spacing = CROSSING_SPACING_RADII * f64::from(mesh.agent().radius_m) / mesh.unit_m();
        let parts = (along.length() / spacing).ceil().clamp(MIN_EDGE_PARTS, MAX_EDGE_PARTS);
        let root = *self.root(view.root);
        for part in 1..parts as u32 {
            let exact = corner.point + along * (f64::from(part) / parts);
            if is_within(view.limits, exact - root.stop.location.point) {
                let point = snap_inside(beyond, exact);
                let location = Location { point, height: beyond.polygon.plane.at(point) as f32, polygon: beyond.id };
                let total = root.cost + cost * point.distance(root.stop.location.point);
                self.offer_root(Stop { location, via: Via::Crossing(corner.twin) }, beyond.id.index, total, view.root)?;
            }
        }
        Ok(())
    }

    fn offer_links(&mut self, view: View, cost: f64) -> Result<(), Full> {
        let root = *self.root(view.root);
        for index in view.polygon.polygon.links.clone() {
            let link = &self.ground.mesh.tables.links[index as usize];
            let start = Location::from(link.ends[0]);
            let direction = start.point - root.stop.location.point;
            if is_within(view.limits, direction) && self.ground.cost(link.label).is_some() {
                let stop = Stop { location: start, via: Via::Link(index) };
                self.offer_root(stop, !index, root.cost + cost * direction.length(), view.root)?;
            }
        }
        Ok(())
    }
}
