//! Shares the grid's columns among a frame's pieces, and steadies the rays over time.
//!
//! Each piece gets a band of columns. Between two bands lie two caps: columns drawn together to a point in each
//! piece. The cells between the caps have no area, so nothing shows between separate pools.

use std::ops::Range;

use bakehouse_frames::Frame;
use rayon::prelude::*;

use crate::grid::FEWEST_LINES;
use crate::plan::Planned;
use crate::smoothing;
use crate::spacing::Lattice;

const CAPS: usize = 2;
/// Longer is calmer, but lets crests run ahead of their vertices.
const SMOOTHING_SECONDS: f64 = 0.035;

/// The columns over one piece.
#[derive(Clone, Debug)]
pub struct Band {
    pub body: usize,
    pub lattice: Lattice,
}

/// Where one frame's rays go.
#[derive(Clone, Debug)]
pub struct Layout {
    /// None for a frame without water.
    pub bands: Vec<Band>,
    /// Whether columns belong to other pieces than in the frame before, so that vertices must jump, not glide.
    pub follows_cut: bool,
}

pub fn most_bands(columns: usize) -> usize {
    (columns + CAPS) / (FEWEST_LINES + CAPS)
}

/// A layout for each frame.
pub fn arrange(mut plans: Vec<Vec<Planned>>, frames: &[Frame], columns: usize) -> Vec<Layout> {
    let mut layouts = Vec::new();
    for stretch in stretches(&mut plans) {
        let bands = into_bands(&plans[stretch.clone()], columns);
        let frames = &frames[stretch.clone()];
        let layout = |index: usize| {
            let window = smoothing::window(frames, index, SMOOTHING_SECONDS);
            let bands = (0..bands[index].len()).map(|piece| steadied(&bands, index, piece, &window)).collect();
            Layout { bands, follows_cut: index == 0 && stretch.start > 0 }
        };
        layouts.par_extend((0..frames.len()).into_par_iter().map(layout));
    }
    layouts
}

/// Runs of frames that have the same pieces. Each frame's pieces are put in the order of the frame before.
fn stretches(plans: &mut [Vec<Planned>]) -> Vec<Range<usize>> {
    let mut stretches: Vec<Range<usize>> = Vec::new();
    for index in 0..plans.len() {
        let (earlier, later) = plans.split_at_mut(index);
        match (earlier.last(), stretches.last_mut()) {
            (Some(before), Some(stretch)) if line_up(before, &mut later[0]) => stretch.end += 1,
            _ => stretches.push(index..index + 1),
        }
    }
    stretches
}

/// False if some piece has no likeness in the other frame.
fn line_up(before: &[Planned], after: &mut [Planned]) -> bool {
    if before.len() != after.len() {
        return false;
    }
    for (place, piece) in before.iter().enumerate() {
        let (low, high) = piece.lattice.extent();
        let unlikeness = |other: &Planned| {
            let (other_low, other_high) = other.lattice.extent();
            let size = low.distance(high).min(other_low.distance(other_high));
            (low.distance(other_low) + high.distance(other_high)) / size
        };
        let scores = after.iter().enumerate().skip(place).map(|(other, piece)| (other, unlikeness(piece)));
        match scores.min_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((other, unlikeness)) if unlikeness < 2.0 => after.swap(place, other),
            _ => return false,
        }
    }
    true
}

fn into_bands(plans: &[Vec<Planned>], columns: usize) -> Vec<Vec<Band>> {
    let shares: Vec<f32> = (0..plans[0].len()).map(|piece| plans.iter().map(|plan| plan[piece].share).sum()).collect();
    let widths = band_widths(&shares, columns);
    let band =
        |(piece, &width): (&Planned, &usize)| Band { body: piece.body, lattice: piece.lattice.with_columns(width) };
    plans.iter().map(|plan| plan.iter().zip(&widths).map(band).collect()).collect()
}

/// Each spare column goes where it lowers the error most.
fn band_widths(shares: &[f32], columns: usize) -> Vec<usize> {
    let mut widths = vec![FEWEST_LINES; shares.len()];
    for _ in shares.len() * (FEWEST_LINES + CAPS)..columns + CAPS {
        let gain = |piece: &usize| shares[*piece] / (widths[*piece] * widths[*piece]) as f32;
        if let Some(neediest) = (0..shares.len()).max_by(|a, b| gain(a).total_cmp(&gain(b))) {
            widths[neediest] += 1;
        }
    }
    widths
}

/// A band's spacing averaged over a window of frames, between its own frame's edges.
fn steadied(bands: &[Vec<Band>], index: usize, piece: usize, window: &[(usize, f32)]) -> Band {
    let own = &bands[index][piece];
    let averaged = |part: fn(&Lattice) -> &[f32], line_length: usize| {
        let own = part(&own.lattice);
        // Differences are averaged, so that a lattice that holds still stays exactly as it is.
        let mut mean = own.to_vec();
        for &(other, weight) in window {
            let pairs = part(&bands[other][piece].lattice).iter().zip(own);
            mean.iter_mut().zip(pairs).for_each(|(mean, (other, own))| *mean += (other - own) * weight);
        }
        for (line, own) in mean.chunks_mut(line_length).zip(own.chunks(line_length)) {
            smoothing::anchor(line, own[0], own[line_length - 1]);
        }
        mean
    };
    let across = averaged(|lattice| &lattice.across, own.lattice.across.len());
    Band { body: own.body, lattice: Lattice { across, along: averaged(|lattice| &lattice.along, own.lattice.rows()) } }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pool(body: usize, x: f32, share: f32) -> Planned {
        Planned { body, share, lattice: Lattice { across: vec![x, x + 1.0], along: vec![0.0, 1.0, 0.0, 1.0] } }
    }

    #[test]
    fn pools_keep_their_columns_when_their_order_changes_and_a_split_is_a_cut() {
        let plans = vec![
            vec![pool(0, 0.0, 1.0)],
            vec![pool(0, 0.0, 0.6), pool(1, 9.0, 0.4)],
            vec![pool(0, 9.0, 0.6), pool(1, 0.0, 0.4)],
        ];
        let frames: Vec<Frame> = (0..3).map(|number| Frame { number, seconds: number as f64 }).collect();
        let layouts = arrange(plans, &frames, 12);
        assert_eq!(layouts.iter().map(|layout| layout.follows_cut).collect::<Vec<_>>(), [false, true, false]);
        let last: Vec<_> =
            layouts[2].bands.iter().map(|it| (it.body, it.lattice.across[0], it.lattice.across.len())).collect();
        assert_eq!(last, [(1, 0.0, 5), (0, 9.0, 5)]);
    }
}
