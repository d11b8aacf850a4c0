//! Walks a straight line along the mesh.

use glam::DVec2;

use crate::filter::Ground;
use crate::format::MAX_COORDINATE;
use crate::mesh::PolygonView;
use crate::nearest::Location;
use crate::plan::side;
use crate::tile::{contains, edges_of};
use crate::{Error, Filter, NavMesh, Place};

/// Where a straight walk ends.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct RayEnd {
    /// Over or under the goal, or at the boundary.
    pub place: Place,
    /// Of the boundary that stopped it: level, of unit length, and toward the mesh. Zero if nothing did.
    pub normal: [f64; 3],
    /// Whether the boundary stopped it.
    pub is_blocked: bool,
}

pub(crate) struct Walk<'a> {
    pub last: PolygonView<'a>,
    pub end: DVec2,
    /// The direction of the wall that ended it.
    pub wall: Option<DVec2>,
    /// In lattice units, each times the cost of its area.
    pub cost: f64,
}

impl NavMesh {
    /// Walks from the point nearest to `from` straight toward `to`, whose height does not matter. `None` if the mesh is
    /// not within the agent's height of `from`.
    pub fn ray(&self, from: [f64; 3], to: [f64; 3], filter: &Filter) -> Result<Option<RayEnd>, Error> {
        let ground = Ground::new(self, filter)?;
        let (goal, _) = self.to_lattice(to)?;
        let start = ground.locate(from, self.agent().height_m.into())?;
        let walk = start.and_then(|start| {
            let toward = (goal - start.point).clamp_length_max(MAX_COORDINATE.into());
            ground.walk(start, (start.point + toward).round())
        });
        Ok(walk.map(|walk| {
            let normal = walk.wall.map_or(DVec2::ZERO, |wall| wall.perp().normalize());
            let place = self.place(self.settle(walk.last, walk.end));
            RayEnd { place, normal: [normal.x, 0.0, normal.y], is_blocked: walk.wall.is_some() }
        }))
    }
}

impl<'a> Ground<'a> {
    /// The cost of the straight walk between two places, if it arrives, and on the right storey.
    pub fn walk_cost(&self, from: Location, to: Location) -> Option<f64> {
        let walk = self.walk(from, to.point).filter(|walk| walk.wall.is_none())?;
        let rise_m = walk.last.polygon.plane.at(to.point) as f32 - to.height;
        (rise_m.abs() <= self.mesh.agent().height_m / 2.0).then_some(walk.cost)
    }

    /// The goal is a lattice point, so every test is exact, and a line that only touches the boundary goes on.
    pub fn walk(&self, start: Location, goal: DVec2) -> Option<Walk<'a>> {
        let direction = goal - start.point;
        let mut walk = Walk { last: self.open(start.polygon)?, end: start.point, wall: None, cost: 0.0 };
        loop {
            let view = walk.last;
            let corners = view.corners();
            let cost = self.cost(view.polygon.label)?;
            if contains(corners, goal) {
                return Some(Walk { end: goal, cost: walk.cost + cost * walk.end.distance(goal), ..walk });
            }
            let sides = edges_of(corners).map(|(from, to)| [from, to].map(|end| side(start.point, goal, end.point)));
            let (edge, [right, left]) =
                sides.enumerate().find(|&(_, [right, left])| right <= 0.0 && left >= 0.0 && right < left)?;
            let along = view.wedge(edge)[0];
            let exit = corners[edge].point + along * (right / (right - left));
            walk.cost += cost * walk.end.distance(exit);
            walk.end = exit;

            let next = if right == 0.0 || left == 0.0 {
                self.beyond_corner(view, if right == 0.0 { edge } else { view.after(edge) }, direction)
            } else {
                self.across(view, edge)
            };
            match next {
                Some(next) => walk.last = next,
                None => return Some(Walk { wall: Some(along), ..walk }),
            }
        }
    }

    /// The polygon in which a line through a corner goes on.
    fn beyond_corner(&self, view: PolygonView<'a>, corner: usize, direction: DVec2) -> Option<PolygonView<'a>> {
        let leads_on = |&(next, corner): &(PolygonView, usize)| {
            let [right, left] = next.wedge(corner);
            right.perp_dot(direction) >= 0.0 && direction.perp_dot(left) >= 0.0
        };
        self.fan(view, corner).find(leads_on).map(|(next, _)| next)
    }
}
