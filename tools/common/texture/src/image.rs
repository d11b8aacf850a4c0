//! An image in memory, at the precision that it was stored in.

use glam::{Vec2, Vec4};
use rayon::prelude::*;

/// Red, green, blue and alpha, row by row from the top. Grey is repeated; a missing alpha is opaque.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// In texels; at least one.
    pub width: usize,
    /// In texels; at least one.
    pub height: usize,
    /// As stored: no transfer function has been applied, and colour is not multiplied by alpha.
    pub texels: Texels,
}

/// An image's texels, at one of three precisions.
#[derive(Clone, Debug, PartialEq)]
pub enum Texels {
    /// 255 stands for one.
    U8(Vec<[u8; 4]>),
    /// 65535 stands for one.
    U16(Vec<[u16; 4]>),
    /// Finite, and not limited to 0..=1.
    F32(Vec<[f32; 4]>),
}

/// Which kind of [`Texels`], from coarse to fine.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Depth {
    /// 8 bits a channel.
    U8,
    /// 16 bits a channel.
    U16,
    /// Floats.
    F32,
}

trait Texel: Copy + Default + Send + Sync {
    fn load(self) -> Vec4;
    fn store(value: Vec4) -> Self;
}

macro_rules! integer_texel {
    ($integer:ty) => {
        impl Texel for [$integer; 4] {
            #[inline]
            fn load(self) -> Vec4 {
                Vec4::new(self[0].into(), self[1].into(), self[2].into(), self[3].into()) / f32::from(<$integer>::MAX)
            }

            #[inline]
            fn store(value: Vec4) -> Self {
                let steps = value * f32::from(<$integer>::MAX) + 0.5;
                [steps.x as $integer, steps.y as $integer, steps.z as $integer, steps.w as $integer]
            }
        }
    };
}
integer_texel!(u8);
integer_texel!(u16);

impl Texel for [f32; 4] {
    #[inline]
    fn load(self) -> Vec4 {
        self.into()
    }

    #[inline]
    fn store(value: Vec4) -> Self {
        value.into()
    }
}

macro_rules! any_depth {
    ($texels:expr, $values:ident => $work:expr) => {
        match $texels {
            Texels::U8($values) => $work,
            Texels::U16($values) => $work,
            Texels::F32($values) => $work,
        }
    };
}

impl Image {
    /// An image whose texel at (x, y) is `value(x, y)`, rounded and clamped as the depth needs. All threads work on it.
    pub fn from_fn(width: usize, height: usize, depth: Depth, value: impl Fn(usize, usize) -> Vec4 + Sync) -> Self {
        let value: &(dyn Fn(usize, usize) -> Vec4 + Sync) = &value;
        let texels = match depth {
            Depth::U8 => Texels::U8(fill_in_parallel(width, height, |x, y| Texel::store(value(x, y)))),
            Depth::U16 => Texels::U16(fill_in_parallel(width, height, |x, y| Texel::store(value(x, y)))),
            Depth::F32 => Texels::F32(fill_in_parallel(width, height, |x, y| Texel::store(value(x, y)))),
        };
        Self { width, height, texels }
    }

    /// Its precision.
    pub fn depth(&self) -> Depth {
        match self.texels {
            Texels::U8(_) => Depth::U8,
            Texels::U16(_) => Depth::U16,
            Texels::F32(_) => Depth::F32,
        }
    }

    /// One texel, with integers as fractions.
    #[inline]
    pub fn get(&self, x: usize, y: usize) -> Vec4 {
        any_depth!(&self.texels, values => values[y * self.width + x].load())
    }

    /// Replaces one texel.
    #[inline]
    pub fn set(&mut self, x: usize, y: usize, value: Vec4) {
        any_depth!(&mut self.texels, values => values[y * self.width + x] = Texel::store(value));
    }

    /// Replaces each texel by `change(x, y, texel)`, on all threads.
    pub fn update(&mut self, change: impl Fn(usize, usize, Vec4) -> Vec4 + Sync) {
        fn update<T: Texel>(values: &mut [T], width: usize, change: &(dyn Fn(usize, usize, Vec4) -> Vec4 + Sync)) {
            values.par_chunks_mut(width).enumerate().for_each(|(y, row)| {
                for (x, texel) in row.iter_mut().enumerate() {
                    *texel = T::store(change(x, y, texel.load()));
                }
            });
        }
        any_depth!(&mut self.texels, values => update(values, self.width, &change));
    }

    /// The same values at another precision.
    pub fn converted(&self, depth: Depth) -> Self {
        Self::from_fn(self.width, self.height, depth, |x, y| self.get(x, y))
    }

    /// An image of the listed columns and rows, in that order, with their texels copied exactly.
    pub fn gather(&self, columns: &[usize], rows: &[usize]) -> Self {
        let width = columns.len();
        let height = rows.len();
        let source_index = |x: usize, y: usize| rows[y] * self.width + columns[x];
        let texels = match &self.texels {
            Texels::U8(values) => Texels::U8(fill_in_parallel(width, height, |x, y| values[source_index(x, y)])),
            Texels::U16(values) => Texels::U16(fill_in_parallel(width, height, |x, y| values[source_index(x, y)])),
            Texels::F32(values) => Texels::F32(fill_in_parallel(width, height, |x, y| values[source_index(x, y)])),
        };
        Self { width, height, texels }
    }

    /// Computes blue for a normal map that stores only X and Y.
    pub fn reconstruct_normal_z(&mut self) {
        self.update(|_, _, texel| {
            let xy = Vec2::new(texel.x, texel.y) * 2.0 - 1.0;
            texel.with_z((1.0 - xy.length_squared()).max(0.0).sqrt() * 0.5 + 0.5)
        });
    }

    /// Whether every alpha is one.
    pub fn is_opaque(&self) -> bool {
        match &self.texels {
            Texels::U8(values) => all_alphas_equal(u8::MAX, values, self.width),
            Texels::U16(values) => all_alphas_equal(u16::MAX, values, self.width),
            Texels::F32(values) => all_alphas_equal(1.0, values, self.width),
        }
    }
}

/// A row is read to its end, which lets the loop be vectorised.
fn all_alphas_equal<T: Copy + PartialEq + Sync>(one: T, texels: &[[T; 4]], width: usize) -> bool {
    texels.par_chunks(width).all(|row| row.iter().fold(true, |all, texel| all & (texel[3] == one)))
}

fn fill_in_parallel<T: Texel>(width: usize, height: usize, texel: impl Fn(usize, usize) -> T + Sync) -> Vec<T> {
    let mut values = vec![T::default(); width * height];
    values.par_chunks_mut(width).enumerate().for_each(|(y, row)| {
        for (x, value) in row.iter_mut().enumerate() {
            *value = texel(x, y);
        }
    });
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_survives_the_finer_depths_and_values_beyond_are_clamped() {
        let bytes = Image { width: 256, height: 1, texels: Texels::U8((0..=255).map(|byte| [byte; 4]).collect()) };
        assert_eq!(bytes.converted(Depth::U16).converted(Depth::F32).converted(Depth::U8), bytes);
        let clamped = Image::from_fn(1, 1, Depth::U8, |_, _| Vec4::new(-1.0, 0.5, 9.0, 1.0));
        assert_eq!(clamped.texels, Texels::U8(vec![[0, 128, 255, 255]]));
    }
}
