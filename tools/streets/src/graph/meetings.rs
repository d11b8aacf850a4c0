//! Finds where streets meet each other and the boundary, and cuts them there.

use bakehouse_city::plane::{self, BoxIndex, Rect, Shape, ShapeIndex};
use bakehouse_city::{Line, Side};
use bakehouse_geometry::UnionFind;
use glam::DVec2;
use rayon::prelude::*;

use super::{Graph, Link, Node, SNAP_M, is_ring};
use crate::plan::Street;

/// Points of a map that are this close are the same point.
const SAME_POINT_M: f64 = 0.02;

/// A street that is wider is only joined from so far off its centre line.
const MAX_HALF_WIDTH_M: f64 = 20.0;

/// A place along a street.
#[derive(Clone, Copy)]
struct Cut {
    street: usize,
    station: f64,
}

struct Segments<'a> {
    streets: &'a [Street],
    /// The street of each, and its number there.
    list: Vec<(usize, usize)>,
    index: BoxIndex,
}

impl<'a> Segments<'a> {
    fn new(streets: &'a [Street]) -> Self {
        let numbers =
            |(street, found): (usize, &Street)| (0..found.line.points().len() - 1).map(move |number| (street, number));
        let list: Vec<(usize, usize)> = streets.iter().enumerate().flat_map(numbers).collect();
        let index =
            BoxIndex::new(list.iter().map(|&(street, number)| Rect::around(streets[street].line.segment(number))));
        Self { streets, list, index }
    }

    fn ends(&self, segment: usize) -> [DVec2; 2] {
        let (street, number) = self.list[segment];
        self.streets[street].line.segment(number)
    }

    fn cut(&self, segment: usize, share: f64) -> Cut {
        let (street, number) = self.list[segment];
        Cut { street, station: self.streets[street].line.station_in(number, share) }
    }

    fn level(&self, cut: Cut) -> i32 {
        self.streets[cut.street].profile.level
    }

    /// Where later segments of its level cross one.
    fn crossings(&self, segment: usize) -> impl Iterator<Item = [Cut; 2]> {
        let later = self
            .index
            .sorted(Rect::around(self.ends(segment)).grown(SAME_POINT_M))
            .into_iter()
            .filter(move |&other| other > segment);
        later.filter_map(move |other| {
            let [here, there] = plane::crossing(self.ends(segment), self.ends(other))?;
            let cuts = [self.cut(segment, here), self.cut(other, there)];
            (self.level(cuts[0]) == self.level(cuts[1]) && !is_same_stretch(cuts)).then_some(cuts)
        })
    }

    /// The street in whose roadway a drawn one ends, short of its centre line. `crossed` are the stations of its own
    /// crossings, since one that has just crossed is joined already.
    fn entered(&self, end: Cut, crossed: &[f64]) -> Option<[Cut; 2]> {
        let street = &self.streets[end.street];
        let place = street.line.beside(end.station, 0.0);
        let near =
            self.index.sorted(Rect::around([place]).grown(if street.is_imported { 0.0 } else { MAX_HALF_WIDTH_M }));
        let inside = near.into_iter().filter_map(|segment| {
            let cut = self.cut(segment, plane::nearest_share(self.ends(segment), place));
            let distance_m = plane::distance_to(self.ends(segment), place);
            let reach_m = self.streets[cut.street].profile.width_m / 2.0 + SNAP_M;
            let has_crossed = crossed.iter().any(|station| (station - end.station).abs() < 3.0 * reach_m);
            let is_other = cut.street != end.street && self.level(cut) == self.level(end) && !street.is_imported;
            (is_other && distance_m < reach_m && !has_crossed).then_some((distance_m, cut))
        });
        inside.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, cut)| [end, cut])
    }

    /// The streets that an end is joined to.
    fn touched(&self, end: Cut) -> Vec<[Cut; 2]> {
        let place = self.streets[end.street].line.beside(end.station, 0.0);
        let mut near: Vec<(f64, Cut)> = (self.index.sorted(Rect::around([place]).grown(SNAP_M)).into_iter())
            .map(|segment| {
                let ends = self.ends(segment);
                (plane::distance_to(ends, place), self.cut(segment, plane::nearest_share(ends, place)))
            })
            .filter(|&(distance_m, cut)| distance_m <= SNAP_M && !is_same_stretch([end, cut]))
            .collect();
        near.sort_by(|a, b| a.1.street.cmp(&b.1.street).then(a.0.total_cmp(&b.0)));
        near.dedup_by_key(|(_, cut)| cut.street);

        // A bridge that is drawn in two parts does not join the road under the place where they meet.
        let is_end = |cut: Cut| cut.station < SNAP_M || cut.station > self.streets[cut.street].line.length() - SNAP_M;
        let goes_on = near.iter().any(|&(_, cut)| is_end(cut) || self.level(cut) == self.level(end));
        let is_exact = near.iter().any(|&(distance_m, _)| distance_m < SAME_POINT_M);
        near.retain(|&(distance_m, cut)| {
            match self.streets[end.street].is_imported && self.streets[cut.street].is_imported {
                true => distance_m < SAME_POINT_M || !is_exact && self.level(cut) == self.level(end),
                false => self.level(cut) == self.level(end) || is_end(cut) || !goes_on,
            }
        });
        near.into_iter().map(|(_, cut)| [end, cut]).collect()
    }
}

