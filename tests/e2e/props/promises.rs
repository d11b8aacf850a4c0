//! What every command is held to: its page of the manual, its samples' bytes, and its limits.

use crate::support::city::City;
use crate::support::kit::high_street;
use crate::support::manual::{example, run_page};
use crate::support::repository_file;
use crate::support::samples::{BAKED, assert_known_bytes, copy_folder};

#[test]
fn the_commands_in_the_manual_succeed() {
    let city = City::new(&high_street());
    city.buildings("", "");
    copy_folder(&repository_file("assets-src/hilltown"), &city.project.path(""));
    city.project.write("props.toml", example("docs/bake-props.md", "toml"));
    city.project.write("edits.toml", example("docs/bake-props.md", "text"));
    run_page("docs/bake-props.md", &city.project);
}

#[test]
fn the_samples_bake_to_known_bytes() {
    let hashes =
        [("baked/hilltown/props.glb", "8d0be33b88624cdc"), ("baked/hilltown/modifiers.geojson", "094d28c3d8a7d500")];
    assert_known_bytes(&BAKED, "bake-props", 1, &hashes);
}

#[test]
#[cfg(target_os = "linux")]
fn work_past_a_limit_is_refused() {
    use crate::support::city::rectangle;
    let city = City::new(&[
        high_street()[0].clone(),
        rectangle("heath", [0.0, 0.0, 3000.0, 3000.0], serde_json::json!({"kind": "park"})),
    ]);
    city.rules(&super::rule("grass", "model = 'bin.glb'; on = 'park'; density = 400"));
    let line = "bake-props layout.geojson --rules props.toml -o out/a.glb";
    crate::support::limits::refuses(&city.project, line, "spread its props further");
}
