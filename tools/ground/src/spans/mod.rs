//! The walls, portals and piers of bridges and tunnels.

mod openings;

use bakehouse_city::plane::{self, Ring, ShapeIndex};
use bakehouse_city::{CLEARANCE_M, DECK_DEPTH_M, FaceKind, Line, Road, Seam, Side};
use glam::{DVec2, DVec3};

pub use self::openings::Openings;
use self::openings::{Opening, across};
use crate::batch::{Kind, Look, Triangle};
use crate::site::Site;
use crate::style::Part;

/// Heights along a span are tried this often.
const STEP_M: f64 = 3.0;
/// A tunnel has a roof where this much ground lies over its ceiling.
const MIN_COVER_M: f64 = 0.3;
/// The land is cut so far back from a span, under its walls.
const OVERCUT_M: f64 = 0.05;
const WALL_THICKNESS_M: f64 = 0.35;
const PARAPET_M: f64 = 1.0;
/// A retaining wall's top is this far above the land.
const COPING_M: f64 = 0.04;
const PIER_SPACING_M: f64 = 22.0;
const PIER_THICKNESS_M: f64 = 1.0;
const MIN_PIER_HEIGHT_M: f64 = 1.5;

/// Where a wall that holds back the land ends: just above a block, and out of sight under a street.
fn coping_m(site: &Site, place: DVec2) -> f64 {
    let is_street = site.faces.kind(place, 0).is_some_and(|kind| kind != FaceKind::Block);
    site.heights.undropped(place, 0) + if is_street { -MIN_COVER_M } else { COPING_M }
}

struct Builder<'a> {
    site: &'a Site<'a>,
    triangles: Vec<Triangle>,
}

/// A cut across a wall: its inner and outer face, and its foot and top.
#[derive(Clone, Copy)]
struct Section {
    places: [DVec2; 2],
    heights_m: [f64; 2],
}

impl Section {
    /// Inner foot, inner top, outer top, outer foot.
    fn corners(&self) -> [DVec3; 4] {
        [(0, 0), (0, 1), (1, 1), (1, 0)].map(|(place, height)| self.places[place].extend(self.heights_m[height]))
    }
}

