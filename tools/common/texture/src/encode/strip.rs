//! One row of blocks, in the sample type that an encoder takes.

use ctt_intel_texture_compressor::Surface;
use half::f16;

use crate::{Image, Texels};

/// The texels of a 4x4 block, row by row.
pub type Block = [[u8; 4]; 16];

/// Texels of `N` bytes. Its sides are whole blocks: beyond the image, the last row and column repeat.
pub struct Strip<const N: usize = 4> {
    pub width: usize,
    pub height: usize,
    pub texels: Vec<[u8; N]>,
}

impl<const N: usize> Strip<N> {
    fn gather(
        image: &Image,
        row: usize,
        (block_width, height): (usize, usize),
        append_row: impl Fn(usize, &mut Vec<[u8; N]>),
    ) -> Self {
        let width = image.width.next_multiple_of(block_width);
        let mut texels = Vec::with_capacity(width * height);
        for line in 0..height {
            append_row((row * height + line).min(image.height - 1), &mut texels);
            texels.resize((line + 1) * width, texels[texels.len() - 1]);
        }
        Self { width, height, texels }
    }

    pub fn surface(&self) -> Surface<'_, N> {
        Surface::new(self.texels.as_flattened(), self.width as u32, self.height as u32, (self.width * N) as u32)
    }

    pub fn map<const M: usize>(&self, change: impl Fn([u8; N]) -> [u8; M]) -> Strip<M> {
        Strip { width: self.width, height: self.height, texels: self.texels.iter().copied().map(change).collect() }
    }
}

impl Strip {
    /// One row of blocks as RGBA bytes. With `opaque`, every alpha is 255.
    pub fn rgba8(image: &Image, row: usize, block: (usize, usize), opaque: bool) -> Self {
        let mut strip = Self::gather(image, row, block, |y, out| match &image.texels {
            Texels::U8(texels) => out.extend_from_slice(&texels[y * image.width..][..image.width]),
            _ => out
                .extend((0..image.width).map(|x| (image.get(x, y) * 255.0 + 0.5).to_array().map(|value| value as u8))),
        });
        if opaque {
            for texel in &mut strip.texels {
                texel[3] = 255;
            }
        }
        strip
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        let quads = self.texels.as_chunks::<4>().0;
        let columns = self.width / 4;
        (0..columns).map(move |column| bytemuck::cast([0, 1, 2, 3].map(|line| quads[line * columns + column])))
    }
}

impl Strip<8> {
    /// One row of blocks as little-endian half floats, finite and no less than `min`.
    pub fn rgba16f(image: &Image, row: usize, block: (usize, usize), min: f32) -> Self {
        // Adding zero drops the sign of -0, which an unsigned format would take for a huge number.
        let to_half = |value: f32| f16::from_f32(value.clamp(min.max(f16::MIN.into()), f16::MAX.into()) + 0.0);
        Self::gather(image, row, block, |y, out| {
            let texel =
                |x| bytemuck::cast::<_, [u8; 8]>(image.get(x, y).to_array().map(|value| to_half(value).to_le_bytes()));
            out.extend((0..image.width).map(texel));
        })
    }
}

/// The sum of the squared differences in every channel.
pub fn squared_error(first: &Block, second: &Block) -> u32 {
    first.as_flattened().iter().zip(second.as_flattened()).map(|(a, b)| u32::from(a.abs_diff(*b)).pow(2)).sum()
}

pub fn is_flat(block: &Block) -> bool {
    block.iter().all(|texel| *texel == block[0])
}
