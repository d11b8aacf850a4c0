//! `bake-check` holding files to budgets.

use serde_json::json;

use super::check;
use crate::support::{Project, saved_forms};

/// One triangle drawn by 100 nodes, and skins of 37 and 5 joints.
fn project() -> Project {
    let project = Project::new();
    let rig = json!({
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "rig.bin", "byteLength": 36}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "nodes": vec![json!({"mesh": 0}); 100],
        "skins": [{"joints": [0, 1, 2, 3, 4]}, {"joints": (0..37).collect::<Vec<_>>()}],
    });
    project.write("baked/rig.gltf", rig.to_string());
    project.write("baked/rig.bin", [0f32, 0., 0., 1., 0., 0., 0., 1., 0.].map(f32::to_le_bytes).as_flattened());
    project
}

#[test]
fn exactly_at_a_limit_passes_and_one_over_fails_with_actual_limit_and_asset() {
    let project = project();
    let bytes = project.read("baked/rig.gltf").len();
    for (key, actual) in [("max-joints-per-skin", 37), ("max-skins", 2), ("max-triangles", 100), ("max-bytes", bytes)] {
        check(&project, "baked/*.gltf", &format!("{key} = {actual}")).succeeds();
        let limit = format!("{key} = {}", actual - 1);
        check(&project, "baked/*.gltf", &limit)
            .fails(1, &[&format!("rig.gltf: {actual} "), &limit, "budgets.toml:3:1"]);
    }
}

#[test]
fn every_offender_is_listed_largest_first() {
    let project = Project::new();
    for (name, bytes) in [("a.wav", 1025), ("deep/er/B é.WAV", 3000), ("c.wav", 1024), (".hidden.wav", 9000)] {
        project.write(&format!("baked/{name}"), vec![0; bytes]);
    }
    let printed =
        check(&project, "baked\\**\\*.wav", "max-bytes = '1 KiB'").fails(1, &["2 limits are exceeded"]).stderr;
    assert!(printed.find("B é.WAV: 3000 bytes").unwrap() < printed.find("a.wav: 1025 bytes").unwrap(), "{printed}");
    check(&project, "baked/*.wav", "max-bytes = 1025").succeeds();
}

