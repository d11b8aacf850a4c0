//! Props on the walls of alleys, such as lights.

use bakehouse_city::plane::{self, Rect};
use glam::DVec2;

use super::{Spots, Want, random_variant};
use crate::legality::{Spot, Support};
use crate::rules::{Rule, Spread, VEHICLE_HEIGHT_M};
use crate::site::{Alley, Site};

/// A wall that is further from an alley's edge is not its wall.
const MAX_SETBACK_M: f64 = 2.5;
const STEP_M: f64 = 1.0;
/// A prop moves so far along its wall to get off a window.
const MAX_SHIFT_M: f64 = 3.0;
const ON_WALL_M: f64 = 0.1;
/// The ground at a wall may be so much higher than in the lane's middle.
const LANE_CLEARANCE_M: f64 = 0.3;
/// A passage is one floor high.
const MAX_PASSAGE_HEIGHT_M: f64 = 2.4;

/// The nearest point of a building's wall that is there at a height, within a distance.
pub fn nearest_wall(
    site: &Site,
    from: DVec2,
    height_m: f64,
    within_m: f64,
    is_wanted: impl Fn(DVec2) -> bool,
) -> Option<Spot> {
    let near = site
        .footprints
        .inside
        .near(Rect::around([from]).grown(within_m))
        .into_iter()
        .map(|number| &site.buildings.list[number]);
    let tall = near.filter(|it| {
        height_m < it.eaves_m()
            && (it.record.base < height_m || site.ground_m(it.shape[0][0], 0) >= it.record.base - 2.0)
    });
    let walls = tall.flat_map(|building| plane::shape_edges(building.shapes()));
    let spots = walls.filter_map(|wall| {
        let margin = (STEP_M / 2.0 / wall[0].distance(wall[1])).min(0.5);
        let at = wall[0].lerp(wall[1], plane::nearest_share(wall, from).clamp(margin, 1.0 - margin));
        let facing = plane::outward(wall);
        let is_bare = || !site.footprints.inside.contains(at + facing * STEP_M / 2.0);
        (at.distance(from) <= within_m && is_wanted(facing) && is_bare()).then_some(Spot {
            at,
            facing,
            support: Support::Fixed(height_m),
        })
    });
    spots.min_by(|a, b| a.at.distance(from).total_cmp(&b.at.distance(from)))
}

/// The nearest place where two modules of a spot's wall meet, so that it is on no window or door. A blank wall has none.
fn between_windows(site: &Site, spot: Spot) -> Spot {
    let behind = -spot.facing * ON_WALL_M;
    let houses = site.footprints.inside.at(spot.at + behind).map(|number| &site.buildings.list[number]);
    let joints = houses.flat_map(|house| &house.joints).map(|&joint| joint - spot.at);
    let along = spot.facing.perp();
    let shifts_m = joints.filter(|to| to.dot(spot.facing).abs() < ON_WALL_M).map(|to| to.dot(along));
    let has_wall = |shift_m: f64| site.footprints.inside.contains(spot.at + behind + along * shift_m);
    let near = shifts_m.filter(|&it| it.abs() <= MAX_SHIFT_M && has_wall(it + (STEP_M / 2.0).copysign(it)));
    Spot { at: spot.at + along * near.min_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0), ..spot }
}

/// From a station outward, on either side.
fn spots(site: &Site, alley: &Alley, middle_m: f64, reach_m: f64, above_m: f64) -> Vec<Spot> {
    let asides_m =
        plane::steps(0.0, (reach_m - STEP_M).max(0.0), STEP_M).flat_map(|aside_m| [aside_m, -aside_m]).skip(1);
    let at_station = |(station, sign): (f64, f64)| {
        let middle = alley.line.beside(station, 0.0);
        let inward = alley.line.tangent(station).perp() * -sign;
        let ground_m = site.ground_m(middle, alley.owner.level);
        if alley.is_passage {
            let support = Support::Fixed(ground_m + above_m.min(MAX_PASSAGE_HEIGHT_M));
            return Some(Spot { at: middle - inward * alley.half_width_m, facing: inward, support });
        }
        let within_m = alley.half_width_m + MAX_SETBACK_M;
        nearest_wall(site, middle, ground_m + above_m, within_m, |facing| facing.dot(inward) > 0.8)
            .map(|spot| between_windows(site, spot))
    };
    asides_m.flat_map(|aside_m| [1.0, -1.0].map(|sign| (middle_m + aside_m, sign))).filter_map(at_station).collect()
}

pub fn wants<'a>(site: &'a Site<'a>, rule: &Rule) -> Vec<Want<'a>> {
    let mut wants = Vec::new();
    for alley in &site.alleys {
        let length_m = alley.line.length();
        let count =
            if let Spread::Spacing(spacing_m) = rule.spread { (length_m / spacing_m).round().max(1.0) } else { 1.0 };
        wants.extend((0..count as usize).map(|number| {
            let id = format!("{}/{}/{number}", rule.name, alley.owner.id);
            let middle_m = (number as f64 + 0.5) * length_m / count;
            let variant = random_variant(site, rule, &id);
            let wanted_m = rule.wall_height_m.unwrap_or_default();
            // Where it would reach into a service lane, it goes above the lorries.
            let clear_m = VEHICLE_HEIGHT_M + LANE_CLEARANCE_M - rule.variants[variant].heights_m[0];
            let raised_m = alley.owner.road.map(|_| clear_m).filter(|&clear_m| clear_m > wanted_m);
            let heights_m = [wanted_m].into_iter().chain(raised_m);
            let spots = heights_m.flat_map(|above_m| spots(site, alley, middle_m, length_m / count / 2.0, above_m));
            let at = alley.line.beside(middle_m, 0.0);
            Want { variant, id, owner: alley.owner, at, spots: Spots::Listed(spots.collect()) }
        }));
    }
    wants
}
