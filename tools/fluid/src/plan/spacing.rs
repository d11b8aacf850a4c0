//! Spaces columns and rows over a heightfield by equidistribution, so that each cell adds about the same error on screen.
//!
//! A cell of length h on a profile of curvature k misses it by an amount in proportion to k h². With a weight w for
//! how well it is seen, the summed error is least when the density of lines goes as the cube root of w k.

use glam::{IVec2, Vec3};

use super::heightfield::{Heightfield, SHORE_WETNESS};
use super::window::{Axis, Window, fill_line};
use crate::projection::Grid;
use crate::smoothing::{GAUSSIAN_CUTOFF_SIGMAS, pin_ends};

/// The curvature that is added everywhere, times the water's diagonal. Flat water needs some vertices, for the waves
/// that reach it next.
const BASE_CURVATURE: f32 = 4.0;
/// The standard deviation, in columns, of the Gaussian that smooths rows sideways. More gives less shear, and follows
/// oblique crests less closely.
const ROW_SMOOTHING_COLUMNS: f32 = 1.3;
/// The smallest such deviation, in slices, so that the Gaussian always covers a slice.
const MIN_ROW_SMOOTHING_SLICES: f32 = 0.5;
/// The fraction of the mean density that is added everywhere, so that a stretch with none can still be divided.
const BASE_DENSITY_FRACTION: f32 = 0.05;
/// A slice's rows span the water of this many slices to either side, since one that grazes a side meets only its bulges.
const SPAN_RADIUS: IVec2 = IVec2::new(1, 0);
/// The cells that the dry gaps of one line get between them, at least. Two lines in a gap let the sheet part there.
const MIN_GAP_CELLS: f32 = 2.6;
/// The largest fraction of a line's cells that is set aside for its gaps.
const MAX_GAP_FRACTION: f32 = 0.25;
/// The grid's edge comes in by at most this many samples from one slice to the next: about a row for a column.
const MAX_EDGE_SLOPE: f32 = 1.5;
/// Beyond the shore, line numbers go on for this many lines.
const MAX_LINES_BEYOND_SHORE: f32 = 2.0;

/// The lines of the grid, as the fractional number of the column and of the row that pass through each sample.
pub struct Spacing {
    /// One for each slice.
    pub columns: Vec<f32>,
    /// One for each sample.
    pub rows: Vec<f32>,
}

/// The stretch of a line of samples that the grid covers, in samples.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Span {
    start: f32,
    end: f32,
}

/// `points` and `weights` have the position and the importance of each sample. `None` if no sample is wet enough.
pub fn space_lines(heightfield: &Heightfield, points: &[Vec3], weights: &[f32], grid: &Grid) -> Option<Spacing> {
    let window = &heightfield.window;
    let length = window.slice_length;
    let diagonal = points[0].distance(points[points.len() - 1]);
    let base_curvature = BASE_CURVATURE / diagonal;
    let density = |index: usize, stride: usize| {
        if heightfield.wetness[index] <= SHORE_WETNESS {
            return None;
        }
        let (curvature, arc_length) = measure_bend([index - stride, index, index + stride].map(|index| points[index]));
        let cost = weights[index] * (curvature + base_curvature);
        Some(line_density(cost) * arc_length)
    };

    let mut outline = heightfield.wetness.clone();
    window.dilate(&mut outline, SPAN_RADIUS);
    let spans = limit_slopes(outline.chunks(length).map(Span::between_shores).collect());
    // A dry sample beside water has its density, so that the rows which cross that water go straight on.
    let mut row_densities: Vec<f32> = (0..window.len()).map(|index| density(index, 1).unwrap_or(f32::NAN)).collect();
    window.lines(Axis::Across).for_each(|line| fill_line(&mut row_densities, line));
    let space_slice = |(span, densities): (&Option<Span>, &[f32])| Some(place_lines(densities, (*span)?, grid.rows));
    let slice_rows: Vec<Option<Vec<f32>>> = spans.iter().zip(row_densities.chunks(length)).map(space_slice).collect();

    // A column serves its whole slice, and the root mean square favours the part that needs it most.
    let column_density = |slice: usize| {
        let squares = (slice * length..(slice + 1) * length).filter_map(|index| Some(density(index, length)?.powi(2)));
        squares.reduce(|sum, square| sum + square).map_or(f32::NAN, f32::sqrt)
    };
    let column_densities: Vec<f32> = (0..window.slice_count).map(column_density).collect();
    let slice_wetness: Vec<f32> =
        heightfield.wetness.chunks(length).map(|slice| slice.iter().copied().fold(0.0, f32::max)).collect();
    let columns = place_lines(&column_densities, Span::between_shores(&slice_wetness)?, grid.columns);

    let slices_per_column = (columns[grid.columns - 1] - columns[0]) / grid.columns as f32;
    let sigma = (slices_per_column * ROW_SMOOTHING_COLUMNS).max(MIN_ROW_SMOOTHING_SLICES);
    let rows = smooth_rows(&slice_rows, window, grid.rows, sigma);
    Some(Spacing {
        columns: number_samples(&columns, window.slice_count).collect(),
        rows: rows.chunks(grid.rows).flat_map(|rows| number_samples(rows, length)).collect(),
    })
}

