//! The commands beside the bake: `path` and `explain`.

mod explain;
mod path;

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use bakehouse_command::{OutputOption, Run, subcommand};
use bakehouse_files::writing;

use crate::OUTPUT_VERSION;

const OUTPUT_HELP: &str = "Write the lines to this file [default: standard output]";

/// Runs the one of these commands that the process's first argument names, if it names one.
pub fn run_requested() -> Option<ExitCode> {
    Some(match std::env::args_os().nth(1)?.to_str()? {
        "path" => subcommand(OUTPUT_VERSION, OutputOption::Optional(OUTPUT_HELP), path::run),
        "explain" => subcommand(OUTPUT_VERSION, OutputOption::Optional(OUTPUT_HELP), explain::run),
        _ => return None,
    })
}

/// Whether `-o` names a file.
fn writes_file(run: &Run) -> bool {
    run.output() != Path::new("-")
}

fn write_lines(run: &Run, lines: String) -> Result<()> {
    if writes_file(run) { run.write(&run.output(), lines.as_bytes()) } else { writing::print(lines) }
}
