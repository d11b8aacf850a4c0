//! An image in memory, at the precision that it was stored in.

use std::ops::Range;

use bytemuck::{Pod, cast, cast_vec};
use glam::{Vec2, Vec4};
use rayon::prelude::*;

use crate::half_float::HalfFloat;

/// A float image of more texels than this, which is 8192 by 4096, may be held in half floats.
const MAX_FULL_FLOAT_TEXELS: usize = 1 << 25;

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

/// An image's texels, at one of four precisions.
#[derive(Clone, Debug, PartialEq)]
pub enum Texels {
    /// 255 stands for one.
    U8(Vec<[u8; 4]>),
    /// 65535 stands for one.
    U16(Vec<[u16; 4]>),
    /// As `F32`, in half the memory.
    F16(Vec<[HalfFloat; 4]>),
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
    /// Half floats, which only those who ask for them get.
    F16,
    /// Floats.
    F32,
}

impl Depth {
    /// The floats that an image of this many texels can afford.
    pub fn floats_for(texels: usize) -> Self {
        if texels > MAX_FULL_FLOAT_TEXELS { Self::F16 } else { Self::F32 }
    }

    /// Whether values are not limited to 0..=1.
    pub fn is_float(self) -> bool {
        self >= Self::F16
    }
}

/// Takes the next row of a band.
type StoreRow<'a> = &'a mut dyn FnMut(&[Vec4]);

trait Texel: Pod + Default + Send + Sync {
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

impl Texel for [HalfFloat; 4] {
    #[inline]
    fn load(self) -> Vec4 {
        Vec4::new(self[0].get(), self[1].get(), self[2].get(), self[3].get())
    }

    #[inline]
    fn store(value: Vec4) -> Self {
        value.to_array().map(HalfFloat::new)
    }
}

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
            Texels::F16($values) => $work,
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
            Depth::F16 => Texels::F16(fill_in_parallel(width, height, |x, y| Texel::store(value(x, y)))),
            Depth::F32 => Texels::F32(fill_in_parallel(width, height, |x, y| Texel::store(value(x, y)))),
        };
        Self { width, height, texels }
    }

    /// An image of zeros, whose memory is taken only as it is written.
    pub fn blank(width: usize, height: usize, depth: Depth) -> Self {
        let count = width * height;
        let texels = match depth {
            Depth::U8 => Texels::U8(vec![[0; 4]; count]),
            Depth::U16 => Texels::U16(vec![[0; 4]; count]),
            Depth::F16 => Texels::F16(cast_vec(vec![[0u16; 4]; count])),
            Depth::F32 => Texels::F32(vec![[0.0; 4]; count]),
        };
        Self { width, height, texels }
    }

    /// Its precision.
    pub fn depth(&self) -> Depth {
        match self.texels {
            Texels::U8(_) => Depth::U8,
            Texels::U16(_) => Depth::U16,
            Texels::F16(_) => Depth::F16,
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

    /// Replaces one channel of one texel of an image of floats.
    #[inline]
    pub(crate) fn set_channel(&mut self, x: usize, y: usize, channel: usize, value: f32) {
        match &mut self.texels {
            Texels::F16(values) => values[y * self.width + x][channel] = HalfFloat::new(value),
            Texels::F32(values) => values[y * self.width + x][channel] = value,
            Texels::U8(_) | Texels::U16(_) => unreachable!("the image has no floats"),
        }
    }

    /// Replaces each texel by `change(x, y, texel)`, on all threads.
    pub fn update(&mut self, change: impl Fn(usize, usize, Vec4) -> Vec4 + Sync) {
        self.update_rows(0..self.height, &change);
    }

    fn update_rows(&mut self, rows: Range<usize>, change: &(dyn Fn(usize, usize, Vec4) -> Vec4 + Sync)) {
        any_depth!(&mut self.texels, values => {
            values.par_chunks_mut(self.width).enumerate().take(rows.end).skip(rows.start).for_each(|(y, row)| {
                for (x, texel) in row.iter_mut().enumerate() {
                    *texel = Texel::store(change(x, y, texel.load()));
                }
            });
        });
    }

    /// Calls `fill` with the number of each band of `rows` rows, on all threads. It gives each row of the band in turn
    /// to the function that it is passed.
    pub fn fill_bands(&mut self, rows: usize, fill: &(dyn Fn(usize, StoreRow) + Sync)) {
        let width = self.width;
        any_depth!(&mut self.texels, values => {
            values.par_chunks_mut(width * rows).enumerate().for_each(|(band, texels)| {
                let mut rows = texels.chunks_mut(width);
                fill(band, &mut |values| {
                    rows.next().into_iter().flatten().zip(values).for_each(|(texel, &value)| *texel = Texel::store(value));
                });
            });
        });
    }

    /// The same values at another precision.
    pub fn converted(&self, depth: Depth) -> Self {
        Self::from_fn(self.width, self.height, depth, |x, y| self.get(x, y))
    }

    /// Each texel through `change`, at another precision. Between 16-bit integers and half floats, that is in place.
    pub fn into_depth(self, depth: Depth, change: impl Fn(Vec4) -> Vec4 + Sync) -> Self {
        fn in_place<A: Texel, B: Texel>(mut values: Vec<A>, change: &(dyn Fn(Vec4) -> Vec4 + Sync)) -> Vec<B> {
            values.par_iter_mut().for_each(|texel| *texel = cast(B::store(change(texel.load()))));
            cast_vec(values)
        }
        let Self { width, height, .. } = self;
        match (self.texels, depth) {
            (Texels::U16(values), Depth::F16) => Self { width, height, texels: Texels::F16(in_place(values, &change)) },
            (Texels::F16(values), Depth::U16) => Self { width, height, texels: Texels::U16(in_place(values, &change)) },
            (texels, _) => {
                let source = Self { width, height, texels };
                Self::from_fn(width, height, depth, |x, y| change(source.get(x, y)))
            }
        }
    }

    /// Adds the rows of an image of the same width below its own.
    pub(crate) fn append(&mut self, strip: &Self) {
        let first_row = self.height;
        self.height += strip.height;
        let count = self.width * self.height;
        any_depth!(&mut self.texels, values => {
            values.reserve_exact(count - values.len());
            values.resize(count, Default::default());
        });
        self.paste_rows(first_row, strip);
    }

    /// Replaces some rows by an image of the same width.
    pub(crate) fn paste_rows(&mut self, first_row: usize, strip: &Self) {
        self.update_rows(first_row..first_row + strip.height, &|x, y, _| strip.get(x, y - first_row));
    }

    /// Puts the bottom row first, in place.
    pub fn flip_vertically(&mut self) {
        any_depth!(&mut self.texels, values => {
            values.reverse();
            values.par_chunks_mut(self.width).for_each(<[_]>::reverse);
        });
    }

    /// An image of the listed columns and rows, in that order, with their texels copied exactly.
    pub fn gather(&self, columns: &[usize], rows: &[usize]) -> Self {
        let width = columns.len();
        let height = rows.len();
        let source_index = |x: usize, y: usize| rows[y] * self.width + columns[x];
        let texels = match &self.texels {
            Texels::U8(values) => Texels::U8(fill_in_parallel(width, height, |x, y| values[source_index(x, y)])),
            Texels::U16(values) => Texels::U16(fill_in_parallel(width, height, |x, y| values[source_index(x, y)])),
            Texels::F16(values) => Texels::F16(fill_in_parallel(width, height, |x, y| values[source_index(x, y)])),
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
            Texels::F16(values) => all_alphas_equal(HalfFloat::new(1.0), values, self.width),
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
