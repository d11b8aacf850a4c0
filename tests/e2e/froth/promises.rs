//! What every command is held to: its page of the manual, its samples' bytes, and its limits.

use crate::support::Project;
use crate::support::manual::run_page;
use crate::support::samples::{BAKED, assert_known_bytes};

#[test]
fn the_commands_in_the_manual_succeed() {
    let project = Project::new();
    super::surf(640, 480, 1.0).save(project.path("surf.png")).unwrap();
    run_page("docs/bake-froth.md", &project);
}

#[test]
fn the_samples_bake_to_known_bytes() {
    assert_known_bytes(
        &BAKED,
        "bake-froth",
        1,
        &[
            ("baked/spray/spray.png", "cd97ccf4c8354fbf"),
            ("baked/spray/tiles/distortion.png", "bd031ea98a68ac76"),
            ("baked/spray/sparkles.png", "4c5fb4fa971e64f8"),
            ("baked/spray/tiles/noise.png", "201b4240d6a40245"),
        ],
    );
}

#[test]
#[cfg(target_os = "linux")]
fn work_past_a_limit_is_refused() {
    use crate::support::limits::refuses;

    let project = Project::new();
    refuses(&project, "bake-froth -o out/a.png --cells 9000x9000", "lower --cells");
    refuses(&project, "bake-froth -o out/a.png --cells 64x1 --cell-texels 1024", "lower --cell-texels");
    refuses(&project, "bake-froth -o out/a.png --sparkles 1000 --tile-texels 64", "lower --sparkles");
}
