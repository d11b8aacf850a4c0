//! The curve of a turn: a plain arc where a car fits along it, and else a line drawn taut between the curbs.

use std::f64::consts::PI;

use bakehouse_city::{Direction, Form, Junction, LaneId, Turn, plane};
use glam::DVec2;

use crate::City;
use crate::curve::{self, Cubic, Pose};
use crate::lanes::{self, HALF_CAR_M};

/// Between a car's side and the curb.
const MARGIN_M: f64 = 0.15;
/// A car is tried this often along a curve.
const FIT_STEP_M: f64 = 0.5;
/// A shorter stretch from the stop line to the mouth is part of the arc.
const MIN_LEAD_M: f64 = 0.5;
/// Handles are tried at these shares of the way to where the two lanes' lines meet, after the arc's own.
const HANDLE_SHARES: [f64; 5] = [0.75, 0.9, 1.05, 0.4, 0.25];
/// From a turning circle's curb to the middle of a car that goes round it.
const CIRCLE_INSET_M: f64 = 2.0;
/// A taut line has a point this often, is pulled so many times, and keeps this far from curbs where it can.
const BAND_STEP_M: f64 = 1.0;
const BAND_PASSES: usize = 60;
const BAND_CLEARANCE_M: f64 = 1.4;

struct Finder<'a> {
    city: &'a City<'a>,
    turn: &'a Turn,
    levels: &'a [i32],
}

impl Finder<'_> {
    /// A lane where it stops, and at its road's mouth.
    fn ends(&self, LaneId(id, lane): &LaneId, end: usize) -> [Pose; 2] {
        let road = self.city.layout.road(id);
        [road.stops()[end], road.mouths()[end]]
            .map(|station| lanes::pose(road, *lane, station, self.city.layout.drive_on))
    }

    /// How many of the places along a curve have no room for a car.
    fn misfits(&self, curve: &[Cubic]) -> usize {
        let is_blocked = |&&[from, to]: &&[DVec2; 2]| {
            let aside =
                (to - from).normalize_or_zero().perp() * (HALF_CAR_M + MARGIN_M).min(self.narrowest_m() / 2.0 - 0.02);
            ![aside, DVec2::ZERO, -aside]
                .iter()
                .all(|&aside| self.city.is_paved(from.midpoint(to) + aside, self.levels))
        };
        curve::sample(curve, FIT_STEP_M).array_windows().filter(is_blocked).count()
    }

    fn narrowest_m(&self) -> f64 {
        [&self.turn.from, &self.turn.to]
            .map(|lane| self.city.layout.road(&lane.0).profile.lane_width_m())
            .into_iter()
            .fold(f64::INFINITY, f64::min)
    }

    /// Curves of one arc, from the most natural.
    fn arcs(from: Pose, to: Pose) -> Vec<Vec<Cubic>> {
        let chord = to.at - from.at;
        let sine = from.direction.perp_dot(to.direction);
        let reaches_m = [chord.perp_dot(to.direction) / sine, from.direction.perp_dot(chord) / sine];
        let meets_ahead = reaches_m.iter().all(|&reach_m| reach_m > MIN_LEAD_M && reach_m < 2.0 * chord.length());
        if !meets_ahead {
            return [1.0, 1.6, 0.5]
                .map(|factor| {
                    let Cubic([a, b, ..]) = Cubic::between(from, to);
                    vec![Cubic::new(from, to, [a.distance(b) * factor; 2])]
                })
                .into();
        }
        // Straight on along the longer leg, so that the turn itself is a circle's.
        let tangent_m = reaches_m[0].min(reaches_m[1]);
        let start = Pose { at: from.at + from.direction * (reaches_m[0] - tangent_m), ..from };
        let end = Pose { at: to.at - to.direction * (reaches_m[1] - tangent_m), ..to };
        let circular = curve::through(&spaced(vec![from, start, end, to]));
        [circular]
            .into_iter()
            .chain(HANDLE_SHARES.map(|share| vec![Cubic::new(from, to, reaches_m.map(|reach_m| reach_m * share))]))
            .collect()
    }

    /// Round a dead end's turning circle.
    fn circle(&self, junction: &Junction, from: Pose, to: Pose) -> Vec<Cubic> {
        let onward = (junction.at - from.at.midpoint(to.at)).normalize_or(from.direction);
        let sense = -self.city.layout.drive_on.sign();
        let pose = |angle: f64| {
            let spoke = plane::direction(angle * sense).rotate(onward);
            Pose { at: junction.at + spoke * (junction.radius_m - CIRCLE_INSET_M), direction: spoke.perp() * sense }
        };
        curve::through(&[from, pose(-PI / 2.0), pose(0.0), pose(PI / 2.0), to])
    }

    /// Follows the centre lines from mouth to mouth, and is then pulled taut (Quinlan and Khatib 1993).
    fn band(&self, from: Pose, to: Pose) -> Vec<Cubic> {
        let layout = self.city.layout;
        let mut route = vec![from.at, from.at + from.direction * BAND_STEP_M];
        let mut follow = |LaneId(id, lane): &LaneId, [start, end]: [f64; 2]| {
            let road = layout.road(id);
            // In its own lane, but for the very middle of each node.
            let place = |station: f64| {
                let from_node_m = station.min(road.line.length() - station) / (road.profile.width_m / 2.0) - 0.5;
                road.line.beside(station, road.profile.lane_m(*lane, layout.drive_on) * from_node_m.clamp(0.0, 1.0))
            };
            route.extend(plane::steps(start, end, BAND_STEP_M).map(place));
        };
        let stub = |lane: &LaneId, end: usize| {
            let road = layout.road(&lane.0);
            [(road.ends[end].mouth_m - 2.0 * BAND_STEP_M).max(0.0), 0.0].map(|distance_m| road.station(end, distance_m))
        };
        follow(&self.turn.from, stub(&self.turn.from, self.turn.from.last_end()));
        for lane in &self.turn.via {
            follow(lane, [1 - lane.last_end(), lane.last_end()].map(|end| layout.road(&lane.0).station(end, 0.0)));
        }
        let [mouth, node] = stub(&self.turn.to, 1 - self.turn.to.last_end());
        follow(&self.turn.to, [node, mouth]);
        route.extend([to.at - to.direction * BAND_STEP_M, to.at]);

        let clearance = |place: DVec2| {
            (0..8)
                .filter(|&spoke| {
                    self.city
                        .is_paved(place + plane::direction(f64::from(spoke) * PI / 4.0) * BAND_CLEARANCE_M, self.levels)
                })
                .count()
        };
        for pass in 0..BAND_PASSES {
            if pass % 10 == 0 {
                route = respaced(&route);
            }
            for index in 2..route.len().saturating_sub(2) {
                let pulled = route[index - 1].midpoint(route[index + 1]);
                if pulled.distance(route[index]) > 0.002
                    && (clearance(pulled) == 8 || clearance(pulled) > clearance(route[index]))
                {
                    route[index] = pulled;
                }
            }
        }
        let inner = route
            .array_windows()
            .skip(1)
            .step_by(2)
            .map(|&[before, at, after]| Pose { at, direction: (after - before).normalize_or(from.direction) });
        curve::through(&spaced([from].into_iter().chain(inner).chain([to]).collect()))
    }
}

