//! Reads a texture as a GPU does: in linear light, bilinearly, from the mip level that suits the area.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use anyhow::Result;
use bakehouse_geometry::{Bilinear, Wrap};
use glam::{Vec2, Vec4};

use crate::{Depth, Image, Texels, srgb};

/// When the cache grows past this, textures that are not in use are dropped.
const MAX_CACHE_BYTES: usize = 512 << 20;
/// The memory for a texel of the first level, with its share of the smaller ones.
const BYTES_PER_TEXEL: usize = 5;
/// Added to alpha where it weights colour, so that a wholly clear area keeps its colour.
const MIN_WEIGHT: f32 = 1e-3;

/// What each byte stands for, as a plain number and as sRGB.
static BYTE_VALUES: LazyLock<[[f32; 256]; 2]> = LazyLock::new(|| {
    let plain = |byte: usize| byte as f32 / 255.0;
    [std::array::from_fn(plain), std::array::from_fn(|byte| srgb::to_linear(Vec4::splat(plain(byte))).x)]
});

/// What a material takes a texture for.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum TextureKind {
    /// sRGB.
    Colour,
    /// Plain numbers.
    Data,
    /// Normals, perhaps without their Z.
    Normals,
    /// The same, or heights, which are turned into normals.
    NormalsOrBump,
}

impl TextureKind {
    /// How many kinds there are.
    pub const COUNT: usize = Self::NormalsOrBump as usize + 1;
}

/// Decodes each image file once, however many models use it.
#[derive(Default)]
pub struct SamplerCache {
    samplers: Mutex<HashMap<(blake3::Hash, TextureKind), Arc<Sampler>>>,
}

/// A texture and its mips, in 8 bits.
pub struct Sampler {
    levels: Vec<MipLevel>,
    has_alpha: bool,
    /// Whether it is a colour whose alpha may be opacity. Colour under holes is often black, and must not darken a
    /// mean.
    is_alpha_weighted: bool,
}

struct MipLevel {
    width: usize,
    height: usize,
    texels: Vec<[u8; 4]>,
    byte_values: &'static [f32; 256],
}

impl SamplerCache {
    /// The sampler of an image file.
    pub fn get(&self, file: &[u8], kind: TextureKind) -> Result<Arc<Sampler>> {
        let key = (blake3::hash(file), kind);
        let samplers = || self.samplers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(sampler) = samplers().get(&key) {
            return Ok(sampler.clone());
        }
        // Decoding uses other threads, which may call this too, so the lock is not held meanwhile.
        let mut image = crate::decode_texture(file)?;
        match kind {
            TextureKind::NormalsOrBump if image.holds_heights() => image = image.heights_to_normals(),
            TextureKind::NormalsOrBump | TextureKind::Normals => image.reconstruct_missing_z(),
            TextureKind::Colour | TextureKind::Data => {}
        }
        let sampler = Arc::new(Sampler::new(image, kind == TextureKind::Colour));

        let mut samplers = samplers();
        let texels: usize = samplers.values().map(|sampler| sampler.levels[0].texels.len()).sum();
        if texels * BYTES_PER_TEXEL > MAX_CACHE_BYTES {
            samplers.retain(|_, sampler| Arc::strong_count(sampler) > 1);
        }
        Ok(samplers.entry(key).or_insert(sampler).clone())
    }
}

impl Sampler {
    fn new(mut image: Image, is_srgb: bool) -> Self {
        if is_srgb && image.depth() == Depth::F32 {
            image.update(|_, _, texel| srgb::to_encoded(texel));
        }
        let has_alpha = !image.is_opaque();
        let mut levels = vec![MipLevel::new(image, is_srgb)];
        while let Some(last) = levels.last().filter(|level| level.texels.len() > 1) {
            levels.push(last.downsample(is_srgb));
        }
        Self { levels, has_alpha, is_alpha_weighted: has_alpha && is_srgb }
    }

