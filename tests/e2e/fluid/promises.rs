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
        5,
        &[
            ("baked/flood/variants/dense.glb", "eb9d649acb8f5c9e"),
            ("baked/flood/flood.glb", "a6942449afa85cd1"),
            ("baked/flood/flood-compressed.glb", "ac5b043872372b87"),
            ("baked/splash/splash.glb", "066cf6cb740a79d1"),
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
