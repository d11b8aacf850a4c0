//! `bake-check` in CI: groups, warnings, growth, waivers, and the forms that CI systems read.

use serde_json::json;

use crate::support::{Outcome, Project};

fn project() -> Project {
    let project = Project::new();
    for (name, bytes) in [("a", 100), ("b", 300), ("c", 200)] {
        project.write(&format!("out/{name}"), vec![0; bytes]);
    }
    project
}

fn check(project: &Project, limits: &str, options: &str) -> Outcome {
    project.write("budgets.toml", format!("[[budget]]\nfiles = 'out/*'\n{limits}\n"));
    project.line(&format!("bake-check budgets.toml {options}"))
}

#[test]
fn a_group_fails_though_each_file_passes_and_lists_its_largest() {
    check(&project(), "max-bytes = 300\nmax-total-bytes = 600", "").succeeds();
    let words =
        ["3 files together: 600 bytes, 1 over max-total-bytes = 599", "out/b: 300 bytes\n  out/c: 200 bytes\n  out/a"];
    check(&project(), "max-bytes = 300\nmax-total-bytes = 599", "").fails(1, &words);
}

#[test]
fn a_texture_that_a_group_shares_counts_once() {
    let project = Project::new();
    for name in ["a", "b"] {
        project.write(
            &format!("out/{name}.gltf"),
            json!({"asset": {"version": "2.0"}, "images": [{"uri": "t.png"}]}).to_string(),
        );
    }
    image::RgbImage::new(2, 2).save(project.path("out/t.png")).unwrap();
    check(&project, "max-total-gpu-bytes = 19", "").fails(1, &["3 files together: 20 bytes"]);
}

#[test]
fn a_warning_passes_unless_denied_and_a_profile_s_budget_needs_its_profile() {
    check(&project(), "warn-bytes = 250\nmax-bytes = 300", "")
        .fails(0, &["warning: out/b: 300 bytes, 50 over warn-bytes"]);
    check(&project(), "warn-total-bytes = 250", "--deny-warnings").fails(1, &["warn-total-bytes"]);
    let limits = "max-bytes = 300\n[[budget]]\nfiles = 'out/a'\nprofile = 'mobile'\nmax-bytes = 9";
    for (options, code) in [("", 0), ("--profile mobile", 1), ("--profile mobil", 2)] {
        check(&project(), limits, options).fails(code, &[]);
    }
}

#[test]
fn growth_is_judged_against_the_baseline_and_a_new_file_counts_toward_its_group() {
    let project = project();
    let limits = "max-growth = '10%'";
    check(&project, limits, "--save-baseline base.json").succeeds();
    project.write("out/a", [0; 110]);
    check(&project, limits, "--baseline base.json").succeeds();
    project.write("out/a", [0; 111]);
    check(&project, limits, "--baseline base.json").fails(1, &["out/a: 111 bytes, +11.0% from 100, over max-growth"]);
    project.write("out/a", [0; 100]);
    project.write("out/new", [0; 61]);
    check(&project, limits, "--baseline base.json").fails(1, &["4 files together: 661 bytes"]);
    check(&project, limits, "--baseline budgets.toml").fails(2, &["not a baseline"]);
}

#[test]
fn growth_that_cannot_be_judged_does_not_pass_and_a_failing_run_saves_no_baseline() {
    let project = project();
    check(&project, "max-growth = '10%'", "").fails(2, &["`max-growth` is not checked without --baseline"]);
    check(&project, "warn-growth = '10%'", "").fails(0, &["warning: budgets.toml:3:1"]);
    check(&project, "warn-growth = '10%'", "--deny-warnings").fails(2, &["not checked"]);
    check(&project, "max-bytes = 1", "--save-baseline base.json").fails(1, &[]);
    assert!(!project.exists("base.json"));

    check(&project, "max-growth = '10%'", "--save-baseline base.json").succeeds();
    let saved = project.text("base.json");
    let both = "--baseline base.json --save-baseline base.json";
    let other_group = "max-bytes = 999\n[[budget]]\nfiles = 'out/?'\nmax-growth = '10%'";
    check(&project, other_group, both).fails(2, &["the baseline lacks `bytes` of out/?"]);
    project.write("out/a", [0; 200]);
    check(&project, "max-growth = '10%'", both).fails(1, &[]);
    assert_eq!(project.text("base.json"), saved);
    check(&project, "max-growth = '100%'", both).succeeds();
    assert_ne!(project.text("base.json"), saved);
}

