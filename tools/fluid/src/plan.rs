//! What one frame asks for, before its neighbours in time have their say.

use bakehouse_geometry::Bounds;

use crate::aim::Aim;
use crate::attention::{self, Watchers};
use crate::bodies::Body;
use crate::grid::Grid;
use crate::relief::Relief;
use crate::source::Source;
use crate::spacing::{self, Lattice};
use crate::{layout, pieces};

/// Relief samples for each column and each row of the grid.
const FINENESS: (usize, usize) = (3, 5);
const FEWEST_SAMPLES: usize = 48;
/// A piece with less of the frame's weight is not worth the columns that it would take from the others.
const LEAST_SHARE: f32 = 0.02;

/// One piece of a frame's water.
#[derive(Clone, Debug)]
pub struct Planned {
    /// Which of the frame's bodies it is part of.
    pub body: usize,
    /// Its share of the frame's water, by weight.
    pub share: f32,
    /// As if it had the whole grid.
    pub lattice: Lattice,
}

/// The pieces of a frame that get vertices, weightiest first.
pub fn frame(index: usize, bodies: &[Body], aim: &Aim, grid: &Grid, source: &Source) -> Vec<Planned> {
    let watchers = source.camera(index).map(|camera| Watchers::around(camera, bounds(bodies), source));
    let mut planned = Vec::new();
    for (number, body) in bodies.iter().enumerate() {
        let scale = (body.area / bodies[0].area).sqrt();
        let samples = |wanted: usize| ((wanted as f32 * scale) as usize).max(FEWEST_SAMPLES);
        let (slices, length) = (samples(grid.columns * FINENESS.0), samples(grid.rows * FINENESS.1));
        let Some(relief) = Relief::draw(&body.mesh, aim, slices, length) else { continue };
        let weights = attention::weigh(&relief, aim, watchers.as_ref(), source);
        for piece in pieces::find(&relief, FINENESS.1, aim, source) {
            let runs = piece.runs.iter().zip(piece.first_slice..);
            let samples = runs.flat_map(|(run, slice)| &weights[slice * length..][run.first..=run.last]);
            let share = samples.sum::<f32>() * relief.step.element_product();
            planned.push(Planned { body: number, share, lattice: spacing::spread(&piece, &relief, &weights, grid) });
        }
    }
    let total = planned.iter().map(|piece| piece.share).sum::<f32>().max(f32::MIN_POSITIVE);
    planned.iter_mut().for_each(|piece| piece.share /= total);
    planned.sort_by(|a, b| b.share.total_cmp(&a.share));
    let worthwhile = planned.partition_point(|piece| piece.share >= LEAST_SHARE);
    planned.truncate(worthwhile.clamp(1, layout::most_bands(grid.columns)));
    planned
}

pub fn bounds(bodies: &[Body]) -> Bounds {
    bodies.iter().fold(Bounds::EMPTY, |all, body| all.union(body.bounds))
}
