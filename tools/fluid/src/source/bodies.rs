//! Splits a frame into its separate bodies of water, leaving out spray and bubbles.

use bakehouse_geometry::{Bounds, Mesh, UnionFind, weld_exact};
use glam::Vec3;

/// In one frame. Each costs a heightfield, and a usual grid has columns for fewer.
const MAX_BODIES: usize = 32;
/// A surface is closed if the sum of its area normals is shorter than this fraction of its area.
const CLOSED_TOLERANCE: f32 = 1e-3;

/// One connected surface.
pub struct Body {
    pub mesh: Mesh,
    pub bounds: Bounds,
    /// In square metres.
    pub area: f32,
}

/// The measurements of one connected component, which decide whether it is extracted as a body.
#[derive(Clone, Copy)]
struct Component {
    /// Its lowest vertex.
    root: u32,
    bounds: Bounds,
    area: f32,
    /// Nearly zero for a closed surface.
    summed_normals: Vec3,
    /// Six times the enclosed volume; its sign tells the winding.
    signed_volume: f32,
}

impl Component {
    fn new(root: u32) -> Self {
        Self { root, bounds: Bounds::EMPTY, area: 0.0, summed_normals: Vec3::ZERO, signed_volume: 0.0 }
    }

    fn is_closed(&self) -> bool {
        self.summed_normals.length() < CLOSED_TOLERANCE * self.area
    }

    /// A bubble lies inside the water's bounds, and is wound the other way.
    fn is_bubble_in(&self, water: &Self) -> bool {
        let is_inside = water.bounds.union(self.bounds) == water.bounds;
        is_inside && self.is_closed() && water.is_closed() && self.signed_volume * water.signed_volume < 0.0
    }
}

/// The bodies, largest first. The largest is never spray, so that water shows from its first frame.
pub fn find_bodies(surface: &Mesh, spray_size: f32) -> Vec<Body> {
    let roots = label_components(surface);
    let mut components = measure_components(surface, &roots);
    components.retain(|component| component.area > 0.0);
    components.sort_by(|a, b| b.area.total_cmp(&a.area));
    let Some((largest, others)) = components.split_first() else { return Vec::new() };

    let is_kept = |other: &&Component| other.bounds.size().length() >= spray_size && !other.is_bubble_in(largest);
    let to_body = |&Component { root, bounds, area, .. }: &Component| Body {
        mesh: extract_component(surface, &roots, root),
        bounds,
        area,
    };
    [largest].into_iter().chain(others.iter().filter(is_kept)).take(MAX_BODIES).map(to_body).collect()
}

/// The box around all of some bodies.
pub fn combined_bounds(bodies: &[Body]) -> Bounds {
    bodies.iter().fold(Bounds::EMPTY, |all, body| all.union(body.bounds))
}

/// For each vertex, the root of its connected component.
fn label_components(surface: &Mesh) -> Vec<u32> {
    let mut components = UnionFind::new(surface.positions.len());
    // Exporters split vertices at hard edges and UV seams, which must not split the water.
    for (vertex, first) in (0..).zip(weld_exact(&surface.positions)) {
        components.join(vertex, first);
    }
    for &[a, b, c] in &surface.triangles {
        components.join(a, b);
        components.join(a, c);
    }
    components.into_roots()
}

fn measure_components(surface: &Mesh, roots: &[u32]) -> Vec<Component> {
    let mut components = Vec::new();
    let mut index_by_root = vec![u32::MAX; roots.len()];
    for (triangle, &[corner, ..]) in surface.triangles.iter().enumerate() {
        let root = roots[corner as usize];
        let index = &mut index_by_root[root as usize];
        if *index == u32::MAX {
            *index = components.len() as u32;
            components.push(Component::new(root));
        }
        let component = &mut components[*index as usize];
        let normal = surface.area_normal(triangle);
        component.area += normal.length() * 0.5;
        component.summed_normals += normal;
        component.signed_volume += normal.dot(surface.positions[corner as usize] - surface.positions[root as usize]);
    }

    for (&position, &root) in surface.positions.iter().zip(roots) {
        if let Some(component) = components.get_mut(index_by_root[root as usize] as usize) {
            component.bounds = component.bounds.union(Bounds { min: position, max: position });
        }
    }
    components
}

fn extract_component(surface: &Mesh, roots: &[u32], root: u32) -> Mesh {
    let mut mesh = Mesh::default();
    let mut remap = vec![0; roots.len()];
    for vertex in (0..roots.len()).filter(|&vertex| roots[vertex] == root) {
        remap[vertex] = mesh.positions.len() as u32;
        mesh.positions.push(surface.positions[vertex]);
    }
    let triangles = surface.triangles.iter().filter(|triangle| roots[triangle[0] as usize] == root);
    mesh.triangles.extend(triangles.map(|triangle| triangle.map(|corner| remap[corner as usize])));
    mesh
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A tetrahedron whose faces share no vertices. A negative size turns it inside out.
    fn unwelded_tetrahedron(corner: Vec3, size: f32) -> Mesh {
        let corners = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z].map(|offset| corner + offset * size);
        let positions = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3].map(|index: usize| corners[index]).to_vec();
        Mesh { positions, triangles: vec![[0, 1, 2], [3, 4, 5], [6, 7, 8], [9, 10, 11]] }
    }

    #[test]
    fn a_second_pool_stays_while_spray_and_bubbles_go() {
        let mut surface = unwelded_tetrahedron(Vec3::Y * 20.0, 0.1);
        surface.append(&unwelded_tetrahedron(Vec3::X * 20.0, 3.0));
        surface.append(&unwelded_tetrahedron(Vec3::ZERO, 10.0));
        surface.append(&unwelded_tetrahedron(Vec3::splat(3.0), -2.0));
        let bodies = find_bodies(&surface, 1.0);
        let found: Vec<_> = bodies.iter().map(|body| (body.bounds.size().x, body.mesh.triangles.len())).collect();
        assert_eq!(found, [(10.0, 4), (3.0, 4)]);
    }

    #[test]
    fn a_lone_droplet_is_a_body_and_a_mesh_without_area_has_none() {
        assert_eq!(find_bodies(&unwelded_tetrahedron(Vec3::ZERO, 0.1), 1.0).len(), 1);
        assert!(find_bodies(&Mesh::default(), 1.0).is_empty());
        assert!(find_bodies(&unwelded_tetrahedron(Vec3::ONE, 0.0), 1.0).is_empty());
    }
}
