//! What every command is held to: its page of the manual, its samples' bytes, and its limits.

use serde_json::json;

use crate::support::Project;
use crate::support::levels::Level;
use crate::support::manual::{example, page, run_page};
use crate::support::samples::{BAKED, assert_known_bytes};

#[test]
fn the_commands_in_the_manual_succeed() {
    let project = Project::new();
    let mut rooms = Level::two_rooms(-0.6, 0.6);
    rooms.add("door", [-0.05, 0.0, -0.7], [0.05, 3.0, 0.7]);
    project.write("level.glb", rooms.glb());
    let mut props = Level::default();
    props.add("crate", [1.0, 0.0, 1.0], [2.0, 1.0, 2.0]);
    project.write("props.glb", props.glb());
    project.write("cameras.json", example("docs/bake-tome.md", "json"));
    run_page("docs/bake-tome.md", &project);
}

#[test]
fn the_manual_s_example_of_a_text_id_holds() {
    let mut level = Level::with_door();
    level.parts.last_mut().unwrap().extras = json!({"id": "cellar door", "gate": true});
    let id = level.bake(&Project::new(), "").gate(0).unwrap().id;
    assert!(page("docs/bake-tome.md").contains(&format!("the id of `cellar door` is {id}")), "{id}");
}

#[test]
fn the_samples_bake_to_known_bytes() {
    assert_known_bytes(&BAKED, "bake-tome", 5, &[("baked/level/town.tome", "fbf026394a54d32d")]);
}

#[test]
#[cfg(target_os = "linux")]
fn work_past_a_limit_is_refused() {
    use crate::support::limits::refuses;

    let project = Project::new();
    project.write("floor.obj", "v 0 0 0\nv 0 0 100\nv 100 0 100\nv 100 0 0\nf 1 2 3 4\n");
    refuses(&project, "bake-tome floor.obj -o out/a.tome --smallest-hole 0.003", "--smallest-hole");
    refuses(&project, "bake-tome floor.obj -o out/a.tome --scale 10000", "--smallest-hole");
}
