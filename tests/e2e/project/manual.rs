//! The pages of the manual that belong to no one command. Each command's tests run its own.

use std::fs;

use crate::support::manual::{commands, copy, example, flood, page, run_page};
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
    for name in pages().into_iter().filter(|name| name != "docs/guide.md") {
        assert!(tests.contains(&format!("run_page(\"{name}\"")) || commands(&page(&name)).is_empty(), "{name}");
    }
}

#[test]
fn the_guide_can_be_followed() {
    let project = Project::new();
    for folder in ["", "assets-src/particles/"] {
        copy(&project, "assets-src/particles/froth.png", &format!("{folder}smoke.png"));
    }
    for folder in ["", "assets-src/buildings/"] {
        copy(&project, "assets-src/inn/inn.glb", &format!("{folder}house.glb"));
    }
    project.write("assets-src/buildings/house.glb.bake.toml", example("docs/guide.md", "toml"));
    let guide = page("docs/guide.md");
    let (first, town) = guide.split_once("## A town").unwrap();
    commands(first).iter().for_each(|line| _ = project.line(line).succeeds());
    assert!(project.exists("baked/buildings/house.glb") && project.exists("baked/particles/smoke.ktx2"));

    // The whole town is the sample, which other tests bake.
    let project = Project::new();
    for line in commands(town) {
        project.line(&if line.contains("--html") { format!("{line} town-layout") } else { line.to_owned() }).succeeds();
    }
    assert!(project.exists("baked/town/picker.html"));
}

fn pages() -> Vec<String> {
    let names = fs::read_dir(repository_file("docs")).unwrap().map(|entry| entry.unwrap().file_name());
    names.map(|name| format!("docs/{}", name.display())).filter(|name| name.ends_with(".md")).collect()
}

#[test]
fn every_command_s_page_has_a_picture_and_its_limits() {
    for entry in fs::read_dir(repository_file("tools/bin")).unwrap() {
        let name = format!("docs/{}.md", entry.unwrap().path().file_stem().unwrap().display());
        assert!(page(&name).contains("](pictures/") && page(&name).contains("\n## Limits\n"), "{name}");
        assert!(page("README.md").contains(&format!("]({name})")), "{name}");
    }
}

#[test]
fn every_link_leads_to_a_file_and_its_heading() {
    let anchor = |heading: &str| -> String {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|&letter| letter.is_alphanumeric() || letter == '-').collect()
    };
    let mut broken = Vec::new();
    for name in pages().into_iter().chain(["README.md", "CHANGELOG.md"].map(String::from)) {
        let path = repository_file(&name);
        for link in page(&name).split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0)) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_heading = |text: String| text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted);
            let is_there =
                if wanted.is_empty() { target.exists() } else { fs::read_to_string(target).is_ok_and(has_heading) };
            broken.extend((!is_there && !link.starts_with("https:")).then(|| format!("{name}: {link}")));
        }
    }
    assert_eq!(broken, [""; 0]);
}
