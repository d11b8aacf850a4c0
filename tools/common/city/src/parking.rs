//! Places for cars along the curbs.

use glam::DVec2;

use crate::{FaceIndex, Layout, Profile, Road, Side};

/// Of a place.
pub const LENGTH_M: f64 = 6.0;
/// Nobody parks nearer to a crossing or a stop line, so that drivers and walkers see each other.
const SIGHT_M: f64 = 5.0;

/// Room for one car.
pub struct Place<'a> {
    /// Made from its road's.
    pub id: String,
    /// The road that it is on.
    pub road: &'a Road,
    /// The lane that it is reached from.
    pub lane: i8,
    /// Its back, its middle and its front.
    pub along: [DVec2; 3],
}

/// Those of every road.
pub fn places<'a>(layout: &'a Layout, faces: &FaceIndex) -> Vec<Place<'a>> {
    let crossings = layout.crossings_by_road();
    let beside = |road: &'a Road, side: Side| {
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
            let is_own =
                |place| faces.find(place, road.profile.level).is_some_and(|face| layout.faces[face].id == road.id);
            (!is_in_sight && along.into_iter().all(is_own)).then(|| Place {
                id: format!("{}/{}-{number}", road.id, side.name()),
                road,
                lane,
                along,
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
