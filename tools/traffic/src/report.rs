//! What `--report` says of the traffic.

use bakehouse_city::{Problem, rounded};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use serde::Serialize;

use crate::BakedTraffic;
use crate::lanes::Lane;

#[derive(Serialize)]
pub struct Report<'a> {
    lanes: usize,
    turns: usize,
    lane_km: f64,
    /// Of the lanes' length, that in the largest part in which a car can get from anywhere to anywhere.
    lanes_connected: f64,
    /// Where a side of a car 1.8 m wide is off the road, on the lanes that are flagged for it.
    lanes_off_road_m: f64,
    signals: usize,
    most_phases: usize,
    parking_places: usize,
    walkways: usize,
    walkway_km: f64,
    walkways_connected: f64,
    spawn_volumes: usize,
    people: f64,
    credit: Option<&'a str>,
    problems: &'a [Problem],
}

/// For each entry, whether it is in the longest strongly connected part (Kosaraju's algorithm).
fn in_largest_part(entries: &[(&String, &Vec<String>, f64)]) -> Vec<bool> {
    let numbers: HashMap<&String, usize> = entries.iter().map(|(id, ..)| *id).zip(0..).collect();
    let onward: Vec<Vec<usize>> =
        entries.iter().map(|(_, next, _)| next.iter().map(|id| numbers[id]).collect()).collect();
    let mut back = vec![Vec::new(); entries.len()];
    onward.iter().enumerate().for_each(|(from, next)| next.iter().for_each(|&to| back[to].push(from)));

    let mut finished = Vec::new();
    let mut is_seen = vec![false; entries.len()];
    let mut pending: Vec<(usize, bool)> = (0..entries.len()).map(|entry| (entry, false)).collect();
    while let Some((entry, is_done)) = pending.pop() {
        if is_done {
            finished.push(entry);
        } else if !std::mem::replace(&mut is_seen[entry], true) {
            pending.push((entry, true));
            pending.extend(onward[entry].iter().map(|&next| (next, false)));
        }
    }
    let mut parts = vec![usize::MAX; entries.len()];
    let mut lengths_m = vec![0.0; entries.len()];
    for &root in finished.iter().rev() {
        let mut pending = vec![root];
        while let Some(entry) = pending.pop() {
            if parts[entry] == usize::MAX {
                parts[entry] = root;
                lengths_m[root] += entries[entry].2;
                pending.extend(&back[entry]);
            }
        }
    }
    let largest = (0..entries.len()).max_by(|&a, &b| f64::total_cmp(&lengths_m[a], &lengths_m[b]));
    parts.into_iter().map(|part| Some(part) == largest).collect()
}

fn lane_entries(lanes: &[Lane]) -> Vec<(&String, &Vec<String>, f64)> {
    lanes.iter().map(|lane| (&lane.id, &lane.next, lane.length_m())).collect()
}

/// For each lane, whether a car can get from it to most of the city, and back.
pub fn connected_lanes(lanes: &[Lane]) -> Vec<bool> {
    in_largest_part(&lane_entries(lanes))
}

/// Their length in kilometres, and the share of it in their largest part.
fn measure(entries: &[(&String, &Vec<String>, f64)]) -> [f64; 2] {
    let total_m: f64 = entries.iter().map(|entry| entry.2).sum();
    let largest_m: f64 =
        entries.iter().zip(in_largest_part(entries)).filter(|(_, is_in)| *is_in).map(|(entry, _)| entry.2).sum();
    [total_m / 1000.0, largest_m / total_m.max(f64::MIN_POSITIVE)].map(rounded)
}

impl<'a> Report<'a> {
    pub fn new(traffic: &'a BakedTraffic) -> Self {
        let [lane_km, lanes_connected] = measure(&lane_entries(&traffic.lanes));
        let length_m = |points: &[glam::DVec3]| points.array_windows().map(|[a, b]| a.distance(*b)).sum();
        let walkways: Vec<_> =
            traffic.walkways.iter().map(|walkway| (&walkway.id, &walkway.next, length_m(&walkway.points))).collect();
        let [walkway_km, walkways_connected] = measure(&walkways);
        let turns = traffic.lanes.iter().filter(|lane| lane.turn.is_some()).count();
        let flagged: HashSet<&String> = traffic.problems.iter().map(|problem| &problem.id).collect();
        let flagged = traffic.lanes.par_iter().filter(|lane| flagged.contains(&lane.id));
        let off_road: Vec<(glam::DVec2, f64)> = flagged.flat_map_iter(|lane| lane.off_road(&traffic.city)).collect();
        let phase_counts = || traffic.junctions.iter().map(|junction| junction.phases.len());
        Self {
            lanes: traffic.lanes.len() - turns,
            turns,
            lane_km,
            lanes_connected,
            lanes_off_road_m: rounded(off_road.iter().map(|(_, length_m)| length_m).sum()),
            signals: phase_counts().filter(|&count| count > 0).count(),
            most_phases: phase_counts().max().unwrap_or(0),
            parking_places: traffic.parking.len(),
            walkways: traffic.walkways.len(),
            walkway_km,
            walkways_connected,
            spawn_volumes: traffic.spawns.len(),
            people: rounded(traffic.spawns.iter().map(|volume| volume.count).sum()),
            credit: traffic.city.layout.credit.as_deref(),
            problems: &traffic.problems,
        }
    }
}
