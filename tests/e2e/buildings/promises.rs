//! What every command is held to: its pages of the manual, its samples' bytes, and its limits.

use serde_json::json;

use crate::support::city::{City, crossroads};
use crate::support::kit::{high_street, prop};
use crate::support::manual::{example, run_page};
use crate::support::repository_file;
use crate::support::samples::{BAKED, assert_known_bytes, copy_folder};
use crate::support::scene::Scene;

#[test]
fn the_commands_in_the_manual_succeed() {
    let project = City::new(&high_street()).project;
    copy_folder(&repository_file("assets-src/hilltown"), &project.path(""));
    prop(&project, "bank.glb", [9.0, 12.0, 8.0]);
    project.write("edits.toml", example("docs/bake-buildings.md", "toml"));
    run_page("docs/bake-buildings.md", &project);
    run_page("docs/kits.md", &project);
    project.write("kit.toml", example("docs/kits.md", "toml"));
    assert!(
        Scene::bake(&project, "bake-buildings layout.geojson --kit kit.toml", "a").report["by_style"]["buff"].is_u64()
    );
}

#[test]
fn the_samples_bake_to_known_bytes() {
    assert_known_bytes(&BAKED, "bake-buildings", 1, &[("baked/hilltown/buildings.glb", "0c370649b19bd592")]);
}

#[test]
#[cfg(target_os = "linux")]
fn work_past_a_limit_is_refused() {
    let streets = (0..40).map(|row| {
        crate::support::city::street(&format!("row-{row}"), json!([[0, row * 50], [3000, row * 50]]), json!({}))
    });
    let project = City::new(&streets.collect::<Vec<_>>()).project;
    crate::support::kit::kit(&project, "[[district]]\nfloors = [150, 150]");
    crate::support::limits::refuses(
        &project,
        "bake-buildings layout.geojson --kit kit.toml -o out/a.glb",
        "lower `floors`",
    );
}

#[test]
fn one_thread_gives_the_same_bytes_as_several() {
    let city = City::new(&crossroads(json!({})));
    let [one, several] = ["-j 1", "-j 4"].map(|threads| {
        city.buildings("[[district]]\nalleys = 0.5\ngardens = 0.3\npassages = 0.3", threads);
        city.project.read("buildings.glb")
    });
    assert!(one == several);
}
