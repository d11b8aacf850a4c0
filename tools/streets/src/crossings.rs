//! Places crossings, and the stop lines behind them.

use bakehouse_city::plane::{self, BoxIndex, Rect};
use bakehouse_city::{Class, Crossing, Face, FaceIndex, FaceKind, Form, Problem, Road, Side, make_unique, rounded};
use rayon::prelude::*;

use crate::Plan;
use crate::graph::Arm;
use crate::junctions::Network;
use crate::plan::{Note, Says};

const DEFAULT_WIDTH_M: f64 = 3.0;
/// Over an alley, in line with the sidewalk that it cuts.
const ALLEY_WIDTH_M: f64 = 2.0;
/// From a junction's mouth to its crossing, and from there to the stop line.
const MOUTH_GAP_M: f64 = 0.3;
const STOP_GAP_M: f64 = 1.2;
/// So much of a road stays for its lanes.
const MIN_LANE_M: f64 = 1.5;
/// A plan's crossing within this distance of a mouth takes the place of the one there.
const MAX_MOVE_M: f64 = 20.0;
/// A plan's crossing is no farther than this from a curb.
const MAX_OFF_ROAD_M: f64 = 5.0;
/// Lanes change over this length on each side of a joint at least.
const JOINT_STOP_M: f64 = 3.0;

/// Also sets each road's `stop_m`.
pub fn place(network: &mut Network, faces: &[Face], plan: &Plan, problems: &mut Vec<Problem>) -> Vec<Crossing> {
    let ground = FaceIndex::new(faces);
    let drawn = drawn_by_road(network, plan, problems);
    let has_sidewalks: Vec<bool> = (0..network.junctions.len())
        .map(|junction| {
            network.outer_arms(junction).iter().any(|arm| network.roads[arm.link].profile.sidewalks_m != [0.0; 2])
        })
        .collect();
    let find = |(index, drawn): (usize, &Vec<_>)| {
        let road = Some(&network.roads[index]).filter(|road| !road.inner)?;
        let nodes = [0, 1].map(|end| network.node(Arm { link: index, end }));
        let forms = nodes.map(|node| network.junctions[node.junction].form);
        let wanted = [0, 1].map(|end| forms[end] == Form::Junction && has_sidewalks[nodes[end].junction]);
        let turning_m: f64 =
            (0..2).map(|end| stop_m(road, end, forms[end], &[], &ground) - road.ends[end].mouth_m).sum();
        let own = of_road(road, wanted, turning_m, drawn, &ground);
        let stops_m = [0, 1].map(|end| stop_m(road, end, forms[end], &own, &ground));
        Some((index, forms, own, stops_m))
    };
    let mut crossings = Vec::new();
    for (index, forms, own, stops_m) in Vec::from_par_iter(drawn.par_iter().enumerate().filter_map(find)) {
        let road = &mut network.roads[index];
        let [start, end] = road.mouths();
        let setbacks_m = [0, 1].map(|end| stops_m[end] - road.ends[end].mouth_m);
        let share = ((end - start - MIN_LANE_M.min((end - start) / 2.0)) / (setbacks_m[0] + setbacks_m[1])).min(1.0);
        for (end, setback_m) in road.ends.iter_mut().zip(setbacks_m) {
            end.stop_m = rounded(end.mouth_m + setback_m * share);
        }
        let is_cramped = |&end: &usize| {
            matches!(forms[end], Form::DeadEnd | Form::Exit) && setbacks_m[end] * (1.0 - share) > MOUTH_GAP_M
        };
        let ends = (0..2).filter(|_| road.profile.is_two_way()).filter(is_cramped);
        network.cramped_ends.extend(ends.map(|end| Arm { link: index, end }));
        crossings.extend(own);
    }
    crossings.sort_by(|a, b| a.id.cmp(&b.id));
    make_unique(crossings.iter_mut().map(|crossing| &mut crossing.id));
    crossings
}

/// The plan's crossings, with their stations.
fn drawn_by_road<'a>(network: &Network, plan: &'a Plan, problems: &mut Vec<Problem>) -> Vec<Vec<(&'a Note, f64)>> {
    let index =
        BoxIndex::new(network.roads.iter().map(|road| Rect::around(road.line.places().filter(|_| !road.inner))));
    let mut drawn = vec![Vec::new(); network.roads.len()];
    for note in plan.notes.iter().filter(|note| matches!(note.says, Says::Crossing { .. })) {
        let reach_m = |road: usize| {
            if note.is_imported { 1.0 } else { network.roads[road].profile.width_m / 2.0 + MAX_OFF_ROAD_M }
        };
        match index.nearest(note.at, |road| network.roads[road].line.nearest(note.at).1) {
            Some((road, distance_m)) if distance_m <= reach_m(road) => {
                drawn[road].push((note, network.roads[road].line.nearest(note.at).0))
            }
            _ if note.is_imported => {}
            _ => problems.push(Problem::new(&note.id, note.at, "this crossing is on no road; move it onto one")),
        }
    }
    drawn
}

