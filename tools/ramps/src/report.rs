//! How near the product comes to the true light.

use anyhow::Result;
use bakehouse_command::Baked;
use glam::DVec3;
use serde::Serialize;
use serde_json::Value;

use crate::{Format, Gathered, LightTexture, Ramps, preview};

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
    pub fit: Option<Fit>,
}

/// A fit's error, over the air that is not inside the set. Steps are those of 8-bit sRGB.
#[derive(Serialize)]
pub struct Fit {
    /// How many lights there are.
    pub lights: usize,
    /// The lowest and highest Y at which light was gathered.
    pub heights_m: [f64; 2],
    /// The share of that space which is not inside the set.
    pub open_share: f64,
    /// The root of the mean squared error.
    pub rms_steps: f64,
    /// The largest error in any channel.
    pub worst_steps: f64,
    /// The same as `rms_steps` for the best single colour, which is what the ramps improve on.
    pub flat_rms_steps: f64,
    /// The sum of the errors in linear light, over the sum of the light.
    pub relative_error: f64,
}

impl Report {
    /// Measures ramps, against the light that they were fitted to if there is any.
    pub fn new(ramps: &Ramps, truth: Option<&Gathered>) -> Self {
        let size = ramps.size();
        let over_white = ramps.lights().filter(|light| light.max_element() > ramps.white).count();
        Self {
            size,
            mapping: ramps.mapping.json(),
            white: ramps.white,
            over_white: over_white as f64 / (size[0] * size[1]) as f64,
            fit: truth.map(|truth| Fit::new(ramps, truth)),
        }
    }
}

impl Fit {
    fn new(ramps: &Ramps, truth: &Gathered) -> Self {
        let open = || truth.columns.iter().zip(ramps.lights()).filter(|(column, _)| column.open > 0.0);
        let weight: f64 = open().map(|(column, _)| column.open).sum();
        let mean = |value: &dyn Fn(DVec3, DVec3) -> DVec3| {
            open().map(|(column, fitted)| value(column.lux, fitted) * column.open).sum::<DVec3>() / weight
        };
        let rms = |error: &dyn Fn(DVec3, DVec3) -> DVec3| {
            (mean(&|lux, fitted| error(lux, fitted).map(|it| it * it)).element_sum() / 3.0).sqrt()
        };
        let error = |lux, fitted| (ramps.steps(lux) - ramps.steps(fitted)).abs();
        let flat = mean(&|lux, _| ramps.steps(lux));
        Self {
            lights: truth.lights,
            heights_m: truth.heights_m,
            open_share: weight / truth.columns.len() as f64,
            rms_steps: rms(&error),
            worst_steps: open().map(|(column, fitted)| error(column.lux, fitted).max_element()).fold(0.0, f64::max),
            flat_rms_steps: rms(&|lux, _| ramps.steps(lux) - flat),
            relative_error: mean(&|lux, fitted| (lux - fitted).abs()).element_sum() / mean(&|lux, _| lux).element_sum(),
        }
    }
}

impl Baked for LightTexture {
    fn report(&self) -> impl Serialize {
        &self.report
    }

    fn warnings(&self) -> Vec<String> {
        let percent = self.report.over_white * 100.0;
        let is_clamped = percent > 0.0 && self.format == Format::Png;
        Vec::from_iter(
            is_clamped.then(|| format!("{percent:.1}% of the texels are clamped; raise --white, or write .exr")),
        )
    }

    fn preview(&self) -> Result<Vec<u8>> {
        preview::draw(&self.ramps, self.truth.as_ref())
    }

    fn summary(&self) -> String {
        let [along, across] = self.report.size;
        let error =
            self.report.fit.as_ref().map(|fit| format!(", {:.1} sRGB steps from the true light (RMS)", fit.rms_steps));
        format!("{along} x {across} texels{}", error.unwrap_or_default())
    }
}
