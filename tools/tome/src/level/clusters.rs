//! Cuts a large mesh into parts that are culled on their own.

use std::collections::BTreeMap;

use bakehouse_geometry::Mesh;

/// The triangles of each cluster, by the cube of side `size` that holds their centres. A small mesh is one cluster.
pub fn divide(mesh: &Mesh, size: f32) -> Vec<Vec<u32>> {
    let all = 0..mesh.triangles.len() as u32;
    if size.is_infinite() || mesh.bounds().size().max_element() <= size {
        return vec![all.collect()];
    }
    let mut clusters: BTreeMap<[i32; 3], Vec<u32>> = BTreeMap::new();
    for triangle in all {
        let [a, b, c] = mesh.corners(triangle as usize);
        clusters.entry(((a + b + c) / (3.0 * size)).floor().as_ivec3().into()).or_default().push(triangle);
    }
    clusters.into_values().collect()
}
