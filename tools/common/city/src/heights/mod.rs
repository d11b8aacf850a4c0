//! The height of the ground anywhere, as two continuous surfaces for each level: the paved one, and the raised one of
//! sidewalks and blocks. Curbs join them.
//!
//! Each short piece of road is a plane. The planes near a place are blended by distance (Shepard 1968), so roads are
//! level from side to side, and junctions and overlaps need no cases of their own. Beyond the sidewalks the land takes
//! over, with a bank where it is higher or lower.

mod camber;
mod curb_ramps;
mod pieces;
mod water;

use glam::DVec2;
use smallvec::SmallVec;

pub use self::curb_ramps::CurbRamp;
use self::pieces::{Piece, Share};
use self::water::Land;
pub use self::water::Water;
use crate::Layout;
use crate::plane::{self, BoxIndex, Rect};

/// Pieces whose heights differ by more belong to different streets, with a step between them.
const SAME_HEIGHT_M: f64 = 0.4;
/// The step is eased into a slope where the streets leave so much room.
const STEP_FADE_M: f64 = 2.0;
/// The rise of a cutting or an embankment for each metre.
const BANK_SLOPE: f64 = 0.6;
/// It has met the land within this distance, more steeply if need be.
const MAX_BANK_WIDTH_M: f64 = 16.0;
/// What is left of a dropped curb.
const CURB_LIP_M: f64 = 0.02;

/// What the pieces near a place make of it.
struct Blend {
    height_m: f64,
    curb_m: f64,
    crown_m: f64,
    /// From the back of the nearest sidewalk.
    outside_m: f64,
    /// The lowest and the highest that banks let the land be.
    banks_m: [f64; 2],
}

/// The rise of a bank, which steepens without bound toward its greatest width, and so always meets the land.
fn bank_rise_m(distance_m: f64, slope: f64, max_width_m: f64) -> f64 {
    slope * distance_m / (1.0 - squared(squared(distance_m / max_width_m))).max(f64::EPSILON)
}

/// A layout's heights.
pub struct Heights<'a> {
    pieces: Vec<Piece>,
    near_pieces: BoxIndex,
    /// Every dropped curb.
    pub ramps: Vec<CurbRamp>,
    near_ramps: BoxIndex,
    land: Land<'a>,
}

impl<'a> Heights<'a> {
    /// Prepares to answer for any place.
    pub fn new(layout: &'a Layout) -> Self {
        let pieces = pieces::all(layout);
        let near_pieces = BoxIndex::new(pieces.iter().map(Piece::reach));
        let ramps = curb_ramps::ramps_of(layout);
        let near_ramps = BoxIndex::new(ramps.iter().map(|ramp| Rect::around(ramp.creases().flatten())));

        Self { pieces, near_pieces, ramps, near_ramps, land: Land::new(layout) }
    }

    /// Whether, but for crowns and dropped curbs, both surfaces of level 0 are flat throughout a rectangle.
    pub fn is_flat(&self, rect: Rect) -> bool {
        self.land.is_flat(rect) && self.near_pieces.touching(rect).all(|piece| self.pieces[piece].is_flat())
    }

    /// The road's surface.
    pub fn paved(&self, place: DVec2, level: i32) -> f64 {
        self.blend(place, level).map_or_else(|| self.land.at(place), |blend| blend.height_m + blend.crown_m)
    }

    /// The same without its crown.
    pub fn gutter(&self, place: DVec2, level: i32) -> f64 {
        self.blend(place, level).map_or_else(|| self.land.at(place), |blend| blend.height_m)
    }

    /// The surface of sidewalks and blocks.
    pub fn raised(&self, place: DVec2, level: i32) -> f64 {
        let (height_m, curb_m) = self.raised_and_curb(place, level);
        height_m - self.curb_drop(place, level) * (curb_m - CURB_LIP_M).max(0.0)
    }

    /// The same without dropped curbs.
    pub fn undropped(&self, place: DVec2, level: i32) -> f64 {
        self.raised_and_curb(place, level).0
    }

