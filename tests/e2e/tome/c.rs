//! The query library from C.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::c::compile_caller;
use crate::support::levels::Level;
use crate::support::{Outcome, Project, repository_file};

const LIBRARY: &str = "bakehouse_tome_query";
const INCLUDE: &str = "tools/tome-query/include";

#[test]
fn the_example_streams_a_tome_and_refuses_a_damaged_one() {
    let project = Project::new();
    compile_caller(&project, LIBRARY, "tools/tome-query/examples/query.c", INCLUDE);
    let run_with = |numbers: &str| {
        Outcome::of(Command::new(project.path("caller")).arg(project.path("level.tome")).args(numbers.split(' ')))
    };
    let run = || run_with("-5 1.5 0 1 0 0");

    Level::with_door().bake(&project, "--gates door");
    let printed = run().succeeds().stdout;
    let (open, closed) = printed.split_once("gates closed").unwrap();
    assert!(open.contains("is visible") && open.contains("7 far at 8."), "{printed}");
    assert!(closed.contains("is hidden") && closed.contains(" door ") && !closed.contains(" far "), "{printed}");

    assert!(!run_with("-9 1.5 0 1 0 0").succeeds().stdout.contains(" near "));
    assert!(run_with("-9 1.5 0 1 0 0 -6 0 0 1 0 0").succeeds().stdout.contains(" near "));

    let mut file = project.read("level.tome");
    *file.last_mut().unwrap() ^= 1;
    project.write("level.tome", &file);
    run().fails(2, &["the tome is damaged"]);
    project.write("level.tome", &file[..50]);
    run().fails(2, &["cut short"]);
}

#[test]
fn a_caller_of_the_first_release_gets_its_answers_with_its_own_header_and_with_today_s() {
    let project = Project::new();
    let stored = |name: &str| repository_file(&format!("tests/stored/0.1.0/{name}"));
    let read = |name: &str| serde_json::from_slice::<Vec<Value>>(&std::fs::read(stored(name)).unwrap()).unwrap();
    for include in ["tests/stored/0.1.0/c/include", "tests/stored/0.2.0/c/include", INCLUDE] {
        compile_caller(&project, LIBRARY, "tests/stored/0.1.0/c/caller.c", include);
        for (camera, expected) in read("sources/cameras.json").iter().zip(read("answers/cameras.json")) {
            let vectors = ["eye", "forward", "up"].into_iter().flat_map(|key| camera[key].as_array().unwrap());
            let lens = ["fov_y", "height", "aspect", "near", "far"].map(|key| &camera[key]);
            let numbers = vectors.chain(lens).chain([&camera["closed_gates"][0]]);
            let words = numbers.map(|number| number.as_f64().unwrap_or(0.0).to_string());
            let outcome = Outcome::of(Command::new(project.path("caller")).arg(stored("baked/level.tome")).args(words));
            let ids: BTreeSet<u64> = outcome.succeeds().stdout.lines().map(|line| line.parse().unwrap()).collect();
            assert_eq!(json!(ids), expected["visible"], "{camera}");
        }
    }
}
