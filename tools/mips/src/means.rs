//! The mean of the source under each texel of a level, and means over rectangles of a level.

use std::ops::Range;

use bakehouse_texture::filter::{Axis, Layout};
use bakehouse_texture::{Depth, Image, Texels};
use glam::Vec4;

use crate::filter_space::{FilterSpace, mean_depth};

/// A box filter under which each flipbook cell is stretched to fit its texels, so that it keeps its mean at any size.
fn box_filter(
    from: (usize, usize),
    value: impl Fn(usize, usize) -> Vec4 + Sync,
    to: (usize, usize),
    layout: Layout,
    depth: Depth,
) -> Image {
    let column_weights = box_weights(from.0, to.0, layout.x);
    let row_weights = box_weights(from.1, to.1, layout.y);
    let mut means = Image::blank(to.0, to.1, depth);
    means.fill_bands(1, &|row, store_row| {
        let mut sums = vec![Vec4::ZERO; from.0];
        for &(y, weight) in &row_weights[row] {
            for (x, sum) in sums.iter_mut().enumerate() {
                *sum += value(x, y) * weight;
            }
        }
        let mean = |columns: &Vec<(usize, f32)>| columns.iter().map(|&(x, weight)| sums[x] * weight).sum::<Vec4>();
        store_row(&Vec::from_iter(column_weights.iter().map(mean)));
    });
    means
}

/// For each texel along one axis, the source texels under it and their weights.
fn box_weights(from: usize, to: usize, axis: Axis) -> Vec<Vec<(usize, f32)>> {
    // A texel that is larger than a cell averages all the cells under it.
    let axis = if to < axis.cells { Axis::default() } else { axis };
    let weights = |texel: usize| {
        let cell = axis.cell_of(texel, to);
        let source = axis.cell_span(cell, from);
        let level_span = axis.cell_span(cell, to);
        // Positions are in units of `1 / level_span.len()` of a source texel, so that they are whole numbers.
        let start = (texel - level_span.start) * source.len();
        let end = start + source.len();
        let overlap =
            |index: usize| (end.min((index + 1) * level_span.len()) - start.max(index * level_span.len())) as f32;
        let under = start / level_span.len()..end.div_ceil(level_span.len());
        under.map(|index| (source.start + index, overlap(index) / source.len() as f32)).collect()
    };
    (0..to).map(weights).collect()
}

/// The mean of an image under each texel of a level of `size`, in the filter space.
pub fn of_image(image: &Image, space: FilterSpace, size: (usize, usize), layout: Layout) -> Image {
    let from = (image.width, image.height);
    let Texels::U8(texels) = &image.texels else {
        return box_filter(from, |x, y| space.load(image.get(x, y)), size, layout, mean_depth(image));
    };

    // The default filter reads every texel of the source here, and a table is several times as fast as the sRGB curve.
    let unweighted = FilterSpace { alpha_weighted: false, ..space };
    let table: [Vec4; 256] = std::array::from_fn(|byte| unweighted.load(Vec4::splat(byte as f32 / 255.0)));
    let load = |x: usize, y: usize| {
        let [red, green, blue, alpha] = texels[y * from.0 + x].map(usize::from);
        let texel = Vec4::new(table[red].x, table[green].x, table[blue].x, table[alpha].w);
        FilterSpace { srgb: false, ..space }.load(texel)
    };
    box_filter(from, load, size, layout, Depth::F32)
}

/// The mean of such means under each texel of a level of `size`.
pub fn of_plane(plane: &Image, size: (usize, usize), layout: Layout) -> Image {
    box_filter((plane.width, plane.height), |x, y| plane.get(x, y), size, layout, plane.depth())
}

/// A rectangle of a level.
pub struct Region {
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

impl Region {
    /// Splits it into a grid of regions of at most this size.
    pub fn subdivide(&self, width: usize, height: usize) -> Vec<Self> {
        let split = |span: &Range<usize>, step: usize| {
            Vec::from_iter(span.clone().step_by(step).map(|start| start..span.end.min(start + step)))
        };
        grid(&split(&self.columns, width), &split(&self.rows, height))
    }

    pub fn texels(&self) -> impl Iterator<Item = (usize, usize)> {
        self.rows.clone().flat_map(|y| self.columns.clone().map(move |x| (x, y)))
    }

    pub fn area(&self) -> usize {
        self.columns.len() * self.rows.len()
    }

    pub fn mean(&self, value: impl Fn(usize, usize) -> Vec4) -> Vec4 {
        let row = |y: usize| self.columns.clone().map(|x| value(x, y)).sum::<Vec4>();
        self.rows.clone().map(row).sum::<Vec4>() / self.area() as f32
    }
}

fn grid(across: &[Range<usize>], down: &[Range<usize>]) -> Vec<Region> {
    let region = |columns: &Range<usize>, rows: &Range<usize>| Region { columns: columns.clone(), rows: rows.clone() };
    down.iter().flat_map(|rows| across.iter().map(move |columns| region(columns, rows))).collect()
}

/// The region of each flipbook cell.
pub fn cell_regions(means: &Image, layout: Layout) -> Vec<Region> {
    let spans = |axis: Axis, size: usize| Vec::from_iter(axis.spans(size).map(|(_, span)| span));
    grid(&spans(layout.x, means.width), &spans(layout.y, means.height))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_keep_their_own_means_where_they_do_not_divide_the_size() {
        let layout = Layout { x: Axis { cells: 2, ..Axis::default() }, ..Layout::default() };
        let row = [6.0, 0.0, 0.0, 0.0, 0.0, 3.0];
        let shrunk = |width| box_filter((6, 1), |x, _| Vec4::splat(row[x]), (width, 1), layout, Depth::F32);
        for (width, expected) in [(3, &[2.0, 0.0, 2.0][..]), (2, &[2.0, 1.0]), (1, &[1.5])] {
            assert!(
                expected.iter().enumerate().all(|(x, expected)| (shrunk(width).get(x, 0).x - expected).abs() < 1e-6),
                "{width}"
            );
        }
    }
}
