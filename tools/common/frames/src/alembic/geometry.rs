//! One polygon mesh, subdivision cage or set of particles of an Alembic file, sample by sample.

use std::fs::File;

use anyhow::{Context, Result, bail};
use bakehouse_geometry::polygons::{self, Polygons};
use bakehouse_geometry::{Mesh, Placement};
use glam::{DMat4, Vec3};

use super::archive::Archive;
use super::objects::{self, Objects};
use super::property::{Compound, Property};
use super::transform::TransformStack;

/// Repeated samples take no room, so the file's size does not bound their number.
const MAX_SAMPLES: usize = 1 << 20;
const MESHES: &[&str] = &["PolyMesh", "SubD"];
const MESHES_AND_PARTICLES: &[&str] = &["PolyMesh", "SubD", "Points"];

/// An open mesh. It holds no geometry, and threads may read samples at once.
pub struct AlembicGeometry {
    archive: Archive,
    path: String,
    transforms: TransformStack,
    positions: Property,
    velocities: Option<Property>,
    /// `None` for particles.
    faces: Option<Faces>,
    times: Vec<f64>,
}

struct Faces {
    corner_counts: Property,
    corners: Property,
    holes: Option<Property>,
}

impl AlembicGeometry {
    /// Opens the file's only mesh, or the one that `object` names. Particles are considered only if no mesh fits.
    pub fn open(file: File, object: Option<&str>) -> Result<Self> {
        let archive = Archive::open(file)?;
        let objects = Objects::read(&archive)?;
        let kinds = if objects.has_match(MESHES, object) { MESHES } else { MESHES_AND_PARTICLES };
        let lineage = objects.choose(kinds, object)?;
        Self::from_lineage(archive, &lineage).with_context(|| objects::path(&lineage))
    }

    fn from_lineage(archive: Archive, lineage: &[&objects::Object]) -> Result<Self> {
        let object = lineage.first().context("the mesh has no name; export the file again")?;
        let schema = Compound::of_object(&archive, object.link)?.compound(".geom")?;
        let is_particles = object.kind() == Some("Points");
        let owner = if is_particles { "the particles have" } else { "the mesh has" };
        let required = |name: &str, what: &str| {
            schema
                .property(name)?
                .with_context(|| format!("{owner} no {what}; export the file again with its geometry"))
        };
        let faces = || -> Result<Faces> {
            let corner_counts = required(".faceCounts", "faces")?;
            let corners = required(".faceIndices", "faces")?;
            Ok(Faces { corner_counts, corners, holes: schema.property(".holes")? })
        };
        let mut geometry = Self {
            path: objects::path(lineage),
            transforms: TransformStack::read(&archive, lineage)?,
            positions: required("P", "positions")?,
            velocities: schema.property(".velocities")?,
            faces: (!is_particles).then(faces).transpose()?,
            times: Vec::new(),
            archive,
        };
        geometry.times = sample_times(geometry.timing_property())?;
        geometry.check_visible()?;
        Ok(geometry)
    }

    /// The property whose samples are the frames: the positions, or for a rigid mesh whatever moves it.
    fn timing_property(&self) -> &Property {
        let most_sampled = self.transforms.properties().max_by_key(|property| property.samples());
        most_sampled.filter(|moving| moving.samples() > 1 && self.positions.samples() == 1).unwrap_or(&self.positions)
    }

    fn check_visible(&self) -> Result<()> {
        let hidden = |&seconds: &f64| matches!(self.transforms.is_visible(&self.archive, seconds), Ok(false));
        if self.times.len() > 1 && self.times.iter().all(hidden) {
            bail!("the mesh is hidden in every frame; make it visible and export it again");
        }
        Ok(())
    }

    /// The frames a second of the scene that was exported, if the file states them.
    pub fn frame_rate(&self) -> Option<f64> {
        self.archive.frame_rate()
    }

