//! Sets houses back behind front gardens.

use bakehouse_city::Problem;
use bakehouse_city::plane::{self, Shape};
use glam::DVec2;
use rayon::prelude::*;

use super::{Lot, Lots, MIN_WING_M, rectangle};
use crate::site::Site;

/// A garden leaves its house at least this deep.
const MIN_HOUSE_DEPTH_M: f64 = 4.5;

#[derive(Clone, Debug)]
pub struct Garden {
    pub shape: Shape,
    /// Its side on the street.
    pub front: [DVec2; 2],
    pub depth_m: f64,
}

fn divide(site: &Site, lot: &Lot) -> Option<(Shape, Garden)> {
    let front = site.front_of(&lot.shape);
    let depth_m = site.zoning(lot.centre()).garden_depth_m;
    let reach_m = plane::Rect::of_shapes(lot.shapes()).size().length();
    let strip = [rectangle(front[0], (front[1] - front[0]).normalize(), [-reach_m, reach_m], [-1.0, depth_m])];
    let [house] = <[Shape; 1]>::try_from(plane::opened(&plane::difference(lot.shapes(), &strip), MIN_WING_M)).ok()?;
    let shape = plane::intersection(lot.shapes(), &strip).into_iter().next()?;
    let has_room = !plane::offset(std::slice::from_ref(&house), -MIN_HOUSE_DEPTH_M / 2.0).is_empty();
    has_room.then_some((house, Garden { shape, front, depth_m }))
}

pub fn set_back(site: &Site, lots: &mut Lots) {
    let try_lot = |lot: &mut Lot| {
        let is_drawn = || {
            let is_chosen = site.random(&lot.id, "garden").chance(site.zoning(lot.centre()).gardens);
            let fronts = || plane::edges(&lot.shape[0]).filter(|&side| site.street_before(side).is_some()).count();
            is_chosen && lot.is_free() && lot.choices.passage != Some(true) && fronts() == 1
        };
        if !lot.choices.garden.unwrap_or_else(is_drawn) {
            return None;
        }
        let Some((house, garden)) = divide(site, lot) else {
            let message = format!("{}: the lot is too shallow for a garden", lot.edit.as_ref()?);
            return lot.choices.garden.map(|_| Problem::new(&lot.id, lot.centre(), message));
        };
        lot.shape = house;
        lot.garden = Some(garden);
        None
    };
    let problems: Vec<Problem> = lots.list.par_iter_mut().filter_map(try_lot).collect();
    lots.problems.extend(problems);
}
