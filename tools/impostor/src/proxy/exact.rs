//! A source's own surface, for one that is simple enough to be its own proxy.

use bakehouse_geometry::Mesh;
use bakehouse_model::AlphaMode;

use super::decimate::decimate;
use crate::source::Source;
use crate::topology::weld_vertices;

/// Faces are merged if that moves the surface less than this, in diagonals. It is the rounding of 32-bit quadrics.
const MAX_MERGE_ERROR: f32 = 4e-4;
/// A source of over this multiple of the count is not tried, which saves time.
const MAX_MERGE_RATIO: usize = 16;

/// Its triangles, with a back face added for each double-sided one. `None` if any material is not opaque, or if it has
/// over `max_triangles` even when its flat faces are merged.
pub fn exact_surface(source: &Source, max_triangles: usize) -> Option<Mesh> {
    let scene = &source.scene;
    let count = scene.mesh.triangles.len();
    if count > max_triangles * MAX_MERGE_RATIO || scene.materials().any(|other| other.alpha_mode != AlphaMode::Opaque) {
        return None;
    }
    let faces = |double_sided: bool| {
        let chosen = (0..count).filter(|&triangle| scene.material(triangle as u32).double_sided == double_sided);
        let triangles = chosen.map(|triangle| scene.mesh.triangles[triangle]).collect();
        let mesh = Mesh { positions: scene.mesh.positions.clone(), triangles };
        if count > max_triangles && !mesh.triangles.is_empty() { merge_flat_faces(&mesh) } else { mesh }
    };
    let mut mesh = faces(false);
    let mut sheets = faces(true);
    if mesh.triangles.len() + sheets.triangles.len() > max_triangles {
        return None;
    }
    mesh.append(&sheets);
    sheets.triangles.iter_mut().for_each(|corners| corners.swap(1, 2));
    mesh.append(&sheets);
    Some(mesh)
}

fn merge_flat_faces(mesh: &Mesh) -> Mesh {
    let Mesh { positions, triangles } = weld_vertices(mesh);
    Mesh { triangles: decimate(&positions, triangles, 0, MAX_MERGE_ERROR), positions }
}
