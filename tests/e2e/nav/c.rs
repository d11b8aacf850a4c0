//! The query library from C.

use std::process::Command;

use super::fixtures::{bake, doorway};
use crate::support::c::compile_caller;
use crate::support::{Outcome, Project};

const INCLUDE: &str = "tools/nav-query/include";

/// With `level.nav`, and the program `caller`.
fn project_with(source: &str) -> Project {
    let mut level = doorway(1.5);
    level.add("door", [-0.05, 0.0, -0.75], [0.05, 2.0, 0.75]);
    let project = bake(&level, "--gates door --link -3,0,3,3,0,3 --agent dog:radius=0.25 --agent person").project;
    compile_caller(&project, "bakehouse_nav_query", source, INCLUDE);
    project
}

fn call(project: &Project, words: &str) -> Outcome {
    Outcome::of(Command::new(project.path("caller")).arg(project.path("level.nav")).args(words.split_whitespace()))
}

#[test]
fn the_example_streams_a_navmesh_and_refuses_a_damaged_one() {
    let project = project_with("tools/nav-query/examples/walk.c");
    let run = || call(&project, "person -4 0 0 4 0 0");
    let open = "gates open\n  -4.00 0.00 0.00\n  4.00 0.00 0.00\n";
    let closed = "gates closed\n  -4.00 0.00 0.00\n  -3.00 0.00 3.00\n  link\n  3.00 0.00 3.00\n  4.00 0.00 0.00\n";
    let printed = run().succeeds().stdout.replace("-0.00", "0.00");
    assert!(printed.starts_with(&format!("{open}{closed}100 walkers, ")), "{printed}");
    call(&project, "cat -4 0 0 4 0 0").fails(2, &["no agent of that name"]);

    let mut file = project.read("level.nav");
    *file.last_mut().unwrap() ^= 1;
    project.write("level.nav", &file);
    run().fails(2, &["the navmesh is damaged"]);
    project.write("level.nav", &file[..50]);
    run().fails(2, &["cut short"]);
}

#[test]
fn every_function_and_struct_of_the_header_agrees_with_the_library() {
    assert_eq!(call(&project_with("tests/e2e/nav/caller.c"), "").succeeds().stdout, "all hold\n");
}

#[test]
fn the_released_caller_holds_with_its_own_header_and_with_today_s() {
    let project = project_with("tests/stored/0.2.0/c/nav_caller.c");
    assert_eq!(call(&project, "").succeeds().stdout, "all hold\n");
    compile_caller(
        &project,
        "bakehouse_nav_query",
        "tests/stored/0.2.0/c/nav_caller.c",
        "tests/stored/0.2.0/c/include",
    );
    assert_eq!(call(&project, "").succeeds().stdout, "all hold\n");
}
