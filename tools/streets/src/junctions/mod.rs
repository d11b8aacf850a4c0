//! Gives each node its form and its corners, merges those that are too close, and names everything.

mod corners;
mod merging;
mod names;
mod obstacles;

use std::collections::BTreeSet;

use bakehouse_city::plane::{self, BoxIndex, Rect, Shape};
use bakehouse_city::{Class, Control, End, Form, Junction, Line, Problem, Road, rounded};
use glam::DVec2;
use rayon::prelude::*;

use crate::Plan;
use crate::graph::{Arm, Graph, MAX_JOINT_TURN};
use crate::plan::{Note, Says};

/// A note belongs to the nearest junction within this distance.
const MAX_NOTE_DISTANCE_M: f64 = 35.0;
/// A road narrows by a metre on each side over this length.
const TAPER_PER_M: f64 = 10.0;
const MAX_TAPER_M: f64 = 40.0;

/// The roads and junctions, by number.
pub struct Network {
    pub roads: Vec<Road>,
    /// The nodes at the ends of each road.
    pub ends: Vec<[usize; 2]>,
    /// Whether each road is from a map.
    pub is_imported: Vec<bool>,
    pub nodes: Vec<Node>,
    pub junctions: Vec<Junction>,
    /// The nodes of each junction.
    pub members: Vec<Vec<usize>>,
    /// The ends of two-way roads that are too short to turn round in.
    pub cramped_ends: BTreeSet<Arm>,
    places: BoxIndex,
}

/// A place where centre lines meet. A junction has one or more.
pub struct Node {
    pub at: DVec2,
    /// Anticlockwise.
    pub arms: Vec<Arm>,
    pub form: Form,
    pub level: i32,
    pub junction: usize,
    /// What it adds to its arms' roads, and to their roads with sidewalks.
    pub paved: Vec<Shape>,
    pub walked: Vec<Shape>,
    /// Of its turning circle.
    radius_m: f64,
    curb_radius_m: Option<f64>,
}

impl Network {
    /// The node at one end of a road.
    pub fn node(&self, arm: Arm) -> &Node {
        &self.nodes[self.ends[arm.link][arm.end]]
    }

    /// A road's centre line, from that end.
    pub fn outward(&self, Arm { link, end }: Arm) -> Line {
        if end == 0 { self.roads[link].line.clone() } else { self.roads[link].line.reversed() }
    }

    /// The direction in which a road leaves its mouth.
    pub fn leaving(&self, Arm { link, end }: Arm) -> DVec2 {
        let road = &self.roads[link];
        if end == 0 { road.line.tangent(road.mouths()[0]) } else { -road.line.tangent(road.mouths()[1]) }
    }

    /// The roads that leave a junction.
    pub fn outer_arms(&self, junction: usize) -> Vec<Arm> {
        let arms = self.members[junction].iter().flat_map(|&node| &self.nodes[node].arms);
        arms.copied().filter(|arm| !self.roads[arm.link].inner).collect()
    }

    /// The node that a note is about. Where a designer's has none, that is a problem.
    pub fn node_of(&self, note: &Note, problems: &mut Vec<Problem>) -> Option<usize> {
        let nearest = self.places.nearest(note.at, |node| self.nodes[node].at.distance(note.at));
        let found = nearest.filter(|&(_, distance_m)| distance_m <= MAX_NOTE_DISTANCE_M).map(|(node, _)| node);
        if found.is_none() && !note.is_imported {
            let message = format!("no junction is within {MAX_NOTE_DISTANCE_M} m of it; move it to one");
            problems.push(Problem::new(&note.id, note.at, message));
        }
        found
    }

    /// As a layout has them.
    pub fn into_sorted(mut self) -> (Vec<Road>, Vec<Junction>) {
        self.roads.sort_by(|a, b| a.id.cmp(&b.id));
        self.junctions.sort_by(|a, b| a.id.cmp(&b.id));
        (self.roads, self.junctions)
    }

    fn new(graph: Graph) -> Self {
        let mut nodes = Vec::new();
        let mut ends = vec![[0; 2]; graph.links.len()];
        for (node, mut arms) in graph.nodes.iter().zip(graph.arms()).filter(|(_, arms)| !arms.is_empty()) {
            let away = |arm: &Arm, reach_m: f64| {
                let line = &graph.links[arm.link].line;
                let reach_m = reach_m.min(line.length() / 2.0);
                line.beside(if arm.end == 0 { reach_m } else { line.length() - reach_m }, 0.0) - node.at
            };
            arms.sort_by(|a, b| {
                plane::heading(away(a, corners::SIGHT_M)).total_cmp(&plane::heading(away(b, corners::SIGHT_M)))
            });
            let form = match &arms[..] {
                [_] if node.is_on_boundary => Form::Exit,
                [_] => Form::DeadEnd,
                // Joints have been made straight.
                [a, b] if plane::turn(-away(a, 0.5), away(b, 0.5)).abs() < MAX_JOINT_TURN / 2.0 => Form::Joint,
                [_, _] => Form::Bend,
                _ => Form::Junction,
            };
            let level =
                arms.iter().map(|arm| graph.links[arm.link].profile.level).min_by_key(|&level| (level.abs(), level));
            arms.iter().for_each(|arm| ends[arm.link][arm.end] = nodes.len());
            nodes.push(Node {
                at: node.at,
                arms,
                form,
                level: level.unwrap_or(0),
                junction: 0,
                paved: Vec::new(),
                walked: Vec::new(),
                radius_m: 0.0,
                curb_radius_m: None,
            });
        }
        let road = |link: crate::graph::Link| {
            let end = End { width_m: link.profile.width_m, ..End::default() };
            let ends = [end.clone(), end];
            Road {
                streets: link.streets,
                line: link.line,
                profile: link.profile,
                ends,
                properties: link.properties,
                ..Road::default()
            }
        };
        let place = |node: &Node| Rect::around(matches!(node.form, Form::Junction | Form::Bend).then_some(node.at));
        let places = BoxIndex::new(nodes.iter().map(place));
        Self {
            is_imported: graph.links.iter().map(|link| link.is_imported).collect(),
            roads: graph.links.into_iter().map(road).collect(),
            ends,
            nodes,
            junctions: Vec::new(),
            members: Vec::new(),
            cramped_ends: BTreeSet::new(),
            places,
        }
    }

