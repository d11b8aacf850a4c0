//! Roads as short planes, and how much each counts at a place.

use glam::DVec2;

use super::camber::TILT_LENGTH_M;
use super::{MAX_BANK_WIDTH_M, falloff, squared};
use crate::plane::{self, BoxIndex, Rect};
use crate::{DEFAULT_CURB_M, Layout, Road, Seam};

/// A piece's weight falls steeply once a place is this far beyond its curb.
const FALLOFF_M: f64 = 1.5;
const SHARP_FALLOFF_M: f64 = 0.4;
/// A piece's crown reaches so far past its ends: over the wedge outside a bend, and not into a junction.
const CROWN_OVERLAP_M: f64 = 1.0;
/// Longer pieces weigh no more, since only their nearest part counts.
const MAX_WEIGHT_LENGTH_M: f64 = 8.0;
/// Within this distance of a seam, both levels blend the same pieces, and so meet.
const SEAM_OVERLAP_M: f64 = 14.0;
/// A bank starts so far behind the sidewalk.
const VERGE_M: f64 = 0.5;

/// A straight piece of road.
pub struct Piece {
    ends: [DVec2; 2],
    height_m: f64,
    /// Rise for each metre east and north.
    gradient: DVec2,
    half_widths_m: [f64; 2],
    /// The wider of the two.
    sidewalk_m: f64,
    crowns_m: [f64; 2],
    curb_m: f64,
    level: i32,
    /// A seam that it is near.
    seam: Option<Seam>,
}

/// What one piece makes of a place.
pub struct Share {
    pub weight: f64,
    /// Nearly all of it goes to the nearest street.
    pub sharp_weight: f64,
    pub height_m: f64,
    /// At the back of its sidewalk.
    pub verge_m: f64,
    pub curb_m: f64,
    pub crown_m: f64,
    pub outside_m: f64,
}

impl Piece {
    /// All that it may change.
    pub fn reach(&self) -> Rect {
        let half_width_m = self.half_widths_m[0].max(self.half_widths_m[1]);
        Rect::around(self.ends).grown(half_width_m + self.sidewalk_m + VERGE_M + MAX_BANK_WIDTH_M)
    }

    /// Whether it leaves level 0 as flat as it finds it.
    pub fn is_flat(&self) -> bool {
        self.height_m == 0.0 && self.gradient == DVec2::ZERO && self.curb_m == DEFAULT_CURB_M || !self.is_on(0)
    }

    pub fn is_on(&self, level: i32) -> bool {
        self.level == level || self.seam.is_some_and(|seam| seam.levels.contains(&level))
    }

    fn plane_at(&self, place: DVec2) -> f64 {
        self.height_m + self.gradient.dot(place - self.ends[0])
    }

    /// Nothing if the place is beyond its bank.
    pub fn share(&self, place: DVec2, level: i32) -> Option<Share> {
        let [start, end] = self.ends;
        let along = plane::nearest_share(self.ends, place);
        let between = |[from, to]: [f64; 2]| from + (to - from) * along;
        let nearest = start.lerp(end, along);
        let distance_m = nearest.distance(place);
        let half_width_m = between(self.half_widths_m);
        // A level's street ends square at a seam, and leaves alone what passes under the bridge.
        let past_seam_m = self.seam.map_or(f64::NEG_INFINITY, |seam| {
            (place - seam.centre).dot(seam.onward) * if level == seam.levels[0] { 1.0 } else { -1.0 }
        });
        let beyond_curb_m = (distance_m - half_width_m).max(past_seam_m).max(0.0);
        let beyond_sidewalk_m = (distance_m - half_width_m - self.sidewalk_m).max(past_seam_m);
        let remaining = 1.0 - (beyond_sidewalk_m - VERGE_M).max(0.0) / MAX_BANK_WIDTH_M;
        let across = distance_m / half_width_m;
        let nearness = falloff(beyond_curb_m / FALLOFF_M);
        let weight =
            start.distance(end).min(MAX_WEIGHT_LENGTH_M) * remaining * falloff(across) * nearness * squared(nearness);
        let sharpness =
            falloff(beyond_curb_m / SHARP_FALLOFF_M) * falloff(beyond_sidewalk_m.max(0.0) / SHARP_FALLOFF_M);
        let past_end_m = (place - nearest).dot((end - start).normalize_or_zero()).abs();
        let is_own = self.level == level;
        (weight > 0.0).then(|| Share {
            weight,
            sharp_weight: weight * squared(sharpness),
            height_m: self.plane_at(place),
            verge_m: self.plane_at(nearest + (place - nearest).clamp_length_max(half_width_m + self.sidewalk_m))
                + self.curb_m,
            curb_m: self.curb_m,
            crown_m: if is_own {
                between(self.crowns_m) * (1.0 - across).max(0.0) * (1.0 - past_end_m / CROWN_OVERLAP_M)
            } else {
                0.0
            },
            outside_m: if is_own { beyond_sidewalk_m - VERGE_M } else { f64::INFINITY },
        })
    }
}

