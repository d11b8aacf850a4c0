//! The project's own rules and budgets, on its samples.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::support::samples::{BAKED, copy_folder};
use crate::support::{Project, RELEASES, repository_file};

/// Every field of a report, as the path of keys that leads to it.
fn fields(value: &Value, path: &str, found: &mut BTreeSet<String>) {
    found.insert(path.to_owned());
    match value {
        Value::Array(items) => items.iter().for_each(|item| fields(item, path, found)),
        Value::Object(items) => items.iter().for_each(|(key, item)| fields(item, &format!("{path}.{key}"), found)),
        _ => {}
    }
}

#[test]
fn reports_keep_the_fields_that_were_released() {
    let report = &BAKED.json("report.json");
    let mut found = BTreeSet::new();
    fields(report, "bake", &mut found);
    for job in report["jobs"].as_array().unwrap() {
        fields(&job["figures"], job["rule"].as_str().unwrap(), &mut found);
    }
    let read =
        |release| fs::read_to_string(repository_file(&format!("tests/stored/{release}/report-fields.txt"))).unwrap();
    let released = RELEASES.map(read).concat();
    assert_eq!(released.lines().filter(|field| !found.contains(*field)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_samples_are_within_budget_and_bake_again_only_when_a_source_changes() {
    let project = Project::new();
    copy_folder(&BAKED.path(""), &project.path(""));
    project.line("bake-check bake-rules/budgets.toml").succeeds();

    let written = || fs::metadata(project.path("baked/flood/flood.glb")).unwrap().modified().unwrap();
    let first = written();
    project.line("bake").succeeds();
    assert_eq!(written(), first);

    fs::remove_file(project.path("assets-src/flood/frames/water_0036.ply.gz")).unwrap();
    project.line("bake flood").succeeds();
    assert_eq!(project.json("baked/flood/flood.json")["frames"].as_array().unwrap().len(), 29);
}
