//! Ledges: the parts of a rim with a top to stand on, and room to hang below and to climb up.

use std::ops::ControlFlow;

use glam::Vec3;

use crate::finder::Finder;
use crate::frame::{Frame, Stretches, zone};
use crate::lines::Segment;
use crate::patches::Rim;
use crate::wishes::{Kind, Wish};

/// A ledge rises by at most 35 degrees along its length.
const MAX_GRADIENT: f32 = 0.7;
/// The top reaches at least this far in from the edge, and stays this near to its plane.
const MIN_TOP_DEPTH_M: f32 = 0.15;
const TOP_RELIEF_M: f32 = 0.12;
/// Toward a sharp corner the top narrows. So much of the edge may lack it.
const MAX_UNSUPPORTED_M: f32 = 0.3;
/// A hanging body is this far from the edge, which leaves room for a moulding below it.
pub const HANG_GAP_M: f32 = 0.15;
/// From this far out, nothing may be within this depth of the top's height. Else the top goes on, in another mesh.
const LIP_START_M: f32 = 0.04;
const LIP_DEPTH_M: f32 = 0.03;
/// A drop or a depth that is just the least one counts, though rounding takes a little from it.
const SLACK_M: f32 = 0.005;

impl Finder<'_> {
    /// The parts of a stretch of rim where the top really ends, with so much room over the edge.
    pub fn true_edge(&self, frame: &Frame, along: [f32; 2], headroom_m: f32) -> Stretches {
        let mut stretches = Stretches(vec![along]);
        frame.keep_clear(self.tracer(), &mut stretches, [-LIP_DEPTH_M, headroom_m], [LIP_START_M, HANG_GAP_M]);
        stretches
    }

    pub fn find_ledges(&self, rim: &Rim) -> Vec<Segment> {
        let wish = self.wishes.of(rim.drawn, Kind::Ledge);
        let (frame, length_m) = Frame::along(rim.ends);
        if wish == Wish::Forbidden || (rim.ends[1].y - rim.ends[0].y).abs() > MAX_GRADIENT * length_m {
            return Vec::new();
        }
        let is_forced = wish == Wish::Forced;
        let radius_m = self.settings.radius;
        let height_m = self.settings.height;
        let mut stretches = self.true_edge(&frame, [0.0, length_m], if is_forced { TOP_RELIEF_M } else { height_m });
        if !is_forced {
            let top = frame.on_top(rim.top_normal);
            top.keep_clear(
                self.tracer(),
                &mut stretches,
                [TOP_RELIEF_M, height_m],
                [-MIN_TOP_DEPTH_M - radius_m, LIP_START_M],
            );
            let hang = [SLACK_M - self.settings.min_drop, height_m / 2.0];
            frame.keep_clear(self.tracer(), &mut stretches, hang, [HANG_GAP_M, HANG_GAP_M + 2.0 * radius_m]);
            self.keep_supported(&top, &mut stretches);
        }

        let segment = |stretch @ [from, to]: [f32; 2]| {
            let middle = from.midpoint(to);
            if self.level.is_inside_solid(frame.point(middle, TOP_RELIEF_M / 2.0, LIP_START_M.midpoint(HANG_GAP_M))) {
                return None;
            }
            let drop_m = |share: f32| {
                let body = Vec3::new(from + (to - from) * share, 0.0, HANG_GAP_M + radius_m);
                frame.cast(self.tracer(), body, Vec3::NEG_Y, f32::INFINITY).map_or(f32::INFINITY, |hit| hit.distance)
            };
            let drop_m = [0.1, 0.5, 0.9].map(drop_m).into_iter().fold(f32::INFINITY, f32::min);
            Some(Segment {
                ends: stretch.map(|along| frame.point(along, 0.0, 0.0)),
                drop_m,
                depth_m: 0.0,
                drawn: rim.drawn,
                is_forced,
            })
        };
        stretches.0.into_iter().filter(|[from, to]| to - from > SLACK_M).filter_map(segment).collect()
    }

    fn keep_supported(&self, top: &Frame, stretches: &mut Stretches) {
        let Some([from, to]) = stretches.extent() else { return };
        let mut lacking = Stretches(vec![[from, to]]);
        let strip = zone(
            [from - MAX_UNSUPPORTED_M, to + MAX_UNSUPPORTED_M],
            [-TOP_RELIEF_M, TOP_RELIEF_M],
            [-MIN_TOP_DEPTH_M, SLACK_M - MIN_TOP_DEPTH_M],
        );
        top.for_each_part(self.tracer(), strip, |triangle, part| {
            if self.is_top(triangle) {
                lacking.remove([part.min.x - MAX_UNSUPPORTED_M, part.max.x + MAX_UNSUPPORTED_M]);
            }
            if lacking.0.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        lacking.0.into_iter().for_each(|gap| stretches.remove(gap));
    }
}
