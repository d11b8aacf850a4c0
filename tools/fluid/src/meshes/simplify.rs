//! Brings a frame's mesh within its triangles, by quadric edge collapses that weigh normals too.

use bakehouse_geometry::{Mesh, renumber_used_vertices};
use glam::Vec3;
use meshopt::{SimplifyOptions, VertexDataAdapter};

use crate::surface::Surface;

/// A normal that is off by a radian costs as much as a position that is off by this fraction of the flood's size.
const NORMAL_WEIGHT_FRACTION: f32 = 0.1;
/// Triangles are taken out even within the budget, while that moves the surface by less than this fraction of the
/// flood's size.
const MIN_TOLERANCE_FRACTION: f32 = 2e-4;

/// A surface of at most `max_triangles`, and fewer if those keep within `tolerance_m`. `size` is the flood's.
pub fn simplify(surface: Surface, max_triangles: usize, tolerance_m: f32, size: f32) -> Surface {
    let mut surface = compact(surface);
    if surface.mesh.triangles.is_empty() {
        return surface;
    }
    collapse_edges(&mut surface, 0, tolerance_m.max(size * MIN_TOLERANCE_FRACTION), size);
    if surface.mesh.triangles.len() > max_triangles {
        collapse_edges(&mut surface, max_triangles, size, size);
    }
    if surface.mesh.triangles.len() > max_triangles {
        cluster_vertices(&mut surface.mesh, max_triangles);
    }
    meshopt::optimize_vertex_cache_in_place(surface.mesh.triangles.as_flattened_mut(), surface.normals.len());
    compact(surface)
}

/// Stops at `target_triangles`, or before an error of `max_error_m`. Drops that are smaller than the error are left out.
fn collapse_edges(Surface { mesh, normals }: &mut Surface, target_triangles: usize, max_error_m: f32, size: f32) {
    // The library takes weights as fractions of the mesh's own longest side.
    let normal_weight = size * NORMAL_WEIGHT_FRACTION / mesh.bounds().size().max_element().max(f32::MIN_POSITIVE);
    let index_count = meshopt::simplify_with_update(
        mesh.triangles.as_flattened_mut(),
        bytemuck::cast_slice_mut(&mut mesh.positions),
        bytemuck::cast_slice_mut(normals),
        &[normal_weight; 3],
        size_of::<Vec3>(),
        None,
        target_triangles * 3,
        max_error_m,
        SimplifyOptions::ErrorAbsolute | SimplifyOptions::Prune,
        None,
    );
    mesh.triangles.truncate(index_count / 3);
    normals.iter_mut().for_each(|normal| *normal = normal.normalize_or(Vec3::Y));
}

/// Collapses keep the topology, so a tangle of tunnels can resist them. Clustering always reaches its target.
fn cluster_vertices(mesh: &mut Mesh, max_triangles: usize) {
    let vertices = VertexDataAdapter {
        reader: std::io::Cursor::new(bytemuck::cast_slice(&mesh.positions)),
        vertex_count: mesh.positions.len(),
        vertex_stride: size_of::<Vec3>(),
        position_offset: 0,
    };
    let indices = meshopt::simplify_sloppy(mesh.triangles.as_flattened(), &vertices, max_triangles * 3, f32::MAX, None);
    mesh.triangles = indices.as_chunks().0.to_vec();
}

/// Leaves out the vertices that no triangle uses.
fn compact(Surface { mesh: Mesh { positions, mut triangles }, normals }: Surface) -> Surface {
    let used = renumber_used_vertices(&mut triangles, positions.len());
    let [positions, normals] = [positions, normals].map(|values| used.iter().map(|&vertex| values[vertex]).collect());
    Surface { mesh: Mesh { positions, triangles }, normals }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cloud_of_drops_keeps_to_any_budget_and_loses_its_smallest_first() {
        let mut drops = Mesh::cuboid(Vec3::splat(-3.0), Vec3::splat(-1.0));
        for index in 0..200 {
            let corner = Vec3::new((index % 20) as f32, (index / 20) as f32, 0.0);
            drops.append(&Mesh::cuboid(corner, corner + 0.1));
        }
        for budget in [1, 12, 100, 1000] {
            let kept = simplify(Surface::smooth(drops.clone()), budget, 0.0, 25.0).mesh;
            assert!(kept.triangles.len() <= budget);
            assert!(budget < 12 || kept.bounds().min.x < -2.5, "{budget}");
        }
    }
}
