//! The commands beside the bake: `query`, `verify`, `export`, `sector` and `join`.

mod cameras;
mod export;
mod query;
mod sectors;
mod verify;

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use bakehouse_command::{OutputOption, subcommand};
use bakehouse_files::Inputs;
use bakehouse_tome_query::Tome;

use crate::OUTPUT_VERSION;

/// Runs the one of these commands that the process's first argument names, if it names one.
pub fn run_requested() -> Option<ExitCode> {
    Some(match std::env::args_os().nth(1)?.to_str()? {
        "query" => subcommand(OUTPUT_VERSION, OutputOption::Optional(query::OUTPUT_HELP), query::run),
        "verify" => subcommand(OUTPUT_VERSION, OutputOption::Optional(verify::OUTPUT_HELP), verify::run),
        "export" => subcommand(OUTPUT_VERSION, OutputOption::Required, export::run),
        "sector" => subcommand(OUTPUT_VERSION, OutputOption::Required, sectors::bake_sector),
        "join" => subcommand(OUTPUT_VERSION, OutputOption::Required, sectors::join),
        _ => return None,
    })
}

fn open_tome(path: &Path, inputs: &Inputs) -> Result<Tome> {
    Tome::open(&inputs.read(path)?).with_context(|| path.display().to_string())
}
