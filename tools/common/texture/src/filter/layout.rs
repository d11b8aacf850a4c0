//! What lies beyond a texture's edges, and the flipbook cells that filters must not cross.

use std::ops::Range;

use bakehouse_geometry::Wrap;

/// How a texture is divided and wrapped along one axis.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Axis {
    /// Flipbook cells; one for a plain image.
    pub cells: usize,
    /// What lies beyond each cell's edges.
    pub wrap: Wrap,
}

/// How a texture is divided and wrapped along both axes.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Layout {
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
}

impl Default for Axis {
    fn default() -> Self {
        Self { cells: 1, wrap: Wrap::Clamp }
    }
}

impl Axis {
    /// The cell that holds a texel's centre.
    pub fn cell_of(self, texel: usize, size: usize) -> usize {
        (2 * texel + 1) * self.cells / (2 * size)
    }

    /// The texels whose centres lie in a cell. A cell too small to have one gets the texel that it lies in.
    pub fn cell_span(self, cell: usize, size: usize) -> Range<usize> {
        let first = |cell: usize| (2 * cell * size + self.cells - 1) / (2 * self.cells);
        let containing_texel = (2 * cell + 1) * size / (2 * self.cells);
        if first(cell) < first(cell + 1) {
            first(cell)..first(cell + 1)
        } else {
            containing_texel..containing_texel + 1
        }
    }

    /// Each cell that has texels of its own, with their range.
    pub fn spans(self, size: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
        let all = (0..self.cells).map(move |cell| (cell, self.cell_span(cell, size)));
        all.filter(move |(cell, span)| self.cell_of(span.start, size) == *cell)
    }

    /// Wraps a texel that may lie outside `span` into it.
    #[inline]
    pub fn resolve(self, texel: isize, span: &Range<usize>) -> usize {
        span.start + self.wrap.apply(texel as i64 - span.start as i64, span.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_share_out_every_texel_by_its_centre() {
        for (cells, size) in (1..9).flat_map(|cells| (1..40).map(move |size| (cells, size))) {
            let axis = Axis { cells, wrap: Wrap::Clamp };
            let owners: Vec<usize> = axis.spans(size).flat_map(|(cell, span)| span.map(move |_| cell)).collect();
            assert_eq!(owners, (0..size).map(|texel| axis.cell_of(texel, size)).collect::<Vec<_>>());
        }
    }

    #[test]
    fn each_wrap_finds_its_own_texel() {
        let beyond = |wrap| [2, 3, 8, 9].map(|texel| Axis { cells: 1, wrap }.resolve(texel, &(4..8)));
        assert_eq!([Wrap::Clamp, Wrap::Repeat, Wrap::Mirror].map(beyond), [[4, 4, 7, 7], [6, 7, 4, 5], [5, 4, 7, 6]]);
    }
}
