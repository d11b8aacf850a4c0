//! The way from a marker on a roof down to a sidewalk: over the roof, down a wall, and perhaps over lower roofs and a yard.

use bakehouse_city::{FaceKind, in_world, plane, rounded};
use glam::{DVec2, DVec3};

use super::Placer;
use super::room::Zone;
use crate::legality::{Obstacle, Stand, Support};

const HALF_WIDTH_M: f64 = 0.5;
/// From a wall to where one stands on the roof, and to where one lands.
const WALL_GAP_M: f64 = 0.7;
const EXIT_STEP_M: f64 = 2.0;
const SAMPLE_STEP_M: f64 = 0.5;
/// The longest walk over open ground, and the most roofs on the way.
const MAX_WALK_M: f64 = 20.0;
const MAX_ROOFS: usize = 3;
/// So many of a roof's exits are followed onto lower roofs.
const MAX_BRANCHES: usize = 4;

struct Route {
    points: Vec<DVec3>,
    zones: Vec<Zone>,
}

impl Placer<'_, '_> {
    /// A stretch of the way, if no other rule's prop is on it.
    fn free_stretch(&self, rule: usize, ends: [DVec2; 2], level: Option<i32>, foot_m: f64) -> Option<Zone> {
        let zone = Zone { outline: ends.to_vec(), margin_m: HALF_WIDTH_M, level, foot_m };
        self.room.intruder(&zone, Some(rule)).is_none().then_some(zone)
    }

    /// From the foot of a wall straight out to a sidewalk.
    fn to_street(&self, rule: usize, landing: DVec2, outward: DVec2) -> Option<Route> {
        let site = self.site;
        let is_open = |at: &DVec2| {
            let is_hole = site.barriers.near(&[*at], 0.0, |&it| it == (Obstacle::Hole, 0)).next().is_some();
            !is_hole && !site.footprints.inside.contains(*at) && !site.closed.inside.contains(*at)
        };
        let mut walk =
            plane::points_along([landing, landing + outward * MAX_WALK_M], SAMPLE_STEP_M).take_while(is_open);
        let end = walk
            .find(|&at| site.faces.kind(at, 0) != Some(FaceKind::Block))
            .filter(|&at| site.faces.kind(at, 0).is_some())?;
        let mut points = [landing, end].map(|at| in_world(at, site.ground_m(at, 0))).to_vec();
        points.dedup();
        Some(Route { zones: vec![self.free_stretch(rule, [landing, end], Some(0), points[0].y)?], points })
    }

    fn descend(&self, rule: usize, number: usize, from: DVec2, roofs_left: usize) -> Option<Route> {
        let site = self.site;
        let building = &site.buildings.list[number];
        let start_m = building.roof_m(from)?;
        let top = |at: DVec2| {
            site.footprints
                .inside
                .at(at)
                .max_by(|&a, &b| site.buildings.list[a].eaves_m().total_cmp(&site.buildings.list[b].eaves_m()))
        };
        let walls = plane::shape_edges(building.shapes()).filter(|[a, b]| a.distance(*b) > 2.0 * WALL_GAP_M);
        let along = |[a, b]: [DVec2; 2]| {
            let ends = [a.move_towards(b, WALL_GAP_M), b.move_towards(a, WALL_GAP_M)];
            plane::points_along(ends, EXIT_STEP_M).map(move |at| (at, plane::outward([a, b])))
        };
        let mut exits: Vec<(DVec2, DVec2)> = walls.flat_map(along).collect();
        let is_on_street =
            |&(at, outward): &(DVec2, DVec2)| site.faces.kind(at + outward * WALL_GAP_M, 0) == Some(FaceKind::Sidewalk);
        exits.sort_by_cached_key(|exit| (!is_on_street(exit), (exit.0.distance(from) * 1000.0) as i64));

        let mut branches = 0;
        exits.into_iter().find_map(|(at, outward)| {
            let [edge, landing] = [-WALL_GAP_M, WALL_GAP_M].map(|out_m| at + outward * out_m);
            plane::points_along([from, edge], SAMPLE_STEP_M).all(|at| top(at) == Some(number)).then_some(())?;
            let crossing = self.free_stretch(rule, [from, edge], None, start_m)?;
            let edge_m = building.roof_m(edge)?;
            let mut rest = match top(landing) {
                None => self.to_street(rule, landing, outward)?,
                Some(lower)
                    if roofs_left > 1
                        && branches < MAX_BRANCHES
                        && site.buildings.list[lower].eaves_m() < building.eaves_m() =>
                {
                    branches += 1;
                    self.descend(rule, lower, landing, roofs_left - 1)?
                }
                Some(_) => return None,
            };
            rest.points.splice(0..0, [in_world(from, start_m), in_world(edge, edge_m), in_world(landing, edge_m)]);
            rest.zones.push(crossing);
            Some(rest)
        })
    }

    /// Finds one, and keeps later props off it.
    pub(super) fn route(&mut self, rule: usize, stand: &Stand) -> Option<Vec<DVec3>> {
        let Support::Roof(building) = stand.spot.support else { return None };
        let Route { points, zones } = self.descend(rule, building, stand.spot.at, MAX_ROOFS)?;
        zones.into_iter().for_each(|zone| self.room.reserve(zone, rule));
        Some(points.into_iter().map(|point| point.map(rounded)).collect())
    }
}
