//! The streets as a planar graph on each level.

mod chains;
mod meetings;
mod rounding;

use bakehouse_city::geojson::Properties;
use bakehouse_city::plane::{self, Shape, ShapeIndex};
use bakehouse_city::{Line, Profile, Side};
use foldhash::HashMap;
use glam::DVec2;

pub use self::rounding::MAX_JOINT_TURN;
use crate::Plan;

/// Streets meet where one ends within this distance of another, and two that keep so close all along are one.
const SNAP_M: f64 = 1.0;

pub struct Graph {
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
}

#[derive(Clone, Copy)]
pub struct Node {
    pub at: DVec2,
    /// Whether the boundary cuts a street here.
    pub is_on_boundary: bool,
}

/// A street from one node to the next.
#[derive(Clone)]
pub struct Link {
    pub nodes: [usize; 2],
    pub line: Line,
    pub profile: Profile,
    pub streets: Vec<String>,
    pub properties: Properties,
    pub is_imported: bool,
}

/// One end of a link or road.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Arm {
    pub link: usize,
    pub end: usize,
}

impl Link {
    fn reversed(mut self) -> Self {
        self.nodes.reverse();
        self.streets.reverse();
        Self { line: self.line.reversed(), profile: self.profile.reversed(), ..self }
    }
}

impl Graph {
    /// The arms of each node.
    pub fn arms(&self) -> Vec<Vec<Arm>> {
        let mut arms = vec![Vec::new(); self.nodes.len()];
        for (link, found) in self.links.iter().enumerate() {
            (0..2).for_each(|end| arms[found.nodes[end]].push(Arm { link, end }));
        }
        arms
    }

    /// Of a street that is drawn twice, the later stays.
    fn drop_doubles(&mut self) {
        let mut between = HashMap::<[usize; 2], Vec<usize>>::default();
        let mut is_kept = vec![true; self.links.len()];
        for (index, link) in self.links.iter().enumerate() {
            let earlier =
                between.entry([link.nodes[0].min(link.nodes[1]), link.nodes[0].max(link.nodes[1])]).or_default();
            let follows = |a: &Link, b: &Link| a.line.places().all(|place| b.line.nearest(place).1 < SNAP_M);
            for &other in
                earlier.iter().filter(|&&other| follows(link, &self.links[other]) && follows(&self.links[other], link))
            {
                is_kept[other] = self.links[other].profile.level != link.profile.level;
            }
            earlier.push(index);
        }
        self.keep(is_kept);
    }

    /// A street that runs just past another was meant to end at it.
    fn drop_overshoots(&mut self) {
        let arms = self.arms();
        let is_overshoot = |link: &Link, end: usize| {
            let others = &arms[link.nodes[1 - end]];
            let reach_m = others.iter().map(|arm| self.links[arm.link].profile.width_m / 2.0).fold(0.0, f64::max);
            arms[link.nodes[end]].len() == 1 && others.len() > 2 && link.line.length() < reach_m + SNAP_M
        };
        let is_speck = |link: &Link| {
            let is_alone = link.nodes.iter().all(|&node| arms[node].len() == 1);
            link.nodes[0] == link.nodes[1] && link.line.length() < 2.0 * link.profile.width_m
                || is_alone && link.line.length() < 2.0 * SNAP_M
        };
        let is_kept =
            self.links.iter().map(|link| !is_overshoot(link, 0) && !is_overshoot(link, 1) && !is_speck(link)).collect();
        self.keep(is_kept);
    }

    /// Streets that are drawn on to the middle of a roundabout end at its ring.
    fn clear_islands(&mut self, plan: &Plan) {
        let rings = plan
            .streets
            .iter()
            .filter(|street| street.profile.roundabout && !street.is_imported && is_ring(&street.line));
        let islands: Vec<(i32, [Shape; 1])> = rings
            .map(|street| (street.profile.level, [vec![plane::anticlockwise(street.line.places().collect())]]))
            .collect();
        let index = ShapeIndex::new(islands.iter().map(|(_, shapes)| &shapes[..]));
        let is_inside = |link: &Link| {
            let middle = link.line.beside(link.line.length() / 2.0, 0.0);
            !link.profile.roundabout && index.at(middle).any(|island| islands[island].0 == link.profile.level)
        };
        self.keep(self.links.iter().map(|link| !is_inside(link)).collect());
    }

    /// A street that stops just short of the boundary, as those of a map's extract do, leaves the city.
    fn find_exits(&mut self, boundary: &[Shape]) {
        let inside = ShapeIndex::new([boundary]);
        for (node, arms) in self.arms().into_iter().enumerate() {
            if let [Arm { link, end }] = arms[..] {
                let Link { line, profile, .. } = &self.links[link];
                let reach_m = 2.0 * profile.reach_m();
                self.nodes[node].is_on_boundary |=
                    !inside.contains(line.beside(if end == 0 { -reach_m } else { line.length() + reach_m }, 0.0));
            }
        }
    }

    fn keep(&mut self, is_kept: Vec<bool>) {
        let mut is_kept = is_kept.into_iter();
        self.links.retain(|_| is_kept.next() == Some(true));
    }
}

fn is_ring(line: &Line) -> bool {
    line.beside(0.0, 0.0).distance(line.beside(line.length(), 0.0)) < SNAP_M
}

pub fn build(plan: &Plan, drive_on: Side) -> Graph {
    let boundary = plan.boundary();
    let mut graph = meetings::split(&plan.streets, boundary.as_deref(), drive_on);
    graph.drop_doubles();
    graph.clear_islands(plan);
    graph.drop_overshoots();
    chains::join(&mut graph);
    rounding::smooth(&mut graph);
    boundary.iter().for_each(|boundary| graph.find_exits(boundary));
    graph
}
