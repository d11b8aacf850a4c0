//! The height of the ground anywhere, as two continuous surfaces for each level: the paved one, and the raised one of
//! sidewalks and blocks. Curbs join them.
//!
//! Each short piece of road is a plane. The planes near a place are blended by distance (Shepard 1968), so roads are
//! level from side to side, and junctions and overlaps need no cases of their own. Beyond the sidewalks the land takes
//! over, with a bank where it is higher or lower.

use glam::DVec2;
use smallvec::SmallVec;

use crate::plane::{self, BoxIndex, Rect, Shape, ShapeIndex};
use crate::{AreaKind, DEFAULT_CURB_M, Layout, Road, Seam, Side};

/// The rise from a gutter toward the crown, for each metre.
const CAMBER: f64 = 0.02;
const MAX_CROWN_M: f64 = 0.15;
/// A road leans into a junction on a hillside over this length.
const TILT_LENGTH_M: f64 = 18.0;
/// A piece's weight falls steeply once a place is this far beyond its curb.
const FALLOFF_M: f64 = 1.5;
const SHARP_FALLOFF_M: f64 = 0.4;
/// Pieces whose heights differ by more belong to different streets, with a step between them.
const SAME_HEIGHT_M: f64 = 0.4;
/// The step is eased into a slope where the streets leave so much room.
const STEP_FADE_M: f64 = 2.0;
/// Longer pieces weigh no more, since only their nearest part counts.
const MAX_WEIGHT_LENGTH_M: f64 = 8.0;
/// The rise of a cutting or an embankment for each metre.
const BANK_SLOPE: f64 = 0.6;
/// A bank starts so far behind the sidewalk.
const VERGE_M: f64 = 0.5;
/// And has met the land within this distance, more steeply if need be.
const MAX_BANK_WIDTH_M: f64 = 16.0;
/// Within this distance of a seam, both levels blend the same pieces, and so meet.
const SEAM_OVERLAP_M: f64 = 14.0;
/// Water lies so far below the lowest point of its shore.
const WATER_DEPTH_M: f64 = 0.9;
/// Its shore rises at this slope, or more steeply where the land is too high to be met within the next distance.
const SHORE_SLOPE: f64 = 0.4;
const MAX_SHORE_WIDTH_M: f64 = 60.0;
/// What is left of a dropped curb.
const CURB_LIP_M: f64 = 0.02;

/// A straight piece of road.
struct Piece {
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
struct Share {
    weight: f64,
    /// Nearly all of it goes to the nearest street.
    sharp_weight: f64,
    height_m: f64,
    /// At the back of its sidewalk.
    verge_m: f64,
    curb_m: f64,
    crown_m: f64,
    outside_m: f64,
}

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

/// A dropped curb at one end of a crossing.
#[derive(Clone, Copy)]
pub struct CurbRamp {
    /// That of its sidewalk.
    pub level: i32,
    /// The middle of its foot.
    centre: DVec2,
    /// From the road into the sidewalk.
    inward: DVec2,
    half_width_m: f64,
    depth_m: f64,
}

impl CurbRamp {
    /// The curb comes down over this length on either side.
    const FLARE_M: f64 = 0.8;
    const MAX_DEPTH_M: f64 = 1.5;
    /// Of the sidewalk's width, so that a level strip stays behind it.
    const MAX_DEPTH_SHARE: f64 = 0.7;
    /// It is continued so far into the road, where the curb curves.
    const OVERHANG_M: f64 = 0.4;

    fn place(&self, along_m: f64, inward_m: f64) -> DVec2 {
        self.centre + self.inward.perp() * along_m + self.inward * inward_m
    }

    /// The edges between its planes.
    pub fn creases(&self) -> impl Iterator<Item = [DVec2; 2]> {
        let outer_m = self.half_width_m + Self::FLARE_M;
        let foot_m = self.half_width_m - Self::FLARE_M * Self::OVERHANG_M / self.depth_m;
        let top = move |sign: f64| self.place(sign * outer_m, self.depth_m);
        let feet = [outer_m, foot_m, -foot_m, -outer_m];
        let sides = feet.map(|along_m| [top(along_m.signum()), self.place(along_m, -Self::OVERHANG_M)]);
        sides.into_iter().chain([[top(1.0), top(-1.0)]])
    }

