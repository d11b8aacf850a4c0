//! Splits a frame into its separate bodies of water, leaving out spray and bubbles.

use bakehouse_geometry::{Bounds, Mesh, UnionFind, weld_exact};
use glam::Vec3;

/// More than a grid could give columns to.
const MOST_BODIES: usize = 32;

/// One connected surface.
pub struct Body {
    pub mesh: Mesh,
    pub bounds: Bounds,
    /// In square metres.
    pub area: f32,
}

#[derive(Clone, Copy)]
struct Tally {
    root: u32,
    bounds: Bounds,
    area: f32,
    /// Nearly zero for a closed surface.
    summed_normals: Vec3,
    /// Six times the enclosed volume; its sign tells the winding.
    volume: f32,
}

impl Tally {
    fn is_closed(&self) -> bool {
        self.summed_normals.length() < 1e-3 * self.area
    }

    fn is_bubble_in(&self, water: &Self) -> bool {
        let inside = water.bounds.union(self.bounds) == water.bounds;
        inside && self.is_closed() && water.is_closed() && self.volume * water.volume < 0.0
    }
}

/// The bodies, largest first. The largest is never spray, so that water shows from the frame it is born in.
pub fn find(surface: &Mesh, spray_size: f32) -> Vec<Body> {
    let roots = connect(surface);
    let mut tallies = tally(surface, &roots);
    tallies.retain(|tally| tally.area > 0.0);
    tallies.sort_by(|a, b| b.area.total_cmp(&a.area));
    let Some(&largest) = tallies.first() else { return Vec::new() };
    let others = tallies[1..].iter().filter(|it| it.bounds.size().length() >= spray_size && !it.is_bubble_in(&largest));
    let body =
        |tally: &Tally| Body { mesh: extract(surface, &roots, tally.root), bounds: tally.bounds, area: tally.area };
    [&largest].into_iter().chain(others).take(MOST_BODIES).map(body).collect()
}

/// For each vertex, one vertex that stands for its body.
fn connect(surface: &Mesh) -> Vec<u32> {
    let mut bodies = UnionFind::new(surface.positions.len());
    // Exporters split vertices at hard edges and UV seams, which must not split the water.
    for (vertex, first) in (0..).zip(weld_exact(&surface.positions)) {
        bodies.join(vertex, first);
    }
    for &[a, b, c] in &surface.triangles {
        bodies.join(a, b);
        bodies.join(a, c);
    }
    bodies.into_roots()
}

fn tally(surface: &Mesh, roots: &[u32]) -> Vec<Tally> {
    let (mut tallies, mut places) = (Vec::new(), vec![u32::MAX; roots.len()]);
    for (index, triangle) in surface.triangles.iter().enumerate() {
        let root = roots[triangle[0] as usize];
        if places[root as usize] == u32::MAX {
            places[root as usize] = tallies.len() as u32;
            tallies.push(Tally { root, bounds: Bounds::EMPTY, area: 0.0, summed_normals: Vec3::ZERO, volume: 0.0 });
        }
        let (tally, normal) = (&mut tallies[places[root as usize] as usize], surface.area_normal(index));
        tally.area += normal.length() * 0.5;
        tally.summed_normals += normal;
        tally.volume += normal.dot(surface.positions[triangle[0] as usize] - surface.positions[root as usize]);
    }
    for (&position, &root) in surface.positions.iter().zip(roots) {
        if let Some(tally) = tallies.get_mut(places[root as usize] as usize) {
            tally.bounds = tally.bounds.union(Bounds { min: position, max: position });
        }
    }
    tallies
}

fn extract(surface: &Mesh, roots: &[u32], root: u32) -> Mesh {
    let (mut mesh, mut renumbered) = (Mesh::default(), vec![0; roots.len()]);
    for vertex in (0..roots.len()).filter(|&vertex| roots[vertex] == root) {
        renumbered[vertex] = mesh.positions.len() as u32;
        mesh.positions.push(surface.positions[vertex]);
    }
    let own = surface.triangles.iter().filter(|triangle| roots[triangle[0] as usize] == root);
    mesh.triangles.extend(own.map(|triangle| triangle.map(|corner| renumbered[corner as usize])));
    mesh
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A tetrahedron whose faces share no vertices. A negative size turns it inside out.
    fn loose_tetrahedron(corner: Vec3, size: f32) -> Mesh {
        let corners = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z].map(|offset| corner + offset * size);
        let positions = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3].map(|index: usize| corners[index]).to_vec();
        Mesh { positions, triangles: vec![[0, 1, 2], [3, 4, 5], [6, 7, 8], [9, 10, 11]] }
    }

    #[test]
    fn a_second_pool_stays_while_spray_and_bubbles_go() {
        let mut surface = loose_tetrahedron(Vec3::Y * 20.0, 0.1);
        surface.append(&loose_tetrahedron(Vec3::X * 20.0, 3.0));
        surface.append(&loose_tetrahedron(Vec3::ZERO, 10.0));
        surface.append(&loose_tetrahedron(Vec3::splat(3.0), -2.0));
        let found: Vec<_> =
            find(&surface, 1.0).iter().map(|it| (it.bounds.size().x, it.mesh.triangles.len())).collect();
        assert_eq!(found, [(10.0, 4), (3.0, 4)]);
    }

    #[test]
    fn a_lone_droplet_is_water_and_nothing_is_not() {
        assert_eq!(find(&loose_tetrahedron(Vec3::ZERO, 0.1), 1.0).len(), 1);
        assert!(find(&Mesh::default(), 1.0).is_empty() && find(&loose_tetrahedron(Vec3::ONE, 0.0), 1.0).is_empty());
    }
}
