//! Ramps that an artist writes in TOML.

use std::ops::Range;

use anyhow::{Result, anyhow, bail, ensure};
use bakehouse_files::TomlFile;
use bakehouse_texture::srgb;
use glam::{DVec3, Vec4};
use serde::Deserialize;
use toml::Spanned;

use crate::{Mapping, Ramps};

const MOST_INTENSITY: f64 = 1e6;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    from: Spanned<[f64; 2]>,
    to: [f64; 2],
    width: f64,
    #[serde(default)]
    along: Vec<Spanned<Stop>>,
    #[serde(default)]
    across: Vec<Spanned<Stop>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stop {
    /// In metres: along from `from`, or to the right of the centre line.
    at: f64,
    color: Option<String>,
    intensity: Option<f64>,
}

/// The ramps in a file. `size` is in texels, along and across.
pub fn parse(file: &TomlFile, size: [usize; 2]) -> Result<Ramps> {
    let document: Document = file.parse()?;
    let placed = |span: Range<usize>, error: anyhow::Error| anyhow!("{}: {error}", file.place(span));
    let mapping = Mapping::new(*document.from.get_ref(), document.to, document.width)
        .map_err(|error| placed(document.from.span(), error))?;
    let ramp = |written: &[Spanned<Stop>], count: usize, start_m: f64, length_m: f64| {
        let mut stops: Vec<(f64, DVec3)> = Vec::new();
        for stop in written {
            let before_m = stops.last().map_or(f64::MIN, |&(at, _)| at);
            stops.push(stop.get_ref().checked(before_m).map_err(|error| placed(stop.span(), error))?);
        }
        anyhow::Ok((0..count).map(|at| blend(&stops, start_m + (at as f64 + 0.5) / count as f64 * length_m)).collect())
    };
    let along = ramp(&document.along, size[0], 0.0, mapping.size_m().x)?;
    let ramps = Ramps::new(mapping, along, ramp(&document.across, size[1], -document.width / 2.0, document.width)?);
    // What was written is stored as it is, unless it would be clamped.
    Ok(Ramps { white: ramps.white.max(1.0), ..ramps })
}

impl Stop {
    /// Its place and linear colour.
    fn checked(&self, before_m: f64) -> Result<(f64, DVec3)> {
        let (at, intensity) = (self.at, self.intensity.unwrap_or(1.0));
        ensure!(at.is_finite(), "`at` is {at}; give a distance in metres");
        ensure!(at >= before_m, "the stop at {at} m follows one at {before_m} m; list stops in rising order");
        ensure!((0.0..=MOST_INTENSITY).contains(&intensity), "`intensity` is {intensity}; use 0 to {MOST_INTENSITY}");
        Ok((at, self.color.as_deref().map_or(Ok(DVec3::ONE), linear_colour)? * intensity))
    }
}

fn linear_colour(written: &str) -> Result<DVec3> {
    let digits =
        written.strip_prefix('#').filter(|it| it.len() == 6 && it.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let Some(digits) = digits else { bail!("`{written}` is not a colour; write sRGB as in \"#ffd9a0\"") };
    let [_, red, green, blue] = u32::from_str_radix(digits, 16)?.to_be_bytes().map(|byte| f32::from(byte) / 255.0);
    Ok(srgb::to_linear(Vec4::new(red, green, blue, 1.0)).truncate().as_dvec3())
}

/// The end stops hold beyond the ends, and a ramp without stops is white.
fn blend(stops: &[(f64, DVec3)], at_m: f64) -> DVec3 {
    let (before, after) = stops.split_at(stops.partition_point(|&(place, _)| place <= at_m));
    match (before.last(), after.first()) {
        (Some(&(start, from)), Some(&(end, to))) => from.lerp(to, (at_m - start) / (end - start)),
        (Some(&(_, only)), None) | (None, Some(&(_, only))) => only,
        (None, None) => DVec3::ONE,
    }
}
