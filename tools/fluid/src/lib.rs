//! Turns a fluid simulation into skinned patches: a grid of rays is cast at each frame, and its vertices get joints.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod aim;
mod attention;
mod bodies;
mod caster;
mod choose;
mod drape;
mod emitters;
mod export;
mod fit;
mod foam;
mod grid;
mod keys;
mod layout;
mod limits;
mod looping;
mod measure;
mod pieces;
mod plan;
mod pose;
mod preview;
mod relief;
mod report;
mod rig;
mod settings;
mod skin;
mod smoothing;
mod source;
mod spacing;
mod survey;

use std::collections::BTreeSet;

use anyhow::Result;
use bakehouse_command::Stages;
use bakehouse_geometry::{Bounds, Mesh};
pub use bakehouse_scene::cache::Frames;
use glam::Vec3;
use rayon::prelude::*;

use crate::choose::Choice;
use crate::emitters::Emitter;
use crate::foam::FoamTexture;
use crate::grid::Grid;
use crate::keys::Clip;
use crate::layout::Layout;
pub use crate::limits::Refusal;
use crate::limits::refuse;
use crate::measure::Sight;
use crate::pose::Pose;
pub use crate::report::{FrameError, Report};
pub use crate::settings::Settings;
use crate::skin::Skin;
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
    skin: Skin,
    /// For each vertex, a box that it never leaves.
    reaches: Vec<Bounds>,
    /// Triangles that are left out.
    hidden: BTreeSet<[u32; 3]>,
    has_vertex_textures: bool,
    emitters: Vec<Emitter>,
    foam: Option<FoamTexture>,
    /// The point in the world that the clip's positions are measured from.
    origin: Vec3,
    /// Of the whole clip, about the origin.
    bounds: Bounds,
    size: f32,
}

/// Bakes a simulation. Each thread holds one frame at a time.
pub fn bake(frames: &dyn Frames, shot: &Shot, settings: &Settings, stages: &Stages) -> Result<Flood> {
    limits::check(frames.frames(), settings)?;
    let overlap = settings.loop_seconds.map(|seconds| looping::overlap(frames.frames(), seconds)).transpose()?;

    let survey = stages.run("survey", || survey::take(frames, settings.spray_size))?;
    let mut source = Source::new(frames, shot, survey.origin, survey.size, survey.spray_size);
    let mut choice = stages.run("choose", || choose::choose(&survey.samples, settings, &source))?;
    drop(survey);

    let plans = stages.each("plan", frames.frames().len(), |index| {
        Ok(plan::frame(index, &source.bodies(index)?, &choice.aim(index), &choice.grid, &source))
    })?;
    let mut layouts = stages.run("steady", || layout::arrange(plans, source.frames(), choice.grid.columns));
    let mut draped = stages.each("drape", layouts.len(), |index| {
        Ok(drape::frame(&layouts[index].bands, &source.bodies(index)?, &choice.aim(index), &source))
    })?;
    if let Some(overlap) = overlap {
        looping::blend(&mut draped, &mut layouts, overlap)?;
        source.start_loop(overlap);
        choice.start_loop(overlap);
    }
    choice.grid.choose_diagonals(draped.iter().flatten());
    let (triangles, times, count) = (choice.grid.triangles(), source.frames(), layouts.len());
    let pose = |(index, positions): (usize, Option<_>)| Some(Pose::new(positions?, &triangles, &choice.aim(index)));
    let poses = stages.run("normals", || draped.into_par_iter().enumerate().map(pose).collect());
    let Some(poses) = pose::fill_gaps(poses) else {
        refuse!("the rays see the water only edge on; give another --tilt")
    };

    let mut flood = Flood::new(&poses, &layouts, &choice, settings, &source, stages);
    if settings.emitters > 0 {
        let sites = stages.each("emitters", count, |index| {
            Ok(emitters::sites(&poses, index, &choice.grid, &source.surface(index)?, &choice.aim(index), &source))
        })?;
        flood.emitters = stages.run("emitters", || emitters::track(sites, times, settings.emitters, source.size));
    }
    drop(poses);
    let errors = stages.each("measure", count, |index| flood.measure(index, layouts[index].bands.len(), &source))?;
    flood.report = flood.report.with_errors(errors);
    if settings.foam {
        let soundings = stages.each("foam", count, |index| {
            Ok(foam::sound(&flood.positions_at(index), &source.surface(index)?, &choice.aim(index), &source))
        })?;
        flood.foam = Some(foam::texture(&soundings, times)?);
    }
    Ok(flood)
}

