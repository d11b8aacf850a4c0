//! A mesh with smooth normals, and the points on it that rays and searches find.

use std::ops::{Add, Mul};

use bakehouse_geometry::Mesh;
use bakehouse_geometry::rays::{Ray, Tracer};
use glam::Vec3;

/// Triangles that are shaded smoothly.
#[derive(Clone, Debug, Default)]
pub struct Surface {
    pub mesh: Mesh,
    /// A unit vector for each vertex, out of the water.
    pub normals: Vec<Vec3>,
}

/// A surface that is prepared for rays and for closest points.
pub struct TracedSurface {
    pub surface: Surface,
    pub tracer: Tracer,
}

/// A place on a triangle, which stays the same place as the triangle's corners move.
#[derive(Clone, Copy, Debug)]
pub struct SurfacePoint {
    pub corners: [u32; 3],
    pub weights: Vec3,
}

impl SurfacePoint {
    /// Interpolates values that are given for each vertex.
    #[inline]
    pub fn blend<T: Copy + Add<Output = T> + Mul<f32, Output = T>>(&self, values: &[T]) -> T {
        let [a, b, c] = self.corners.map(|corner| values[corner as usize]);
        a * self.weights.x + b * self.weights.y + c * self.weights.z
    }

    pub fn nearest_vertex(&self) -> u32 {
        self.corners[self.weights.max_position()]
    }
}

impl Surface {
    /// Weighs each face by the sine of its angle at the vertex, so that large triangles do not outweigh small ones.
    pub fn smooth(mesh: Mesh) -> Self {
        let mut normals = vec![Vec3::ZERO; mesh.positions.len()];
        for triangle in &mesh.triangles {
            let [a, b, c] = triangle.map(|corner| mesh.positions[corner as usize]);
            let normal = (b - a).cross(c - a);
            let [bc, ca, ab] = [c - b, a - c, b - a].map(Vec3::length);
            for (&corner, sides) in triangle.iter().zip([ab * ca, ab * bc, bc * ca]) {
                normals[corner as usize] += normal / sides.max(f32::MIN_POSITIVE);
            }
        }
        Self { normals: normals.into_iter().map(|normal| normal.normalize_or(Vec3::Y)).collect(), mesh }
    }

    #[inline]
    pub fn point(&self, triangle: u32, weights: Vec3) -> SurfacePoint {
        SurfacePoint { corners: self.mesh.triangles[triangle as usize], weights }
    }

    #[inline]
    pub fn position_at(&self, point: &SurfacePoint) -> Vec3 {
        point.blend(&self.mesh.positions)
    }

    #[inline]
    pub fn normal_at(&self, point: &SurfacePoint) -> Vec3 {
        point.blend(&self.normals).normalize_or(Vec3::Y)
    }

    /// Adds another surface's triangles after this one's.
    pub fn append(&mut self, other: &Self) {
        self.mesh.append(&other.mesh);
        self.normals.extend_from_slice(&other.normals);
    }

    pub fn traced(self) -> TracedSurface {
        TracedSurface { tracer: Tracer::new(&self.mesh), surface: self }
    }
}

impl TracedSurface {
    /// Where the line along a unit `normal` crosses the surface nearest to `position`, if the surface faces the same way
    /// there. It looks `outward` metres ahead and `inward` metres behind, and returns the signed distance too.
    pub fn cross_along(&self, position: Vec3, normal: Vec3, outward: f32, inward: f32) -> Option<(SurfacePoint, f32)> {
        let ray = Ray { far: outward + inward, ..Ray::new(position + normal * outward, -normal) };
        let mut nearest: Option<(f32, u32, Vec3)> = None;
        self.tracer.nearest_where(&ray, |hit| {
            let offset = outward - hit.distance;
            if hit.front && nearest.is_none_or(|(best, ..)| offset.abs() < best.abs()) {
                nearest = Some((offset, hit.triangle, hit.barycentrics));
            }
            hit.front && offset <= 0.0
        });
        nearest.map(|(offset, triangle, weights)| (self.surface.point(triangle, weights), offset))
    }

    /// The closest point within `max_distance`, and its distance.
    pub fn closest(&self, position: Vec3, max_distance: f32) -> Option<(SurfacePoint, f32)> {
        let found = self.tracer.closest(position, max_distance)?;
        Some((self.surface.point(found.triangle, found.barycentrics), found.distance))
    }
}

/// For each vertex, the sum of its triangles' normals, each twice as long as its triangle's area.
pub fn sum_area_normals(positions: &[Vec3], triangles: &[[u32; 3]]) -> Vec<Vec3> {
    let mut normals = vec![Vec3::ZERO; positions.len()];
    for triangle in triangles {
        let [a, b, c] = triangle.map(|corner| positions[corner as usize]);
        let normal = (b - a).cross(c - a);
        for &corner in triangle {
            normals[corner as usize] += normal;
        }
    }
    normals
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_finds_the_nearest_side_that_faces_its_way() {
        let mut mesh = Mesh::cuboid(Vec3::ZERO, Vec3::ONE);
        mesh.append(&Mesh::cuboid(Vec3::Y * 1.3, Vec3::new(1.0, 2.0, 1.0)));
        let boxes = Surface::smooth(mesh).traced();
        let offset = |height: f32, reach: f32| {
            let found = boxes.cross_along(Vec3::new(0.4, height, 0.5), Vec3::Y, reach, reach);
            found.map(|(_, offset)| (offset * 100.0).round())
        };
        assert_eq!([offset(1.25, 2.0), offset(1.6, 2.0), offset(0.1, 0.5)], [Some(-25.0), Some(40.0), None]);
    }
}
