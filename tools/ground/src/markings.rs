//! Lane lines, crossings, stop lines and arrows.

use bakehouse_city::plane::{self, Rect, Ring};
use bakehouse_city::{Class, Control, Crossing, Direction, Form, Junction, Road, Side};
use foldhash::HashMap;
use glam::{DVec2, DVec3, Vec4};
use rayon::prelude::*;

use crate::batch::{Batches, Kind, Look, Triangle, Vertex};
use crate::site::Site;
use crate::slices;
use crate::style::{Marking, Part};
use crate::tiling::{Tile, Tiling};

/// Above the road, so that it does not flicker.
const LIFT_M: f64 = 0.015;
/// A mark that is this near to one plane is not cut along the road's triangles.
const FLATNESS_M: f64 = 0.004;
const LINE_WIDTH_M: f64 = 0.12;
const DASH_M: f64 = 3.0;
const DASH_PERIOD_M: f64 = 7.5;
const STRIPE_WIDTH_M: f64 = 0.5;
/// Between a curb and the paint nearest to it.
const CURB_GAP_M: f64 = 0.3;
const STOP_LINE_M: f64 = 0.4;
/// A line to give way at is thinner, and broken.
const YIELD_LINE_M: f64 = 0.25;
/// From the stop line to an arrow's tip, and from there to its tail.
const ARROW_GAP_M: f64 = 3.0;
const ARROW_LENGTH_M: f64 = 4.5;

/// A convex patch of paint.
#[derive(Clone)]
pub struct Mark {
    pub ring: Ring,
    material: usize,
}

struct Painter<'a> {
    site: &'a Site<'a>,
    road: &'a Road,
    crossings: &'a [&'a Crossing],
    marks: Vec<Mark>,
}

pub fn by_tile(site: &Site, tiling: Tiling) -> HashMap<(Tile, i32), Vec<Mark>> {
    let crossings = site.layout.crossings_by_road();
    let paint = |road: &Road| {
        let crossings = crossings.get(road.id.as_str()).map_or(&[][..], Vec::as_slice);
        let mut painter = Painter { site, road, crossings, marks: Vec::new() };
        painter.paint();
        (road.profile.level, painter.marks)
    };
    let painted: Vec<(i32, Vec<Mark>)> = site.layout.roads.par_iter().filter(|road| !road.inner).map(paint).collect();
    let mut by_tile = HashMap::<_, Vec<Mark>>::default();
    for (level, marks) in painted {
        for mark in marks {
            for tile in tiling.tiles_over(Rect::around(mark.ring.iter().copied())) {
                by_tile.entry((tile, level)).or_default().push(mark.clone());
            }
        }
    }
    by_tile
}

