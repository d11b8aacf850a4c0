//! A silhouette with one bit for each sample, and the distance between two of them.

use std::ops::Range;

use bakehouse_geometry::{Mesh, View};
use glam::{Vec2, Vec3};

const WORD_BITS: usize = u64::BITS as usize;
/// A sample is part of the outline only if this many of the nine round it are set. What covers less than a third of a
/// pixel, such as a wire, is too faint to be missed.
const MIN_SET_NEIGHBOURS: usize = 3;

pub struct Mask {
    width: usize,
    height: usize,
    words_per_row: usize,
    words: Vec<u64>,
}

/// How a triangle is drawn.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Fill {
    None,
    Solid,
    /// Sample by sample, where it passes a test.
    Tested,
}

impl Mask {
    fn empty(view: &View) -> Self {
        let words_per_row = view.width.div_ceil(WORD_BITS);
        Self { width: view.width, height: view.height, words_per_row, words: vec![0; words_per_row * view.height] }
    }

    /// Sets the samples for whose column and row `is_set` returns true.
    pub fn from_fn(view: &View, is_set: impl Fn(usize, usize) -> bool) -> Self {
        let mut mask = Self::empty(view);
        for y in 0..view.height {
            mask.set_where(y, 0..view.width, |x| is_set(x, y));
        }
        mask
    }

    /// Draws a mesh in an orthographic view. `fill_of` takes a triangle and whether its front is seen, and `passes`
    /// takes a triangle and the weights of its corners.
    pub fn draw(
        mesh: &Mesh,
        view: &View,
        fill_of: impl Fn(usize, bool) -> Fill,
        passes: impl Fn(usize, Vec3) -> bool,
    ) -> Self {
        let mut mask = Self::empty(view);
        let projected: Vec<Vec2> = mesh.positions.iter().map(|&position| view.pixel(view.relative(position))).collect();
        let corners_of = |triangle: usize| mesh.triangles[triangle].map(|vertex| projected[vertex as usize]);
        // Solid triangles go first, since no sample that they set needs a test.
        let mut tested = Vec::new();
        for triangle in 0..mesh.triangles.len() {
            let corners @ [a, b, c] = corners_of(triangle);
            match fill_of(triangle, (b - a).perp_dot(c - a) < 0.0) {
                Fill::None => {}
                Fill::Solid => for_each_span(corners, view, |y, columns| mask.set(y, columns)),
                Fill::Tested => tested.push(triangle),
            }
        }
        for triangle in tested {
            let corners @ [a, b, c] = corners_of(triangle);
            let scale = 1.0 / (b - a).perp_dot(c - a);
            let weights_at = |x: usize, y: usize| {
                let offset = Vec2::new(x as f32, y as f32) - a;
                let weights = Vec2::new(offset.perp_dot(c - a), (b - a).perp_dot(offset)) * scale;
                Vec3::new(1.0 - weights.element_sum(), weights.x, weights.y)
            };
            for_each_span(corners, view, |y, columns| {
                mask.set_where(y, columns, |x| passes(triangle, weights_at(x, y)))
            });
        }
        mask
    }

    /// The greatest distance, in samples, from a sample of this mask to the nearest of another of the same size.
    pub fn reach_beyond(&self, other: &Self) -> f32 {
        let mut max_squared = 0;
        for (index, (own, others)) in self.words.iter().zip(&other.words).enumerate() {
            let y = index / self.words_per_row;
            for x in set_bits(own & !others).map(|bit| index % self.words_per_row * WORD_BITS + bit) {
                if other.has_sample_within(x, y, max_squared) || self.count_round(x, y) < MIN_SET_NEIGHBOURS {
                    continue;
                }
                let Some(squared) = other.squared_distance(x, y) else { return f32::INFINITY };
                max_squared = squared;
            }
        }
        (max_squared as f32).sqrt()
    }

    fn has_sample_within(&self, x: usize, y: usize, squared_radius: usize) -> bool {
        (0..=squared_radius.isqrt()).any(|rise| {
            let reach = (squared_radius - rise * rise).isqrt();
            let mut rows = [y.wrapping_sub(rise), y + rise].into_iter().filter(|&row| row < self.height);
            rows.any(|row| self.count(row, x.saturating_sub(reach)..x + reach + 1) > 0)
        })
    }

    /// To the nearest set sample, by bisection.
    fn squared_distance(&self, x: usize, y: usize) -> Option<usize> {
        let mut too_near = 0;
        let mut far_enough = self.width * self.width + self.height * self.height;
        self.has_sample_within(x, y, far_enough).then_some(())?;
        while far_enough > too_near + 1 {
            let middle = too_near.midpoint(far_enough);
            *(if self.has_sample_within(x, y, middle) { &mut far_enough } else { &mut too_near }) = middle;
        }
        Some(far_enough)
    }

    fn count_round(&self, x: usize, y: usize) -> usize {
        (y.saturating_sub(1)..(y + 2).min(self.height)).map(|row| self.count(row, x.saturating_sub(1)..x + 2)).sum()
    }

