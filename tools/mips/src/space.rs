//! The numbers that may be averaged, and the way to them from what is stored.

use bakehouse_texture::srgb;
use glam::{Vec3, Vec4};

/// The weight of a clear texel's colour. It decides only where all the others are clear too.
const CLEAR_WEIGHT: f32 = 1.0 / 65_536.0;

/// What a chain's stored numbers mean.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Space {
    pub srgb: bool,
    /// Whether colour counts by its alpha.
    pub weighted: bool,
    pub normal: bool,
}

impl Space {
    #[inline]
    pub fn load(self, stored: Vec4) -> Vec4 {
        if self.normal {
            return (stored.truncate() * 2.0 - 1.0).normalize_or(Vec3::Z).extend(stored.w);
        }
        let linear = if self.srgb { srgb::to_linear(stored) } else { stored };
        if self.weighted { (linear * weight(linear)).with_w(linear.w) } else { linear }
    }

    #[inline]
    pub fn store(self, mean: Vec4) -> Vec4 {
        if self.normal {
            // Normals that cancel point nowhere, so they point out.
            let direction = if mean.truncate().length_squared() > 1e-4 { mean.truncate().normalize() } else { Vec3::Z };
            return (direction * 0.5 + 0.5).extend(mean.w);
        }
        let linear = if self.weighted { (mean / weight(mean)).with_w(mean.w) } else { mean };
        if self.srgb { srgb::to_encoded(linear) } else { linear }
    }
}

#[inline]
pub fn weight(texel: Vec4) -> f32 {
    texel.w.max(0.0) + CLEAR_WEIGHT
}
