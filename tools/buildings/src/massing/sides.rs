//! What each side of a footprint looks at: a street, open ground, or a neighbour's wall.

use bakehouse_city::plane;
use glam::DVec2;

use crate::kit::Exposure;
use crate::lots::Lot;
use crate::site::{FRONTAGE_M, Site};

/// A neighbour that is this near hides a wall.
pub const PROBE_M: f64 = 0.5;
/// From a door's middle to its jamb.
const HALF_DOORWAY_M: f64 = 0.5;
/// The ground must be open at these distances before a door.
const DOORSTEP_M: [f64; 3] = [0.2, 0.7, 1.2];
/// A lot's side is a party wall if a neighbour hides this share of it. A drawn one may be long, and needs more.
const MIN_PARTY_SHARE: [f64; 2] = [0.3, 0.6];
/// A drawn footprint still fronts a street that is this far off.
const MAX_SETBACK_M: f64 = 12.0;
/// The wall of a lot fronts one that is.
const MAX_LOT_SETBACK_M: f64 = 1.2;

#[derive(Clone, Copy, Debug)]
pub struct Side {
    /// From left to right, as seen from outside.
    pub ends: [DVec2; 2],
    /// The numbers of its neighbours in its ring.
    pub previous: usize,
    pub next: usize,
    /// None for a party wall.
    pub exposure: Option<Exposure>,
    /// From a front to its street.
    pub street_m: f64,
    /// Whether its ground floor is the mouth of a passage.
    pub is_open: bool,
}

impl Side {
    pub fn length_m(&self) -> f64 {
        self.ends[0].distance(self.ends[1])
    }

    pub fn direction(&self) -> DVec2 {
        (self.ends[1] - self.ends[0]).normalize_or(DVec2::X)
    }

    /// The jambs of a door whose middle is so far from its start.
    pub fn doorway(&self, along_m: f64) -> [DVec2; 2] {
        [-HALF_DOORWAY_M, HALF_DOORWAY_M].map(|aside_m| self.at(along_m + aside_m))
    }

    /// Whether one could step out of such a door, onto ground that is in the city.
    pub fn has_doorstep(&self, site: &Site, along_m: f64, is_built: &impl Fn(DVec2) -> bool) -> bool {
        let step = |jamb: DVec2| DOORSTEP_M.map(|out_m| jamb + plane::outward(self.ends) * out_m);
        let mut places = self.doorway(along_m).into_iter().flat_map(step);
        places.all(|at| !is_built(at) && site.faces.find(at, 0).is_some())
    }

    /// The place so far from its start.
    pub fn at(&self, along_m: f64) -> DVec2 {
        self.ends[0] + self.direction() * along_m
    }
}

/// Points that are spread evenly along a side, away from its ends.
pub fn probes([from, to]: [DVec2; 2]) -> impl Iterator<Item = DVec2> + Clone {
    let count = (from.distance(to) / 1.5).clamp(3.0, 24.0) as usize;
    (0..count).map(move |number| from.lerp(to, (number as f64 + 0.5) / count as f64))
}

pub fn of(site: &Site, lot: &Lot, is_built: &impl Fn(DVec2) -> bool) -> Vec<Side> {
    let classify = |ends: [DVec2; 2]| {
        let outward = plane::outward(ends);
        let count = probes(ends).count() as f64;
        let garden = lot.garden.as_ref().filter(|garden| plane::outward(garden.front).dot(outward) > 0.9);
        let reach_m =
            if lot.volume.is_some() { MAX_SETBACK_M } else { MAX_LOT_SETBACK_M + garden.map_or(0.0, |it| it.depth_m) };
        let to_street_m = |from: DVec2| {
            let mut open =
                plane::steps(FRONTAGE_M, reach_m, 1.0).take_while(|&out_m| !is_built(from + outward * out_m));
            open.find(|&out_m| site.street(from + outward * out_m).is_some())
        };
        let hidden = probes(ends).filter(|&at| is_built(at + outward * PROBE_M)).count() as f64 / count;
        let distances_m: Vec<f64> = probes(ends).filter_map(to_street_m).collect();
        let seen = distances_m.len() as f64 / count;
        let street_m = distances_m.into_iter().fold(f64::INFINITY, f64::min);
        match () {
            _ if street_m <= FRONTAGE_M && seen >= hidden / 2.0 => (Some(Exposure::Front), street_m),
            _ if hidden >= MIN_PARTY_SHARE[usize::from(lot.volume.is_some())] => (None, street_m),
            _ => (Some(if seen >= 0.5 { Exposure::Front } else { Exposure::Back }), street_m),
        }
    };
    let mut sides = Vec::new();
    for ring in &lot.shape {
        let first = sides.len();
        for (index, ends) in plane::edges(ring).enumerate() {
            let [previous, next] = [ring.len() - 1, 1].map(|step| first + (index + step) % ring.len());
            let (exposure, street_m) = classify(ends);
            sides.push(Side { ends, previous, next, exposure, street_m, is_open: false });
        }
    }
    sides
}
