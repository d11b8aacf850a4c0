//! Stage "steady": divides the grid's columns among each frame's pieces, and smooths their spacing over time.
//!
//! Each piece gets a band of columns. Between two bands lie two caps: columns collapsed to a point in each piece.
//! The cells between the caps have no area, so nothing shows between separate pools.

use std::ops::Range;

use bakehouse_frames::Frame;
use rayon::prelude::*;

use crate::plan::{FramePlan, Lattice, PlannedPiece};
use crate::projection::{CAP_COLUMNS, MIN_LINES};
use crate::smoothing::{gaussian_window, pin_ends};

/// The standard deviation of the Gaussian over time. More gives less jitter, but lets crests outrun their vertices.
const SMOOTHING_SECONDS: f64 = 0.035;
/// Pieces in neighbouring frames are the same if their two corners together move less than this many diagonals.
const MAX_MATCH_DISTANCE: f32 = 2.0;

/// The columns over one piece.
#[derive(Clone, Debug)]
pub struct Band {
    /// Which of the frame's bodies the piece is part of.
    pub body: usize,
    pub lattice: Lattice,
}

/// Where one frame's rays go.
#[derive(Clone, Debug)]
pub struct Layout {
    /// Empty for a frame without water.
    pub bands: Vec<Band>,
    /// Whether columns belong to other pieces than in the frame before, so that vertices must jump between the two.
    pub follows_cut: bool,
}

/// A layout for each frame.
pub fn lay_out_frames(mut plans: Vec<FramePlan>, frames: &[Frame], columns: usize) -> Vec<Layout> {
    let mut layouts = Vec::new();
    for segment in split_at_cuts(&mut plans) {
        let bands = assign_bands(&plans[segment.clone()], columns);
        let frames = &frames[segment.clone()];
        let lay_out = |frame: usize| {
            let window = gaussian_window(frames, frame, SMOOTHING_SECONDS);
            let bands = (0..bands[frame].len()).map(|piece| smooth_band(&bands, frame, piece, &window)).collect();
            Layout { bands, follows_cut: frame == 0 && segment.start > 0 }
        };
        layouts.par_extend((0..frames.len()).into_par_iter().map(lay_out));
    }
    layouts
}

/// The segments of frames that have the same pieces. Each frame's pieces are put in the order of the frame before.
fn split_at_cuts(plans: &mut [FramePlan]) -> Vec<Range<usize>> {
    let mut segments: Vec<Range<usize>> = Vec::new();
    for frame in 0..plans.len() {
        let (earlier, later) = plans.split_at_mut(frame);
        let continues = earlier.last().is_some_and(|previous| match_pieces(previous, &mut later[0]));
        match segments.last_mut() {
            Some(segment) if continues => segment.end += 1,
            _ => segments.push(frame..frame + 1),
        }
    }
    segments
}

/// Reorders `current` greedily to match `previous`. False if some piece has no match.
fn match_pieces(previous: &[PlannedPiece], current: &mut [PlannedPiece]) -> bool {
    if previous.len() != current.len() {
        return false;
    }
    for (index, piece) in previous.iter().enumerate() {
        let (min, max) = piece.lattice.bounds();
        let distance_to = |other: &PlannedPiece| {
            let (other_min, other_max) = other.lattice.bounds();
            let diagonal = min.distance(max).min(other_min.distance(other_max));
            (min.distance(other_min) + max.distance(other_max)) / diagonal
        };
        let distances = (index..current.len()).map(|other| (other, distance_to(&current[other])));
        match distances.min_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((nearest, distance)) if distance < MAX_MATCH_DISTANCE => current.swap(index, nearest),
            _ => return false,
        }
    }
    true
}

/// The bands of each frame of one segment. A piece has the same number of columns throughout.
fn assign_bands(plans: &[FramePlan], columns: usize) -> Vec<Vec<Band>> {
    let total_importance = |piece: usize| plans.iter().map(|plan| plan[piece].importance).sum();
    let importances: Vec<f32> = (0..plans[0].len()).map(total_importance).collect();
    let widths = divide_columns(&importances, columns);
    let to_band = |(piece, &width): (&PlannedPiece, &usize)| Band {
        body: piece.body,
        lattice: piece.lattice.resample_columns(width),
    };
    plans.iter().map(|plan| plan.iter().zip(&widths).map(to_band).collect()).collect()
}

/// The columns of each band. Each spare column goes where it lowers the error most.
fn divide_columns(importances: &[f32], columns: usize) -> Vec<usize> {
    let mut widths = vec![MIN_LINES; importances.len()];
    let spare_columns = (columns + CAP_COLUMNS).saturating_sub(importances.len() * (MIN_LINES + CAP_COLUMNS));
    for _ in 0..spare_columns {
        let gain = |piece: usize| importances[piece] / (widths[piece] * widths[piece]) as f32;
        if let Some(best) = (0..importances.len()).max_by(|&a, &b| gain(a).total_cmp(&gain(b))) {
            widths[best] += 1;
        }
    }
    widths
}

/// A band's spacing averaged over a window of frames, and stretched back to its own frame's edges.
fn smooth_band(bands: &[Vec<Band>], frame: usize, piece: usize, window: &[(usize, f32)]) -> Band {
    let band = &bands[frame][piece];
    let smooth = |coordinates_of: fn(&Lattice) -> &[f32], line_length: usize| {
        let original = coordinates_of(&band.lattice);
        // Differences are averaged, so that a lattice that holds still stays exactly as it is.
        let mut means = original.to_vec();
        for &(other_frame, weight) in window {
            let others = coordinates_of(&bands[other_frame][piece].lattice);
            for (mean, (other, original)) in means.iter_mut().zip(others.iter().zip(original)) {
                *mean += (other - original) * weight;
            }
        }
        for (line, original) in means.chunks_mut(line_length).zip(original.chunks(line_length)) {
            pin_ends(line, original[0], original[line_length - 1]);
        }
        means
    };
    let across = smooth(|lattice| &lattice.across, band.lattice.across.len());
    let along = smooth(|lattice| &lattice.along, band.lattice.rows());
    Band { body: band.body, lattice: Lattice { across, along } }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pool(body: usize, x: f32, importance: f32) -> PlannedPiece {
        let lattice = Lattice { across: vec![x, x + 1.0], along: vec![0.0, 1.0, 0.0, 1.0] };
        PlannedPiece { body, importance, lattice }
    }

    #[test]
    fn pools_keep_their_columns_when_their_order_changes_and_a_split_is_a_cut() {
        let plans = vec![
            vec![pool(0, 0.0, 1.0)],
            vec![pool(0, 0.0, 0.6), pool(1, 9.0, 0.4)],
            vec![pool(0, 9.0, 0.6), pool(1, 0.0, 0.4)],
        ];
        let frames: Vec<Frame> = (0..3).map(|number| Frame { number, seconds: number as f64 }).collect();
        let layouts = lay_out_frames(plans, &frames, 12);
        assert_eq!(layouts.iter().map(|layout| layout.follows_cut).collect::<Vec<_>>(), [false, true, false]);
        let describe = |band: &Band| (band.body, band.lattice.across[0], band.lattice.across.len());
        assert_eq!(layouts[2].bands.iter().map(describe).collect::<Vec<_>>(), [(1, 0.0, 5), (0, 9.0, 5)]);
    }
}
