//! What every command is held to: its page of the manual, its samples' bytes, and its limits.

use crate::support::Project;
use crate::support::manual::{copy, example, run_page};
use crate::support::samples::{BAKED, assert_known_bytes};

#[test]
fn the_commands_in_the_manual_succeed() {
    let project = Project::new();
    copy(&project, "assets-src/inn/inn.glb", "inn.glb");
    project.write("points.json", example("docs/bake-probes.md", "json"));
    image::Rgb32FImage::from_pixel(8, 4, [0.2, 0.3, 0.6].into()).save(project.path("dusk.exr")).unwrap();
    run_page("docs/bake-probes.md", &project);
}

#[test]
fn the_samples_bake_to_known_bytes() {
    assert_known_bytes(&BAKED, "bake-probes", 1, &[("baked/inn/inn.probes", "964a0a85d6c34c88")]);
}

#[test]
#[cfg(target_os = "linux")]
fn work_past_a_limit_is_refused() {
    use crate::support::limits::refuses;

    let project = Project::new();
    project.write("floor.obj", "v 0 0 0\nv 0 0 1\nv 1 0 1\nv 1 0 0\nf 1 2 3 4\n");
    refuses(
        &project,
        "bake-probes floor.obj -o out/a.probes --scale 20000",
        "too large for a texture; raise --spacing",
    );
    refuses(
        &project,
        "bake-probes floor.obj -o out/a.probes --scale 6000 --cover-height 500 --spacing 4",
        "over 4194304 probes",
    );
}