/// With even steps between the two points at each end.
fn respaced(route: &[DVec2]) -> Vec<DVec2> {
    let Some(line) = bakehouse_city::Line::flat(route[1..route.len() - 1].iter().copied()) else {
        return route.to_vec();
    };
    let between = plane::steps(0.0, line.length(), BAND_STEP_M).map(|station| line.beside(station, 0.0));
    [route[0]].into_iter().chain(between).chain([route[route.len() - 1]]).collect()
}

/// Without the poses that are too near the one before, or the last.
fn spaced(poses: Vec<Pose>) -> Vec<Pose> {
    let last = poses[poses.len() - 1];
    let mut kept = vec![poses[0]];
    for pose in &poses[1..poses.len() - 1] {
        let is_apart = |other: Pose| other.at.distance(pose.at) >= MIN_LEAD_M;
        kept.extend((is_apart(kept[kept.len() - 1]) && is_apart(last)).then_some(*pose));
    }
    kept.push(last);
    kept
}

/// From the end of one lane to the start of the next.
pub fn find(city: &City, junction: &Junction, turn: &Turn, levels: &[i32]) -> Vec<Cubic> {
    let finder = Finder { city, turn, levels };
    let [start, entry] = finder.ends(&turn.from, turn.from.last_end());
    let [end, exit] = finder.ends(&turn.to, 1 - turn.to.last_end());
    let has_ground = matches!(junction.form, Form::Junction | Form::Bend) || junction.radius_m > 0.0;
    if !has_ground {
        return vec![Cubic::between(start, end)];
    }
    let [entry, exit] = [(start, entry), (end, exit)]
        .map(|(stop, mouth)| if stop.at.distance(mouth.at) < MIN_LEAD_M { stop } else { mouth });
    let lead = |from: Pose, to: Pose| (from.at != to.at).then(|| Cubic::between(from, to));
    let whole = |middle: Vec<Cubic>| {
        lead(start, entry).into_iter().chain(middle).chain(lead(exit, end)).collect::<Vec<Cubic>>()
    };
    if junction.radius_m > 0.0 && turn.direction == Direction::UTurn {
        return whole(finder.circle(junction, entry, exit));
    }
    // An arc might pass a roundabout's island on the wrong side.
    let is_on_ring = turn.via.iter().any(|lane| city.layout.road(&lane.0).profile.roundabout) && turn.via.len() > 1;
    let arcs = Finder::arcs(entry, exit).into_iter().filter(|_| !is_on_ring);
    let mut best: Option<(usize, Vec<Cubic>)> = None;
    for curve in arcs.chain(std::iter::once_with(|| finder.band(entry, exit))) {
        match finder.misfits(&curve) {
            0 => return whole(curve),
            misfits if best.as_ref().is_none_or(|(fewest, _)| misfits < *fewest) => best = Some((misfits, curve)),
            _ => {}
        }
    }
    whole(best.map(|(_, curve)| curve).unwrap_or_default())
}
