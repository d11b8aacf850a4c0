//! Work past a command's stated limits must be refused, with the way out, in 4 GB of address space.

use std::process::Command;

use crate::support::{Outcome, Project, program};

/// For a command line whose output is in the folder `out`.
#[track_caller]
pub fn refuses(project: &Project, line: &str, way_out: &str) {
    let (name, options) = line.split_once(' ').unwrap();
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("ulimit -v 3906250 && exec \"$0\" {options} -j 2")).arg(program(name));
    Outcome::of(shell.current_dir(project.path(""))).fails(2, &[way_out]);
    assert!(!project.exists("out"), "{line}");
}
