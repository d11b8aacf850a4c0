//! Cleans a frame: welds it, turns its faces outward, and leaves out spray and bubbles.

use bakehouse_geometry::{Bounds, Mesh, UnionFind, renumber_used_vertices, weld_exact};
use glam::Vec3;

use crate::surface::Surface;

/// A surface is closed if the sum of its area normals is shorter than this fraction of its area.
const CLOSED_TOLERANCE: f32 = 1e-3;
/// A surface has no underside if its area from above, less that from below, is over this fraction of its area.
const MIN_SHEET_FACING: f32 = 0.05;
/// A body is a stray if, for any of these pairs, it has at most that fraction of the largest body's area, and lies more than
/// that many of the largest one's diagonals from it.
const STRAY_LIMITS: [(f32, f32); 3] = [(0.002, 0.05), (0.05, 1.0), (1.0, 30.0)];

/// The water of one frame.
#[derive(Default)]
pub struct Water {
    /// Welded, and anticlockwise from outside.
    pub surface: Surface,
    /// The triangles and the vertices of its main bodies, which come first. The rest are strays.
    main_triangles: usize,
    main_vertices: usize,
    /// The diagonal of each connected surface, in metres.
    body_sizes: Vec<f32>,
    /// The largest body's area, in square metres.
    pub largest_area: f32,
}

/// The measurements of one connected surface.
#[derive(Clone, Copy)]
struct Body {
    bounds: Bounds,
    area: f32,
    /// Nearly zero for a closed surface.
    summed_normals: Vec3,
    /// Six times the enclosed volume; its sign tells the winding.
    signed_volume: f32,
}

impl Body {
    const EMPTY: Self = Self { bounds: Bounds::EMPTY, area: 0.0, summed_normals: Vec3::ZERO, signed_volume: 0.0 };

    fn is_closed(&self) -> bool {
        self.summed_normals.length() < CLOSED_TOLERANCE * self.area
    }

    /// Any other body is a stray: small, and far off for its size.
    fn is_main_beside(&self, largest: &Self) -> bool {
        let gap =
            (self.bounds.min - largest.bounds.max).max(largest.bounds.min - self.bounds.max).max(Vec3::ZERO).length();
        let is_stray = |&(max_area, max_gap): &(f32, f32)| {
            self.area <= largest.area * max_area && gap > largest.bounds.size().length() * max_gap
        };
        !STRAY_LIMITS.iter().any(is_stray)
    }

    /// A bubble lies inside the water's bounds, and is wound the other way.
    fn is_bubble_in(&self, water: &Self) -> bool {
        let is_inside = water.bounds.union(self.bounds) == water.bounds;
        is_inside && self.is_closed() && self.is_inside_out() != water.is_inside_out()
    }

    /// Water that has no underside faces up. Any other encloses a volume, whatever small holes it has.
    fn is_inside_out(&self) -> bool {
        let is_sheet = self.summed_normals.y.abs() > self.area * MIN_SHEET_FACING;
        if is_sheet { self.summed_normals.y < 0.0 } else { self.signed_volume < 0.0 }
    }
}

impl Water {
    /// Keeps the bodies whose diagonal is at least `spray_size`, and the largest in any case, so that water shows from
    /// its first frame.
    pub fn clean(surface: &Mesh, spray_size: f32) -> Self {
        // Exporters split vertices at hard edges and UV seams, which must not split the water.
        let firsts = weld_exact(&surface.positions);
        let welded = surface.triangles.iter().map(|triangle| triangle.map(|corner| firsts[corner as usize]));
        let mut triangles: Vec<[u32; 3]> = welded.filter(|[a, b, c]| a != b && b != c && c != a).collect();
        let (labels, body_count) = label_bodies(&triangles, surface.positions.len());
        let bodies = measure_bodies(&surface.positions, &triangles, &labels, body_count);
        let Some(largest) = bodies.iter().filter(|body| body.area > 0.0).max_by(|a, b| a.area.total_cmp(&b.area))
        else {
            return Self::default();
        };

        let is_kept = |body: &Body| {
            let is_large = body.area > 0.0 && body.bounds.size().length() >= spray_size;
            std::ptr::eq(body, largest) || (is_large && !body.is_bubble_in(largest))
        };
        let kept: Vec<bool> = bodies.iter().map(is_kept).collect();
        triangles.retain(|triangle| kept[labels[triangle[0] as usize] as usize]);
        for triangle in &mut triangles {
            if bodies[labels[triangle[0] as usize] as usize].is_inside_out() {
                triangle.reverse();
            }
        }

        let is_main: Vec<bool> = bodies.iter().map(|body| body.is_main_beside(largest)).collect();
        let (mut triangles, drops): (Vec<[u32; 3]>, Vec<_>) =
            triangles.into_iter().partition(|triangle| is_main[labels[triangle[0] as usize] as usize]);
        let main_triangles = triangles.len();
        triangles.extend(drops);

        let used = renumber_used_vertices(&mut triangles, surface.positions.len());
        Self {
            main_triangles,
            main_vertices: used.partition_point(|&vertex| is_main[labels[vertex] as usize]),
            surface: Surface::smooth(Mesh {
                positions: used.into_iter().map(|vertex| surface.positions[vertex]).collect(),
                triangles,
            }),
            body_sizes: bodies.iter().filter(|body| is_kept(body)).map(|body| body.bounds.size().length()).collect(),
            largest_area: largest.area,
        }
    }

