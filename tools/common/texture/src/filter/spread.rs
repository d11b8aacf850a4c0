//! Gives clear texels the colour of the nearest visible ones, so that a GPU's filtering draws no fringe.

use std::ops::Range;

use glam::Vec4;

use super::{Axis, Layout};
use crate::Image;

/// Recolours texels whose alpha is zero, from within their own cell. A cell with nothing visible is left alone.
pub fn spread_colour(image: &mut Image, layout: Layout) {
    for (_, rows) in layout.y.spans(image.height) {
        for (_, columns) in layout.x.spans(image.width) {
            if (columns.len(), rows.len()) == (image.width, image.height) {
                return spread(image, layout);
            }
            let list = |span: &Range<usize>| span.clone().collect::<Vec<_>>();
            let mut cell = image.gather(&list(&columns), &list(&rows));
            spread(&mut cell, layout);
            for (x, y) in (0..cell.height).flat_map(|y| (0..cell.width).map(move |x| (x, y))) {
                image.set(columns.start + x, rows.start + y, cell.get(x, y));
            }
        }
    }
}

/// A clear texel takes the mean of its visible neighbours, or else the colour of a picture half the size, filled alike.
fn spread(image: &mut Image, layout: Layout) {
    let (width, height) = (image.width, image.height);
    if width * height == 1 {
        return;
    }
    let weighted = |texel: Vec4| (texel * texel.w).with_w(texel.w);
    let colour_of = |sum: Vec4| if sum.w > 0.0 { sum / sum.w } else { Vec4::ZERO };
    let mut half = Image::from_fn(width.div_ceil(2), height.div_ceil(2), image.depth(), |x, y| {
        let (right, below) = ((2 * x + 1).min(width - 1), (2 * y + 1).min(height - 1));
        let corners = [(2 * x, 2 * y), (right, 2 * y), (2 * x, below), (right, below)];
        colour_of(corners.into_iter().map(|(x, y)| weighted(image.get(x, y))).sum())
    });
    let known = |image: &Image| (0..image.height).any(|y| (0..image.width).any(|x| image.get(x, y).w > 0.0));
    if !known(&half) {
        return;
    }
    let was_known = half.clone();
    spread(&mut half, layout);

    let near = |axis: Axis, size: usize| -> Vec<[usize; 3]> {
        (0..size as isize).map(|at| [at - 1, at, at + 1].map(|at| axis.resolve(at, &(0..size)))).collect()
    };
    let (columns, rows, before) = (near(layout.x, width), near(layout.y, height), image.clone());
    image.update(|x, y, texel| {
        if texel.w > 0.0 {
            return texel;
        }
        // The smaller picture tells at a glance that most clear texels have no visible neighbour.
        let ([left, _, right], [above, _, below]) = (columns[x], rows[y]);
        let corners = [(left, above), (right, above), (left, below), (right, below)];
        let mut sum = Vec4::ZERO;
        if corners.into_iter().any(|(x, y)| was_known.get(x / 2, y / 2).w > 0.0) {
            sum = rows[y].iter().flat_map(|&y| columns[x].map(|x| weighted(before.get(x, y)))).sum();
        }
        if sum.w > 0.0 { colour_of(sum) } else { half.get(x / 2, y / 2) }.with_w(texel.w)
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Depth;

    #[test]
    fn clear_texels_take_the_colour_beside_them_and_stay_clear() {
        let (red, blue) = (Vec4::new(1.0, 0.0, 0.0, 1.0), Vec4::new(0.0, 0.0, 1.0, 0.2));
        let mut image =
            Image::from_fn(13, 5, Depth::U8, |x, _| [red, blue].get(x.wrapping_sub(5)).copied().unwrap_or(Vec4::Y));
        spread_colour(&mut image, Layout::default());
        assert_eq!([4, 5, 6, 7].map(|x| image.get(x, 2)), [red.with_w(0.0), red, blue, blue.with_w(0.0)]);
        assert!((0..13).all(|x| image.get(x, 0).y == 0.0));
    }
}
