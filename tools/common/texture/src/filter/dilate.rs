//! Gives clear texels the colour of the nearest visible ones, so that a GPU's filtering draws no fringe.
//!
//! This is a pull-push fill (Gortler, Grzeszczuk, Szeliski and Cohen, "The Lumigraph", 1996).

use glam::Vec4;
use rayon::prelude::*;

use super::{Axis, Layout};
use crate::Image;
use crate::storage::strips;

/// Recolours texels whose alpha is zero, from within their own cell. A cell with nothing visible is left alone.
pub fn dilate(image: &mut Image, layout: Layout) {
    for (_, rows) in layout.y.spans(image.height) {
        for (_, columns) in layout.x.spans(image.width) {
            if columns.len() == image.width && rows.len() == image.height {
                return pull_push(image, layout);
            }
            let mut cell = image.gather(&Vec::from_iter(columns.clone()), &Vec::from_iter(rows.clone()));
            pull_push(&mut cell, layout);
            for y in 0..cell.height {
                for x in 0..cell.width {
                    image.set(columns.start + x, rows.start + y, cell.get(x, y));
                }
            }
        }
    }
}

/// A clear texel takes the mean of its visible neighbours. If it has none, it takes its colour from an image of half
/// the size, which is filled in the same way.
fn pull_push(image: &mut Image, layout: Layout) {
    let Image { width, height, .. } = *image;
    if width * height == 1 {
        return;
    }
    let mut half = downsample_visible(image);
    if !has_visible_texel(&half) {
        return;
    }
    let is_half_visible = Visibility::of(&half);
    pull_push(&mut half, layout);

    let columns = neighbourhoods(layout.x, width);
    let rows = neighbourhoods(layout.y, height);
    let fill = |image: &Image, x: usize, y: usize| {
        // Four reads of the smaller image rule out most clear texels, which saves nine reads of this one.
        let [left, _, right] = columns[x];
        let [above, _, below] = rows[y];
        let corners = [(left, above), (right, above), (left, below), (right, below)];
        let mut sum = Vec4::ZERO;
        if corners.into_iter().any(|(x, y)| is_half_visible.get(x / 2, y / 2)) {
            sum = rows[y].iter().flat_map(|&y| columns[x].map(|x| premultiply(image.get(x, y)))).sum();
        }
        if sum.w > 0.0 { mean_colour(sum) } else { half.get(x / 2, y / 2) }
    };
    // A texel that is filled stays clear, and so adds nothing to its neighbours. Strips can thus be done in place.
    for strip in strips(height) {
        let filled = Image::from_fn(width, strip.len(), image.depth(), |x, y| {
            let texel = image.get(x, strip.start + y);
            if texel.w > 0.0 { texel } else { fill(image, x, strip.start + y).with_w(texel.w) }
        });
        image.paste_rows(strip.start, &filled);
    }
}

/// Which texels of an image are not clear.
struct Visibility(Vec<Vec<bool>>);

impl Visibility {
    fn of(image: &Image) -> Self {
        Self(
            (0..image.height)
                .into_par_iter()
                .map(|y| (0..image.width).map(|x| image.get(x, y).w > 0.0).collect())
                .collect(),
        )
    }

    #[inline]
    fn get(&self, x: usize, y: usize) -> bool {
        self.0[y][x]
    }
}

/// Halves an image. Each texel is opaque with the mean visible colour under it, or zero if nothing there is visible.
fn downsample_visible(image: &Image) -> Image {
    let Image { width, height, .. } = *image;
    Image::from_fn(width.div_ceil(2), height.div_ceil(2), image.depth(), |x, y| {
        let right = (2 * x + 1).min(width - 1);
        let below = (2 * y + 1).min(height - 1);
        let corners = [(2 * x, 2 * y), (right, 2 * y), (2 * x, below), (right, below)];
        mean_colour(corners.into_iter().map(|(x, y)| premultiply(image.get(x, y))).sum())
    })
}

fn has_visible_texel(image: &Image) -> bool {
    (0..image.height).any(|y| (0..image.width).any(|x| image.get(x, y).w > 0.0))
}

/// For each texel along an axis: the one before it, itself and the one after it, wrapped.
fn neighbourhoods(axis: Axis, size: usize) -> Vec<[usize; 3]> {
    let wrap = |texel: isize| axis.resolve(texel, &(0..size));
    (0..size as isize).map(|texel| [texel - 1, texel, texel + 1].map(wrap)).collect()
}

#[inline]
fn premultiply(texel: Vec4) -> Vec4 {
    (texel * texel.w).with_w(texel.w)
}

/// The opaque colour of a sum of premultiplied texels, or zero if they are all clear.
#[inline]
fn mean_colour(sum: Vec4) -> Vec4 {
    if sum.w > 0.0 { sum / sum.w } else { Vec4::ZERO }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Depth;

    #[test]
    fn clear_texels_take_the_colour_beside_them_and_stay_clear() {
        let red = Vec4::new(1.0, 0.0, 0.0, 1.0);
        let blue = Vec4::new(0.0, 0.0, 1.0, 0.2);
        let mut image =
            Image::from_fn(13, 5, Depth::U8, |x, _| [red, blue].get(x.wrapping_sub(5)).copied().unwrap_or(Vec4::Y));
        dilate(&mut image, Layout::default());
        assert_eq!([4, 5, 6, 7].map(|x| image.get(x, 2)), [red.with_w(0.0), red, blue, blue.with_w(0.0)]);
        assert!((0..13).all(|x| image.get(x, 0).y == 0.0));
    }
}
