//! What a turning circle must keep clear of.

use bakehouse_city::AreaKind;
use bakehouse_city::plane::{self, BoxIndex, Rect};
use glam::DVec2;

use super::{Network, Node};
use crate::Plan;

/// The edges of buildings, water and the boundary, and the streets.
pub struct Obstacles<'a> {
    network: &'a Network,
    edges: Vec<[DVec2; 2]>,
    near_edges: BoxIndex,
    near_roads: BoxIndex,
}

impl<'a> Obstacles<'a> {
    pub fn new(network: &'a Network, plan: &Plan) -> Self {
        let solid = plan
            .areas
            .iter()
            .filter(|area| matches!(area.kind, AreaKind::Building | AreaKind::Water | AreaKind::Boundary));
        let edges: Vec<[DVec2; 2]> = solid.flat_map(|area| plane::shape_edges(&area.shapes)).collect();
        let roads = network.roads.iter().map(|road| Rect::around(road.line.places()).grown(road.profile.reach_m()));
        Self {
            network,
            near_edges: BoxIndex::new(edges.iter().map(|&edge| Rect::around(edge))),
            edges,
            near_roads: BoxIndex::new(roads),
        }
    }

    /// Whether nothing is within some distance of a dead end.
    pub fn leave_room(&self, node: &Node, reach_m: f64) -> bool {
        let near = Rect::around([node.at]).grown(reach_m);
        let others = self.near_roads.touching(near).filter(|&road| road != node.arms[0].link);
        let mut others = others.map(|road| &self.network.roads[road]).filter(|road| road.profile.level == node.level);
        // Two that face each other would each take as much.
        let is_facing =
            |other: &Node| other.arms.len() == 1 && other.at != node.at && other.at.distance(node.at) < 2.0 * reach_m;
        let mut ends = self.near_roads.touching(near.grown(reach_m)).flat_map(|road| self.network.ends[road]);
        self.near_edges.touching(near).all(|edge| plane::distance_to(self.edges[edge], node.at) > reach_m)
            && others.all(|road| road.line.nearest(node.at).1 > reach_m + road.profile.width_m / 2.0)
            && !ends.any(|end| is_facing(&self.network.nodes[end]))
    }
}
