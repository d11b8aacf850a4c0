//! Raises bridges and lowers tunnels until what crosses them fits, with ramps on the roads that lead there.

use std::collections::BTreeSet;

use bakehouse_city::plane::{self, BoxIndex, Rect};
use bakehouse_city::{CLEARANCE_M, DECK_DEPTH_M, HeightGrid, Problem};
use glam::DVec2;

use super::base::Base;
use super::interpolate;
use super::stations::{MAX_SPACING_M, Stations};
use crate::junctions::Network;

/// From one road up to the next, with room for a crown.
const STOREY_M: f64 = CLEARANCE_M + DECK_DEPTH_M + 0.2;
/// Ramps take the first of these grades that fits.
const RAMP_GRADES: [f64; 4] = [0.06, 0.09, 0.13, 0.19];
/// A bridge over nothing on flat land arches at this grade.
const ARCH_GRADE: f64 = 0.04;
/// A tunnel dives from its portal at this grade.
const PORTAL_GRADE: f64 = 0.09;
const SMOOTHING_PASSES: usize = 6;
/// Roads that cross at a shallower angle are taken to cross at this one's sine.
const MIN_SINE: f64 = 0.35;
/// Less than this is flagged: a lorry's height, and the deck.
const MIN_STOREY_M: f64 = 4.3 + DECK_DEPTH_M;

/// Where one road passes over another. Pairs are the lower, then the upper.
struct Overpass {
    at: DVec2,
    roads: [usize; 2],
    stations: [f64; 2],
    levels: [i32; 2],
    /// The points of each that lie under or over the other.
    points: [Vec<usize>; 2],
}

/// A value within two limits, or midway between limits that cannot both be kept.
pub fn between(value: f64, lowest: f64, highest: f64) -> f64 {
    if lowest <= highest { value.clamp(lowest, highest) } else { lowest.midpoint(highest) }
}

/// What to add to each station's height.
pub fn lifts(
    network: &Network,
    stations: &Stations,
    base: &Base,
    terrain: Option<&HeightGrid>,
    problems: &mut Vec<Problem>,
) -> Vec<f64> {
    let count = stations.places.len();
    if network.roads.iter().all(|road| road.profile.level == 0) {
        return vec![0.0; count];
    }
    let overpasses = overpasses(network, stations);
    let preferred = preferred_lifts(stations, base, terrain);
    let mut lowest: Vec<f64> =
        base.is_given.iter().map(|&is_given| if is_given { 0.0 } else { f64::NEG_INFINITY }).collect();
    let mut highest: Vec<f64> = lowest.iter().map(|lift_m| -lift_m).collect();
    bury_short_tunnels(network, stations, base, terrain, &mut highest);
    let mut lifts_m = preferred.clone();

    // The road that is farther from the ground gives way, so those nearer are settled first.
    let moved = |overpass: &Overpass| usize::from(overpass.levels[1].abs() > overpass.levels[0].abs());
    let rounds: BTreeSet<i32> =
        overpasses.iter().map(|overpass| overpass.levels[moved(overpass)].abs()).chain([0]).collect();
    for round in rounds {
        for overpass in overpasses.iter().filter(|overpass| overpass.levels[moved(overpass)].abs() == round) {
            let is_given = |side: usize| overpass.points[side].iter().any(|&point| base.is_given[point]);
            let is_raised = if is_given(moved(overpass)) { moved(overpass) == 0 } else { moved(overpass) == 1 };
            let heights_m =
                |side: usize| overpass.points[side].iter().map(|&point| base.heights_m[point] + lifts_m[point]);
            let floor_m = if is_raised {
                heights_m(0).fold(f64::MIN, f64::max)
            } else {
                heights_m(1).fold(f64::MAX, f64::min) - STOREY_M
            };
            for &point in overpass.points[0].iter().filter(|&&point| !base.is_given[point]) {
                highest[point] =
                    highest[point].min(if is_raised { lifts_m[point] } else { floor_m - base.heights_m[point] });
            }
            for &point in overpass.points[1].iter().filter(|&&point| !base.is_given[point]) {
                lowest[point] = lowest[point].max(if is_raised {
                    floor_m + STOREY_M - base.heights_m[point]
                } else {
                    lifts_m[point]
                });
            }
        }
        lifts_m.clone_from(&preferred);
        let floor_m = highest.iter().chain(&preferred).copied().fold(0.0, f64::min);
        let ceiling_m = lowest.iter().chain(&preferred).copied().fold(0.0, f64::max);
        for grade in RAMP_GRADES {
            let limits = stations.over(lowest.clone(), grade, floor_m).into_iter().zip(stations.under(
                highest.clone(),
                grade,
                ceiling_m,
            ));
            lifts_m
                .iter_mut()
                .zip(limits)
                .for_each(|(lift_m, (lowest, highest))| *lift_m = between(*lift_m, lowest, highest));
        }
    }
    stations
        .smooth(&mut lifts_m, SMOOTHING_PASSES, |point| lowest[point].is_infinite() && highest[point].is_infinite());

    for Overpass { at, roads, stations: along, .. } in overpasses {
        let height_m = |side: usize| {
            [&base.heights_m, &lifts_m].map(|values| interpolate(&stations.profile(roads[side], values), along[side]))
        };
        let storey_m = height_m(1).iter().sum::<f64>() - height_m(0).iter().sum::<f64>();
        if storey_m < MIN_STOREY_M {
            let message = format!(
                "it clears `{}` by only {:.1} m; leave more room for ramps, or change their heights",
                network.roads[roads[0]].id,
                storey_m - DECK_DEPTH_M
            );
            problems.push(Problem::new(&network.roads[roads[1]].id, at, message));
        }
    }
    lifts_m
}

