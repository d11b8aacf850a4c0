//! Spaces columns and rows over one piece by equidistribution, so that each cell adds about the same error on screen.
//!
//! A cell of length h on a profile of curvature k misses it by an amount in proportion to k h². With a weight w for
//! how well it is seen, the summed error is least when the density of lines goes as the cube root of w k.

use glam::Vec2;

use super::heightfield::Heightfield;
use super::lattice::Lattice;
use super::pieces::{Piece, Span};
use crate::projection::Grid;
use crate::smoothing::GAUSSIAN_CUTOFF_SIGMAS;

/// Curvature is measured between samples this far to either side, so that single facets do not count as features.
const STENCIL_RADIUS: usize = 2;
/// The curvature that is added everywhere, times the water's diagonal. Flat water needs some vertices, for the waves
/// that reach it next.
const BASE_CURVATURE: f32 = 4.0;
/// How much a bend in the shoreline counts beside one in the surface, as a fraction of the water's width.
const SHORELINE_WEIGHT: f32 = 0.02;
/// The standard deviation, in columns, of the Gaussian that smooths rows sideways. More gives less shear, and follows
/// oblique crests less closely.
const ROW_SMOOTHING_COLUMNS: f32 = 1.3;
/// The smallest such deviation, in slices, so that the Gaussian always covers a slice.
const MIN_ROW_SMOOTHING_SLICES: f32 = 0.5;
/// The fraction of the mean density that is added everywhere, so that a stretch with none can still be divided.
const BASE_DENSITY_FRACTION: f32 = 0.01;

/// A lattice of the grid's size over a piece. `weights` has the importance of each sample of the heightfield.
pub fn space_lattice(piece: &Piece, heightfield: &Heightfield, weights: &[f32], grid: &Grid) -> Lattice {
    let mut column_densities = Vec::new();
    let mut slice_rows = Vec::new();
    for (span_index, span) in piece.spans.iter().enumerate() {
        let (column_density, row_densities) = measure_densities(piece, span_index, heightfield, weights);
        column_densities.push(column_density);
        let to_y = |position: f32| heightfield.origin.y + (span.first as f32 + position) * heightfield.step.y;
        slice_rows.push(find_quantiles(&row_densities, grid.rows).into_iter().map(to_y).collect::<Vec<f32>>());
    }

    let columns = find_quantiles(&column_densities, grid.columns);
    let to_x = |position: f32| heightfield.origin.x + (piece.first_slice as f32 + position) * heightfield.step.x;
    let slices_per_column = piece.spans.len() as f32 / grid.columns as f32;
    let sigma = (slices_per_column * ROW_SMOOTHING_COLUMNS).max(MIN_ROW_SMOOTHING_SLICES);
    Lattice {
        across: columns.iter().copied().map(to_x).collect(),
        along: columns.iter().flat_map(|&position| smooth_rows(&slice_rows, &piece.spans, position, sigma)).collect(),
    }
}

/// For one span of a piece: the density of columns at its slice, and the density of rows at each of its samples.
fn measure_densities(piece: &Piece, span_index: usize, heightfield: &Heightfield, weights: &[f32]) -> (f32, Vec<f32>) {
    let slice_length = heightfield.slice_length();
    let size = heightfield.step * Vec2::new(heightfield.slice_count() as f32, slice_length as f32);
    let base_curvature = BASE_CURVATURE / size.length();
    let stencil_m = heightfield.step * STENCIL_RADIUS as f32;

    let slice = piece.first_slice + span_index;
    let heights = heightfield.slice(slice);
    let left = heightfield.slice(slice.saturating_sub(STENCIL_RADIUS));
    let right = heightfield.slice((slice + STENCIL_RADIUS).min(heightfield.slice_count() - 1));
    let weights = &weights[slice * slice_length..][..slice_length];

    let shoreline_bend = measure_shoreline_bend(piece, span_index, weights);
    let mut cost_across = SHORELINE_WEIGHT * size.x * shoreline_bend / (stencil_m.x * stencil_m.x);
    let mut row_densities = Vec::with_capacity(slice_length);
    let span = piece.spans[span_index];
    for sample in span.first..=span.last {
        let before = heights[sample.saturating_sub(STENCIL_RADIUS)];
        let after = heights[(sample + STENCIL_RADIUS).min(slice_length - 1)];
        let along = curvature(before, heights[sample], after, stencil_m.y);
        let across = curvature(left[sample], heights[sample], right[sample], stencil_m.x);
        row_densities.push(line_density(weights[sample] * (along + base_curvature)));
        cost_across += weights[sample] * (across + base_curvature);
    }
    (line_density(cost_across), row_densities)
}

