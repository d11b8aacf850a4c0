//! What each sector's files hold.

use serde_json::{Value, json};

use super::{cut, names};
use crate::support::Project;
use crate::support::city::{list, text};
use crate::support::levels::{Level, floor};

/// The ids of a GLB's nodes, as the gltf crate reads it.
fn ids(project: &Project, file: &str) -> Vec<String> {
    let bytes = project.read(&format!("sectors/{file}.glb"));
    gltf::Gltf::from_slice(&bytes).unwrap();
    let document: Value = serde_json::from_slice(&gltf::Glb::from_slice(&bytes).unwrap().json).unwrap();
    list(&document["nodes"]).filter_map(|node| node["extras"]["id"].as_str()).map(str::to_owned).collect()
}

/// Huts in a row along X, of which the second lies across a border.
fn huts() -> Level {
    let mut level = Level::default();
    for (name, x) in [("first", 2.0), ("second", 30.0), ("third", 80.0), ("fourth", 150.0)] {
        level.add(name, [x, 0.0, 4.0], [x + 6.0, 3.0, 9.0]);
    }
    level
}

#[test]
fn a_node_belongs_to_the_sector_of_its_middle_and_is_baked_with_those_near_it() {
    let project = cut(&huts());
    assert_eq!(names(&project), ["x0_z0", "x1_z0", "x2_z0", "x4_z0"]);
    let own = names(&project).into_iter().map(|name| ids(&project, &format!("level/{name}")));
    assert_eq!(Vec::from_iter(own), [["first"], ["second"], ["third"], ["fourth"]]);
    assert_eq!(ids(&project, "with-margin/x1_z0"), ["first", "second", "third"]);
    assert_eq!(ids(&project, "with-margin/x4_z0"), ["fourth"]);
    let index = project.json("sectors.json");
    assert_eq!(index["sectors"][1]["place"], json!([1, 0]));
    assert!(list(&index["sectors"]).all(|sector| project.exists(text(&sector["models"]["level"]))));
}

#[test]
fn an_edit_leaves_the_bytes_of_sectors_beyond_its_margin() {
    let mut edited = huts();
    edited.add("shed", [10.0, 0.0, 12.0], [12.0, 2.0, 14.0]).material = json!({"name": "new"});
    edited.parts.rotate_right(1);
    let projects = [huts(), edited].map(|level| cut(&level));
    let is_same = |file: &str| {
        let [before, after] = projects.each_ref().map(|project| project.read(&format!("sectors/{file}.glb")));
        before == after
    };
    let files = ["level/x0_z0", "level/x1_z0", "with-margin/x1_z0", "with-margin/x2_z0"];
    assert_eq!(files.map(is_same), [false, true, false, true]);
}

#[test]
fn a_wide_mesh_has_one_owner_and_is_cut_to_each_margin() {
    let project = cut(&floor(100.0, 10.0));
    let owners = names(&project).into_iter().filter(|name| project.exists(&format!("sectors/level/{name}.glb")));
    assert_eq!(Vec::from_iter(owners), ["x0_z0"]);
    let printed = project.line("bake-check inspect sectors/with-margin/x0_z0.glb").succeeds().stdout;
    let bounds = &printed.parse::<Value>().unwrap()["bounds"];
    let reach = [&bounds[0][0], &bounds[1][0]].map(|x| x.as_f64().unwrap().round());
    assert_eq!(reach, [-32.0, 64.0]);
}

#[test]
fn what_sectors_cannot_hold_is_refused() {
    let project = cut(&huts());
    project.write("other/Level.glb", huts().glb());
    let moves = |glb: &mut crate::support::gltf_file::GltfFile| {
        let sampler =
            json!({"input": glb.times(&[0.0, 1.0]), "output": glb.attribute(&[glam::Vec3::ZERO, glam::Vec3::X])});
        let channel = json!({"sampler": 0, "target": {"node": 2, "path": "translation"}});
        glb.push("animations", json!({"samplers": [sampler], "channels": [channel]}));
    };
    project.write("moving.glb", huts().glb_with(moves));
    for (models, words) in [
        ("moving.glb", &["moving.glb", "`third` is animated"][..]),
        ("level.glb other/Level.glb", &["share a folder"]),
        ("sectors/with-margin/x0_z0.glb", &["x0_z0.glb", "a sector already"]),
        ("level.glb --ignore *", &["level.glb", "no triangles"]),
    ] {
        project.line(&format!("bake-sectors {models} -o out/a.json")).fails(2, words);
    }
    assert!(!project.exists("out"));
    project.line("bake-sectors moving.glb --ignore third -o out/a.json").succeeds();
}
