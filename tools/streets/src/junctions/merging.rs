//! Makes one junction of nodes that have no room for a road between them.

use bakehouse_city::plane::{self, Rect};
use bakehouse_city::{Form, Junction, Side, rounded};
use bakehouse_geometry::UnionFind;
use glam::DVec2;
use rayon::prelude::*;

use super::Network;
use super::corners::MAX_REACH_M;
use crate::graph::Arm;

/// A car can wait on a road of this length.
const MIN_ROAD_M: f64 = 7.0;
/// What is left of a road that is too short, and yet cannot be merged.
const MIN_SQUEEZED_M: f64 = 3.0;
/// No median is wider, from centre line to centre line.
const MAX_MEDIAN_M: f64 = 32.0;
/// From corner to corner of the box round a junction's nodes. Without a limit, a dense old town would be one junction.
const MAX_JUNCTION_M: f64 = 50.0;
/// A roundabout's ring stays a road unless its entries are as close as this.
const MAX_MERGED_RING_M: f64 = 7.0;
/// A mouth is moved out in such steps, until it is clear of the other arms.
const CLEARING_STEP_M: f64 = 0.5;
const MAX_CLEARING_M: f64 = 25.0;

pub fn merge(network: &mut Network) {
    let mut joined = UnionFind::new(network.nodes.len());
    let mut bounds: Vec<Rect> = network.nodes.iter().map(|node| Rect::around([node.at])).collect();
    let mut inner: Vec<usize> = (0..network.roads.len()).filter(|&road| is_inside_a_junction(network, road)).collect();
    inner.sort_by(|&a, &b| network.roads[a].line.length().total_cmp(&network.roads[b].line.length()));
    for road in inner {
        let [a, b] = network.ends[road].map(|node| joined.root(node as u32) as usize);
        let both = Rect::around([bounds[a].min, bounds[a].max, bounds[b].min, bounds[b].max]);
        if both.size().length() <= MAX_JUNCTION_M {
            joined.join(a as u32, b as u32);
            bounds[joined.root(a as u32) as usize] = both;
            network.roads[road].inner = true;
        }
    }
    let roots = joined.into_roots();
    // A tangle with no way in or out would leave no road at all.
    let mut has_road = vec![false; roots.len()];
    for road in (0..network.roads.len()).filter(|&road| !network.roads[road].inner) {
        network.ends[road].iter().for_each(|&node| has_road[roots[node] as usize] = true);
    }
    for (road, ends) in network.roads.iter_mut().zip(&network.ends) {
        road.inner &= std::mem::replace(&mut has_road[roots[ends[0]] as usize], true);
    }
    gather(network, &roots);
    (0..network.roads.len()).for_each(|road| squeeze(network, road));

    let cleared: Vec<(Arm, f64)> = (0..network.junctions.len())
        .into_par_iter()
        .flat_map_iter(|junction| clear_mouths(network, junction))
        .collect();
    for (Arm { link, end }, mouth_m) in cleared {
        network.roads[link].ends[end].mouth_m = mouth_m;
    }
    (0..network.roads.len()).for_each(|road| squeeze(network, road));
}

fn is_inside_a_junction(network: &Network, index: usize) -> bool {
    let road = &network.roads[index];
    let nodes = network.ends[index].map(|node| &network.nodes[node]);
    if !nodes.iter().all(|node| matches!(node.form, Form::Junction | Form::Bend) && node.level == road.profile.level) {
        return false;
    } else if road.profile.roundabout {
        return road.line.length() < MAX_MERGED_RING_M;
    }
    // A carriageway crosses it at each end, and the two run opposite ways.
    let flow = |end: usize| {
        let along = road.line.tangent(road.station(end, 0.0));
        let others =
            nodes[end].arms.iter().filter(|arm| arm.link != index).map(|arm| (&network.roads[arm.link], arm.end));
        let flows =
            others.filter(|(other, _)| !other.profile.is_two_way() && !other.profile.roundabout).map(|(other, end)| {
                let onward = if other.profile.lanes_forward > 0 { 1.0 } else { -1.0 };
                along.perp_dot(other.line.tangent(other.station(end, 0.0))) * onward
            });
        let across: Vec<f64> = flows.filter(|flow| flow.abs() > 0.5).collect();
        if across.len() >= 2 { across.iter().sum() } else { 0.0 }
    };
    let is_median = road.line.length() < MAX_MEDIAN_M && flow(0) * flow(1) < 0.0;
    let is_on_ring = nodes.iter().any(|node| node.arms.iter().any(|arm| network.roads[arm.link].profile.roundabout));
    let [start, end] = road.mouths();
    if is_on_ring { road.line.length() < MAX_MERGED_RING_M } else { is_median || end - start < MIN_ROAD_M }
}

