//! Bakes one sampled frame with a trial projection, and measures the result from the camera.

use bakehouse_geometry::Camera;
use rayon::prelude::*;

use crate::camera::{ImageDifference, ReferenceView, Viewpoints};
use crate::drape::{Draper, Sheet};
use crate::projection::{Coverage, Projection};
use crate::settings::Settings;
use crate::source::Source;
use crate::surface::{Surface, TracedSurface};
use crate::survey::SampleFrame;
use crate::{layout, plan};

/// Pixels in a trial image for each vertex of the grid, so that it resolves single cells.
const PIXELS_PER_VERTEX: usize = 10;
/// Fewer pixels would make the cost noisy.
const MIN_TRIAL_PIXELS: usize = 128 * 72;
/// More pixels would make the search slow.
const MAX_TRIAL_PIXELS: usize = 640 * 360;
/// Being a thousandth of the distance out in depth costs as much as missing a hundredth of the silhouette.
const DEPTH_ERROR_WEIGHT: f32 = 10.0;

/// A hole is far more glaring than a pixel that is shaded wrongly.
const HOLE_WEIGHT: f32 = 2.0;
/// Water that the bulk's sheet falls short of costs this fraction of other errors, since it will be added.
const SHORTFALL_WEIGHT: f32 = 0.3;
/// Rounds of fitting in a trial.
const TRIAL_FIT_ROUNDS: usize = 1;

/// A sampled frame, prepared for trials.
pub struct TrialFrame {
    pub index: usize,
    pub water: TracedSurface,
    /// Each with how much it counts.
    views: Vec<(ReferenceView, f32)>,
}

impl TrialFrame {
    /// Draws a sample from each viewpoint, in fewer pixels for those that count less; or from above, without a camera.
    pub fn new(SampleFrame { index, water }: SampleFrame, settings: &Settings, source: &Source) -> Self {
        let vertices = settings.patch_count() * (settings.vertices_per_patch() + 1);
        let pixels = (vertices * PIXELS_PER_VERTEX).clamp(MIN_TRIAL_PIXELS, MAX_TRIAL_PIXELS);
        let water = water.main_bodies().traced();
        let bounds = water.surface.mesh.bounds();
        let draw = |camera, pixels| ReferenceView::new(camera, bounds, &water.surface, pixels, source);
        let draw_weighted = |(camera, weight): (Camera, f32)| {
            (draw(Some(camera), (pixels as f32 * weight / Viewpoints::WEIGHTS[0]) as usize), weight)
        };
        let views = match source.camera(index) {
            Some(camera) => Viewpoints::around(camera, bounds, source)
                .cameras
                .into_iter()
                .zip(Viewpoints::WEIGHTS)
                .map(draw_weighted)
                .collect(),
            None => vec![(draw(None, pixels), 1.0)],
        };
        Self { index, water, views }
    }

    /// Lays a grid on some of this frame's water, as if there were no other frame.
    pub fn drape(&self, water: &TracedSurface, projection: &Projection, source: &Source) -> Option<Sheet> {
        let plan = plan::plan_frame(self.index, &water.surface.mesh, projection, source)?;
        let layout = layout::lay_out_alone(&plan, projection);
        Some(
            Draper { projection, source, triangles: &projection.grid.triangles(), water }
                .drape(&layout, TRIAL_FIT_ROUNDS),
        )
    }

    /// Weighs a bake's errors in outline, shading and depth. Lower is better.
    pub fn measure_cost(&self, baked: &Surface, coverage: Coverage) -> f32 {
        let view_cost = |(reference, weight): &(ReferenceView, f32)| {
            weight * weigh(&reference.compare(&reference.draw(baked)), coverage)
        };
        // There are too few samples to keep every thread busy, so the views run in parallel too.
        sum_in_order(self.views.par_iter().map(view_cost))
    }
}

fn weigh(difference: &ImageDifference, coverage: Coverage) -> f32 {
    let depth_cost = DEPTH_ERROR_WEIGHT * difference.relative_depth_error;
    if coverage == Coverage::Bulk {
        let shortfall = difference.shortfall_fraction();
        difference.wrong_fraction() - shortfall + SHORTFALL_WEIGHT * (shortfall + depth_cost)
    } else {
        difference.wrong_fraction() + HOLE_WEIGHT * difference.hole_fraction() + depth_cost
    }
}

/// A sum that does not depend on the number of threads.
pub fn sum_in_order(terms: impl ParallelIterator<Item = f32>) -> f32 {
    terms.collect::<Vec<f32>>().iter().sum()
}
