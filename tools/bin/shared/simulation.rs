//! The options that say which frames of a simulation to read and when they play, and the shot that they are seen in.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Result, bail};
use bakehouse_command::{Run, SourceOptions, text, values};
use bakehouse_fluid::{Frames, Shot};
use bakehouse_geometry::{Camera, Mesh};
use bakehouse_scene::Placement;
use bakehouse_scene::cache::{Cache, CacheOptions, Frame};
use bakehouse_scene::model::{self, Model};
use clap::{Args, ValueHint};
use glam::DVec3;

const DEFAULT_ASPECT: f32 = 16.0 / 9.0;

#[derive(Args)]
#[command(next_help_heading = "Frames", about = None, long_about = None)]
pub struct SimulationOptions {
    /// A folder of PLY or OBJ frames, a pattern (water_####.ply, %04d, $F4), or an Alembic file
    #[arg(value_hint = ValueHint::FilePath)]
    pub frames: PathBuf,
    /// Frames a second; a cache that states its times keeps them [default: 30]
    #[arg(long, value_name = "N", value_parser = values::positive)]
    fps: Option<f64>,
    /// The frame numbers to bake, ends included: 10..40, 10.. or ..40 [default: all]
    #[arg(long, value_name = "FIRST..LAST", value_parser = frame_range, allow_hyphen_values = true)]
    range: Option<RangeInclusive<i64>>,
    /// Play every frame this much later on the shot's clock; may be negative
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, value_parser = values::number, allow_hyphen_values = true)]
    time_offset: f64,
    /// The mesh to read, by name or path, where the cache holds several
    #[arg(long, value_name = "NAME")]
    object: Option<String>,
    #[command(flatten)]
    source: SourceOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Camera", about = None, long_about = None)]
pub struct ShotOptions {
    /// A model with the camera and the set, in metres with +Y up if it does not say [default: look straight down]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    shot: Option<PathBuf>,
    /// Which of the shot's cameras to use [default: the first]
    #[arg(long, value_name = "NAME", requires = "shot", conflicts_with = "eye")]
    camera: Option<String>,
    /// Where a still camera stands, in metres with +Y up; replaces the shot's
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, requires = "look_at", allow_hyphen_values = true)]
    eye: Option<[f64; 3]>,
    /// The point that it looks at
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, requires = "eye", allow_hyphen_values = true)]
    look_at: Option<[f64; 3]>,
    /// Its vertical field of view, 1 to 170 [default: 45]
    #[arg(long, value_name = "DEGREES", value_parser = values::between(1.0, 170.0), requires = "eye")]
    fov: Option<f64>,
}

/// A cache on the shot's clock.
pub struct Simulation {
    cache: Cache,
    frames: Vec<Frame>,
}

impl Frames for Simulation {
    fn frames(&self) -> &[Frame] {
        &self.frames
    }

    fn read(&self, index: usize) -> Result<Mesh> {
        self.cache.read(index)
    }
}

impl SimulationOptions {
    pub fn open(&self, run: &Run) -> Result<Simulation> {
        let (range, object) = (self.range.clone(), self.object.clone());
        let options = CacheOptions { placement: self.source.into(), fps: self.fps, range, object };
        let cache = Cache::open(&self.frames, &options, &run.inputs)?;
        let delayed = |frame: &Frame| Frame { seconds: frame.seconds + self.time_offset, ..*frame };
        Ok(Simulation { frames: cache.frames().iter().map(delayed).collect(), cache })
    }
}

impl ShotOptions {
    pub fn read(&self, frames: &[Frame], run: &mut Run) -> Result<Shot> {
        let model = self.shot.as_ref().map(|path| model::read(path, Placement::default(), &run.inputs)).transpose()?;
        model.iter().flat_map(|model| &model.warnings).for_each(|warning| run.warn(warning));
        let cameras = match (self.eye.zip(self.look_at), &model) {
            (Some((eye, target)), _) if eye == target => bail!("--eye and --look-at are the same point; move one"),
            (Some((eye, target)), _) => {
                let [eye, target] = [eye, target].map(|point| DVec3::from(point).as_vec3());
                let fov_y = self.fov.unwrap_or(45.0).to_radians() as f32;
                vec![Camera::looking_at(eye, target, fov_y, DEFAULT_ASPECT); frames.len()]
            }
            (None, Some(model)) => self.cameras_of(model, frames, run)?,
            (None, None) => Vec::new(),
        };
        Ok(Shot { set: model.map(|model| model.opaque_mesh()).unwrap_or_default(), cameras })
    }

    fn cameras_of(&self, model: &Model, frames: &[Frame], run: &mut Run) -> Result<Vec<Camera>> {
        let (shown, mut cameras) = (model.path.display(), model.cameras());
        cameras.retain(|camera| !camera.orthographic);
        let names = || cameras.iter().map(|camera| camera.name.as_str());
        let camera = match (&self.camera, &cameras[..]) {
            (Some(_), []) => bail!("{shown}: there is no perspective camera; export one, or give --eye and --look-at"),
            (Some(name), _) => match cameras.iter().find(|camera| camera.name == *name) {
                Some(camera) => camera,
                None => bail!("{shown}: {}", text::unknown("camera", name, names())),
            },
            (None, []) => {
                run.warn(format!("{shown} has no perspective camera, so rays go straight down"));
                return Ok(Vec::new());
            }
            (None, [only]) => only,
            (None, [first, ..]) => {
                let all = names().collect::<Vec<_>>().join(", ");
                run.warn(format!("{shown} has several cameras ({all}); using the first. Choose with --camera"));
                first
            }
        };
        let pose = |frame: &Frame| {
            let pose = model.camera_at(camera, frame.seconds);
            let (eye, aspect) = (pose.eye.as_vec3(), pose.aspect.unwrap_or(DEFAULT_ASPECT));
            Camera { eye, forward: pose.forward, up: pose.up, fov_y: pose.fov_y, aspect }
        };
        Ok(frames.iter().map(pose).collect())
    }
}

fn frame_range(text: &str) -> Result<RangeInclusive<i64>, String> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    let end = |text: &str, open: i64| if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() };
    match end(first, i64::MIN).zip(end(last, i64::MAX)) {
        Some((first, last)) if first <= last => Ok(first..=last),
        _ => Err("expected FIRST..LAST, such as 10..40".to_owned()),
    }
}
