//! Gives each stretch of frontage the land behind it. Corners choose first, and later lots take what is left.

use bakehouse_city::plane::{self, Rect, Ring, Shape};
use glam::DVec2;

use super::alleys::ALLEY_WIDTH_M;
use super::cuts::{self, Cut};
use super::{Lot, MIN_WING_M, TOUCH_M, joined};
use crate::site::Site;

/// A lot is made shallower to keep its back straight, down to this. A block that has not room for two such is built through.
const MIN_DEPTH_M: f64 = 5.0;
/// What is smaller, or has a shorter front, joins its neighbour.
const MIN_AREA_M2: f64 = 20.0;
const MIN_FRONT_M: f64 = 3.4;
/// A corner lot reaches to where its two cuts meet, if that is within so many times its depth.
const MAX_CORNER_REACH: f64 = 1.6;
/// An outline is drawn so far out over the street, and the land's own edge is what remains.
const OVERSHOOT_M: f64 = 0.5;

/// The frontage from one cut to the next.
struct Stretch<'a> {
    id: &'a str,
    points: Vec<DVec2>,
    inward: [DVec2; 2],
    /// How deep each end may be.
    room_m: [f64; 2],
    depth_m: f64,
}

impl<'a> Stretch<'a> {
    fn new(site: &Site, land: &[Shape], ring: &Ring, from: &'a Cut, to: &Cut) -> Option<Self> {
        let passed = match (to.side + ring.len() - from.side) % ring.len() {
            0 if to.station <= from.station => ring.len(),
            passed => passed,
        };
        let between = (1..=passed).map(|step| ring[(from.side + step) % ring.len()]);
        let mut points: Vec<DVec2> = [from.at].into_iter().chain(between).chain([to.at]).collect();
        points.dedup_by(|a, b| a.distance(*b) < TOUCH_M);
        let id = from.id.as_deref().filter(|_| points.len() > 1)?;
        points.array_windows().find_map(|&side| site.street_before(side))?;

        let zoning = site.zoning(from.at);
        let inward = [from.inward[1], to.inward[0]];
        let ends =
            [from.at.move_towards(points[1], OVERSHOOT_M), to.at.move_towards(points[points.len() - 2], OVERSHOOT_M)];
        let room_m = [0, 1].map(|end| {
            let hit = plane::reach(plane::shape_edges(land), ends[end] + inward[end] * OVERSHOOT_M, inward[end]);
            let Some((across_m, side)) = hit else { return f64::INFINITY };
            let across_m = across_m + OVERSHOOT_M;
            let is_shared = plane::shape_edges(land).nth(side).and_then(|side| site.street_before(side)).is_some();
            // Alleys lead to a back alley between the two rows of houses.
            let half_m = (across_m - if zoning.alleys > 0.0 { ALLEY_WIDTH_M } else { 0.0 }) / 2.0;
            if is_shared && across_m >= 2.0 * MIN_DEPTH_M { half_m.max(MIN_DEPTH_M) } else { f64::INFINITY }
        });
        let [least_m, most_m] = zoning.lot_depth_m;
        Some(Self { id, points, inward, room_m, depth_m: site.random(id, "depth").between(least_m, most_m) })
    }

    fn ends(&self) -> [DVec2; 2] {
        [self.points[0], self.points[self.points.len() - 1]]
    }

    fn outline(&self, depth_m: f64) -> Shape {
        let ends = self.ends();
        let ray = |end: usize, length_m: f64| [ends[end], ends[end] + self.inward[end] * length_m];
        let far = [0, 1].map(|end| ray(end, self.room_m[end].min(depth_m * MAX_CORNER_REACH)));
        let back = match plane::crossing(far[0], far[1]) {
            Some([share, _]) => vec![far[0][0].lerp(far[0][1], share)],
            None => [1, 0].map(|end| ray(end, self.room_m[end].min(depth_m))[1]).to_vec(),
        };
        let bends = self.points.array_windows().map(|&[before, at, after]| {
            at + (plane::outward([before, at]) + plane::outward([at, after])).normalize_or_zero() * OVERSHOOT_M
        });
        let [first, last] = [0, 1].map(|end| ray(end, -OVERSHOOT_M)[1]);
        vec![[first].into_iter().chain(bends).chain([last]).chain(back).collect()]
    }

