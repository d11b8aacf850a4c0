//! Opens a cache in any format, and reads its frames as surfaces.

mod surfaces;
mod up_axis;

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Error, Result, anyhow, bail};
use bakehouse_files::Inputs;
use bakehouse_geometry::Mesh;

use self::surfaces::SurfaceStore;
use crate::alembic::AlembicGeometry;
use crate::file::{self, Content, FrameFile};
use crate::format::Format;
use crate::sample::Sample;
use crate::sequence::Sequence;
use crate::usd::UsdGeometry;
use crate::{CacheOptions, DEFAULT_FPS, Frame, Velocities, particles};

/// The particles' radius is estimated in the fullest of this many frames, spread over the range. Each costs a read.
const RADIUS_PROBE_FRAMES: usize = 4;

/// An open cache. Threads may read frames at once.
pub struct Cache {
    frames: Vec<Frame>,
    storage: Storage,
    options: CacheOptions,
    inputs: Inputs,
    /// One for all frames, so that the water does not swell and shrink; or why there is none.
    particle_radius: OnceLock<Result<f64, String>>,
    surfaces: SurfaceStore,
}

/// Where the frames are.
enum Storage {
    /// A file a frame.
    Files(Sequence),
    /// One file, and the sample in it that is the first frame.
    Alembic { path: PathBuf, geometry: Box<AlembicGeometry>, first_sample: usize },
    /// One file, and its samples within the range.
    Usd { path: PathBuf, samples: Vec<Sample> },
}

impl Cache {
    /// Finds the frames of a folder, a pattern (`water_####.ply`, `%04d`, `$F4`) or one cache file.
    pub fn open(path: &Path, options: &CacheOptions, inputs: &Inputs) -> Result<Self> {
        let fps = options.fps.unwrap_or(DEFAULT_FPS);
        if !(fps.is_finite() && fps > 0.0) {
            bail!("the frame rate is {fps}; give one above zero");
        }
        let range = options.range.clone().unwrap_or(i64::MIN..=i64::MAX);
        let mut sequence = Sequence::find(path, inputs)?;
        check_options_apply(sequence.format, options).with_context(|| path.display().to_string())?;

        let (all_frames, storage) = match (sequence.format, &sequence.files[..]) {
            (Format::Usd, [(number, file)]) => open_usd(file, *number, fps, &range, options, inputs)?,
            (Format::Alembic, [(_, file)]) => open_alembic(file, &range, options, inputs)?,
            _ => {
                let all_frames = sequence.files.iter().map(|&(number, _)| numbered_frame(number, fps)).collect();
                sequence.restrict_to(&range)?;
                (all_frames, Storage::Files(sequence))
            }
        };

        let frames: Vec<Frame> = all_frames.iter().copied().filter(|frame| range.contains(&frame.number)).collect();
        if frames.is_empty()
            && let (Some(first), Some(last)) = (all_frames.first(), all_frames.last())
        {
            bail!(
                "{}: no frame lies in the range asked for; choose one within frames {} to {}",
                path.display(),
                first.number,
                last.number
            );
        }
        Ok(Self {
            frames,
            storage,
            options: options.clone(),
            inputs: inputs.clone(),
            particle_radius: OnceLock::new(),
            surfaces: SurfaceStore::default(),
        })
    }

    /// The frames within the range, in order. There is at least one.
    pub fn frames(&self) -> &[Frame] {
        &self.frames
    }

    /// The surface at `frames()[index]`. A frame without triangles is the empty mesh.
    pub fn read(&self, index: usize) -> Result<Mesh> {
        let mesh = match self.surfaces.get(index) {
            Some(mesh) => mesh,
            None => {
                let sample = self.read_sample(index, Content::Surface)?;
                self.build_surface(index, sample).map_err(|error| self.frame_error(index, &error))?
            }
        };
        Ok(if mesh.triangles.is_empty() { Mesh::default() } else { mesh })
    }

    /// The flow at `frames()[index]`, if the cache states it. A dry frame has none.
    pub fn velocities(&self, index: usize) -> Result<Option<Velocities>> {
        self.read_sample(index, Content::Velocities)?.into_velocities().map_err(|error| self.frame_error(index, &error))
    }

