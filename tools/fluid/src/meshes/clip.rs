//! Cuts a surface along a contour. A smooth cut costs the simplifier far fewer triangles than one along edges.

use std::collections::BTreeMap;

use bakehouse_geometry::{Mesh, renumber_used_vertices};

use crate::surface::Surface;

/// A cut stays this fraction of its edge from either end, so that it leaves no triangle without area.
const MIN_CUT_FRACTION: f32 = 0.02;

/// The part of a surface where `field` is above zero, and `values` at its vertices. Both are given at the vertices.
pub fn keep_positive(surface: &Surface, field: &[f32], values: &[f32]) -> (Surface, Vec<f32>) {
    // Each new vertex is a fraction of the way along an edge, from its end that is kept.
    let mut cuts: Vec<(usize, usize, f32)> = Vec::new();
    let mut cut_by_edge = BTreeMap::new();
    let mut triangles = Vec::new();
    let is_kept = |vertex: u32| field[vertex as usize] > 0.0;
    for &corners in surface.mesh.triangles.iter().filter(|corners| corners.iter().any(|&corner| is_kept(corner))) {
        let mut polygon = [0; 4];
        let mut length = 0;
        for (from, to) in (0..3).map(|side| (corners[side], corners[(side + 1) % 3])) {
            if is_kept(from) {
                polygon[length] = from;
                length += 1;
            }
            if is_kept(from) != is_kept(to) {
                let [kept, lost] = if is_kept(from) { [from, to] } else { [to, from] }.map(|end| end as usize);
                polygon[length] = *cut_by_edge.entry([kept, lost]).or_insert_with(|| {
                    let fraction = field[kept] / (field[kept] - field[lost]);
                    cuts.push((kept, lost, fraction.clamp(MIN_CUT_FRACTION, 1.0 - MIN_CUT_FRACTION)));
                    (field.len() + cuts.len() - 1) as u32
                });
                length += 1;
            }
        }
        triangles.extend((2..length).map(|last| [polygon[0], polygon[last - 1], polygon[last]]));
    }

    let used = renumber_used_vertices(&mut triangles, field.len() + cuts.len());
    let blends =
        || used.iter().map(|&vertex| vertex.checked_sub(field.len()).map_or((vertex, vertex, 0.0), |cut| cuts[cut]));
    let Surface { mesh, normals } = surface;
    let positions =
        blends().map(|(from, to, fraction)| mesh.positions[from].lerp(mesh.positions[to], fraction)).collect();
    let normals =
        blends().map(|(from, to, fraction)| normals[from].lerp(normals[to], fraction).normalize_or(normals[from]));
    let values = blends().map(|(from, to, fraction)| values[from] + (values[to] - values[from]) * fraction).collect();
    (Surface { mesh: Mesh { positions, triangles }, normals: normals.collect() }, values)
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;

    #[test]
    fn a_box_is_cut_at_the_contour_and_its_triangles_share_the_new_vertices() {
        let cube = Surface::smooth(Mesh::cuboid(Vec3::ZERO, Vec3::ONE));
        let heights: Vec<f32> = cube.mesh.positions.iter().map(|position| position.y).collect();
        let field: Vec<f32> = heights.iter().map(|height| height - 0.75).collect();
        let (lid, values) = keep_positive(&cube, &field, &heights);
        let area: f32 =
            (0..lid.mesh.triangles.len()).map(|triangle| lid.mesh.area_normal(triangle).length() / 2.0).sum();
        assert_eq!((area, lid.mesh.positions.len()), (2.0, 12));
        assert!(lid.mesh.positions.iter().zip(values).all(|(position, value)| position.y == value));
    }
}
