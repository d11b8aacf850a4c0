//! The lines along sidewalks, crossings and paths.

use bakehouse_city::plane::{self, Shape, ShapeIndex};
use bakehouse_city::{AreaKind, FaceKind, Line, Side};
use glam::DVec2;
use rayon::prelude::*;

use super::{Kind, Route};
use crate::City;

/// A walkway keeps to the middle of its block's narrowest sidewalk, within these distances from the curb.
const MIN_INSET_M: f64 = 0.35;
const MAX_INSET_M: f64 = 2.5;
/// The ground under a line is tried this often.
const STEP_M: f64 = 1.5;
const MIN_LENGTH_M: f64 = 1.0;
/// A crossing ends so far behind each curb.
const LANDING_M: f64 = 0.3;
const TOLERANCE_M: f64 = 0.02;

/// The stretches of a line that are on some ground. A ring's may run past its start.
fn stretches(places: &[DVec2], is_on: impl Fn(DVec2) -> bool) -> Vec<Line> {
    let between = |&[from, to]: &[DVec2; 2]| {
        plane::steps(0.0, 1.0, STEP_M / from.distance(to)).skip(1).map(move |share| from.lerp(to, share))
    };
    let tried: Vec<(DVec2, bool)> = [places[0]]
        .into_iter()
        .chain(places.array_windows().flat_map(between))
        .map(|place| (place, is_on(place)))
        .collect();
    let edge = |on: DVec2, off: DVec2| {
        (0..5).fold(
            [on, off],
            |[on, off], _| if is_on(on.midpoint(off)) { [on.midpoint(off), off] } else { [on, on.midpoint(off)] },
        )[0]
    };
    let mut runs: Vec<Vec<DVec2>> = Vec::from_iter(tried[0].1.then(|| vec![tried[0].0]));
    for &[(from, was_on), (to, is_now_on)] in tried.array_windows() {
        match (was_on, is_now_on, runs.last_mut()) {
            (false, true, _) => runs.push(vec![edge(to, from), to]),
            (true, _, Some(run)) => run.push(if is_now_on { to } else { edge(from, to) }),
            _ => {}
        }
    }
    if runs.len() > 1 && tried[0].1 && places[0] == places[places.len() - 1] {
        let first = runs.remove(0);
        runs.last_mut().into_iter().for_each(|last| last.extend(&first));
    }
    let lines = runs.iter().filter_map(|run| Line::flat(plane::simplified(run, TOLERANCE_M)));
    lines.filter(|line| line.length() >= MIN_LENGTH_M).collect()
}

/// Round each piece of land between the roads, wherever there is sidewalk. They step aside for holes.
fn sidewalks<'a>(city: &City, level: i32) -> Vec<Route<'a>> {
    let layout = city.layout;
    let holes = layout.areas.iter().filter(|area| area.is_hole() && area.level().is_ok_and(|own| own == level));
    let holes: Vec<Shape> = holes.flat_map(|area| area.shapes.clone()).collect();
    let near_holes = plane::offset(&plane::union(&holes), MAX_INSET_M + STEP_M);
    let near_holes = ShapeIndex::new(near_holes.chunks(1));
    let barred = [layout.joined(level, FaceKind::is_paved), holes].concat();
    let islands = plane::difference(&[vec![layout.bounds().grown(4.0 * MAX_INSET_M).ring()]], &barred);

    let round = |island: &[Shape]| {
        let width_m = |[a, b]: [DVec2; 2]| {
            let face = &layout.faces
                [city.faces.find(a.midpoint(b) + (b - a).normalize_or_zero().perp() * MIN_INSET_M, level)?];
            let road = layout.road(face.road.as_ref().filter(|_| face.kind == FaceKind::Sidewalk)?);
            road.profile.sidewalks_m.into_iter().filter(|&width_m| width_m > 0.0).reduce(f64::min)
        };
        let inset_m = (plane::shape_edges(island).filter_map(width_m).reduce(f64::min).unwrap_or(0.0) / 2.0)
            .clamp(MIN_INSET_M, MAX_INSET_M);
        let is_on = |place| match city.faces.kind(place, level) {
            Some(FaceKind::Block) => near_holes.contains(place),
            kind => kind == Some(FaceKind::Sidewalk),
        };
        let rings = plane::offset_rounded(island, -inset_m).into_iter().flatten();
        let lines = rings.flat_map(|ring| stretches(&[&ring[..], &ring[..1]].concat(), is_on));
        // One that only goes round a hole in a block leads nowhere.
        lines
            .filter(|line| line.places().any(|place| city.faces.kind(place, level) == Some(FaceKind::Sidewalk)))
            .collect::<Vec<_>>()
    };
    let route = |line| Route { kind: Kind::Sidewalk, id: None, level, line, junction: None, properties: None };
    islands.par_chunks(1).flat_map_iter(round).map(route).collect()
}

pub fn all<'a>(city: &City<'a>) -> Vec<Route<'a>> {
    let layout = city.layout;
    let mut routes: Vec<Route> = layout.levels().into_iter().flat_map(|level| sidewalks(city, level)).collect();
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
        routes.extend(stretches(&path.line.places().collect::<Vec<_>>(), is_on).into_iter().map(route));
    }
    routes
}
