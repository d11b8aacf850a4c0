//! Stage "steady": settles where the grid's vertices go through the whole clip.
//!
//! One grid covers all the water in every frame, however it splits and joins. Its vertices stay put on still water, and
//! elsewhere move smoothly to where each frame's plan wants them.

mod lattice;
mod stillness;

use anyhow::Result;
use bakehouse_command::Stages;
use bakehouse_frames::Frame;
use rayon::prelude::*;

pub use self::lattice::PlannedVertex;
use self::stillness::{LineNumbers, Precedent};
use crate::plan::{self, FramePlan};
use crate::projection::Projection;
use crate::smoothing::gaussian_window;
use crate::source::Source;
use crate::surface::Surface;

/// The standard deviation of the Gaussian over time. More gives less jitter, but lets crests outrun their vertices.
const SMOOTHING_SECONDS: f64 = 0.035;
/// Smoothing moves a vertex by at most this many cells, so that one which is about to cross a gap still finds its water.
const MAX_SMOOTHING_CELLS: f32 = 2.0;
/// The heightfield samples that are held at once, at 32 bytes each. A longer clip is settled in overlapping batches.
const MAX_HELD_SAMPLES: usize = 6_000_000;
/// The frames that are planned at a time, and the fewest in a batch.
const FRAMES_PER_READ: usize = 32;

/// The grid's vertices in one frame; `None` if the sheet has nothing to cover.
pub type Layout = Option<Vec<PlannedVertex>>;

/// Gives the water that a sheet is to cover in a frame.
pub type ReadWater<'a> = dyn Fn(usize) -> Result<Surface> + Sync + 'a;

/// Reads and plans every frame, and lays the grid out in each.
pub fn lay_out_frames(
    read_water: &ReadWater,
    projection: &Projection,
    source: &Source,
    stages: &Stages,
) -> Result<Vec<Layout>> {
    let frame_count = source.frames().len();
    let mut layouts: Vec<Layout> = Vec::with_capacity(frame_count);
    let mut batch: Vec<Option<FramePlan>> = Vec::new();
    let mut precedent = None;
    while layouts.len() < frame_count {
        let first = layouts.len() + batch.len();
        let plan = |offset| Ok(plan::plan_frame(first + offset, &read_water(first + offset)?.mesh, projection, source));
        batch.extend(stages.each("plan", FRAMES_PER_READ.min(frame_count - first), plan)?);

        let is_last = layouts.len() + batch.len() == frame_count;
        let samples: usize = batch.iter().flatten().map(|plan| plan.heightfield.window.len()).sum();
        if is_last || samples > MAX_HELD_SAMPLES {
            // The second half only tells the first what is to come.
            let settled_count = if is_last { batch.len() } else { batch.len() / 2 };
            stages.run("steady", || {
                let mut lines = settle_batch(&batch, precedent.as_ref(), projection);
                lines.truncate(settled_count);
                let find = |(plan, lines): (&Option<FramePlan>, &Option<LineNumbers>)| {
                    Some(lattice::find_vertices(plan.as_ref()?, lines.as_ref()?, projection))
                };
                layouts.par_extend(batch.par_iter().zip(&lines).map(find));
                precedent = batch.drain(..settled_count).next_back().flatten().zip(lines.pop().flatten());
            });
        }
    }
    Ok(stages.run("steady", || smooth_over_time(&layouts, source.frames(), projection.cell_side * MAX_SMOOTHING_CELLS)))
}

/// The layout of one frame that has no neighbours.
pub fn lay_out_alone(plan: &FramePlan, projection: &Projection) -> Vec<PlannedVertex> {
    lattice::find_vertices(plan, &LineNumbers::as_planned(plan, 1.0), projection)
}

fn settle_batch(
    batch: &[Option<FramePlan>],
    precedent: Option<&(FramePlan, LineNumbers)>,
    projection: &Projection,
) -> Vec<Option<LineNumbers>> {
    let mut precedent = precedent.map(|(plan, lines)| Precedent { plan, lines });
    let mut lines = Vec::with_capacity(batch.len());
    for run in batch.chunk_by(|a, b| a.is_some() && b.is_some()) {
        let plans: Vec<&FramePlan> = run.iter().flatten().collect();
        match precedent.take() {
            _ if plans.is_empty() => lines.push(None),
            precedent => lines.extend(stillness::settle_lines(&plans, precedent, projection).into_iter().map(Some)),
        }
    }
    lines
}

/// Averages each vertex's path over a short time, within each run of frames that have water.
fn smooth_over_time(layouts: &[Layout], frames: &[Frame], max_shift_m: f32) -> Vec<Layout> {
    let mut smoothed = Vec::with_capacity(layouts.len());
    for run in layouts.chunk_by(|a, b| a.is_some() && b.is_some()) {
        let frames = &frames[smoothed.len()..][..run.len()];
        let smooth = |frame: usize| {
            let own = run[frame].as_ref()?;
            let mut means = own.clone();
            for (other, weight) in gaussian_window(frames, frame, SMOOTHING_SECONDS) {
                // Differences are averaged, so that a vertex that holds still stays exactly where it is.
                for (mean, (other, own)) in means.iter_mut().zip(run[other].as_ref()?.iter().zip(own)) {
                    mean.position += (other.position - own.position) * weight;
                }
            }
            for (mean, own) in means.iter_mut().zip(own) {
                mean.position = own.position.move_towards(mean.position, max_shift_m);
            }
            Some(means)
        };
        smoothed.par_extend((0..run.len()).into_par_iter().map(smooth));
    }
    smoothed
}
