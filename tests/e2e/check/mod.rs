//! `bake-check`.

mod budgets;
mod ci;
mod inspect;
mod promises;
mod textures;

use crate::support::{Outcome, Project};

/// Runs the checker with one budget.
fn check(project: &Project, files: &str, limits: &str) -> Outcome {
    project.write("budgets.toml", format!("[[budget]]\nfiles = '{files}'\n{limits}\n"));
    project.line("bake-check budgets.toml")
}
