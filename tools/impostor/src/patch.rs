//! Rectangles of texels: a chart's, or a page's.

use bakehouse_geometry::{Bilinear, Wrap};
use bakehouse_texture::srgb;
use glam::{Vec2, Vec3, Vec4};

/// One texel of every map, as stored.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Texel {
    /// sRGB and alpha.
    pub colour: [u8; 4],
    pub normal: [u8; 3],
    pub orm: [u8; 3],
    /// sRGB.
    pub emission: [u8; 3],
    /// Of octahedral pictures only.
    pub depth: u8,
}

#[derive(Clone, Default)]
pub struct Patch {
    pub width: usize,
    pub height: usize,
    pub texels: Vec<Texel>,
}

#[inline]
pub fn bytes(values: Vec3) -> [u8; 3] {
    (values * 255.0 + 0.5).to_array().map(|value| value as u8)
}

#[inline]
pub fn srgb_bytes(linear: Vec3) -> [u8; 3] {
    bytes(srgb::to_encoded(linear.min(Vec3::ONE).extend(1.0)).truncate())
}

impl Texel {
    #[inline]
    pub fn linear_colour(&self) -> Vec4 {
        srgb::to_linear(Vec4::from(self.colour.map(f32::from)) / 255.0)
    }

    /// Right, up and out.
    #[inline]
    pub fn unit_normal(&self) -> Vec3 {
        Vec3::from(self.normal.map(f32::from)) / 127.5 - 1.0
    }

    /// Whether nobody could tell the two apart. Normals may differ more, since they only tint the light.
    pub fn is_like(&self, other: &Self) -> bool {
        let within = |a: &[u8], b: &[u8], steps: u8| a.iter().zip(b).all(|(a, b)| a.abs_diff(*b) <= steps);
        within(&self.colour, &other.colour, 3)
            && within(&self.normal, &other.normal, 8)
            && within(&self.orm, &other.orm, 6)
            && within(&self.emission, &other.emission, 3)
    }
}

impl Patch {
    /// Gives the texels that are not `known` the look of the nearest that is, so that filtering brings in nothing
    /// foreign. Those with an alpha of their own keep it.
    pub fn spread(&mut self, known: &[bool], alphas: &[Option<u8>]) {
        let width = self.width;
        let mut is_filled = known.to_vec();
        let mut queue: Vec<u32> = (0..known.len() as u32).filter(|&at| known[at as usize]).collect();
        let mut next = 0;
        while let Some(at) = queue.get(next).map(|&at| at as usize) {
            next += 1;
            let (left, right) = (!at.is_multiple_of(width), !(at + 1).is_multiple_of(width));
            let around = [left.then(|| at - 1), right.then_some(at + 1), at.checked_sub(width), Some(at + width)];
            for other in around.into_iter().flatten().filter(|&other| other < known.len()) {
                if !std::mem::replace(&mut is_filled[other], true) {
                    self.texels[other] = self.texels[at];
                    self.texels[other].colour[3] = alphas[other].unwrap_or(self.texels[at].colour[3]);
                    queue.push(other as u32);
                }
            }
        }
    }

    /// The mean of `value` around a place, where the first texel's centre is (0.5, 0.5).
    #[inline]
    pub fn bilinear(&self, place: Vec2, value: impl Fn(&Texel) -> Vec4) -> Vec4 {
        let value_at = |x: usize, y: usize| value(&self.texels[y * self.width + x]);
        Bilinear::at(place - 0.5).sample([self.width, self.height], [Wrap::Clamp; 2], value_at)
    }
}
