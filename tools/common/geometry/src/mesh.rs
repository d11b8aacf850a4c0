//! Indexed triangles.

use glam::Vec3;

use crate::Bounds;

/// Triangles with nothing but positions. Readers check that positions are finite and indices in range.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// In metres, +Y up.
    pub positions: Vec<Vec3>,
    /// Anticlockwise seen from the front.
    pub triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// A closed box between two corners, facing out.
    pub fn cuboid(min: Vec3, max: Vec3) -> Self {
        let corner = |bits: usize| Vec3::from([0, 1, 2].map(|axis| [min, max][bits >> axis & 1][axis]));
        let quads = [[1, 3, 7, 5], [0, 4, 6, 2], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        let triangles = quads.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
        Self { positions: (0..8).map(corner).collect(), triangles }
    }

    /// The corners of one triangle.
    #[inline]
    pub fn corners(&self, triangle: usize) -> [Vec3; 3] {
        self.triangles[triangle].map(|index| self.positions[index as usize])
    }

    /// The mean of a triangle's corners.
    #[inline]
    pub fn centroid(&self, triangle: usize) -> Vec3 {
        self.corners(triangle).iter().sum::<Vec3>() / 3.0
    }

    /// A triangle's normal, whose length is twice the triangle's area.
    #[inline]
    pub fn area_normal(&self, triangle: usize) -> Vec3 {
        let [a, b, c] = self.corners(triangle);
        (b - a).cross(c - a)
    }

    /// The box around the positions.
    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.positions.iter().copied())
    }

    /// Adds another mesh's triangles after this one's.
    pub fn append(&mut self, other: &Self) {
        let first = self.positions.len() as u32;
        self.positions.extend_from_slice(&other.positions);
        self.triangles.extend(other.triangles.iter().map(|triangle| triangle.map(|index| index + first)));
    }
}

/// Renumbers the triangles' corners in the order of their first use, and returns the old number of each.
pub fn renumber_used_vertices(triangles: &mut [[u32; 3]], vertex_count: usize) -> Vec<usize> {
    let mut new_numbers = vec![u32::MAX; vertex_count];
    let mut used = Vec::new();
    for corner in triangles.as_flattened_mut() {
        let number = &mut new_numbers[*corner as usize];
        if *number == u32::MAX {
            *number = used.len() as u32;
            used.push(*corner as usize);
        }
        *corner = *number;
    }
    used
}
