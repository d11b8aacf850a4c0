//! The projections that may be tried.

use anyhow::Result;
use bakehouse_geometry::{Bounds, Mesh};
use glam::{Vec2, Vec3};

use crate::projection::{Coverage, Grid, Projection, RayBasis};
use crate::settings::Settings;
use crate::source::Source;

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
/// The water's shorter side counts as at least this fraction of its longer, which keeps the cells' shape finite.
const MIN_ASPECT: f32 = 1e-3;

/// A trial is an index into each of `headings`, `tilts_degrees` and `elongations`.
pub struct Candidates<'a> {
    headings: &'a [f32],
    tilts_degrees: Vec<f32>,
    elongations: Vec<f32>,
    coverage: Coverage,
    /// The water to be covered, in each sampled frame that has any.
    waters: Vec<&'a Mesh>,
    /// In place of one that is fitted to the water.
    given_grid: Option<Grid>,
    settings: &'a Settings,
}

impl<'a> Candidates<'a> {
    pub fn new(
        coverage: Coverage,
        waters: Vec<&'a Mesh>,
        headings: &'a [f32],
        settings: &'a Settings,
        source: &Source,
    ) -> Self {
        let max_tilt = match coverage {
            _ if source.camera(0).is_none() => 0.0,
            Coverage::Bulk => MAX_BULK_TILT_DEGREES,
            Coverage::Envelope | Coverage::Airborne => f32::INFINITY,
        };
        let default_tilts = &TILTS_DEGREES[..TILTS_DEGREES.partition_point(|&tilt| tilt <= max_tilt)];
        Self {
            headings,
            tilts_degrees: settings.tilt.map_or(default_tilts.to_vec(), |tilt| vec![tilt]),
            elongations: settings.elongation.map_or(ELONGATIONS.to_vec(), |elongation| vec![elongation]),
            coverage,
            waters,
            given_grid: None,
            settings,
        }
    }

    /// The same, all with this grid.
    pub fn with_grid(self, grid: Grid) -> Self {
        Self { given_grid: Some(grid), elongations: vec![1.0], ..self }
    }

    pub fn counts(&self) -> [usize; 3] {
        [self.headings.len(), self.tilts_degrees.len(), self.elongations.len()]
    }

    /// A likely trial for the shot. A camera foreshortens cells, so with one they start a little long.
    pub fn first_trial(&self, source: &Source) -> [usize; 3] {
        let cameras = (0..source.frames().len()).map_while(|frame| source.camera(frame));
        let camera_tilts = cameras.map(|camera| libm::acosf((-camera.forward.y).clamp(-1.0, 1.0)).to_degrees());
        let likely_tilt = camera_tilts.sum::<f32>() / source.frames().len() as f32 - START_TILT_OFFSET_DEGREES;
        let tilt = self.tilts_degrees.partition_point(|&tilt| tilt <= likely_tilt).saturating_sub(1);
        let elongation = (SQUARE_CELLS + usize::from(source.camera(0).is_some())).min(self.elongations.len() - 1);
        [0, tilt, elongation]
    }

    pub fn build_projection(&self, [heading, tilt, elongation]: [usize; 3]) -> Result<Projection> {
        let heading = self.headings[heading];
        let tilt_degrees = self.tilts_degrees[tilt];
        let elongation = self.elongations[elongation];
        let level = self.measure_mean_size(&RayBasis::new(heading, 0.0));
        // A waterfall is long though it covers little ground.
        let footprint = thicken(Vec2::new(level.x, level.y.max(level.z)));
        let fit_grid = || {
            Grid::fit(
                self.settings.patch_count(),
                self.settings.vertices_per_patch(),
                elongation * footprint.x / footprint.y,
            )
        };
        let grid = self.given_grid.clone().map_or_else(fit_grid, Ok)?;

        // A grid that is given has whatever elongation its shape makes.
        let shape = grid.columns as f32 / grid.rows as f32;
        let elongation = if self.given_grid.is_some() { shape * footprint.y / footprint.x } else { elongation };
        let extent = thicken(self.measure_mean_size(&RayBasis::new(heading, tilt_degrees.to_radians())).truncate());
        let counts = Vec2::new(grid.columns as f32, grid.rows as f32);
        let cell_side = (footprint / counts).element_product().sqrt();
        Ok(Projection {
            heading,
            tilt_degrees,
            elongation,
            grid,
            coverage: self.coverage,
            cell_size: extent / counts,
            cell_side,
        })
    }

    /// The size of the water's bounds in ray space, averaged over the samples.
    fn measure_mean_size(&self, basis: &RayBasis) -> Vec3 {
        let size =
            |water: &&Mesh| Bounds::around(water.positions.iter().map(|&position| basis.project(position))).size();
        self.waters.iter().map(size).sum::<Vec3>() / self.waters.len() as f32
    }
}

fn thicken(size: Vec2) -> Vec2 {
    size.max(Vec2::splat(size.max_element() * MIN_ASPECT))
}
