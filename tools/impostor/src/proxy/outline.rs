//! Distances to a silhouette.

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
        for _ in 0..2 {
            sweep(&mut distances, width);
            distances.reverse();
        }
        distances.iter_mut().zip(inside).for_each(|(distance, inside)| *distance *= 1.0 - 2.0 * f32::from(inside));
        Self { distances, width }
    }

    /// Between pixels; the first one's centre is at zero.
    #[inline]
    pub fn at(&self, place: Vec2) -> f32 {
        let last = Vec2::new(self.width as f32, (self.distances.len() / self.width) as f32) - 1.001;
        let inside = place.clamp(Vec2::ZERO, last);
        let (x, y) = (inside.x as usize, inside.y as usize);
        let row = |y: usize| {
            let (left, right) = (self.distances[y * self.width + x], self.distances[y * self.width + x + 1]);
            left + (right - left) * (inside.x - x as f32)
        };
        row(y) + (row(y + 1) - row(y)) * (inside.y - y as f32) + place.distance(inside)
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

/// Carries distances down and to the right.
fn sweep(distances: &mut [f32], width: usize) {
    let least = |a: f32, b: f32| if a < b { a } else { b };
    for start in (width..distances.len()).step_by(width) {
        let (above, row) = distances[start - width..start + width].split_at_mut(width);
        for (cell, three) in row[1..].iter_mut().zip(above.windows(3)) {
            *cell = least(least(*cell, three[1] + 1.0), least(three[0], three[2]) + std::f32::consts::SQRT_2);
        }
        (1..width).for_each(|x| row[x] = least(row[x], row[x - 1] + 1.0));
    }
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
