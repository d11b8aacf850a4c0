//! Flags roads and water that do not fit the heights round them.

use bakehouse_city::plane::{self, Rect};
use bakehouse_city::{AreaKind, Heights, Layout, Problem, Road, Water};
use rayon::prelude::*;

const STEP_M: f64 = 4.0;
const MAX_ERROR_M: f64 = 0.5;
const MAX_WATER_DEPTH_M: f64 = 6.0;

/// That happens where two roads of one level lie over each other at different heights.
pub fn warped_roads(layout: &Layout) -> Vec<Problem> {
    let is_raised = |road: &&Road| road.line.points().iter().any(|point| point.z != 0.0);
    let raised: Vec<&Road> = layout.outer_roads().filter(is_raised).collect();
    if raised.is_empty() {
        return Vec::new();
    }
    let heights = Heights::new(layout);
    let near =
        plane::BoxIndex::new(raised.iter().map(|road| Rect::around(road.line.places()).grown(road.profile.reach_m())));
    let check = |road: &Road| {
        near.touching(Rect::around(road.line.places()).grown(road.profile.reach_m())).next()?;
        let [start, end] = road.mouths();
        let errors = plane::steps(start, end, STEP_M)
            .flat_map(|station| road.profile.lanes().map(move |lane| (station, lane)))
            .map(|(station, lane)| {
                let left_m = road.profile.lane_m(lane, layout.drive_on);
                let place = road.line.beside(station, left_m);
                (
                    (heights.gutter(place, road.profile.level) - road.line.at(station).z - road.tilt(station) * left_m)
                        .abs(),
                    place,
                )
            });
        let (error_m, place) =
            errors.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|&(error_m, _)| error_m > MAX_ERROR_M)?;
        let message = format!(
            "a street at another height bends its surface by {error_m:.1} m; move them apart, or give one a `level`"
        );
        Some(Problem::new(&road.id, place, message))
    };
    layout.roads.par_iter().filter(|road| !road.inner).filter_map(check).collect()
}

/// Water is level, so a river that is drawn down a hill in one piece digs a gorge.
pub fn sunken_water(layout: &Layout) -> impl Iterator<Item = Problem> {
    let waters = layout.areas.iter().filter(|area| area.kind == AreaKind::Water);
    waters.flat_map(|area| area.shapes.chunks(1).map(move |shapes| (area, shapes))).filter_map(|(area, shapes)| {
        let (depth_m, place) = Water::new(shapes, layout).deepest;
        let message = format!(
            "it is level, and so lies {depth_m:.0} m below the land here; move it, or draw it in several steps"
        );
        (depth_m > MAX_WATER_DEPTH_M).then(|| Problem::new(&area.id, place, message))
    })
}
