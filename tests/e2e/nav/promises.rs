//! What every command is held to: its page of the manual, its samples' bytes, and its limits.

use crate::support::Project;
use crate::support::manual::{copy, example, run_page};
use crate::support::samples::{BAKED, assert_known_bytes};

#[test]
fn the_commands_in_the_manual_succeed() {
    let project = Project::new();
    copy(&project, "assets-src/yard/yard.glb", "yard.glb");
    project.write("queries.json", example("docs/bake-nav.md", "json"));
    run_page("docs/bake-nav.md", &project);
}

#[test]
fn the_samples_bake_to_known_bytes() {
    let hashes = [
        ("baked/yard/yard.nav", "382993748da0a2c2"),
        ("baked/yard/yard.glb", "64bfac295c230307"),
        ("baked/yard/detour.bin", "f4e4dc5d4a63597f"),
    ];
    assert_known_bytes(&BAKED, "bake-nav", 1, &hashes);
}

#[test]
#[cfg(target_os = "linux")]
fn work_past_a_limit_is_refused() {
    use super::fixtures::terrain;
    use crate::support::limits::refuses;

    let project = Project::new();
    project.write("floor.obj", terrain(1, 100.0, |_, _| 0.0));
    project.write("hills.obj", terrain(200, 0.5, |x, z| (x + z).sin() * 0.1));
    refuses(&project, "bake-nav floor.obj -o out/a.nav --scale 500", "more than 65536 tiles");
    refuses(&project, "bake-nav floor.obj -o out/a.nav --scale 10000", "the level is too large");
    refuses(&project, "bake-nav hills.obj -o out/a.nav --scale 100", "km² of uneven ground");
    refuses(&project, "bake-nav hills.obj -o out/a.nav --radius 0.01 --height 0.5 --scale 3", "km² of uneven ground");
}
