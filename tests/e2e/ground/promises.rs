//! What every command is held to: its page of the manual, its samples' bytes, and its limits.

use serde_json::json;

use crate::support::city::{City, crossroads};
use crate::support::manual::{example, run_page};
use crate::support::samples::{BAKED, assert_known_bytes};

#[test]
fn the_commands_in_the_manual_succeed() {
    let project = City::new(&crossroads(json!({}))).project;
    project.write("ground.toml", example("docs/bake-ground.md", "toml"));
    project.write("modifiers.geojson", example("docs/bake-ground.md", "json"));
    run_page("docs/bake-ground.md", &project);
}

#[test]
fn the_samples_bake_to_known_bytes() {
    let hashes =
        [("baked/hilltown/ground.glb", "de4e95c6d7821e94"), ("baked/hilltown/puddles.json", "bc4a238fbbf78b76")];
    assert_known_bytes(&BAKED, "bake-ground", 1, &hashes);
}

#[test]
#[cfg(target_os = "linux")]
fn work_past_a_limit_is_refused() {
    let city = City::new(&[crate::support::city::street("a", json!([[0, 0], [2000, 2000]]), json!({}))]);
    crate::support::limits::refuses(
        &city.project,
        "bake-ground layout.geojson -o out/a.glb --tile-size 4",
        "raise --tile-size",
    );
}
