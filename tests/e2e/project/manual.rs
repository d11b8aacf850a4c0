//! The pages of the manual that belong to no one command. Each command's tests run its own.

use std::fs;

use crate::support::manual::{commands, copy, flood, page, run_page};
use crate::support::{Project, repository_file};

fn checkout() -> Project {
    let project = Project::new();
    flood(&project, "assets-src/flood/frames", "assets-src/flood/shot.glb");
    copy(&project, "assets-src/particles/froth.png", "assets-src/particles/froth.png");
    project
}

#[test]
fn the_commands_in_the_readme_succeed() {
    run_page("README.md", &checkout());
}

#[test]
fn the_commands_for_a_studio_succeed() {
    let project = checkout();
    project.line("bake --init").succeeds();
    project.line("bake").succeeds();
    project.line("bake-check --save-baseline bake-rules/baseline.json").succeeds();
    run_page("docs/ci.md", &project);
}

#[test]
fn some_test_runs_every_page_that_shows_commands() {
    let entries = |folder| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let tests: String = entries(repository_file("tests/e2e")).flat_map(entries).flat_map(fs::read_to_string).collect();
    for path in entries(repository_file("docs")).filter(|path| path.extension().is_some_and(|it| it == "md")) {
        let name = format!("docs/{}", path.file_name().unwrap().display());
        assert!(tests.contains(&format!("run_page(\"{name}\"")) || commands(&page(&name)).is_empty(), "{name}");
    }
}