#[test]
fn a_run_that_measured_nothing_does_not_pass() {
    let project = Project::new();
    check(&project, "optional = true\nmax-bytes = 1", "--report r.json").fails(2, &["nothing was measured"]);
    assert_eq!(project.json("r.json")["passed"], false);
}

#[test]
fn annotations_start_at_the_repository_s_root() {
    let project = Project::new();
    project.write("game/a", "ab");
    project.write("game/b.toml", "[[budget]]\nfiles = 'a'\nmax-bytes = 1");
    let mut outside = project.command("bake-check");
    outside.args(["-C", "game", "b.toml", "--github"]).env_remove("GITHUB_WORKSPACE");
    let mut inside = project.command("bake-check");
    inside.args(["b.toml", "--github"]).current_dir(project.path("game")).env("GITHUB_WORKSPACE", project.path(""));
    for mut command in [outside, inside] {
        Outcome::of(&mut command).fails(1, &["::error file=game/b.toml,line=3"]);
    }
}

#[cfg(unix)]
#[test]
fn no_name_in_an_error_or_a_waiver_s_reason_starts_a_ci_command() {
    let project = project();
    project.write("out/a\n::error::forged.glb", "damaged");
    let waiver = "max-bytes = 1\n[[waiver]]\nfiles = 'out/*'\nmax-bytes = 999\nreason = \"a\\n  ::error::forged\"";
    let outcome = check(&project, waiver, "--github").fails(2, &["forged"]);
    assert!(!(outcome.stdout + &outcome.stderr).lines().any(|line| line.trim().starts_with("::error::")));
}

#[test]
fn a_waiver_holds_up_to_its_amount_and_its_day() {
    let waiver = |keys: &str| format!("max-bytes = 200\n[[waiver]]\nfiles = 'out/b'\nreason = 'the boss'\n{keys}");
    check(&project(), &waiver("max-bytes = 300\nuntil = 9999-01-01"), "").fails(0, &["waived: out/b", "the boss"]);
    check(&project(), &waiver("max-bytes = 299"), "").fails(1, &["over budget: out/b"]);
    check(&project(), &waiver("max-bytes = 300\nuntil = 2020-01-01"), "").fails(1, &["ended on 2020-01-01"]);
}

#[cfg(unix)]
#[test]
fn every_form_has_the_worst_first_and_keeps_a_name_as_text() {
    let project = project();
    project.write("out/<b>|*\n::x%", [0; 900]);
    let outcome =
        check(&project, "max-bytes = 250", "--report r.json --junit r.xml --markdown r.md --github").fails(1, &[]);
    let findings = project.json("r.json")["findings"].clone();
    assert_eq!(
        json!([findings[0]["actual"], findings[1]["file"], findings[2]["status"]]),
        json!([900, "out/b", "within"])
    );
    assert!(
        outcome.stdout.starts_with("::error file=budgets.toml,line=3,title=max-bytes::out/<b>|*\\n::x%25: 900 bytes")
    );
    assert!(project.text("r.md").contains("| **Over** | out/&lt;b&gt;\\|\\* \\:\\:x% | max-bytes | 900 | 250 |"));
    let xml = project.text("r.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let failed: Vec<_> = document.descendants().filter(|node| node.has_tag_name("failure")).collect();
    assert!(failed.len() == 2 && failed[0].text().unwrap().starts_with("out/<b>|*\\n::x%"));
    assert!(!outcome.stderr.lines().any(|line| line.trim_start().starts_with("::")));
}
