//! The water between two frames, as a prop feels it.

use glam::Vec3;

use crate::columns::{Columns, Span};
use crate::flow::Flow;
use crate::grid::Grid;
use crate::set::Set;

/// Cells whose wet shares differ by more than this may have a wall between them.
const SUSPECT_STEP: f32 = 0.25;

/// Two neighbouring frames.
#[derive(Clone, Copy)]
pub struct Interval<'a> {
    pub grid: &'a Grid,
    pub set: &'a Set,
    pub columns: [&'a Columns; 2],
    pub seconds: f32,
}

/// What a small volume meets.
pub struct Immersion {
    /// The share of it that is under water, above 0 and up to 1.
    pub share: f32,
    /// The water's, in metres a second.
    pub velocity: Vec3,
}

impl Interval<'_> {
    /// From the lowest to the highest water that either frame has in a cell.
    pub fn extent(&self, cell: usize) -> Option<Span> {
        let spans = self.columns.iter().flat_map(|columns| columns.spans(cell)).copied();
        spans.reduce(|a, b| Span { bottom: a.bottom.min(b.bottom), top: a.top.max(b.top) })
    }

    /// The water in a volume `height` metres tall about a point, at a `phase` from 0 to 1 of the interval.
    pub fn immersion(&self, flow: &Flow, point: Vec3, height: f32, phase: f32) -> Option<Immersion> {
        let range = Span { bottom: point.y - height * 0.5, top: point.y + height * 0.5 };
        let corners = self.grid.around(point).map(|corner| {
            let (cell, weight) = corner?;
            let [before, after] = self.columns.map(|columns| columns.wet_share(cell, range));
            Some((cell, weight, before + (after - before) * phase))
        });
        let shares = corners.iter().flatten().map(|&(_, _, share)| share);
        let (least, most) = shares.fold((1.0f32, 0.0f32), |(least, most), share| (least.min(share), most.max(share)));
        let is_uneven = most - least > SUSPECT_STEP || (least == 0.0 && most > 0.0);
        let (mut seen, mut wet, mut momentum) = (0.0, 0.0, Vec3::ZERO);
        for (cell, weight, share) in corners.into_iter().flatten() {
            if is_uneven && self.set.separates(point, self.grid.point(cell, point.y)) {
                continue;
            }
            seen += weight;
            if share > 0.0 {
                wet += weight * share;
                momentum += flow.at(cell, point.y) * (weight * share);
            }
        }
        (wet > 0.0).then(|| Immersion { share: wet / seen, velocity: momentum / wet })
    }
}
