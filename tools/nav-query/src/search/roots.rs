//! Looks out from a root.

use glam::DVec2;

use super::Search;
use crate::filter::Turn;
use crate::format::LinkEnd;
use crate::mesh::PolygonView;
use crate::nearest::Location;
use crate::path::{Stop, Via};
use crate::plan::side;
use crate::scratch::Full;
use crate::tile::{Bend, edges_of};

const ALL_ROUND: [DVec2; 2] = [DVec2::ZERO; 2];

impl From<LinkEnd> for Location {
    fn from(end: LinkEnd) -> Self {
        Self { point: end.lattice_point(), height: end.height, polygon: end.polygon }
    }
}

impl<'a> Search<'a> {
    pub(super) fn expand_root(&mut self, index: u32) -> Result<(), Full> {
        let root = *self.root(index);
        let Some(polygon) = self.ground.mesh.polygon(root.stop.location.polygon).filter(|_| !self.is_beaten(index))
        else {
            return Ok(());
        };
        match root.stop.via {
            Via::Corner(corner) => self.go_round(index, polygon, corner.into()),
            Via::Crossing(_) => self.look(index, polygon, ALL_ROUND),
            Via::Link(link) => self.take_link(index, link),
            Via::End => self.look_all_round(index, polygon),
        }
    }

    fn take_link(&mut self, root: u32, index: u32) -> Result<(), Full> {
        let to = Location::from(self.ground.mesh.tables.links[index as usize].ends[1]);
        let Some(cost) = self.ground.open(to.polygon).and(self.ground.link_cost(index)) else { return Ok(()) };
        let total = self.root(root).cost + cost;
        self.offer_root(Stop { location: to, via: Via::End }, to.polygon.index, total, root)
    }

    /// A root on an edge or a corner lies in more than one polygon.
    fn look_all_round(&mut self, root: u32, polygon: PolygonView<'a>) -> Result<(), Full> {
        let point = self.root(root).stop.location.point;
        if let Some(corner) = polygon.corners().iter().position(|corner| corner.point == point) {
            return self.ground.fan(polygon, corner).try_for_each(|(each, _)| self.look(root, each, ALL_ROUND));
        }
        let edge = edges_of(polygon.corners()).position(|(from, to)| {
            side(from.point, to.point, point) == 0.0 && (from.point - point).dot(to.point - point) < 0.0
        });
        let beside = edge.and_then(|edge| self.ground.across(polygon, edge));
        [polygon].into_iter().chain(beside).try_for_each(|each| self.look(root, each, ALL_ROUND))
    }

    fn go_round(&mut self, root: u32, polygon: PolygonView<'a>, corner: usize) -> Result<(), Full> {
        let at = polygon.corners()[corner];
        let heading = at.point - self.root(self.root(root).parent).stop.location.point;
        if at.bend == Bend::RoundWall {
            let [back, on] = polygon.tile.walls[at.vertex as usize].map(|wall| heading.perp_dot(wall.as_dvec2()));
            if back + on != 0.0 {
                let turn = if back + on > 0.0 { Turn::Left } else { Turn::Right };
                return self.look_behind(root, (polygon, corner), heading, turn);
            }
        } else {
            let cost = self.ground.cost(polygon.polygon.label);
            let fan = || self.ground.fan(polygon, corner);
            if fan().any(|(each, _)| self.ground.cost(each.polygon.label) != cost) {
                return self.look_all_round(root, polygon);
            }
            if fan().all(|(each, corner)| self.ground.turn(each, corner, Turn::Left).is_some()) {
                return Ok(());
            }
        }
        [Turn::Left, Turn::Right]
            .into_iter()
            .try_for_each(|turn| self.look_behind(root, (polygon, corner), heading, turn))
    }

    /// Looks into what a wall hid from the root before: from straight on, round to the wall.
    fn look_behind(
        &mut self,
        root: u32,
        start: (PolygonView<'a>, usize),
        heading: DVec2,
        turn: Turn,
    ) -> Result<(), Full> {
        let mut is_behind = false;
        let mut next = Some(start);
        while let Some((polygon, corner)) = next {
            let [right, left] = polygon.wedge(corner);
            let (far, turned) = match turn {
                Turn::Left => (left, heading.perp_dot(left)),
                Turn::Right => (right, right.perp_dot(heading)),
            };
            if is_behind {
                self.look(root, polygon, [right, left])?;
            } else if turned > 0.0 || (turned == 0.0 && heading.dot(far) > 0.0) {
                is_behind = true;
                self.look(root, polygon, if turn == Turn::Left { [heading, left] } else { [right, heading] })?;
            }
            next = self.ground.turn(polygon, corner, turn).filter(|(next, _)| next.id != start.0.id);
        }
        Ok(())
    }
}