/// The middle of a drawn tunnel is under the land, even if its ramps must then begin on the streets that lead to it.
/// A map's short tunnels are mostly under buildings and railways, and stay as they are.
fn bury_short_tunnels(
    network: &Network,
    stations: &Stations,
    base: &Base,
    terrain: Option<&HeightGrid>,
    highest: &mut [f64],
) {
    for (road, points) in stations.along.iter().enumerate().filter(|&(road, _)| !network.is_imported[road]) {
        let is_whole = network.ends[road].iter().all(|&node| network.nodes[node].level == 0);
        let middle = &points[points.len() / 3..points.len() - points.len() / 3];
        let is_short = network.roads[road].line.length() < 3.0 * STOREY_M / PORTAL_GRADE;
        for &(point, _) in middle
            .iter()
            .filter(|&&(point, _)| is_whole && is_short && stations.levels[point] < 0 && !base.is_given[point])
        {
            let lacking_m = STOREY_M - cover_m(stations, base, terrain, point);
            highest[point] = if lacking_m > 0.0 { -lacking_m } else { highest[point] };
        }
    }
}

/// The height of the land over a station.
fn cover_m(stations: &Stations, base: &Base, terrain: Option<&HeightGrid>, point: usize) -> f64 {
    terrain.map_or(0.0, |terrain| terrain.at(stations.places[point]) - base.heights_m[point])
}

/// Tunnels go under the land, and on flat land bridges rise off it, as far as their lengths allow.
fn preferred_lifts(stations: &Stations, base: &Base, terrain: Option<&HeightGrid>) -> Vec<f64> {
    let is_fixed = |point: usize| stations.levels[point] == 0 || base.is_given[point];
    let starts = (0..stations.places.len()).map(|point| if is_fixed(point) { 0.0 } else { f64::INFINITY });
    let distances_m = stations.under(starts.collect(), 1.0, f64::INFINITY);
    let lift_m = |point: usize| match terrain {
        _ if stations.levels[point] < 0 => {
            -(STOREY_M - cover_m(stations, base, terrain, point)).clamp(0.0, PORTAL_GRADE * distances_m[point])
        }
        None => STOREY_M.min(ARCH_GRADE * distances_m[point]),
        Some(_) => 0.0,
    };
    (0..stations.places.len()).map(lift_m).collect()
}

fn overpasses(network: &Network, stations: &Stations) -> Vec<Overpass> {
    let index = BoxIndex::new(network.roads.iter().map(|road| Rect::around(road.line.places())));
    let mut overpasses = Vec::new();
    for (first, road) in network.roads.iter().enumerate().filter(|(_, road)| road.profile.level != 0) {
        let is_partner = |&other: &usize| {
            let level = network.roads[other].profile.level;
            level == 0 || level < road.profile.level
        };
        for second in index.sorted(Rect::around(road.line.places())).into_iter().filter(is_partner) {
            let mut roads = [first, second];
            roads.sort_by_key(|&road| network.roads[road].profile.level);
            let [lower, upper] = roads.map(|road| &network.roads[road]);
            for (a, below) in lower.line.segments().enumerate() {
                for (b, above) in upper.line.segments().enumerate() {
                    let Some([share_a, share_b]) = plane::crossing(below, above) else { continue };
                    let along = [lower.line.station_in(a, share_a), upper.line.station_in(b, share_b)];
                    let at = lower.line.beside(along[0], 0.0);
                    let is_met_here = |node: &usize| {
                        let junction = network.nodes[*node].junction;
                        let is_shared =
                            network.ends[roads[1]].iter().any(|&other| network.nodes[other].junction == junction);
                        is_shared && network.nodes[*node].at.distance(at) < 2.0 * lower.profile.reach_m()
                    };
                    if network.ends[roads[0]].iter().any(is_met_here) {
                        continue;
                    }
                    let sine = lower.line.tangent(along[0]).perp_dot(upper.line.tangent(along[1])).abs().max(MIN_SINE);
                    let points = [(0, upper), (1, lower)].map(|(side, other)| {
                        let reach_m = (other.profile.width_m / 2.0 / sine).max(MAX_SPACING_M);
                        let near = stations.along[roads[side]]
                            .iter()
                            .filter(|(_, station)| (station - along[side]).abs() <= reach_m);
                        near.map(|&(point, _)| point).collect()
                    });
                    overpasses.push(Overpass {
                        at,
                        roads,
                        stations: along,
                        levels: [lower.profile.level, upper.profile.level],
                        points,
                    });
                }
            }
        }
    }
    overpasses.dedup_by(|a, b| a.roads == b.roads && a.at.distance(b.at) < MAX_SPACING_M);
    overpasses
}
