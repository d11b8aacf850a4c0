//! Says which road, junction, sidewalk or block a place belongs to.

use bakehouse_city::plane::{self, BoxIndex, Rect, Shape, ShapeIndex};
use bakehouse_city::{FaceKind, Form, Side};
use glam::DVec2;
use rayon::prelude::*;

use crate::junctions::Network;
use crate::outlines::{self, MIN_BLOCK_WIDTH_M, MIN_MEDIAN_M, Outlines};

/// A road claims a little more than half of any median that was paved over.
const CLAIM_MARGIN_M: f64 = 0.6 * MIN_MEDIAN_M;
const OVERSHOOT_M: f64 = 0.05;

#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Label {
    Road(usize),
    Junction(usize),
    Sidewalk(usize, Side),
    Corners(usize),
    Block,
}

impl Label {
    pub fn kind(self) -> FaceKind {
        match self {
            Self::Road(_) => FaceKind::Road,
            Self::Junction(_) => FaceKind::Junction,
            Self::Sidewalk(..) | Self::Corners(_) => FaceKind::Sidewalk,
            Self::Block => FaceKind::Block,
        }
    }
}

/// Says what is at a place on one level.
pub struct Labeller<'a> {
    network: &'a Network,
    level: i32,
    /// The boundary, the unpaved land and the blocks.
    outlines: [ShapeIndex; 3],
    /// The roads of this level, each with the ground that it claims: its own, and a little more.
    claims: Vec<(usize, [Shape; 1])>,
    claimed: ShapeIndex,
    /// The roads with an end on this level.
    near_roads: BoxIndex,
}

impl<'a> Labeller<'a> {
    pub fn new(network: &'a Network, level: i32, outlines: &Outlines, boundary: &[Shape]) -> Self {
        let own = (0..network.roads.len())
            .into_par_iter()
            .filter(|&road| !network.roads[road].inner && network.roads[road].profile.level == level);
        let claim = |road: usize| {
            let [start, end] = outlines::extent(network, road);
            (road, [network.roads[road].strip(start, end, [CLAIM_MARGIN_M; 2])])
        };
        let claims: Vec<(usize, [Shape; 1])> = own.map(claim).collect();
        let bounds = |(road, ends): (&bakehouse_city::Road, &[usize; 2])| {
            let is_near = road.profile.level == level || ends.iter().any(|&node| network.nodes[node].level == level);
            Rect::around(road.line.places().filter(|_| is_near)).grown(road.profile.width_m / 2.0)
        };
        Self {
            network,
            level,
            outlines: [boundary, &outlines.unpaved, &outlines.blocks].map(|shapes| ShapeIndex::new(shapes.chunks(1))),
            claimed: ShapeIndex::new(claims.iter().map(|(_, shapes)| &shapes[..])),
            claims,
            near_roads: BoxIndex::new(network.roads.iter().zip(&network.ends).map(bounds)),
        }
    }

    /// Whether a side of a claim divides paved ground. Most lie on a sidewalk, and would only make more triangles.
    fn crosses_paving(&self, [a, b]: [DVec2; 2]) -> bool {
        const STEP_M: f64 = 10.0;
        let shares = plane::steps(0.0, 1.0, (STEP_M / a.distance(b)).min(0.5));
        shares.map(|share| a.lerp(b, share)).any(|place| !self.outlines[1].contains(place))
    }

    /// The line across each mouth and its sidewalks, and the sides of claims where roads run together.
    pub fn cuts(&self) -> Vec<[DVec2; 2]> {
        let cuts = self.claims.par_iter().flat_map_iter(|&(index, _)| {
            let road = &self.network.roads[index];
            let beyond = |station: f64, side: Side, beyond_m: f64| {
                road.line.beside(station, side.sign() * (road.half_width_m(station) + beyond_m))
            };
            let reach_m = |side: Side| match road.profile.sidewalks_m[side as usize] {
                0.0 => CLAIM_MARGIN_M + OVERSHOOT_M,
                sidewalk_m => sidewalk_m + MIN_BLOCK_WIDTH_M,
            };
            let [start, end] = outlines::extent(self.network, index);
            let mut cuts =
                Vec::from([start, end].map(|station| Side::BOTH.map(|side| beyond(station, side, reach_m(side)))));
            // The sides run a little past the mouths, to be sure of meeting them.
            let stations = road.curb_stations(start - OVERSHOOT_M, end + OVERSHOOT_M);
            for side in Side::BOTH {
                let edges =
                    stations.array_windows().map(|ends| ends.map(|station| beyond(station, side, CLAIM_MARGIN_M)));
                cuts.extend(edges.filter(|&edge| self.crosses_paving(edge)));
            }
            cuts
        });
        cuts.collect()
    }

    fn beyond_curb_m(&self, road: usize, place: DVec2) -> f64 {
        let road = &self.network.roads[road];
        road.line.nearest(place).1 - road.profile.width_m / 2.0
    }

    pub fn label(&self, place: DVec2) -> Option<Label> {
        let [boundary, unpaved, blocks] = &self.outlines;
        if !boundary.contains(place) {
            return None;
        }
        let is_paved = !unpaved.contains(place);
        if !is_paved && blocks.contains(place) {
            return (self.level == 0).then_some(Label::Block);
        }
        let claimants = self.claimed.at(place).map(|claim| self.claims[claim].0).filter(|_| is_paved);
        let distance = |&road: &usize| self.beyond_curb_m(road, place);
        if let Some(road) = claimants.min_by(|a, b| distance(a).total_cmp(&distance(b)).then(a.cmp(b))) {
            return Some(Label::Road(road));
        }
        let (road, _) = self.near_roads.nearest(place, |road| distance(&road).max(0.0))?;
        let found = &self.network.roads[road];
        let (station, left_m) = found.line.locate(place);
        let [start, end] = found.mouths();
        let node = &self.network.nodes[self.network.ends[road][usize::from(station > start.midpoint(end))]];
        let has_ground = node.level == self.level && matches!(node.form, Form::Junction | Form::Bend)
            || self.network.junctions[node.junction].radius_m > 0.0;
        let is_alongside =
            !is_paved && !found.inner && (start..=end).contains(&station) && found.profile.level == self.level;
        Some(
            match (
                is_paved,
                is_alongside || !has_ground || is_paved && (start + 1.0..end - 1.0).contains(&station) && !found.inner,
            ) {
                (true, true) => Label::Road(road),
                (true, false) => Label::Junction(node.junction),
                (false, true) => Label::Sidewalk(road, Side::of(left_m)),
                (false, false) => Label::Corners(node.junction),
            },
        )
    }
}
