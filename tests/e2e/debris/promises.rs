//! What every command is held to: its page of the manual, its samples' bytes, and its limits.

use crate::support::Project;
use crate::support::manual::{copy, flood, run_page};
use crate::support::samples::{BAKED, assert_known_bytes};

#[test]
fn the_commands_in_the_manual_succeed() {
    let project = Project::new();
    flood(&project, "sim", "shot.glb");
    copy(&project, "assets-src/flood/props.glb", "props.glb");
    run_page("docs/bake-debris.md", &project);
}

#[test]
fn the_samples_bake_to_known_bytes() {
    assert_known_bytes(&BAKED, "bake-debris", 3, &[("baked/flood/debris/debris.glb", "53d031d61f3285d0")]);
}

#[test]
#[cfg(target_os = "linux")]
fn work_past_a_limit_is_refused() {
    use crate::support::limits::refuses;

    let project = Project::new();
    flood(&project, "frames", "shot.glb");
    copy(&project, "assets-src/flood/props.glb", "props.glb");
    let debris = "bake-debris frames --up z --shot shot.glb --props props.glb -o out/a.glb";
    refuses(&project, &format!("{debris} --cell-size 0.0001"), "--cell-size");
    refuses(&project, &format!("{debris} --fps 0.00001"), "--fps");
}
