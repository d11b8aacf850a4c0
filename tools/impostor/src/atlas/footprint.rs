//! The cells that a chart and its gutter take.

use std::ops::Range;

use glam::{UVec2, Vec2};

use crate::charts::extent;

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub struct Footprint {
    /// The cells of each row. None is empty.
    pub rows: Vec<Range<usize>>,
    /// A cell's side, in texels.
    pub cell: usize,
}

impl Footprint {
    /// Triangles are in texels, and at least a gutter from the top and the left.
    pub fn new(triangles: impl IntoIterator<Item = [Vec2; 3]>, cell: usize, gutter: f32) -> Self {
        let (mut rows, side) = (Vec::<Option<Range<usize>>>::new(), cell as f32);
        let cells = |low: f32, high: f32| ((low - gutter) / side) as usize..((high + gutter) / side) as usize + 1;
        for triangle in triangles {
            let (low, high) = extent(triangle.into_iter());
            rows.resize(rows.len().max(cells(low.y, high.y).end), None);
            for row in cells(low.y, high.y) {
                let band = span_between(triangle, row as f32 * side - gutter, (row + 1) as f32 * side + gutter);
                let Some(span) = band.map(|(left, right)| cells(left, right)) else { continue };
                rows[row] =
                    Some(rows[row].take().map_or(span.clone(), |it| it.start.min(span.start)..it.end.max(span.end)));
            }
        }
        Self { rows: rows.into_iter().map(|row| row.unwrap_or(0..1)).collect(), cell }
    }

    pub fn width_in_cells(&self) -> usize {
        self.rows.iter().map(|row| row.end).max().unwrap_or(0)
    }

    /// In texels.
    pub fn size(&self) -> UVec2 {
        UVec2::new(self.width_in_cells() as u32, self.rows.len() as u32) * self.cell as u32
    }

    pub fn texels(&self) -> usize {
        self.rows.iter().map(Range::len).sum::<usize>() * self.cell * self.cell
    }

    /// The texels of each row of texels.
    pub fn texel_rows(&self) -> impl Iterator<Item = Range<usize>> {
        self.rows.iter().flat_map(|row| std::iter::repeat_n(row.start * self.cell..row.end * self.cell, self.cell))
    }
}

/// How far left and right a triangle reaches between two heights.
#[inline]
pub fn span_between(triangle: [Vec2; 3], top: f32, bottom: f32) -> Option<(f32, f32)> {
    let (mut left, mut right) = (f32::INFINITY, f32::NEG_INFINITY);
    for side in 0..3 {
        let (from, to) = (triangle[side], triangle[(side + 1) % 3]);
        if from.y.max(to.y) >= top && from.y.min(to.y) <= bottom {
            let at = |y: f32| from.x + (to.x - from.x) * ((y - from.y) / (to.y - from.y)).clamp(0.0, 1.0);
            let (a, b) = if from.y == to.y { (from.x, to.x) } else { (at(top), at(bottom)) };
            (left, right) = (left.min(a).min(b), right.max(a).max(b));
        }
    }
    (left <= right).then_some((left, right))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_triangle_takes_the_cells_within_a_gutter_of_it() {
        let triangle = [Vec2::new(1.0, 1.0), Vec2::new(10.5, 1.0), Vec2::new(1.0, 10.5)];
        assert_eq!(Footprint::new([triangle], 4, 1.0).rows, [0..3, 0..3, 0..2]);
    }
}
