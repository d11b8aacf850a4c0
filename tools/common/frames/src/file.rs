//! Reads the file of one frame, in any format, into metres with +Y up.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use bakehouse_files::{Inputs, text};
use bakehouse_geometry::{Placement, polygons};
use bakehouse_model::{obj, ply};
use flate2::bufread::MultiGzDecoder;

use super::alembic::AlembicGeometry;
use super::blender::{self, Domain};
use super::format::Format;
use super::sample::Sample;
use super::vdb::Volume;
use super::{CacheOptions, bgeo, usd, vtk};

/// Just under 2 GiB, since one byte more would double the buffer.
const MAX_UNZIPPED_BYTES: u64 = (1 << 31) - 1;
const GZIP_SIGNATURE: &[u8] = b"\x1F\x8B";
const NOT_ONE_FRAME: &str = "this file holds an animation, not one frame of a sequence; name it alone";

/// What a frame is read for. Velocities cost time, and a fault in them should not stop a bake of the surface.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Surface,
    Velocities,
}

/// One frame's file, already open. Errors do not name it.
pub struct FrameFile<'a> {
    pub file: File,
    pub path: &'a Path,
    pub number: i64,
    pub options: &'a CacheOptions,
    pub inputs: &'a Inputs,
}

impl FrameFile<'_> {
    pub fn read(self, format: Format, content: Content) -> Result<Sample> {
        let placement = self.options.placement;
        let object = self.options.object.as_deref();
        let bytes = || read_unzipped(&self.file);
        match format {
            Format::Ply => apply_placement(parse_ply(&bytes()?, content)?, placement),
            Format::Obj => apply_placement(Sample::surface(obj::parse_mesh(&bytes()?, object)?), placement),
            Format::Vtk => vtk::parse(&bytes()?)?.transformed(placement.matrix()),
            Format::Bgeo => bgeo::parse(&bytes()?)?.transformed(placement.matrix()),
            Format::BlenderMesh if content == Content::Surface => self.read_blender_mesh(),
            Format::BlenderMesh => self.read_blender_velocities(),
            Format::Vdb => {
                let bytes = bytes()?;
                let volume = Volume::open(&bytes, placement, || self.read_domain())?;
                if self.options.domain.is_some() && !volume.is_from_blender() {
                    bail!("Blender did not write this file, so its own transform places it; leave out --domain");
                }
                if content == Content::Surface {
                    volume.extract_surface(object)
                } else {
                    volume.sample_liquid_velocities(object)
                }
            }
            Format::Alembic => {
                let geometry = AlembicGeometry::open(self.file, object)?;
                if geometry.times().len() > 1 {
                    bail!(NOT_ONE_FRAME);
                }
                read_alembic(&geometry, 0, placement, content)
            }
            Format::Usd => bakehouse_files::catch_panics(|| {
                let geometry = usd::UsdGeometry::open(&self.file, self.path, object, self.inputs)?;
                if geometry.frames(None)?.len() > 1 {
                    bail!(NOT_ONE_FRAME);
                }
                geometry.read(0, placement)
            }),
        }
    }

    fn read_blender_mesh(&self) -> Result<Sample> {
        let mesh = blender::parse_mesh(&read_unzipped(&self.file)?)?;
        Sample::surface(mesh).transformed(self.read_domain()?.mesh_matrix(self.options.placement.scale))
    }

    /// The flow is in the grids beside the meshes. Only a resumable cache says which cells are wet.
    fn read_blender_velocities(&self) -> Result<Sample> {
        let path = blender::grids_beside(self.path, self.number);
        if !self.inputs.is_there(&path) {
            return Ok(Sample::default());
        }
        let file = self.inputs.open(&path)?;
        let read = || {
            let bytes = read_unzipped(&file)?;
            let volume = Volume::open(&bytes, self.options.placement, || self.read_domain())?;
            if volume.has_liquid() {
                volume.sample_liquid_velocities(None)
            } else {
                volume.sample_velocities_at(self.read_blender_mesh()?.mesh.positions)
            }
        };
        read().with_context(|| path.display().to_string())
    }

    fn read_domain(&self) -> Result<Domain> {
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
        read_unzipped(&self.inputs.open(&path)?)
            .and_then(|config| Domain::parse(&config))
            .with_context(|| path.display().to_string())
    }
}

/// A whole file, decompressed if it is gzip.
fn read_unzipped(mut file: &File) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).context("cannot be read")?;
    if bytes.starts_with(GZIP_SIGNATURE) {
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

pub fn read_alembic(
    geometry: &AlembicGeometry,
    sample: usize,
    placement: Placement,
    content: Content,
) -> Result<Sample> {
    let mesh = geometry.read(sample, placement)?;
    let has_flow = content == Content::Velocities && !mesh.positions.is_empty();
    let velocities = if has_flow { geometry.velocities(sample, placement)? } else { None };
    Ok(Sample { mesh, is_particles: geometry.is_particles(), velocities })
}

/// Tells a dry frame from a frame of particles, which has points and no face element.
fn parse_ply(bytes: &[u8], content: Content) -> Result<Sample> {
    let mesh = ply::parse_mesh(bytes)?;
    let is_particles = mesh.triangles.is_empty() && !ply::declares_faces(bytes)?;
    let velocities = if content == Content::Velocities { ply::parse_velocities(bytes)? } else { None };
    Ok(Sample { mesh, is_particles, velocities })
}

/// Converts axes and units without a matrix, which is quicker, for the formats whose frames are largest and already
/// checked.
fn apply_placement(mut sample: Sample, placement: Placement) -> Result<Sample> {
    if placement != Placement::default() {
        let vectors = sample.mesh.positions.iter_mut().chain(sample.velocities.iter_mut().flatten());
        for vector in vectors {
            *vector = placement.point(*vector);
        }
        polygons::check_finite(&sample.mesh.positions).context("after scaling")?;
    }
    Ok(sample)
}
