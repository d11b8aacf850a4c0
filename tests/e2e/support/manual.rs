//! Runs the commands that a page of the manual shows, as they are written.

use std::fs;

use image::RgbaImage;

use crate::support::{Outcome, Project, repository_file};

/// An OBJ of one square metre.
pub const WALL: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n";

pub fn page(name: &str) -> String {
    fs::read_to_string(repository_file(name)).unwrap()
}

/// The first example of a language on a page.
pub fn example(name: &str, language: &str) -> String {
    page(name).split(&format!("```{language}")).nth(1).unwrap().split("```").next().unwrap().to_owned()
}

/// Indented lines and steps of a CI job that start a command, without synopses.
pub fn commands(page: &str) -> Vec<&str> {
    let steps = page.lines().filter_map(|line| line.strip_prefix("    "));
    let lines =
        steps.map(|line| ["$ ", "- run: ", "- "].iter().fold(line.trim(), |it, mark| it.trim_start_matches(mark)));
    let lines = lines.map(|line| line.split(" # ").next().unwrap().trim());
    let is_command = |line: &&str| *line == "bake" || line.starts_with("bake ") || line.starts_with("bake-");
    // `make studio` runs the one that needs a farm.
    lines.filter(is_command).filter(|line| !["[", "...", "--launcher"].iter().any(|it| line.contains(it))).collect()
}

/// Each command must succeed in a project that has the files which the page names.
#[track_caller]
pub fn run_page(name: &str, project: &Project) {
    let text = page(name);
    assert!(!commands(&text).is_empty(), "{name} shows no command");
    for line in commands(&text) {
        let words: Vec<&str> = line.split_whitespace().map(|word| word.trim_matches(['"', '\''])).collect();
        let outcome = Outcome::of(project.command(words[0]).args(&words[1..]).env_remove("BAKE_CACHE"));
        assert_eq!(outcome.code, 0, "{name}: {line}\n{}", outcome.stderr);
        let shown = outcome.stdout.trim().replace('\n', "\n    ");
        let shows_its_output = text.contains(&format!("$ {line}"));
        assert!(!shows_its_output || text.contains(&shown), "{name}: {}", outcome.stdout);
    }
}

/// Copies a file of this repository.
pub fn copy(project: &Project, from: &str, to: &str) {
    project.write(to, fs::read(repository_file(from)).unwrap());
}

/// Four frames of the sample flood, and its shot.
pub fn flood(project: &Project, frames: &str, shot: &str) {
    for name in (20..24).map(|frame| format!("water_00{frame}.ply")) {
        let packed = fs::File::open(repository_file(&format!("assets-src/flood/frames/{name}.gz"))).unwrap();
        let mut plain = Vec::new();
        std::io::copy(&mut flate2::read::GzDecoder::new(packed), &mut plain).unwrap();
        project.write(&format!("{frames}/{name}"), plain);
    }
    copy(project, "assets-src/flood/shot.glb", shot);
}

/// An image of 64 x 64.
pub fn picture(project: &Project, name: &str, texel: fn(u32, u32) -> [u8; 4]) {
    project.write(name, "");
    RgbaImage::from_fn(64, 64, |x, y| texel(x, y).into()).save(project.path(name)).unwrap();
}
