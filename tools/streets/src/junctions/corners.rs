//! The curbs between a node's arms, and how far along each arm they reach.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use bakehouse_city::plane::{self, Shape};
use bakehouse_city::{Class, Form, Line, Profile, Side};
use glam::DVec2;

use super::obstacles::Obstacles;
use super::{Network, Node};

/// An arm's direction is taken from its first so many metres.
pub const SIGHT_M: f64 = 6.0;
/// No corner reaches farther along an arm. Arms that part more slowly overlap beyond it.
pub const MAX_REACH_M: f64 = 70.0;
/// The same for arms that run both ways, whose lanes would meet head on where they overlapped.
const MAX_TWO_WAY_REACH_M: f64 = 300.0;
const MIN_MOUTH_M: f64 = 2.0;
/// Arms more than 150 degrees apart have no corner between them.
const MAX_CORNER_ANGLE: f64 = 2.62;
const CURB_RADIUS_M: f64 = 5.5;
const ALLEY_CURB_RADIUS_M: f64 = 2.0;
/// Of the nose between arms at a sharp angle.
const MIN_CURB_RADIUS_M: f64 = 0.75;
/// A curb is rounded no more than leaves this share of the sidewalk at the block's corner, which so stays sharp.
const MIN_CORNER_SIDEWALK_SHARE: f64 = 0.7;
/// A curb moves out by a metre over this length, to meet that of a wider arm.
const FLARE_PER_M: f64 = 4.0;
const MAX_FLARE_M: f64 = 14.0;
const FLARE_STEP_M: f64 = 2.0;
/// A car can turn in a circle of this radius.
const MIN_TURNING_RADIUS_M: f64 = 7.5;
/// A turning circle narrows to its street within so many radii.
const NECK_RADII: f64 = 1.9;

#[derive(Default)]
pub struct Corners {
    /// For each arm.
    pub mouths_m: Vec<f64>,
    pub paved: Vec<Shape>,
    pub walked: Vec<Shape>,
    pub radius_m: f64,
}

/// One curb of an arm, as seen from the node.
struct Curb<'a> {
    line: &'a Line,
    side: Side,
    half_width_m: f64,
    sidewalk_m: f64,
    is_alley: bool,
    max_reach_m: f64,
}

impl<'a> Curb<'a> {
    fn new((line, profile): &'a (Line, Profile), side: Side) -> Self {
        let sidewalk_m = profile.sidewalks_m[side as usize];
        Self {
            line,
            side,
            half_width_m: profile.width_m / 2.0,
            sidewalk_m,
            is_alley: profile.class == Class::Alley,
            max_reach_m: if profile.is_two_way() { MAX_TWO_WAY_REACH_M } else { MAX_REACH_M },
        }
    }

    /// The place so far beyond it.
    fn at(&self, station: f64, beyond_m: f64) -> DVec2 {
        self.line.beside(station, self.side.sign() * (self.half_width_m + beyond_m))
    }

    fn direction(&self) -> DVec2 {
        self.line.beside(SIGHT_M.min(self.line.length() / 2.0), 0.0) - self.line.beside(0.0, 0.0)
    }
}