    /// The share of the curb's height that it takes away at a place.
    fn drop_at(&self, place: DVec2) -> f64 {
        let inward_m = (place - self.centre).dot(self.inward);
        let along_m = (place - self.centre).perp_dot(self.inward).abs();
        let flare = (self.half_width_m + Self::FLARE_M - along_m) / Self::FLARE_M;
        if inward_m < -Self::OVERHANG_M { 0.0 } else { flare.min(1.0 - inward_m / self.depth_m).clamp(0.0, 1.0) }
    }
}

/// A lake or a river, which is level.
pub struct Water {
    level_m: f64,
    /// How far it lies below the highest point of its shore, and where that is.
    pub deepest: (f64, DVec2),
    shore_width_m: f64,
}

impl Water {
    /// From the land along its outline.
    pub fn new(shapes: &[Shape], layout: &Layout) -> Self {
        let step_m = layout.land.as_ref().map_or(f64::INFINITY, |land| land.spacing_m.max(1.0));
        let outline = plane::shape_edges(shapes)
            .flat_map(|[a, b]| plane::steps(0.0, 1.0, step_m / a.distance(b)).map(move |share| a.lerp(b, share)));
        let mut heights: Vec<(f64, DVec2)> = outline.map(|place| (dry_land(layout, place), place)).collect();
        heights.sort_by(|a, b| a.0.total_cmp(&b.0));
        let level_m = heights.first().map_or(0.0, |lowest| lowest.0) - WATER_DEPTH_M;
        let deepest = heights.last().map_or((0.0, DVec2::ZERO), |&(highest_m, place)| (highest_m - level_m, place));
        Self { level_m, deepest, shore_width_m: (2.0 * deepest.0 / SHORE_SLOPE).min(MAX_SHORE_WIDTH_M) }
    }
}

/// The rise of a bank, which steepens without bound toward its greatest width, and so always meets the land.
fn bank_rise_m(distance_m: f64, slope: f64, max_width_m: f64) -> f64 {
    slope * distance_m / (1.0 - squared(squared(distance_m / max_width_m))).max(f64::EPSILON)
}

/// One side of a lake or a river.
struct Shore {
    edge: [DVec2; 2],
    /// Index of its water.
    water: usize,
}

/// A layout's heights.
pub struct Heights<'a> {
    layout: &'a Layout,
    pieces: Vec<Piece>,
    near_pieces: BoxIndex,
    /// Every dropped curb.
    pub ramps: Vec<CurbRamp>,
    near_ramps: BoxIndex,
    waters: ShapeIndex,
    bodies: Vec<Water>,
    shores: Vec<Shore>,
    near_shores: BoxIndex,
}

impl<'a> Heights<'a> {
    /// The crown dies away over this length before a junction.
    pub const CROWN_FADE_M: f64 = 5.0;

    /// Prepares to answer for any place.
    pub fn new(layout: &'a Layout) -> Self {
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
        let near_pieces = BoxIndex::new(pieces.iter().map(|piece| {
            let reach_m = piece.half_widths_m[0].max(piece.half_widths_m[1]) + piece.sidewalk_m;
            Rect::around(piece.ends).grown(reach_m + VERGE_M + MAX_BANK_WIDTH_M)
        }));
        let ramps = ramps_of(layout);
        let near_ramps = BoxIndex::new(ramps.iter().map(|ramp| Rect::around(ramp.creases().flatten())));

        let waters = layout.areas.iter().filter(|area| area.kind == AreaKind::Water);
        let waters: Vec<&[Shape]> = waters.flat_map(|area| area.shapes.chunks(1)).collect();
        let bodies: Vec<Water> = waters.iter().map(|shapes| Water::new(shapes, layout)).collect();
        let shores_of = |(water, shapes)| plane::shape_edges(shapes).map(move |edge| Shore { edge, water });
        let shores: Vec<Shore> = waters.iter().copied().enumerate().flat_map(shores_of).collect();
        let near_shores =
            BoxIndex::new(shores.iter().map(|shore| Rect::around(shore.edge).grown(bodies[shore.water].shore_width_m)));
        Self {
            layout,
            pieces,
            near_pieces,
            ramps,
            near_ramps,
            bodies,
            waters: ShapeIndex::new(waters),
            near_shores,
            shores,
        }
    }

    /// Whether, but for crowns and dropped curbs, both surfaces of level 0 are flat throughout a rectangle.
    pub fn is_flat(&self, rect: Rect) -> bool {
        let is_plain = |piece: &Piece| {
            piece.height_m == 0.0 && piece.gradient == DVec2::ZERO && piece.curb_m == DEFAULT_CURB_M || !piece.is_on(0)
        };
        self.layout.land.is_none()
            && self.near_shores.touching(rect).next().is_none()
            && !self.waters.contains(rect.centre())
            && self.near_pieces.touching(rect).all(|piece| is_plain(&self.pieces[piece]))
    }

    /// The road's surface.
    pub fn paved(&self, place: DVec2, level: i32) -> f64 {
        self.blend(place, level).map_or_else(|| self.land(place), |blend| blend.height_m + blend.crown_m)
    }