fn is_same_stretch([a, b]: [Cut; 2]) -> bool {
    a.street == b.street && (a.station - b.station).abs() < 3.0 * SNAP_M
}

pub fn split(streets: &[Street], boundary: Option<&[Shape]>, drive_on: Side) -> Graph {
    let segments = Segments::new(streets);
    let ends = streets
        .iter()
        .enumerate()
        .flat_map(|(street, found)| [0.0, found.line.length()].map(|station| Cut { street, station }));
    let mut cuts: Vec<Cut> = ends.collect();
    let end_count = cuts.len();
    let mut pairs: Vec<[Cut; 2]> =
        (0..segments.list.len()).into_par_iter().flat_map_iter(|segment| segments.crossings(segment)).collect();
    let mut crossed = vec![Vec::new(); streets.len()];
    pairs.iter().flatten().for_each(|cut| crossed[cut.street].push(cut.station));
    pairs.par_extend(cuts.par_iter().flat_map_iter(|&end| {
        let touched = segments.touched(end);
        let entered = touched.is_empty().then(|| segments.entered(end, &crossed[end.street])).flatten();
        touched.into_iter().chain(entered)
    }));
    cuts.extend(pairs.as_flattened());
    let paired_count = cuts.len();
    for edge in plane::shape_edges(boundary.unwrap_or_default()) {
        let near = segments.index.sorted(Rect::around(edge)).into_iter();
        cuts.extend(
            near.filter_map(|segment| Some(segments.cut(segment, plane::crossing(segments.ends(segment), edge)?[0]))),
        );
    }

    let mut joined = UnionFind::new(cuts.len());
    (end_count..paired_count).step_by(2).for_each(|first| joined.join(first as u32, first as u32 + 1));
    let mut order: Vec<usize> = (0..cuts.len()).collect();
    order.sort_by(|&a, &b| cuts[a].street.cmp(&cuts[b].street).then(cuts[a].station.total_cmp(&cuts[b].station)));
    let stretches = || order.array_windows().copied().filter(|&[a, b]| cuts[a].street == cuts[b].street);
    let is_short = |[a, b]: [usize; 2]| cuts[b].station - cuts[a].station <= SNAP_M;
    stretches().filter(|&pair| is_short(pair)).for_each(|[a, b]| joined.join(a as u32, b as u32));
    let roots = joined.into_roots();

    // A street that runs through a node says more about its place than one that ends near it.
    const END_WEIGHT: f64 = 1e-4;
    let mut sums = vec![(DVec2::ZERO, 0.0); cuts.len()];
    let mut nodes = vec![Node { at: DVec2::ZERO, is_on_boundary: false }; cuts.len()];
    for (index, (cut, &root)) in cuts.iter().zip(&roots).enumerate() {
        let line = &streets[cut.street].line;
        let weight = if cut.station == 0.0 || cut.station == line.length() { END_WEIGHT } else { 1.0 };
        let (sum, total) = &mut sums[root as usize];
        *sum += line.beside(cut.station, 0.0) * weight;
        *total += weight;
        nodes[root as usize].at = *sum / *total;
        nodes[root as usize].is_on_boundary |= index >= paired_count;
    }

    let inside = boundary.map(|shapes| ShapeIndex::new([shapes]));
    let link = |[a, b]: [usize; 2]| {
        let street = &streets[cuts[a].street];
        let middle = street.line.beside(cuts[a].station.midpoint(cuts[b].station), 0.0);
        if is_short([a, b]) || inside.as_ref().is_some_and(|inside| !is_inside(inside, middle)) {
            return None;
        }
        let ends = [a, b].map(|cut| roots[cut] as usize);
        let line = stretched(&street.line, [cuts[a].station, cuts[b].station], ends.map(|node| nodes[node].at))?;
        let link = Link {
            nodes: ends,
            line,
            profile: street.profile.clone(),
            streets: vec![street.id.clone()],
            properties: street.properties.clone(),
            is_imported: street.is_imported,
        };
        Some(if runs_the_wrong_way_round(street, drive_on) {
            Link { profile: street.profile.clone(), ..link.reversed() }
        } else {
            link
        })
    };
    let links = stretches().filter_map(link).collect();
    Graph { nodes, links }
}

/// A street along the boundary is inside on every side of the city, and is flagged for what it loses.
fn is_inside(boundary: &ShapeIndex, place: DVec2) -> bool {
    Rect::around([place]).grown(SAME_POINT_M).ring().into_iter().any(|corner| boundary.contains(corner))
}

/// A part of a line, with its ends moved to their nodes. Points just beside them would make kinks.
fn stretched(line: &Line, [from, to]: [f64; 2], [start, end]: [DVec2; 2]) -> Option<Line> {
    let between = line.stations_between(from + SNAP_M, to - SNAP_M);
    let between = between[1..between.len() - 1].iter().map(|&station| line.at(station));
    Line::new([start.extend(line.at(from).z)].into_iter().chain(between).chain([end.extend(line.at(to).z)]))
}

/// A drawn roundabout turns as traffic does, whichever way it was drawn.
fn runs_the_wrong_way_round(street: &Street, drive_on: Side) -> bool {
    let is_drawn_ring = street.profile.roundabout && !street.is_imported && is_ring(&street.line);
    is_drawn_ring && Side::of(plane::signed_area(&street.line.places().collect::<Vec<_>>())) == drive_on
}
