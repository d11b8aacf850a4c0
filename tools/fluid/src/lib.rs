//! Turns a fluid simulation into skinned patches: a grid of rays is cast at each frame, and each vertex gets a joint.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod aim;
mod attention;
mod bodies;
mod caster;
mod choose;
mod drape;
mod export;
mod fit;
mod foam;
mod grid;
mod keys;
mod layout;
mod limits;
mod measure;
mod pieces;
mod plan;
mod pose;
mod preview;
mod relief;
mod report;
mod settings;
mod smoothing;
mod source;
mod spacing;
mod survey;

use anyhow::Result;
use bakehouse_command::Stages;
use bakehouse_geometry::{Bounds, Mesh};
pub use bakehouse_scene::cache::Frames;
use glam::Vec3;
use rayon::prelude::*;

use crate::choose::Choice;
use crate::foam::FoamTexture;
use crate::grid::Grid;
use crate::keys::Clip;
pub use crate::limits::Refusal;
use crate::limits::refuse;
use crate::measure::Sight;
use crate::pose::Pose;
pub use crate::report::{FrameError, Report};
pub use crate::settings::Settings;
pub use crate::source::Shot;
use crate::source::Source;

/// The default tolerance, over the flood's size.
const TOLERANCE_SHARE: f32 = 1.0 / 6000.0;
const MEASURED_PIXELS: usize = 320 * 180;

/// A finished bake.
pub struct Flood {
    /// Its figures.
    pub report: Report,
    grid: Grid,
    clip: Clip,
    foam: Option<FoamTexture>,
    /// The point in the world that the clip's positions are measured from.
    origin: Vec3,
    /// Of the whole clip, about the origin.
    bounds: Bounds,
    size: f32,
}

/// Bakes a simulation. Each thread holds one frame at a time.
pub fn bake(frames: &dyn Frames, shot: &Shot, settings: &Settings, stages: &Stages) -> Result<Flood> {
    let (times, count) = (frames.frames(), frames.frames().len());
    limits::check(times, settings)?;

    let survey = stages.run("survey", || survey::take(frames, settings.spray_size))?;
    let source = Source::new(frames, shot, survey.origin, survey.size, survey.spray_size);
    let mut choice = stages.run("choose", || choose::choose(&survey.samples, settings, &source))?;
    drop(survey);

    let plans = stages.each("plan", count, |index| {
        Ok(plan::frame(index, &source.bodies(index)?, &choice.aim(index), &choice.grid, &source))
    })?;
    let layouts = stages.run("steady", || layout::arrange(plans, times, choice.grid.columns));

    let draped = stages.each("drape", count, |index| {
        Ok(drape::frame(&layouts[index].bands, &source.bodies(index)?, &choice.aim(index), &source))
    })?;
    choice.grid.choose_diagonals(draped.iter().flatten());
    let triangles = choice.grid.triangles();
    let pose = |(index, positions): (usize, Option<_>)| Some(Pose::new(positions?, &triangles, &choice.aim(index)));
    let poses = stages.run("normals", || draped.into_par_iter().enumerate().map(pose).collect());
    let Some(poses) = pose::fill_gaps(poses) else {
        refuse!("the rays see the water only edge on; give another --tilt")
    };

    let tolerance = settings.tolerance.unwrap_or(source.size * TOLERANCE_SHARE);
    let normal_tolerance = settings.normal_tolerance.to_radians();
    let clip = stages.run("keys", || Clip::new(&poses, &layouts, times, tolerance, normal_tolerance));
    drop(poses);

    let mut flood = Flood::new(clip, &choice, tolerance, &source);
    let errors = stages.each("measure", count, |index| flood.measure(index, layouts[index].bands.len(), &source))?;
    flood.report = flood.report.with_errors(errors);
    if settings.foam {
        let soundings = stages.each("foam", count, |index| {
            Ok(foam::sound(&flood.clip.positions_at(index), &source.surface(index)?, &choice.aim(index), &source))
        })?;
        flood.foam = Some(foam::texture(&soundings, times)?);
    }
    Ok(flood)
}

impl Flood {
    fn new(clip: Clip, choice: &Choice, tolerance: f32, source: &Source) -> Self {
        let grid = choice.grid.clone();
        let keys = clip.joints.iter().map(|joint| joint.translation.keys.len() + joint.rotation.keys.len()).sum();
        let report = Report {
            columns: grid.columns,
            rows: grid.rows,
            joints: grid.patches.iter().map(|patch| patch.vertices(&grid).len() + 1).collect(),
            triangles: 2 * (grid.columns - 1) * (grid.rows - 1),
            heading_degrees: choice.headings[0].to_degrees().rem_euclid(360.0),
            tilt_degrees: choice.tilt_degrees,
            elongation: choice.elongation,
            spray_size_m: source.spray_size,
            tolerance_m: tolerance,
            keys,
            dropped_keys: 2 * clip.joints.len() * clip.times.len() - keys,
            ..Report::default()
        };
        let bounds = Bounds::around(clip.joints.iter().flat_map(|joint| joint.translation.values.iter().copied()));
        let mut flood = Self { report, grid, clip, foam: None, origin: source.origin, bounds, size: source.size };
        flood.report.clip_bounds = flood.clip_bounds(0..flood.grid.vertex_count());
        flood
    }

    fn mesh_at(&self, index: usize) -> Mesh {
        Mesh { positions: self.clip.positions_at(index), triangles: self.grid.triangles() }
    }

    /// Measures the keys that ship, not the poses that they came from.
    fn measure(&self, index: usize, pieces: usize, source: &Source) -> Result<FrameError> {
        let surface = source.surface(index)?;
        let sight =
            Sight::new(source.camera(index), self.bounds.union(surface.bounds()), &surface, MEASURED_PIXELS, source);
        let drawn = sight.draw(&self.mesh_at(index));
        let difference = sight.compare(&drawn);
        let summed: f64 = sight.errors(&drawn, source.size).into_iter().flatten().map(f64::from).sum();
        Ok(FrameError {
            frame: source.frames()[index].number,
            seconds: source.frames()[index].seconds,
            pieces,
            in_view: difference.covered_pixels > 0,
            silhouette_iou: difference.overlap(),
            depth_error_m: difference.depth_error,
            error_m: (summed / difference.covered_pixels.max(1) as f64) as f32,
        })
    }
}
