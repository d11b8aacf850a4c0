//! Converts between an error on a building and the distance from which it cannot be seen.

use crate::source::Source;

/// A texel may be this share of the allowed error, since bilinear filtering spreads it over two.
const TEXEL_ERROR_SHARE: f32 = 0.5;
/// However near a viewer is to a building's centre, its surface is taken to be this share of that distance away.
const MIN_SURFACE_DISTANCE_SHARE: f64 = 0.01;

#[derive(Clone, Copy)]
pub struct Screen {
    /// The pixels that one metre covers, one metre from the eye.
    pub focal_length_pixels: f64,
    /// How many of them an outline may be off.
    pub pixel_error: f64,
}

/// The texels along the diagonal that go with an error of this many diagonals.
pub fn density_for(error: f32) -> f32 {
    1.0 / (error * TEXEL_ERROR_SHARE)
}

impl Screen {
    /// The error, in diagonals, that cannot be seen from this far from a source's centre.
    pub fn max_error(&self, distance_m: f64, source: &Source) -> f32 {
        let distance = distance_m / source.diagonal_m();
        let to_surface = (distance - f64::from(source.radius)).max(distance * MIN_SURFACE_DISTANCE_SHARE);
        (to_surface * self.pixel_error / self.focal_length_pixels) as f32
    }

    /// The distance from a building's centre beyond which neither the outline's error nor a texel shows, even on the
    /// near side of its bounding sphere. All lengths are in diagonals.
    pub fn switch_distance(&self, outline_error: f32, density: f32, radius: f32) -> f64 {
        let error = outline_error.max(1.0 / (density * TEXEL_ERROR_SHARE));
        f64::from(error) / self.pixel_error * self.focal_length_pixels + f64::from(radius)
    }
}
