//! A way through a building's ground floor, from its front to its back.

use bakehouse_city::plane::{self, Shape};
use glam::DVec2;

use super::{Building, MAX_LEVEL_RISE_M, Side};
use crate::kit::{Exposure, Floor, Module, Role};
use crate::site::Site;

const DEFAULT_WIDTH_M: f64 = 2.6;
/// The wall between it and the end of the front.
const PIER_M: f64 = 0.5;
const MIN_HEADROOM_M: f64 = 2.2;
/// There must be open ground so far beyond it.
const EXIT_M: f64 = 2.0;

#[derive(Clone, Copy, Debug)]
pub struct Passage {
    /// Its two walls, each with the way on its outer side.
    pub walls: [[DVec2; 2]; 2],
    pub width_m: f64,
    /// Above the building's base.
    pub ceiling_m: f64,
}

impl Passage {
    /// Its middle, from the street.
    pub fn line(&self) -> [DVec2; 2] {
        let [[left_front, left_back], [right_back, right_front]] = self.walls;
        [left_front.midpoint(right_front), left_back.midpoint(right_back)]
    }

    pub fn shape(&self) -> Shape {
        vec![self.walls.as_flattened().iter().rev().copied().collect()]
    }
}

impl<'a> Building<'a> {
    /// The archway for its passage, if its style has one.
    pub fn archway(&self, site: &Site) -> Option<&'a Module> {
        let fitting = self.style.fitting(Role::Passage, Floor::Ground, Exposure::Front, self.floors.rows[0].height_m);
        site.random(&self.lot.id, "archway").choose(fitting, |module| (&module.name, module.weight))
    }
}

/// Makes a stretch of a side into a side of its own.
fn open_between(sides: &mut Vec<Side>, number: usize, [from, to]: [DVec2; 2]) {
    let whole = sides[number];
    let mouth = sides.len();
    sides[number].ends[1] = from;
    sides[number].next = mouth;
    sides[whole.next].previous = mouth + 1;
    sides.push(Side { ends: [from, to], previous: number, next: mouth + 1, is_open: true, ..whole });
    sides.push(Side { ends: [to, whole.ends[1]], previous: mouth, ..whole });
}

/// Tries one that starts so far along a front, and stands the building beside it.
fn try_at(
    site: &Site,
    building: &mut Building,
    front: usize,
    from_m: f64,
    width_m: f64,
    is_built: &impl Fn(DVec2) -> bool,
) -> Option<()> {
    let side = building.sides[front];
    let inward = -plane::outward(side.ends);
    let mouth = [from_m, from_m + width_m].map(|along_m| side.at(along_m));
    let [left, right] =
        mouth.map(|at| plane::reach(building.sides.iter().map(|side| side.ends), at + inward * 0.01, inward));
    let (left_m, back) = left?;
    let (right_m, other) = right?;
    let exit = [mouth[1] + inward * (right_m + 0.01), mouth[0] + inward * (left_m + 0.01)];
    let is_blocked = exit.iter().any(|&at| [0.3, EXIT_M].iter().any(|&beyond_m| is_built(at + inward * beyond_m)));
    if back != other || building.sides[back].exposure.is_none() || is_blocked {
        return None;
    }

    open_between(&mut building.sides, front, mouth);
    open_between(&mut building.sides, back, exit);
    building.stand(site, is_built);
    let ceiling_m = building.floors.rows[0].height_m - PIER_M / 2.0;
    let passage = Passage { walls: [[mouth[0], exit[1]], [exit[0], mouth[1]]], width_m, ceiling_m };
    let has_headroom = building.base_m + ceiling_m - site.ground_range_m(passage.walls)[1] >= MIN_HEADROOM_M;
    let has_front_door = building.door.is_some_and(|(side, _)| building.sides[side].exposure == Some(Exposure::Front));
    building.passage = (has_headroom && (has_front_door || building.lot.choices.passage.is_some())).then_some(passage);
    building.passage.map(drop)
}

/// Whether a building wants one, and now has it.
pub fn open(site: &Site, building: &mut Building, is_built: &impl Fn(DVec2) -> bool) -> bool {
    let lot = &building.lot;
    let is_drawn = || {
        lot.volume.is_none()
            && lot.garden.is_none()
            && site.random(&lot.id, "passage").chance(site.zoning(lot.centre()).passages)
    };
    if !lot.choices.passage.unwrap_or_else(is_drawn) {
        return false;
    }
    let width_m = building.archway(site).map_or(DEFAULT_WIDTH_M, |archway| archway.cell_m.x);
    let whole = building.sides.clone();
    for (front, side) in whole.iter().enumerate().filter(|(_, side)| side.exposure == Some(Exposure::Front)) {
        let spare_m = side.length_m() - width_m;
        let mut starts_m = [PIER_M, spare_m - PIER_M, spare_m / 2.0];
        // The downhill end has more headroom.
        if site.ground_m(side.ends[0]) > site.ground_m(side.ends[1]) + MAX_LEVEL_RISE_M {
            starts_m.swap(0, 1);
        }
        for from_m in starts_m.into_iter().filter(|_| spare_m >= 2.0 * PIER_M) {
            if try_at(site, building, front, from_m, width_m, is_built).is_some() {
                return true;
            }
            building.sides.clone_from(&whole);
        }
    }
    if building.lot.choices.passage.is_some() {
        building.flag(
            "no passage fits, as the front is too short, the back is built against, or the ground rises too much",
        );
    }
    false
}