pub fn of(node: &Node, network: &Network, obstacles: &Obstacles) -> Corners {
    let arm = |&arm: &crate::graph::Arm| {
        let profile = &network.roads[arm.link].profile;
        (network.outward(arm), if arm.end == 0 { profile.clone() } else { profile.reversed() })
    };
    let arms: Vec<(Line, Profile)> = node.arms.iter().map(arm).collect();
    match node.form {
        Form::Exit | Form::Joint => return Corners { mouths_m: vec![0.0; arms.len()], ..Corners::default() },
        Form::DeadEnd => return dead_end(&arms[0], |reach_m| obstacles.leave_room(node, reach_m)),
        Form::Junction | Form::Bend => {}
    }
    let mut corners = Corners { mouths_m: vec![MIN_MOUTH_M; arms.len()], ..Corners::default() };
    for first in 0..arms.len() {
        let second = (first + 1) % arms.len();
        let [first, second] = [outermost(&arms, first, Side::Left), outermost(&arms, second, Side::Right)];
        let curbs = [Curb::new(&arms[first], Side::Left), Curb::new(&arms[second], Side::Right)];
        let angle = plane::turn(curbs[0].direction(), curbs[1].direction()).rem_euclid(TAU);
        let wanted_m = node.curb_radius_m.unwrap_or_else(|| curb_radius_m(&curbs, angle));
        let radii_m = [wanted_m, wanted_m / 2.0, MIN_CURB_RADIUS_M.min(wanted_m)];
        let rounded =
            radii_m.into_iter().filter(|_| angle < MAX_CORNER_ANGLE).find_map(|radius_m| Fillet::new(&curbs, radius_m));
        let reaches_m = match rounded {
            Some(fillet) => {
                corners.paved.push(fillet.shape(&curbs, 0.0));
                let sidewalk_m = curbs[0].sidewalk_m.min(curbs[1].sidewalk_m);
                // Only a radius that the plan gives may be so large that the block's corner must follow it.
                corners.walked.extend(
                    (node.curb_radius_m.is_some() && sidewalk_m > 0.0).then(|| fillet.shape(&curbs, sidewalk_m)),
                );
                fillet.stations
            }
            // They are still side by side where one ends.
            None if angle < FRAC_PI_2 / 2.0 => curbs.each_ref().map(|curb| curb.line.length().min(MAX_REACH_M / 2.0)),
            None => {
                let (paved, reaches_m) = flare(&curbs, angle, [0.0; 2]);
                corners.paved.extend(paved);
                let sidewalks_m = curbs.each_ref().map(|curb| curb.sidewalk_m);
                if sidewalks_m != [0.0; 2] {
                    corners.walked.extend(flare(&curbs, angle, sidewalks_m).0);
                }
                reaches_m
            }
        };
        for (arm, reach_m) in [first, second].into_iter().zip(reaches_m) {
            corners.mouths_m[arm] = corners.mouths_m[arm].max(reach_m);
        }
    }
    corners
}

/// The arm whose curb bounds the junction on one side of an arm. A narrow one may start out inside a wide neighbour.
fn outermost(arms: &[(Line, Profile)], arm: usize, side: Side) -> usize {
    let behind = (arm + if side == Side::Left { arms.len() - 1 } else { 1 }) % arms.len();
    let [own, other] = [arm, behind].map(|arm| Curb::new(&arms[arm], side));
    let (station, left_m) = other.line.locate(own.at(SIGHT_M, 0.0));
    let is_inside =
        arms.len() > 2 && station > SIGHT_M / 2.0 && (0.0..other.half_width_m).contains(&(left_m * side.sign()));
    if is_inside { behind } else { arm }
}

fn curb_radius_m(curbs: &[Curb; 2], angle: f64) -> f64 {
    let usual_m = if curbs.iter().any(|curb| curb.is_alley) { ALLEY_CURB_RADIUS_M } else { CURB_RADIUS_M };
    let sharpness = (angle / FRAC_PI_2).min(1.0);
    let sine = libm::sin(angle / 2.0);
    let room_m = match curbs[0].sidewalk_m.min(curbs[1].sidewalk_m) {
        0.0 => f64::INFINITY,
        sidewalk_m => sidewalk_m * (1.0 - MIN_CORNER_SIDEWALK_SHARE * sine) / (1.0 - sine),
    };
    (usual_m * sharpness * sharpness).min(room_m).max(MIN_CURB_RADIUS_M)
}

/// An arc that touches two curbs.
struct Fillet {
    centre: DVec2,
    radius_m: f64,
    /// Where it touches each.
    stations: [f64; 2],
}

impl Fillet {
    fn new(curbs: &[Curb; 2], radius_m: f64) -> Option<Self> {
        let max_reach_m = curbs[0].max_reach_m.max(curbs[1].max_reach_m);
        let stations =
            curbs.each_ref().map(|curb| curb.line.stations_between(0.0, curb.line.length().min(max_reach_m)));
        let segment = |curb: usize, ends: &[f64; 2]| ends.map(|station| curbs[curb].at(station, radius_m));
        stations[0].array_windows().find_map(|first| {
            stations[1].array_windows().find_map(|second| {
                let [a, b] = [segment(0, first), segment(1, second)];
                let shares = plane::crossing(a, b).filter(|_| (a[1] - a[0]).perp_dot(b[1] - b[0]) > 0.0)?;
                let stations =
                    [(first, shares[0]), (second, shares[1])].map(|([from, to], share)| from + (to - from) * share);
                Some(Self { centre: a[0].lerp(a[1], shares[0]), radius_m, stations })
            })
        })
    }