fn gather(network: &mut Network, roots: &[u32]) {
    let mut numbers = vec![None; roots.len()];
    for (node, &root) in roots.iter().enumerate() {
        let junction = *numbers[root as usize].get_or_insert(network.members.len());
        network.members.resize(network.members.len().max(junction + 1), Vec::new());
        network.members[junction].push(node);
        network.nodes[node].junction = junction;
    }
    for members in &network.members {
        let nodes = || members.iter().map(|&node| &network.nodes[node]);
        let first = &network.nodes[members[0]];
        network.junctions.push(Junction {
            at: (nodes().map(|node| node.at).sum::<DVec2>() / members.len() as f64).map(rounded),
            form: if nodes().any(|node| node.form == Form::Junction) { Form::Junction } else { first.form },
            level: first.level,
            radius_m: rounded(first.radius_m),
            ..Junction::default()
        });
    }
}

/// Draws a road's mouths back until some of it is left.
fn squeeze(network: &mut Network, road: usize) {
    let road = &mut network.roads[road];
    let length_m = road.line.length();
    let room_m = length_m - MIN_SQUEEZED_M.min(length_m / 2.0);
    let share = if road.inner { 0.0 } else { (room_m / (road.ends[0].mouth_m + road.ends[1].mouth_m)).min(1.0) };
    road.ends.iter_mut().for_each(|end| end.mouth_m = rounded(end.mouth_m * share));
}

/// Corners are only between neighbours at one node, but any arm of a junction may lie over another's mouth.
fn clear_mouths(network: &Network, junction: usize) -> Vec<(Arm, f64)> {
    if !matches!(network.junctions[junction].form, Form::Junction | Form::Bend) {
        return Vec::new();
    }
    let arms: Vec<Arm> = network.members[junction].iter().flat_map(|&node| network.nodes[node].arms.clone()).collect();
    let near = |&arm: &Arm| {
        let line = network.outward(arm);
        line.parallel(0.0, line.length().min(MAX_REACH_M + MAX_CLEARING_M), 0.0)
    };
    let lines: Vec<Vec<DVec2>> = arms.iter().map(near).collect();
    let clear = |&arm: &Arm| {
        let road = &network.roads[arm.link];
        // A bridge or a tunnel begins behind the sidewalks that go round it.
        let changes_level = road.profile.level != network.junctions[junction].level;
        let is_clear = |&distance_m: &f64| {
            let station = road.station(arm.end, distance_m);
            let places = Side::BOTH.map(|side| road.line.beside(station, side.sign() * road.profile.width_m / 2.0));
            arms.iter().zip(&lines).filter(|(other, _)| other.link != arm.link).all(|(other, line)| {
                let profile = &network.roads[other.link].profile;
                let reach_m = if changes_level { profile.reach_m() } else { profile.width_m / 2.0 };
                let is_over = |place: DVec2, &[a, b]: &[DVec2; 2]| {
                    let is_behind = a == line[0] && (place - a).dot(b - a) < 0.0;
                    !is_behind && plane::distance_to([a, b], place) < reach_m
                };
                !line.array_windows().any(|segment| places.iter().any(|&place| is_over(place, segment)))
            })
        };
        let mouth_m = road.ends[arm.end].mouth_m;
        let spare_m = (road.mouths()[1] - road.mouths()[0] - MIN_ROAD_M).clamp(0.0, MAX_CLEARING_M);
        Some((arm, plane::steps(mouth_m, mouth_m + spare_m, CLEARING_STEP_M).find(is_clear)?))
    };
    network.outer_arms(junction).iter().filter_map(clear).collect()
}
