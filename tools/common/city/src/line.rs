//! A line on the map with heights, and places measured along and beside it.

use glam::{DVec2, DVec3};

use crate::plane::{self, Ring, Shape};

/// Nearer points are one.
const MIN_SEGMENT_M: f64 = 0.01;
/// The corner of a parallel line lies at most so many times its distance from the line.
const MAX_MITRE: f64 = 2.0;

/// A polyline. A station is a distance along it, on the map; before its start and after its end it runs straight on.
#[derive(Clone, Debug, Default)]
pub struct Line {
    /// East, north and height.
    points: Vec<DVec3>,
    stations: Vec<f64>,
    /// From each point to its place on the parallel one metre to the left.
    mitres: Vec<DVec2>,
}

impl Line {
    /// `None` if the points are all in one place.
    pub fn new(points: impl IntoIterator<Item = DVec3>) -> Option<Self> {
        let all: Vec<DVec3> = points.into_iter().collect();
        let mut points = all.clone();
        points.dedup_by(|later, earlier| later.truncate().distance(earlier.truncate()) < MIN_SEGMENT_M);
        let [_, .., last] = &mut points[..] else { return None };
        *last = *all.last()?;

        let runs: Vec<DVec2> = points.array_windows().map(|[a, b]| (b - a).truncate()).collect();
        let mut stations = vec![0.0];
        for run in &runs {
            stations.push(stations[stations.len() - 1] + run.length());
        }
        let mitre = |index: usize| {
            let before = runs[index.saturating_sub(1)].normalize_or(DVec2::X);
            let after = runs[index.min(runs.len() - 1)].normalize_or(DVec2::X);
            let along = (before + after).normalize_or(before);
            along.perp() / along.dot(before).max(1.0 / MAX_MITRE)
        };
        Some(Self { mitres: (0..points.len()).map(mitre).collect(), points, stations })
    }

    /// The same at height zero.
    pub fn flat(points: impl IntoIterator<Item = DVec2>) -> Option<Self> {
        Self::new(points.into_iter().map(|point| point.extend(0.0)))
    }

    /// One segment at height zero, however short.
    pub fn short([from, to]: [DVec2; 2]) -> Self {
        let mitres = vec![(to - from).normalize_or(DVec2::X).perp(); 2];
        Self {
            points: vec![from.extend(0.0), to.extend(0.0)],
            stations: vec![0.0, from.distance(to).max(f64::EPSILON)],
            mitres,
        }
    }

    /// East, north and height of each point.
    pub fn points(&self) -> &[DVec3] {
        &self.points
    }

    /// The station of each point.
    pub fn stations(&self) -> &[f64] {
        &self.stations
    }

    /// Its points on the map.
    pub fn places(&self) -> impl DoubleEndedIterator<Item = DVec2> {
        self.points.iter().map(|point| point.truncate())
    }

    /// The ends of one of its segments, on the map.
    pub fn segment(&self, index: usize) -> [DVec2; 2] {
        [self.points[index].truncate(), self.points[index + 1].truncate()]
    }

    /// Each segment.
    pub fn segments(&self) -> impl Iterator<Item = [DVec2; 2]> {
        (0..self.points.len() - 1).map(|index| self.segment(index))
    }

    /// The station at some share of a segment.
    pub fn station_in(&self, segment: usize, share: f64) -> f64 {
        self.stations[segment] + share.clamp(0.0, 1.0) * (self.stations[segment + 1] - self.stations[segment])
    }

    /// Its length on the map.
    pub fn length(&self) -> f64 {
        self.stations[self.stations.len() - 1]
    }

    /// The same line from its other end.
    pub fn reversed(&self) -> Self {
        Self {
            points: self.points.iter().rev().copied().collect(),
            stations: self.stations.iter().rev().map(|station| self.length() - station).collect(),
            mitres: self.mitres.iter().rev().map(|mitre| -mitre).collect(),
        }
    }

    fn find(&self, station: f64) -> (usize, f64) {
        let index = self.stations.partition_point(|&other| other <= station).clamp(1, self.stations.len() - 1) - 1;
        (index, (station - self.stations[index]) / (self.stations[index + 1] - self.stations[index]))
    }

    /// East, north and height at a station.
    pub fn at(&self, station: f64) -> DVec3 {
        let (index, share) = self.find(station);
        match share {
            0.0 => self.points[index],
            1.0 => self.points[index + 1],
            _ => self.points[index] + (self.points[index + 1] - self.points[index]) * share,
        }
    }

