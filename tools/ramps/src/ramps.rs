//! Two ramps and their place in the world.

use glam::DVec3;

use crate::mapping::Mapping;

/// A light texture, before it is multiplied out. Colours are linear.
pub struct Ramps {
    pub(crate) mapping: Mapping,
    /// One colour for each column of texels.
    pub(crate) along: Vec<DVec3>,
    /// One colour for each row. Each channel peaks at one, so that the other ramp holds the brightness and the hue.
    pub(crate) across: Vec<DVec3>,
    /// The light that a texel of one stands for.
    pub(crate) white: f64,
}

impl Ramps {
    /// Normalises `across`, and sets `white` to the brightest texel.
    pub(crate) fn new(mapping: Mapping, along: Vec<DVec3>, across: Vec<DVec3>) -> Self {
        let across_peak = peak(&across);
        let along: Vec<DVec3> = along.iter().map(|colour| colour * across_peak).collect();
        let divisor = across_peak.max(DVec3::splat(f64::MIN_POSITIVE));
        let across = across.iter().map(|colour| colour / divisor).collect();
        Self { mapping, white: peak(&along).max_element(), along, across }
    }

    /// In texels, along and across.
    pub(crate) fn size(&self) -> [usize; 2] {
        [self.along.len(), self.across.len()]
    }

    /// The light at one texel.
    pub(crate) fn product(&self, x: usize, y: usize) -> DVec3 {
        self.along[x] * self.across[y]
    }

    /// A light as the PNG stores it: divided by white, clamped and in sRGB, from 0 to 255. It is not rounded.
    pub(crate) fn to_srgb_steps(&self, light: DVec3) -> DVec3 {
        let exposed = (light / self.white).min(DVec3::ONE).as_vec3();
        bakehouse_texture::srgb::to_encoded(exposed.extend(1.0)).truncate().as_dvec3() * 255.0
    }

    pub(crate) fn to_srgb_bytes(&self, light: DVec3) -> [u8; 3] {
        self.to_srgb_steps(light).to_array().map(|step| step.round() as u8)
    }

    /// The light at every texel, row by row.
    pub(crate) fn products(&self) -> impl Iterator<Item = DVec3> {
        (0..self.across.len()).flat_map(move |y| (0..self.along.len()).map(move |x| self.product(x, y)))
    }
}

/// The maximum of each channel.
pub fn peak(ramp: &[DVec3]) -> DVec3 {
    ramp.iter().copied().fold(DVec3::ZERO, DVec3::max)
}