    fn build_surface(&self, index: usize, Sample { mut mesh, is_particles, .. }: Sample) -> Result<Mesh> {
        if self.options.particle_radius.is_some() && !mesh.triangles.is_empty() {
            bail!("this is a surface, not particles; leave out --particle-radius");
        }
        if is_particles && !mesh.positions.is_empty() {
            let radius = self.particle_radius.get_or_init(|| self.choose_radius().map_err(|error| error.to_string()));
            mesh = particles::build_surface(&mesh, radius.clone().map_err(Error::msg)?)?;
        }
        if is_particles || matches!(self.storage, Storage::Files(Sequence { format: Format::Vdb, .. })) {
            self.surfaces.insert(index, &mesh);
        }
        Ok(mesh)
    }

    fn choose_radius(&self) -> Result<f64> {
        // A damaged frame is skipped here, and reported when it is read for its surface.
        let read_particles = |index: usize| {
            let sample = self.read_sample(index, Content::Surface).ok().filter(|sample| sample.is_particles)?;
            Some(sample.mesh.positions).filter(|positions| positions.len() > 1)
        };
        let count = self.frames.len();
        let probes = (0..count).rev().step_by(count.div_ceil(RADIUS_PROBE_FRAMES));
        let fullest = probes.filter_map(read_particles).max_by_key(Vec::len);
        let positions = fullest.or_else(|| (0..count).find_map(read_particles)).unwrap_or_default();
        particles::choose_radius(self.options.particle_radius, &positions)
    }

    /// Every error names the file.
    fn read_sample(&self, index: usize, content: Content) -> Result<Sample> {
        let sample = match &self.storage {
            Storage::Files(Sequence { format, files }) => {
                let (number, ref path) = files[index];
                let file = self.inputs.open(path)?;
                FrameFile { file, path, number, options: &self.options, inputs: &self.inputs }.read(*format, content)
            }
            Storage::Alembic { geometry, first_sample, .. } => {
                file::read_alembic(geometry, first_sample + index, self.options.placement, content)
            }
            Storage::Usd { samples, .. } => Ok(samples[index].clone()),
        };
        sample.map_err(|error| self.frame_error(index, &error))
    }

    /// Puts the file and the frame number before a cause.
    fn frame_error(&self, index: usize, cause: &Error) -> Error {
        let path = match &self.storage {
            Storage::Files(sequence) => &sequence.files[index].1,
            Storage::Alembic { path, .. } | Storage::Usd { path, .. } => path,
        };
        anyhow!("{}: frame {}: {cause:#}", path.display(), self.frames[index].number)
    }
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

fn numbered_frame(number: i64, fps: f64) -> Frame {
    Frame { number, seconds: number as f64 / fps }
}

/// All of a stage's frames, and the samples of those in the range. A stage without animation is the frame `number`.
fn open_usd(
    path: &Path,
    number: i64,
    fps: f64,
    range: &RangeInclusive<i64>,
    options: &CacheOptions,
    inputs: &Inputs,
) -> Result<(Vec<Frame>, Storage)> {
    let file = inputs.open(path)?;
    let opened = bakehouse_files::catch_panics(|| {
        let geometry = UsdGeometry::open(&file, path, options.object.as_deref(), inputs)?;
        let mut frames = geometry.frames(options.fps)?;
        if frames.is_empty() {
            frames.push(numbered_frame(number, fps));
        }
        let mut samples = Vec::new();
        for (sample, frame) in frames.iter().enumerate().filter(|(_, frame)| range.contains(&frame.number)) {
            samples.push(geometry.read(sample, options.placement).with_context(|| format!("frame {}", frame.number))?);
        }
        Ok((frames, Storage::Usd { path: path.to_owned(), samples }))
    });
    opened.map_err(|cause| anyhow!("{}: {cause:#}", path.display()))
}

/// All of a file's frames, and where those in the range start.
fn open_alembic(
    path: &Path,
    range: &RangeInclusive<i64>,
    options: &CacheOptions,
    inputs: &Inputs,
) -> Result<(Vec<Frame>, Storage)> {
    let file = inputs.open(path)?;
    let geometry =
        AlembicGeometry::open(file, options.object.as_deref()).with_context(|| path.display().to_string())?;
    let frame_at = |&time: &f64| {
        if geometry.states_times() {
            let rate = geometry.frame_rate().or(options.fps).or(geometry.cycle_rate()).unwrap_or(DEFAULT_FPS);
            Frame { number: (time * rate).round() as i64, seconds: time }
        } else {
            Frame { number: time as i64, seconds: time / options.fps.unwrap_or(DEFAULT_FPS) }
        }
    };
    let frames: Vec<Frame> = geometry.times().iter().map(frame_at).collect();
    let first_sample = frames.partition_point(|frame| frame.number < *range.start());
    Ok((frames, Storage::Alembic { path: path.to_owned(), geometry: Box::new(geometry), first_sample }))
}
