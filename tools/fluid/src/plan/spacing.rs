//! Spaces columns and rows over a heightfield by equidistribution, so that each cell adds about the same error on screen.
//!
//! A cell of length h on a profile of curvature k misses it by an amount in proportion to k h². With a weight w for
//! how well it is seen, the summed error is least when the density of lines goes as the cube root of w k.

use glam::{IVec2, Vec3};

use super::heightfield::{Heightfield, SHORE_WETNESS};
use super::window::{Window, fill_line};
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
const MIN_GAP_CELLS: f32 = 2.2;
/// The largest fraction of a line's cells that is set aside for its gaps.
const MAX_GAP_FRACTION: f32 = 0.25;
/// Beyond the shore, line numbers go on for this many lines.
const MAX_LINES_BEYOND_SHORE: f32 = 2.0;

/// The lines of the grid, as the fractional number of the column and of the row that pass through each sample.
pub struct Spacing {
    /// One for each slice.
    pub columns: Vec<f32>,
    /// One for each sample.
    pub rows: Vec<f32>,
}

/// `points` and `weights` have the position and the importance of each sample. `None` if no sample is wet enough.
pub fn space_lines(heightfield: &Heightfield, points: &[Vec3], weights: &[f32], grid: &Grid) -> Option<Spacing> {
    let window = &heightfield.window;
    let length = window.slice_length;
    let diagonal = points[0].distance(points[points.len() - 1]);
    let base_curvature = crate::tune("BASE", BASE_CURVATURE) / diagonal;
    let power = crate::tune("POW", 0.0);
    let density = |index: usize, stride: usize| {
        if heightfield.wetness[index] <= SHORE_WETNESS {
            return 0.0;
        }
        let (curvature, arc_length) = measure_bend([index - stride, index, index + stride].map(|index| points[index]));
        let cost = weights[index] * (curvature + base_curvature);
        (if power > 0.0 { cost.powf(power) } else { line_density(cost) }) * arc_length
    };

    let mut outline = heightfield.wetness.clone();
    window.dilate(&mut outline, SPAN_RADIUS);
    let space_slice = |slice: usize| {
        let densities = (slice * length..(slice + 1) * length).map(|index| density(index, 1)).collect();
        place_lines(densities, &outline[slice * length..][..length], grid.rows)
    };
    let slice_rows: Vec<Option<Vec<f32>>> = (0..window.slice_count).map(space_slice).collect();

    // A column serves its whole slice, and the root mean square favours the part that needs it most.
    let column_density =
        |slice: usize| (slice * length..(slice + 1) * length).map(|index| density(index, length).powi(2)).sum::<f32>().sqrt();
    let slice_wetness: Vec<f32> =
        heightfield.wetness.chunks(length).map(|slice| slice.iter().copied().fold(0.0, f32::max)).collect();
    let columns = place_lines((0..window.slice_count).map(column_density).collect(), &slice_wetness, grid.columns)?;

    let slices_per_column = (columns[grid.columns - 1] - columns[0]) / grid.columns as f32;
    let sigma = (slices_per_column * crate::tune("ROWSM", ROW_SMOOTHING_COLUMNS)).max(MIN_ROW_SMOOTHING_SLICES);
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

/// The places of `count` lines from the first shore to the last, with equal sums of density between them.
fn place_lines(mut densities: Vec<f32>, wetness: &[f32], count: usize) -> Option<Vec<f32>> {
    let is_wet = |wetness: &f32| *wetness > SHORE_WETNESS;
    let first = wetness.iter().position(is_wet)?;
    let last = wetness.iter().rposition(is_wet)?;
    let to_shore = |wet: usize, dry: usize| (wetness[wet] - SHORE_WETNESS) / (wetness[wet] - wetness[dry]);
    let start = first as f32 - to_shore(first, first - 1);
    let end = last as f32 + to_shore(last, last + 1);

    let densities = &mut densities[first..=last];
    let total: f32 = densities.iter().sum();
    let base = if total > 0.0 { total * BASE_DENSITY_FRACTION / densities.len() as f32 } else { 1.0 };
    let wetness = &wetness[first..=last];
    let gap_total = total * (MIN_GAP_CELLS / (count as f32 - 1.0)).min(MAX_GAP_FRACTION);
    for (densities, wetness) in split_into_runs(densities, wetness) {
        let gap_density = if is_wet(&wetness[0]) { 0.0 } else { gap_total / densities.len() as f32 };
        densities.iter_mut().for_each(|density| *density += base + gap_density);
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
    Some((0..count).map(place).collect())
}

/// Cuts a line where it passes from wet to dry or back.
fn split_into_runs<'a>(
    mut densities: &'a mut [f32],
    wetness: &'a [f32],
) -> impl Iterator<Item = (&'a mut [f32], &'a [f32])> {
    let runs = wetness.chunk_by(|a, b| (*a > SHORE_WETNESS) == (*b > SHORE_WETNESS));
    runs.map_while(move |run| Some((densities.split_off_mut(..run.len())?, run)))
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

    /// The wetness of a dry sample that puts the shore halfway to a wet one.
    const HALFWAY: f32 = 2.0 * SHORE_WETNESS - 1.0;

    #[test]
    fn lines_run_from_shore_to_shore_and_are_closer_where_the_density_is_higher() {
        let places = place_lines(vec![0.0, 1.0, 3.0, 0.0], &[HALFWAY, 1.0, 1.0, HALFWAY], 5).unwrap();
        for (place, expected) in places.into_iter().zip([0.5, 1.5, 1.833, 2.167, 2.5]) {
            assert!((place - expected).abs() < 0.06, "{place} is not {expected}");
        }
        assert_eq!(place_lines(vec![0.0; 3], &[0.0; 3], 5), None);
    }

    #[test]
    fn a_narrow_gap_gets_two_lines() {
        let wetness: Vec<f32> = (0..61).map(|sample| f32::from(sample % 30 != 0)).collect();
        let places = place_lines(wetness.clone(), &wetness, 24).unwrap();
        assert_eq!(places.iter().filter(|place| (**place - 30.0).abs() < 0.5).count(), 2);
    }
}
