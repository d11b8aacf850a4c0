//! The cells that a chart and its gutter cover.

use std::ops::Range;

use glam::{UVec2, Vec2};

use crate::planar::{bounding_box, scanline_span};

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub struct Footprint {
    /// The covered cells of each row. No row is empty.
    pub rows: Vec<Range<usize>>,
    /// A cell's side, in texels.
    pub cell_size: usize,
}

impl Footprint {
    /// Rasterizes triangles conservatively. They are in texels, and at least `gutter` from the top and the left.
    pub fn rasterize(triangles: impl IntoIterator<Item = [Vec2; 3]>, cell_size: usize, gutter: f32) -> Self {
        let side = cell_size as f32;
        let cells_near = |low: f32, high: f32| ((low - gutter) / side) as usize..((high + gutter) / side) as usize + 1;
        let mut rows: Vec<Option<Range<usize>>> = Vec::new();
        for triangle in triangles {
            let (min, max) = bounding_box(triangle);
            let touched_rows = cells_near(min.y, max.y);
            rows.resize(rows.len().max(touched_rows.end), None);
            for row in touched_rows {
                let top = row as f32 * side - gutter;
                let bottom = (row + 1) as f32 * side + gutter;
                let Some((left, right)) = scanline_span(triangle, top, bottom) else { continue };
                let span = cells_near(left, right);
                let covered = rows[row].get_or_insert(span.clone());
                *covered = covered.start.min(span.start)..covered.end.max(span.end);
            }
        }
        Self { rows: rows.into_iter().map(|row| row.unwrap_or(0..1)).collect(), cell_size }
    }

    pub fn width_in_cells(&self) -> usize {
        self.rows.iter().map(|row| row.end).max().unwrap_or(0)
    }

    /// The size of its bounding box, in texels.
    pub fn size(&self) -> UVec2 {
        UVec2::new(self.width_in_cells() as u32, self.rows.len() as u32) * self.cell_size as u32
    }

    pub fn cell_count(&self) -> usize {
        self.rows.iter().map(Range::len).sum()
    }

    pub fn texel_count(&self) -> usize {
        self.cell_count() * self.cell_size * self.cell_size
    }

    /// The covered columns of each row of texels.
    pub fn texel_rows(&self) -> impl Iterator<Item = Range<usize>> {
        let side = self.cell_size;
        self.rows.iter().flat_map(move |row| std::iter::repeat_n(row.start * side..row.end * side, side))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_triangle_takes_the_cells_within_a_gutter_of_it() {
        let triangle = [Vec2::new(1.0, 1.0), Vec2::new(10.5, 1.0), Vec2::new(1.0, 10.5)];
        assert_eq!(Footprint::rasterize([triangle], 4, 1.0).rows, [0..3, 0..3, 0..2]);
    }
}