impl Flood {
    /// Gives the poses joints and keys.
    fn new(
        poses: &[Pose],
        layouts: &[Layout],
        choice: &Choice,
        settings: &Settings,
        source: &Source,
        stages: &Stages,
    ) -> Self {
        let (grid, tolerance) = (choice.grid.clone(), settings.tolerance.unwrap_or(source.size * TOLERANCE_SHARE));
        let turn = settings.normal_tolerance.to_radians();
        let keyed = |poses, bind, turn| {
            stages.run("keys", || Clip::new(poses, bind, layouts, source.frames(), tolerance, turn))
        };
        let (skin, clip) = if settings.shares_joints() {
            let seen = || {
                poses
                    .par_iter()
                    .enumerate()
                    .map(|(index, pose)| rig::importance(pose, index, &grid, source))
                    .collect::<Vec<_>>()
            };
            let seen = (!settings.keeps_paths).then(|| stages.run("decompose", seen));
            let rig = stages
                .run("decompose", || rig::decompose(poses, seen.as_deref(), &grid, settings.max_joints - 1, tolerance));
            (rig.skin, keyed(&rig.poses, rig.bind, turn.min(tolerance / rig.lever_m)))
        } else {
            let clip = keyed(poses, Pose::widest(poses).clone(), turn);
            (Skin::one_each(&clip), clip)
        };
        let keys = clip.joints.iter().map(|joint| joint.translation.keys.len() + joint.rotation.keys.len()).sum();
        let report = Report {
            columns: grid.columns,
            rows: grid.rows,
            joints: grid
                .patches
                .iter()
                .filter(|_| !settings.vertex_animation)
                .map(|patch| skin.joints_of(&patch.vertices(&grid)).len() + 1)
                .collect(),
            vertices: grid.vertex_count(),
            skinning_error_m: skin.is_shared.then(|| skin.error(&clip, poses)),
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
        let has_no_area = |corners: &[u32; 3]| {
            poses
                .iter()
                .map(|pose| corners.map(|it| pose.positions[it as usize]))
                .all(|[a, b, c]| a == b || b == c || c == a)
        };
        let reaches = skin.reaches(&clip);
        let mut flood = Self {
            hidden: grid.triangles().into_iter().filter(|it| skin.is_shared && has_no_area(it)).collect(),
            bounds: reaches.iter().fold(Bounds::EMPTY, |all, reach| all.union(*reach)),
            has_vertex_textures: settings.vertex_animation,
            emitters: Vec::new(),
            foam: None,
            origin: source.origin,
            size: source.size,
            report,
            grid,
            clip,
            skin,
            reaches,
        };
        flood.report.clip_bounds = flood.clip_bounds(0..flood.grid.vertex_count());
        flood
    }

    fn positions_at(&self, index: usize) -> Vec<Vec3> {
        self.skin.positions(&self.clip, self.clip.frame_keys[index])
    }

    /// Hidden triangles keep their places, with no area.
    fn mesh_at(&self, index: usize) -> Mesh {
        let shown = |corners: [u32; 3]| if self.hidden.contains(&corners) { [corners[0]; 3] } else { corners };
        Mesh { positions: self.positions_at(index), triangles: self.grid.triangles().into_iter().map(shown).collect() }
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
