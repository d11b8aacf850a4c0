//! Cuts a large mesh into parts that are culled on their own.

use std::collections::BTreeMap;

use bakehouse_geometry::Mesh;

/// The triangles of each cluster, by the cube of side `size_m` that holds their centroids. A small mesh is one cluster.
pub fn split_into_clusters(mesh: &Mesh, size_m: f32) -> Vec<Vec<u32>> {
    let all = 0..mesh.triangles.len() as u32;
    if size_m.is_infinite() || mesh.bounds().size().max_element() <= size_m {
        return vec![all.collect()];
    }
    let mut clusters: BTreeMap<[i32; 3], Vec<u32>> = BTreeMap::new();
    for triangle in all {
        let [a, b, c] = mesh.corners(triangle as usize);
        let cube = ((a + b + c) / (3.0 * size_m)).floor().as_ivec3();
        clusters.entry(cube.into()).or_default().push(triangle);
    }
    clusters.into_values().collect()
}