/// The curvature at the middle of three points, and the length that it stands for.
#[inline]
fn measure_bend([before, middle, after]: [Vec3; 3]) -> (f32, f32) {
    let [arriving, leaving] = [middle - before, after - middle];
    let [arriving_length, leaving_length] = [arriving, leaving].map(Vec3::length);
    let arc_length = arriving_length.midpoint(leaving_length);
    ((leaving / leaving_length - arriving / arriving_length).length() / arc_length, arc_length)
}

/// The cost to the power 3/8: between the cube root that suits smooth water and the square root that suits a step.
#[inline]
fn line_density(cost: f32) -> f32 {
    let fourth_root = cost.sqrt().sqrt();
    fourth_root * fourth_root.sqrt()
}

impl Span {
    /// From the first shore of a line to its last; `None` if it is dry.
    fn between_shores(wetness: &[f32]) -> Option<Self> {
        let is_wet = |wetness: &f32| *wetness > SHORE_WETNESS;
        let first = wetness.iter().position(is_wet)?;
        let last = wetness.iter().rposition(is_wet)?;
        let to_shore = |wet: usize, dry: usize| (wetness[wet] - SHORE_WETNESS) / (wetness[wet] - wetness[dry]);
        Some(Self { start: first as f32 - to_shore(first, first - 1), end: last as f32 + to_shore(last, last + 1) })
    }
}

/// Lengthens each slice's span where a neighbour's is much longer. A row would otherwise leap from the one shore to the
/// other, and its cells would show as a web. The vertices that this puts on dry ground are hidden later.
fn limit_slopes(mut spans: Vec<Option<Span>>) -> Vec<Option<Span>> {
    for _ in 0..2 {
        for slice in 1..spans.len() {
            if let [Some(before), Some(span)] = &mut spans[slice - 1..=slice] {
                *span = Span {
                    start: span.start.min(before.start + MAX_EDGE_SLOPE),
                    end: span.end.max(before.end - MAX_EDGE_SLOPE),
                };
            }
        }
        spans.reverse();
    }
    spans
}

/// The places of `count` lines from end to end of a span, with equal sums of density between them. A density that is
/// not a number marks a gap between pieces of water.
fn place_lines(densities: &[f32], Span { start, end }: Span, count: usize) -> Vec<f32> {
    let first = start as usize + 1;
    let mut densities = densities[first..(end.ceil() as usize).max(first + 1)].to_vec();
    let total: f32 = densities.iter().filter(|density| !density.is_nan()).sum();
    let base = if total > 0.0 { total * BASE_DENSITY_FRACTION / densities.len() as f32 } else { 1.0 };
    let gap_total = total * (MIN_GAP_CELLS / (count as f32 - 1.0)).min(MAX_GAP_FRACTION);
    for run in densities.chunk_by_mut(|a, b| a.is_nan() == b.is_nan()) {
        let gap_density = gap_total / run.len() as f32;
        run.iter_mut().for_each(|density| *density = base + if density.is_nan() { gap_density } else { *density });
    }

    // Each sample stands for the stretch about it, and the outermost reach to the shores.
    let boundary = |sample: usize| match sample {
        0 => start,
        _ if sample == densities.len() => end,
        _ => (first + sample) as f32 - 0.5,
    };
    let mass = |sample: usize| densities[sample] * (boundary(sample + 1) - boundary(sample));
    let mass_per_cell = (0..densities.len()).map(mass).sum::<f32>() / (count - 1) as f32;
    let mut sample = 0;
    let mut mass_before = 0.0;
    let place = |line: usize| {
        let target = mass_per_cell * line as f32;
        while sample + 1 < densities.len() && mass_before + mass(sample) < target {
            mass_before += mass(sample);
            sample += 1;
        }
        (boundary(sample) + (target - mass_before) / densities[sample]).min(end)
    };
    (0..count).map(place).collect()
}

