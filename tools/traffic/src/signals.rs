//! Signal phases. Streams that cross are never green together, walkers' included.

use bakehouse_city::{Crossing, Junction, Side};
use foldhash::HashMap;
use serde::Serialize;

use crate::junctions::TurnPath;
use crate::lanes::HALF_CAR_M;
use crate::{City, Settings};

const AMBER_S: f64 = 3.0;
const MIN_GREEN_S: f64 = 6.0;
/// The last car clears the junction at this speed, and the last walker a crossing at that.
const CLEARING_M_S: f64 = 10.0;
const WALKING_M_S: f64 = 1.2;

#[derive(Serialize)]
pub struct Phase {
    /// Ids of turns, and of crossings.
    pub green: Vec<String>,
    pub walk: Vec<String>,
    pub green_seconds: f64,
    pub amber_seconds: f64,
    /// All is red for so long before the next.
    pub red_seconds: f64,
}

/// What has one light: all the turns from a lane, since one that waited would hold up the others, or a crossing.
enum Group<'a> {
    Lane(Vec<usize>),
    Walk(&'a Crossing),
}

pub fn phases(
    city: &City,
    junction: &Junction,
    paths: &[TurnPath],
    crossings: &HashMap<&str, Vec<&Crossing>>,
    settings: &Settings,
) -> Vec<Phase> {
    let layout = city.layout;
    let turns = &junction.turns;
    let mut numbers: Vec<usize> = (0..turns.len()).collect();
    numbers.sort_by_key(|&number| {
        (junction.gives_way(layout.road(&turns[number].from.0)), &turns[number].from.0, turns[number].from.1)
    });
    let lanes = numbers.chunk_by(|&a, &b| turns[a].from == turns[b].from).map(|numbers| Group::Lane(numbers.to_vec()));
    let roads: std::collections::BTreeSet<&str> =
        turns.iter().flat_map(|turn| [turn.from.0.as_str(), turn.to.0.as_str()]).collect();
    let near = roads.into_iter().filter_map(|road| crossings.get(road)).flatten().copied();
    let groups: Vec<Group> = lanes
        .chain(near.filter(|crossing| crossing.junction.as_ref() == Some(&junction.id)).map(Group::Walk))
        .collect();

    let across = |crossing: &Crossing| {
        let road = layout.road(&crossing.road);
        Side::BOTH.map(|side| road.line.beside(crossing.station, side.sign() * road.half_width_m(crossing.station)))
    };
    let conflict = |a: &Group, b: &Group| match (a, b) {
        (Group::Lane(a), Group::Lane(b)) => {
            a.iter().any(|&turn| paths[turn].conflicts.iter().any(|other| b.contains(other)))
        }
        (Group::Lane(turns), Group::Walk(crossing)) | (Group::Walk(crossing), Group::Lane(turns)) => {
            turns.iter().any(|&turn| paths[turn].passes(across(crossing), HALF_CAR_M))
        }
        (Group::Walk(_), Group::Walk(_)) => false,
    };
    let fits = |phase: &[usize], group: usize| {
        phase.iter().all(|&other| other != group && !conflict(&groups[other], &groups[group]))
    };

    // Greedy colouring; then each phase takes in whatever else it can.
    let mut sets: Vec<Vec<usize>> = Vec::new();
    for group in 0..groups.len() {
        match sets.iter_mut().find(|set| fits(set, group)) {
            Some(set) => set.push(group),
            None => sets.push(vec![group]),
        }
    }
    for set in &mut sets {
        (0..groups.len()).for_each(|group| set.extend(fits(set, group).then_some(group)));
        set.sort_unstable();
    }

    let phase = |set: &Vec<usize>| {
        let mut phase = Phase {
            green: Vec::new(),
            walk: Vec::new(),
            green_seconds: MIN_GREEN_S,
            amber_seconds: AMBER_S,
            red_seconds: 1.0,
        };
        for &group in set {
            let clearing_s = match &groups[group] {
                Group::Lane(turns) => {
                    phase.green.extend(turns.iter().map(|&turn| paths[turn].id.clone()));
                    let length_m = |&turn: &usize| paths[turn].curve.iter().map(|cubic| cubic.length_m()).sum::<f64>();
                    turns.iter().map(length_m).fold(0.0, f64::max) / CLEARING_M_S
                }
                Group::Walk(crossing) => {
                    phase.walk.push(crossing.id.clone());
                    layout.road(&crossing.road).profile.width_m / WALKING_M_S - AMBER_S
                }
            };
            phase.red_seconds = phase.red_seconds.max(clearing_s.ceil());
        }
        phase
    };
    let mut phases: Vec<Phase> = sets.iter().map(phase).collect();
    // The rest of the cycle is shared out by the number of lanes.
    let spare_s = settings.cycle_s
        - phases.iter().map(|phase| phase.green_seconds + phase.amber_seconds + phase.red_seconds).sum::<f64>();
    let lane_counts: Vec<f64> = sets
        .iter()
        .map(|set| set.iter().filter(|&&group| matches!(groups[group], Group::Lane(_))).count() as f64)
        .collect();
    for (phase, count) in phases.iter_mut().zip(&lane_counts) {
        phase.green_seconds += (spare_s.max(0.0) * count / lane_counts.iter().sum::<f64>()).round();
    }
    phases
}
