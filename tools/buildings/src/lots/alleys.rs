//! Ways from a street to the back of a terrace.

use bakehouse_city::plane::{self, Shape, ShapeIndex};
use glam::DVec2;
use rayon::prelude::*;

use super::parcels::is_habitable;
use super::{Lot, Lots, MIN_WING_M, rectangle};
use crate::site::Site;

pub const ALLEY_WIDTH_M: f64 = 2.6;
/// An alley that nobody has asked for leaves its lot at least this wide.
const MIN_REMAINING_FRONT_M: f64 = 5.0;

pub struct Alley {
    pub id: String,
    /// Its middle, from the street.
    pub line: [DVec2; 2],
    pub has_overpass: bool,
    /// The file and line of the edit that asks for the overpass.
    pub edit: Option<String>,
}

impl Alley {
    pub fn shape(&self) -> Shape {
        let [from, to] = self.line;
        rectangle(
            from,
            (to - from).normalize_or(DVec2::X),
            [0.0, from.distance(to)],
            [-ALLEY_WIDTH_M / 2.0, ALLEY_WIDTH_M / 2.0],
        )
    }
}

/// An alley through a lot, square to its front and as near to a place as fits, and the lots that are left.
pub fn cut_through(site: &Site, lot: &Lot, near: DVec2) -> (Alley, Vec<Lot>) {
    /// So that an alley along a lot's side leaves no sliver of it.
    const OVERLAP_M: f64 = 0.01;
    let front = site.front_of(&lot.shape);
    let inward = -plane::outward(front);
    let length_m = front[0].distance(front[1]);
    let end_m = (ALLEY_WIDTH_M / 2.0 - OVERLAP_M).min(length_m / 2.0);
    let mouth =
        front[0].move_towards(front[1], (plane::nearest_share(front, near) * length_m).clamp(end_m, length_m - end_m));
    let deepest_m = lot.shape[0].iter().map(|&corner| (corner - mouth).dot(inward)).fold(0.0, f64::max);
    let depth_m = plane::reach(plane::edges(&lot.shape[0]), mouth + inward * OVERLAP_M, inward)
        .map_or(deepest_m, |(depth_m, _)| depth_m);

    let strip = rectangle(mouth, inward, [-1.0, deepest_m + 1.0], [-ALLEY_WIDTH_M / 2.0, ALLEY_WIDTH_M / 2.0]);
    let left = plane::opened(&plane::difference(lot.shapes(), &[strip]), MIN_WING_M);
    let left = left.into_iter().filter(|shape| lot.volume.is_some() || is_habitable(site, shape));
    let id = format!("{}/alley", lot.id);
    let has_overpass = site.random(&id, "overpass").chance(site.zoning(mouth).overpasses);
    let alley = Alley { id, line: [mouth, mouth + inward * depth_m], has_overpass, edit: None };
    (alley, left.map(|shape| Lot { shape, ..lot.clone() }).collect())
}

/// Takes an alley from the side of as many lots as their districts ask, where it would lead to open ground.
pub fn open(site: &Site, lots: &mut Lots) {
    let footprints = ShapeIndex::new(lots.list.iter().map(Lot::shapes));
    let try_lot = |lot: &mut Lot| {
        if !lot.is_free()
            || lot.edit.is_some()
            || !site.random(&lot.id, "alley").chance(site.zoning(lot.centre()).alleys)
        {
            return None;
        }
        let front = site.front_of(&lot.shape);
        let (alley, left) = cut_through(site, lot, front[0]);
        let [left] = <[Lot; 1]>::try_from(left).ok()?;
        let [mouth, end] = alley.line;
        let onward = (end - mouth).normalize_or_zero();
        let is_open = [0.5, 1.0].iter().all(|share| !footprints.contains(end + onward * ALLEY_WIDTH_M * 0.9 * *share));
        let has_other_wall = footprints.contains(mouth + onward * 2.0 + onward.perp() * ALLEY_WIDTH_M);
        (is_open && has_other_wall && front[0].distance(front[1]) >= ALLEY_WIDTH_M + MIN_REMAINING_FRONT_M).then(|| {
            *lot = left;
            alley
        })
    };
    let opened: Vec<Alley> = lots.list.par_iter_mut().filter_map(try_lot).collect();
    lots.alleys.extend(opened);
}
