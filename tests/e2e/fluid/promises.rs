//! What every command is held to: its page of the manual, its samples' bytes, and its limits.

use crate::support::Project;
use crate::support::manual::{copy, flood, run_page};
use crate::support::samples::{BAKED, assert_known_bytes};

#[test]
fn the_commands_in_the_manual_succeed() {
    let project = Project::new();
    flood(&project, "sim", "shot.glb");
    copy(&project, "tests/data/alembic/changing.abc", "pool.abc");
    for file in ["config/config_0020.uni", "mesh/fluid_mesh_0020.bobj.gz"] {
        copy(&project, &format!("tests/data/caches/corridor/{file}"), &format!("cache_fluid/{file}"));
    }
    run_page("docs/bake-fluid.md", &project);
    run_page("docs/caches.md", &project);
}

#[test]
fn the_samples_bake_to_known_bytes() {
    assert_known_bytes(
        &BAKED,
        "bake-fluid",
        4,
        &[
            ("baked/flood/variants/dense.glb", "42807f4b1b4a99ac"),
            ("baked/flood/flood.glb", "f791b2a089535005"),
            ("baked/flood/flood-compressed.glb", "a1c187bc28460c52"),
            ("baked/splash/splash.glb", "831c42c6ce1adc22"),
            ("baked/splash/remeshed.glb", "a38c814ed5bc7fb4"),
            ("baked/splash/textures.glb", "ccb0875ee48e729b"),
        ],
    );
}

#[test]
#[cfg(target_os = "linux")]
fn work_past_a_limit_is_refused() {
    use crate::support::limits::refuses;

    let project = Project::new();
    flood(&project, "frames", "shot.glb");
    refuses(&project, "bake-fluid frames --up z -o out/a.glb --patches 1024 --max-joints 65535", "--patches");
}
