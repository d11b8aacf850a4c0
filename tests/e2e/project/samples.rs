//! The project's own rules and budgets, on its samples.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{Project, repository_file};

/// A baker's output version is its identity in job keys, so other bytes need another version. When this test fails
/// after a change that was meant, raise the command's `OUTPUT_VERSION` and put both new values here.
const OUTPUTS: &[(&str, u64, &str, &str)] = &[
    ("bake-audio", 1, "baked/park/audio.glb", "d75c54867f0c37c3"),
    ("bake-debris", 1, "baked/flood/debris/debris.glb", "10d32c3d37192086"),
    ("bake-fluid", 1, "baked/flood/variants/dense.glb", "63159a5d4c4b3577"),
    ("bake-fluid", 1, "baked/flood/flood.glb", "b4f6cfc932788c15"),
    ("bake-fluid", 1, "baked/flood/flood-compressed.glb", "bd9fa99b8d94cce7"),
    ("bake-impostor", 1, "baked/district/district.glb", "8289e59d0516c42d"),
    ("bake-mips", 2, "froth.ktx2", "a2d3f3355528124b"),
    ("bake-mips", 2, "sparkle.ktx2", "001468738a481813"),
    ("bake-mips", 2, "fern.ktx2", "c2b3aba8dbaf9d8f"),
    ("bake-ramps", 1, "baked/light/corridor.png", "e60d3d71d1a02c85"),
    ("bake-sprite", 1, "baked/sprites/froth.glb", "9d60e39569c44bb8"),
    ("bake-tome", 1, "baked/level/town.tome", "02df1a08b0726a08"),
];

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let to = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy(&entry.path(), &to);
        } else {
            fs::copy(entry.path(), to).unwrap();
        }
    }
}

/// Every field of a report, as the path of keys that leads to it.
fn fields(value: &Value, path: &str, found: &mut BTreeSet<String>) {
    found.insert(path.to_owned());
    match value {
        Value::Array(items) => items.iter().for_each(|item| fields(item, path, found)),
        Value::Object(items) => items.iter().for_each(|(key, item)| fields(item, &format!("{path}.{key}"), found)),
        _ => {}
    }
}

/// Scripts read the runner's report, and each baker's figures in it.
fn hold_released_fields(report: &Value) {
    let mut found = BTreeSet::new();
    fields(report, "bake", &mut found);
    for job in report["jobs"].as_array().unwrap() {
        fields(&job["figures"], job["rule"].as_str().unwrap(), &mut found);
    }
    let released = fs::read_to_string(repository_file("tests/stored/0.1.0/report-fields.txt")).unwrap();
    assert_eq!(released.lines().filter(|field| !found.contains(*field)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_samples_bake_within_budget_to_known_bytes_and_again_only_when_a_source_changes() {
    let project = Project::new();
    ["assets-src", "bake-rules"].iter().for_each(|folder| copy(&repository_file(folder), &project.path(folder)));
    project.line("bake --report report.json").succeeds();
    hold_released_fields(&project.json("report.json"));
    project.line("bake-check bake-rules/budgets.toml").succeeds();
    // Block encoders choose their code by processor, so textures are held to their bytes uncompressed.
    project.line("bake-mips assets-src/particles/froth.png -o froth.ktx2 --filter histogram").succeeds();
    project.line("bake-mips assets-src/particles/sparkle.png -o sparkle.ktx2 --cells 2x2").succeeds();
    project.line("bake-mips assets-src/foliage/fern.png -o fern.ktx2 --role cutout").succeeds();

    let found = |&(command, _, file, _): &(&'static str, u64, &'static str, &str)| {
        let description: Value = serde_json::from_str(&project.run(command, &["--describe"]).stdout).unwrap();
        (
            command,
            description["output_version"].as_u64().unwrap(),
            file,
            blake3::hash(&project.read(file)).to_hex()[..16].to_owned(),
        )
    };
    let expected: Vec<_> =
        OUTPUTS.iter().map(|&(command, version, file, hash)| (command, version, file, hash.to_owned())).collect();
    assert_eq!(OUTPUTS.iter().map(found).collect::<Vec<_>>(), expected);

    let written = || fs::metadata(project.path("baked/flood/flood.glb")).unwrap().modified().unwrap();
    let first = written();
    project.line("bake").succeeds();
    assert_eq!(written(), first);

    fs::remove_file(project.path("assets-src/flood/frames/water_0036.ply.gz")).unwrap();
    project.line("bake flood").succeeds();
    assert_eq!(project.json("baked/flood/flood.json")["frames"].as_array().unwrap().len(), 29);
}