    /// At a joint, the wider road narrows to meet the other.
    fn add_tapers(&mut self) {
        for node in self.nodes.iter().filter(|node| node.form == Form::Joint) {
            let width_m =
                node.arms.iter().map(|arm| self.roads[arm.link].profile.width_m).fold(f64::INFINITY, f64::min);
            for &Arm { link, end } in &node.arms {
                let road = &mut self.roads[link];
                let [start, finish] = road.mouths();
                let wanted_m = ((road.profile.width_m - width_m) / 2.0 * TAPER_PER_M).min(MAX_TAPER_M);
                road.ends[end].width_m = width_m;
                road.ends[end].taper_m = rounded(wanted_m.min((finish - start) / 3.0));
            }
        }
    }

    /// The two arms that most look like one street going through.
    fn main_arms(&self, junction: usize) -> Vec<Arm> {
        /// Arms within 60 degrees of a straight line go through.
        const MAX_THROUGH_COSINE: f64 = -0.5;
        let arms = self.outer_arms(junction);
        let rank = |arm: Arm| {
            let profile = &self.roads[arm.link].profile;
            (profile.roundabout, profile.class, profile.lane_count(), (profile.width_m * plane::UNITS_PER_M) as i64)
        };
        let pairs = (0..arms.len())
            .flat_map(|first| (0..first).map(move |second| [first, second]))
            .map(|pair| pair.map(|index| arms[index]));
        let key = |&[a, b]: &[Arm; 2]| {
            let cosine = self.leaving(a).dot(self.leaving(b));
            let is_one_street =
                self.roads[a.link].streets.iter().any(|street| self.roads[b.link].streets.contains(street));
            // The id settles a tie, so that one street is the main one all along.
            let first_street =
                std::cmp::Reverse(self.roads[a.link].streets.iter().chain(&self.roads[b.link].streets).min());
            let is_through = cosine < MAX_THROUGH_COSINE || is_one_street || rank(a).0 && rank(b).0;
            (is_through, rank(a).min(rank(b)), is_one_street, first_street, (-cosine * 1e6) as i64)
        };
        pairs.max_by_key(key).map_or(arms.clone(), Vec::from)
    }

    /// Lights go where two drawn streets of some size cross. A map says where its own are.
    fn default_control(&self, junction: usize, main: &[Arm], is_imported: bool) -> Control {
        let arms = self.outer_arms(junction);
        let profile = |arm: &Arm| &self.roads[arm.link].profile;
        let is_busy = |arm: &Arm| {
            profile(arm).lanes_forward.max(profile(arm).lanes_backward) > 1 || profile(arm).class >= Class::Secondary
        };
        let is_free_flowing = arms.iter().any(|arm| profile(arm).roundabout || profile(arm).class == Class::Motorway);
        let side_streets = arms.iter().filter(|arm| !main.contains(arm) && profile(arm).class > Class::Alley);
        let is_crossed = side_streets.clone().count() >= 2 || side_streets.clone().any(is_busy);
        match self.junctions[junction].form {
            Form::Junction if !is_imported && !is_free_flowing && main.iter().any(is_busy) && is_crossed => {
                Control::Signals
            }
            Form::Junction => Control::Yield,
            _ => Control::None,
        }
    }
}

pub fn form(graph: Graph, plan: &Plan, problems: &mut Vec<Problem>) -> Network {
    let mut network = Network::new(graph);
    let mut controls = Vec::new();
    for note in &plan.notes {
        if let Says::Junction { control, curb_radius_m } = note.says
            && let Some(node) = network.node_of(note, problems)
        {
            network.nodes[node].curb_radius_m = curb_radius_m.or(network.nodes[node].curb_radius_m);
            controls.extend(control.map(|control| (node, control)));
        }
    }

    let obstacles = obstacles::Obstacles::new(&network, plan);
    let all: Vec<corners::Corners> =
        network.nodes.par_iter().map(|node| corners::of(node, &network, &obstacles)).collect();
    for (node, corners) in network.nodes.iter_mut().zip(all) {
        for (arm, mouth_m) in node.arms.iter().zip(corners.mouths_m) {
            network.roads[arm.link].ends[arm.end].mouth_m = mouth_m;
        }
        node.paved = corners.paved;
        node.walked = corners.walked;
        node.radius_m = corners.radius_m;
    }
    merging::merge(&mut network);
    network.add_tapers();
    names::assign(&mut network);

    for junction in 0..network.junctions.len() {
        let main = network.main_arms(junction);
        let is_imported = network.outer_arms(junction).iter().all(|arm| network.is_imported[arm.link]);
        network.junctions[junction].control = network.default_control(junction, &main, is_imported);
        network.junctions[junction].main = main.iter().map(|arm| network.roads[arm.link].id.clone()).collect();
    }
    for (node, control) in controls {
        let junction = &mut network.junctions[network.nodes[node].junction];
        junction.control = if junction.form == Form::Junction { control } else { junction.control };
    }
    network
}
