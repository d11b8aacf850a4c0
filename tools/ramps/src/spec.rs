//! Ramps that an artist writes in TOML.

use std::ops::Range;

use anyhow::{Result, anyhow, ensure};
use bakehouse_files::TomlFile;
use bakehouse_texture::srgb;
use glam::{DVec3, Vec3};
use serde::Deserialize;
use toml::Spanned;

use crate::mapping::Mapping;
use crate::ramps::Ramps;

/// Well above direct sunlight in lux, and small enough that the product of two ramps fits a 32-bit float.
const MAX_INTENSITY: f64 = 1e6;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    from: Spanned<[f64; 2]>,
    to: [f64; 2],
    width: f64,
    #[serde(default)]
    along: Vec<Spanned<WrittenStop>>,
    #[serde(default)]
    across: Vec<Spanned<WrittenStop>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenStop {
    /// In metres: along from `from`, or to the right of the centre line.
    at: f64,
    color: Option<String>,
    intensity: Option<f64>,
}

/// A stop of a gradient, in linear light.
struct Stop {
    position_m: f64,
    light: DVec3,
}

/// The ramps in a file. `size` is in texels, along and across.
pub fn parse_ramps(file: &TomlFile, [length, width]: [usize; 2]) -> Result<Ramps> {
    let document: Document = file.parse()?;
    let mapping = Mapping::new(*document.from.get_ref(), document.to, document.width)
        .map_err(|error| locate_error(file, document.from.span(), error))?;
    let size_m = mapping.size_m();
    let along = sample_ramp(&parse_stops(file, &document.along)?, length, 0.0, size_m.x);
    let across = sample_ramp(&parse_stops(file, &document.across)?, width, -size_m.y / 2.0, size_m.y);

    // The written colours are stored unscaled, unless they would be clamped.
    let ramps = Ramps::new(mapping, along, across);
    Ok(Ramps { white: ramps.white.max(1.0), ..ramps })
}

fn locate_error(file: &TomlFile, span: Range<usize>, error: anyhow::Error) -> anyhow::Error {
    anyhow!("{}: {error}", file.place(span))
}

fn parse_stops(file: &TomlFile, written: &[Spanned<WrittenStop>]) -> Result<Vec<Stop>> {
    let mut stops: Vec<Stop> = Vec::new();
    for stop in written {
        let previous_m = stops.last().map_or(f64::MIN, |previous| previous.position_m);
        stops.push(parse_stop(stop.get_ref(), previous_m).map_err(|error| locate_error(file, stop.span(), error))?);
    }
    Ok(stops)
}

fn parse_stop(written: &WrittenStop, previous_m: f64) -> Result<Stop> {
    let position_m = written.at;
    ensure!(position_m.is_finite(), "`at` is {position_m}; give a distance in metres");
    ensure!(
        position_m >= previous_m,
        "the stop at {position_m} m follows one at {previous_m} m; list stops in rising order"
    );
    let intensity = written.intensity.unwrap_or(1.0);
    ensure!((0.0..=MAX_INTENSITY).contains(&intensity), "`intensity` is {intensity}; use 0 to {MAX_INTENSITY}");

    let colour = written.color.as_deref().map_or(Ok(DVec3::ONE), parse_linear_colour)?;
    Ok(Stop { position_m, light: colour * intensity })
}

fn parse_linear_colour(written: &str) -> Result<DVec3> {
    let bytes = srgb::parse_hex(written).filter(|_| written.starts_with('#'));
    let bytes = bytes.ok_or_else(|| anyhow!("`{written}` is not a colour; write sRGB as in \"#ffd9a0\""))?;
    let encoded = Vec3::from(bytes.map(f32::from)) / 255.0;
    Ok(srgb::to_linear(encoded.extend(1.0)).truncate().as_dvec3())
}

/// The gradient at the centres of `count` texels, which cover `length_m` from `start_m`.
fn sample_ramp(stops: &[Stop], count: usize, start_m: f64, length_m: f64) -> Vec<DVec3> {
    let centre_m = |texel: usize| start_m + (texel as f64 + 0.5) / count as f64 * length_m;
    (0..count).map(|texel| interpolate_stops(stops, centre_m(texel))).collect()
}

/// The first and last stops extend beyond the ends, and a ramp without stops is white.
fn interpolate_stops(stops: &[Stop], position_m: f64) -> DVec3 {
    let (before, after) = stops.split_at(stops.partition_point(|stop| stop.position_m <= position_m));
    match (before.last(), after.first()) {
        (Some(from), Some(to)) => {
            let fraction = (position_m - from.position_m) / (to.position_m - from.position_m);
            from.light.lerp(to.light, fraction)
        }
        (Some(only), None) | (None, Some(only)) => only.light,
        (None, None) => DVec3::ONE,
    }
}
