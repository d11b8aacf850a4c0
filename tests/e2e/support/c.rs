//! Builds programs in C against a query library.

use std::path::PathBuf;
use std::process::Command;

use crate::support::{Outcome, Project, program, repository_file};

/// Makes the program `caller` from a source and a folder of headers in this repository.
pub fn compile_caller(project: &Project, library: &str, source: &str, include: &str) {
    let is_library = |path: &PathBuf| {
        path.extension().is_some_and(|extension| extension == "a")
            && path.file_name().unwrap().to_string_lossy().starts_with(&format!("lib{library}"))
    };
    let built = std::fs::read_dir(program("deps")).unwrap().map(|entry| entry.unwrap().path());
    let library = built.filter(is_library).max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap();
    let mut compiler = Command::new(std::env::var("CC").unwrap_or("cc".into()));
    compiler.args(["-std=c99", "-Wall", "-Wextra", "-Werror", "-I"]).arg(repository_file(include));
    compiler.arg(repository_file(source)).arg(library).args(["-lpthread", "-ldl", "-lm", "-o"]);
    Outcome::of(compiler.arg(project.path("caller"))).succeeds();
}
