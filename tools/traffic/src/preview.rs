//! The map, with the lanes and walkways on it.

use anyhow::Result;
use bakehouse_city::map::Map;
use bakehouse_city::{on_map, plane};
use glam::{DVec2, DVec3};

use crate::BakedTraffic;
use crate::report;

const LANE: [u8; 3] = [90, 200, 255];
const TURN: [u8; 3] = [150, 235, 140];
const CUT_OFF: [u8; 3] = [255, 150, 60];
const WALKWAY: [u8; 3] = [190, 60, 170];
const PARKING: [u8; 3] = [60, 90, 220];
const SIGNAL: [u8; 3] = [255, 220, 40];
const LINE_WIDTH_M: f64 = 0.25;
const SIGNAL_RADIUS_M: f64 = 1.5;

pub fn draw(traffic: &BakedTraffic) -> Result<Vec<u8>> {
    let layout = traffic.city.layout;
    let mut map = Map::of(layout);
    let places = |points: &[DVec3]| points.iter().map(|point| point.truncate()).collect::<Vec<DVec2>>();
    traffic.walkways.iter().for_each(|walkway| map.stroke(&places(&walkway.points), LINE_WIDTH_M, WALKWAY));
    for place in &traffic.parking {
        let [middle, forward] = [place.at, place.forward].map(|point| on_map(point.into()));
        map.stroke(&[middle - forward * 2.2, middle + forward * 2.2], 1.8, PARKING);
    }
    for (lane, is_connected) in traffic.lanes.iter().zip(report::connected_lanes(&traffic.lanes)) {
        let colour = if !is_connected {
            CUT_OFF
        } else if lane.turn.is_some() {
            TURN
        } else {
            LANE
        };
        let places = places(&lane.points);
        map.stroke(&places, LINE_WIDTH_M, colour);
        if let (None, [.., before, last]) = (lane.turn, &places[..]) {
            let direction = (last - before).normalize_or_zero();
            map.arrow(last - direction * 1.5, direction, colour);
        }
    }
    for (junction, _) in
        layout.junctions.iter().zip(&traffic.junctions).filter(|(_, traffic)| !traffic.phases.is_empty())
    {
        map.fill_ring(&plane::circle(junction.at, SIGNAL_RADIUS_M), SIGNAL);
    }
    let key = [
        ("lane", LANE),
        ("turn", TURN),
        ("no way there or back", CUT_OFF),
        ("walkway", WALKWAY),
        ("parking", PARKING),
        ("signals", SIGNAL),
    ];
    map.png(&key, &traffic.problems)
}
