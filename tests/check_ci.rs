//! `bake-check` in CI: groups, warnings, growth, waivers, and the forms that CI systems read.

#![cfg(feature = "check")]

mod support;

use serde_json::json;
use support::{Outcome, Project};

fn project() -> Project {
    let project = Project::new();
    [("a", 100), ("b", 300), ("c", 200)]
        .iter()
        .for_each(|&(name, bytes)| project.write(&format!("out/{name}"), vec![0; bytes]));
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
    let (project, limits) = (project(), "max-growth = '10%'");
    check(&project, limits, "--save-baseline base.json").fails(0, &["not checked without --baseline"]);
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
