//! Rounds a path's corners for a turning radius.
//!
//! A shortest path touches the boundary at each corner, so an arc cannot cut the corner: it must swing wide. Each run of
//! corners gets a circle that holds them all, and the path follows the circles and their common tangents. Every piece
//! is walked on the mesh, and the circles at a piece that leaves it are halved.

use std::f64::consts::{FRAC_PI_2, TAU};
use std::ops::Range;

use glam::DVec2;

use crate::filter::Ground;
use crate::nearest::Location;
use crate::path::{Stop, Via};
use crate::scratch::{Full, push};
use crate::{Scratch, Waypoint};

/// An arc has a point for each such angle.
const ARC_STEP_RADIANS: f64 = TAU / 36.0;
/// A circle passes its corners at this many lattice units, for the rounding of its points, and a little more for chords.
const CLEARANCE_UNITS: f64 = 2.0;
/// A corner stays sharp if its circle must be smaller than this share of the radius that was asked for.
const MIN_RADIUS_SHARE: f64 = 0.1;

#[derive(Clone, Debug)]
pub struct Circle {
    /// The stops that it replaces.
    stops: Range<usize>,
    centre: DVec2,
    /// Positive for a turn to the left, and zero for a stop that is kept.
    radius: f64,
}

enum Failure {
    Full,
    /// These stops need smaller circles.
    NoRoom(Range<usize>),
}

impl From<Full> for Failure {
    fn from(_: Full) -> Self {
        Self::Full
    }
}

/// Turns the scratch's stops into its points. The radius is in lattice units.
pub fn round_corners(ground: Ground, radius: f64, scratch: &mut Scratch) -> Result<(), Full> {
    let Scratch { stops, radii, circles, points, .. } = scratch;
    radii.clear();
    radii.extend(stops.iter().map(|stop| if matches!(stop.via, Via::Corner(_)) { radius } else { 0.0 }));
    loop {
        fit_circles(stops, radii, circles);
        points.clear();
        match follow_circles(ground, stops, circles, points) {
            Ok(()) => return Ok(()),
            Err(Failure::Full) => return Err(Full),
            Err(Failure::NoRoom(range)) => {
                let largest = radii[range.clone()].iter().copied().fold(0.0, f64::max);
                let smaller = if largest / 2.0 > radius * MIN_RADIUS_SHARE { largest / 2.0 } else { 0.0 };
                radii[range].iter_mut().for_each(|radius| *radius = radius.min(smaller));
            }
        }
    }
}

fn fit_circles(stops: &[Stop], radii: &[f64], circles: &mut Vec<Circle>) {
    circles.clear();
    for (index, stop) in stops.iter().enumerate() {
        let kept = Circle { stops: index..index + 1, centre: stop.location.point, radius: 0.0 };
        let mut circle = fit_circle(stops, radii, index..index + 1).unwrap_or(kept);
        // Two circles whose centres have passed each other would make a loop, so one takes their place.
        while let Some(last) = circles.last() {
            let onward = stops[circle.stops.start].location.point - stops[last.stops.end - 1].location.point;
            let is_loop = last.radius * circle.radius > 0.0 && (circle.centre - last.centre).dot(onward) <= 0.0;
            let Some(both) = is_loop.then(|| fit_circle(stops, radii, last.stops.start..index + 1)).flatten() else {
                break;
            };
            circles.pop();
            circle = both;
        }
        circles.push(circle);
    }
}

/// The circle that holds some corners and lies as far toward the inside of their bend as it can.
fn fit_circle(stops: &[Stop], radii: &[f64], range: Range<usize>) -> Option<Circle> {
    let radius = radii[range.clone()].iter().copied().reduce(f64::min).filter(|&radius| radius > 0.0)?;
    let point = |index: usize| stops[index].location.point;
    let heading = |from: usize| (point(from + 1) - point(from)).normalize_or_zero();
    let inward = (heading(range.end - 1) - heading(range.start - 1)).try_normalize()?;
    let middle = point(range.start).midpoint(point(range.end - 1));
    let inner = radius * libm::cos(ARC_STEP_RADIANS / 2.0) - CLEARANCE_UNITS;
    let mut depth = f64::INFINITY;
    for offset in range.clone().map(|index| point(index) - middle) {
        let aside = inward.perp_dot(offset).abs();
        if aside >= inner {
            return None;
        }
        depth = depth.min(inward.dot(offset) + (inner * inner - aside * aside).sqrt());
    }
    let radius = radius.copysign(heading(range.start - 1).perp_dot(heading(range.start)));
    Some(Circle { stops: range, centre: middle + inward * depth, radius })
}

/// The unit direction of the tangent that leaves one circle for the next.
fn tangent(from: &Circle, to: &Circle) -> Option<DVec2> {
    let between = to.centre - from.centre;
    let offset = to.radius - from.radius;
    let length_squared = between.length_squared() - offset * offset;
    (length_squared > 0.0)
        .then(|| (between * length_squared.sqrt() - between.perp() * offset) / between.length_squared())
}

/// From one direction round to another, to the left or the right: from zero to a whole turn.
fn angle_between(from: DVec2, to: DVec2, sense: f64) -> f64 {
    libm::atan2(from.perp_dot(to) * sense, from.dot(to)).rem_euclid(TAU)
}

fn follow_circles(
    ground: Ground,
    stops: &[Stop],
    circles: &[Circle],
    points: &mut Vec<Waypoint>,
) -> Result<(), Failure> {
    let mut at = stops[0].location;
    push(points, ground.mesh.waypoint(stops[0]))?;
    for (index, circle) in circles.iter().enumerate().skip(1) {
        let before = &circles[index - 1];
        let no_room_before = || Failure::NoRoom(before.stops.start..circle.stops.end);
        if circle.radius == 0.0 {
            let stop = stops[circle.stops.start];
            if before.radius != 0.0 {
                ground.walk_cost(at, stop.location).ok_or_else(no_room_before)?;
            }
            at = stop.location;
            push(points, ground.mesh.waypoint(stop))?;
            continue;
        }

        let after = &circles[index + 1];
        let arriving = tangent(before, circle).ok_or_else(no_room_before)?;
        let leaving = tangent(circle, after).ok_or(Failure::NoRoom(circle.stops.start..after.stops.end))?;
        let sense = circle.radius.signum();
        let sweep = angle_between(arriving, leaving, sense);
        let leg = |to: usize| stops[to].location.point - stops[to - 1].location.point;
        let bend: f64 = circle.stops.clone().map(|stop| angle_between(leg(stop), leg(stop + 1), sense)).sum();
        // A neighbour that swings wide can leave this circle aside, which would then be a whole loop. It is passed by.
        let is_passed = sweep > bend + FRAC_PI_2;
        let steps = if is_passed { 0.0 } else { (sweep / ARC_STEP_RADIANS).ceil() };
        for step in 0..=steps as u32 {
            let (sine, cosine) = libm::sincos(sense * sweep * f64::from(step) / steps.max(1.0));
            let heading = DVec2::new(cosine, sine).rotate(arriving);
            let no_room = || if step == 0 { no_room_before() } else { Failure::NoRoom(circle.stops.clone()) };
            at = step_to(ground, at, (circle.centre - heading.perp() * circle.radius).round()).ok_or_else(no_room)?;
            push(points, ground.mesh.waypoint(Stop { location: at, via: Via::End }))?;
        }
    }
    Ok(())
}

fn step_to(ground: Ground, from: Location, to: DVec2) -> Option<Location> {
    ground.walk(from, to).filter(|walk| walk.wall.is_none()).map(|walk| ground.mesh.settle(walk.last, to))
}
