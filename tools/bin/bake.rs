//! The `bake` command.

use std::process::ExitCode;

use bakehouse_command::{guard, parse};

fn main() -> ExitCode {
    guard(|| bakehouse_rules::run(parse()?))
}