    /// The same without its crown.
    pub fn gutter(&self, place: DVec2, level: i32) -> f64 {
        self.blend(place, level).map_or_else(|| self.land(place), |blend| blend.height_m)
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
            return (self.land(place), 0.0);
        };
        let street_m = height_m + curb_m;
        if level != 0 || outside_m <= 0.0 {
            return (street_m, curb_m);
        }
        // Each piece limits the land to its own bank. Right behind a sidewalk, the blend must still be met exactly.
        let land_m = self.land(place);
        let [lowest_m, highest_m] = banks_m;
        let far_m =
            if lowest_m <= highest_m { land_m.clamp(lowest_m, highest_m) } else { lowest_m.midpoint(highest_m) };
        let near_m = land_m.clamp(street_m - BANK_SLOPE * outside_m, street_m + BANK_SLOPE * outside_m);
        (near_m + (far_m - near_m) * plane::smoothstep(outside_m / STEP_FADE_M), curb_m)
    }

    /// The land with its water, and without streets.
    fn land(&self, place: DVec2) -> f64 {
        let shores = self.near_shores.at(place).map(|shore| &self.shores[shore]).map(|Shore { edge, water }| {
            let Water { level_m, shore_width_m, .. } = self.bodies[*water];
            level_m + bank_rise_m(plane::distance_to(*edge, place), SHORE_SLOPE, shore_width_m)
        });
        let water_m = self.waters.at(place).map(|water| self.bodies[water].level_m).reduce(f64::min);
        water_m.unwrap_or_else(|| shores.fold(dry_land(self.layout, place), f64::min))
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

impl Piece {
    fn is_on(&self, level: i32) -> bool {
        self.level == level || self.seam.is_some_and(|seam| seam.levels.contains(&level))
    }

    fn plane_at(&self, place: DVec2) -> f64 {
        self.height_m + self.gradient.dot(place - self.ends[0])
    }

    /// Nothing if the place is beyond its bank.
    fn share(&self, place: DVec2, level: i32) -> Option<Share> {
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
        let is_own = self.level == level;
        (weight > 0.0).then(|| Share {
            weight,
            sharp_weight: weight * squared(sharpness),
            height_m: self.plane_at(place),
            verge_m: self.plane_at(nearest + (place - nearest).clamp_length_max(half_width_m + self.sidewalk_m))
                + self.curb_m,
            curb_m: self.curb_m,
            crown_m: if is_own { between(self.crowns_m) * (1.0 - across) } else { 0.0 },
            outside_m: if is_own { beyond_sidewalk_m - VERGE_M } else { f64::INFINITY },
        })
    }
}

fn dry_land(layout: &Layout, place: DVec2) -> f64 {
    layout.land.as_ref().map_or(DEFAULT_CURB_M, |land| land.at(place))
}

impl Road {
    /// Its rise to the left for each metre, at a station.
    pub fn tilt(&self, station: f64) -> f64 {
        let [start, end] = self.mouths();
        let [first, last] = [self.ends[0].tilt, self.ends[1].tilt];
        if self.inner {
            return first + (last - first) * (station / self.line.length()).clamp(0.0, 1.0);
        }
        let length_m = TILT_LENGTH_M.min(end - start);
        first * (1.0 - plane::smoothstep((station - start) / length_m))
            + last * (1.0 - plane::smoothstep((end - station) / length_m))
    }

    /// The stations at which its crown changes its course.
    pub fn crown_stations(&self) -> Vec<f64> {
        let [start, end] = self.mouths();
        let fade_m = Heights::CROWN_FADE_M.min((end - start) / 2.0);
        let mut stations = self.curb_stations(start, end);
        stations.extend((self.ends[0].mouth_m > 0.0).then_some(start + fade_m));
        stations.extend((self.ends[1].mouth_m > 0.0).then_some(end - fade_m));
        stations.sort_by(f64::total_cmp);
        stations.dedup();
        stations
    }

    fn crown_m(&self, station: f64) -> f64 {
        let fade = |end: usize| match self.ends[end].mouth_m {
            0.0 => 1.0,
            mouth_m => ((self.station(end, station) - mouth_m) / Heights::CROWN_FADE_M).clamp(0.0, 1.0),
        };
        if self.inner { 0.0 } else { (CAMBER * self.half_width_m(station)).min(MAX_CROWN_M) * fade(0).min(fade(1)) }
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

fn ramps_of(layout: &Layout) -> Vec<CurbRamp> {
    let mut ramps = Vec::new();
    for crossing in &layout.crossings {
        let road = layout.road(&crossing.road);
        for side in Side::BOTH {
            let sidewalk_m = road.profile.sidewalks_m[side as usize];
            // An alley has no sidewalk of its own, but cuts through another's.
            let depth_m = if sidewalk_m > 0.0 { sidewalk_m * CurbRamp::MAX_DEPTH_SHARE } else { f64::INFINITY };
            ramps.push(CurbRamp {
                level: crossing.level,
                centre: road.line.beside(crossing.station, side.sign() * road.half_width_m(crossing.station)),
                inward: road.line.tangent(crossing.station).perp() * side.sign(),
                half_width_m: (crossing.width_m / 2.0 - CurbRamp::FLARE_M).max(CurbRamp::FLARE_M / 2.0),
                depth_m: depth_m.min(CurbRamp::MAX_DEPTH_M),
            });
        }
    }
    ramps
}
