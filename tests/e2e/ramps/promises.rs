//! What every command is held to: its page of the manual, its samples' bytes, and its limits.

use crate::support::Project;
use crate::support::manual::{copy, example, run_page};
use crate::support::samples::{BAKED, assert_known_bytes};

#[test]
fn the_commands_in_the_manual_succeed() {
    let project = Project::new();
    copy(&project, "assets-src/flood/shot.glb", "shot.glb");
    copy(&project, "assets-src/flood/lights.gltf", "lights.gltf");
    project.write("dusk.toml", example("docs/bake-ramps.md", "toml"));
    run_page("docs/bake-ramps.md", &project);
}

#[test]
fn the_samples_bake_to_known_bytes() {
    assert_known_bytes(&BAKED, "bake-ramps", 3, &[("baked/light/corridor.png", "278e7402b7075fac")]);
}

#[test]
#[cfg(target_os = "linux")]
fn work_past_a_limit_is_refused() {
    use crate::support::limits::refuses;

    let project = Project::new();
    copy(&project, "assets-src/flood/shot.glb", "shot.glb");
    copy(&project, "assets-src/flood/lights.gltf", "lights.gltf");
    refuses(
        &project,
        &format!("bake-ramps shot.glb {} --texels 2048 -o out/a.png", "lights.gltf ".repeat(20)),
        "--texels",
    );
}
