//! Thins out finely tessellated occluders, since a tile's time goes with the number of their planes.

use std::collections::BTreeMap;

use bakehouse_geometry::rays::Tracer;
use bakehouse_geometry::{Mesh, weld_exact};
use bakehouse_tome_query::format::SIMPLIFIED_TOLERANCES;
use glam::Vec3;
use meshopt::SimplifyOptions;

use super::TILE;
use super::input::TileTriangle;

/// A triangle with less area than this is fine.
const MAX_FINE_AREA: f64 = 4.0;
/// The fine triangles of each cube of this side are simplified on their own. That keeps the new ones short, and so quick to
/// search and to cut, and a cube that fails spoils no other.
const CUBE_SIDE: f64 = 24.0;
/// A cube with fewer fine triangles than this is left as it is.
const MIN_FINE_TRIANGLES: usize = 400;
/// The simplifier's own measure of error is a mean, so it aims for one of these shares of what is allowed. Before the next
/// is tried, the vertices that ended up too far from the result are locked with their neighbours.
const AIMED_ERROR_SHARES: [f32; 2] = [0.4, 0.2];

/// Occluders that lie within [`SIMPLIFIED_TOLERANCES`] of these. The edges of holes, and all that crosses the sides of the
/// tile, stay where they are.
pub fn simplify_occluders(triangles: impl Iterator<Item = TileTriangle>, tolerance: f64) -> Vec<TileTriangle> {
    let is_fine = |&TileTriangle { corners: corners @ [a, b, c], .. }: &TileTriangle| {
        let is_inside = corners.iter().all(|corner| (corner.cmpgt(TILE[0]) & corner.cmplt(TILE[1])).all());
        is_inside && (b - a).cross(c - a).length() / 2.0 < MAX_FINE_AREA
    };
    let (fine, mut result): (Vec<_>, Vec<_>) = triangles.partition(is_fine);
    let mut groups = BTreeMap::<_, Vec<TileTriangle>>::new();
    for triangle in fine {
        let cube = (triangle.corners[0] / CUBE_SIDE).as_ivec3().to_array();
        groups.entry((cube, triangle.gate, triangle.hiding_sides)).or_default().push(triangle);
    }
    for group in groups.into_values() {
        let max_error = (tolerance * SIMPLIFIED_TOLERANCES) as f32;
        result.extend(
            (group.len() >= MIN_FINE_TRIANGLES).then(|| simplify_group(&group, max_error)).flatten().unwrap_or(group),
        );
    }
    result
}

/// `None` if no result is near enough.
fn simplify_group(triangles: &[TileTriangle], max_error: f32) -> Option<Vec<TileTriangle>> {
    let corner = |index: u32| triangles[index as usize / 3].corners[index as usize % 3];
    let corners: Vec<Vec3> = (0..3 * triangles.len() as u32).map(|index| corner(index).as_vec3()).collect();
    let mut indices = weld_exact(&corners);
    let first_corners = bakehouse_geometry::renumber_used_vertices(indices.as_chunks_mut().0, corners.len());
    let mut mesh =
        Mesh { positions: first_corners.iter().map(|&index| corners[index]).collect(), triangles: Vec::new() };

    let mut is_locked = vec![false; mesh.positions.len()];
    for aimed_share in AIMED_ERROR_SHARES {
        let positions: &[[f32; 3]] = bytemuck::cast_slice(&mesh.positions);
        let options = SimplifyOptions::LockBorder | SimplifyOptions::ErrorAbsolute;
        let kept = meshopt::simplify_with_locks_decoder(
            &indices,
            positions,
            &is_locked,
            0,
            max_error * aimed_share,
            options,
            None,
        );
        mesh.triangles = kept.as_chunks().0.to_vec();

        let tracer = Tracer::new(&mesh);
        let is_far: Vec<bool> =
            mesh.positions.iter().map(|&position| tracer.closest(position, max_error).is_none()).collect();
        for vertices in
            indices.as_chunks::<3>().0.iter().filter(|vertices| vertices.iter().any(|&vertex| is_far[vertex as usize]))
        {
            vertices.iter().for_each(|&vertex| is_locked[vertex as usize] = true);
        }
        if !is_far.contains(&true) {
            let exact = |vertex: u32| corner(first_corners[vertex as usize] as u32);
            return Some(
                mesh.triangles
                    .iter()
                    .map(|vertices| TileTriangle { corners: vertices.map(exact), ..triangles[0] })
                    .collect(),
            );
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::*;

    #[test]
    fn a_flat_grid_loses_most_triangles_and_keeps_its_hole_and_its_spike() {
        let point = |x: u32, z: u32| DVec3::new(x.into(), if (x, z) == (20, 20) { 5.2 } else { 5.0 }, z.into());
        let squares = (1..61).flat_map(|x| (1..61).map(move |z| (x, z))).filter(|&square| square != (40, 40));
        let halves = |(x, z)| {
            [[point(x, z), point(x, z + 1), point(x + 1, z)], [point(x + 1, z), point(x, z + 1), point(x + 1, z + 1)]]
        };
        let triangles =
            squares.flat_map(halves).map(|corners| TileTriangle { corners, target: 0, gate: 0, hiding_sides: 1 });

        let simple = simplify_occluders(triangles, 0.01);
        let area: f64 =
            simple.iter().map(|&TileTriangle { corners: [a, b, c], .. }| (b - a).cross(c - a).y / 2.0).sum();
        assert!(simple.len() < 1500 && (area - 3599.0).abs() < 1e-9, "{} {area}", simple.len());
        assert!(simple.iter().any(|triangle| triangle.corners.contains(&point(20, 20))));
    }
}
