//! The points that rays are cast through.

use glam::Vec2;

/// Where rays are to be cast, in ray space. All vertices of a column have the same x.
#[derive(Clone, Debug, PartialEq)]
pub struct Lattice {
    /// The x of each column, ascending.
    pub across: Vec<f32>,
    /// The y of each vertex, column by column, ascending in each.
    pub along: Vec<f32>,
}

impl Lattice {
    pub fn rows(&self) -> usize {
        self.along.len() / self.across.len()
    }

    /// The y of each vertex of one column.
    pub fn column(&self, column: usize) -> &[f32] {
        &self.along[column * self.rows()..][..self.rows()]
    }

    /// The lowest and highest corner.
    pub fn bounds(&self) -> (Vec2, Vec2) {
        let min_y = self.along.iter().copied().fold(f32::MAX, f32::min);
        let max_y = self.along.iter().copied().fold(f32::MIN, f32::max);
        (Vec2::new(self.across[0], min_y), Vec2::new(self.across[self.across.len() - 1], max_y))
    }

    /// The same spacing with another number of columns.
    pub fn resample_columns(&self, columns: usize) -> Self {
        let last = self.across.len() - 1;
        let mut resampled = Self { across: Vec::new(), along: Vec::new() };
        for column in 0..columns {
            let position = (column * last) as f32 / (columns - 1) as f32;
            let left = (position as usize).min(last - 1);
            let lerp = |from: f32, to: f32| from + (to - from) * (position - left as f32);
            resampled.across.push(lerp(self.across[left], self.across[left + 1]));
            let pairs = self.column(left).iter().zip(self.column(left + 1));
            resampled.along.extend(pairs.map(|(&from, &to)| lerp(from, to)));
        }
        resampled
    }
}