fn pieces_of(road: &Road, layout: &Layout) -> Vec<Piece> {
    /// A piece is no longer where its road leans, so that the lean changes smoothly.
    const LEANING_STEP_M: f64 = 3.0;
    let mut stations = road.line.stations().to_vec();
    if !road.inner {
        stations.extend(road.crown_stations());
    }
    for end in (0..2).filter(|&end| road.ends[end].tilt != 0.0) {
        let reach_m = (road.ends[end].mouth_m + TILT_LENGTH_M).min(road.line.length());
        stations.extend(plane::steps(0.0, reach_m, LEANING_STEP_M).map(|distance_m| road.station(end, distance_m)));
    }
    stations.sort_by(f64::total_cmp);
    stations.dedup_by(|later, earlier| *later - *earlier < 1.0 / plane::UNITS_PER_M);

    // A turning circle is taken as a widening of the road's end.
    let circles_m = road.ends.each_ref().map(|end| layout.junction(&end.junction).radius_m);
    let half_width_m = |station: f64| {
        let in_circle = (0..2).filter(|&end| road.station(end, station) < road.ends[end].mouth_m / 2.0);
        in_circle.map(|end| circles_m[end]).fold(road.half_width_m(station), f64::max)
    };
    let piece = |&[from, to]: &[f64; 2]| {
        let [start, end] = [from, to].map(|station| road.line.at(station));
        let along = (end - start).truncate().normalize_or_zero();
        let middle = from.midpoint(to);
        Piece {
            ends: [start.truncate(), end.truncate()],
            height_m: start.z,
            gradient: along * (end.z - start.z) / (to - from) + along.perp() * road.tilt(middle),
            half_widths_m: [from, to].map(half_width_m),
            sidewalk_m: road.profile.reach_m() - road.profile.width_m / 2.0,
            crowns_m: [from, to].map(|station| road.crown_m(station)),
            curb_m: road.profile.curb_m,
            level: layout.level_at(road, middle),
            seam: None,
        }
    };
    stations.array_windows().map(piece).collect()
}

/// Those of every road, each with the seam that it leads to.
pub fn all(layout: &Layout) -> Vec<Piece> {
    let seams = layout.seams();
    let near_seams = BoxIndex::new(seams.iter().map(|seam| Rect::around([seam.centre]).grown(SEAM_OVERLAP_M)));
    let mut pieces: Vec<Piece> = layout.roads.iter().flat_map(|road| pieces_of(road, layout)).collect();
    for piece in &mut pieces {
        let is_near = |seam: &&Seam| {
            let share = plane::nearest_share(piece.ends, seam.centre);
            let off = piece.ends[0].lerp(piece.ends[1], share) - seam.centre;
            // Of two bridges side by side, or one over another, it belongs to the one that it leads to.
            let is_in_line = off.perp_dot(seam.onward).abs() < seam.reach_m / 2.0
                && (piece.plane_at(seam.centre) - seam.height_m).abs() < 1.0;
            let is_past = (piece.ends[0].midpoint(piece.ends[1]) - seam.centre).dot(seam.onward) > 0.0;
            seam.levels.contains(&piece.level)
                && off.length() < SEAM_OVERLAP_M
                && is_in_line
                && is_past == (piece.level == seam.levels[1])
        };
        let near = near_seams.sorted(Rect::around(piece.ends)).into_iter().map(|seam| &seams[seam]).filter(is_near);
        let distance_m = |seam: &Seam| plane::distance_to(piece.ends, seam.centre);
        piece.seam = near.min_by(|a, b| distance_m(a).total_cmp(&distance_m(b))).copied();
    }
    pieces
}
