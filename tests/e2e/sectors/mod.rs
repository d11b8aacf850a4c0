//! `bake-sectors`, and the bakers' work on sectors.

mod chain;
mod files;
mod navmeshes;
mod promises;
mod spaces;
mod tomes;

use crate::support::Project;
use crate::support::city::{list, text};
use crate::support::levels::Level;

/// With `level.glb`, cut into sectors of 32 m.
#[track_caller]
fn cut(level: &Level) -> Project {
    let project = Project::new();
    project.write("level.glb", level.glb());
    project.line("bake-sectors level.glb -o sectors.json --sector-size 32").succeeds();
    project
}

fn names(project: &Project) -> Vec<String> {
    list(&project.json("sectors.json")["sectors"]).map(|sector| text(&sector["name"]).to_owned()).collect()
}

/// Runs a command on each sector with its margin, and gives the files that it wrote as one line.
#[track_caller]
fn bake_each(project: &Project, command: &str, extension: &str) -> String {
    let bake = |name: &String| {
        project.line(&format!("{command} sectors/with-margin/{name}.glb -o {name}.{extension}")).succeeds();
        format!("{name}.{extension}")
    };
    names(project).iter().map(bake).collect::<Vec<_>>().join(" ")
}

/// Has `COMMAND sector` bake each, and `COMMAND join` write `output`.
#[track_caller]
fn bake_and_join(project: &Project, command: &str, options: &str, output: &str) {
    let files = bake_each(project, &format!("{command} sector {options}"), "sector");
    project.line(&format!("{command} join {files} -o {output} --report joined.json")).succeeds();
}