    /// The share of the curb's height that is taken away at a place.
    pub fn curb_drop(&self, place: DVec2, level: i32) -> f64 {
        let ramps = self.near_ramps.at(place).map(|ramp| &self.ramps[ramp]).filter(|ramp| ramp.level == level);
        ramps.map(|ramp| ramp.drop_at(place)).fold(0.0, f64::max)
    }

    fn raised_and_curb(&self, place: DVec2, level: i32) -> (f64, f64) {
        let Some(Blend { height_m, curb_m, outside_m, banks_m, .. }) = self.blend(place, level) else {
            return (self.land.at(place), 0.0);
        };
        let street_m = height_m + curb_m;
        if level != 0 || outside_m <= 0.0 {
            return (street_m, curb_m);
        }
        // Each piece limits the land to its own bank. Right behind a sidewalk, the blend must still be met exactly.
        let land_m = self.land.at(place);
        let [lowest_m, highest_m] = banks_m;
        let far_m =
            if lowest_m <= highest_m { land_m.clamp(lowest_m, highest_m) } else { lowest_m.midpoint(highest_m) };
        let near_m = land_m.clamp(street_m - BANK_SLOPE * outside_m, street_m + BANK_SLOPE * outside_m);
        (near_m + (far_m - near_m) * plane::smoothstep(outside_m / STEP_FADE_M), curb_m)
    }

    fn blend(&self, place: DVec2, level: i32) -> Option<Blend> {
        let near = self.near_pieces.at(place).map(|piece| &self.pieces[piece]).filter(|piece| piece.is_on(level));
        let shares: SmallVec<[Share; 48]> = near.filter_map(|piece| piece.share(place, level)).collect();
        let mean = |weight: &dyn Fn(&Share) -> f64, value: fn(&Share) -> f64| {
            let (sum, total) = shares
                .iter()
                .fold((0.0, 0.0), |(sum, total), share| (sum + weight(share) * value(share), total + weight(share)));
            sum / total
        };
        let first_m = shares.first()?.height_m;
        let outside_m = shares.iter().map(|share| share.outside_m).fold(f64::INFINITY, f64::min);
        let mut height_m = mean(&|share| share.weight, |share| share.height_m);

        // A road must not be drawn toward a ramp beside it. So, as in a bilateral filter, a piece counts for less the
        // further its height is from that of the very nearest.
        let is_stepped = shares.iter().any(|share| (share.height_m - first_m).abs() > SAME_HEIGHT_M / 2.0);
        if is_stepped && outside_m < STEP_FADE_M {
            let nearest_m = mean(&|share| share.sharp_weight, |share| share.height_m);
            let likeness = |share: &Share| {
                squared(falloff(((share.height_m - nearest_m).abs() - SAME_HEIGHT_M).max(0.0) / SAME_HEIGHT_M))
            };
            let stepped_m = mean(&|share| share.weight * likeness(share), |share| share.height_m);
            height_m = stepped_m + (height_m - stepped_m) * plane::smoothstep(outside_m / STEP_FADE_M);
        }
        let crown_m = shares.iter().map(|share| share.crown_m).fold(0.0, f64::max);
        let banks_m = shares.iter().filter(|share| share.outside_m.is_finite()).fold(
            [f64::NEG_INFINITY, f64::INFINITY],
            |[lowest_m, highest_m], share| {
                let rise_m = bank_rise_m(share.outside_m.max(0.0), BANK_SLOPE, MAX_BANK_WIDTH_M);
                [lowest_m.max(share.verge_m - rise_m), highest_m.min(share.verge_m + rise_m)]
            },
        );
        Some(Blend { banks_m, height_m, curb_m: mean(&|share| share.weight, |share| share.curb_m), crown_m, outside_m })
    }
}

fn squared(value: f64) -> f64 {
    value * value
}

/// From 1 at 0, through a half at 1.
fn falloff(distance: f64) -> f64 {
    1.0 / (1.0 + distance * distance)
}
