//! How near the product comes to the true light.

use glam::DVec3;
use serde::Serialize;
use serde_json::Value;

use crate::gather::LightGrid;
use crate::ramps::Ramps;

/// The report's figures.
#[derive(Serialize)]
pub struct Report {
    /// In texels, along and across.
    pub size: [usize; 2],
    /// Where the texture lies.
    pub mapping: Value,
    /// The light that a texel of one stands for.
    pub white: f64,
    /// The share of texels that are brighter than white.
    pub over_white: f64,
    /// None for ramps that were written.
    pub fit: Option<FitReport>,
}

/// A fit's error, over the air that is not inside a solid. Steps are those of 8-bit sRGB.
#[derive(Serialize)]
pub struct FitReport {
    /// How many lights there are.
    pub lights: usize,
    /// The lowest and highest Y at which light was gathered.
    pub heights_m: [f64; 2],
    /// The share of that space which is not inside a solid.
    pub open_share: f64,
    /// The root of the mean squared error.
    pub rms_steps: f64,
    /// The largest error in any channel.
    pub worst_steps: f64,
    /// The `rms_steps` of the best single colour, as a baseline.
    pub flat_rms_steps: f64,
    /// The sum of the errors in linear light, over the sum of the light.
    pub relative_error: f64,
}

impl Report {
    /// Measures ramps, against the light that they were fitted to if there is any.
    pub fn new(ramps: &Ramps, reference: Option<&LightGrid>) -> Self {
        let size = ramps.size();
        let over_white = ramps.products().filter(|light| light.max_element() > ramps.white).count();
        Self {
            size,
            mapping: ramps.mapping.json(),
            white: ramps.white,
            over_white: over_white as f64 / (size[0] * size[1]) as f64,
            fit: reference.map(|reference| FitReport::new(ramps, reference)),
        }
    }
}

impl FitReport {
    fn new(ramps: &Ramps, reference: &LightGrid) -> Self {
        let open_texels = || reference.texels.iter().zip(ramps.products()).filter(|(texel, _)| texel.is_open());
        let total_weight: f64 = open_texels().map(|(texel, _)| texel.open_share).sum();

        // Each of these takes a function of a texel's true light and its fitted light.
        let mean = |value: &dyn Fn(DVec3, DVec3) -> DVec3| {
            let weighted = open_texels().map(|(texel, fitted)| value(texel.lux, fitted) * texel.open_share);
            weighted.sum::<DVec3>() / total_weight
        };
        let rms = |error: &dyn Fn(DVec3, DVec3) -> DVec3| {
            let mean_squares = mean(&|lux, fitted| error(lux, fitted).map(|channel| channel * channel));
            (mean_squares.element_sum() / 3.0).sqrt()
        };

        let error_steps = |lux, fitted| (ramps.to_srgb_steps(lux) - ramps.to_srgb_steps(fitted)).abs();
        let texel_errors = open_texels().map(|(texel, fitted)| error_steps(texel.lux, fitted).max_element());
        let flat_colour = mean(&|lux, _| ramps.to_srgb_steps(lux));
        Self {
            lights: reference.light_count,
            heights_m: reference.heights_m,
            open_share: total_weight / reference.texels.len() as f64,
            rms_steps: rms(&error_steps),
            worst_steps: texel_errors.fold(0.0, f64::max),
            flat_rms_steps: rms(&|lux, _| ramps.to_srgb_steps(lux) - flat_colour),
            relative_error: mean(&|lux, fitted| (lux - fitted).abs()).element_sum() / mean(&|lux, _| lux).element_sum(),
        }
    }
}
