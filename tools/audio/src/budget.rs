//! Fits a mesh into a triangle budget. The paint is traced once, and the same mesh is then simplified further and
//! further, so each step starts from the few triangles that the last one left.

use anyhow::{Result, bail};
use bakehouse_command::Failed;

use crate::limits::ToleranceTooFine;
use crate::settings::Tolerances;

/// The count falls about as the tolerance rises. A step goes this power of the way, so that it seldom overshoots.
const STEP_EXPONENT: f64 = 0.8;
/// The range of the factor by which the tolerances grow in a step. The minimum ensures progress.
const MIN_GROWTH: f64 = 1.05;
const MAX_GROWTH: f64 = 2.5;
/// The factor by which they grow while the paint has too much border to trace.
const UNTRACEABLE_GROWTH: f64 = 4.0;

/// Traces at the finest tolerances, from these up, at which that can be done. Too fine ones are refused early.
pub fn trace_finest<T>(
    mut tolerances: Tolerances,
    max_tolerance_m: f64,
    trace: impl Fn(Tolerances) -> Result<T>,
) -> Result<(T, Tolerances)> {
    loop {
        match trace(tolerances) {
            Err(error) if error.is::<ToleranceTooFine>() && tolerances.border_m < max_tolerance_m => {
                tolerances = tolerances.scaled(UNTRACEABLE_GROWTH);
            }
            traced => return Ok((traced?, tolerances)),
        }
    }
}

/// Raises both tolerances in proportion until a mesh that starts with `triangles` fits the budget, and returns them.
/// `coarsen` simplifies it and gives its count. It fails if the mesh does not fit once both pass `max_tolerance_m`.
pub fn coarsen_until_within(
    budget: usize,
    mut triangles: usize,
    mut tolerances: Tolerances,
    max_tolerance_m: f64,
    mut coarsen: impl FnMut(Tolerances) -> usize,
) -> Result<Tolerances> {
    let mut min_growth = MIN_GROWTH;
    while triangles > budget {
        if tolerances.border_m.min(tolerances.height_m) >= max_tolerance_m {
            bail!(Failed(format!(
                "the ground's outline, holes and tiles need {triangles} triangles at any tolerance; raise \
                 --max-triangles from {budget}"
            )));
        }
        let growth = libm::pow(triangles as f64 / budget as f64, STEP_EXPONENT).clamp(min_growth, MAX_GROWTH);
        tolerances = tolerances.scaled(growth);
        let coarser = coarsen(tolerances);
        // Where a step gains nothing, the next is longer.
        min_growth = if coarser < triangles { MIN_GROWTH } else { (growth * growth).min(MAX_GROWTH) };
        triangles = coarser;
    }
    Ok(tolerances)
}
