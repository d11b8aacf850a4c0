//! Converts stored texels to values that may be averaged, and back.

use bakehouse_texture::{Depth, Image, srgb};
use glam::{Vec3, Vec4};

/// Added to alpha where it weights colour, so that an area that is wholly clear keeps its colour. It is too small to
/// matter beside any visible texel.
const MIN_ALPHA_WEIGHT: f32 = 1.0 / 65_536.0;
/// A mean of normals whose squared length is below this has no reliable direction.
const MIN_NORMAL_LENGTH_SQUARED: f32 = 1e-4;

/// How a chain's stored texels are converted for filtering.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct FilterSpace {
    /// Whether colour is stored as sRGB, and filtered in linear light.
    pub srgb: bool,
    /// Whether colour is premultiplied by alpha for filtering.
    pub alpha_weighted: bool,
    /// Whether texels are filtered as unit vectors. This overrides the other two.
    pub normal: bool,
}

impl FilterSpace {
    pub const NORMALS: Self = Self { srgb: false, alpha_weighted: false, normal: true };

    /// Converts a stored texel to a value that may be averaged.
    #[inline]
    pub fn load(self, stored: Vec4) -> Vec4 {
        if self.normal {
            return (stored.truncate() * 2.0 - 1.0).normalize_or(Vec3::Z).extend(stored.w);
        }
        let linear = if self.srgb { srgb::to_linear(stored) } else { stored };
        if self.alpha_weighted { (linear * alpha_weight(linear)).with_w(linear.w) } else { linear }
    }

    /// Converts an average back to a stored texel. Normals that cancel become +Z.
    #[inline]
    pub fn store(self, mean: Vec4) -> Vec4 {
        if self.normal {
            let normal = mean.truncate();
            let direction =
                if normal.length_squared() > MIN_NORMAL_LENGTH_SQUARED { normal.normalize() } else { Vec3::Z };
            return (direction * 0.5 + 0.5).extend(mean.w);
        }
        let linear = if self.alpha_weighted { (mean / alpha_weight(mean)).with_w(mean.w) } else { mean };
        if self.srgb { srgb::to_encoded(linear) } else { linear }
    }
}

/// The weight of a texel's colour in an average. It is never zero.
#[inline]
pub fn alpha_weight(texel: Vec4) -> f32 {
    texel.w.max(0.0) + MIN_ALPHA_WEIGHT
}

/// The precision of averages of an image: half floats only if it is itself too large for whole ones.
pub fn mean_depth(image: &Image) -> Depth {
    if image.depth() == Depth::F16 { Depth::F16 } else { Depth::F32 }
}
