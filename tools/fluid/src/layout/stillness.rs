//! Holds the grid's lines in place wherever the water is still.
//!
//! Each frame's plan says which column and row should pass through each place. At each place those numbers are smoothed
//! over time, the more the less the water moves there. That is a tridiagonal system for each sample, which Thomas's
//! algorithm solves in one pass forward and one back.

use glam::{IVec2, Vec2};
use rayon::prelude::*;

use crate::plan::{FramePlan, Heightfield, Window};
use crate::projection::Projection;

/// The lines at a place follow the plan in about the time that the surface there takes to move this many cells.
const RESPONSE_CELLS: f32 = 0.15;
/// The longest that they take, in frames. It is finite so that the system stays well conditioned.
const MAX_RESPONSE_FRAMES: f32 = 1e3;
/// A frame counts by its wet area to this power, so one with half the water counts a few hundredths.
const AREA_EXPONENT: i32 = 6;
/// A frame counts as having at least this fraction of the largest area, which keeps the weights within a float's reach.
const MIN_AREA_RATIO: f32 = 0.1;
/// Motion frees the lines within this many samples, so that they can gather before a wave.
const MOTION_RADIUS: i32 = 3;
/// These soften the step between held lines and free ones, which would shear the cells.
const MOTION_BLUR_PASSES: usize = 8;

/// The lines of one frame, settled.
#[derive(Clone)]
pub struct LineNumbers {
    /// For each sample, the fractional column and row that pass through it.
    pub numbers: Vec<Vec2>,
    /// For each sample, the weight of all the plans that its numbers are a mean of.
    pub stiffness: Vec<f32>,
}

/// The frame before a run, whose lines are settled already.
pub struct Precedent<'a> {
    pub plan: &'a FramePlan,
    pub lines: &'a LineNumbers,
}

impl LineNumbers {
    /// The lines as one frame's own plan has them.
    pub fn as_planned(FramePlan { heightfield, spacing }: &FramePlan, weight: f32) -> Self {
        let slices = spacing.rows.chunks(heightfield.window.slice_length).zip(&spacing.columns);
        let numbers = slices.flat_map(|(rows, &column)| rows.iter().map(move |&row| Vec2::new(column, row))).collect();
        Self { numbers, stiffness: vec![weight; heightfield.window.len()] }
    }
}

/// Settles the lines of a run of frames that all have water.
pub fn settle_lines(plans: &[&FramePlan], precedent: Option<Precedent>, projection: &Projection) -> Vec<LineNumbers> {
    let window = |frame: usize| &plans[frame].heightfield.window;
    let weights = weigh_frames(plans);
    let tie = |frame: usize| {
        let earlier = frame.checked_sub(1).map(|frame| plans[frame]).or(precedent.as_ref().map(|known| known.plan));
        let ties = measure_ties(&plans[frame].heightfield, earlier.map(|plan| &plan.heightfield), projection);
        ties.into_iter().map(|tie| tie * weights[frame]).collect()
    };
    let mut ties: Vec<Vec<f32>> = (0..plans.len()).into_par_iter().map(tie).collect();
    let mut lines: Vec<LineNumbers> =
        plans.par_iter().zip(&weights).map(|(plan, &weight)| LineNumbers::as_planned(plan, weight)).collect();

    // Going forward, a sample's numbers are the best for the frames so far, and its stiffness is their weight.
    if let Some(Precedent { plan, lines: known }) = precedent {
        for (index, known_index) in window(0).shared_samples(&plan.heightfield.window) {
            pull(&mut lines[0], index, known.numbers[known_index], ties[0][index]);
        }
    }
    for frame in 1..plans.len() {
        let (earlier, later) = lines.split_at_mut(frame);
        let earlier = &earlier[frame - 1];
        for (index, earlier_index) in window(frame).shared_samples(window(frame - 1)) {
            let in_series = (ties[frame][index].recip() + earlier.stiffness[earlier_index].recip()).recip();
            pull(&mut later[0], index, earlier.numbers[earlier_index], in_series);
        }
    }
    while let Some(later_ties) = ties.pop().filter(|_| !ties.is_empty()) {
        let frame = ties.len();
        let (earlier, later) = lines.split_at_mut(frame);
        for (index, earlier_index) in window(frame).shared_samples(window(frame - 1)) {
            pull(&mut earlier[frame - 1], earlier_index, later[0].numbers[index], later_ties[index]);
        }
    }
    lines
}

/// How much each frame's plan counts where water is still. The frames with the most water count far more, since the
/// others can spare lines for them, and they can spare none.
fn weigh_frames(plans: &[&FramePlan]) -> Vec<f32> {
    let wet_area = |FramePlan { heightfield, .. }: &FramePlan| {
        heightfield.wetness.iter().sum::<f32>() * heightfield.window.step.element_product()
    };
    let areas: Vec<f32> = plans.iter().map(|plan| wet_area(plan)).collect();
    let max_area = areas.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    areas.into_iter().map(|area| (area / max_area).max(MIN_AREA_RATIO).powi(AREA_EXPONENT)).collect()
}

/// Ties a sample's numbers to some others, with a spring of this stiffness.
#[inline]
fn pull(lines: &mut LineNumbers, index: usize, toward: Vec2, stiffness: f32) {
    lines.stiffness[index] += stiffness;
    let share = stiffness / lines.stiffness[index];
    let numbers = &mut lines.numbers[index];
    *numbers += (toward - *numbers) * share;
}

/// For each sample, the stiffness of the spring to the frame before. Dry ground has none, and so keeps no lines.
fn measure_ties(current: &Heightfield, earlier: Option<&Heightfield>, projection: &Projection) -> Vec<f32> {
    let window: &Window = &current.window;
    let cell_side = projection.cell_side;
    let mut is_tied = vec![false; window.len()];
    let mut motion: Vec<f32> = current.wetness.iter().map(|wetness| wetness * cell_side).collect();
    for (index, earlier_index) in earlier.iter().flat_map(|earlier| window.shared_samples(&earlier.window)) {
        let Some(earlier) = earlier else { break };
        let wetness = [current.wetness[index], earlier.wetness[earlier_index]];
        let rise = (current.heights[index] - earlier.heights[earlier_index]).abs() * wetness[0].min(wetness[1]);
        motion[index] = rise + (wetness[0] - wetness[1]).abs() * cell_side;
        is_tied[index] = wetness[0].min(wetness[1]) > 0.0;
    }
    window.dilate(&mut motion, IVec2::splat(MOTION_RADIUS));
    window.blur(&mut motion, MOTION_BLUR_PASSES);

    let response = cell_side * RESPONSE_CELLS;
    let stiffness =
        |(motion, is_tied): (f32, bool)| (response / motion).min(MAX_RESPONSE_FRAMES).powi(2) * f32::from(is_tied);
    motion.into_iter().zip(is_tied).map(stiffness).collect()
}
