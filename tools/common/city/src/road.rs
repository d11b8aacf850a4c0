//! A street from one junction to the next, and its cross-section.

use serde::{Deserialize, Serialize};

use crate::geojson::Properties;
use crate::plane::{self, Shape};
use crate::{Line, Seam};

/// A taper's curb has a point at least this often.
const TAPER_STEP_M: f64 = 2.5;

/// A side of a road, as seen along it.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// Index 0 of a pair.
    Left,
    /// Index 1 of a pair.
    #[default]
    Right,
}

impl Side {
    /// In the order of a pair.
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// 1 for the left, and -1 for the right.
    pub fn sign(self) -> f64 {
        if self == Self::Left { 1.0 } else { -1.0 }
    }

    /// The side that a distance to the left is on.
    pub fn of(left_m: f64) -> Self {
        if left_m > 0.0 { Self::Left } else { Self::Right }
    }

    /// As files spell it.
    pub fn name(self) -> &'static str {
        if self == Self::Left { "left" } else { "right" }
    }
}

/// A street's rank, from the least.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "but for alleys, these are OpenStreetMap's values of `highway`")]
pub enum Class {
    Alley,
    LivingStreet,
    #[default]
    Residential,
    Unclassified,
    Tertiary,
    Secondary,
    Primary,
    Trunk,
    Motorway,
}

/// What a street is like. Pairs are left, then right.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Profile {
    /// Its rank.
    pub class: Class,
    /// From curb to curb.
    #[serde(rename = "width")]
    pub width_m: f64,
    /// Lanes that run along the centre line.
    pub lanes_forward: u8,
    /// Lanes that run against it.
    pub lanes_backward: u8,
    /// Whether cars park along each curb.
    pub parking: [bool; 2],
    /// Zero where there is none.
    #[serde(rename = "sidewalks")]
    pub sidewalks_m: [f64; 2],
    /// The curb's height.
    #[serde(rename = "curb")]
    pub curb_m: f64,
    /// The limit.
    #[serde(rename = "speed")]
    pub speed_km_h: f64,
    /// Above zero for a bridge, and below for a tunnel.
    pub level: i32,
    /// Whether it is part of a roundabout's ring.
    pub roundabout: bool,
}

impl Profile {
    /// The width of a row of parked cars.
    pub const PARKING_WIDTH_M: f64 = 2.2;
    /// A car is 1.8 m wide.
    pub const MIN_LANE_WIDTH_M: f64 = 2.0;
    /// What lanes of this width leave over is shoulder.
    pub const MAX_LANE_WIDTH_M: f64 = 4.5;

    /// The lanes of both directions.
    pub fn lane_count(&self) -> u8 {
        self.lanes_forward + self.lanes_backward
    }

    /// Whether traffic runs both ways.
    pub fn is_two_way(&self) -> bool {
        self.lanes_forward > 0 && self.lanes_backward > 0
    }

    /// The width that parked cars take on each side.
    pub fn parking_m(&self) -> [f64; 2] {
        self.parking.map(|is_parked| if is_parked { Self::PARKING_WIDTH_M } else { 0.0 })
    }

    /// The width of each lane.
    pub fn lane_width_m(&self) -> f64 {
        let [left_m, right_m] = self.parking_m();
        ((self.width_m - left_m - right_m) / f64::from(self.lane_count())).min(Self::MAX_LANE_WIDTH_M)
    }

    /// How far to the left of the centre line the border is that has so many forward lanes between it and the border
    /// of the two directions; negative numbers count backward lanes.
    pub fn border_m(&self, lanes: f64, drive_on: Side) -> f64 {
        let [left_m, right_m] = self.parking_m();
        let from_middle = lanes + (f64::from(self.lanes_backward) - f64::from(self.lanes_forward)) / 2.0;
        (right_m - left_m) / 2.0 + drive_on.sign() * from_middle * self.lane_width_m()
    }

    /// How far to the left a lane's middle is. Forward lanes count from 1 and backward ones from -1, toward the curb.
    pub fn lane_m(&self, lane: i8, drive_on: Side) -> f64 {
        self.border_m(f64::from(lane) - f64::from(lane.signum()) / 2.0, drive_on)
    }

    /// The number of each lane, from the backward curb to the forward one.
    pub fn lanes(&self) -> impl Iterator<Item = i8> + use<> {
        (-(self.lanes_backward as i8)..=self.lanes_forward as i8).filter(|&lane| lane != 0)
    }

    /// The same street from its other end.
    pub fn reversed(&self) -> Self {
        Self {
            lanes_forward: self.lanes_backward,
            lanes_backward: self.lanes_forward,
            parking: [self.parking[1], self.parking[0]],
            sidewalks_m: [self.sidewalks_m[1], self.sidewalks_m[0]],
            ..self.clone()
        }
    }

