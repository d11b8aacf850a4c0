//! Vaults: the parts of a rim that belong to a low, narrow obstacle with a floor on both sides.

use glam::Vec3;

use crate::finder::Finder;
use crate::frame::Frame;
use crate::ledges::HANG_GAP_M;
use crate::lines::Segment;
use crate::patches::Rim;
use crate::wishes::{Kind, Wish};

/// An edge is tried in pieces no longer than this.
const PIECE_M: f32 = 0.5;
const MAX_DEPTH_M: f32 = 1.2;
const DEPTH_STEP_M: f32 = 0.05;
/// What a forced vault may measure.
const FORCED_HEIGHTS_M: [f32; 2] = [0.1, 3.0];
const MAX_FORCED_DEPTH_M: f32 = 4.0;
/// The floor beyond may be this much lower than the one before.
const MAX_LANDING_DROP_M: f32 = 1.0;
/// The body passes from this high over the edge up to this share of its own height.
const TOP_RELIEF_M: f32 = 0.15;
const TUCKED_SHARE: f32 = 0.55;
/// What is lower than this over a floor is stepped on.
const STEP_M: f32 = 0.3;
const SLACK_M: f32 = 0.005;

/// A cross-section of an obstacle, measured from its near edge.
struct Obstacle {
    height_m: f32,
    depth_m: f32,
    landing_m: f32,
}

impl Finder<'_> {
    pub fn find_vaults(&self, rim: &Rim) -> Vec<Segment> {
        let wish = self.wishes.of(rim.drawn, Kind::Vault);
        let is_forced = wish == Wish::Forced;
        let (frame, length_m) = Frame::along(rim.ends);
        let count = if wish == Wish::Forbidden { 0.0 } else { (length_m / PIECE_M).ceil() };
        let mut segments = Vec::new();
        for piece in 0..count as u32 {
            let along = [piece, piece + 1].map(|at| length_m * at as f32 / count);
            let middle = along[0].midpoint(along[1]);
            let Some(Obstacle { height_m, depth_m, landing_m }) = self.measure_obstacle(&frame, middle, is_forced)
            else {
                continue;
            };

            let mut stretches = self.true_edge(&frame, along, TOP_RELIEF_M);
            if !is_forced {
                let reach_m = HANG_GAP_M + 2.0 * self.settings.radius;
                let tucked_m = TOP_RELIEF_M + TUCKED_SHARE * self.settings.height;
                let standing = |floor_m: f32| [STEP_M - floor_m, tucked_m.max(self.settings.height - floor_m)];
                frame.keep_clear(
                    self.tracer(),
                    &mut stretches,
                    [TOP_RELIEF_M, tucked_m],
                    [-depth_m - HANG_GAP_M, HANG_GAP_M],
                );
                frame.keep_clear(self.tracer(), &mut stretches, standing(height_m), [HANG_GAP_M, reach_m]);
                frame.keep_clear(
                    self.tracer(),
                    &mut stretches,
                    standing(landing_m),
                    [-depth_m - reach_m, -depth_m - HANG_GAP_M],
                );
            }
            let in_air = stretches.0.into_iter().filter(|&[from, to]| {
                to - from > SLACK_M
                    && !self.level.is_inside_solid(frame.point(from.midpoint(to), 2.0 * TOP_RELIEF_M, 0.0))
            });
            let ends = in_air.map(|stretch| stretch.map(|along| frame.point(along, 0.0, 0.0)));
            segments.extend(ends.map(|ends| Segment { ends, drop_m: height_m, depth_m, drawn: rim.drawn, is_forced }));
        }
        segments
    }

    fn measure_obstacle(&self, frame: &Frame, along: f32, is_forced: bool) -> Option<Obstacle> {
        let [min_m, max_m] =
            if is_forced { FORCED_HEIGHTS_M } else { self.settings.vault_range.map(|height| height as f32) };
        let below = |out: f32, far: f32| {
            let hit = frame.cast(
                self.tracer(),
                Vec3::new(along, TOP_RELIEF_M, out),
                Vec3::NEG_Y,
                far + TOP_RELIEF_M + SLACK_M,
            )?;
            Some((hit.distance - TOP_RELIEF_M, self.is_top(hit.triangle)))
        };
        let floor = |out: f32, far: f32| {
            below(out, far).filter(|&(drop_m, is_top)| is_top && drop_m >= min_m - SLACK_M).map(|(drop_m, _)| drop_m)
        };
        let stand_m = HANG_GAP_M + self.settings.radius;
        let height_m = floor(stand_m, max_m)?;

        let max_depth_m = if is_forced { MAX_FORCED_DEPTH_M } else { MAX_DEPTH_M };
        let depths_m = (1..=(max_depth_m / DEPTH_STEP_M).round() as u32).map(|step| step as f32 * DEPTH_STEP_M);
        let depth_m =
            depths_m.into_iter().find(|depth_m| below(-depth_m - SLACK_M, min_m - 2.0 * SLACK_M).is_none())?;
        Some(Obstacle { height_m, depth_m, landing_m: floor(-depth_m - stand_m, height_m + MAX_LANDING_DROP_M)? })
    }
}
