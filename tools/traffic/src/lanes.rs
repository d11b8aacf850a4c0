//! Lanes along roads, and the turns between them.

use bakehouse_city::geojson::Properties;
use bakehouse_city::plane;
use bakehouse_city::{Direction, LaneId, Layout, Problem, Road, Side, rounded};
use foldhash::HashMap;
use glam::{DVec2, DVec3};
use rayon::prelude::*;
use serde::Serialize;

use crate::City;
use crate::curve::Pose;
use crate::junctions::JunctionTraffic;

pub const HALF_CAR_M: f64 = 0.9;
/// Heights along a lane are tried this often, and kept within the tolerance.
pub const HEIGHT_STEP_M: f64 = 4.0;
const TOLERANCE_M: f64 = 0.015;
/// A car is tried this often along a lane, and the lane is flagged if it leaves the road for longer than the next.
const CHECK_STEP_M: f64 = 1.0;
const MAX_QUIET_OFF_ROAD_M: f64 = 1.0;

#[derive(Default, Serialize)]
pub struct Lane {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub road: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub junction: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn: Option<Direction>,
    #[serde(rename = "width")]
    pub width_m: f64,
    #[serde(rename = "speed")]
    pub speed_km_h: f64,
    #[serde(serialize_with = "crate::world_points")]
    pub points: Vec<DVec3>,
    pub next: Vec<String>,
    /// The lanes beside it that run its way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub right: Option<String>,
    /// The turns that cross or join it, and those of them that it waits for when no signal decides.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conflicts: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub yields_to: Vec<String>,
    #[serde(skip_serializing_if = "Properties::is_empty")]
    pub properties: Properties,
    #[serde(skip)]
    pub levels: Vec<i32>,
}

pub fn name(LaneId(road, lane): &LaneId) -> String {
    format!("{road}/{}{}", if *lane > 0 { "f" } else { "b" }, lane.abs())
}

/// Where a lane is at a station of its road.
pub fn pose(road: &Road, lane: i8, station: f64, drive_on: Side) -> Pose {
    let tangent = road.line.tangent(station);
    Pose {
        at: road.line.beside(station, 0.0) + tangent.perp() * road.profile.lane_m(lane, drive_on),
        direction: tangent * f64::from(lane.signum()),
    }
}

/// A line on the ground, with the points that its heights need. They are tried every `step_m`.
pub fn draped(places: &[DVec2], step_m: f64, height: impl Fn(DVec2) -> DVec3) -> Vec<DVec3> {
    let between = |&[from, to]: &[DVec2; 2]| plane::points_along([from, to], step_m).skip(1);
    let points: Vec<DVec3> =
        [places[0]].into_iter().chain(places.array_windows().flat_map(between)).map(height).collect();
    let error = |first: usize, between: usize, last: usize| {
        let share =
            plane::nearest_share([points[first].truncate(), points[last].truncate()], points[between].truncate());
        points[first].lerp(points[last], share).distance(points[between]) / TOLERANCE_M
    };
    plane::essential(points.len(), error).into_iter().map(|index| points[index]).collect()
}

fn along(city: &City, road: &Road, lane: i8) -> Lane {
    let drive_on = city.layout.drive_on;
    let [start, end] = road.stops();
    let mut poses: Vec<Pose> =
        road.line.stations_between(start, end).into_iter().map(|station| pose(road, lane, station, drive_on)).collect();
    if lane < 0 {
        poses.reverse();
    }
    // Inside a bend that is tighter than the road is wide, a parallel runs backward for a while.
    let mut places = vec![poses[0].at];
    for pose in &poses[1..poses.len() - 1] {
        places.extend(((pose.at - places[places.len() - 1]).dot(pose.direction) > 0.0).then_some(pose.at));
    }
    places.push(poses[poses.len() - 1].at);

    let beside = |side: Side| {
        let other = lane + if side == drive_on { lane.signum() } else { -lane.signum() };
        road.profile.lanes().any(|known| known == other).then(|| name(&LaneId(road.id.clone(), other)))
    };
    Lane {
        id: name(&LaneId(road.id.clone(), lane)),
        road: Some(road.id.clone()),
        width_m: rounded(road.profile.lane_width_m()),
        speed_km_h: road.profile.speed_km_h,
        points: draped(&places, HEIGHT_STEP_M, |place| city.on_road(place, road.profile.level)),
        left: beside(Side::Left),
        right: beside(Side::Right),
        properties: road.properties.clone(),
        levels: vec![road.profile.level],
        ..Lane::default()
    }
}

pub fn all(city: &City, junctions: &[JunctionTraffic]) -> Vec<Lane> {
    let layout: &Layout = city.layout;
    let roads = layout.roads.par_iter().filter(|road| !road.inner);
    let mut lanes: Vec<Lane> =
        roads.flat_map_iter(|road| road.profile.lanes().map(move |lane| along(city, road, lane))).collect();
    let numbers: HashMap<String, usize> = lanes.iter().map(|lane| lane.id.clone()).zip(0..).collect();
    for (junction, traffic) in layout.junctions.iter().zip(junctions) {
        let names = |others: &[usize]| others.iter().map(|&other| traffic.turns[other].id.clone()).collect();
        for (turn, path) in junction.turns.iter().zip(&traffic.turns) {
            let [from, to] = [&turn.from, &turn.to].map(|lane| numbers[&name(lane)]);
            let mut points = path.points.clone();
            let last = points.len() - 1;
            points[0] = lanes[from].points[lanes[from].points.len() - 1];
            points[last] = lanes[to].points[0];
            lanes[from].next.push(path.id.clone());
            lanes.push(Lane {
                id: path.id.clone(),
                junction: Some(junction.id.clone()),
                turn: Some(turn.direction),
                width_m: lanes[from].width_m.min(lanes[to].width_m),
                speed_km_h: path.speed_km_h,
                points,
                next: vec![lanes[to].id.clone()],
                conflicts: names(&path.conflicts),
                yields_to: names(&path.yields_to),
                levels: path.levels.clone(),
                ..Lane::default()
            });
        }
    }
    lanes
}

impl Lane {
    pub fn length_m(&self) -> f64 {
        self.points.array_windows().map(|[a, b]| a.distance(*b)).sum()
    }

    /// The places where a side of a car on it is off the road, each with the length that it stands for.
    pub fn off_road(&self, city: &City) -> Vec<(DVec2, f64)> {
        let mut found = Vec::new();
        for [from, to] in self.points.array_windows().map(|ends| ends.map(DVec3::truncate)) {
            let aside = (to - from).normalize_or_zero().perp() * HALF_CAR_M;
            let count = (from.distance(to) / CHECK_STEP_M).ceil();
            let places = (0..count as usize).map(|step| from.lerp(to, (step as f64 + 0.5) / count));
            let is_off = |&place: &DVec2| {
                [place + aside, place, place - aside]
                    .iter()
                    .any(|&wheel| !city.is_paved(wheel, &self.levels) || city.is_hole(wheel, &self.levels))
            };
            found.extend(places.filter(is_off).map(|place| (place, from.distance(to) / count)));
        }
        found
    }

    pub fn problem(&self, city: &City) -> Option<Problem> {
        let off_road = self.off_road(city);
        let length_m: f64 = off_road.iter().map(|(_, length_m)| length_m).sum();
        let message = || {
            format!(
                "a car on it leaves the road for {length_m:.0} m; widen the street, or move it clear of \
                 holes and the boundary"
            )
        };
        (length_m > MAX_QUIET_OFF_ROAD_M).then(|| Problem::new(&self.id, off_road[off_road.len() / 2].0, message()))
    }
}