    /// The water without its stray drops. Solvers leak those, and one that lies far off would stretch the grid over nothing.
    pub fn main_bodies(&self) -> Surface {
        let Surface { mesh, normals } = &self.surface;
        let mesh = Mesh {
            positions: mesh.positions[..self.main_vertices].to_vec(),
            triangles: mesh.triangles[..self.main_triangles].to_vec(),
        };
        Surface { mesh, normals: normals[..self.main_vertices].to_vec() }
    }

    /// The box round [`Self::main_bodies`].
    pub fn main_bounds(&self) -> Bounds {
        Bounds::around(self.surface.mesh.positions[..self.main_vertices].iter().copied())
    }

    /// The memory that it takes.
    pub fn byte_count(&self) -> usize {
        let Surface { mesh, normals } = &self.surface;
        size_of_val(&mesh.positions[..]) + size_of_val(&mesh.triangles[..]) + size_of_val(&normals[..])
    }

    /// How many of its bodies would be kept with this `spray_size`.
    pub fn count_bodies(&self, spray_size: f32) -> usize {
        self.body_sizes.iter().filter(|&&size| size >= spray_size).count().max(self.body_sizes.len().min(1))
    }
}

/// For each vertex of a triangle, the number of its connected surface; and how many of those there are.
pub fn label_bodies(triangles: &[[u32; 3]], vertex_count: usize) -> (Vec<u32>, usize) {
    let mut sets = UnionFind::new(vertex_count);
    for &[a, b, c] in triangles {
        sets.join(a, b);
        sets.join(a, c);
    }
    let roots = sets.into_roots();
    let mut numbers = vec![u32::MAX; vertex_count];
    let mut count = 0;
    for triangle in triangles {
        let number = &mut numbers[roots[triangle[0] as usize] as usize];
        if *number == u32::MAX {
            *number = count;
            count += 1;
        }
    }
    (roots.iter().map(|&root| numbers[root as usize]).collect(), count as usize)
}

fn measure_bodies(positions: &[Vec3], triangles: &[[u32; 3]], labels: &[u32], count: usize) -> Vec<Body> {
    let mut bodies = vec![Body::EMPTY; count];
    for (&position, &label) in positions.iter().zip(labels) {
        if let Some(body) = bodies.get_mut(label as usize) {
            body.bounds = body.bounds.union(Bounds { min: position, max: position });
        }
    }
    for triangle in triangles {
        let body = &mut bodies[labels[triangle[0] as usize] as usize];
        let [a, b, c] = triangle.map(|corner| positions[corner as usize]);
        let normal = (b - a).cross(c - a);
        body.area += normal.length() * 0.5;
        body.summed_normals += normal * 0.5;
        body.signed_volume += normal.dot(a - body.bounds.centre());
    }
    bodies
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
        let water = Water::clean(&surface, 1.0);
        assert_eq!((water.count_bodies(0.0), water.surface.mesh.positions.len()), (2, 8));
        assert_eq!(water.surface.mesh.bounds().max, Vec3::new(23.0, 10.0, 10.0));
    }

    #[test]
    fn a_lone_droplet_is_a_body_and_a_mesh_without_area_has_none() {
        assert_eq!(Water::clean(&unwelded_tetrahedron(Vec3::ZERO, 0.1), 1.0).count_bodies(0.0), 1);
        assert_eq!(Water::clean(&Mesh::default(), 1.0).count_bodies(0.0), 0);
        assert_eq!(Water::clean(&unwelded_tetrahedron(Vec3::ONE, 0.0), 1.0).count_bodies(0.0), 0);
    }

    #[test]
    fn a_solid_or_a_sheet_that_is_inside_out_is_turned() {
        let solid = Water::clean(&unwelded_tetrahedron(Vec3::ZERO, -1.0), 0.0).surface.mesh;
        assert!((0..4).all(|face| solid.area_normal(face).dot(solid.corners(face)[0] + 0.25) > 0.0));
        let sheet = Mesh { positions: vec![Vec3::ZERO, Vec3::X, Vec3::Z], triangles: vec![[0, 1, 2]] };
        assert_eq!(Water::clean(&sheet, 0.0).surface.mesh.area_normal(0), Vec3::Y);
    }
}