    #[inline]
    fn count(&self, y: usize, columns: Range<usize>) -> usize {
        self.words_of(y, columns).map(|(word, bits)| (self.words[word] & bits).count_ones() as usize).sum()
    }

    #[inline]
    fn set(&mut self, y: usize, columns: Range<usize>) {
        // Most spans are short, and lie within one word.
        let end = columns.end.min(self.width);
        let first_bit = columns.start % WORD_BITS;
        match end.checked_sub(columns.start) {
            None | Some(0) => {}
            Some(length) if first_bit + length < WORD_BITS => {
                self.words[y * self.words_per_row + columns.start / WORD_BITS] |= ((1 << length) - 1) << first_bit;
            }
            Some(_) => self.words_of(y, columns).for_each(|(word, bits)| self.words[word] |= bits),
        }
    }

    #[inline]
    fn set_where(&mut self, y: usize, columns: Range<usize>, passes: impl Fn(usize) -> bool) {
        for (word, bits) in self.words_of(y, columns) {
            let first_column = (word - y * self.words_per_row) * WORD_BITS;
            for bit in set_bits(bits & !self.words[word]).filter(|bit| passes(first_column + bit)) {
                self.words[word] |= 1 << bit;
            }
        }
    }

    /// The index of each word that holds some of these columns, and which of its bits they are.
    #[inline]
    fn words_of(&self, y: usize, columns: Range<usize>) -> impl Iterator<Item = (usize, u64)> + use<> {
        let row_start = y * self.words_per_row;
        let end = columns.end.min(self.width);
        let below =
            |column: usize, word: usize| !u64::MAX.unbounded_shl(column.saturating_sub(word * WORD_BITS) as u32);
        let words = columns.start / WORD_BITS..end.div_ceil(WORD_BITS);
        words.map(move |word| (row_start + word, below(end, word) & !below(columns.start, word)))
    }
}

#[inline]
fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}

/// Visits each row that a triangle crosses, with the columns whose samples it covers. Two triangles compute a shared
/// edge from the same end, so no sample falls between them.
#[inline]
fn for_each_span(mut corners: [Vec2; 3], view: &View, mut visit: impl FnMut(usize, Range<usize>)) {
    for (first, second) in [(0, 1), (1, 2), (0, 1)] {
        if corners[first].y > corners[second].y {
            corners.swap(first, second);
        }
    }
    let [top, middle, bottom] = corners;
    // A cast is cheaper than rounding up, and saturates at zero.
    let next_sample = |position: f32| (position + 1.0) as u32 as usize;
    let slope = |from: Vec2, to: Vec2| (to.x - from.x) / (to.y - from.y);
    let long_slope = slope(top, bottom);
    for (from, to) in [(top, middle), (middle, bottom)] {
        let short_slope = slope(from, to);
        for y in next_sample(from.y)..next_sample(to.y).min(view.height) {
            let a = top.x + long_slope * (y as f32 - top.y);
            let b = from.x + short_slope * (y as f32 - from.y);
            visit(y, next_sample(a.min(b))..next_sample(a.max(b)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn view() -> View {
        View::orthographic(Vec3::Z, Vec3::NEG_Z, Vec3::Y, Vec2::splat(75.0), 150 * 150)
    }

    #[test]
    fn the_tip_of_a_spire_and_the_middle_of_a_hole_set_the_distance_and_a_speck_does_not() {
        let is_block = |x: usize, y: usize| (40..100).contains(&x) && y >= 60;
        let block = Mask::from_fn(&view(), is_block);
        let spire = Mask::from_fn(&view(), |x, y| is_block(x, y) || ((63..65).contains(&x) && y >= 35) || x + y == 0);
        let holed = Mask::from_fn(&view(), |x, y| is_block(x, y) && x.abs_diff(64).max(y.abs_diff(90)) > 3);
        assert_eq!([spire.reach_beyond(&block), block.reach_beyond(&spire)], [25.0, 0.0]);
        assert_eq!(block.reach_beyond(&holed), 4.0);
        assert_eq!(block.reach_beyond(&Mask::empty(&view())), f32::INFINITY);
    }

    #[test]
    fn a_box_is_drawn_without_cracks_whether_solid_or_tested() {
        let cube = Mesh::cuboid(Vec3::splat(-40.0), Vec3::splat(40.0));
        let square = Mask::from_fn(&view(), |x, y| (35..115).contains(&x) && (35..115).contains(&y));
        for fill in [Fill::Solid, Fill::Tested] {
            let fill_of = |triangle: usize, is_front: bool| {
                assert!(!is_front || cube.area_normal(triangle).z > 0.0);
                if is_front { fill } else { Fill::None }
            };
            assert!(
                Mask::draw(&cube, &view(), fill_of, |_, weights| weights.min_element() > -1e-3).words == square.words
            );
        }
    }
}