    fn mitre(&self, station: f64) -> DVec2 {
        let (index, share) = self.find(station);
        self.mitres[index].lerp(self.mitres[index + 1], share.clamp(0.0, 1.0))
    }

    /// The place so far to the left of a station.
    pub fn beside(&self, station: f64, left_m: f64) -> DVec2 {
        self.at(station).truncate() + self.mitre(station) * left_m
    }

    /// Its direction at a station, which turns smoothly.
    pub fn tangent(&self, station: f64) -> DVec2 {
        -self.mitre(station).normalize_or(DVec2::Y).perp()
    }

    /// Two stations, with those of the points between them.
    pub fn stations_between(&self, from: f64, to: f64) -> Vec<f64> {
        let between = self.stations.iter().filter(|&&at| at > from + MIN_SEGMENT_M && at < to - MIN_SEGMENT_M);
        [from].into_iter().chain(between.copied()).chain([to]).collect()
    }

    /// The points from one station to a later one.
    pub fn points_between(&self, from: f64, to: f64) -> Vec<DVec3> {
        self.stations_between(from, to).into_iter().map(|station| self.at(station)).collect()
    }

    /// The parallel so far to the left, from one station to a later one.
    pub fn parallel(&self, from: f64, to: f64, left_m: f64) -> Vec<DVec2> {
        self.stations_between(from, to).into_iter().map(|station| self.beside(station, left_m)).collect()
    }

    /// The station of its nearest point to a place, and the distance.
    pub fn nearest(&self, place: DVec2) -> (f64, f64) {
        let distances = self.segments().map(|segment| plane::distance_to(segment, place)).enumerate();
        let (index, distance_m) = distances.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        (self.station_in(index, plane::nearest_share(self.segment(index), place)), distance_m)
    }

    /// The station and the distance to the left that [`Self::beside`] would take to give a place.
    pub fn locate(&self, place: DVec2) -> (f64, f64) {
        const STEPS: usize = 3;
        let mut station = self.nearest(place).0;
        for _ in 0..STEPS {
            station += (place - self.beside(station, 0.0)).dot(self.tangent(station));
        }
        let mitre = self.mitre(station);
        (station, (place - self.beside(station, 0.0)).dot(mitre) / mitre.length_squared().max(f64::EPSILON))
    }

    /// The ground between two edges, given as distances to the left at each station; the left edge comes first. On a
    /// bend that is tighter than the strip is wide, the rings overlap.
    pub fn strip(&self, stations: &[f64], edges_m: impl Fn(f64) -> [f64; 2]) -> Shape {
        let section = |&station: &f64| edges_m(station).map(|left_m| self.beside(station, left_m));
        let sections: Vec<[DVec2; 2]> = stations.iter().map(section).collect();
        let quads = || {
            sections
                .array_windows()
                .map(|&[[left, right], [next_left, next_right]]| [right, next_right, next_left, left])
        };
        let is_convex = |quad: [DVec2; 4]| {
            (0..4).all(|corner| {
                (quad[(corner + 1) % 4] - quad[corner]).perp_dot(quad[(corner + 2) % 4] - quad[corner]) >= 0.0
            })
        };
        if !quads().all(is_convex) {
            return quads().map(|quad| plane::convex_hull(quad.to_vec())).collect();
        }
        let ring: Ring = sections.iter().map(|ends| ends[1]).chain(sections.iter().rev().map(|ends| ends[0])).collect();
        vec![ring]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bend() -> Line {
        Line::flat([[0.0, 0.0], [10.0, 0.0], [20.0, 2.0]].map(DVec2::from)).unwrap()
    }

    #[test]
    fn locate_undoes_beside_and_goes_on_past_the_ends() {
        for (station, left_m) in [(-3.0, 1.0), (4.0, -2.5), (10.2, 3.0), (25.0, -1.0)] {
            let (found, aside) = bend().locate(bend().beside(station, left_m));
            assert!((found - station).abs() < 1e-3 && (aside - left_m).abs() < 1e-3, "{found} {aside}");
        }
    }

    #[test]
    fn a_strip_keeps_its_width_round_a_bend() {
        let line = bend();
        let strip = line.strip(line.stations(), |_| [2.0, -2.0]);
        assert!((plane::area(&[strip]) - 4.0 * line.length()).abs() < 1e-9);
    }

    #[test]
    fn points_in_one_place_are_no_line() {
        assert!(Line::flat([DVec2::ONE, DVec2::ONE]).is_none());
    }
}
