//! Texels that hold every map's value, and grids of them: a chart's, or a page's.

use std::ops::{Add, Mul};

use bakehouse_geometry::{Bilinear, Wrap};
use bakehouse_texture::srgb;
use glam::{Vec2, Vec3, Vec4};

/// A texel with less alpha than this is a hole.
pub const ALPHA_CUTOFF: f32 = 0.5;
/// The lowest stored alpha that passes [`ALPHA_CUTOFF`].
const MIN_SOLID_ALPHA: u8 = 128;
/// Texels match if no channel differs by more than these steps of 255. Normals and ORM may differ more than colour,
/// since they only modulate the lighting.
const COLOUR_TOLERANCE: u8 = 3;
const NORMAL_TOLERANCE: u8 = 8;
const ORM_TOLERANCE: u8 = 6;

/// One texel of every map, as stored.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Texel {
    /// sRGB and alpha.
    pub colour: [u8; 4],
    /// In tangent space.
    pub normal: [u8; 3],
    /// Occlusion, roughness and metalness.
    pub orm: [u8; 3],
    /// sRGB.
    pub emission: [u8; 3],
    /// Used by octahedral impostors only.
    pub depth: u8,
}

/// Texels row by row, from the top left.
pub struct TexelGrid {
    pub width: usize,
    pub height: usize,
    pub texels: Vec<Texel>,
}

/// A number or a vector.
pub trait Interpolated: Sized + Add<Output = Self> + Mul<f32, Output = Self> {}
impl<T: Add<Output = T> + Mul<f32, Output = T>> Interpolated for T {}

/// Rounds a value from zero to one to a byte.
#[inline]
pub fn encode_unorm(value: f32) -> u8 {
    (value * 255.0 + 0.5) as u8
}

#[inline]
pub fn encode_unorm3(values: Vec3) -> [u8; 3] {
    values.to_array().map(encode_unorm)
}

#[inline]
pub fn encode_srgb(linear: Vec3) -> [u8; 3] {
    encode_unorm3(srgb::to_encoded(linear.min(Vec3::ONE).extend(1.0)).truncate())
}

impl Texel {
    #[inline]
    pub fn linear_colour(&self) -> Vec4 {
        srgb::to_linear(Vec4::from(self.colour.map(f32::from)) / 255.0)
    }

    pub fn linear_emission(&self) -> Vec3 {
        srgb::to_linear((Vec3::from(self.emission.map(f32::from)) / 255.0).extend(1.0)).truncate()
    }

    #[inline]
    pub fn alpha(&self) -> f32 {
        f32::from(self.colour[3]) / 255.0
    }

    /// The normal along right, up and outward.
    #[inline]
    pub fn tangent_normal(&self) -> Vec3 {
        Vec3::from(self.normal.map(f32::from)) / 127.5 - 1.0
    }

    /// The distance in front of the card, in radii of the bounding sphere.
    #[inline]
    pub fn signed_depth(&self) -> f32 {
        f32::from(self.depth) / 127.5 - 1.0
    }

    /// With this alpha, if there is one.
    #[inline]
    pub fn with_alpha(mut self, alpha: Option<u8>) -> Self {
        self.colour[3] = alpha.unwrap_or(self.colour[3]);
        self
    }

    pub fn is_hole(&self) -> bool {
        self.colour[3] < MIN_SOLID_ALPHA
    }

    /// Whether the two differ too little to be told apart.
    pub fn matches(&self, other: &Self) -> bool {
        let is_within = |a: &[u8], b: &[u8], tolerance: u8| a.iter().zip(b).all(|(a, b)| a.abs_diff(*b) <= tolerance);
        is_within(&self.colour, &other.colour, COLOUR_TOLERANCE)
            && is_within(&self.normal, &other.normal, NORMAL_TOLERANCE)
            && is_within(&self.orm, &other.orm, ORM_TOLERANCE)
            && is_within(&self.emission, &other.emission, COLOUR_TOLERANCE)
    }
}

impl TexelGrid {
    /// Copies the nearest valid texel into each of the others, so that filtering mixes in no background. A texel that
    /// has a value in `fixed_alphas` takes that as its alpha.
    pub fn dilate(&mut self, is_valid: &[bool], fixed_alphas: &[Option<u8>]) {
        let width = self.width;
        let mut is_filled = is_valid.to_vec();
        let mut queue: Vec<u32> = (0..is_valid.len() as u32).filter(|&index| is_valid[index as usize]).collect();
        let mut next = 0;
        while let Some(index) = queue.get(next).map(|&index| index as usize) {
            next += 1;
            let left = (!index.is_multiple_of(width)).then(|| index - 1);
            let right = (!(index + 1).is_multiple_of(width)).then_some(index + 1);
            let above = index.checked_sub(width);
            let below = (index + width < is_valid.len()).then_some(index + width);
            for neighbour in [left, right, above, below].into_iter().flatten() {
                if !std::mem::replace(&mut is_filled[neighbour], true) {
                    self.texels[neighbour] = self.texels[index].with_alpha(fixed_alphas[neighbour]);
                    queue.push(neighbour as u32);
                }
            }
        }
    }

    /// Whether a bilinear sample within a box, given by two corners, may touch a hole.
    pub fn has_hole_near(&self, (min, max): (Vec2, Vec2)) -> bool {
        let near = |low: f32, high: f32, count: usize| {
            ((low - 0.5) as usize).min(count - 1)..((high + 1.5) as usize).min(count)
        };
        let row = |y: usize| &self.texels[y * self.width..][near(min.x, max.x, self.width)];
        near(min.y, max.y, self.height).flat_map(row).any(Texel::is_hole)
    }

    /// Interpolates `decode` of the texels around a point. The first texel's centre is (0.5, 0.5).
    #[inline]
    pub fn sample_bilinear<T: Interpolated>(&self, point: Vec2, decode: impl Fn(&Texel) -> T) -> T {
        let value_at = |x: usize, y: usize| decode(&self.texels[y * self.width + x]);
        Bilinear::at(point - 0.5).sample([self.width, self.height], [Wrap::Clamp; 2], value_at)
    }
}
