//! Includes, profiles and overrides, and what the runner can tell about a project.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::stand_ins::{Baking, baked_project, project};
use crate::support::{Project, repository_file};

const TOOL: &str = "[[rule]]\nname = 'fake'\neach = 'src/*'\ntool = 'fake'\noutput = '{out}/{stem}'\noptions = { suffix = '{format}' }\n";

#[test]
fn included_files_are_read_once_and_each_profile_has_its_own_outputs() {
    let top = "include = ['more/*.toml']\n[variables]\nout = 'pc'\n[profile.mobile]\nout = 'phone'\nformat = '.astc'";
    let more = format!("include = 'bake-rules/default.toml'\n[variables]\nout = 'unused'\nformat = '.bc7'\n{TOOL}");
    let project = project(top, &[("more/a.toml", &more), ("src/a.txt", "a")]);
    assert_eq!([project.baked(""), project.baked("--profile mobile")], [["pc/a"], ["phone/a"]]);
    assert_eq!([project.text("pc/a"), project.text("phone/a")], ["A.bc7", "A.astc"]);
    assert_eq!((project.bake("").stderr, project.ran().len()), (String::new(), 0));
    project.bake("--profile mobil").fails(2, &["did you mean `mobile`?"]);
    project.write("more/b.toml", "\ninclude = 'gone.toml'");
    project.bake("").fails(2, &["more/b.toml:2", "gone.toml"]);
}

#[test]
fn a_file_beside_an_asset_overrides_its_options_and_is_no_asset_itself() {
    let project = project(
        &format!("[variables]\nout = 'out'\nformat = '!'\n{TOOL}"),
        &[("src/a.txt", "a"), ("src/b.txt", "b"), ("c", "c")],
    );
    project.baked("");
    project.write("src/a.txt.bake.toml", "\u{feff}lower = true\r\nshot = '..\\c'\r\n[fake]\r\nsuffix = '{format}?'");
    project.rebakes_because("c was added");
    assert_eq!([project.text("out/a"), project.text("out/b")], ["ac!?", "B!"]);
    project.write("src/a.txt.bake.toml", "suffix = false");
    assert_eq!((project.baked(""), project.text("out/a")), (vec!["out/a".to_owned()], "A".to_owned()));
    for (text, words) in
        [("\nsufix = 1", "a.txt.bake.toml:2:1: unknown option `sufix`"), ("[fkae]", "did you mean `fake`?")]
    {
        project.write("src/a.txt.bake.toml", text);
        project.bake("").fails(2, &[words]);
    }
}

#[test]
fn twice_names_what_is_not_repeatable_and_keeps_both() {
    let project = baked_project();
    assert_eq!(project.baked("--twice").len(), 6);
    project.write("src/b.txt", "by chance");
    let said = project.bake("--twice").fails(1, &["out/b.up differs from byte", "1 job failed"]).stderr;
    let first = said.lines().find_map(|line| Some(line.split_once("the first is ")?.1)).unwrap();
    assert!(project.text(first).starts_with("BY ") && project.text(first) != project.text("out/b.up"));
}