#[test]
fn a_budget_that_checks_nothing_is_an_error() {
    let project = project();
    check(&project, "none/*.glb", "max-skins = 3").fails(2, &["budgets.toml:2:1", "`none/*.glb` matches no file"]);
    check(&project, "baked/gone.glb", "max-skins = 3").fails(2, &["matches no file"]);
    check(&project, "baked", "max-skins = 3").fails(2, &["is a folder"]);
    check(&project, "baked/*", "max-skins = 3").fails(2, &["`max-skins` does not apply to", "rig.bin"]);
    check(&project, "baked/*", "").fails(2, &["has no limit"]);
    project.write("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    check(&project, "a.obj", "max-joints-per-skin = 3").fails(2, &["does not apply to a.obj"]);
    project.write("list.toml", "[[budget]]\nfiles = ['a.obj', 'b.obj']\nmax-triangles = 1");
    project.line("bake-check list.toml").fails(2, &["`b.obj` matches no file"]);
}

#[test]
fn a_mistake_in_the_budget_file_is_named_with_its_line() {
    let project = project();
    check(&project, "baked/*", "max-joints-per-skn = 3").fails(2, &[":3:1", "did you mean `max-joints-per-skin`?"]);
    for limit in ["max-skins = -1", "max-skins = 2.5", "max-skins = '3'", "max-bytes = '2 parsecs'", "max-bytes = nan"]
    {
        check(&project, "baked/*", limit).fails(2, &["budgets.toml:3:1", "takes a"]);
    }
    check(&project, "baked/[", "max-bytes = 1").fails(2, &["is not a pattern"]);
    for (text, words) in [
        ("", "nothing to check"),
        ("[[budgets]]", "did you mean `budget`?"),
        ("[budget]", "two brackets"),
        ("[[budget]]\nmax-skins = 1", "has no `files`"),
        ("[[budget]]\nfiles = \"baked\\*.glb\"", "forward slashes"),
        ("[[budget]]\nfiles = \"baked\\textures\"\noptional = true\nmax-bytes = 1", "forward slashes"),
    ] {
        project.write("budgets.toml", text);
        project.line("bake-check budgets.toml").fails(2, &["budgets.toml", words]);
    }
}

#[test]
fn a_damaged_file_is_an_error_and_hides_no_offender() {
    let project = project();
    project.write("baked/cut.gltf", &project.read("baked/rig.gltf")[..90]);
    check(&project, "baked/*.gltf", "max-skins = 1")
        .fails(2, &["cut.gltf: this is not valid glTF", "rig.gltf: 2 skins"]);
    check(&project, "baked/cut.gltf", "max-bytes = 1000").fails(2, &["cut.gltf"]);
    project.write("a.wav", "version https://git-lfs.github.com/spec/v1\n");
    check(&project, "a.wav", "max-bytes = 1000").fails(2, &["Git LFS pointer"]);
    for name in ["a.GLB", "a.png", "a.abc", "a.tome"] {
        project.write(name, project.read("a.wav"));
        project.run("bake-check", &["inspect", name]).fails(2, &[&format!("{name}: this is a Git LFS pointer")]);
    }
}

#[test]
fn a_budget_file_gives_the_same_verdict_and_baseline_however_it_was_saved() {
    let project = Project::new();
    for (name, bytes) in [("à b/É.WAV", 30), ("x.Ogg", 20), ("long.wav", 90)] {
        project.write(&format!("cuit é [v2]/{name}"), vec![0; bytes]);
    }
    let text = "[[budget]]\nfiles = 'cuit é [v2]/**/?.{wav,ogg}'\nmax-bytes = 10\n\
                [[waiver]]\nfiles = './cuit é [v2]/x.Ogg'\nreason = 'thème'\nmax-bytes = 20\n";
    let verdict = |saved: &[u8]| {
        project.write("budgets.toml", saved);
        let words = ["over budget: cuit é [v2]/à b/É.WAV", "waived: cuit é [v2]/x.Ogg", "1 limit is exceeded"];
        project.line("bake-check budgets.toml --report r.json").fails(1, &words);
        project
            .write("more.toml", saved.iter().map(|&byte| if byte == b'1' { b'9' } else { byte }).collect::<Vec<_>>());
        project.line("bake-check more.toml --save-baseline b.json").succeeds();
        [project.text("r.json"), project.text("b.json")]
    };
    let clean = verdict(text.as_bytes());
    for saved in saved_forms(text) {
        assert_eq!(verdict(&saved), clean);
    }
}

#[test]
fn paths_start_at_the_root_and_quiet_prints_nothing_on_a_pass() {
    let project = Project::new();
    project.write("game/baked/a [1].wav", "1234");
    project
        .write("game/bake-rules/budgets.toml", "\u{FEFF}[[budget]]\r\nfiles = 'baked/a [1].wav'\r\nmax-bytes = 4\r\n");
    let printed = project.line("bake-check -C game bake-rules/budgets.toml").succeeds().stdout;
    assert!(
        printed.contains("4 bytes, within max-bytes = 4") && printed.contains("1 file is within budget"),
        "{printed}"
    );
    let quiet = project.line("bake-check -q -C game").succeeds();
    assert_eq!(quiet.stdout + &quiet.stderr, "");
    project.line("bake-check -C nowhere").fails(2, &["nowhere"]);
}

#[test]
fn a_baked_file_or_nothing_in_place_of_the_budgets_is_told_the_way_out() {
    let project = Project::new();
    project.line("bake-check").fails(2, &["bake-rules/budgets.toml", "bake --init"]);
    // The first happens to be valid UTF-8, and the second is not.
    for bytes in [&b"glTF\x02\0\0\0"[..], b"glTF\x02\0\0\0\xFC\x80\0\0"] {
        project.write("flood.glb", bytes);
        project.line("bake-check flood.glb").fails(2, &["this is not a budget file", "bake-check inspect flood.glb"]);
    }
}
