//! What every command is held to: its page of the manual, its samples' bytes, and its limits.

use crate::support::Project;
use crate::support::manual::{copy, example, page, run_page};
use crate::support::samples::{BAKED, assert_known_bytes};

const PAGE: &str = "docs/bake-island.md";

#[test]
fn the_commands_and_files_in_the_manual_bake() {
    let project = Project::new();
    project.write("island.toml", example(PAGE, "toml"));
    copy(&project, "assets-src/islands/audio/surfaces.toml", "surfaces.toml");
    run_page("docs/bake-island.md", &project);

    let text = page(PAGE);
    for block in text.split("```toml\n").filter_map(|rest| rest.split_once("```")).skip(1).map(|(block, _)| block) {
        project.write("other.toml", block);
        let is_island = !block.contains("[[weights]]");
        let line = if is_island {
            "bake-island other.toml --max-triangles 1000"
        } else {
            "bake-audio island.glb --surfaces other.toml"
        };
        project.line(&format!("{line} -o other.glb")).succeeds();
    }
}

#[test]
fn the_samples_bake_to_known_bytes() {
    assert_known_bytes(
        &BAKED,
        "bake-island",
        1,
        &[
            ("baked/islands/grove.glb", "981ed02b6395113b"),
            ("baked/islands/mesa.glb", "3b37cf154a6112d1"),
            ("baked/islands/overgrown.glb", "c6de5f987b141c94"),
        ],
    );
}

#[test]
#[cfg(target_os = "linux")]
fn work_past_a_limit_is_refused() {
    use crate::support::limits::refuses;

    let project = Project::new();
    for (text, way_out) in [
        ("[lsystem]\naxiom = 'F'\nrules.F = 'F[+F]F[-F]F'\niterations = 40".to_owned(), "lower `iterations`"),
        ("[lsystem]\naxiom = 'F'\niterations = 9000000000".to_owned(), "from 0 to 64"),
        ("strands.count = 5000".to_owned(), "from 0 to 1000"),
        (super::HOLE.repeat(33), "32 holes"),
    ] {
        project.write("island.toml", text);
        refuses(&project, "bake-island island.toml -o out/island.glb", way_out);
    }
}
