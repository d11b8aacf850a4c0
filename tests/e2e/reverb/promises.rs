//! What every command is held to: its page of the manual, its samples' bytes, and its limits.

use crate::support::Project;
use crate::support::manual::{copy, example, run_page};
use crate::support::samples::{BAKED, assert_known_bytes};

#[test]
fn the_commands_in_the_manual_succeed() {
    let project = Project::new();
    copy(&project, "assets-src/inn/inn.glb", "inn.glb");
    copy(&project, "assets-src/inn/surfaces.toml", "surfaces.toml");
    project.write("points.json", example("docs/bake-reverb.md", "json"));
    run_page("docs/bake-reverb.md", &project);
}

#[test]
fn the_samples_bake_to_known_bytes() {
    assert_known_bytes(&BAKED, "bake-reverb", 1, &[("baked/inn/reverb.json", "f8ebe4dcc2128f8d")]);
}

#[test]
#[cfg(target_os = "linux")]
fn work_past_a_limit_is_refused() {
    use crate::support::limits::refuses;

    let project = Project::new();
    project.write("roof.obj", "v 0 0 0\nv 0 0 1\nv 1 0 1\nv 0 0.001 0\nv 0 0.001 1\nv 1 0.001 1\nf 1 2 3\nf 6 5 4\n");
    refuses(&project, "bake-reverb roof.obj -o out/a.json --scale 9000", "raise --cell-size");
}
