//! Where one lot ends and the next begins, round a piece of land.
//!
//! Cuts lie on lines of the world's grid, each shifted by a hash. So a cut stays where it is however the ends of its
//! frontage move, and its lot keeps its id.

use bakehouse_city::Face;
use bakehouse_city::plane::{self, Ring};
use glam::DVec2;

use crate::site::Site;

/// A vertex that turns by more, in radians, is a street corner.
const MIN_CORNER_TURN: f64 = 0.52;
/// A side is measured along X unless its direction has less of X than this. It is no angle that plans favour.
const MIN_X_SHARE: f64 = 0.68;
/// A side's direction is rounded to so many steps, so that rounding its ends moves no cut.
const DIRECTION_STEPS: f64 = 25.0;
/// At a bend, a lot may have only this share of the least width.
const MIN_WIDTH_SHARE: f64 = 0.8;

#[derive(Clone, Debug)]
pub struct Cut {
    pub at: DVec2,
    /// Round the ring.
    pub station: f64,
    /// The number of the side that follows it.
    pub side: usize,
    /// Into the land, for the lot before it and for the one after.
    pub inward: [DVec2; 2],
    /// That of the lot after it; none if no street is there.
    pub id: Option<String>,
    /// Whether a lot cannot reach past it.
    is_fixed: bool,
}

/// A side as a stretch of one of the world's axes, cut into cells.
struct Cells {
    name: String,
    axis: usize,
    pitch_m: f64,
    /// How far a cut may be from its line, in cells.
    jitter: f64,
}

impl Cells {
    fn new(site: &Site, street: &Face, [from, to]: [DVec2; 2]) -> Self {
        let direction = (to - from).normalize();
        let axis = usize::from(direction.x.abs() < MIN_X_SHARE);
        let [least_m, most_m] = site.zoning(from.midpoint(to)).lot_width_m;
        let mean_m = least_m.midpoint(most_m);
        let pitch_m = mean_m * (direction[axis].abs() * DIRECTION_STEPS).round() / DIRECTION_STEPS;
        let bank = [["south", "north"], ["east", "west"]][axis][usize::from(direction[axis] > 0.0)];
        Self {
            name: format!("{}/{bank}", site.layout.street_of(street)),
            axis,
            pitch_m,
            jitter: (most_m - least_m) / 4.0 / mean_m,
        }
    }

    fn border(&self, site: &Site, cell: i64) -> f64 {
        (cell as f64 + site.random(&self.name, &cell.to_string()).between(-self.jitter, self.jitter)) * self.pitch_m
    }

    fn id_at(&self, site: &Site, place: DVec2) -> String {
        let nearest = (place[self.axis] / self.pitch_m).round() as i64;
        let cell = nearest - i64::from(place[self.axis] < self.border(site, nearest));
        format!("{}/{cell}", self.name)
    }

    /// How far along a side each cut is, from 0 to 1.
    fn shares(&self, site: &Site, side: [DVec2; 2]) -> Vec<f64> {
        let [from, to] = side.map(|end| end[self.axis]);
        let cells = (from.min(to) / self.pitch_m).floor() as i64..=(from.max(to) / self.pitch_m).ceil() as i64;
        cells
            .map(|cell| (self.border(site, cell) - from) / (to - from))
            .filter(|share| (0.0..1.0).contains(share))
            .collect()
    }
}

/// In order round the ring.
pub fn round(site: &Site, ring: &Ring) -> Vec<Cut> {
    let sides: Vec<[DVec2; 2]> = plane::edges(ring).collect();
    let cells: Vec<Option<Cells>> =
        sides.iter().map(|&side| site.street_before(side).map(|street| Cells::new(site, street, side))).collect();
    let turns = plane::turns(ring);
    let mut cuts = Vec::new();
    // Stations, with how far from each no cut may lie.
    let mut corners = Vec::new();
    let mut station = 0.0;
    for (number, &side) in sides.iter().enumerate() {
        let previous = (number + sides.len() - 1) % sides.len();
        let length_m = side[0].distance(side[1]);
        let least_m = site.zoning(side[0]).lot_width_m[0];
        let inward = -plane::outward(side);
        let before = -plane::outward(sides[previous]);
        let cut = |share: f64, inward, is_fixed| {
            let at = side[0].lerp(side[1], share);
            let id = cells[number].as_ref().map(|cells| cells.id_at(site, at.move_towards(side[1], 0.01)));
            Cut { at, station: station + share * length_m, side: number, inward, id, is_fixed }
        };
        match [previous, number].map(|side| cells[side].is_some()) {
            [false, false] => {}
            [true, true] if turns[number] > MIN_CORNER_TURN => {
                corners.push((station, least_m * f64::max(1.0, libm::tan(turns[number] / 2.0) / 2.0)));
            }
            [true, true] if turns[number] > -MIN_CORNER_TURN => {
                cuts.push(cut(0.0, [(before + inward).normalize(); 2], false))
            }
            _ => {
                cuts.push(cut(0.0, [before, inward], true));
                corners.push((station, least_m));
            }
        }
        for share in cells[number].iter().flat_map(|cells| cells.shares(site, side)) {
            // A bend is the better place, since it leaves both fronts straight.
            if (least_m * MIN_WIDTH_SHARE..=length_m - least_m * MIN_WIDTH_SHARE).contains(&(share * length_m)) {
                cuts.push(cut(share, [inward; 2], false));
            }
        }
        station += length_m;
    }

    let apart_m = |a: f64, b: f64| (a - b).abs().min(station - (a - b).abs());
    cuts.retain(|cut| cut.is_fixed || corners.iter().all(|&(corner, clear_m)| apart_m(cut.station, corner) >= clear_m));
    cuts.sort_by(|a, b| a.station.total_cmp(&b.station));
    let is_crowded = |later: &Cut, earlier: &Cut| {
        !later.is_fixed
            && apart_m(later.station, earlier.station) < site.zoning(later.at).lot_width_m[0] * MIN_WIDTH_SHARE
    };
    cuts.dedup_by(|later, earlier| is_crowded(later, earlier));
    if let [first, _, .., last] = &cuts[..]
        && is_crowded(last, first)
    {
        cuts.pop();
    }
    cuts
}

/// The id of a lot that takes all of a piece of land.
pub fn whole_id(site: &Site, front: [DVec2; 2]) -> Option<String> {
    Some(Cells::new(site, site.street_before(front)?, front).id_at(site, front[0].midpoint(front[1])))
}