/// The rows of every slice, as a Gaussian mean over the slices about it, so that neighbouring columns line up and cells
/// are not sheared. Longer slices count more, and dry ones take the rows of those beside them.
fn smooth_rows(slice_rows: &[Option<Vec<f32>>], window: &Window, count: usize, sigma: f32) -> Vec<f32> {
    let radius = (GAUSSIAN_CUTOFF_SIGMAS * sigma) as usize;
    let mut smoothed = vec![f32::NAN; window.slice_count * count];
    for (slice, (own, means)) in slice_rows.iter().zip(smoothed.chunks_mut(count)).enumerate() {
        let Some(own) = own else { continue };
        let is_wet = |other: &usize| slice_rows[*other].is_some();
        let before = (slice.saturating_sub(radius)..slice).rev().take_while(is_wet);
        let after = (slice..window.slice_count.min(slice + radius + 1)).take_while(is_wet);

        means.fill(0.0);
        let mut total_weight = 0.0;
        for other in before.chain(after) {
            let Some(rows) = &slice_rows[other] else { continue };
            let sigmas = other.abs_diff(slice) as f32 / sigma;
            let weight = libm::expf(-0.5 * sigmas * sigmas) * (rows[count - 1] - rows[0] + 1.0);
            means.iter_mut().zip(rows).for_each(|(mean, row)| *mean += row * weight);
            total_weight += weight;
        }
        means.iter_mut().for_each(|mean| *mean /= total_weight);
        pin_ends(means, own[0], own[count - 1]);
    }
    for row in 0..count {
        fill_line(&mut smoothed, (row..window.slice_count * count).step_by(count));
    }
    smoothed
}

/// For each of some samples, the fractional number of the line through it, given where the lines are.
fn number_samples(lines: &[f32], sample_count: usize) -> impl Iterator<Item = f32> {
    let last = lines.len() - 1;
    let mut line = 0;
    (0..sample_count).map(move |sample| {
        while line + 1 < last && lines[line + 1] <= sample as f32 {
            line += 1;
        }
        let number = line as f32 + (sample as f32 - lines[line]) / (lines[line + 1] - lines[line]).max(f32::EPSILON);
        number.clamp(-MAX_LINES_BEYOND_SHORE, last as f32 + MAX_LINES_BEYOND_SHORE)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_run_from_end_to_end_and_are_closer_where_the_density_is_higher() {
        let places = place_lines(&[0.0, 1.0, 3.0, 0.0], Span { start: 0.5, end: 2.5 }, 5);
        for (place, expected) in places.into_iter().zip([0.5, 1.5, 1.833, 2.167, 2.5]) {
            assert!((place - expected).abs() < 0.06, "{place} is not {expected}");
        }
    }

    #[test]
    fn a_narrow_gap_gets_two_lines() {
        let densities: Vec<f32> = (0..61).map(|sample| if sample == 30 { f32::NAN } else { 1.0 }).collect();
        let places = place_lines(&densities, Span { start: 0.5, end: 59.5 }, 24);
        assert_eq!(places.iter().filter(|place| (**place - 30.0).abs() < 0.5).count(), 2);
    }

    #[test]
    fn a_step_in_the_outline_becomes_a_slope_but_not_across_a_gap() {
        let spans =
            [Some(10.0), Some(10.0), Some(50.0), None, Some(10.0)].map(|end| end.map(|end| Span { start: 1.0, end }));
        let ends: Vec<_> = limit_slopes(spans.to_vec()).into_iter().map(|span| Some(span?.end)).collect();
        assert_eq!(
            ends,
            [Some(50.0 - 2.0 * MAX_EDGE_SLOPE), Some(50.0 - MAX_EDGE_SLOPE), Some(50.0), None, Some(10.0)]
        );
    }
}
