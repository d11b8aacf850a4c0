//! Reads a grid of values between its samples: an image, a height map or a distance field.

use std::ops::{Add, Mul};

use glam::{DVec2, Vec2};

/// Coordinates are clamped to this, so that whole numbers and their neighbours cannot overflow.
const MAX_COORDINATE: f64 = 1e15;

/// What lies beyond a grid's edge.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Wrap {
    /// The grid is tiled.
    Repeat,
    /// The grid is tiled, with every other tile mirrored.
    Mirror,
    /// The edge's samples are repeated.
    Clamp,
}

impl Wrap {
    /// The index inside the grid that `index` wraps to, along an axis that has `size` samples.
    #[inline]
    pub fn apply(self, index: i64, size: usize) -> usize {
        let size = size as i64;
        let wrapped = match self {
            _ if (0..size).contains(&index) => index,
            Self::Repeat => index.rem_euclid(size),
            Self::Mirror => index.rem_euclid(2 * size).min((-1 - index).rem_euclid(2 * size)),
            Self::Clamp => index.clamp(0, size - 1),
        };
        wrapped as usize
    }
}

/// The four samples around a point, and where it lies between them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bilinear {
    /// The lower column and row, which may be outside the grid.
    pub first: [i64; 2],
    /// The weights of the higher column and row.
    pub fraction: Vec2,
}

impl Bilinear {
    /// Samples lie at whole coordinates, so subtract a half from a position in texels.
    #[inline]
    pub fn at(point: impl Into<DVec2>) -> Self {
        let point: DVec2 = point.into();
        let (column, across) = floor_and_fraction(point.x);
        let (row, down) = floor_and_fraction(point.y);
        Self { first: [column, row], fraction: Vec2::new(across, down) }
    }

    /// Each sample's column and row, not wrapped, with its weight.
    #[inline]
    pub fn taps(self) -> [([i64; 2], f32); 4] {
        let [column, row] = self.first;
        let Vec2 { x: across, y: down } = self.fraction;
        [
            ([column, row], (1.0 - across) * (1.0 - down)),
            ([column + 1, row], across * (1.0 - down)),
            ([column, row + 1], (1.0 - across) * down),
            ([column + 1, row + 1], across * down),
        ]
    }

    /// Interpolates `value(column, row)` in a grid of this many columns and rows.
    #[inline]
    pub fn sample<T>(self, [columns, rows]: [usize; 2], wrap: [Wrap; 2], value: impl Fn(usize, usize) -> T) -> T
    where
        T: Add<Output = T> + Mul<f32, Output = T>,
    {
        let lerp = |low: T, high: T, fraction: f32| low * (1.0 - fraction) + high * fraction;
        let [column, row] = self.first;
        let left = wrap[0].apply(column, columns);
        let right = wrap[0].apply(column + 1, columns);
        let along = |row: usize| lerp(value(left, row), value(right, row), self.fraction.x);
        lerp(along(wrap[1].apply(row, rows)), along(wrap[1].apply(row + 1, rows)), self.fraction.y)
    }
}

/// `floor` is a function call on processors without SSE4, and a cast is not.
#[inline]
fn floor_and_fraction(coordinate: f64) -> (i64, f32) {
    let coordinate = coordinate.clamp(-MAX_COORDINATE, MAX_COORDINATE);
    let truncated = coordinate as i64;
    let floor = truncated - i64::from(truncated as f64 > coordinate);
    (floor, (coordinate - floor as f64) as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_wrap_mode_finds_its_samples() {
        let wrapped = |wrap: Wrap| [-2, -1, 0, 3, 4, 9].map(|index| wrap.apply(index, 4));
        assert_eq!(wrapped(Wrap::Repeat), [2, 3, 0, 3, 0, 1]);
        assert_eq!(wrapped(Wrap::Mirror), [1, 0, 0, 3, 3, 1]);
        assert_eq!(wrapped(Wrap::Clamp), [0, 0, 0, 3, 3, 3]);
    }

    #[test]
    fn a_plane_is_interpolated_exactly_and_taps_agree() {
        let plane = |column: usize, row: usize| column as f32 + 10.0 * row as f32;
        let bilinear = Bilinear::at(Vec2::new(1.25, 0.5));
        assert_eq!(bilinear.sample([4, 2], [Wrap::Clamp; 2], plane), 6.25);
        let weighted = bilinear.taps().map(|([column, row], weight)| plane(column as usize, row as usize) * weight);
        assert_eq!(weighted.iter().sum::<f32>(), 6.25);
    }

    #[test]
    fn a_point_before_the_first_sample_blends_with_the_last_when_the_grid_repeats() {
        let bilinear = Bilinear::at(Vec2::new(-0.25, 0.0));
        assert_eq!(bilinear.sample([4, 1], [Wrap::Repeat; 2], |column, _| column as f32), 0.75);
    }
}
