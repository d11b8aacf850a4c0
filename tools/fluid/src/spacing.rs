//! Spaces columns and rows over one piece, so that each cell adds about the same error on screen.
//!
//! A cell of length h on a profile of curvature k misses it by an amount in proportion to k h². With a weight w for
//! how well it is seen, the summed error is least when the density of lines goes as the cube root of w k.

use glam::Vec2;

use crate::grid::Grid;
use crate::pieces::{Piece, Run};
use crate::relief::Relief;

/// Curvature is measured between samples this far to either side.
const REACH: usize = 2;
/// The curvature that flat water is taken to have, times the water's size: it needs some vertices for whatever
/// reaches it next.
const LEAST_CURVATURE: f32 = 4.0;
/// How much a bend in the shoreline counts beside one in the surface, over the water's width.
const OUTLINE_WEIGHT: f32 = 0.02;
/// Rows are averaged over about this many columns to either side.
const BLEND_COLUMNS: f32 = 1.3;

/// Where rays are to be cast, in aimed coordinates. All vertices of a column have the same x.
#[derive(Clone, Debug, PartialEq)]
pub struct Lattice {
    /// The x of each column, rising.
    pub across: Vec<f32>,
    /// The y of each vertex, column by column, rising in each.
    pub along: Vec<f32>,
}

impl Lattice {
    pub fn rows(&self) -> usize {
        self.along.len() / self.across.len()
    }

    /// The lowest and highest corner.
    pub fn extent(&self) -> (Vec2, Vec2) {
        let (low, high) = self.along.iter().fold((f32::MAX, f32::MIN), |(low, high), &y| (low.min(y), high.max(y)));
        (Vec2::new(self.across[0], low), Vec2::new(self.across[self.across.len() - 1], high))
    }

    /// The same spacing with another number of columns.
    pub fn with_columns(&self, columns: usize) -> Self {
        let (mut resampled, rows, last) =
            (Self { across: Vec::new(), along: Vec::new() }, self.rows(), self.across.len() - 1);
        for column in 0..columns {
            let place = (column * last) as f32 / (columns - 1) as f32;
            let before = (place as usize).min(last - 1);
            let mix = |from: f32, to: f32| from + (to - from) * (place - before as f32);
            resampled.across.push(mix(self.across[before], self.across[before + 1]));
            let pair = &self.along[before * rows..];
            resampled.along.extend((0..rows).map(|row| mix(pair[row], pair[rows + row])));
        }
        resampled
    }
}

/// A lattice of the grid's size over a piece.
pub fn spread(piece: &Piece, relief: &Relief, weights: &[f32], grid: &Grid) -> Lattice {
    let extent = relief.step * Vec2::new(relief.map.rows() as f32, relief.map.columns as f32);
    let (least_curvature, span) = (LEAST_CURVATURE / extent.length(), relief.step * REACH as f32);
    let (mut slice_density, mut slice_rows) = (Vec::new(), Vec::new());
    for (place, &run) in piece.runs.iter().enumerate() {
        let slice = piece.first_slice + place;
        let (heights, weights) = (relief.map.row(slice), &weights[slice * relief.map.columns..][..relief.map.columns]);
        let sides =
            [slice.saturating_sub(REACH), (slice + REACH).min(relief.map.rows() - 1)].map(|side| relief.map.row(side));
        let mut density = Vec::with_capacity(relief.map.columns);
        let mut cost_across = OUTLINE_WEIGHT * extent.x * outline_bend(piece, place, weights) / (span.x * span.x);
        for sample in run.first..=run.last {
            let (before, after) =
                (heights[sample.saturating_sub(REACH)], heights[(sample + REACH).min(relief.map.columns - 1)]);
            let along = curvature(before, heights[sample], after, span.y);
            let across = curvature(sides[0][sample], heights[sample], sides[1][sample], span.x);
            density.push(density_for(weights[sample] * (along + least_curvature)));
            cost_across += weights[sample] * (across + least_curvature);
        }
        slice_density.push(density_for(cost_across));
        let rows = quantiles(&density, grid.rows)
            .into_iter()
            .map(|at| relief.first.y + (run.first as f32 + at) * relief.step.y);
        slice_rows.push(rows.collect::<Vec<f32>>());
    }
    let places = quantiles(&slice_density, grid.columns);
    let sigma = (piece.runs.len() as f32 / grid.columns as f32 * BLEND_COLUMNS).max(0.5);
    Lattice {
        across: places
            .iter()
            .map(|place| relief.first.x + (piece.first_slice as f32 + place) * relief.step.x)
            .collect(),
        along: places.iter().flat_map(|&place| blend(&slice_rows, &piece.runs, place, sigma)).collect(),
    }
}

