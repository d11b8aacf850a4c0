//! Stage "choose": picks heading, tilt and elongation, by baking the sampled frames and measuring them from the camera.

mod heading;
mod search;

use anyhow::Result;
use bakehouse_geometry::{Bounds, Camera, Mesh};
use glam::{Vec2, Vec3};
use rayon::prelude::*;

use crate::camera::{ReferenceView, Viewpoints};
use crate::drape::Draper;
use crate::projection::{Coverage, Grid, Projection, RayBasis};
use crate::settings::Settings;
use crate::source::Source;
use crate::surface::{Surface, TracedSurface};
use crate::survey::SampleFrame;
use crate::{layout, plan};

/// The tilts that may be tried. They are closer together toward the horizon, where a degree changes more.
const TILTS_DEGREES: [f32; 9] = [0.0, 15.0, 30.0, 40.0, 50.0, 60.0, 67.0, 74.0, 80.0];
/// Rays that lean further miss the back of every wave, which the splash layer would then have to hold.
const MAX_BULK_TILT_DEGREES: f32 = 15.0;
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
/// The water's shorter side counts as at least this fraction of its longer, which keeps the cells' shape finite.
const MIN_ASPECT: f32 = 1e-3;
/// Being a thousandth of the distance out in depth costs as much as missing a hundredth of the silhouette.
const DEPTH_ERROR_WEIGHT: f32 = 10.0;

/// Water that the sheet falls short of costs this fraction of other errors, if the splash layer can add it.
const SHORTFALL_WEIGHT: f32 = 0.3;
/// Rounds of fitting in a trial.
const TRIAL_FIT_ROUNDS: usize = 1;

/// The values that may be tried. A trial is an index into each of `headings`, `tilts_degrees` and `elongations`.
struct Candidates<'a> {
    headings: Vec<f32>,
    tilts_degrees: Vec<f32>,
    elongations: Vec<f32>,
    samples: &'a [SampleFrame],
    settings: &'a Settings,
}

/// A sampled frame, prepared for trials.
struct TrialFrame {
    index: usize,
    water: TracedSurface,
    views: Vec<TrialView>,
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
    let prepare = |sample: &SampleFrame| {
        let water = Surface::smooth(sample.water.mesh.clone()).traced();
        TrialFrame { index: sample.index, views: draw_trial_views(sample.index, &water.surface, pixels, source), water }
    };
    let frames: Vec<TrialFrame> = samples.par_iter().map(prepare).collect();
    let best = search::find_minimum(start, candidates.counts(), |trial| {
        let Ok(projection) = candidates.build_projection(trial) else { return f32::INFINITY };
        let cost = sum_in_order(frames.par_iter().map(|frame| measure_cost(&projection, frame, source)));
        if crate::tune("V", 0.0) > 0.0 { eprintln!("{trial:?} {cost}"); }
        cost
    });
    candidates.build_projection(best)
}

impl<'a> Candidates<'a> {
    fn new(samples: &'a [SampleFrame], has_camera: bool, settings: &'a Settings, source: &Source) -> Self {
        let max_tilt = match settings.coverage() {
            _ if !has_camera => 0.0,
            Coverage::Bulk => MAX_BULK_TILT_DEGREES,
            Coverage::Envelope | Coverage::Airborne => f32::INFINITY,
        };
        let default_tilts = &TILTS_DEGREES[..TILTS_DEGREES.partition_point(|&tilt| tilt <= max_tilt)];
        Self {
            headings: heading::list_candidates(samples, settings.heading, source),
            tilts_degrees: settings.tilt.map_or(default_tilts.to_vec(), |tilt| vec![tilt]),
            elongations: settings.elongation.map_or(ELONGATIONS.to_vec(), |elongation| vec![elongation]),
            samples,
            settings,
        }
    }

    fn counts(&self) -> [usize; 3] {
        [self.headings.len(), self.tilts_degrees.len(), self.elongations.len()]
    }

    /// A likely trial for these cameras. A camera foreshortens cells, so with one they start a little long.
    fn first_trial(&self, cameras: &[Camera]) -> [usize; 3] {
        let camera_tilts = cameras.iter().map(|camera| libm::acosf((-camera.forward.y).clamp(-1.0, 1.0)).to_degrees());
        let likely_tilt = match self.settings.coverage() {
            Coverage::Bulk => 0.0,
            Coverage::Envelope | Coverage::Airborne => camera_tilts.sum::<f32>() / cameras.len().max(1) as f32 - START_TILT_OFFSET_DEGREES,
        };
        let tilt = self.tilts_degrees.partition_point(|&tilt| tilt <= likely_tilt).saturating_sub(1);
        let elongation = (SQUARE_CELLS + usize::from(!cameras.is_empty())).min(self.elongations.len() - 1);
        [0, tilt, elongation]
    }

