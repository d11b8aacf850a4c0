//! Quick simplification by meshoptimizer, which weighs no visibility.

use glam::Vec3;
use meshopt::{SimplifyOptions, VertexDataAdapter};

/// Removes triangles down to `target_triangles`, as far as that moves the surface by no more than `max_error`.
pub fn decimate(
    positions: &[Vec3],
    triangles: Vec<[u32; 3]>,
    target_triangles: usize,
    max_error: f32,
) -> Vec<[u32; 3]> {
    let Ok(vertices) = VertexDataAdapter::new(bytemuck::cast_slice(positions), size_of::<Vec3>(), 0) else {
        return triangles;
    };
    let options = SimplifyOptions::ErrorAbsolute;
    let indices =
        meshopt::simplify(triangles.as_flattened(), &vertices, target_triangles * 3, max_error, options, None);
    indices.as_chunks().0.to_vec()
}
