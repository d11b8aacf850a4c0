//! Finds the grid's vertices, where its columns and rows cross.

use glam::{Vec2, Vec3};

use super::stillness::LineNumbers;
use crate::plan::{Axis, FramePlan, SHORE_WETNESS};
use crate::projection::Projection;

/// However lines are held, each place keeps this fraction of those that its frame's plan gives it.
const MIN_DENSITY_FRACTION: f32 = 0.3;

/// A vertex on the planned heightfield, near the water but not yet on it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PlannedVertex {
    pub position: Vec3,
    /// From 1 on top of the water, down its side, to 0 on dry ground.
    pub wetness: f32,
}

/// A fractional line number at some sample.
#[derive(Clone, Copy)]
struct Sample {
    settled: f32,
    planned: f32,
    stiffness: f32,
}

impl PlannedVertex {
    pub fn is_dry(&self) -> bool {
        self.wetness < SHORE_WETNESS
    }
}

/// The vertices, column by column.
pub fn find_vertices(plan: &FramePlan, lines: &LineNumbers, projection: &Projection) -> Vec<PlannedVertex> {
    let FramePlan { heightfield, spacing } = plan;
    let window = &heightfield.window;
    let basis = projection.basis();
    let grid = &projection.grid;

    // For each line of samples across the slices, where each column crosses it.
    let cross_line = |line| {
        let sample = |(index, &planned): (usize, &f32)| Sample {
            settled: lines.numbers[index].x,
            planned,
            stiffness: lines.stiffness[index],
        };
        find_lines(Iterator::zip(line, &spacing.columns).map(sample), grid.columns)
    };
    let crossings: Vec<Vec<f32>> = window.lines(Axis::Across).map(cross_line).collect();

    let mut vertices = Vec::with_capacity(grid.vertex_count());
    for column in 0..grid.columns {
        let sample = |(place, crossings): (usize, &Vec<f32>)| {
            let (slice, fraction) = split(crossings[column], window.slice_count);
            let [left, right] = [slice, slice + 1].map(|slice| slice * window.slice_length + place);
            let lerp = |left: f32, right: f32| left + (right - left) * fraction;
            Sample {
                settled: lerp(lines.numbers[left].y, lines.numbers[right].y),
                planned: lerp(spacing.rows[left], spacing.rows[right]),
                stiffness: lerp(lines.stiffness[left], lines.stiffness[right]),
            }
        };
        for along in find_lines(crossings.iter().enumerate().map(sample), grid.rows) {
            let (place, fraction) = split(along, window.slice_length);
            let [near, far] = [place, place + 1].map(|place| crossings[place][column]);
            let coordinates = Vec2::new(near + (far - near) * fraction, along);
            let height = window.sample(&heightfield.heights, coordinates);
            vertices.push(PlannedVertex {
                position: basis.unproject(window.position(coordinates).extend(height)),
                wetness: window.sample(&heightfield.wetness, coordinates),
            });
        }
    }
    vertices
}

/// The sample before a place, and the fraction of the way to the next.
fn split(place: f32, sample_count: usize) -> (usize, f32) {
    let before = (place as usize).min(sample_count - 2);
    (before, place - before as f32)
}

/// The place at which the line numbers reach each whole number below `count`.
fn find_lines(samples: impl Iterator<Item = Sample>, count: usize) -> Vec<f32> {
    let samples: Vec<Sample> = samples.collect();
    let floor = |sample: &Sample| sample.planned * MIN_DENSITY_FRACTION;
    let excess = make_ascending(samples.iter().map(|sample| (sample.settled - floor(sample), sample.stiffness)));
    let numbers: Vec<f32> = samples.iter().zip(excess).map(|(sample, excess)| floor(sample) + excess).collect();

    let mut before = 0;
    let find = |line: usize| {
        while before + 2 < numbers.len() && numbers[before + 1] < line as f32 {
            before += 1;
        }
        let fraction = (line as f32 - numbers[before]) / (numbers[before + 1] - numbers[before]).max(f32::EPSILON);
        before as f32 + fraction.clamp(0.0, 1.0)
    };
    (0..count).map(find).collect()
}

/// The ascending values that are nearest to some weighted ones: isotonic regression, by pooling adjacent violators.
fn make_ascending(weighted_values: impl Iterator<Item = (f32, f32)>) -> impl Iterator<Item = f32> {
    struct Pool {
        mean: f32,
        weight: f32,
        length: usize,
    }
    let mut pools: Vec<Pool> = Vec::with_capacity(weighted_values.size_hint().0);
    for (mean, weight) in weighted_values {
        let mut pool = Pool { mean, weight, length: 1 };
        while let Some(previous) = pools.pop_if(|previous| previous.mean > pool.mean) {
            pool.weight += previous.weight;
            pool.mean += (previous.mean - pool.mean) * previous.weight / pool.weight;
            pool.length += previous.length;
        }
        pools.push(pool);
    }
    pools.into_iter().flat_map(|pool| std::iter::repeat_n(pool.mean, pool.length))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_that_descend_are_pooled_near_the_heavier() {
        let values = [(0.0, 1.0), (5.0, 1.0), (1.0, 3.0), (4.0, 1.0)];
        assert_eq!(make_ascending(values.into_iter()).collect::<Vec<_>>(), [0.0, 2.0, 2.0, 4.0]);
    }
}
