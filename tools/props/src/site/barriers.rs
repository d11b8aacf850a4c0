//! Ground that no prop may take, whatever the rules say.

use bakehouse_city::plane::{self, Ring};
use bakehouse_city::{AreaKind, Effect, FaceIndex, Layout, Road, walking};
use glam::DVec2;

use super::buildings::Buildings;
use crate::legality::Obstacle;
use crate::occupancy::Occupancy;

/// Open ground round a crossing. The rest makes up for rounding.
const CROSSING_MARGIN_M: f64 = 1.005;
/// From a lane's middle; a car is 1.8 m wide.
const LANE_MARGIN_M: f64 = 1.0;
/// Open ground before a door, a gate, or the mouth of an alley.
const DOORSTEP_M: f64 = 1.5;
/// From the line that walkers follow.
const WALKER_RADIUS_M: f64 = 0.3;

/// Each with its level.
pub type Barriers = Occupancy<(Obstacle, i32)>;

fn doorstep([from, to]: [DVec2; 2]) -> Ring {
    let out = plane::outward([from, to]) * DOORSTEP_M;
    vec![from, from + out, to + out, to]
}

fn add_line(barriers: &mut Barriers, points: &[DVec2], margin_m: f64, value: (Obstacle, i32)) {
    points.array_windows().for_each(|&segment| barriers.add_segment(segment, margin_m, value));
}

fn add_lanes(barriers: &mut Barriers, layout: &Layout, road: &Road) {
    let [from, to] = road.mouths();
    for lane in road.profile.lanes().filter(|_| from < to) {
        let share = road.profile.lane_m(lane, layout.drive_on) / road.profile.width_m * 2.0;
        let stations = road.curb_stations(from, to).into_iter();
        let points: Vec<DVec2> =
            stations.map(|station| road.line.beside(station, share * road.half_width_m(station))).collect();
        add_line(barriers, &points, LANE_MARGIN_M, (Obstacle::Lane, road.profile.level));
    }
}

fn add_buildings(barriers: &mut Barriers, buildings: &Buildings) {
    for building in &buildings.list {
        for door in &building.record.doors {
            barriers.add(doorstep(door.map(|end| end.0)), 0.0, (Obstacle::Door, 0));
        }
    }
    for (_, alley, _) in &buildings.alleys {
        let [first, second] = alley.line.map(|end| end.0);
        for [mouth, other] in [[first, second], [second, first]] {
            let aside = (other - mouth).normalize_or_zero().perp() * alley.width / 2.0;
            barriers.add(doorstep([mouth + aside, mouth - aside]), 0.0, (Obstacle::Door, 0));
        }
    }
    buildings.projections.iter().for_each(|outline| barriers.add(outline.clone(), 0.0, (Obstacle::Building, 0)));
}

pub fn all(layout: &Layout, faces: &FaceIndex, buildings: &Buildings) -> Barriers {
    let mut barriers = Barriers::default();
    for crossing in &layout.crossings {
        let corners = crossing.shapes(layout.road(&crossing.road)).concat().concat();
        if !corners.is_empty() {
            barriers.add(plane::convex_hull(corners), CROSSING_MARGIN_M, (Obstacle::Crossing, crossing.level));
        }
    }
    layout.outer_roads().for_each(|road| add_lanes(&mut barriers, layout, road));
    for path in &layout.paths {
        add_line(&mut barriers, &path.line.places().collect::<Vec<_>>(), path.width_m / 2.0, (Obstacle::Path, 0));
    }
    for level in layout.levels() {
        for line in walking::sidewalks(layout, faces, level) {
            add_line(
                &mut barriers,
                &line.places().collect::<Vec<_>>(),
                WALKER_RADIUS_M,
                (Obstacle::WalkingLine, level),
            );
        }
    }
    let modifiers = layout.areas.iter().filter(|area| area.kind == AreaKind::Modifier);
    for area in modifiers.filter(|area| matches!(area.effect(), Ok(Effect::Hole | Effect::Obstacle))) {
        let inside = plane::intersection(&area.shapes, &layout.boundary);
        for corners in plane::triangles(&inside) {
            barriers.add(corners.to_vec(), 0.0, (Obstacle::Hole, area.level().unwrap_or(0)));
        }
    }
    add_buildings(&mut barriers, buildings);
    barriers
}
