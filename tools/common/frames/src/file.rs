//! Reads the file of one frame, in any format, into metres with +Y up.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use bakehouse_files::{Inputs, text};
use flate2::bufread::MultiGzDecoder;

use super::blender::{self, Domain};
use super::format::Format;
use super::sample::Sample;
use super::vdb::Volume;
use super::{CacheOptions, DEFAULT_FPS, bgeo, usd, vtk};
use crate::alembic::Surface;
use bakehouse_geometry::{Placement, polygons};
use bakehouse_model::{obj, ply};

/// One byte more would double the buffer.
const MAX_UNZIPPED_BYTES: u64 = (1 << 31) - 1;
const NOT_ONE_FRAME: &str = "this file holds an animation, not one frame of a sequence; name it alone";

/// What a frame is read for. Velocities cost time, and a fault in them should not stop a bake of the surface.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Shape,
    Flow,
}

pub struct FrameFile<'a> {
    pub path: &'a Path,
    pub number: i64,
    pub options: &'a CacheOptions,
    pub inputs: &'a Inputs,
}

impl FrameFile<'_> {
    pub fn read(&self, format: Format, wanted: Wanted) -> Result<Sample> {
        let (placement, object) = (self.options.placement, self.options.object.as_deref());
        let bytes = || self.unzipped(self.path);
        match format {
            Format::Ply => placed(parse_ply(&bytes()?, wanted)?, placement),
            Format::Obj => placed(Sample::surface(obj::parse_mesh(&bytes()?, object)?), placement),
            Format::Vtk => vtk::parse(&bytes()?)?.transformed(placement.matrix()),
            Format::Bgeo => bgeo::parse(&bytes()?)?.transformed(placement.matrix()),
            Format::BlenderMesh if wanted == Wanted::Shape => self.blender_mesh(),
            Format::BlenderMesh => self.blender_flow(),
            Format::Vdb => {
                let bytes = bytes()?;
                let volume = Volume::open(&bytes, placement, || self.domain())?;
                if self.options.domain.is_some() && !volume.is_blenders() {
                    bail!("Blender did not write this file, so its own transform places it; leave out --domain");
                }
                if wanted == Wanted::Shape { volume.surface(object) } else { volume.flow_within(object) }
            }
            Format::Alembic => {
                let surface = Surface::open(self.inputs.open(self.path)?, object)?;
                if surface.times().len() > 1 {
                    bail!(NOT_ONE_FRAME);
                }
                read_alembic(&surface, 0, placement, wanted)
            }
            Format::Usd => usd::guarded(|| {
                let geometry = usd::Geometry::open(self.path, object, self.inputs)?;
                if geometry.frames(DEFAULT_FPS)?.len() > 1 {
                    bail!(NOT_ONE_FRAME);
                }
                geometry.read(0, placement)
            }),
        }
    }

    fn blender_mesh(&self) -> Result<Sample> {
        let mesh = blender::parse_mesh(&self.unzipped(self.path)?)?;
        Sample::surface(mesh).transformed(self.domain()?.mesh_matrix(self.options.placement.scale))
    }

    /// The flow is in the grids beside the meshes. Only a resumable cache says which cells are wet.
    fn blender_flow(&self) -> Result<Sample> {
        let path = blender::grids_beside(self.path, self.number);
        if !self.inputs.is_there(&path) {
            return Ok(Sample::default());
        }
        let read = || {
            let bytes = self.unzipped(&path)?;
            let volume = Volume::open(&bytes, self.options.placement, || self.domain())?;
            if volume.has_liquid() {
                volume.flow_within(None)
            } else {
                volume.flow_at(self.blender_mesh()?.mesh.positions)
            }
        };
        read().with_context(|| path.display().to_string())
    }

    fn domain(&self) -> Result<Domain> {
        if let Some(corners) = self.options.domain {
            return Ok(Domain::between(corners));
        }
        let path = blender::config_beside(self.path, self.number);
        if !self.inputs.is_there(&path) {
            bail!(
                "Blender keeps the domain's place in {}, which is missing; copy the cache's config folder too, or give \
                 the domain's corners with --domain",
                path.display()
            );
        }
        self.unzipped(&path).and_then(|config| Domain::parse(&config)).with_context(|| path.display().to_string())
    }

    fn unzipped(&self, path: &Path) -> Result<Vec<u8>> {
        let mut bytes = self.inputs.read(path)?;
        if bytes.starts_with(b"\x1F\x8B") {
            let mut unzipped = Vec::new();
            let read = MultiGzDecoder::new(&bytes[..]).take(MAX_UNZIPPED_BYTES).read_to_end(&mut unzipped);
            read.map_err(|cause| {
                anyhow!("the gzip data is cut short or damaged ({cause}); copy or export the file again")
            })?;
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

pub fn read_alembic(surface: &Surface, sample: usize, placement: Placement, wanted: Wanted) -> Result<Sample> {
    let mesh = surface.read(sample, placement)?;
    let has_flow = wanted == Wanted::Flow && !mesh.positions.is_empty();
    let velocities = if has_flow { surface.velocities(sample, placement)? } else { None };
    Ok(Sample { mesh, is_particles: surface.is_particles(), velocities })
}

/// Tells a dry frame from a frame of particles, which has points and no place for faces.
fn parse_ply(bytes: &[u8], wanted: Wanted) -> Result<Sample> {
    let mesh = ply::parse_mesh(bytes)?;
    let is_particles = mesh.triangles.is_empty() && !ply::declares_faces(bytes)?;
    let velocities = if wanted == Wanted::Flow { ply::parse_velocities(bytes)? } else { None };
    Ok(Sample { mesh, is_particles, velocities })
}

/// Quicker than a matrix, for the formats whose frames are largest and already checked.
fn placed(mut sample: Sample, placement: Placement) -> Result<Sample> {
    if placement != Placement::default() {
        let vectors = sample.mesh.positions.iter_mut().chain(sample.velocities.iter_mut().flatten());
        vectors.for_each(|vector| *vector = placement.point(*vector));
        polygons::check_finite(&sample.mesh.positions).context("after scaling")?;
    }
    Ok(sample)
}
