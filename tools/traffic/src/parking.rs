//! Places for cars along the curbs.

use bakehouse_city::{Crossing, LaneId, Profile, Road, Side};
use foldhash::HashMap;
use serde::Serialize;

use crate::{City, lanes, world_point};

const LENGTH_M: f64 = 6.0;
/// Nobody parks nearer to a crossing or a stop line, so that drivers and walkers see each other.
const SIGHT_M: f64 = 5.0;

#[derive(Serialize)]
pub struct Place {
    id: String,
    /// Its middle, and the way that a car faces, in the world.
    pub at: [f64; 3],
    pub forward: [f64; 3],
    #[serde(rename = "length")]
    length_m: f64,
    #[serde(rename = "width")]
    width_m: f64,
    /// The lane that it is reached from.
    lane: String,
}

pub fn places(city: &City, crossings: &HashMap<&str, Vec<&Crossing>>) -> Vec<Place> {
    let layout = city.layout;
    let beside = |road: &Road, side: Side| {
        let [start, end] = road.stops();
        let count = ((end - start - 2.0 * SIGHT_M) / LENGTH_M).floor().max(0.0);
        let aside_m = |lane: &i8| side.sign() * road.profile.lane_m(*lane, layout.drive_on);
        let lane = road.profile.lanes().max_by(|a, b| aside_m(a).total_cmp(&aside_m(b))).unwrap_or(1);
        let left_m = side.sign() * (road.profile.width_m - Profile::PARKING_WIDTH_M) / 2.0;
        let place = |number: usize| {
            let station = start.midpoint(end) + (number as f64 - (count - 1.0) / 2.0) * LENGTH_M;
            let mut crossings = crossings.get(road.id.as_str()).into_iter().flatten();
            let is_in_sight = crossings
                .any(|crossing| (crossing.station - station).abs() < (crossing.width_m + LENGTH_M) / 2.0 + SIGHT_M);
            let along = [-0.5, 0.0, 0.5]
                .map(|share| road.line.beside(station + share * LENGTH_M * f64::from(lane.signum()), left_m));
            let is_own = |place| {
                city.faces.find(place, road.profile.level).is_some_and(|face| layout.faces[face].id == road.id)
                    && !city.is_hole(place, &[road.profile.level])
            };
            let [back, middle, front] = along.map(|place| city.on_road(place, road.profile.level));
            (!is_in_sight && along.into_iter().all(is_own)).then(|| Place {
                id: format!("{}/{}-{number}", road.id, side.name()),
                at: world_point(middle),
                forward: world_point((front - back).normalize_or_zero()),
                length_m: LENGTH_M,
                width_m: Profile::PARKING_WIDTH_M,
                lane: lanes::name(&LaneId(road.id.clone(), lane)),
            })
        };
        (0..count as usize).filter_map(place).collect::<Vec<_>>()
    };
    let sides = layout.outer_roads().flat_map(|road| Side::BOTH.map(|side| (road, side)));
    sides
        .filter(|(road, side)| road.profile.parking[*side as usize])
        .flat_map(|(road, side)| beside(road, side))
        .collect()
}
