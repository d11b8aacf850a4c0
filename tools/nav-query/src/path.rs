//! Paths, one at a time or for a crowd.

use crate::error::require;
use crate::filter::Ground;
use crate::nearest::Location;
use crate::rounding::round_corners;
use crate::scratch::{Full, push};
use crate::search::search;
use crate::{Error, Filter, NavMesh, PathCache, Scratch};

/// A journey.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Request {
    /// The start.
    pub from: [f64; 3],
    /// The goal.
    pub to: [f64; 3],
    /// How far from the mesh each may lie. Zero stands for the agent's height.
    pub reach_m: f64,
    /// Corners are rounded to this radius, or to a smaller one where there is no room. Zero leaves them sharp.
    pub turning_radius_m: f64,
}

impl Request {
    /// With the usual reach, and sharp corners.
    pub fn new(from: [f64; 3], to: [f64; 3]) -> Self {
        Self { from, to, reach_m: 0.0, turning_radius_m: 0.0 }
    }
}

/// How a search ended.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
#[non_exhaustive]
#[repr(u32)]
pub enum Outcome {
    /// There is a path.
    Reached = 0,
    /// No allowed ground is within reach of the start.
    StartOffMesh = 1,
    /// The same, of the goal.
    GoalOffMesh = 2,
    /// Nothing that the filter allows leads there. This is known without a search.
    #[default]
    Unreachable = 3,
    /// The way leads through a tile that is not loaded.
    NotLoaded = 4,
    /// The search or its path needs a larger scratch.
    ScratchFull = 5,
}

/// A point of a path. Between two of them, the way is straight as seen from above, and follows the ground.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Waypoint {
    /// In the level.
    pub position: [f64; 3],
    /// The index of the link that leads from here to the next point, or [`Self::NO_LINK`].
    pub link: u32,
}

impl Waypoint {
    /// The way on is by foot.
    pub const NO_LINK: u32 = u32::MAX;
}

/// The answer to a [`Request`]. It lives in the scratch until the next query.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Path<'a> {
    /// Whether there is a path, and if not, why.
    pub outcome: Outcome,
    /// From the start to the goal, or none.
    pub points: &'a [Waypoint],
    /// The metres before corners are rounded, each times the cost of its area. Ground is measured as seen from above.
    pub cost: f64,
}

/// The answer to one request of a batch.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct PathSpan {
    /// As [`Path::cost`].
    pub cost: f64,
    /// The index of its first point among those of the batch.
    pub first: usize,
    /// How many points it has.
    pub count: usize,
    /// Whether there is a path, and if not, why.
    pub outcome: Outcome,
}

/// Why a path has a point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Via {
    /// It starts or ends there, or a link does.
    End,
    /// It bends at this corner of the polygon.
    Corner(u8),
    /// It enters the polygon, which has another cost, by this edge.
    Crossing(u8),
    /// It takes this link.
    Link(u32),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Stop {
    pub location: Location,
    pub via: Via,
}

