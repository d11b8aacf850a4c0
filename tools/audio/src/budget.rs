//! Finds the tolerance at which a number of triangles is enough.

use std::fmt;

use anyhow::{Result, bail};
use bakehouse_command::Failed;

use crate::Floor;

/// The search ends once this share of the limit is used, or after so many more bakes.
const CLOSE_ENOUGH: f64 = 0.95;
const MOST_REFINEMENTS: usize = 6;

/// The paint has more border than can be traced at this tolerance.
#[derive(Debug)]
pub struct TooFine {
    pub tolerance_m: f64,
}

impl fmt::Display for TooFine {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "at a tolerance of {} m the paint's borders would take over 8 million points; blur the paint if it is noise, \
             raise --tolerance, or bake the ground in parts",
            self.tolerance_m
        )
    }
}

impl std::error::Error for TooFine {}

/// Bakes at the least tolerance, from `least_m` up, that needs no more than `limit` triangles.
pub fn fit(limit: usize, least_m: f64, width_m: f64, bake: impl Fn(f64) -> Result<Floor>) -> Result<Floor> {
    let (mut tolerance_m, mut too_fine) = (least_m, None);
    let mut best = loop {
        let count = match bake(tolerance_m) {
            Ok(floor) if floor.triangle_count() <= limit => break floor,
            Ok(floor) => floor.triangle_count(),
            Err(error) if error.is::<TooFine>() && tolerance_m < width_m => limit.saturating_mul(16),
            Err(error) => return Err(error),
        };
        if tolerance_m >= width_m {
            bail!(Failed(format!(
                "the ground's outline, holes and tiles need {count} triangles at any tolerance; raise --max-triangles from {limit}"
            )));
        }
        too_fine = Some((tolerance_m, count));
        tolerance_m = rounded(tolerance_m * (count as f64 / limit as f64).clamp(1.1, 8.0));
    };
    for _ in 0..MOST_REFINEMENTS {
        let fitting = best.triangle_count().max(1) as f64;
        let Some((fine_m, count)) = too_fine.filter(|_| fitting < limit as f64 * CLOSE_ENOUGH) else { break };
        // The count goes as a power of the tolerance.
        let share = libm::log(count as f64 / (limit as f64 * CLOSE_ENOUGH.sqrt())) / libm::log(count as f64 / fitting);
        let tolerance_m = rounded(fine_m * libm::pow(best.tolerance_m / fine_m, share.clamp(0.1, 0.9)));
        match bake(tolerance_m) {
            Ok(floor) if floor.triangle_count() <= limit => best = floor,
            Ok(floor) => too_fine = Some((tolerance_m, floor.triangle_count())),
            Err(error) if error.is::<TooFine>() => too_fine = Some((tolerance_m, count)),
            Err(error) => return Err(error),
        }
    }
    Ok(best)
}

/// To three digits, so that the reported tolerance gives the same bake when it is typed in.
fn rounded(tolerance_m: f64) -> f64 {
    format!("{tolerance_m:.2e}").parse().unwrap_or(tolerance_m)
}