/// `reserved_m` of the road is for turning round, or for changing lanes.
fn of_road(
    road: &Road,
    mut wanted: [bool; 2],
    reserved_m: f64,
    drawn: &[(&Note, f64)],
    ground: &FaceIndex,
) -> Vec<Crossing> {
    let mouths = road.mouths();
    let is_alley = road.profile.class == Class::Alley;
    let at_junction = wanted;
    let crossing = |id: String, station: f64, width_m: f64, end: Option<usize>| Crossing {
        id,
        road: road.id.clone(),
        level: road.profile.level,
        station: rounded(station),
        width_m,
        marked: !is_alley,
        junction: end.map(|end| road.ends[end].junction.clone()),
        properties: Default::default(),
    };
    // It must lead from one sidewalk to another.
    let leads_somewhere = |crossing: &Crossing| {
        let reach_m = road.half_width_m(crossing.station) + 0.6;
        let landing =
            |side: Side| ground.kind(road.line.beside(crossing.station, side.sign() * reach_m), crossing.level);
        Side::BOTH.map(landing) == [Some(FaceKind::Sidewalk); 2]
    };

    let mut crossings: Vec<Crossing> = Vec::new();
    for &(note, station) in drawn {
        let Says::Crossing { width_m, marked, properties } = &note.says else { continue };
        let nearer = usize::from(station > mouths[0].midpoint(mouths[1]));
        let end = Some(nearer)
            .filter(|&end| at_junction[end] && road.station(end, station) < road.ends[end].mouth_m + MAX_MOVE_M);
        let width_m = width_m.unwrap_or(DEFAULT_WIDTH_M).min(mouths[1] - mouths[0]);
        let station = station.max(mouths[0] + width_m / 2.0).min(mouths[1] - width_m / 2.0);
        let found = Crossing {
            marked: *marked,
            properties: properties.clone(),
            ..crossing(note.id.clone(), station, rounded(width_m), end)
        };
        let is_crowded = crossings.iter().any(|other| (other.station - station).abs() < 2.0 * DEFAULT_WIDTH_M);
        // A map's streets are not as wide as ours, so its crossings at junctions would be out of place.
        if !note.is_imported || end.is_none() && !is_crowded && leads_somewhere(&found) {
            end.into_iter().for_each(|end| wanted[end] = false);
            crossings.extend((width_m > 0.0).then_some(found));
        }
    }
    let width_m = if is_alley { ALLEY_WIDTH_M } else { DEFAULT_WIDTH_M };
    let offset_m = if is_alley { 0.0 } else { MOUTH_GAP_M + width_m / 2.0 };
    let taken_m = offset_m + width_m / 2.0 + STOP_GAP_M;
    let mut room_m = mouths[1] - mouths[0] - MIN_LANE_M - reserved_m;
    for end in (0..2).filter(|&end| wanted[end] && !road.profile.roundabout) {
        let id = format!("{}/crossing-{}", road.id, ["start", "end"][end]);
        let found = crossing(id, road.station(end, road.ends[end].mouth_m + offset_m), width_m, Some(end));
        if room_m >= taken_m && leads_somewhere(&found) {
            room_m -= taken_m;
            crossings.push(found);
        }
    }
    crossings
}

/// How far from one end of a road its lanes stop, if it has the room.
fn stop_m(road: &Road, end: usize, form: Form, crossings: &[Crossing], ground: &FaceIndex) -> f64 {
    let mouth_m = road.ends[end].mouth_m;
    let turning_m = road.profile.width_m / 2.0 + STOP_GAP_M;
    match form {
        Form::Joint => road.ends[end].taper_m.max(JOINT_STOP_M),
        Form::DeadEnd if mouth_m == 0.0 => turning_m,
        Form::Exit => {
            let is_inside = |&distance_m: &f64| {
                let edge = |side: Side| {
                    road.line
                        .beside(road.station(end, distance_m), side.sign() * (road.profile.width_m / 2.0 - MOUTH_GAP_M))
                };
                Side::BOTH.iter().all(|&side| ground.kind(edge(side), road.profile.level).is_some())
            };
            let inside_m = plane::steps(0.0, road.line.length(), 1.0).find(is_inside).unwrap_or(road.line.length());
            inside_m + if road.profile.is_two_way() { turning_m } else { 0.0 }
        }
        _ => {
            let is_here = |crossing: &&Crossing| {
                crossing.junction.is_some()
                    && road.station(end, crossing.station) - mouth_m
                        <= road.station(1 - end, crossing.station) - road.ends[1 - end].mouth_m
            };
            let behind_m =
                |crossing: &Crossing| road.station(end, crossing.station) + crossing.width_m / 2.0 + STOP_GAP_M;
            let here = crossings.iter().filter(|crossing| crossing.junction.as_ref() == Some(&road.ends[end].junction));
            here.filter(|crossing| road.ends[0].junction != road.ends[1].junction || is_here(crossing))
                .map(behind_m)
                .fold(mouth_m, f64::max)
        }
    }
}
