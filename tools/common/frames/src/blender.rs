//! Blender's own fluid cache: its folders, its meshes, and the domain that places them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bakehouse_files::Inputs;
use bakehouse_geometry::polygons::Polygons;
use bakehouse_geometry::{Mesh, Placement};
use glam::{DMat4, DVec3, IVec3, Mat4, Vec3};

use super::cursor::Cursor;
use super::format::file_name;

/// The solver's units of time in a second, at a Time Scale of 1.
pub const SOLVER_TIME_PER_SECOND: f64 = 2.5;

/// In a config, these come before the domain's corners: flags, resolution, cell size and time step.
const BYTES_BEFORE_CORNERS: usize = 24;
/// Between the corners and the matrix come three shifts, which only an adaptive gas domain has.
const BYTES_BEFORE_MATRIX: usize = 36;

/// The box in which the liquid was simulated.
pub struct Domain {
    /// From metres about the box's centre, along its sides, to the world.
    to_world: DMat4,
    size: DVec3,
}

impl Domain {
    /// An upright box between two corners in Blender's world.
    pub fn between([min, max]: [DVec3; 2]) -> Self {
        Self { to_world: DMat4::from_translation(min.midpoint(max)), size: max - min }
    }

    /// Parses an unzipped `config_####.uni`.
    pub fn parse(config: &[u8]) -> Result<Self> {
        let mut cursor = Cursor(config);
        cursor.take(BYTES_BEFORE_CORNERS)?;
        let min = Vec3::from(cursor.numbers(f32::from_le_bytes)?).as_dvec3();
        let max = Vec3::from(cursor.numbers(f32::from_le_bytes)?).as_dvec3();
        cursor.take(BYTES_BEFORE_MATRIX)?;
        let object = Mat4::from_cols_array(&cursor.numbers(f32::from_le_bytes)?).as_dmat4();
        let scale = DVec3::from([object.x_axis, object.y_axis, object.z_axis].map(|axis| axis.truncate().length()));
        let to_world = object * DMat4::from_translation(min.midpoint(max)) * DMat4::from_scale(scale.recip());
        let size = (max - min) * scale;
        if !(to_world.is_finite() && size.is_finite() && size.min_element() > 0.0) {
            bail!("the domain has no size; bake the simulation again, or give --domain");
        }
        Ok(Self { to_world, size })
    }

    /// From a mesh to the world. A mesh is stored about the centre, in units of the longest side.
    pub fn mesh_matrix(&self, scale: f64) -> DMat4 {
        self.matrix(scale) * DMat4::from_scale(DVec3::splat(self.size.max_element()))
    }

    /// From voxel indices to the world. A grid's values lie at the centres of its cells.
    pub fn voxel_matrix(&self, resolution: IVec3, scale: f64) -> DMat4 {
        let cell = self.size / resolution.as_dvec3();
        self.matrix(scale) * DMat4::from_translation((cell - self.size) / 2.0) * DMat4::from_scale(cell)
    }

    fn matrix(&self, scale: f64) -> DMat4 {
        Placement { z_up: true, scale }.matrix() * self.to_world
    }
}

/// The folder with the surface, if `folder` is the top of a cache. Meshes are finer than the grids.
pub fn frames_folder(folder: &Path, inputs: &Inputs) -> Result<Option<PathBuf>> {
    // The caller has listed `folder`, so the inner ones are noticed when they are added.
    for inner in ["mesh", "data"].map(|name| folder.join(name)) {
        if inner.is_dir() && inputs.list(&inner)?.iter().any(|entry| file_name(entry).starts_with("fluid_")) {
            return Ok(Some(inner));
        }
    }
    Ok(None)
}

/// Where the cache keeps the config of the frame in `file`.
pub fn config_beside(file: &Path, number: i64) -> PathBuf {
    top_folder(file).join("config").join(format!("config_{number:04}.uni"))
}

/// Where the cache keeps the grids of the frame in `file`.
pub fn grids_beside(file: &Path, number: i64) -> PathBuf {
    top_folder(file).join("data").join(format!("fluid_data_{number:04}.vdb"))
}

fn top_folder(file: &Path) -> PathBuf {
    let folder = file.parent().unwrap_or(file);
    folder.file_name().and(folder.parent()).map_or_else(|| folder.join(".."), Path::to_owned)
}

/// An unzipped `.bobj.gz`: positions, normals and triangles, each after its count.
pub fn parse_mesh(bytes: &[u8]) -> Result<Mesh> {
    let mut cursor = Cursor(bytes);
    let mut triples = |what: &'static str| -> Result<_> {
        let rows = cursor.count().and_then(|count| cursor.items(count, 12)).context(what)?;
        Ok(rows.as_chunks::<4>().0.as_chunks::<3>().0)
    };
    let positions = triples("positions")?;
    let _ = triples("normals")?;
    let triangles = triples("triangles")?;
    let mut polygons = Polygons::with_capacity(triangles.len());
    for corners in triangles {
        polygons.push(&corners.map(u32::from_le_bytes));
    }
    polygons.into_mesh(positions.iter().map(|position| position.map(f32::from_le_bytes).into()).collect())
}
