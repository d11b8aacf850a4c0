//! Places for cars along the curbs, as the traffic file has them.

use bakehouse_city::{LaneId, Profile, parking};
use serde::Serialize;

use crate::{City, lanes, world_point};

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

pub fn places(city: &City) -> Vec<Place> {
    let describe = |place: parking::Place| {
        let level = place.road.profile.level;
        let [back, middle, front] = place.along.map(|at| city.on_road(at, level));
        place.along.iter().all(|&at| !city.is_hole(at, &[level])).then(|| Place {
            id: place.id,
            at: world_point(middle),
            forward: world_point((front - back).normalize_or_zero()),
            length_m: parking::LENGTH_M,
            width_m: Profile::PARKING_WIDTH_M,
            lane: lanes::name(&LaneId(place.road.id.clone(), place.lane)),
        })
    };
    parking::places(city.layout, &city.faces).into_iter().filter_map(describe).collect()
}