impl NavMesh {
    /// The cheapest path. With a cache, a request near an earlier path to the same goal joins that path instead.
    pub fn find_path<'s>(
        &self,
        request: &Request,
        filter: &Filter,
        cache: Option<&mut PathCache>,
        scratch: &'s mut Scratch,
    ) -> Result<Path<'s>, Error> {
        let ground = Ground::new(self, filter)?;
        scratch.check_fits(self)?;
        let radius_m = request.turning_radius_m;
        require(radius_m >= 0.0 && radius_m.is_finite(), "the turning radius is below zero, or not a finite number")?;
        let reach_m = if request.reach_m == 0.0 { self.agent().height_m.into() } else { request.reach_m };
        let found = match [ground.locate(request.from, reach_m)?, ground.locate(request.to, reach_m)?] {
            [None, _] => Err(Outcome::StartOffMesh),
            [_, None] => Err(Outcome::GoalOffMesh),
            [Some(start), Some(goal)] => find_stops(ground, start, goal, cache, scratch),
        };
        let drawn = found.and_then(|cost| match write_points(ground, radius_m, scratch) {
            Ok(()) => Ok(cost),
            Err(Full) => Err(Outcome::ScratchFull),
        });
        Ok(match drawn {
            Ok(cost) => Path { outcome: Outcome::Reached, points: &scratch.points, cost: cost * self.unit_m() },
            Err(outcome) => Path { outcome, points: &[], cost: f64::INFINITY },
        })
    }

    /// Answers requests in turn until `points` or `spans` has no room for the next, and returns how many it answered.
    /// A path that all of `points` cannot hold is [`Outcome::ScratchFull`].
    pub fn find_paths(
        &self,
        requests: &[Request],
        filter: &Filter,
        cache: Option<&mut PathCache>,
        scratch: &mut Scratch,
        spans: &mut [PathSpan],
        points: &mut [Waypoint],
    ) -> Result<usize, Error> {
        let requests = &requests[..requests.len().min(spans.len())];
        self.find_each(requests, filter, (cache, scratch), points.len(), |index, span, path| {
            spans[index] = span;
            points[span.first..][..span.count].copy_from_slice(path);
        })
    }

    /// Hands each request's index, span and points to `keep`, for as long as there is room.
    pub(crate) fn find_each(
        &self,
        requests: &[Request],
        filter: &Filter,
        (mut cache, scratch): (Option<&mut PathCache>, &mut Scratch),
        room: usize,
        mut keep: impl FnMut(usize, PathSpan, &[Waypoint]),
    ) -> Result<usize, Error> {
        let mut first = 0;
        for (index, request) in requests.iter().enumerate() {
            let mut path = self.find_path(request, filter, cache.as_deref_mut(), scratch)?;
            if path.points.len() > room {
                path = Path { outcome: Outcome::ScratchFull, points: &[], cost: f64::INFINITY };
            }
            let count = path.points.len();
            if first + count > room {
                return Ok(index);
            }
            keep(index, PathSpan { cost: path.cost, first, count, outcome: path.outcome }, path.points);
            first += count;
        }
        Ok(requests.len())
    }

    pub(crate) fn waypoint(&self, Stop { location, via }: Stop) -> Waypoint {
        let link = if let Via::Link(index) = via { index } else { Waypoint::NO_LINK };
        Waypoint { position: self.to_world(location.point, location.height), link }
    }
}

/// Leaves the path in the scratch's stops, and returns its cost in lattice units.
fn find_stops(
    ground: Ground,
    start: Location,
    goal: Location,
    mut cache: Option<&mut PathCache>,
    scratch: &mut Scratch,
) -> Result<f64, Outcome> {
    let zone = |end: Location| ground.mesh.polygon(end.polygon).map(|view| view.polygon.zone).ok_or(Outcome::NotLoaded);
    if !ground.leads_to(zone(start)?, zone(goal)?, scratch) {
        return Err(Outcome::Unreachable);
    }
    if let Some(cost) = cache.as_mut().and_then(|cache| cache.recall(ground, start, goal, &mut scratch.stops)) {
        return Ok(cost);
    }
    let Some(cost) = search(ground, start, goal, scratch).map_err(|Full| Outcome::ScratchFull)? else {
        let is_whole = ground.mesh.tiles.iter().all(Option::is_some);
        return Err(if is_whole { Outcome::Unreachable } else { Outcome::NotLoaded });
    };
    drop_needless_stops(&mut scratch.stops);
    if let Some(cache) = cache {
        cache.keep(ground, &scratch.stops);
    }
    Ok(cost)
}

/// The search stops at corners that lie on a straight line.
fn drop_needless_stops(stops: &mut Vec<Stop>) {
    let mut kept = 1;
    for index in 1..stops.len() {
        let [before, at] = [kept - 1, index].map(|index| stops[index].location.point);
        let is_straight = |next: &Stop| (at - before).perp_dot(next.location.point - at) == 0.0;
        if !(matches!(stops[index].via, Via::Corner(_)) && stops.get(index + 1).is_some_and(is_straight)) {
            stops[kept] = stops[index];
            kept += 1;
        }
    }
    stops.truncate(kept);
}

fn write_points(ground: Ground, radius_m: f64, scratch: &mut Scratch) -> Result<(), Full> {
    scratch.points.clear();
    if radius_m > 0.0 {
        return round_corners(ground, radius_m / ground.mesh.unit_m(), scratch);
    }
    scratch.stops.iter().try_for_each(|&stop| push(&mut scratch.points, ground.mesh.waypoint(stop)).map(drop))
}
