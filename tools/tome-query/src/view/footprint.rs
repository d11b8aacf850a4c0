//! Rasterises a box conservatively: first as a screen rectangle, and then, if that is large, by its silhouette.

use std::ops::Range;

use glam::{Vec3A, Vec4};

use super::silhouette::Silhouette;
use super::{HALF_SIZE, PIXEL_MARGIN, View};
use crate::aabb::Aabb;
use crate::coverage::{self, BAND_ROWS, Band, Coverage, Row, combine_bands, union_of_rows};

/// A rectangle of up to this many pixels in width or height is used whole, since a silhouette would remove few of them.
const MAX_SMALL_SIDE: usize = 4;
/// A box's corners are projected only if its nearest depth is over this share of its farthest. Nearer to the eye's
/// plane, the division by depth is unstable.
const MIN_DEPTH_RATIO: f32 = 1e-3;
/// An orthographic rectangle is also widened by this share of its size, since a large box's corners round coarsely.
const ORTHOGRAPHIC_MARGIN: f32 = 1e-5;

/// The pixels that a box touches.
pub struct Footprint<'a> {
    view: &'a View,
    bounds: Aabb,
    columns: Row,
    pub rows: Range<usize>,
    is_large: bool,
    /// Built on first use, since most boxes are rejected before that.
    silhouette: Option<Silhouette>,
}

impl Footprint<'_> {
    /// Those of a band's pixels that the box touches, if there are any.
    #[inline(always)]
    pub fn clip(&mut self, band: usize, pixels: Band) -> Option<Band> {
        let first_row = band * BAND_ROWS;
        let row = |index: usize| if self.rows.contains(&(first_row + index)) { self.columns } else { 0 };
        let mut pixels = combine_bands(pixels, [row(0), row(1), row(2), row(3)], |a, b| a & b);
        if self.is_large && union_of_rows(pixels) != 0 {
            let silhouette = self.silhouette.get_or_insert_with(|| Silhouette::new(self.view, self.bounds));
            pixels = combine_bands(pixels, silhouette.spans(first_row), |a, b| a & b);
        }
        (union_of_rows(pixels) != 0).then_some(pixels)
    }
}

impl View {
    /// `None` if the box's screen rectangle already shows that it touches none of these pixels.
    #[inline(always)]
    pub fn footprint(&self, bounds: Aabb, pixels: &Coverage) -> Option<Footprint<'_>> {
        let [left, right, top, bottom] = self.screen_rectangle(bounds)?;
        let columns = coverage::span(left, right) & pixels.columns();
        let is_large = right > left + MAX_SMALL_SIDE && bottom > top + MAX_SMALL_SIDE;
        (columns != 0).then_some(Footprint {
            view: self,
            bounds,
            columns,
            rows: top..bottom,
            is_large,
            silhouette: None,
        })
    }

    /// The columns and rows around a box, each as a start and an end. `None` if it is outside the range of depths.
    #[inline(always)]
    fn screen_rectangle(&self, bounds: Aabb) -> Option<[usize; 4]> {
        let (min_depth, max_depth) = self.depth_range(bounds);
        if max_depth < self.near || min_depth > self.far {
            return None;
        }

        // The dot products of the eight corners with a vector: those of the face at the lowest Z, then of the other.
        let Aabb { min, max } = bounds;
        let xs = Vec4::new(min.x, max.x, min.x, max.x);
        let ys = Vec4::new(min.y, min.y, max.y, max.y);
        let dot_corners = |vector: Vec3A| {
            let in_plane = xs * vector.x + ys * vector.y;
            (in_plane + min.z * vector.z, in_plane + max.z * vector.z)
        };
        let depths = dot_corners(self.forward);

        let extent = |screen_axis: usize| {
            let (first, second) = dot_corners(self.to_pixels[screen_axis]);
            let half = HALF_SIZE[screen_axis];
            let size = half * 2.0;
            let (start, end) = if !self.is_perspective {
                lane_range(first, second)
            } else if min_depth > max_depth * MIN_DEPTH_RATIO {
                lane_range(first / depths.0, second / depths.1)
            } else {
                // The box reaches behind the eye, where corners project wrongly. Unless it is outside a side plane,
                // take the whole picture, which the silhouette then trims.
                let is_outside = |sign: f32| {
                    (first * sign - depths.0 * half).min(second * sign - depths.1 * half).min_element() > 0.0
                };
                if is_outside(1.0) || is_outside(-1.0) { (size, size) } else { (-half, half) }
            };
            let margin = PIXEL_MARGIN + if self.is_perspective { 0.0 } else { (end - start) * ORTHOGRAPHIC_MARGIN };
            ((start + half - margin).clamp(0.0, size) as u32, (end + half + margin + 1.0).clamp(0.0, size) as u32)
        };
        let (left, right) = extent(0);
        let (top, bottom) = extent(1);
        Some([left as usize, right as usize, top as usize, bottom as usize])
    }
}

/// The smallest and the greatest of eight values.
#[inline(always)]
fn lane_range(first: Vec4, second: Vec4) -> (f32, f32) {
    (first.min(second).min_element(), first.max(second).max_element())
}
