//! Turns a reader's positions and polygons into a checked mesh of triangles.

use std::ops::Range;

use anyhow::{Result, bail};
use glam::{DVec3, Vec3};

use crate::Mesh;

/// Faces in the order they were read. Each is kept as a fan until the positions are known.
#[derive(Default)]
pub struct Polygons {
    triangles: Vec<[u32; 3]>,
    /// The triangles of each face with more than three corners.
    fans: Vec<Range<usize>>,
}

impl Polygons {
    /// With room for this many triangles.
    pub fn with_capacity(triangles: usize) -> Self {
        Self { triangles: Vec::with_capacity(triangles), fans: Vec::new() }
    }

    /// Faces as Alembic and USD store them: how many corners each has, all the corners, and which faces are left out.
    pub fn from_face_counts(
        counts: &[u32],
        mut corners: &mut [u32],
        holes: &mut [u32],
        clockwise: bool,
    ) -> Result<Self> {
        holes.sort_unstable();
        let mut polygons = Self::with_capacity(corners.len().saturating_sub(2 * counts.len()));
        for (face, &count) in (0..).zip(counts) {
            let Some(corners) = corners.split_off_mut(..count as usize) else {
                bail!("face {face} (counting from 0) has more corners than are stored; export the file again");
            };
            if clockwise {
                corners.reverse();
            }
            if holes.binary_search(&face).is_err() {
                polygons.push(corners);
            }
        }
        Ok(polygons)
    }

    /// Adds a face. One with fewer than three corners has no surface, and is left out.
    #[inline]
    pub fn push(&mut self, corners: &[u32]) {
        match *corners {
            [a, b, c] => self.triangles.push([a, b, c]),
            [first, ref rest @ ..] if rest.len() > 2 => {
                let start = self.triangles.len();
                self.triangles.extend(rest.windows(2).map(|pair| [first, pair[0], pair[1]]));
                self.fans.push(start..self.triangles.len());
            }
            _ => {}
        }
    }

    /// Checks positions and indices, and triangulates concave faces by ear clipping.
    pub fn into_mesh(self, positions: Vec<Vec3>) -> Result<Mesh> {
        check_finite(&positions)?;
        check_indices(&self.triangles, positions.len())?;
        let mut mesh = Mesh { positions, triangles: self.triangles };
        for fan in self.fans {
            retriangulate_if_concave(&mesh.positions, &mut mesh.triangles[fan]);
        }
        Ok(mesh)
    }
}

/// Refuses a corner that has no vertex.
pub fn check_indices(triangles: &[[u32; 3]], vertices: usize) -> Result<()> {
    let corners = triangles.as_flattened();
    if let Some(highest) = corners.iter().copied().max().filter(|&highest| highest as usize >= vertices) {
        bail!(
            "triangle {} uses vertex {} (counting from 0), but there are only {vertices}; export the file again",
            corners.iter().take_while(|&&corner| corner != highest).count() / 3,
            highest.cast_signed()
        );
    }
    Ok(())
}

/// Refuses infinities and NaNs.
pub fn check_finite(positions: &[Vec3]) -> Result<()> {
    // Without an early exit, this loop is vectorised.
    let coordinates: &[f32] = bytemuck::cast_slice(positions);
    if !coordinates.iter().fold(true, |finite, value| finite & value.is_finite()) {
        let vertex = positions.iter().take_while(|position| position.is_finite()).count();
        bail!("vertex {vertex} (counting from 0) has a position that is not a finite number; repair the source mesh");
    }
    Ok(())
}

fn retriangulate_if_concave(positions: &[Vec3], fan: &mut [[u32; 3]]) {
    let point = |index: u32| positions[index as usize].as_dvec3();
    let area_normal = |&[a, b, c]: &[u32; 3]| (point(b) - point(a)).cross(point(c) - point(a));
    let normal: DVec3 = fan.iter().map(area_normal).sum();
    if fan.iter().all(|triangle| area_normal(triangle).dot(normal) >= 0.0) {
        return;
    }

    let corners: Vec<u32> = fan[0][..2].iter().copied().chain(fan.iter().map(|triangle| triangle[2])).collect();
    let (right, up) = normal.normalize().any_orthonormal_pair();
    let projected = corners.iter().map(|&corner| {
        let offset = point(corner) - point(corners[0]);
        [offset.dot(right), offset.dot(up)]
    });
    let mut ears = Vec::<u32>::new();
    earcut::Earcut::new().earcut(projected, &[], &mut ears);

    // Ear clipping drops corners that lie in line, which leaves some triangles without area.
    fan.fill([corners[0]; 3]);
    for (triangle, ear) in fan.iter_mut().zip(ears.as_chunks::<3>().0) {
        *triangle = ear.map(|corner| corners[corner as usize]);
        if area_normal(triangle).dot(normal) < 0.0 {
            triangle.swap(1, 2);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_concave_face_keeps_its_area_and_side_from_any_first_corner() {
        let outline = [[0.0, 0.0], [2.0, 0.0], [2.0, 1.0], [1.0, 1.0], [1.0, 2.0], [0.0, 2.0]];
        for (first, side) in (0..6).flat_map(|first| [(first, 1.0), (first, -1.0)]) {
            let mut polygons = Polygons::default();
            polygons.push(&[0, 1, 2, 3, 4, 5].map(|corner| (corner + first) % 6));
            let mesh = polygons.into_mesh(outline.map(|[x, y]| Vec3::new(x * side, y, 5.0)).to_vec()).unwrap();
            let areas: Vec<f32> = (0..4).map(|triangle| mesh.area_normal(triangle).z * side / 2.0).collect();
            assert!(areas.iter().all(|&area| area >= 0.0), "{areas:?}");
            assert_eq!(areas.iter().sum::<f32>(), 3.0);
        }
    }
}