/// The power 3/8: between the cube root that suits smooth water and the square root that suits a step.
#[inline]
fn density_for(cost: f32) -> f32 {
    let fourth_root = cost.sqrt().sqrt();
    fourth_root * fourth_root.sqrt()
}

/// Zero where any of the three is dry.
#[inline]
fn curvature(before: f32, middle: f32, after: f32, step: f32) -> f32 {
    let bend = (before - 2.0 * middle + after).abs();
    if bend.is_finite() { bend / (step * step) } else { 0.0 }
}

/// How far the piece's two ends are from a straight line at this slice, in weighted samples.
fn outline_bend(piece: &Piece, place: usize, weights: &[f32]) -> f32 {
    let reach = REACH.min(place).min(piece.runs.len() - 1 - place);
    let bend = |end: fn(&Run) -> usize| {
        let [before, here, after] = [place - reach, place, place + reach].map(|at| end(&piece.runs[at]));
        (before + after).abs_diff(2 * here) as f32 * weights[here]
    };
    bend(|run| run.first) + bend(|run| run.last)
}

/// `count` places with equal sums of density between them, from the start of the first sample (-0.5) to the end of
/// the last.
fn quantiles(density: &[f32], count: usize) -> Vec<f32> {
    let mean = density.iter().sum::<f32>() / density.len() as f32;
    let floor = if mean > 0.0 { mean * 0.01 } else { 1.0 };
    let share = (mean + floor) * density.len() as f32 / (count - 1) as f32;
    let (mut sample, mut passed) = (0, 0.0);
    let place = |index: usize| {
        let wanted = share * index as f32;
        while sample + 1 < density.len() && passed + density[sample] + floor < wanted {
            passed += density[sample] + floor;
            sample += 1;
        }
        sample as f32 - 0.5 + ((wanted - passed) / (density[sample] + floor)).min(1.0)
    };
    (0..count).map(place).collect()
}

/// The rows of the slices about `place`, averaged so that neighbouring columns line up and cells are not sheared.
fn blend(slice_rows: &[Vec<f32>], runs: &[Run], place: f32, sigma: f32) -> Vec<f32> {
    let (mut rows, mut total) = (vec![0.0; slice_rows[0].len()], 0.0);
    let near = (place - 2.5 * sigma).max(0.0) as usize..((place + 2.5 * sigma) as usize + 1).min(runs.len());
    for slice in near {
        let sigmas = (slice as f32 - place) / sigma;
        let weight = libm::expf(-0.5 * sigmas * sigmas) * (runs[slice].last + 1 - runs[slice].first) as f32;
        rows.iter_mut().zip(&slice_rows[slice]).for_each(|(sum, row)| *sum += row * weight);
        total += weight;
    }
    rows.into_iter().map(|sum| sum / total).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_crowd_where_the_density_is() {
        let places = quantiles(&[1.0, 3.0], 5);
        for (place, expected) in places.into_iter().zip([-0.5, 0.5, 0.833, 1.167, 1.5]) {
            assert!((place - expected).abs() < 0.02, "{place} is not {expected}");
        }
        assert_eq!(quantiles(&[0.0, 0.0], 3), [-0.5, 0.5, 1.5]);
    }
}
