//! A simulation's frames, read one at a time from a sequence of files or from one cache file.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod alembic;
mod bgeo;
mod blender;
mod cursor;
mod file;
mod format;
mod kept;
mod numbering;
mod particles;
mod sample;
mod sequence;
#[cfg(feature = "options")]
mod simulation;
#[cfg(test)]
mod tests;
mod upright;
mod usd;
mod vdb;
mod vtk;

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, bail};
use bakehouse_files::Inputs;
use bakehouse_geometry::Mesh;
use glam::{DVec3, Vec3};

use self::file::{FrameFile, Wanted};
use self::format::Format;
use self::kept::KeptSurfaces;
use self::sample::Sample;
use self::sequence::Sequence;
#[cfg(feature = "options")]
pub use self::simulation::{Simulation, SimulationOptions};
use crate::alembic::Surface;
use bakehouse_geometry::Placement;

const DEFAULT_FPS: f64 = 30.0;
/// The particles' size is judged in the fullest of this many frames, spread over the range.
const FRAMES_PROBED: usize = 4;

/// What a cache does not say about itself, and which part of it is wanted.
#[derive(Clone, Debug, Default)]
pub struct CacheOptions {
    /// Axes and units.
    pub placement: Placement,
    /// Frames a second; 30 if `None`. A cache that states its times keeps them.
    pub fps: Option<f64>,
    /// The frame numbers to read. It may reach beyond the cache's ends.
    pub range: Option<RangeInclusive<i64>>,
    /// The name or path of the mesh, particles or grid to read, where files hold several.
    pub object: Option<String>,
    /// The lowest and highest corner of a Blender cache's domain, with +Z up; from its config if `None`.
    pub domain: Option<[DVec3; 2]>,
    /// In metres, above zero; estimated from the particles' spacing if `None`.
    pub particle_radius: Option<f64>,
}

/// When a frame plays.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    /// As the artist knows it. Samples between frames share the number of the nearest frame.
    pub number: i64,
    /// On the shot's clock; always rising from frame to frame.
    pub seconds: f64,
}

/// The flow in one frame, sampled at scattered points in or on the water.
#[derive(Clone, Debug, Default)]
pub struct Velocities {
    /// In metres, +Y up.
    pub positions: Vec<Vec3>,
    /// One for each position, in metres a second.
    pub values: Vec<Vec3>,
}

/// A simulation, as bakers see it. A frame may be read several times, so that none has to stay in memory.
pub trait Frames: Sync {
    /// How a message speaks of it. The errors of the other methods name their file already.
    fn name(&self) -> String;

    /// When each frame plays. There is at least one, and the times rise.
    fn frames(&self) -> &[Frame];

    /// The surface at `frames()[index]`, which may be empty.
    fn read(&self, index: usize) -> Result<Mesh>;

    /// The flow at that frame, if the cache states it.
    fn velocities(&self, _index: usize) -> Result<Option<Velocities>> {
        Ok(None)
    }
}

/// An open cache. Threads may read frames at once.
pub struct Cache {
    frames: Vec<Frame>,
    source: Source,
    options: CacheOptions,
    inputs: Inputs,
    /// One for all frames, so that the water does not swell and shrink; or why there is none.
    particle_radius: OnceLock<Result<f64, String>>,
    kept: KeptSurfaces,
}

enum Source {
    /// A file a frame.
    Files(Sequence),
    /// One file, and the sample in it that is the first frame.
    Alembic { path: PathBuf, surface: Box<Surface>, first_sample: usize },
    /// One file, and its samples within the range.
    Usd { path: PathBuf, samples: Vec<Sample> },
}

impl Cache {
    /// Finds the frames of a folder, a pattern (`water_####.ply`, `%04d`, `$F4`) or one cache file.
    pub fn open(frames: &Path, options: &CacheOptions, inputs: &Inputs) -> Result<Self> {
        let fps = options.fps.unwrap_or(DEFAULT_FPS);
        if !(fps.is_finite() && fps > 0.0) {
            bail!("the frame rate is {fps}; give one above zero");
        }
        let range = options.range.clone().unwrap_or(i64::MIN..=i64::MAX);
        let mut sequence = Sequence::find(frames, inputs)?;
        check_options_apply(sequence.format, options).with_context(|| frames.display().to_string())?;
        let usd = match (sequence.format, &sequence.files[..]) {
            (Format::Usd, [(number, path)]) => {
                let opened = usd::guarded(|| open_usd(path, *number, fps, &range, options, inputs));
                Some(opened.map_err(|error| in_file(path, "", &error))?)
            }
            _ => None,
        };
        let (all, source) = if let Some(opened) = usd {
            opened
        } else if let (Format::Alembic, [(_, path)]) = (sequence.format, &sequence.files[..]) {
            let surface = Surface::open(inputs.open(path)?, options.object.as_deref());
            let surface = Box::new(surface.with_context(|| path.display().to_string())?);
            let all = frames_of(&surface, options.fps);
            let first_sample = all.partition_point(|frame| frame.number < *range.start());
            (all, Source::Alembic { path: path.clone(), surface, first_sample })
        } else {
            let all =
                sequence.files.iter().map(|&(number, _)| Frame { number, seconds: number as f64 / fps }).collect();
            sequence.keep(&range)?;
            (all, Source::Files(sequence))
        };
        let kept: Vec<Frame> = all.iter().copied().filter(|frame| range.contains(&frame.number)).collect();
        if let ([], Some(first), Some(last)) = (&kept[..], all.first(), all.last()) {
            let (shown, first, last) = (frames.display(), first.number, last.number);
            bail!("{shown}: no frame lies in the range asked for; choose one within frames {first} to {last}");
        }
        Ok(Self {
            frames: kept,
            source,
            options: options.clone(),
            inputs: inputs.clone(),
            particle_radius: OnceLock::new(),
            kept: KeptSurfaces::default(),
        })
    }

