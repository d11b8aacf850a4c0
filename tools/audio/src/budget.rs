//! Searches for the smallest tolerance at which the mesh fits a triangle budget.

use anyhow::{Result, bail};
use bakehouse_command::Failed;

use crate::collision_mesh::CollisionMesh;
use crate::limits::ToleranceTooFine;

/// The search ends once a mesh uses this share of the budget. A higher share costs more bakes.
const TARGET_BUDGET_SHARE: f64 = 0.95;
/// The most bakes after the first one that fits.
const MAX_REFINEMENTS: usize = 6;
/// The range of the factor by which the tolerance grows until a mesh fits. The minimum ensures progress, and the
/// maximum limits the overshoot.
const MIN_GROWTH: f64 = 1.1;
const MAX_GROWTH: f64 = 8.0;
/// The triangle count, in budgets, that is assumed for a tolerance that is too fine to trace.
const UNTRACEABLE_BUDGETS: usize = 16;
/// The range of a refinement's position in its bracket, so that every bake narrows the bracket.
const MIN_BRACKET_FRACTION: f64 = 0.1;
const MAX_BRACKET_FRACTION: f64 = 0.9;

/// A tolerance that needed more triangles than the budget.
#[derive(Clone, Copy)]
struct OverBudget {
    tolerance_m: f64,
    triangles: usize,
}

/// Builds the mesh at about the smallest tolerance that needs no more than `budget` triangles. It raises the tolerance
/// from `min_tolerance_m` until a mesh fits, and fails if none has by `max_tolerance_m`.
pub fn search_tolerance(
    budget: usize,
    min_tolerance_m: f64,
    max_tolerance_m: f64,
    build_mesh: impl Fn(f64) -> Result<CollisionMesh>,
) -> Result<CollisionMesh> {
    let mut tolerance_m = min_tolerance_m;
    let mut over_budget = None;
    let fitting = loop {
        let triangles = match build_mesh(tolerance_m) {
            Ok(mesh) if mesh.triangle_count() <= budget => break mesh,
            Ok(mesh) => mesh.triangle_count(),
            Err(error) if error.is::<ToleranceTooFine>() && tolerance_m < max_tolerance_m => {
                budget.saturating_mul(UNTRACEABLE_BUDGETS)
            }
            Err(error) => return Err(error),
        };
        if tolerance_m >= max_tolerance_m {
            bail!(Failed(format!(
                "the ground's outline, holes and tiles need {triangles} triangles at any tolerance; raise \
                 --max-triangles from {budget}"
            )));
        }
        over_budget = Some(OverBudget { tolerance_m, triangles });
        tolerance_m = round_tolerance(tolerance_m * (triangles as f64 / budget as f64).clamp(MIN_GROWTH, MAX_GROWTH));
    };
    match over_budget {
        Some(over_budget) => narrow_bracket(budget, over_budget, fitting, build_mesh),
        None => Ok(fitting),
    }
}

/// Tries tolerances between one that is over the budget and one that fits, and returns the last mesh that fits.
fn narrow_bracket(
    budget: usize,
    mut over: OverBudget,
    mut fitting: CollisionMesh,
    build_mesh: impl Fn(f64) -> Result<CollisionMesh>,
) -> Result<CollisionMesh> {
    // The geometric middle of the counts that end the search.
    let target_triangles = budget as f64 * TARGET_BUDGET_SHARE.sqrt();
    for _ in 0..MAX_REFINEMENTS {
        let fitting_triangles = fitting.triangle_count().max(1) as f64;
        if fitting_triangles >= budget as f64 * TARGET_BUDGET_SHARE {
            break;
        }

        // The count is about a power of the tolerance, so both are interpolated on logarithmic scales.
        let over_triangles = over.triangles as f64;
        let fraction = libm::log(over_triangles / target_triangles) / libm::log(over_triangles / fitting_triangles);
        let fraction = fraction.clamp(MIN_BRACKET_FRACTION, MAX_BRACKET_FRACTION);
        let growth = libm::pow(fitting.tolerance_m / over.tolerance_m, fraction);
        let tolerance_m = round_tolerance(over.tolerance_m * growth);

        match build_mesh(tolerance_m) {
            Ok(mesh) if mesh.triangle_count() <= budget => fitting = mesh,
            Ok(mesh) => over = OverBudget { tolerance_m, triangles: mesh.triangle_count() },
            Err(error) if error.is::<ToleranceTooFine>() => over.tolerance_m = tolerance_m,
            Err(error) => return Err(error),
        }
    }
    Ok(fitting)
}

/// Rounds to three digits, so that the reported tolerance gives the same bake when it is typed in.
fn round_tolerance(tolerance_m: f64) -> f64 {
    format!("{tolerance_m:.2e}").parse().unwrap_or(tolerance_m)
}