impl Painter<'_> {
    fn paint(&mut self) {
        let style = self.site.style_of(self.road);
        // Slices bring their own paint.
        let wants = |marking| style.markings.contains(&marking) && style.slices.is_empty();
        if style.markings.contains(&Marking::Crossings) && !slices::has_crossings(self.site, self.road) {
            self.crossings.iter().filter(|crossing| crossing.marked).for_each(|crossing| self.zebra(crossing));
        }
        if self.road.profile.class <= Class::LivingStreet {
            return;
        } else if wants(Marking::Lanes) {
            self.lane_lines();
        }
        for end in 0..2 {
            let junction = self.site.layout.junction(&self.road.ends[end].junction);
            let lanes: Vec<i8> = self.road.profile.lanes().filter(|&lane| (lane > 0) == (end == 1)).collect();
            if wants(Marking::Stops) && !lanes.is_empty() {
                self.stop_line(end, junction, lanes.len() as f64);
            }
            let has_choice =
                junction.form == Form::Junction && (lanes.len() > 1 || junction.control == Control::Signals);
            if wants(Marking::Arrows) && has_choice && !self.road.profile.roundabout {
                lanes.into_iter().for_each(|lane| self.arrow(end, junction, lane));
            }
        }
    }

    fn border_m(&self, lanes: f64) -> f64 {
        self.road.profile.border_m(lanes, self.site.layout.drive_on)
    }

    /// Corners are a station and a distance to the left.
    fn add(&mut self, part: Part, corners: &[[f64; 2]]) {
        let ring = plane::convex_hull(
            corners.iter().map(|&[station, left_m]| self.road.line.beside(station, left_m)).collect(),
        );
        if ring.len() >= 3 {
            self.marks.push(Mark { ring, material: self.site.style_of(self.road).material(part) });
        }
    }

    fn rectangle(&mut self, [from, to]: [f64; 2], [left_m, right_m]: [f64; 2]) {
        self.add(Part::Marking, &[[from, left_m], [from, right_m], [to, right_m], [to, left_m]]);
    }

    /// A line along the road, which moves in with a taper and stops for each crossing.
    fn line(&mut self, part: Part, [from, to]: [f64; 2], left_m: f64) {
        let mut gaps: Vec<[f64; 2]> = self.crossings.iter().map(|crossing| crossing.stations()).collect();
        gaps.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let mut start = from;
        for [before, after] in
            gaps.into_iter().map(|[before, after]| [before - CURB_GAP_M, after + CURB_GAP_M]).chain([[to; 2]])
        {
            let end = before.min(to);
            if start < end {
                for &stations in self.road.curb_stations(start, end).array_windows::<2>() {
                    let middle_m =
                        |station: f64| left_m * self.road.half_width_m(station) / (self.road.profile.width_m / 2.0);
                    let corners = stations
                        .map(|station| [-0.5, 0.5].map(|side| [station, middle_m(station) + side * LINE_WIDTH_M]));
                    self.add(part, corners.as_flattened());
                }
            }
            start = start.max(after);
        }
    }

    fn dashes(&mut self, part: Part, [from, to]: [f64; 2], left_m: f64) {
        let count = ((to - from) / DASH_PERIOD_M).round();
        for dash in 0..count as usize {
            let middle = from + (to - from) * (dash as f64 + 0.5) / count;
            self.line(part, [middle - DASH_M / 2.0, middle + DASH_M / 2.0], left_m);
        }
    }

    fn lane_lines(&mut self) {
        let road = self.road;
        let profile = &road.profile;
        // Lines go on through a joint and out of the city. Those between lanes stop where a taper begins.
        let runs_on = road
            .ends
            .each_ref()
            .map(|end| matches!(self.site.layout.junction(&end.junction).form, Form::Joint | Form::Exit));
        let whole = [0, 1].map(|end| if runs_on[end] { road.mouths()[end] } else { road.stops()[end] });
        let untapered = [0, 1].map(|end| if road.ends[end].taper_m > 0.0 { road.stops()[end] } else { whole[end] });
        for lane in profile.lanes().skip(1) {
            match f64::from(if lane > 0 { lane - 1 } else { lane }) {
                0.0 if profile.lane_count() > 2 => {
                    [-1.0, 1.0]
                        .into_iter()
                        .for_each(|side| self.line(Part::CentreLine, whole, self.border_m(0.0) + side * LINE_WIDTH_M));
                }
                0.0 => self.dashes(Part::CentreLine, whole, self.border_m(0.0)),
                lanes => self.dashes(Part::Marking, untapered, self.border_m(lanes)),
            }
        }
        let edges_m =
            [-f64::from(profile.lanes_backward), f64::from(profile.lanes_forward)].map(|lanes| self.border_m(lanes));
        for edge_m in edges_m {
            let inside_m = profile.width_m / 2.0 - CURB_GAP_M;
            if profile.parking[Side::of(edge_m) as usize] && edge_m.abs() < inside_m {
                self.line(Part::Marking, untapered, edge_m);
            } else if profile.class >= Class::Trunk {
                self.line(Part::Marking, whole, edge_m.clamp(-inside_m, inside_m));
            }
        }
    }

    fn zebra(&mut self, crossing: &Crossing) {
        let width_m = 2.0 * (self.road.half_width_m(crossing.station) - CURB_GAP_M);
        let count = ((width_m + STRIPE_WIDTH_M) / (2.0 * STRIPE_WIDTH_M)).floor();
        for stripe in 0..count as usize {
            let middle_m = (stripe as f64 - (count - 1.0) / 2.0) * 2.0 * STRIPE_WIDTH_M;
            self.rectangle(crossing.stations(), [middle_m + STRIPE_WIDTH_M / 2.0, middle_m - STRIPE_WIDTH_M / 2.0]);
        }
    }

    fn stop_line(&mut self, end: usize, junction: &Junction, lanes: f64) {
        let stop_m = self.road.ends[end].stop_m;
        let [inner_m, outer_m] = [0.0, if end == 1 { lanes } else { -lanes }].map(|lanes| self.border_m(lanes));
        let stations = |depth_m: f64| [stop_m, stop_m + depth_m].map(|distance_m| self.road.station(end, distance_m));
        match junction.control {
            Control::Signals | Control::Stop => self.rectangle(stations(STOP_LINE_M), [inner_m, outer_m]),
            Control::Yield if junction.gives_way(self.road) && self.road.profile.class < Class::Motorway => {
                let stations = stations(YIELD_LINE_M);
                let borders_m: Vec<f64> = plane::steps(inner_m, outer_m, STRIPE_WIDTH_M).collect();
                borders_m.as_chunks().0.iter().for_each(|&sides_m| self.rectangle(stations, sides_m));
            }
            _ => {}
        }
    }

    fn arrow(&mut self, end: usize, junction: &Junction, lane: i8) {
        /// Metres ahead of the tail, and to the driver's left.
        const SHAFT: [[f64; 2]; 4] = [[0.0, -0.08], [0.0, 0.08], [2.0, 0.08], [2.0, -0.08]];
        const STRAIGHT: [&[[f64; 2]]; 2] =
            [&[[2.0, -0.08], [2.0, 0.08], [3.2, 0.08], [3.2, -0.08]], &[[3.2, -0.32], [3.2, 0.32], [4.5, 0.0]]];
        const LEFT: [&[[f64; 2]]; 2] =
            [&[[1.5, 0.08], [2.0, 0.08], [2.45, 0.45], [1.95, 0.45]], &[[1.4, 0.45], [3.0, 0.45], [2.5, 0.95]]];
        let [start, finish] = self.road.stops();
        let tail_m = self.road.ends[end].stop_m + ARROW_GAP_M + ARROW_LENGTH_M;
        let is_crossed = |crossing: &&Crossing| {
            (self.road.station(end, crossing.station) - tail_m + ARROW_LENGTH_M / 2.0).abs()
                < (crossing.width_m + ARROW_LENGTH_M) / 2.0
        };
        let turns = junction.turns.iter().filter(|turn| turn.from.0 == self.road.id && turn.from.1 == lane);
        let mut directions: Vec<Direction> =
            turns.map(|turn| turn.direction).filter(|&direction| direction != Direction::UTurn).collect();
        directions.sort_unstable();
        directions.dedup();
        if finish - start < 2.0 * (ARROW_GAP_M + ARROW_LENGTH_M)
            || directions.is_empty()
            || self.crossings.iter().any(is_crossed)
        {
            return;
        }
        let middle_m = self.road.profile.lane_m(lane, self.site.layout.drive_on);
        let parts = directions.into_iter().flat_map(|direction| match direction {
            Direction::Straight => STRAIGHT.map(|part| (part, 1.0)),
            _ => LEFT.map(|part| (part, if direction == Direction::Left { 1.0 } else { -1.0 })),
        });
        for (part, mirror) in parts.chain([(&SHAFT[..], 1.0)]) {
            let place = |&[ahead_m, left_m]: &[f64; 2]| {
                [self.road.station(end, tail_m - ahead_m), middle_m + left_m * mirror * f64::from(lane.signum())]
            };
            self.add(Part::Marking, &part.iter().map(place).collect::<Vec<_>>());
        }
    }
}

