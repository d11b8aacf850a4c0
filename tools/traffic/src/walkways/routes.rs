//! The lines along sidewalks, crossings and paths.

use bakehouse_city::plane::ShapeIndex;
use bakehouse_city::{AreaKind, FaceKind, Line, Side, walking};

use super::{Kind, Route};
use crate::City;

/// A crossing ends so far behind each curb.
const LANDING_M: f64 = 0.3;
const TOLERANCE_M: f64 = 0.02;

pub fn all<'a>(city: &City<'a>) -> Vec<Route<'a>> {
    let layout = city.layout;
    let sidewalks = |level| {
        let route = move |line| Route { kind: Kind::Sidewalk, id: None, level, line, junction: None, properties: None };
        walking::sidewalks(layout, &city.faces, level).into_iter().map(route)
    };
    let mut routes: Vec<Route> = layout.levels().into_iter().flat_map(sidewalks).collect();
    for crossing in &layout.crossings {
        let road = layout.road(&crossing.road);
        let half_width_m = road.half_width_m(crossing.station);
        let places = [
            (Side::Left, LANDING_M),
            (Side::Left, -TOLERANCE_M),
            (Side::Right, -TOLERANCE_M),
            (Side::Right, LANDING_M),
        ];
        let line = Line::flat(
            places.map(|(side, beyond_m)| road.line.beside(crossing.station, side.sign() * (half_width_m + beyond_m))),
        );
        let id = Some(crossing.id.clone());
        let junction = crossing.junction.as_ref();
        let properties = Some(&crossing.properties);
        routes.extend(line.map(|line| Route {
            kind: Kind::Crossing,
            id,
            level: crossing.level,
            line,
            junction,
            properties,
        }));
    }
    let barred = layout.areas.iter().filter(|area| area.kind == AreaKind::Water || area.is_hole());
    let barred = ShapeIndex::new(barred.map(|area| &area.shapes[..]));
    for path in &layout.paths {
        let is_on = |place| city.faces.kind(place, 0) == Some(FaceKind::Block) && !barred.contains(place);
        let route = |line| Route {
            kind: Kind::Path,
            id: Some(path.id.clone()),
            level: 0,
            line,
            junction: None,
            properties: Some(&path.properties),
        };
        routes.extend(walking::stretches(&path.line.places().collect::<Vec<_>>(), is_on).into_iter().map(route));
    }
    routes
}
