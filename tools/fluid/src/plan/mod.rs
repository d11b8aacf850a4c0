//! Stage "plan": finds the pieces of water in each frame, and the best spacing of rays over each.
//!
//! Frames are planned independently; the next stage smooths the spacing over time.

mod heightfield;
mod importance;
mod lattice;
mod pieces;
mod spacing;

use anyhow::Result;
use bakehouse_command::Stages;

use self::heightfield::Heightfield;
pub use self::lattice::Lattice;
use self::pieces::Piece;
pub use self::pieces::sink_below_ground;
use crate::camera::Viewpoints;
use crate::projection::{Grid, Projection, RayBasis};
use crate::source::{Body, Source, combined_bounds};

/// Heightfield slices for each column of the grid. More find narrower features, and take longer to draw.
const SLICES_PER_COLUMN: usize = 3;
/// Heightfield samples in a slice for each row of the grid. A dry gap this short is less than a cell, and is bridged.
const SAMPLES_PER_ROW: usize = 5;
/// Along each side of a heightfield, so that the outline of a small body is still resolved.
const MIN_SAMPLES: usize = 48;
/// A piece with a smaller fraction of the frame's importance is left out, so that the others keep its columns.
const MIN_PIECE_IMPORTANCE: f32 = 0.02;

/// One piece of a frame's water, and where its rays should go.
#[derive(Clone, Debug)]
pub struct PlannedPiece {
    /// Which of the frame's bodies it is part of.
    pub body: usize,
    /// Its area weighted by importance, as a fraction of the whole frame's.
    pub importance: f32,
    /// The spacing if this piece had the whole grid.
    pub lattice: Lattice,
}

/// The pieces of one frame that get vertices, most important first.
pub type FramePlan = Vec<PlannedPiece>;

/// Reads and plans every frame.
pub fn plan_frames(projection: &Projection, source: &Source, stages: &Stages) -> Result<Vec<FramePlan>> {
    stages.each("plan", source.frames().len(), |frame| {
        Ok(plan_frame(frame, &source.read_bodies(frame)?, &projection.basis(frame), &projection.grid, source))
    })
}

/// Plans one frame, whose bodies are sorted largest first.
pub fn plan_frame(frame: usize, bodies: &[Body], basis: &RayBasis, grid: &Grid, source: &Source) -> FramePlan {
    let viewpoints = source.camera(frame).map(|camera| Viewpoints::around(camera, combined_bounds(bodies), source));
    let mut plan = Vec::new();
    for (body_index, body) in bodies.iter().enumerate() {
        let relative_size = (body.area / bodies[0].area).sqrt();
        let scale_count = |count: usize| ((count as f32 * relative_size) as usize).max(MIN_SAMPLES);
        let slice_count = scale_count(grid.columns * SLICES_PER_COLUMN);
        let slice_length = scale_count(grid.rows * SAMPLES_PER_ROW);
        let Some(heightfield) = Heightfield::draw(&body.mesh, basis, slice_count, slice_length) else { continue };

        let weights = importance::weigh_samples(&heightfield, basis, viewpoints.as_ref(), source);
        for piece in pieces::find_pieces(&heightfield, SAMPLES_PER_ROW, basis, source) {
            plan.push(PlannedPiece {
                body: body_index,
                importance: weighted_area(&piece, &heightfield, &weights),
                lattice: spacing::space_lattice(&piece, &heightfield, &weights, grid),
            });
        }
    }
    keep_important_pieces(plan, grid.max_pieces())
}

fn weighted_area(piece: &Piece, heightfield: &Heightfield, weights: &[f32]) -> f32 {
    let spans = piece.spans.iter().zip(piece.first_slice..);
    let samples =
        spans.flat_map(|(span, slice)| &weights[slice * heightfield.slice_length()..][span.first..=span.last]);
    samples.sum::<f32>() * heightfield.step.element_product()
}

/// Normalises the importances, and drops the unimportant pieces. One always stays.
fn keep_important_pieces(mut plan: FramePlan, max_pieces: usize) -> FramePlan {
    let total = plan.iter().map(|piece| piece.importance).sum::<f32>().max(f32::MIN_POSITIVE);
    for piece in &mut plan {
        piece.importance /= total;
    }
    plan.sort_by(|a, b| b.importance.total_cmp(&a.importance));
    let important_count = plan.partition_point(|piece| piece.importance >= MIN_PIECE_IMPORTANCE);
    plan.truncate(important_count.clamp(1, max_pieces));
    plan
}
