//! What every command is held to: its page of the manual, its samples' bytes, and its limits.

use crate::support::Project;
use crate::support::manual::{copy, run_page};
use crate::support::samples::{BAKED, assert_known_bytes};

#[test]
fn the_commands_in_the_manual_succeed() {
    let project = Project::new();
    copy(&project, "assets-src/inn/inn.glb", "inn.glb");
    run_page("docs/bake-markup.md", &project);
}

#[test]
fn the_samples_bake_to_known_bytes() {
    assert_known_bytes(
        &BAKED,
        "bake-markup",
        1,
        &[("baked/inn/markup.json", "fe87053d2209b0dc"), ("baked/inn/markup.glb", "b0a3fb08e853e918")],
    );
}

#[test]
#[cfg(target_os = "linux")]
fn work_past_a_limit_is_refused() {
    use crate::support::limits::refuses;

    let project = Project::new();
    project.write("wall.obj", crate::support::manual::WALL);
    refuses(&project, "bake-markup wall.obj -o out/a.json --scale 20000", "400 km² of walls");
}