/// The cost to the power 3/8: between the cube root that suits smooth water and the square root that suits a step.
#[inline]
fn line_density(cost: f32) -> f32 {
    let fourth_root = cost.sqrt().sqrt();
    fourth_root * fourth_root.sqrt()
}

/// The size of the second difference of three heights; zero where any of them is dry.
#[inline]
fn curvature(before: f32, middle: f32, after: f32, step: f32) -> f32 {
    let bend = (before - 2.0 * middle + after).abs();
    if bend.is_finite() { bend / (step * step) } else { 0.0 }
}

/// How far the piece's two shores are from straight lines at one span, in weighted samples.
fn measure_shoreline_bend(piece: &Piece, span_index: usize, weights: &[f32]) -> f32 {
    let radius = STENCIL_RADIUS.min(span_index).min(piece.spans.len() - 1 - span_index);
    let spans = [span_index - radius, span_index, span_index + radius].map(|index| piece.spans[index]);
    let bend = |[before, middle, after]: [usize; 3]| (before + after).abs_diff(2 * middle) as f32 * weights[middle];
    bend(spans.map(|span| span.first)) + bend(spans.map(|span| span.last))
}

/// `count` positions with equal sums of density between them, from the start of the first sample (-0.5) to the end
/// of the last.
fn find_quantiles(densities: &[f32], count: usize) -> Vec<f32> {
    let mean = densities.iter().sum::<f32>() / densities.len() as f32;
    let base = if mean > 0.0 { mean * BASE_DENSITY_FRACTION } else { 1.0 };
    let sum_per_cell = (mean + base) * densities.len() as f32 / (count - 1) as f32;

    let mut positions = Vec::with_capacity(count);
    let mut sample = 0;
    let mut sum_before = 0.0;
    for index in 0..count {
        let target_sum = sum_per_cell * index as f32;
        while sample + 1 < densities.len() && sum_before + densities[sample] + base < target_sum {
            sum_before += densities[sample] + base;
            sample += 1;
        }
        positions.push(sample as f32 - 0.5 + ((target_sum - sum_before) / (densities[sample] + base)).min(1.0));
    }
    positions
}

/// A Gaussian mean of the rows of the slices about `position`, so that neighbouring columns line up and cells are not
/// sheared. Longer spans count more.
fn smooth_rows(slice_rows: &[Vec<f32>], spans: &[Span], position: f32, sigma: f32) -> Vec<f32> {
    let radius = GAUSSIAN_CUTOFF_SIGMAS * sigma;
    let start = (position - radius).max(0.0) as usize;
    let end = ((position + radius) as usize + 1).min(spans.len());

    let mut sums = vec![0.0; slice_rows[0].len()];
    let mut total_weight = 0.0;
    for slice in start..end {
        let sigmas = (slice as f32 - position) / sigma;
        let weight = libm::expf(-0.5 * sigmas * sigmas) * spans[slice].sample_count() as f32;
        for (sum, row) in sums.iter_mut().zip(&slice_rows[slice]) {
            *sum += row * weight;
        }
        total_weight += weight;
    }
    sums.into_iter().map(|sum| sum / total_weight).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_closer_where_the_density_is_higher() {
        let positions = find_quantiles(&[1.0, 3.0], 5);
        for (position, expected) in positions.into_iter().zip([-0.5, 0.5, 0.833, 1.167, 1.5]) {
            assert!((position - expected).abs() < 0.02, "{position} is not {expected}");
        }
        assert_eq!(find_quantiles(&[0.0, 0.0], 3), [-0.5, 0.5, 1.5]);
    }
}
