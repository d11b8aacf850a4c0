//! Where the land is cut away for bridges and tunnels.

use bakehouse_city::plane::{self, Shape, ShapeIndex};
use bakehouse_city::{CLEARANCE_M, DECK_DEPTH_M, Heights, Layout, Road, Side};
use glam::DVec2;

use super::{MIN_COVER_M, OVERCUT_M, STEP_M};

/// The corners of a junction reach no farther beyond its roads' sidewalks.
const CORNER_REACH_M: f64 = 3.0;

/// A stretch of a bridge that is down at the land, or of a tunnel that is open to the sky.
pub struct Opening {
    pub road: usize,
    pub level: i32,
    pub stations: [f64; 2],
    /// Whether a tunnel goes under the ground at each end.
    pub has_portal: [bool; 2],
    shapes: [Shape; 1],
}

pub struct Openings {
    pub list: Vec<Opening>,
    index: ShapeIndex,
    /// What the blocks lose.
    pub cut_away: Vec<Shape>,
    cut_away_index: ShapeIndex,
}

fn beyond_curbs_m(road: &Road, more_m: f64) -> [f64; 2] {
    road.profile.sidewalks_m.map(|sidewalk_m| sidewalk_m + more_m)
}

/// The two ends of the line across a road and its sidewalks; left, then right.
pub fn across(road: &Road, station: f64, more_m: f64) -> [DVec2; 2] {
    Side::BOTH.map(|side| {
        road.line
            .beside(station, side.sign() * (road.half_width_m(station) + beyond_curbs_m(road, more_m)[side as usize]))
    })
}

impl Openings {
    pub fn find(layout: &Layout, heights: &Heights) -> Self {
        let mut list = Vec::new();
        for (index, road) in layout.roads.iter().enumerate().filter(|(_, road)| road.profile.level != 0) {
            let [start, end] = road.mouths();
            let limits = [0.0, start, end, road.line.length()];
            let steps = limits.array_windows().filter(|[from, to]| from < to).flat_map(|&[from, to]| {
                plane::steps(from, to, STEP_M).collect::<Vec<_>>().array_windows().copied().collect::<Vec<[f64; 2]>>()
            });
            let judge = |stations: [f64; 2]| {
                let level = layout.level_at(road, stations[0].midpoint(stations[1]));
                let covers_m = stations.into_iter().flat_map(|station| {
                    let [left, right] = across(road, station, 0.0);
                    [left, left.midpoint(right), right]
                        .map(|place| heights.undropped(place, 0) - road.line.at(station).z)
                });
                let mut covers_m = covers_m.into_iter();
                let is_open = level != 0
                    && covers_m.any(|cover_m| {
                        if level > 0 { cover_m > -DECK_DEPTH_M } else { cover_m < CLEARANCE_M + MIN_COVER_M }
                    });
                (stations, level, is_open)
            };
            let judged: Vec<([f64; 2], i32, bool)> = steps.map(judge).collect();
            let runs: Vec<&[([f64; 2], i32, bool)]> = judged.chunk_by(|a, b| (a.1, a.2) == (b.1, b.2)).collect();
            for (number, run) in runs.iter().enumerate().filter(|(_, run)| run[0].2) {
                let stations = [run[0].0[0], run[run.len() - 1].0[1]];
                let is_roofed = |other: Option<usize>| {
                    other.and_then(|other| runs.get(other)).is_some_and(|run| run[0].1 < 0 && !run[0].2)
                };
                let has_portal = [number.checked_sub(1), Some(number + 1)].map(is_roofed);
                // It runs on past any other end, to take in the corners there and what lies beyond the boundary.
                let [from, to] = [0, 1].map(|end| {
                    let is_last = stations[end] == road.station(end, 0.0);
                    stations[end] + if is_last { (end as f64 * 2.0 - 1.0) * road.profile.reach_m() } else { 0.0 }
                });
                let shapes = [road.strip(from, to, beyond_curbs_m(road, CORNER_REACH_M))];
                list.push(Opening { road: index, level: run[0].1, stations, has_portal, shapes });
            }
        }
        let under = |level: i32| {
            let open: Vec<Shape> = list
                .iter()
                .filter(|opening| opening.level == level)
                .flat_map(|opening| opening.shapes.clone())
                .collect();
            if open.is_empty() { open } else { plane::intersection(&open, &layout.joined(level, |_| true)) }
        };
        let cut_away =
            plane::offset(&plane::union(&layout.levels().into_iter().flat_map(under).collect::<Vec<_>>()), OVERCUT_M);
        Self {
            index: ShapeIndex::new(list.iter().map(|opening| &opening.shapes[..])),
            list,
            cut_away_index: ShapeIndex::new(cut_away.chunks(1)),
            cut_away,
        }
    }

    /// The level of the bridge or tunnel that the land at a place is cut away for.
    pub fn cut_for(&self, place: DVec2) -> Option<i32> {
        let levels = self.index.at(place).map(|opening| self.list[opening].level);
        self.cut_away_index.contains(place).then(|| levels.min().unwrap_or(0))
    }

    pub fn is_open(&self, place: DVec2, level: i32) -> bool {
        self.index.at(place).any(|opening| self.list[opening].level == level)
    }

    /// The lines at which a level's roofs begin.
    pub fn portals(&self, level: i32) -> impl Iterator<Item = [DVec2; 2]> {
        self.list
            .iter()
            .filter(move |opening| opening.level == level)
            .flat_map(|opening| plane::shape_edges(&opening.shapes))
    }
}