impl Builder<'_> {
    /// A wall from one section to the next, whose inner face is on its left.
    fn wall(&mut self, road: &Road, sections: [Section; 2], capped: [bool; 2]) {
        let material = self.site.style_of(road).material(Part::Wall);
        let [a, b] = sections.map(|section| section.corners());
        let sides = (0..4).map(|side| [b[side], a[side], a[(side + 1) % 4], b[(side + 1) % 4]]);
        let caps = [[a[3], a[2], a[1], a[0]], b]
            .into_iter()
            .zip(capped)
            .filter_map(|(cap, is_wanted)| is_wanted.then_some(cap));
        for corners in sides.chain(caps) {
            self.triangles.extend(Triangle::facet(
                Look { kind: Kind::Block, material },
                corners,
                self.site.styles.materials[material].size_m,
            ));
        }
    }

    /// A free-standing wall on the right of a line.
    fn slab(&mut self, road: &Road, [from, to]: [DVec2; 2], thickness_m: f64, heights_m: impl Fn(DVec2) -> [f64; 2]) {
        let behind = -(to - from).normalize_or_zero().perp() * thickness_m;
        self.wall(
            road,
            [from, to].map(|place| Section { places: [place, place + behind], heights_m: heights_m(place) }),
            [true; 2],
        );
    }

    /// Parapets and retaining walls round a level's ground, but not across the ways into it.
    fn outline(&mut self, ring: &Ring, level: i32, seams: &[Seam], city: &ShapeIndex) {
        let Site { layout, heights, faces, openings, .. } = self.site;
        let Some(line) =
            Line::flat([ring[ring.len() - 1]].into_iter().chain(ring.iter().copied()).chain(ring[..2].iter().copied()))
        else {
            return;
        };
        let corners = &line.stations()[1..line.stations().len() - 1];
        let mut stations: Vec<f64> =
            corners.array_windows().flat_map(|&[from, to]| plane::steps(from, to, STEP_M)).collect();
        stations.dedup();
        let road_beside = |&[from, to]: &[f64; 2]| {
            let [inside, middle, outside] =
                [OVERCUT_M, 0.0, -2.0 * WALL_THICKNESS_M].map(|left_m| line.beside(from.midpoint(to), left_m));
            let is_on = |seam: &Seam| {
                seam.levels.contains(&level)
                    && (middle - seam.centre).dot(seam.onward).abs() < 2.0 * OVERCUT_M
                    && middle.distance(seam.centre) < seam.reach_m + 1.0
            };
            let is_level_with = |other: i32| {
                faces.kind(outside, other).is_some_and(FaceKind::is_paved)
                    && (heights.gutter(outside, other) - heights.gutter(inside, level)).abs() < PARAPET_M
            };
            let is_way_in = seams.iter().any(is_on)
                || !city.contains(outside)
                || (level - 1..=level + 1).chain([0]).any(|other| other != level && is_level_with(other));
            layout.find_road_of(&layout.faces[faces.find(inside, level)?]).filter(|_| !is_way_in)
        };
        let roads: Vec<Option<usize>> = stations.array_windows().map(road_beside).collect();
        let opens = |index: usize| {
            stations[index..][..2].iter().any(|&end| openings.is_open(line.beside(end, OVERCUT_M), level))
        };
        for (index, &[from, to]) in stations.array_windows().enumerate() {
            let Some(road) = roads[index] else { continue };
            let is_open = opens(index);
            let section = |station: f64| {
                let places = [0.0, -WALL_THICKNESS_M].map(|left_m| line.beside(station, left_m));
                let gutter_m = heights.gutter(places[0], level);
                let land_m = coping_m(self.site, places[1]);
                let top_m = match level {
                    1.. => land_m.max(heights.undropped(places[0], level) + PARAPET_M),
                    _ if is_open => land_m.max(heights.undropped(places[0], level)),
                    _ => gutter_m + CLEARANCE_M,
                };
                Section { places, heights_m: [gutter_m - DECK_DEPTH_M, top_m] }
            };
            let capped = [index + roads.len() - 1, index + 1]
                .map(|other| other % roads.len())
                .map(|other| roads[other].is_none() || opens(other) != is_open);
            self.wall(&layout.roads[road], [from, to].map(section), capped);
        }
    }

    /// Closes the cut in the land over a tunnel's portal.
    fn headwall(&mut self, opening: &Opening, end: usize) {
        let site @ Site { layout, heights, .. } = self.site;
        let road = &layout.roads[opening.road];
        let mut ends = across(road, opening.stations[end], WALL_THICKNESS_M);
        if end == 1 {
            ends.reverse();
        }
        let shares: Vec<f64> = plane::steps(0.0, 1.0, STEP_M / ends[0].distance(ends[1])).collect();
        for shares in shares.array_windows::<2>() {
            let heights_m =
                |place| [heights.gutter(place, opening.level) + CLEARANCE_M - COPING_M, coping_m(site, place)];
            self.slab(road, shares.map(|share| ends[0].lerp(ends[1], share)), WALL_THICKNESS_M, heights_m);
        }
    }

    fn piers(&mut self, road: &Road) {
        let Site { heights, faces, .. } = self.site;
        let [start, end] = road.mouths();
        let level = road.profile.level;
        for station in plane::steps(start, end, PIER_SPACING_M).filter(|&station| station > start && station < end) {
            let ends = Side::BOTH.map(|side| road.line.beside(station, side.sign() * road.profile.width_m / 3.0));
            let is_free = |place: DVec2| {
                faces.kind(place, 0) == Some(FaceKind::Block)
                    && (-1..level).all(|other| other == 0 || faces.kind(place, other).is_none())
            };
            let mut footing = plane::steps(0.0, 1.0, 0.25).flat_map(|share| {
                [0.0, PIER_THICKNESS_M]
                    .map(|ahead_m| ends[0].lerp(ends[1], share) + road.line.tangent(station) * ahead_m)
            });
            let heights_m =
                |place| [heights.undropped(place, 0) - DECK_DEPTH_M, heights.gutter(place, level) - DECK_DEPTH_M / 2.0];
            let [foot_m, top_m] = heights_m(ends[0].midpoint(ends[1]));
            if footing.all(is_free) && top_m - foot_m > MIN_PIER_HEIGHT_M + DECK_DEPTH_M {
                self.slab(road, [ends[1], ends[0]], PIER_THICKNESS_M, heights_m);
            }
        }
    }

    /// Closes the space under the place where two levels' roads meet.
    fn abutment(&mut self, road: &Road, end: usize) {
        let station = road.mouths()[end];
        let [left, right] = across(road, station, 0.0);
        let heights = &self.site.heights;
        let heights_m =
            |place| [-2.0 * DECK_DEPTH_M, -COPING_M].map(|rise_m| heights.gutter(place, road.profile.level) + rise_m);
        let shift = road.line.tangent(station) * WALL_THICKNESS_M / 2.0;
        self.slab(road, [left + shift, right + shift], WALL_THICKNESS_M, heights_m);
    }
}

/// Everything of the bridges and tunnels but their floors, undersides and ceilings.
pub fn structures(site: &Site) -> Vec<Triangle> {
    let layout = site.layout;
    let mut builder = Builder { site, triangles: Vec::new() };
    let seams = layout.seams();
    let city = ShapeIndex::new([&layout.boundary[..]]);
    for level in layout.levels().into_iter().filter(|&level| level != 0) {
        for ring in layout.joined(level, |_| true).iter().flatten() {
            builder.outline(ring, level, &seams, &city);
        }
    }
    for opening in &site.openings.list {
        (0..2).filter(|&end| opening.has_portal[end]).for_each(|end| builder.headwall(opening, end));
    }
    for road in layout.outer_roads().filter(|road| road.profile.level != 0) {
        let changes_level = |&end: &usize| layout.junction(&road.ends[end].junction).level != road.profile.level;
        (0..2).filter(changes_level).for_each(|end| builder.abutment(road, end));
        if road.profile.level > 0 {
            builder.piers(road);
        }
    }
    builder.triangles
}