    /// Its share of the land, less the lots that are taken.
    fn claim(&self, land: &[Shape], taken: &[Lot]) -> Vec<Shape> {
        let wanted = plane::intersection(&[self.outline(self.depth_m)], land);
        let bounds = Rect::of_shapes(&wanted);
        let near = taken.iter().filter(|lot| Rect::of_shapes(lot.shapes()).touches(bounds));
        let near: Vec<Shape> = near.map(|lot| lot.shape.clone()).collect();
        let overlap = plane::offset(&plane::intersection(&wanted, &near), -TOUCH_M / 10.0);
        if overlap.is_empty() {
            return plane::opened(&wanted, MIN_WING_M);
        }
        let free_m =
            overlap.iter().flatten().flatten().map(|&at| (self.ends()[0] - at).dot(plane::outward(self.ends())));
        let free_m = free_m.fold(f64::INFINITY, f64::min) - TOUCH_M;
        let shallower = (self.points.len() == 2 && free_m >= MIN_DEPTH_M)
            .then(|| plane::intersection(&[self.outline(free_m)], land));
        plane::opened(&plane::difference(&shallower.unwrap_or(wanted), &near), MIN_WING_M)
    }
}

/// Whether a shape is large enough for a house, and has room for a door on a street.
pub fn is_habitable(site: &Site, shape: &Shape) -> bool {
    let front = site.front_of(shape);
    let has_front = front[0].distance(front[1]) >= MIN_FRONT_M && site.street_before(front).is_some();
    has_front && plane::area(std::slice::from_ref(shape)) >= MIN_AREA_M2
}

fn cut_shape(site: &Site, shape: &Shape) -> Vec<Lot> {
    let land = std::slice::from_ref(shape);
    let cuts: Vec<Vec<Cut>> = shape.iter().map(|ring| cuts::round(site, ring)).collect();
    if cuts.iter().flatten().count() < 2 {
        let id = cuts::whole_id(site, site.front_of(shape)).filter(|_| is_habitable(site, shape));
        return Vec::from_iter(id.map(|id| Lot { id, shape: shape.clone(), ..Lot::default() }));
    }
    let mut stretches = Vec::new();
    for (ring, cuts) in shape.iter().zip(&cuts) {
        let pairs = cuts.iter().zip(cuts.iter().cycle().skip(1));
        stretches.extend(pairs.filter_map(|(from, to)| Stretch::new(site, land, ring, from, to)));
    }
    stretches.sort_by_key(|stretch| (stretch.points.len() == 2, stretch.id));

    let mut lots = Vec::<Lot>::new();
    let mut scraps = Vec::new();
    for stretch in &stretches {
        for shape in stretch.claim(land, &lots) {
            scraps.push(!is_habitable(site, &shape));
            lots.push(Lot { id: stretch.id.to_owned(), shape, ..Lot::default() });
        }
    }
    let (scraps, mut lots): (Vec<_>, Vec<_>) = lots.into_iter().zip(scraps).partition(|&(_, is_scrap)| is_scrap);
    for (scrap, _) in scraps.iter().filter(|(scrap, _)| site.street_before(site.front_of(&scrap.shape)).is_some()) {
        let bounds = Rect::of_shapes(scrap.shapes()).grown(TOUCH_M);
        let near = lots.iter_mut().map(|(lot, _)| lot).filter(|lot| Rect::of_shapes(lot.shapes()).touches(bounds));
        let unions = near.filter_map(|lot| Some((joined(&lot.shape, &scrap.shape)?, lot)));
        // The union that gains the fewest corners is the one with the longest shared wall.
        if let Some((shape, lot)) = unions.min_by_key(|(shape, lot)| shape[0].len() as i64 - lot.shape[0].len() as i64)
        {
            lot.shape = shape;
        }
    }
    lots.into_iter().map(|(lot, _)| lot).collect()
}

pub fn cut(site: &Site, land: &[Shape]) -> Vec<Lot> {
    land.iter().flat_map(|shape| cut_shape(site, shape)).collect()
}
