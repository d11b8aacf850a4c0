//! Stage "choose": picks heading, tilt and elongation, by baking the sampled frames and measuring them from the camera.

mod heading;
mod search;

use anyhow::Result;
use bakehouse_geometry::{Bounds, Camera, Mesh};
use glam::Vec2;
use rayon::prelude::*;

use crate::camera::{ReferenceView, Viewpoints};
use crate::projection::{Grid, Projection, RayBasis};
use crate::settings::Settings;
use crate::source::{Source, combined_bounds};
use crate::survey::SampleFrame;
use crate::{layout, plan, raycast};

/// The tilts that may be tried. They are closer together toward the horizon, where a degree changes more.
const TILTS_DEGREES: [f32; 9] = [0.0, 15.0, 30.0, 40.0, 50.0, 60.0, 67.0, 74.0, 80.0];
/// The elongations that may be tried, each about 1.5 times the one before.
const ELONGATIONS: [f32; 11] = [0.2, 0.3, 0.45, 0.67, 1.0, 1.5, 2.2, 3.3, 5.0, 7.5, 11.0];
/// The index in [`ELONGATIONS`] of square cells.
const SQUARE_CELLS: usize = 4;
/// The search starts with rays this much steeper than the camera's own, which are usually best.
const START_TILT_OFFSET_DEGREES: f32 = 12.0;
/// Pixels in a trial image for each vertex of the grid, so that it resolves single cells.
const PIXELS_PER_VERTEX: usize = 10;
/// Fewer pixels would make the cost noisy.
const MIN_TRIAL_PIXELS: usize = 128 * 72;
/// More pixels would make the search slow.
const MAX_TRIAL_PIXELS: usize = 640 * 360;
/// The water's shorter side counts as at least this fraction of its longer, which keeps the grid's shape finite.
const MIN_ASPECT: f32 = 1e-3;
/// Being a thousandth of the distance out in depth costs as much as missing a hundredth of the silhouette.
const DEPTH_ERROR_WEIGHT: f32 = 10.0;

/// The values that may be tried. A trial is an index into each of `headings`, `tilts_degrees` and `elongations`.
struct Candidates<'a> {
    headings: Vec<Vec<f32>>,
    /// For each of `headings`: the water's width and length, summed over the samples.
    footprints: Vec<Vec2>,
    tilts_degrees: Vec<f32>,
    elongations: Vec<f32>,
    settings: &'a Settings,
}

/// A view that trials are measured in, and how much it counts.
struct TrialView {
    reference: ReferenceView,
    weight: f32,
}

/// Searches over whichever of heading, tilt and elongation the settings leave open.
pub fn choose_projection(samples: Vec<SampleFrame>, settings: &Settings, source: &Source) -> Result<Projection> {
    let cameras: Vec<Camera> = samples.iter().filter_map(|sample| source.camera(sample.index)).collect();
    let candidates = Candidates::new(&samples, !cameras.is_empty(), settings, source);
    let start = candidates.first_trial(&cameras);
    if candidates.counts() == [1; 3] {
        return candidates.build_projection(start);
    }

    let vertices = settings.patch_count() * (settings.vertices_per_patch() + 1);
    let pixels = (vertices * PIXELS_PER_VERTEX).clamp(MIN_TRIAL_PIXELS, MAX_TRIAL_PIXELS);
    let views: Vec<_> = samples.par_iter().map(|sample| draw_trial_views(sample, pixels, source)).collect();
    let best = search::find_minimum(start, candidates.counts(), |trial| {
        let Ok(projection) = candidates.build_projection(trial) else { return f32::INFINITY };
        let costs = samples.par_iter().zip(&views);
        sum_in_order(costs.map(|(sample, views)| measure_cost(&projection, sample, views, source)))
    });
    candidates.build_projection(best)
}

impl<'a> Candidates<'a> {
    fn new(samples: &[SampleFrame], has_camera: bool, settings: &'a Settings, source: &Source) -> Self {
        let headings = heading::list_candidates(samples, settings.heading, source);
        let default_tilts = if has_camera { &TILTS_DEGREES[..] } else { &TILTS_DEGREES[..1] };
        Self {
            footprints: headings.iter().map(|headings| measure_footprint(samples, headings)).collect(),
            headings,
            tilts_degrees: settings.tilt.map_or(default_tilts.to_vec(), |tilt| vec![tilt]),
            elongations: settings.elongation.map_or(ELONGATIONS.to_vec(), |elongation| vec![elongation]),
            settings,
        }
    }

