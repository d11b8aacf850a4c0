//! A simulation's frames, read one at a time from a sequence of files or from one cache file.

mod format;
mod numbering;
mod obj;
mod sequence;
#[cfg(test)]
mod tests;

use std::io::Read;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use bakehouse_command::{Inputs, text};
use bakehouse_geometry::Mesh;
use flate2::bufread::MultiGzDecoder;
use glam::Vec3;

use self::format::Format;
use self::sequence::Sequence;
use crate::alembic::Surface;
use crate::{Placement, ply, polygons};

const DEFAULT_FPS: f64 = 30.0;
const MAX_UNZIPPED_BYTES: u64 = 1 << 31;

/// What a cache does not say about itself, and which part of it is wanted.
#[derive(Clone, Debug, Default)]
pub struct CacheOptions {
    /// Axes and units.
    pub placement: Placement,
    /// Frames a second; 30 if `None`. A cache that states its times keeps them.
    pub fps: Option<f64>,
    /// The frame numbers to read. It may reach beyond the cache's ends.
    pub range: Option<RangeInclusive<i64>>,
    /// The name or path of the mesh to read, where files hold several.
    pub object: Option<String>,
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
    /// When each frame plays. There is at least one, and the times rise.
    fn frames(&self) -> &[Frame];

    /// The surface at `frames()[index]`, which may be empty.
    fn read(&self, index: usize) -> Result<Mesh>;

    /// The flow at that frame, if the cache states it.
    fn velocities(&self, _index: usize) -> Result<Option<Velocities>> {
        Ok(None)
    }
}

/// An open cache. It holds no geometry, and threads may read frames at once.
pub struct Cache {
    frames: Vec<Frame>,
    source: Source,
    options: CacheOptions,
    inputs: Inputs,
}

enum Source {
    /// A file a frame.
    Files(Sequence),
    /// One file, and the sample in it that is the first frame.
    Alembic { path: PathBuf, surface: Box<Surface>, first_sample: usize },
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
        if let (Format::Ply, Some(object)) = (sequence.format, &options.object) {
            bail!("{}: PLY files have no named objects; leave out the choice of `{object}`", frames.display());
        }
        let (all, source) = if let (Format::Alembic, [(_, path)]) = (sequence.format, &sequence.files[..]) {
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
        Ok(Self { frames: kept, source, options: options.clone(), inputs: inputs.clone() })
    }

    /// The frames within the range, in order. There is at least one.
    pub fn frames(&self) -> &[Frame] {
        &self.frames
    }

    /// The surface at `frames()[index]`. A frame without triangles is the empty mesh.
    pub fn read(&self, index: usize) -> Result<Mesh> {
        let (path, mesh) = match &self.source {
            Source::Files(Sequence { format, files }) => (&files[index].1, self.read_file(&files[index].1, *format)),
            Source::Alembic { path, surface, first_sample } => {
                (path, surface.read(first_sample + index, self.options.placement))
            }
        };
        match mesh {
            Ok(mesh) if mesh.triangles.is_empty() => Ok(Mesh::default()),
            Ok(mesh) => Ok(mesh),
            Err(error) => {
                // Errors from `Inputs` name the file already.
                let (file, cause) = (format!("{}: ", path.display()), format!("{error:#}"));
                Err(anyhow!("{file}frame {}: {}", self.frames[index].number, cause.trim_start_matches(&file)))
            }
        }
    }

    /// The flow at `frames()[index]`, if the cache states it.
    pub fn velocities(&self, _index: usize) -> Result<Option<Velocities>> {
        Ok(None)
    }

    fn read_file(&self, path: &Path, format: Format) -> Result<Mesh> {
        let CacheOptions { placement, ref object, .. } = self.options;
        let mut mesh = match format {
            Format::Ply => parse_ply(&self.unzipped(path)?)?,
            Format::Obj => obj::parse(&self.unzipped(path)?, object.as_deref())?,
            Format::Alembic => {
                let surface = Surface::open(self.inputs.open(path)?, object.as_deref())?;
                if surface.times().len() > 1 {
                    bail!("this file holds an animation, not one frame of a sequence; name it alone");
                }
                return surface.read(0, placement);
            }
        };
        if placement != Placement::default() {
            mesh.positions.iter_mut().for_each(|position| *position = placement.point(*position));
            polygons::check_finite(&mesh.positions).context("after scaling")?;
        }
        Ok(mesh)
    }

    fn unzipped(&self, path: &Path) -> Result<Vec<u8>> {
        let mut bytes = self.inputs.read(path)?;
        if bytes.starts_with(b"\x1F\x8B") {
            let mut unzipped = Vec::new();
            if let Err(cause) = MultiGzDecoder::new(&bytes[..]).take(MAX_UNZIPPED_BYTES).read_to_end(&mut unzipped) {
                bail!("the gzip data is cut short or damaged ({cause}); copy or export the file again");
            }
            if unzipped.len() as u64 == MAX_UNZIPPED_BYTES {
                bail!("it unpacks to over {}; unpack it first", text::byte_size(MAX_UNZIPPED_BYTES));
            }
            bytes = unzipped;
        }
        if bytes.is_empty() {
            bail!("the file is empty, as when an export is stopped; export this frame again");
        }
        Ok(bytes)
    }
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

/// Tells a dry frame from a frame of particles, which has points and no place for faces.
fn parse_ply(bytes: &[u8]) -> Result<Mesh> {
    let mesh = ply::parse_mesh(bytes)?;
    if mesh.triangles.is_empty() && !mesh.positions.is_empty() && memchr::memmem::find(bytes, b"vertex_ind").is_none() {
        bail!("the file holds points but no faces; mesh the particles in the solver, and export that surface");
    }
    Ok(mesh)
}
