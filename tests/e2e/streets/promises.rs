//! What every command is held to: its page of the manual, its samples' bytes, and its limits.

use serde_json::json;

use crate::support::Project;
use crate::support::city::{plan, street};
use crate::support::manual::{copy, example, run_page};
use crate::support::samples::{BAKED, assert_known_bytes};

#[test]
fn the_commands_in_the_manual_succeed() {
    let project = Project::new();
    project.write("plan.geojson", example("docs/bake-streets.md", "json"));
    copy(&project, "assets-src/hilltown/terrain.png", "terrain.png");
    run_page("docs/bake-streets.md", &project);
}

#[test]
fn the_samples_bake_to_known_bytes() {
    let hashes = [("baked/hilltown/layout.geojson", "2d24798b8b020ecd")];
    assert_known_bytes(&BAKED, "bake-streets", 2, &hashes);
}

#[test]
#[cfg(target_os = "linux")]
fn work_past_a_limit_is_refused() {
    use crate::support::limits::refuses;

    let project = Project::new();
    let parallels = |count: i32, gap_m: i32| {
        (0..count).map(move |row| street("a", json!([[0, row * gap_m], [40_000, row * gap_m]]), json!({})))
    };
    for (name, count, gap_m) in [("far", 2, 90_000), ("long", 200, 100), ("wide", 2, 30_000)] {
        project.write(&format!("{name}.geojson"), plan(&parallels(count, gap_m).collect::<Vec<_>>()));
    }
    copy(&project, "assets-src/hilltown/terrain.png", "terrain.png");
    refuses(&project, "bake-streets far.geojson -o out/a.geojson", "50 km across");
    refuses(&project, "bake-streets long.geojson -o out/a.geojson", "8000 km of streets");
    refuses(
        &project,
        "bake-streets wide.geojson -o out/a.geojson --terrain terrain.png --height-range 0,9 --terrain-spacing 1",
        "--terrain-spacing",
    );
}
