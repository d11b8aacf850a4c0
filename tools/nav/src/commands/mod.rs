//! The commands beside the bake: `path`, `explain`, `sector` and `join`.

mod explain;
mod path;
mod sectors;

use std::process::ExitCode;

use bakehouse_command::{OutputOption, subcommand};

use crate::OUTPUT_VERSION;

/// Runs the one of these commands that the process's first argument names, if it names one.
pub fn run_requested() -> Option<ExitCode> {
    Some(match std::env::args_os().nth(1)?.to_str()? {
        "path" => subcommand(OUTPUT_VERSION, OutputOption::LINES, path::run),
        "explain" => subcommand(OUTPUT_VERSION, OutputOption::LINES, explain::run),
        "sector" => subcommand(OUTPUT_VERSION, OutputOption::Required, sectors::bake_sector),
        "join" => subcommand(OUTPUT_VERSION, OutputOption::Required, sectors::join),
        _ => return None,
    })
}
