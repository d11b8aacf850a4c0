//! The open edges of a source, such as the rim of a lawn or an awning. No second face holds a vertex on them, so they get
//! planes of their own, as in Garland and Heckbert, "Surface Simplification Using Quadric Error Metrics", 1997.

use bakehouse_geometry::{Mesh, Quadric};

use super::depth_maps::SeenPoint;
use crate::topology::{find_neighbours, weld_map};

pub struct Borders<'a> {
    mesh: &'a Mesh,
    /// For each edge of each triangle.
    is_open: Vec<[bool; 3]>,
}

impl<'a> Borders<'a> {
    pub fn find(mesh: &'a Mesh) -> Self {
        let remap = weld_map(mesh);
        let triangles = mesh.triangles.iter().map(|corners| corners.map(|vertex| remap[vertex as usize])).collect();
        let neighbours = find_neighbours(&Mesh { positions: Vec::new(), triangles });
        let is_open = neighbours.into_iter().zip(0..).map(|(others, own)| others.map(|other| other == own)).collect();
        Self { mesh, is_open }
    }

    /// The planes that stand on the open edges of a point's triangle, of those within `max_distance` of it.
    pub fn planes_near(&self, point: &SeenPoint, max_distance: f32) -> Option<Quadric> {
        let corners = self.mesh.corners(point.triangle as usize);
        let mut planes = None;
        for edge in (0..3).filter(|&edge| self.is_open[point.triangle as usize][edge]) {
            let outward = (corners[(edge + 1) % 3] - corners[edge]).cross(point.normal).normalize_or_zero();
            if outward.dot(corners[edge] - point.position) <= max_distance {
                *planes.get_or_insert_default() += Quadric::from_plane(outward, corners[edge], 1.0);
            }
        }
        planes
    }
}