    /// From the centre lines out to the arc, or to one so far beyond it.
    fn shape(&self, curbs: &[Curb; 2], beyond_m: f64) -> Shape {
        let beyond_m = beyond_m.min(self.radius_m);
        let [start, end] = [0, 1].map(|curb| curbs[curb].at(self.stations[curb], beyond_m));
        let mut ring = curbs[0].line.parallel(0.0, self.stations[0], 0.0);
        ring.extend(plane::arc(self.centre, start, plane::turn(start - self.centre, end - self.centre)));
        ring.extend(curbs[1].line.parallel(0.0, self.stations[1], 0.0).into_iter().rev());
        plane::union(&[vec![plane::simplified_ring(&ring, 1.0 / plane::UNITS_PER_M)]]).concat()
    }
}

/// Where there is no corner: widens the narrower arm to meet the other, and fills the wedge between their square ends.
fn flare(curbs: &[Curb; 2], angle: f64, beyond_m: [f64; 2]) -> (Vec<Shape>, [f64; 2]) {
    let widths_m = [0, 1].map(|curb| curbs[curb].half_width_m + beyond_m[curb]);
    let widest_m = widths_m[0].max(widths_m[1]);
    let reaches_m =
        [0, 1].map(|curb| ((widest_m - widths_m[curb]) * FLARE_PER_M).min(MAX_FLARE_M).min(curbs[curb].line.length()));
    let mut shapes = Vec::new();
    for curb in (0..2).filter(|&curb| reaches_m[curb] > 0.0) {
        let Curb { line, side, .. } = curbs[curb];
        let edge_m = |station: f64| {
            side.sign() * (widest_m + (widths_m[curb] - widest_m) * plane::smoothstep(station / reaches_m[curb]))
        };
        let stations: Vec<f64> = plane::steps(0.0, reaches_m[curb], FLARE_STEP_M).collect();
        shapes.push(line.strip(&stations, |station| [edge_m(station).max(0.0), edge_m(station).min(0.0)]));
    }
    let centre = curbs[0].line.beside(0.0, 0.0);
    let [start, end] = curbs.each_ref().map(|curb| curb.line.tangent(0.0).perp() * curb.side.sign() * widest_m);
    let sweep = plane::turn(start, end);
    // A wedge of nearly half a turn may be measured from the wrong side.
    let sweep = if sweep < 0.0 && angle > PI + FRAC_PI_2 { sweep + TAU } else { sweep };
    if sweep > 0.0 {
        shapes.push(vec![[centre].into_iter().chain(plane::arc(centre, centre + start, sweep)).collect()]);
    }
    (shapes, reaches_m)
}

/// A street that runs both ways ends in a turning circle, if it has the length and the room.
fn dead_end((line, profile): &(Line, Profile), has_room: impl Fn(f64) -> bool) -> Corners {
    let radius_m = MIN_TURNING_RADIUS_M.max(profile.width_m / 2.0 + MIN_CURB_RADIUS_M);
    let mouth_m = NECK_RADII * radius_m;
    let sidewalk_m = profile.sidewalks_m[0].max(profile.sidewalks_m[1]);
    let has_circle = profile.is_two_way() && profile.class > Class::Alley && line.length() > 2.0 * mouth_m;
    if !has_circle || !has_room(radius_m + sidewalk_m) {
        // The sidewalk goes round the end.
        let edges_m = [profile.width_m / 2.0 + profile.sidewalks_m[0], -profile.width_m / 2.0 - profile.sidewalks_m[1]];
        let walked = vec![line.strip(&[-sidewalk_m, 0.0], |_| edges_m)];
        return Corners { mouths_m: vec![0.0], walked, ..Corners::default() };
    }
    let bulb = |beyond_m: f64| {
        let neck = Side::BOTH.map(|side| line.beside(mouth_m, side.sign() * (profile.width_m / 2.0 + beyond_m)));
        vec![vec![plane::convex_hull(
            [plane::circle(line.beside(0.0, 0.0), radius_m + beyond_m), neck.to_vec()].concat(),
        )]]
    };
    Corners {
        mouths_m: vec![mouth_m],
        paved: bulb(0.0),
        walked: if sidewalk_m > 0.0 { bulb(sidewalk_m) } else { Vec::new() },
        radius_m,
    }
}