#[cfg(unix)]
#[test]
fn the_graph_quotes_names_and_runs_nothing() {
    let project = project(super::stand_ins::SHOUT_AND_JOIN, &[("src/\"a\"&b.txt", "")]);
    project
        .bake("--graph")
        .fails(0, &["digraph bake {", r#""src/\"a\"&amp;b.txt" -> "job//1";"#, r#""job//0" -> "out/all";"#]);
    assert!(project.ran().is_empty() && !project.exists(".bake"));
}

#[test]
fn the_report_puts_failures_first_with_budgets_and_keeps_the_time_of_what_is_up_to_date() {
    let project = baked_project();
    project.write("bake-rules/budgets.toml", "[[budget]]\nfiles = 'out/b.up'\nmax-bytes = 2");
    project.write("src/z&amp;.txt", "bad");
    project.bake("-k --report r.json --html r.html").fails(1, &[]);
    let report = project.json("r.json");
    let jobs = report["jobs"].as_array().unwrap();
    let order: Vec<_> = jobs.iter().map(|job| json!([job["name"], job["outcome"]])).collect();
    assert_eq!(
        json!(order),
        json!([
            ["out/z&amp;.up", "failed"],
            ["out/b.up", "up_to_date"],
            ["out/all", "not_started"],
            ["out/a.up", "up_to_date"]
        ])
    );
    assert!(jobs[1]["budgets"][0]["status"] == "over" && jobs[1]["seconds"].as_f64().unwrap() > 0.0);
    assert!(["out/z&amp;.up", "this input is bad"].iter().all(|words| project.text("r.html").contains(words)));
}

#[test]
fn a_new_project_bakes_when_empty_and_checks_with_an_asset_and_is_never_overwritten() {
    let project = Project::new();
    for line in ["bake --init", "bake"] {
        assert_eq!(project.line(line).succeeds().stderr, "");
    }
    project.line("bake-check").fails(2, &["nothing was measured"]);
    std::fs::copy(repository_file("assets-src/particles/froth.png"), project.path("assets-src/textures/a b.PNG"))
        .unwrap();
    for line in [
        "bake --html r.html --cache store",
        "bake --profile mobile",
        "bake-check",
        "bake --clean",
        "bake --html s.html --cache store",
    ] {
        project.line(line).succeeds();
    }
    assert!(
        project.exists("baked/mobile/textures/a b.ktx2") && project.json("bake-rules/budgets.schema.json").is_object()
    );
    assert!(
        [r#""outcome":"fetched""#, "data:image/jpeg", r#""psnr_db":"#]
            .iter()
            .all(|words| project.text("s.html").contains(words))
    );
    project.line("bake --init").fails(2, &["has rules already"]);
}

#[test]
fn the_starter_gives_each_texture_its_role_and_each_profile_its_budgets() {
    let project = Project::new();
    project.line("bake --init").succeeds();
    let roles = [
        ("rock_normal.png", "normal"),
        ("rock-NOR_gl_1k.png", "normal"),
        ("leaves_nrm_rough.png", "normal"),
        ("cliff_nrm_rgh.png", "normal"),
        ("leaves_Normal_OpenGL.png", "normal"),
        ("crate_normal_diffuse.png", "color"),
        ("rock_Roughness.1001.png", "data"),
        ("RockMetallic.png", "data"),
        ("rock_heightmap.png", "data"),
        ("rock_ao_2048.png", "data"),
        ("rock_arm_1k.png", "data"),
        ("robot_arm.png", "color"),
        ("a/normals/b/rock.png", "normal"),
        ("blue.png", "normal"),
        ("rock_rough_2k.png", "data"),
        ("Rock_MetallicRoughness.png", "data"),
        ("foliage/oak_ao.png", "data"),
        ("data/wind.png", "data"),
        ("oak_leaves_01.png", "cutout"),
        ("foliage/oak.png", "cutout"),
        ("rough_wood.png", "color"),
        ("normandy_north.png", "color"),
    ];
    for (name, _) in roles {
        let path = format!("assets-src/textures/{name}");
        project.write(&path, "");
        let colour = if name == "blue.png" { [128, 128, 255] } else { [150, 100, 50] };
        image::RgbImage::from_pixel(4, 4, colour.into()).save(project.path(&path)).unwrap();
    }
    project.line("bake --report r.json").succeeds();
    for (name, role) in roles {
        let report = project.json("r.json");
        let output = format!("baked/textures/{}", name.replace(".png", ".ktx2"));
        let job = report["jobs"].as_array().unwrap().iter().find(|job| job["name"] == output).unwrap();
        let texture = &job["figures"]["textures"][0];
        assert_eq!((&texture["role"], &texture["srgb"]), (&json!(role), &json!(role.starts_with('c'))), "{name}");
    }
    project.line("bake-check").succeeds();
    project.line("bake-check --profile mobile").fails(2, &["baked/mobile/**"]);
    for folder in ["buildings", "mobile/buildings/a"] {
        project.write(
            &format!("baked/{folder}/a.glb"),
            std::fs::read(repository_file("assets-src/level/town.glb")).unwrap(),
        );
        project.line("bake-check").fails(1, &[&format!("over budget: baked/{folder}/a.glb")]);
    }
}

#[test]
fn the_schema_has_the_keys_that_the_reader_knows() {
    let schema: Value = serde_json::from_str(&Project::new().line("bake --schema").succeeds().stdout).unwrap();
    for (text, table) in [("q = 1", &schema), ("[[rule]]\nq = 1", &schema["properties"]["rule"]["items"])] {
        let said = project(text, &[]).bake("").stderr;
        let known: BTreeSet<&str> = said.trim().split_once("use one of: ").unwrap().1.split(", ").collect();
        assert_eq!(known, table["properties"].as_object().unwrap().keys().map(String::as_str).collect());
    }
    assert_eq!(schema["properties"]["rule"]["items"]["required"], json!(["name"]));
    assert!(schema.to_string().contains("smallest-hole") && !schema.to_string().contains("\"null\""));
}

#[test]
fn every_command_has_completions_and_a_man_page() {
    for entry in std::fs::read_dir(repository_file("tools/bin"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file())
    {
        let name = entry.file_stem().unwrap().to_str().unwrap();
        Project::new().run(name, &["--completions", "zsh"]).fails(0, &[&format!("#compdef {name}"), "--quiet"]);
        Project::new().run(name, &["--man"]).fails(0, &[&format!(".TH {name} 1")]);
    }
}

#[test]
fn a_report_never_replaces_a_rule_file_or_a_source() {
    let project = Project::new();
    project.line("bake --init").succeeds();
    let source = "assets-src/particles/froth.png";
    project.write(source, std::fs::read(repository_file(source)).unwrap());
    for file in ["bake-rules/default.toml", "bake-rules/budgets.toml", source] {
        let before = project.read(file);
        for option in ["--report", "--html"] {
            project.run("bake", &[option, file]).fails(2, &[file, "never overwritten"]);
        }
        assert_eq!(project.read(file), before);
    }
}
