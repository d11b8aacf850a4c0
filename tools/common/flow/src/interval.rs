//! The water between two frames, sampled at points.

use glam::Vec3;

use crate::columns::{Columns, Span};
use crate::field::Flow;
use crate::grid::Grid;
use crate::static_geometry::StaticGeometry;

/// Cells whose wet fractions differ by more than this may have a wall between them. Only then is a ray cast to see.
const MAX_SMOOTH_DIFFERENCE: f32 = 0.25;

/// Two neighbouring frames.
#[derive(Clone, Copy)]
pub struct Interval<'a> {
    /// The cells.
    pub grid: &'a Grid,
    /// What holds the water.
    pub set: &'a StaticGeometry,
    /// The water in the earlier frame and in the later.
    pub(crate) columns: [&'a Columns; 2],
    /// The time between them.
    pub seconds: f32,
}

/// The water in a small volume.
pub struct Immersion {
    /// The fraction of the volume that is under water, above 0 and up to 1.
    pub fraction: f32,
    /// The water's velocity, in metres a second.
    pub velocity: Vec3,
}

impl Interval<'_> {
    /// From the lowest to the highest water that either frame has in a cell.
    pub(crate) fn extent(&self, cell: usize) -> Option<Span> {
        let spans = self.columns.iter().flat_map(|columns| columns.spans(cell)).copied();
        spans.reduce(|a, b| Span { bottom: a.bottom.min(b.bottom), top: a.top.max(b.top) })
    }

    /// The water in a volume `height` metres tall about a point, at a `phase` from 0 to 1 of the interval. It is
    /// interpolated between the cells round the point that no wall hides from it. `None` if they are dry.
    pub fn sample_immersion(&self, flow: &Flow, point: Vec3, height: f32, phase: f32) -> Option<Immersion> {
        let range = Span { bottom: point.y - height * 0.5, top: point.y + height * 0.5 };
        let taps = self.grid.bilinear_taps(point).map(|tap| {
            let (cell, weight) = tap?;
            let [before, after] = self.columns.map(|columns| columns.wet_fraction(cell, range));
            Some((cell, weight, before + (after - before) * phase))
        });

        let fractions = taps.iter().flatten().map(|&(_, _, fraction)| fraction);
        let min = fractions.clone().fold(1.0, f32::min);
        let max = fractions.fold(0.0, f32::max);
        let may_have_wall = max - min > MAX_SMOOTH_DIFFERENCE || (min == 0.0 && max > 0.0);

        let mut total_weight = 0.0;
        let mut wet_weight = 0.0;
        let mut velocity_sum = Vec3::ZERO;
        for (cell, weight, fraction) in taps.into_iter().flatten() {
            if may_have_wall && self.set.blocks_segment(point, self.grid.cell_centre(cell, point.y)) {
                continue;
            }
            total_weight += weight;
            if fraction > 0.0 {
                wet_weight += weight * fraction;
                velocity_sum += flow.velocity_at(cell, point.y) * (weight * fraction);
            }
        }
        (wet_weight > 0.0)
            .then(|| Immersion { fraction: wet_weight / total_weight, velocity: velocity_sum / wet_weight })
    }
}