    /// From the centre line to the back of its wider sidewalk.
    pub fn reach_m(&self) -> f64 {
        self.width_m / 2.0 + self.sidewalks_m[0].max(self.sidewalks_m[1])
    }
}

/// How a road ends. Distances are from that end of its centre line.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct End {
    /// The id of the junction.
    pub junction: String,
    /// To where the junction's ground gives way to the road's.
    #[serde(rename = "mouth")]
    pub mouth_m: f64,
    /// To where its lanes give way to turns.
    #[serde(rename = "stop")]
    pub stop_m: f64,
    /// The length over which it narrows, to meet a narrower road.
    #[serde(rename = "taper")]
    pub taper_m: f64,
    /// Its width at the very end.
    #[serde(rename = "width")]
    pub width_m: f64,
    /// Its rise to the left for each metre, with which it leans into a junction on a hillside.
    pub tilt: f64,
}

/// A street between two junctions.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Road {
    /// Made from the ids of its street and of one that it starts at.
    pub id: String,
    /// The ids of the plan's streets that it is made of, in order.
    pub streets: Vec<String>,
    /// Its centre line, from the middle of one junction to that of the next. Heights are those of the gutters.
    #[serde(skip)]
    pub line: Line,
    /// Its cross-section.
    #[serde(flatten)]
    pub profile: Profile,
    /// Its start and its end.
    pub ends: [End; 2],
    /// Whether it lies wholly inside a junction, and so has no ground or lanes of its own.
    pub inner: bool,
    /// The name of its district.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub district: Option<String>,
    /// The plan's other properties, `name` and `style` among them.
    #[serde(flatten)]
    pub properties: Properties,
}

impl Road {
    /// The station that lies so far from one of its ends.
    pub fn station(&self, end: usize, distance_m: f64) -> f64 {
        if end == 0 { distance_m } else { self.line.length() - distance_m }
    }

    /// The stations between which its own ground lies.
    pub fn mouths(&self) -> [f64; 2] {
        [0, 1].map(|end| self.station(end, self.ends[end].mouth_m))
    }

    /// The stations between which its lanes run.
    pub fn stops(&self) -> [f64; 2] {
        [0, 1].map(|end| self.station(end, self.ends[end].stop_m))
    }

    /// From the centre line to either curb.
    pub fn half_width_m(&self, station: f64) -> f64 {
        let narrowed = |end: usize| {
            let End { taper_m, width_m, .. } = self.ends[end];
            let share = if taper_m > 0.0 { plane::smoothstep(self.station(end, station) / taper_m) } else { 1.0 };
            (self.profile.width_m - width_m) * (1.0 - share)
        };
        (self.profile.width_m - narrowed(0) - narrowed(1)) / 2.0
    }

    /// The stations at which its curbs have points, from one to a later one.
    pub fn curb_stations(&self, from: f64, to: f64) -> Vec<f64> {
        let mut stations = self.line.stations_between(from, to);
        for end in (0..2).filter(|&end| self.ends[end].taper_m > 0.0) {
            let along = plane::steps(0.0, self.ends[end].taper_m, TAPER_STEP_M).map(|at| self.station(end, at));
            stations.extend(along.filter(|&station| station > from && station < to));
        }
        stations.sort_by(f64::total_cmp);
        stations.dedup();
        stations
    }

    /// Its ground between two stations, and so much beyond the left and the right curb.
    pub fn strip(&self, from: f64, to: f64, [left_m, right_m]: [f64; 2]) -> Shape {
        let edges_m = |station| [self.half_width_m(station) + left_m, -self.half_width_m(station) - right_m];
        self.line.strip(&self.curb_stations(from, to), edges_m)
    }

    /// The line across its mouth at one end.
    pub(crate) fn seam(&self, end: usize, other_level: i32) -> Seam {
        let station = self.mouths()[end];
        Seam {
            centre: self.line.beside(station, 0.0),
            onward: self.line.tangent(station) * if end == 0 { 1.0 } else { -1.0 },
            reach_m: self.profile.reach_m(),
            levels: [other_level, self.profile.level],
            height_m: self.line.at(station).z,
        }
    }

    /// A property that is a text.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.properties.get(key)?.as_str()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lanes_lie_on_the_side_that_traffic_keeps_to_and_clear_of_parked_cars() {
        let profile = Profile {
            width_m: 11.2,
            lanes_forward: 2,
            lanes_backward: 1,
            parking: [false, true],
            ..Profile::default()
        };
        let middles = |side| profile.lanes().map(|lane| crate::rounded(profile.lane_m(lane, side))).collect::<Vec<_>>();
        assert_eq!(middles(Side::Right), [4.1, 1.1, -1.9]);
        assert_eq!(middles(Side::Left), [-1.9, 1.1, 4.1]);
    }
}
