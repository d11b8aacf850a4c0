//! Where people walk: along sidewalks, over crossings and on the plan's paths.

mod joining;
mod routes;

use bakehouse_city::geojson::Properties;
use bakehouse_city::{Line, make_unique, plane};
use foldhash::HashMap;
use glam::{DVec2, DVec3};
use rayon::prelude::*;
use serde::Serialize;

use crate::{City, lanes};

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Sidewalk,
    Crossing,
    Path,
    /// A short step from the end of one of the others to another.
    Link,
}

#[derive(Serialize)]
pub struct Walkway {
    pub id: String,
    pub kind: Kind,
    #[serde(serialize_with = "crate::world_points")]
    pub points: Vec<DVec3>,
    pub next: Vec<String>,
    /// For a crossing, the junction that it belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    junction: Option<String>,
    #[serde(skip_serializing_if = "Properties::is_empty")]
    properties: Properties,
}

/// A line to walk, before it is cut where others join it.
struct Route<'a> {
    kind: Kind,
    /// A sidewalk's pieces are named after the ground that they are on.
    id: Option<String>,
    level: i32,
    line: Line,
    junction: Option<&'a String>,
    properties: Option<&'a Properties>,
}

/// A place where walkways meet, on the grid.
type Node = [i64; 2];

fn node(place: DVec2) -> Node {
    plane::to_grid(place).into()
}

pub fn lay(city: &City) -> Vec<Walkway> {
    let mut routes = routes::all(city);
    let cuts = joining::join(city, &mut routes);
    let pieces = |(route, cuts): (&Route, &Vec<f64>)| {
        let piece = |&[from, to]: &[f64; 2]| {
            let places: Vec<DVec2> = route.line.points_between(from, to).iter().map(|point| point.truncate()).collect();
            let middle = route.line.beside(from.midpoint(to), 0.0);
            let ground = city.faces.find(middle, route.level).map(|face| &city.layout.faces[face].id);
            Walkway {
                id: route.id.clone().unwrap_or_else(|| format!("{}/walk", ground.map_or("", String::as_str))),
                kind: route.kind,
                points: surface(city, route, &places),
                next: Vec::new(),
                junction: route.junction.cloned(),
                properties: route.properties.cloned().unwrap_or_default(),
            }
        };
        cuts.array_windows().map(piece).collect::<Vec<_>>()
    };
    let mut walkways: Vec<Walkway> = routes.par_iter().zip(&cuts).flat_map_iter(pieces).collect();
    make_unique(walkways.iter_mut().map(|walkway| &mut walkway.id));

    let ends = |walkway: &Walkway| [walkway.points[0], walkway.points[walkway.points.len() - 1]];
    let mut meeting = HashMap::<Node, Vec<(usize, f64)>>::default();
    for (number, walkway) in walkways.iter().enumerate() {
        ends(walkway).iter().for_each(|end| meeting.entry(node(end.truncate())).or_default().push((number, end.z)));
    }
    for number in 0..walkways.len() {
        let met = |end: DVec3| {
            meeting[&node(end.truncate())]
                .iter()
                .filter(move |(_, height_m)| (height_m - end.z).abs() < joining::MAX_STEP_M)
        };
        let mut others: Vec<usize> = ends(&walkways[number])
            .into_iter()
            .flat_map(met)
            .map(|&(other, _)| other)
            .filter(|&other| other != number)
            .collect();
        others.sort_unstable();
        others.dedup();
        walkways[number].next = others.into_iter().map(|other| walkways[other].id.clone()).collect();
    }
    walkways
}

fn surface(city: &City, route: &Route, places: &[DVec2]) -> Vec<DVec3> {
    /// Short enough to follow a dropped curb.
    const HEIGHT_STEP_M: f64 = 0.75;
    lanes::draped(places, HEIGHT_STEP_M, |place| match route.kind {
        Kind::Crossing if city.is_paved(place, &[route.level]) => city.on_road(place, route.level),
        _ => place.extend(city.heights.raised(place, route.level)),
    })
}
