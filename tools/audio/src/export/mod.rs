//! The files that an engine loads.

mod glb;
mod grid;
mod obj;
mod table;

use std::collections::BTreeMap;

use bakehouse_paint::{SurfaceIndex, Surfaces};
use foldhash::HashMap;
use glam::DVec3;

pub use self::glb::GlbStyle;
pub use self::grid::{GridSettings, IdGrid};
pub use self::table::surface_table;
use crate::Collision;

/// The exported triangles, as a mesh for each surface in each tile.
pub struct SurfaceMeshes<'a> {
    surfaces: &'a Surfaces,
    origin: DVec3,
    tolerance_m: f64,
    tile_m: Option<f64>,
    meshes: Vec<SurfaceMesh>,
}

struct SurfaceMesh {
    surface: SurfaceIndex,
    tile: Option<[i16; 2]>,
    points: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
}

impl<'a> SurfaceMeshes<'a> {
    /// Splits a bake by tile and surface, and raises it by `--lift`.
    pub fn new(Collision { mesh, ground, paint, settings, .. }: &'a Collision) -> Self {
        let mut groups = BTreeMap::<_, Vec<[u32; 3]>>::new();
        for triangle in mesh.exported_triangles() {
            groups.entry((triangle.tag.tile, triangle.tag.surface)).or_default().push(triangle.corners);
        }

        let mut meshes = Vec::new();
        for ((tile, surface), mut triangles) in groups {
            let mut local_indices = HashMap::default();
            let mut points = Vec::new();
            for corner in triangles.as_flattened_mut() {
                *corner = *local_indices.entry(*corner).or_insert_with(|| {
                    points.push(mesh.tagged.points[*corner as usize] + DVec3::Y * settings.lift_m);
                    points.len() as u32 - 1
                });
            }
            meshes.push(SurfaceMesh { surface, tile: settings.tile_m.map(|_| tile), points, triangles });
        }
        Self {
            surfaces: &paint.surfaces,
            origin: ground.origin,
            tolerance_m: mesh.tolerances.max_m(),
            tile_m: settings.tile_m,
            meshes,
        }
    }

    /// Godot's importer acts on a name that ends in `_col` and the like, or has `$col` in it. The suffix `_audio` and
    /// the replacing of `$` keep a surface's name from doing either.
    fn mesh_name(&self, mesh: &SurfaceMesh) -> String {
        let tile = mesh.tile.map(|[x, z]| format!("_x{x}_z{z}")).unwrap_or_default();
        format!("{}_audio{tile}", self.surfaces.get(mesh.surface).name.replace('$', "_"))
    }
}
