//! Distances to a silhouette.

use bakehouse_geometry::{Bilinear, Metric, Wrap, distance_transform};
use glam::Vec2;

/// Pixels to the nearest edge of a silhouette, below zero inside it. Gaps of up to two pixels count as inside, since
/// a proxy spans those and cuts them out in its texture.
pub struct Outline {
    pub distances: Vec<f32>,
    width: usize,
}

impl Outline {
    pub fn of(depths: &[f32], width: usize) -> Self {
        let mut inside: Vec<u8> = depths.iter().map(|depth| u8::from(depth.is_finite())).collect();
        close(&mut inside, &[1, width]);
        let mut distances = vec![1e4; inside.len()];
        for at in 0..inside.len() - width {
            for next in [at + 1, at + width].into_iter().filter(|&next| inside[next] != inside[at]) {
                (distances[at], distances[next]) = (0.5, 0.5);
            }
        }
        distance_transform(&mut distances, width, Metric::Octile);
        distances.iter_mut().zip(inside).for_each(|(distance, inside)| *distance *= 1.0 - 2.0 * f32::from(inside));
        Self { distances, width }
    }

    /// Between pixels; the first one's centre is at zero.
    #[inline]
    pub fn at(&self, place: Vec2) -> f32 {
        let size = [self.width, self.distances.len() / self.width];
        let inside = place.clamp(Vec2::ZERO, Vec2::new(size[0] as f32, size[1] as f32) - 1.0);
        let distance = Bilinear::at(inside).sample(size, [Wrap::Clamp; 2], |x, y| self.distances[y * self.width + x]);
        distance + place.distance(inside)
    }
}

/// Fills gaps of up to two cells in a grid of noughts and ones that has an empty margin of two.
pub fn close(cells: &mut [u8], strides: &[usize]) {
    let mut spread = |combine: fn(u8, u8, u8) -> u8| {
        for &stride in strides {
            let before = cells.to_vec();
            let around = before.iter().zip(&before[stride..]).zip(&before[2 * stride..]);
            cells[stride..].iter_mut().zip(around).for_each(|(cell, ((&a, &b), &c))| *cell = combine(a, b, c));
        }
    };
    spread(|a, b, c| a | b | c);
    spread(|a, b, c| a & b & c);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slit_counts_as_inside_and_the_edge_lies_between_pixels() {
        let is_drawn = |x: usize, y: usize| (4..16).contains(&x) && (4..16).contains(&y) && x != 9;
        let depths: Vec<f32> =
            (0..400).map(|at| if is_drawn(at % 20, at / 20) { 1.0 } else { f32::INFINITY }).collect();
        let outline = Outline::of(&depths, 20);
        assert_eq!([1.0, 3.5, 9.0].map(|x| outline.at(Vec2::new(x, 9.0))), [2.5, 0.0, -5.5]);
    }
}
