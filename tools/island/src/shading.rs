//! Normals that are soft above and hard below, and the vertices that they need.

use bakehouse_geometry::{Mesh, smoothstep};
use glam::{FloatExt, Vec3};

use crate::mesh::Field;

/// On the turf, only edges sharper than this are hard, such as a crack's lip.
const TURF_CREASE_DEGREES: f32 = 75.0;

/// A mesh with a vertex for each side of a hard edge.
pub struct Shaded {
    pub mesh: Mesh,
    pub normals: Vec<Vec3>,
    /// For each vertex, the mean of the centroids of the triangles that share it. Paint is looked up toward there, so
    /// that it changes where the normal does.
    pub insides: Vec<Vec3>,
}

/// A corner's normal is the mean of those of the triangles at its vertex that lie within the crease angle of its own.
pub fn shade(closed: &Mesh, field: &Field, crease_degrees: f32) -> Shaded {
    let mut corners: Vec<(u32, usize)> = closed.triangles.as_flattened().iter().copied().zip(0..).collect();
    corners.sort_unstable();
    let face_normals: Vec<Vec3> = (0..closed.triangles.len()).map(|triangle| closed.area_normal(triangle)).collect();

    let mut shaded = Shaded {
        mesh: Mesh { positions: Vec::new(), triangles: closed.triangles.clone() },
        normals: Vec::new(),
        insides: Vec::new(),
    };
    for fan in corners.chunk_by(|a, b| a.0 == b.0) {
        let position = closed.positions[fan[0].0 as usize];
        let softness = smoothstep(-field.turf_m, -field.turf_m / 2.0, position.y);
        let min_cosine =
            libm::cosf(crease_degrees.lerp(TURF_CREASE_DEGREES.max(crease_degrees), softness).to_radians());
        let first = shaded.normals.len();
        for &(_, corner) in fan {
            let own = face_normals[corner / 3].normalize_or(Vec3::Y);
            let is_smooth = |triangle: &usize| {
                *triangle == corner / 3 || face_normals[*triangle].normalize_or_zero().dot(own) >= min_cosine
            };
            let smooth = fan.iter().map(|(_, corner)| corner / 3).filter(is_smooth);
            let normal = smooth.clone().map(|triangle| face_normals[triangle]).sum::<Vec3>().normalize_or(own);
            let vertex =
                (first..shaded.normals.len()).find(|&vertex| shaded.normals[vertex] == normal).unwrap_or_else(|| {
                    shaded.insides.push(
                        smooth.clone().map(|triangle| closed.centroid(triangle)).sum::<Vec3>() / smooth.count() as f32,
                    );
                    shaded.mesh.positions.push(position);
                    shaded.normals.push(normal);
                    shaded.normals.len() - 1
                });
            shaded.mesh.triangles.as_flattened_mut()[corner] = vertex as u32;
        }
    }
    shaded
}
