//! Joins each route's ends to the nearest other route, and paths to each other where they cross.

use bakehouse_city::plane::{self, BoxIndex, Rect};
use bakehouse_city::{FaceKind, Line};
use foldhash::HashSet;
use glam::DVec2;
use rayon::prelude::*;

use super::{Kind, Route, node};
use crate::City;

/// Walkways that are further apart in height do not meet.
pub const MAX_STEP_M: f64 = 1.0;
/// A crossing may end on a traffic island's narrow tip, far from where there is room to walk.
const MAX_CROSSING_LINK_M: f64 = 20.0;
const MAX_LINK_M: f64 = 6.0;
/// A sidewalk goes on over a bridge's end, or the mouth of a street too narrow for a crossing.
const MAX_SIDEWALK_LINK_M: f64 = 3.0;
/// The ground under a link is tried this often.
const STEP_M: f64 = 0.25;

/// A place on a route.
#[derive(Clone, Copy)]
struct Spot {
    route: usize,
    station: f64,
}

struct Finder<'a> {
    city: &'a City<'a>,
    routes: &'a [Route<'a>],
    /// A route, and a segment of it.
    segments: Vec<(usize, usize)>,
    index: BoxIndex,
}

impl Finder<'_> {
    fn place(&self, spot: Spot) -> DVec2 {
        self.routes[spot.route].line.beside(spot.station, 0.0)
    }

    /// The nearest place on another route that can be walked to in a straight line.
    fn nearest(&self, end: Spot) -> Option<Spot> {
        let own = &self.routes[end.route];
        let from = self.place(end);
        let reach_m = match own.kind {
            Kind::Crossing => MAX_CROSSING_LINK_M,
            Kind::Path => MAX_LINK_M,
            Kind::Sidewalk | Kind::Link => MAX_SIDEWALK_LINK_M,
        };
        let spot_on = |(route, segment): (usize, usize)| {
            let Route { line, kind, .. } = &self.routes[route];
            let station = line.station_in(segment, plane::nearest_share(line.segment(segment), from));
            // Nobody joins a crossing in the middle of the road.
            let station =
                if *kind == Kind::Crossing { (station / line.length()).round() * line.length() } else { station };
            Spot { route, station }
        };
        let near =
            self.index.sorted(Rect::around([from]).grown(reach_m)).into_iter().map(|segment| self.segments[segment]);
        let mut spots: Vec<Spot> = near.filter(|&(route, _)| route != end.route).map(spot_on).collect();
        // A sidewalk is better than another crossing's end, which might lead nowhere else.
        let order = |spot: &Spot| (self.routes[spot.route].kind == Kind::Crossing, self.place(*spot).distance(from));
        spots.retain(|spot| order(spot).1 <= reach_m);
        spots.sort_by(|a, b| order(a).0.cmp(&order(b).0).then(order(a).1.total_cmp(&order(b).1)));
        spots.into_iter().find(|&spot| {
            let to = self.place(spot);
            let levels = [own.level, self.routes[spot.route].level];
            let is_walked = |place| {
                levels.iter().any(|&level| {
                    matches!(self.city.faces.kind(place, level), Some(FaceKind::Sidewalk | FaceKind::Block))
                })
            };
            (self.city.heights.raised(from, levels[0]) - self.city.heights.raised(from, levels[1])).abs() < MAX_STEP_M
                && plane::points_along([from, to], STEP_M).all(is_walked)
        })
    }

    fn path_crossings(&self, number: usize) -> Vec<[Spot; 2]> {
        let ends = |(route, segment): (usize, usize)| self.routes[route].line.segment(segment);
        let spot = |(route, segment): (usize, usize), share| Spot {
            route,
            station: self.routes[route].line.station_in(segment, share),
        };
        let own = self.segments[number];
        let others = self.index.sorted(Rect::around(ends(own))).into_iter().map(|other| self.segments[other]);
        let others = others.filter(|other| other.0 > own.0 && self.routes[other.0].kind == Kind::Path);
        others
            .filter_map(|other| {
                plane::crossing(ends(own), ends(other)).map(|[here, there]| [spot(own, here), spot(other, there)])
            })
            .collect()
    }
}

/// Adds the links, and gives the stations at which each route is cut, with its ends.
pub fn join(city: &City, routes: &mut Vec<Route>) -> Vec<Vec<f64>> {
    let numbered =
        |(route, found): (usize, &Route)| (0..found.line.points().len() - 1).map(move |segment| (route, segment));
    let segments: Vec<(usize, usize)> = routes.iter().enumerate().flat_map(numbered).collect();
    let index =
        BoxIndex::new(segments.iter().map(|&(route, segment)| Rect::around(routes[route].line.segment(segment))));
    let finder = Finder { city, routes, segments, index };

    let ends_of = |route: usize| [0.0, routes[route].line.length()].map(|station| Spot { route, station });
    let is_ring =
        |route: &usize| ends_of(*route).map(|end| node(finder.place(end))).array_windows().all(|[a, b]| a == b);
    let ends: Vec<Spot> = (0..routes.len()).filter(|route| !is_ring(route)).flat_map(ends_of).collect();
    let mut pairs: Vec<[Spot; 2]> = ends.par_iter().filter_map(|&end| Some([end, finder.nearest(end)?])).collect();
    let path_segments =
        (0..finder.segments.len()).filter(|&segment| routes[finder.segments[segment].0].kind == Kind::Path);
    pairs.extend(path_segments.flat_map(|segment| finder.path_crossings(segment)));

    let mut cuts: Vec<Vec<f64>> = routes.iter().map(|route| vec![0.0, route.line.length()]).collect();
    let mut links = Vec::new();
    let mut linked = HashSet::default();
    for pair in pairs {
        pair.iter().for_each(|spot| cuts[spot.route].push(spot.station));
        let places = pair.map(|spot| finder.place(spot));
        let [a, b] = places.map(node);
        if a != b && linked.insert([a.min(b), a.max(b)]) {
            let own = &routes[pair[0].route];
            let id = own.id.as_ref().map(|id| format!("{id}/link"));
            let line = Line::short(places);
            links.push(Route { kind: Kind::Link, id, level: own.level, line, junction: None, properties: None });
        }
    }
    cuts.extend(links.iter().map(|link| vec![0.0, link.line.length()]));
    routes.extend(links);
    for (cuts, route) in cuts.iter_mut().zip(&*routes) {
        cuts.sort_by(f64::total_cmp);
        cuts.dedup_by(|later, earlier| {
            *later - *earlier < STEP_M && node(route.line.beside(*later, 0.0)) == node(route.line.beside(*earlier, 0.0))
        });
    }
    cuts
}
