//! The edges and adjacency of a mesh in a building's normalised space, and the clean-up that they need.

use bakehouse_geometry::{Mesh, renumber_used_vertices, weld};
use foldhash::{HashMap, HashMapExt};

/// Positions are rounded to this many steps along the building's diagonal before they are compared.
const WELD_STEPS: f32 = 1e6;
/// A triangle whose doubled area is no more than this, in square diagonals, is degenerate.
const DEGENERATE_DOUBLE_AREA: f32 = 1e-10;

/// A triangle's directed edges, each from a vertex to the next.
pub fn triangle_edges(mesh: &Mesh, triangle: usize) -> [(u32, u32); 3] {
    let [a, b, c] = mesh.triangles[triangle];
    [(a, b), (b, c), (c, a)]
}

/// For each edge of each triangle, the triangle on its other side. At a border, that is the triangle itself.
pub fn find_neighbours(mesh: &Mesh) -> Vec<[u32; 3]> {
    let mut triangle_of_edge = HashMap::with_capacity(mesh.triangles.len() * 3);
    for triangle in 0..mesh.triangles.len() {
        triangle_of_edge.extend(triangle_edges(mesh, triangle).map(|edge| (edge, triangle as u32)));
    }
    let neighbours_of = |triangle: usize| {
        triangle_edges(mesh, triangle).map(|(a, b)| triangle_of_edge.get(&(b, a)).copied().unwrap_or(triangle as u32))
    };
    (0..mesh.triangles.len()).map(neighbours_of).collect()
}

/// For each vertex, the first one at its position.
pub fn weld_map(mesh: &Mesh) -> Vec<u32> {
    weld(&mesh.positions, |&position| (position * WELD_STEPS).round().as_ivec3())
}

/// Merges the vertices at each position, so that adjacent triangles share their edges.
pub fn weld_vertices(mesh: &Mesh) -> Mesh {
    let remap = weld_map(mesh);
    let triangles = mesh.triangles.iter().map(|corners| corners.map(|vertex| remap[vertex as usize]));
    compact_mesh(&Mesh { positions: mesh.positions.clone(), triangles: triangles.collect() })
}

/// Removes degenerate triangles and unused vertices.
pub fn compact_mesh(mesh: &Mesh) -> Mesh {
    let has_area = |&triangle: &usize| mesh.area_normal(triangle).length() > DEGENERATE_DOUBLE_AREA;
    let mut triangles: Vec<[u32; 3]> =
        (0..mesh.triangles.len()).filter(has_area).map(|triangle| mesh.triangles[triangle]).collect();
    let used = renumber_used_vertices(&mut triangles, mesh.positions.len());
    Mesh { positions: used.into_iter().map(|vertex| mesh.positions[vertex]).collect(), triangles }
}