    /// Whether any texel's alpha is below one.
    pub fn has_alpha(&self) -> bool {
        self.has_alpha
    }

    /// Linear values, averaged over about `uv_area`. With `nearest`, magnified texels are squares.
    #[inline]
    pub fn sample(&self, uv: Vec2, uv_area: f32, wrap: [Wrap; 2], nearest: bool) -> Vec4 {
        let texels_covered = (uv_area * self.levels[0].texels.len() as f32) as u32;
        let level = (texels_covered.max(1).ilog2() as usize / 2).min(self.levels.len() - 1);
        let nearest = nearest && level == 0;
        if self.is_alpha_weighted {
            unpremultiply(self.levels[level].sample(uv, wrap, nearest, premultiply))
        } else {
            self.levels[level].sample(uv, wrap, nearest, |texel| texel)
        }
    }
}

impl MipLevel {
    fn new(image: Image, is_srgb: bool) -> Self {
        let Texels::U8(texels) = image.texels else { return Self::new(image.converted(Depth::U8), is_srgb) };
        Self { width: image.width, height: image.height, texels, byte_values: &BYTE_VALUES[usize::from(is_srgb)] }
    }

    fn downsample(&self, is_srgb: bool) -> Self {
        let mean = |x: usize, y: usize| {
            let texel = |(right, down): (usize, usize)| {
                self.get((2 * x + right).min(self.width - 1), (2 * y + down).min(self.height - 1))
            };
            let texels = [(0, 0), (1, 0), (0, 1), (1, 1)].map(texel);
            if is_srgb {
                srgb::to_encoded(unpremultiply(texels.into_iter().map(premultiply).sum::<Vec4>() / 4.0))
            } else {
                texels.iter().sum::<Vec4>() / 4.0
            }
        };
        Self::new(Image::from_fn(self.width.div_ceil(2), self.height.div_ceil(2), Depth::U8, mean), is_srgb)
    }

    #[inline]
    fn get(&self, x: usize, y: usize) -> Vec4 {
        let [r, g, b, a] = self.texels[y * self.width + x].map(usize::from);
        Vec4::new(self.byte_values[r], self.byte_values[g], self.byte_values[b], a as f32 / 255.0)
    }

    #[inline]
    fn sample(&self, uv: Vec2, wrap: [Wrap; 2], nearest: bool, prepare: impl Fn(Vec4) -> Vec4) -> Vec4 {
        let position = uv * Vec2::new(self.width as f32, self.height as f32);
        if nearest {
            let [x, y] = Bilinear::at(position).first;
            return prepare(self.get(wrap[0].apply(x, self.width), wrap[1].apply(y, self.height)));
        }
        Bilinear::at(position - 0.5).sample([self.width, self.height], wrap, |x, y| prepare(self.get(x, y)))
    }
}

#[inline]
fn premultiply(texel: Vec4) -> Vec4 {
    texel.with_w(1.0) * (texel.w + MIN_WEIGHT)
}

#[inline]
fn unpremultiply(mean: Vec4) -> Vec4 {
    (mean / mean.w).with_w(mean.w - MIN_WEIGHT)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn white_then(second: [u8; 4]) -> Image {
        Image { width: 2, height: 1, texels: Texels::U8(vec![[255; 4], second]) }
    }

    #[test]
    fn black_under_holes_does_not_darken_the_mips() {
        assert_eq!(Sampler::new(white_then([0; 4]), true).levels[1].texels[0][..3], [255; 3]);
    }

    #[test]
    fn srgb_texels_are_blended_in_linear_light_unless_they_are_magnified_as_squares() {
        let sampler = Sampler::new(white_then([0, 0, 0, 255]), true);
        let red = |nearest| sampler.sample(Vec2::new(0.375, 0.5), 0.0, [Wrap::Clamp; 2], nearest).x;
        assert_eq!([red(false), red(true)], [0.75, 1.0]);
    }
}