    /// How many times a second the sampling repeats, which for most exports is once a frame.
    pub fn cycle_rate(&self) -> Option<f64> {
        self.timing_property().sampling().cycle.filter(|&cycle| cycle > 0.0 && self.times.len() > 1).map(f64::recip)
    }

    /// Whether [`Self::times`] are seconds. A writer that is told no times just counts the samples.
    pub fn states_times(&self) -> bool {
        self.frame_rate().is_some() || !self.timing_property().sampling().is_default()
    }

    /// Each sample's time, rising. There is at least one.
    pub fn times(&self) -> &[f64] {
        &self.times
    }

    /// The mesh in world space at `times()[sample]`; empty while it is hidden.
    pub fn read(&self, sample: usize, placement: Placement) -> Result<Mesh> {
        self.read_at(self.times[sample], placement).with_context(|| self.path.clone())
    }

    /// Whether the meshes that are read are particles: positions without triangles.
    pub fn is_particles(&self) -> bool {
        self.faces.is_none()
    }

    /// The velocity of each position at `times()[sample]`, along the world's axes, if the file states them.
    pub fn velocities(&self, sample: usize, placement: Placement) -> Result<Option<Vec<Vec3>>> {
        let Some(property) = &self.velocities else { return Ok(None) };
        let seconds = self.times[sample];
        let matrix = placement.matrix() * self.transforms.matrix(&self.archive, seconds)?;
        let stored = property.vectors(&self.archive, property.locate(seconds).0).with_context(|| self.path.clone())?;
        Ok(Some(stored.iter().map(|velocity| matrix.transform_vector3(velocity.as_dvec3()).as_vec3()).collect()))
    }

    fn read_at(&self, seconds: f64, placement: Placement) -> Result<Mesh> {
        if !self.transforms.is_visible(&self.archive, seconds)? {
            return Ok(Mesh::default());
        }
        let positions = self.positions.vectors(&self.archive, self.positions.locate(seconds).0)?;
        if positions.is_empty() {
            return Ok(Mesh::default());
        }
        let mut mesh = self.read_polygons(seconds)?.into_mesh(positions)?;
        let matrix = placement.matrix() * self.transforms.matrix(&self.archive, seconds)?;
        if matrix != DMat4::IDENTITY {
            for position in &mut mesh.positions {
                *position = matrix.transform_point3(position.as_dvec3()).as_vec3();
            }
            polygons::check_finite(&mesh.positions).context("after its transforms")?;
        }
        if matrix.determinant() < 0.0 {
            for triangle in &mut mesh.triangles {
                triangle.swap(1, 2);
            }
        }
        Ok(mesh)
    }

    fn read_polygons(&self, seconds: f64) -> Result<Polygons> {
        let Some(faces) = &self.faces else { return Ok(Polygons::default()) };
        let read = |property: &Property| property.indices(&self.archive, property.locate(seconds).0);
        let counts = read(&faces.corner_counts)?;
        let mut corners = read(&faces.corners)?;
        let mut holes = faces.holes.as_ref().map(read).transpose()?.unwrap_or_default();
        // Alembic's faces run clockwise.
        Polygons::from_face_counts(&counts, &mut corners, &mut holes, true)
    }
}

fn sample_times(timing_property: &Property) -> Result<Vec<f64>> {
    let count = timing_property.samples();
    if count > MAX_SAMPLES {
        bail!("there are {count} samples, and at most {MAX_SAMPLES} are read; export a shorter range");
    }
    let times: Vec<f64> = (0..count).map(|sample| timing_property.sampling().seconds(sample)).collect();
    let out_of_order = |&sample: &usize| !times[sample].is_finite() || sample > 0 && times[sample] <= times[sample - 1];
    if let Some(sample) = (0..count).find(out_of_order) {
        bail!("sample {sample} (counting from 0) has no time later than the one before; export the file again");
    }
    Ok(times)
}
