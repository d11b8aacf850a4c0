//! Averages the rays of one texel.

use bakehouse_world::Surface;
use glam::{Mat3, Vec3};

use super::pattern::MIN_RAYS;
use crate::texels::{Texel, encode_srgb, encode_unorm, encode_unorm3};

/// Colours agree if their range is within this fraction of the brightest, plus the absolute tolerance.
const RELATIVE_COLOUR_TOLERANCE: f32 = 0.2;
/// In linear light. It keeps dark texels from taking every ray.
const ABSOLUTE_COLOUR_TOLERANCE: f32 = 0.01;
/// Normals agree if their mean is longer than this, which is a spread of about 26 degrees.
const MIN_MEAN_NORMAL_LENGTH: f32 = 0.9;
/// The lowest Z of a tangent-space normal. Two-channel formats rebuild Z, and cannot hold a negative one.
const MIN_NORMAL_Z: f32 = 0.05;
/// The ORM of a texel without a hit: unoccluded, rough and not metallic.
const DEFAULT_ORM: [u8; 3] = [255, 255, 0];

/// Sums over the rays of one texel.
pub struct Accumulator {
    sum: Surface,
    depth_sum: f32,
    hits: f32,
    misses: f32,
    min_colour: Vec3,
    max_colour: Vec3,
}

impl Accumulator {
    #[inline]
    pub fn new() -> Self {
        Self {
            sum: Surface::default(),
            depth_sum: 0.0,
            hits: 0.0,
            misses: 0.0,
            min_colour: Vec3::ONE,
            max_colour: Vec3::ZERO,
        }
    }

    #[inline]
    pub fn add_hit(&mut self, surface: Surface) {
        self.sum.colour += surface.colour;
        self.sum.normal += surface.normal;
        self.sum.orm += surface.orm;
        self.sum.emission += surface.emission;
        self.hits += 1.0;
        self.min_colour = self.min_colour.min(surface.colour);
        self.max_colour = self.max_colour.max(surface.colour);
    }

    /// Adds a hit's distance in front of its card, in radii of the bounding sphere.
    #[inline]
    pub fn add_depth(&mut self, depth: f32) {
        self.depth_sum += depth;
    }

    #[inline]
    pub fn add_miss(&mut self) {
        self.misses += 1.0;
    }

    #[inline]
    pub fn has_hit(&self) -> bool {
        self.hits > 0.0
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.hits + self.misses == 0.0
    }

    /// Whether the first rays all missed, or all hit surfaces that agree, so that more would change little.
    #[inline]
    pub fn has_converged(&self) -> bool {
        let tolerance = self.max_colour * RELATIVE_COLOUR_TOLERANCE + ABSOLUTE_COLOUR_TOLERANCE;
        let colours_agree = (self.max_colour - self.min_colour).cmple(tolerance).all();
        let normals_agree = self.sum.normal.length() > MIN_MEAN_NORMAL_LENGTH * self.hits;
        self.misses == MIN_RAYS as f32 || (self.hits == MIN_RAYS as f32 && colours_agree && normals_agree)
    }

    /// The share of the rays that hit. A texel that no viewer sees counts as covered.
    pub fn coverage(&self) -> f32 {
        if self.misses == 0.0 { 1.0 } else { self.hits / (self.hits + self.misses) }
    }

    /// The mean of the hits, opaque, with its normal in `tangent_frame`. Emission above one is dimmed, which keeps its hue.
    pub fn resolve(&self, tangent_frame: Mat3) -> Texel {
        let divisor = self.hits.max(1.0);
        let [red, green, blue] = encode_srgb(self.sum.colour / divisor);

        let normal = (tangent_frame.transpose() * self.sum.normal).normalize_or(Vec3::Z);
        let normal = normal.with_z(normal.z.max(MIN_NORMAL_Z)).normalize();
        Texel {
            colour: [red, green, blue, u8::MAX],
            normal: encode_unorm3(normal * 0.5 + 0.5),
            orm: if self.has_hit() { encode_unorm3(self.sum.orm / divisor) } else { DEFAULT_ORM },
            emission: encode_srgb(self.sum.emission / divisor.max(self.sum.emission.max_element())),
            depth: encode_unorm(self.depth_sum / divisor * 0.5 + 0.5),
        }
    }
}
