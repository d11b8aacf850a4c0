//! Evenly spaced points along all roads, as a graph on which heights are worked out.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bakehouse_city::plane;
use glam::DVec2;

use crate::junctions::Network;

pub const MAX_SPACING_M: f64 = 5.0;

/// The nodes come first, and have their own numbers.
pub struct Stations {
    pub places: Vec<DVec2>,
    pub levels: Vec<i32>,
    /// For each road, the number and station of each point, with both nodes.
    pub along: Vec<Vec<(usize, f64)>>,
    /// Each point's neighbours, with their distances.
    neighbours: Vec<Vec<(u32, f32)>>,
}

impl Stations {
    pub fn new(network: &Network) -> Self {
        let mut places: Vec<DVec2> = network.nodes.iter().map(|node| node.at).collect();
        let mut levels: Vec<i32> = network.nodes.iter().map(|node| node.level).collect();
        let mut along = Vec::new();
        for (road, ends) in network.roads.iter().zip(&network.ends) {
            let stations: Vec<f64> = plane::steps(0.0, road.line.length(), MAX_SPACING_M).collect();
            let mut points = vec![(ends[0], 0.0)];
            for &station in &stations[1..stations.len() - 1] {
                points.push((places.len(), station));
                places.push(road.line.beside(station, 0.0));
                let [start, end] = road.mouths();
                let junction = if station < start { Some(0) } else { (station > end).then_some(1) };
                levels.push(junction.map_or(road.profile.level, |end| network.nodes[ends[end]].level));
            }
            points.push((ends[1], road.line.length()));
            along.push(points);
        }
        let mut neighbours = vec![Vec::new(); places.len()];
        for &[(a, from), (b, to)] in along.iter().flat_map(|points| points.array_windows()) {
            neighbours[a].push((b as u32, (to - from) as f32));
            neighbours[b].push((a as u32, (to - from) as f32));
        }
        Self { places, levels, along, neighbours }
    }

    /// The station and value of each of a road's points.
    pub fn profile(&self, road: usize, values: &[f64]) -> Vec<(f64, f64)> {
        self.along[road].iter().map(|&(point, station)| (station, values[point])).collect()
    }

    /// The highest values that are nowhere above the given ones, and change by no more than `grade` for each metre.
    /// Those above `ceiling` are of no interest, and may be left higher.
    pub fn under(&self, mut values: Vec<f64>, grade: f64, ceiling: f64) -> Vec<f64> {
        // To a micrometre, as an integer that a heap can order.
        let key = |value: f64| Reverse((value * 1e6) as i64);
        let is_below_a_neighbour =
            |&point: &usize| self.neighbours[point].iter().any(|&(other, _)| values[point] < values[other as usize]);
        let mut pending: BinaryHeap<(Reverse<i64>, usize)> =
            (0..values.len()).filter(is_below_a_neighbour).map(|point| (key(values[point]), point)).collect();
        while let Some((found, point)) = pending.pop().filter(|&(found, _)| found >= key(ceiling)) {
            for &(other, distance_m) in &self.neighbours[point] {
                let limit = values[point] + grade * f64::from(distance_m);
                if found == key(values[point]) && limit < values[other as usize] {
                    values[other as usize] = limit;
                    pending.push((key(limit), other as usize));
                }
            }
        }
        values
    }

    /// The lowest that are nowhere below them, down to `floor`.
    pub fn over(&self, values: Vec<f64>, grade: f64, floor: f64) -> Vec<f64> {
        let negated = |values: Vec<f64>| values.into_iter().map(|value| -value).collect();
        negated(self.under(negated(values), grade, -floor))
    }

    /// Rounds crests and sags. A steady grade stays as it is.
    pub fn smooth(&self, values: &mut Vec<f64>, passes: usize, is_free: impl Fn(usize) -> bool) {
        for _ in 0..passes {
            let smoothed = |point: usize| {
                let neighbours = &self.neighbours[point];
                if neighbours.len() < 2 || !is_free(point) {
                    return values[point];
                }
                let weights = neighbours
                    .iter()
                    .map(|&(other, distance_m)| (values[other as usize] - values[point], 1.0 / f64::from(distance_m)));
                let (sum, total) =
                    weights.fold((0.0, 0.0), |(sum, total), (rise, weight)| (sum + rise * weight, total + weight));
                values[point] + sum / total / 2.0
            };
            *values = (0..values.len()).map(smoothed).collect();
        }
    }
}
