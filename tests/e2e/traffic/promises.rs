//! What every command is held to: its page of the manual, its samples' bytes, and its limits.

use serde_json::json;

use crate::support::city::{City, crossroads};
use crate::support::manual::run_page;
use crate::support::samples::{BAKED, assert_known_bytes};

#[test]
fn the_commands_in_the_manual_succeed() {
    let project = City::new(&crossroads(json!({}))).project;

    run_page("docs/bake-traffic.md", &project);
}

#[test]
fn the_samples_bake_to_known_bytes() {
    let hashes =
        [("baked/hilltown/traffic.json", "2545acdd5fcbbe31"), ("baked/hilltown/hilltown.xodr", "c5949157e7c2b7a1")];
    assert_known_bytes(&BAKED, "bake-traffic", 1, &hashes);
}
