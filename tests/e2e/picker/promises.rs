//! What every command is held to: its page of the manual, and its samples' bytes.

use super::sources;
use crate::support::manual::run_page;
use crate::support::samples::{BAKED, assert_known_bytes};

#[test]
fn the_commands_in_the_manual_succeed() {
    run_page("docs/bake-picker.md", &sources(""));
}

#[test]
fn the_samples_bake_to_known_bytes() {
    assert_known_bytes(&BAKED, "bake-picker", 1, &[("baked/hilltown/picker.html", "197bbd351b08d15f")]);
}