/// Lays a mark on the triangles under it. What lies on none is left out.
pub fn drape<'a>(mark: &Mark, under: impl Iterator<Item = &'a [Vertex; 3]>, batches: &mut Batches) {
    /// A smaller piece is a sliver along an edge.
    const MIN_AREA_M2: f64 = 1e-6;
    let area_m2 = |piece: &[Vertex]| {
        plane::signed_area(&piece.iter().map(|corner| corner.position.truncate()).collect::<Vec<_>>())
    };
    let clipped = |triangle: &[Vertex; 3]| {
        let inside = |piece: Vec<Vertex>, [a, b]: [DVec2; 2]| {
            plane::clip(&piece, |corner| (b - a).perp_dot(corner.position.truncate() - a), Vertex::lerp)
        };
        plane::edges(&mark.ring).fold(triangle.to_vec(), inside)
    };
    let mut pieces: Vec<Vec<Vertex>> = under.map(clipped).filter(|piece| area_m2(piece) > MIN_AREA_M2).collect();
    let covered_m2: f64 = pieces.iter().map(|piece| area_m2(piece)).sum();
    if pieces.len() > 1 && covered_m2 > plane::signed_area(&mark.ring) - 10.0 * MIN_AREA_M2 {
        let distance = |corner: &&Vertex, place: DVec2| corner.position.truncate().distance_squared(place);
        let nearest = |&place: &DVec2| {
            pieces.iter().flatten().min_by(|a, b| distance(a, place).total_cmp(&distance(b, place))).copied()
        };
        let whole: Vec<Vertex> = mark.ring.iter().filter_map(nearest).collect();
        let [a, b, c] = [0, 1, 2].map(|corner| whole[corner].position);
        let normal = (b - a).cross(c - a).normalize_or_zero();
        if normal.z > 0.0 && pieces.iter().flatten().all(|corner| (corner.position - a).dot(normal).abs() < FLATNESS_M)
        {
            pieces = vec![whole];
        }
    }
    for piece in &mut pieces {
        piece.iter_mut().for_each(|corner| {
            *corner = Vertex { position: corner.position + DVec3::Z * LIFT_M, colour: Vec4::ONE, ..*corner }
        });
        Triangle::fan(Look { kind: Kind::Marking, material: mark.material }, piece)
            .for_each(|triangle| batches.add(&triangle));
    }
}
