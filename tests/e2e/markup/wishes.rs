//! Extras, ids, the files, and bad input.

use std::collections::BTreeSet;

use glam::DVec3;
use serde_json::{Value, json};

use super::{Baked, bake, bake_file, block};
use crate::support::levels::{Level, floor};
use crate::support::spaces::{gives_the_same_bytes, refuses_bad_levels, vector};

const KINDS: [(&str, &str); 6] = [
    ("ledge", "ledges"),
    ("perch", "perches"),
    ("climb", "climbable_walls"),
    ("wall_run", "runnable_walls"),
    ("vault", "vaults"),
    ("swing", "swing_volumes"),
];

/// It has some of every kind.
fn street() -> Level {
    let mut level = block(12.0);
    level.add("block", [14.0, 0.0, -4.0], [22.0, 12.0, 4.0]);
    level.add("block", [0.0, 0.0, 10.0], [5.0, 1.0, 10.3]);
    level.add("block", [-10.0, 0.0, 10.0], [-9.8, 3.0, 10.2]);
    level
}

fn has_each(baked: &Baked) -> [bool; 6] {
    KINDS.map(|(_, list)| !baked.list(list).is_empty())
}

#[test]
fn each_kind_can_be_forbidden_by_a_node_or_a_material() {
    assert_eq!(has_each(&bake(&street(), "")), [true; 6]);
    for (key, _) in KINDS {
        let mut level = street();
        level.parts[1].extras = json!({key: false});
        level.parts[2..].iter_mut().for_each(|part| part.material = json!({"extras": {key.to_uppercase(): 0}}));
        assert_eq!(has_each(&bake(&level, "")), KINDS.map(|(other, _)| other != key), "{key}");
    }
    let baked = bake(&street(), "--obstacles block");
    assert!(has_each(&baked) == [false; 6] && baked.warnings.contains("nothing is high enough"));
}

#[test]
fn each_kind_can_be_forced_where_it_would_not_be_found() {
    for (key, list) in KINDS {
        let mut level = floor(60.0, 60.0);
        let height = if key == "swing" { 5.0 } else { 1.7 };
        level.add("thing", [0.0, 0.0, 0.0], [2.0, height, 2.0]);
        assert!(bake(&level, "").list(list).is_empty(), "{key}");
        level.parts[1].extras = json!({key: "true", "markup": false});
        let baked = bake(&level, "");
        assert_eq!(has_each(&baked), KINDS.map(|(other, _)| other == key), "{key}");
        assert!(
            baked.list(list).iter().all(|entry| entry["forced"] == true) && baked.warnings.is_empty(),
            "{}",
            baked.warnings
        );
    }
}

#[test]
fn an_empty_node_can_be_a_perch_and_gets_a_warning_for_anything_else() {
    let mut glb = crate::support::gltf_file::GltfFile::default();
    let ground = floor(9.0, 9.0).parts[0].add_to(&mut glb);
    let empty = glb
        .push("nodes", json!({"name": "<b>\"tip", "translation": [1, 7, 2], "extras": {"perch": true, "ledge": true}}));
    let baked = bake_file(&glb.finish(&[ground, empty]), "");
    let [perch] = baked.list("perches") else { panic!("{}", baked.file) };
    assert_eq!(
        (vector(&perch["at"]), &perch["node"], &perch["drop_m"]),
        (DVec3::new(1.0, 7.0, 2.0), &json!("<b>\"tip"), &json!(7.0))
    );
    assert!(baked.warnings.contains("extras.ledge = true, but no surface"), "{}", baked.warnings);
}

#[test]
fn gates_and_what_lies_outside_the_view_volumes_get_none() {
    let mut level = street();
    level.parts[2].name = "door".into();
    assert!(bake(&level, "--gates door").on("ledges", "door").is_empty());
    level.add("play", [12.0, 0.0, -6.0], [24.0, 20.0, 6.0]);
    let baked = bake(&level, "--view-volumes play");
    assert_eq!([baked.list("ledges").len(), baked.on("ledges", "door").len()], [1, 1]);
}

#[test]
fn entries_and_their_ids_survive_edits_elsewhere() {
    let entries = |level: &Level| {
        let baked = bake(level, "");
        BTreeSet::from_iter(KINDS.iter().flat_map(|(_, list)| baked.list(list)).map(Value::to_string))
    };
    let mut level = street();
    let before = entries(&level);
    level.add("new", [-50.0, 0.0, -50.0], [-40.0, 9.0, -45.0]);
    level.parts.rotate_right(1);
    let after = entries(&level);
    assert!(before.is_subset(&after) && after.len() > before.len(), "{:?}", before.difference(&after));
    let ids: BTreeSet<&str> = after.iter().map(|entry| entry.split('"').nth(3).unwrap()).collect();
    assert_eq!(ids.len(), after.len());
}

#[test]
fn the_model_has_a_mesh_for_each_list_and_budgets_count_the_entries() {
    let baked = bake(&street(), "--mesh-output markup.glb");
    let model = gltf::Gltf::from_slice(&baked.project.read("markup.glb")).unwrap();
    assert_eq!(model.meshes().map(|mesh| mesh.name().unwrap()).collect::<Vec<_>>(), KINDS.map(|(_, list)| list));
    let count: usize = KINDS.iter().map(|(_, list)| baked.list(list).len()).sum();
    assert!(
        baked.project.line("bake-check inspect markup.json").succeeds().stdout.contains(&format!("\"marks\":{count}"))
    );
    baked.project.write("markup.json", r#"{"markup_version": 1, "ledges": []}"#);
    baked.project.line("bake-check inspect markup.json").fails(2, &["markup.json", "damaged"]);
}

#[test]
fn bad_levels_and_extras_get_a_clear_error() {
    refuses_bad_levels("bake-markup", "markup.json");
    let mut level = block(3.0);
    level.parts[1].extras = json!({"ledge": "maybe"});
    let project = crate::support::Project::new();
    project.write("level.glb", level.glb());
    project.line("bake-markup level.glb -o markup.json").fails(2, &["level.glb", "`block`", "true or false"]);
    project.line("bake-markup level.glb -o markup.json --vault-range 2,1").fails(2, &["--vault-range"]);
}

#[test]
fn threads_and_vector_code_change_no_byte() {
    gives_the_same_bytes("bake-markup", "markup.json", "");
}