    fn build_projection(&self, [heading, tilt, elongation]: [usize; 3]) -> Result<Projection> {
        let heading = self.headings[heading];
        let tilt_degrees = self.tilts_degrees[tilt];
        let elongation = self.elongations[elongation];
        let level = self.measure_mean_size(&RayBasis::new(heading, 0.0));
        // A waterfall is long though it covers little ground.
        let footprint = thicken(Vec2::new(level.x, level.y.max(level.z)));
        let columns_over_rows = elongation * footprint.x / footprint.y;
        let grid = Grid::fit(self.settings.patch_count(), self.settings.vertices_per_patch(), columns_over_rows)?;

        let extent = thicken(self.measure_mean_size(&RayBasis::new(heading, tilt_degrees.to_radians())).truncate());
        let counts = Vec2::new(grid.columns as f32, grid.rows as f32);
        let cell_side = (footprint / counts).element_product().sqrt();
        let coverage = self.settings.coverage();
        Ok(Projection { heading, tilt_degrees, elongation, grid, coverage, cell_size: extent / counts, cell_side })
    }

    /// The size of the water's bounds in ray space, averaged over the samples.
    fn measure_mean_size(&self, basis: &RayBasis) -> Vec3 {
        let size = |sample: &SampleFrame| {
            Bounds::around(sample.water.mesh.positions.iter().map(|&position| basis.project(position))).size()
        };
        self.samples.iter().map(size).sum::<Vec3>() / self.samples.len() as f32
    }
}

fn thicken(size: Vec2) -> Vec2 {
    size.max(Vec2::splat(size.max_element() * MIN_ASPECT))
}

/// Draws a sample from each viewpoint, in fewer pixels for those that count less; or from above, without a camera.
fn draw_trial_views(frame: usize, water: &Surface, pixels: usize, source: &Source) -> Vec<TrialView> {
    let bounds = water.mesh.bounds();
    let draw = |camera, pixels| ReferenceView::new(camera, bounds, water, pixels, source);
    let Some(camera) = source.camera(frame) else {
        return vec![TrialView { reference: draw(None, pixels), weight: 1.0 }];
    };
    let draw_weighted = |(camera, weight): (Camera, f32)| {
        let pixels = (pixels as f32 * weight / Viewpoints::WEIGHTS[0]) as usize;
        TrialView { reference: draw(Some(camera), pixels), weight }
    };
    let cameras = Viewpoints::around(camera, bounds, source).cameras;
    cameras.into_par_iter().zip(Viewpoints::WEIGHTS).map(draw_weighted).collect()
}

/// Bakes one sample, and weighs its errors in outline, shading and depth. Lower is better.
fn measure_cost(projection: &Projection, TrialFrame { index, water, views }: &TrialFrame, source: &Source) -> f32 {
    let drape = |plan| {
        let layout = layout::lay_out_alone(&plan, projection);
        let mut grid = projection.grid.clone();
        grid.choose_diagonals([|vertex: usize| layout[vertex].position].into_iter());
        let triangles = grid.triangles();
        let sheet = Draper { projection, source, triangles: &triangles, water }.drape(&layout, TRIAL_FIT_ROUNDS);
        Surface { mesh: Mesh { positions: sheet.positions, triangles }, normals: sheet.normals }
    };
    let baked = plan::plan_frame(*index, &water.surface.mesh, projection, source).map(drape).unwrap_or_default();

    let view_cost = |TrialView { reference, weight }: &TrialView| {
        let difference = reference.compare(&reference.draw(&baked));
        weight * match projection.coverage {
            Coverage::Bulk => difference.wrong_fraction() - difference.shortfall_fraction() * (1.0 - SHORTFALL_WEIGHT),
            Coverage::Envelope | Coverage::Airborne => difference.wrong_fraction() + crate::tune("DEPTHW", DEPTH_ERROR_WEIGHT) * difference.relative_depth_error,
        }
    };
    // There are too few samples to keep every thread busy, so the views run in parallel too.
    sum_in_order(views.par_iter().map(view_cost))
}

/// A sum that does not depend on the number of threads.
fn sum_in_order(terms: impl ParallelIterator<Item = f32>) -> f32 {
    terms.collect::<Vec<f32>>().iter().sum()
}
