//! The `bake-check` command.

use std::process::ExitCode;

use bakehouse_command::{guard, parse};

fn main() -> ExitCode {
    guard(|| bakehouse_check::run(&parse()?))
}