    fn counts(&self) -> [usize; 3] {
        [self.headings.len(), self.tilts_degrees.len(), self.elongations.len()]
    }

    /// A likely trial for these cameras. A camera foreshortens cells, so with one they start a little long.
    fn first_trial(&self, cameras: &[Camera]) -> [usize; 3] {
        let camera_tilts = cameras.iter().map(|camera| libm::acosf((-camera.forward.y).clamp(-1.0, 1.0)).to_degrees());
        let likely_tilt = camera_tilts.sum::<f32>() / cameras.len().max(1) as f32 - START_TILT_OFFSET_DEGREES;
        let tilt = self.tilts_degrees.partition_point(|&tilt| tilt <= likely_tilt).saturating_sub(1);
        let elongation = (SQUARE_CELLS + usize::from(!cameras.is_empty())).min(self.elongations.len() - 1);
        [0, tilt, elongation]
    }

    fn build_projection(&self, [heading, tilt, elongation]: [usize; 3]) -> Result<Projection> {
        let elongation = self.elongations[elongation];
        let Vec2 { x: width, y: length } = self.footprints[heading];
        let columns_over_rows = elongation * width.max(length * MIN_ASPECT) / length.max(width * MIN_ASPECT);
        Ok(Projection {
            headings: self.headings[heading].clone(),
            tilt_degrees: self.tilts_degrees[tilt],
            elongation,
            grid: Grid::fit(self.settings.patch_count(), self.settings.vertices_per_patch(), columns_over_rows)?,
        })
    }
}

/// The water's size across and along these headings, summed over the samples.
fn measure_footprint(samples: &[SampleFrame], headings: &[f32]) -> Vec2 {
    let footprint = |sample: &SampleFrame| {
        let basis = RayBasis::new(headings[sample.index], 0.0);
        let positions = sample.bodies.iter().flat_map(|body| &body.mesh.positions);
        let size = Bounds::around(positions.map(|&position| basis.project(position))).size();
        // A waterfall is long though it covers little ground.
        Vec2::new(size.x, size.y.max(size.z))
    };
    samples.iter().map(footprint).sum()
}

/// Draws a sample from each viewpoint, in fewer pixels for those that count less; or from above, without a camera.
fn draw_trial_views(sample: &SampleFrame, pixels: usize, source: &Source) -> Vec<TrialView> {
    let water = combined_bounds(&sample.bodies);
    let draw = |camera, pixels| ReferenceView::new(camera, water, &sample.surface, pixels, source);
    let Some(camera) = source.camera(sample.index) else {
        return vec![TrialView { reference: draw(None, pixels), weight: 1.0 }];
    };
    let draw_weighted = |(camera, weight): (Camera, f32)| {
        let pixels = (pixels as f32 * weight / Viewpoints::WEIGHTS[0]) as usize;
        TrialView { reference: draw(Some(camera), pixels), weight }
    };
    let cameras = Viewpoints::around(camera, water, source).cameras;
    cameras.into_par_iter().zip(Viewpoints::WEIGHTS).map(draw_weighted).collect()
}

/// Bakes one sample, and weighs its errors in silhouette and depth. Lower is better.
fn measure_cost(projection: &Projection, sample: &SampleFrame, views: &[TrialView], source: &Source) -> f32 {
    let basis = projection.basis(sample.index);
    let grid = &projection.grid;
    let plan = plan::plan_frame(sample.index, &sample.bodies, &basis, grid, source);
    let layouts = layout::lay_out_frames(vec![plan], &source.frames()[sample.index..], grid.columns);
    let positions = raycast::cast_frame(&layouts[0].bands, &sample.bodies, &basis, source);
    let baked = positions.map(|positions| Mesh { positions, triangles: grid.triangles() }).unwrap_or_default();

    let view_cost = |TrialView { reference, weight }: &TrialView| {
        let difference = reference.compare(&reference.draw(&baked));
        (1.0 - difference.silhouette_iou() + DEPTH_ERROR_WEIGHT * difference.relative_depth_error) * weight
    };
    // There are too few samples to keep every thread busy, so the views run in parallel too.
    sum_in_order(views.par_iter().map(view_cost))
}

/// A sum that does not depend on the number of threads.
fn sum_in_order(terms: impl ParallelIterator<Item = f32>) -> f32 {
    terms.collect::<Vec<f32>>().iter().sum()
}
