//! Heights before bridges are raised and tunnels lowered: the plan's own, the terrain's, or those between them.

use bakehouse_city::plane::{self, BoxIndex, Rect};
use bakehouse_city::{HeightGrid, Problem};

use super::interpolate;
use super::stations::Stations;
use crate::junctions::Network;

/// Streets that meet with heights further apart than this are flagged.
const MAX_DISAGREEMENT_M: f64 = 1.0;
/// A road makes up its difference from a junction's height at this grade, over some length at least.
const BLEND_GRADE: f64 = 0.05;
const MIN_BLEND_M: f64 = 15.0;
/// These even out a terrain's bumps over about 20 m.
const TERRAIN_PASSES: usize = 10;
const MAX_RELAXATIONS: usize = 500;

pub struct Base {
    /// Of each station.
    pub heights_m: Vec<f64>,
    /// Whether the plan gives it.
    pub is_given: Vec<bool>,
}

pub fn solve(
    network: &Network,
    stations: &Stations,
    terrain: Option<&HeightGrid>,
    max_grade: f64,
    problems: &mut Vec<Problem>,
) -> Base {
    let mut heights_m = given_heights(network, stations, problems);
    let is_given: Vec<bool> = heights_m.iter().map(|height_m| !height_m.is_nan()).collect();
    if terrain.is_none() && !is_given.contains(&true) {
        return Base { heights_m: vec![0.0; is_given.len()], is_given };
    }
    if let Some(terrain) = terrain {
        for (road, points) in network.roads.iter().zip(&stations.along) {
            // The sidewalks lie on the terrain.
            for &(point, _) in points.iter().filter(|&&(point, _)| !is_given[point] && stations.levels[point] == 0) {
                heights_m[point] = terrain.at(stations.places[point]) - road.profile.curb_m;
            }
        }
    }
    fill_nodes(network, stations, &mut heights_m, terrain);
    for (road, points) in stations.along.iter().enumerate() {
        let mut known = stations.profile(road, &heights_m);
        known.retain(|(_, height_m)| !height_m.is_nan());
        points.iter().for_each(|&(point, station)| heights_m[point] = interpolate(&known, station));
    }
    if terrain.is_some() {
        limit_grades(stations, &mut heights_m, &is_given, max_grade);
        stations.smooth(&mut heights_m, TERRAIN_PASSES, |point| !is_given[point]);
    }
    Base { heights_m, is_given }
}

/// Not a number where the plan gives none. Roads that meet are brought to one height.
fn given_heights(network: &Network, stations: &Stations, problems: &mut Vec<Problem>) -> Vec<f64> {
    let mut heights_m = vec![f64::NAN; stations.places.len()];
    for (index, node) in network.nodes.iter().enumerate() {
        let ends = node.arms.iter().map(|arm| (&network.roads[arm.link], arm.end));
        let given: Vec<f64> =
            ends.map(|(road, end)| road.line.at(road.station(end, 0.0)).z).filter(|z| !z.is_nan()).collect();
        heights_m[index] = given.iter().sum::<f64>() / given.len() as f64;
        let spread_m = given.iter().flat_map(|a| given.iter().map(move |b| a - b)).fold(0.0, f64::max);
        if spread_m > MAX_DISAGREEMENT_M {
            let message = format!(
                "its streets are {spread_m:.1} m apart in height; give them one height here, or give one a `level`"
            );
            problems.push(Problem::new(&network.junctions[node.junction].id, node.at, message));
        }
    }
    for ((road, ends), points) in network.roads.iter().zip(&network.ends).zip(&stations.along) {
        for &(point, station) in &points[1..points.len() - 1] {
            let shift_m = |end: usize| {
                let gap_m = heights_m[ends[end]] - road.line.at(road.station(end, 0.0)).z;
                let blend_m = (gap_m.abs() / BLEND_GRADE).max(MIN_BLEND_M).min(road.line.length());
                if gap_m.is_nan() {
                    0.0
                } else {
                    gap_m * (1.0 - plane::smoothstep(road.station(end, station) / blend_m))
                }
            };
            heights_m[point] = road.line.at(station).z + shift_m(0) + shift_m(1);
        }
    }
    heights_m
}

/// Each node without a height takes the mean of those that its roads lead to, weighted by nearness.
fn fill_nodes(network: &Network, stations: &Stations, heights_m: &mut [f64], terrain: Option<&HeightGrid>) {
    let is_known: Vec<bool> = heights_m.iter().map(|height_m| !height_m.is_nan()).collect();
    let unknown: Vec<usize> = (0..network.nodes.len()).filter(|&node| !is_known[node]).collect();
    if unknown.is_empty() {
        return;
    }
    let known = BoxIndex::new(
        stations.places.iter().zip(&is_known).map(|(&place, is_known)| Rect::around(is_known.then_some(place))),
    );
    let mut anchors = Vec::new();
    for &node in &unknown {
        let at = network.nodes[node].at;
        let nearest = known.nearest(at, |point| stations.places[point].distance(at)).map(|(point, _)| heights_m[point]);
        heights_m[node] = terrain.map(|terrain| terrain.at(at)).or(nearest).unwrap_or(0.0);
        let anchor = |arm: &crate::graph::Arm| {
            let mut points = stations.along[arm.link].clone();
            if arm.end == 1 {
                points.reverse();
            }
            let (point, station) =
                *points[1..].iter().find(|(point, _)| is_known[*point]).unwrap_or(&points[points.len() - 1]);
            (point, 1.0 / (station - points[0].1).abs())
        };
        anchors.push(network.nodes[node].arms.iter().map(anchor).collect::<Vec<_>>());
    }
    for _ in 0..MAX_RELAXATIONS {
        for (&node, anchors) in unknown.iter().zip(&anchors) {
            let total: f64 = anchors.iter().map(|(_, weight)| weight).sum();
            heights_m[node] = anchors.iter().map(|&(point, weight)| heights_m[point] * weight).sum::<f64>() / total;
        }
    }
}

/// Cuts and fills equally where the terrain is too steep, and leads to the heights that the plan gives.
fn limit_grades(stations: &Stations, heights_m: &mut [f64], is_given: &[bool], max_grade: f64) {
    let cut = stations.under(heights_m.to_vec(), max_grade, f64::INFINITY);
    let filled = stations.over(heights_m.to_vec(), max_grade, f64::NEG_INFINITY);
    let given = |other: f64| {
        heights_m.iter().zip(is_given).map(|(&height_m, &is_given)| if is_given { height_m } else { other }).collect()
    };
    let highest = stations.under(given(f64::INFINITY), max_grade, f64::INFINITY);
    let lowest = stations.over(given(f64::NEG_INFINITY), max_grade, f64::NEG_INFINITY);
    for point in (0..heights_m.len()).filter(|&point| !is_given[point]) {
        heights_m[point] = super::clearance::between(cut[point].midpoint(filled[point]), lowest[point], highest[point]);
    }
}