    /// The frames within the range, in order. There is at least one.
    pub fn frames(&self) -> &[Frame] {
        &self.frames
    }

    /// The surface at `frames()[index]`. A frame without triangles is the empty mesh.
    pub fn read(&self, index: usize) -> Result<Mesh> {
        let mesh = self.kept.get(index).map_or_else(|| self.surface(index), Ok);
        let mesh = mesh.map_err(|error| self.in_frame(index, &error))?;
        Ok(if mesh.triangles.is_empty() { Mesh::default() } else { mesh })
    }

    /// The flow at `frames()[index]`, if the cache states it. A dry frame has none.
    pub fn velocities(&self, index: usize) -> Result<Option<Velocities>> {
        self.sample(index, Wanted::Flow).and_then(Sample::into_velocities).map_err(|error| self.in_frame(index, &error))
    }

    fn surface(&self, index: usize) -> Result<Mesh> {
        let Sample { mut mesh, is_particles, .. } = self.sample(index, Wanted::Shape)?;
        if self.options.particle_radius.is_some() && !mesh.triangles.is_empty() {
            bail!("this is a surface, not particles; leave out --particle-radius");
        }
        if is_particles && !mesh.positions.is_empty() {
            let radius = self.particle_radius.get_or_init(|| self.choose_radius().map_err(|error| error.to_string()));
            mesh = particles::surface(&mesh, radius.clone().map_err(anyhow::Error::msg)?)?;
        }
        if is_particles || matches!(self.source, Source::Files(Sequence { format: Format::Vdb, .. })) {
            self.kept.offer(index, &mesh);
        }
        Ok(mesh)
    }

    fn choose_radius(&self) -> Result<f64> {
        // A damaged frame is reported when its own turn comes.
        let particles = |index: usize| {
            let sample = self.sample(index, Wanted::Shape).ok().filter(|sample| sample.is_particles)?;
            Some(sample.mesh.positions).filter(|positions| positions.len() > 1)
        };
        let count = self.frames.len();
        let probes = (0..count).rev().step_by(count.div_ceil(FRAMES_PROBED));
        let fullest = probes.filter_map(particles).max_by_key(Vec::len).or_else(|| (0..count).find_map(particles));
        particles::choose_radius(self.options.particle_radius, &fullest.unwrap_or_default())
    }

    fn sample(&self, index: usize, wanted: Wanted) -> Result<Sample> {
        match &self.source {
            Source::Files(Sequence { format, files }) => {
                let (number, ref path) = files[index];
                FrameFile { path, number, options: &self.options, inputs: &self.inputs }.read(*format, wanted)
            }
            Source::Alembic { surface, first_sample, .. } => {
                file::read_alembic(surface, first_sample + index, self.options.placement, wanted)
            }
            Source::Usd { samples, .. } => Ok(samples[index].clone()),
        }
    }

    fn in_frame(&self, index: usize, error: &anyhow::Error) -> anyhow::Error {
        let path = match &self.source {
            Source::Files(sequence) => &sequence.files[index].1,
            Source::Alembic { path, .. } | Source::Usd { path, .. } => path,
        };
        in_file(path, &format!("frame {}: ", self.frames[index].number), error)
    }
}

fn in_file(path: &Path, place: &str, error: &anyhow::Error) -> anyhow::Error {
    // Errors from `Inputs` name the file already.
    let (file, cause) = (format!("{}: ", path.display()), format!("{error:#}"));
    anyhow!("{file}{place}{}", cause.trim_start_matches(&file))
}

fn check_options_apply(format: Format, options: &CacheOptions) -> Result<()> {
    if let (Format::Ply | Format::BlenderMesh | Format::Vtk | Format::Bgeo, Some(object)) = (format, &options.object) {
        bail!("{} files have no named objects; leave out the choice of `{object}`", format.name());
    }
    if options.domain.is_some() && !matches!(format, Format::BlenderMesh | Format::Vdb) {
        bail!("{} files need no domain; leave out --domain, which places Blender's own cache", format.name());
    }
    Ok(())
}

/// All of a stage's frames, and the samples of those in the range. A still is the frame that its name says.
fn open_usd(
    path: &Path,
    number: i64,
    fps: f64,
    range: &RangeInclusive<i64>,
    options: &CacheOptions,
    inputs: &Inputs,
) -> Result<(Vec<Frame>, Source)> {
    let geometry = usd::Geometry::open(path, options.object.as_deref(), inputs)?;
    let mut all = geometry.frames(fps)?;
    if all.is_empty() {
        all.push(Frame { number, seconds: number as f64 / fps });
    }
    let read = |(sample, frame): (usize, &Frame)| {
        geometry.read(sample, options.placement).with_context(|| format!("frame {}", frame.number))
    };
    let samples = all.iter().enumerate().filter(|(_, frame)| range.contains(&frame.number)).map(read);
    let samples = samples.collect::<Result<_>>()?;
    Ok((all, Source::Usd { path: path.to_owned(), samples }))
}

fn frames_of(surface: &Surface, fps: Option<f64>) -> Vec<Frame> {
    let frame = |&time: &f64| {
        if surface.states_times() {
            let rate = surface.frame_rate().or(fps).or(surface.cycle_rate()).unwrap_or(DEFAULT_FPS);
            Frame { number: (time * rate).round() as i64, seconds: time }
        } else {
            Frame { number: time as i64, seconds: time / fps.unwrap_or(DEFAULT_FPS) }
        }
    };
    surface.times().iter().map(frame).collect()
}
