//! The ground's slope, for covers that limit it.

use glam::DVec3;
use rayon::prelude::*;

use crate::ground::Ground;

/// A point whose triangles differ in slope by more than this is on a crease, where each triangle keeps its own slope.
const CREASE_DEGREES: f32 = 12.0;

/// Slopes in degrees. They are smooth across gently curved ground, as its shading is, so that a cover's border does
/// not follow the triangles' edges.
pub struct Slopes {
    by_triangle: Vec<f32>,
    /// None at a crease.
    by_point: Vec<Option<f32>>,
}

impl Slopes {
    pub fn new(ground: &Ground) -> Self {
        let slope = |triangle| libm::acos(ground.normal(triangle).y.clamp(-1.0, 1.0)).to_degrees() as f32;
        let by_triangle: Vec<f32> = (0..ground.triangles.len() as u32).into_par_iter().map(slope).collect();

        let mut ranges = vec![[f32::INFINITY, 0.0]; ground.points.len()];
        for (triangle, &slope) in ground.triangles.iter().zip(&by_triangle) {
            for corner in triangle.corners {
                let [min, max] = ranges[corner as usize];
                ranges[corner as usize] = [min.min(slope), max.max(slope)];
            }
        }
        let smooth = |[min, max]: [f32; 2]| (max - min <= CREASE_DEGREES).then(|| min.midpoint(max));
        Self { by_triangle, by_point: ranges.into_iter().map(smooth).collect() }
    }

    /// The slopes at a triangle's three corners.
    pub fn at_corners(&self, ground: &Ground, triangle: u32) -> DVec3 {
        let face_slope = self.by_triangle[triangle as usize];
        let corners = ground.triangles[triangle as usize].corners;
        DVec3::from(corners.map(|corner| self.by_point[corner as usize].unwrap_or(face_slope).into()))
    }
}
