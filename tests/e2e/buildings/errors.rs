//! Each mistake gets a message that says where it is.

use serde_json::json;

use crate::support::city::*;
use crate::support::kit::*;

#[test]
fn a_mistake_in_a_kit_is_named_by_its_line() {
    let project = City::new(&high_street()).project;
    project.write("card.obj", "v 0 0 0\nv 0 3 0\nv 3 3 0\nv 3 0 0\nf 1 2 3 4\n");
    for (more, cause) in [
        ("[[module]]\nmodel = 'kit/wal.glb'", "wal.glb"),
        ("[[module]]\nmodel = 'kit/door_wall.glb'\nfacing = '+x'", "edge on; try facing = \"+z\""),
        ("[[module]]\nmodel = 'kit/door_wall.glb'\nfacing = '-z'", "set facing = \"+z\""),
        ("[[module]]\nmodel = 'card.obj'", "set facing = \"-z\""),
        ("[[module]]\nmodel = 'kit/door_wall.glb'\nscale = 100", "check the kit's `scale`"),
        ("[[style]]\nname = 'a'\nlike = 'plane'", "did you mean `plain`"),
        ("[[style]]\nname = 'a'\nmaterials = { bricks = '#ffffff' }", "did you mean `brick`"),
        ("[[style]]\nname = 'a'\nwithout = ['window_wall']", "has no wall"),
        ("[[style]]\nname = 'a'\nbacks = ['b']", "unknown style `b`"),
        ("[[district]]\nfloors = [4, 2]", "write [2, 4]"),
    ] {
        kit(&project, more);
        project.line("bake-buildings layout.geojson --kit kit.toml -o a.glb").fails(2, &["kit.toml:7", cause]);
    }
    project.line("bake-buildings layout.geojson --kit kit -o a.glb").fails(2, &["bake-buildings draft kit"]);
    assert!(!project.exists("a.glb"));
}

#[test]
fn a_mistake_in_an_edit_is_named_by_its_line() {
    let project = City::new(&high_street()).project;
    kit(&project, "");
    for (keys, cause) in [
        ("style = 'plaid'", "did you mean `plain`"),
        ("model = 'bank.glb'", "bank.glb"),
        ("split = 2\nremove = true", "only one of"),
        ("overpass = true", "`alley = true`"),
        ("model = 'kit/door_wall.glb'\nfloors = 2", "is the whole building"),
        ("floors = 0", "`floors` is 0"),
    ] {
        project.write("edits.toml", format!("\n[[lot]]\nat = [0, 9]\n{keys}"));
        project
            .line("bake-buildings layout.geojson --kit kit.toml --edits edits.toml -o a.glb")
            .fails(2, &["edits.toml:2", cause]);
    }
}

#[test]
fn a_footprint_of_an_unknown_style_and_a_plan_in_place_of_a_layout_are_named() {
    let hall = footprint("hall", json!([[0, 10], [9, 10], [9, 20]]), json!({"style": "gothic"}));
    let project = City::new(&[high_street(), vec![hall]].concat()).project;
    kit(&project, "");
    project.line("bake-buildings layout.geojson --kit kit.toml -o a.glb").fails(2, &["`hall`", "`gothic`"]);
    project.line("bake-buildings plan.geojson --kit kit.toml -o a.glb").fails(2, &["plan.geojson", "bake-streets"]);
}
