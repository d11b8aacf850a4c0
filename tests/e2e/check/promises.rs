//! What every command is held to: its page of the manual.

use crate::support::Project;
use crate::support::manual::{WALL, run_page};

#[test]
fn the_commands_in_the_manual_succeed() {
    let project = Project::new();
    project.write("wall.obj", WALL);
    run_page("docs/bake-check.md", &project);
}
