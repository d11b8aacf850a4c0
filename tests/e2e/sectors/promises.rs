//! What every command is held to: its page of the manual, its samples' bytes, and its limits.

use crate::support::Project;
use crate::support::levels::Level;
use crate::support::manual::{example, run_page};
use crate::support::samples::{BAKED, assert_known_bytes};

#[test]
fn the_commands_and_rules_in_the_manual_succeed() {
    let project = Project::new();
    for (name, min, max) in
        [("ground", [240.0, -1.0, 2.0], [270.0, 0.0, 30.0]), ("buildings", [250.0, 0.0, 9.0], [260.0, 6.0, 16.0])]
    {
        let mut level = Level::default();
        level.add(name, min, max);
        project.write(&format!("{name}.glb"), level.glb());
    }
    run_page("docs/bake-sectors.md", &project);
    project.write("bake-rules/default.toml", example("docs/bake-sectors.md", "toml"));
    project.line("bake").succeeds();
    assert!(project.exists("baked/level.tome"));
}

#[test]
fn the_samples_bake_to_known_bytes() {
    assert_known_bytes(
        &BAKED,
        "bake-sectors",
        1,
        &[
            ("baked/hilltown/sectors.json", "a52e31ce053d7b85"),
            ("baked/hilltown/sectors/with-margin/x0_z0.glb", "863d19e0768db408"),
            ("baked/hilltown/sectors/buildings/x0_z0.glb", "1bcc2f3bcfc44a06"),
            ("baked/hilltown/hilltown.tome", "13c7b40b396ebf89"),
            ("baked/hilltown/hilltown.nav", "392f6690df70c81a"),
        ],
    );
}

#[test]
#[cfg(target_os = "linux")]
fn work_past_a_limit_is_refused() {
    let project = Project::new();
    project.write("wide.glb", crate::support::levels::floor(9e5, 9e5).glb());
    crate::support::limits::refuses(&project, "bake-sectors wide.glb -o out/a.json", "--sector-size");
}
