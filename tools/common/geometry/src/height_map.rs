//! Heights on a regular grid.

use rayon::prelude::*;

use crate::{DepthImage, Mesh, View};

/// Heights row by row. It has no position or cell size; the caller keeps those.
#[derive(Clone, Debug, PartialEq)]
pub struct HeightMap {
    /// The number of heights in a row; at least one.
    pub columns: usize,
    /// Negative infinity where there is no surface.
    pub heights: Vec<f32>,
}

impl HeightMap {
    /// The top of a mesh at each pixel of an orthographic view, as its height against the view's direction.
    pub fn draw(mesh: &Mesh, view: &View) -> Self {
        let depths = DepthImage::draw(mesh, view).depths;
        Self { columns: view.width, heights: depths.into_iter().map(|depth| -depth).collect() }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.heights.len() / self.columns
    }

    /// The heights of one row.
    #[inline]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.heights[row * self.columns..][..self.columns]
    }

    /// One height.
    #[inline]
    pub fn get(&self, column: usize, row: usize) -> f32 {
        self.heights[row * self.columns + column]
    }

    /// Two triangles for each cell, with a vertex for each height. They face +Y if columns run along +X and rows along
    /// +Z.
    pub fn triangles(&self) -> Vec<[u32; 3]> {
        let cells_across = self.columns - 1;
        let quad = |cell: usize| {
            let first = (cell / cells_across * self.columns + cell % cells_across) as u32;
            let below = first + self.columns as u32;
            [[first, below, first + 1], [first + 1, below, below + 1]]
        };
        (0..(self.rows() - 1) * cells_across).into_par_iter().map(quad).collect::<Vec<_>>().into_flattened()
    }
}

#[cfg(test)]
mod tests {
    use glam::{Vec2, Vec3};

    use super::*;

    #[test]
    fn its_triangles_face_up_and_are_drawn_back_at_their_height() {
        let map = HeightMap { columns: 3, heights: vec![2.0; 6] };
        let position = |vertex: usize| Vec3::new((vertex % 3) as f32, map.heights[vertex], (vertex / 3) as f32);
        let mesh = Mesh { positions: (0..6).map(position).collect(), triangles: map.triangles() };
        assert_eq!((0..4).map(|triangle| mesh.area_normal(triangle)).sum::<Vec3>(), Vec3::Y * 4.0);

        let view = View::orthographic(Vec3::new(2.0, 0.0, 0.5), Vec3::NEG_Y, Vec3::NEG_Z, Vec2::new(2.0, 0.5), 4);
        assert_eq!(HeightMap::draw(&mesh, &view).row(0), [2.0, 2.0, f32::NEG_INFINITY, f32::NEG_INFINITY]);
    }
}
