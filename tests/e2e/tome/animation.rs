//! Levels whose files move doors and things.

use glam::Vec3;
use serde_json::{Value, json};

use crate::support::Project;
use crate::support::gltf_file::GltfFile;
use crate::support::levels::Level;

/// Moves a node from where it is by an offset.
fn slide(glb: &mut GltfFile, node: usize, from: Vec3, offset: Vec3) {
    let sampler = json!({"input": glb.times(&[0.0, 1.0]), "output": glb.attribute(&[from, from + offset])});
    glb.push(
        "animations",
        json!({"samplers": [sampler], "channels": [{"sampler": 0, "target": {"node": node, "path": "translation"}}]}),
    );
}

fn with_slide(level: &Level, name: &str, offset: Vec3) -> Vec<u8> {
    let node = level.id(name) as usize;
    level.glb_with(|glb| slide(glb, node, level.parts[node].min.as_vec3(), offset))
}

/// Bakes a file, and returns the ids that a camera in the hall's near half gets.
fn seen_in(project: &Project, file: &[u8], options: &str, closed_gates: &[u64]) -> Vec<u64> {
    project.write("level.glb", file);
    project.line(&format!("bake-tome level.glb -o level.tome --report report.json {options}")).succeeds();
    let camera = json!({"eye": [-3, 1.5, 0], "forward": [1, 0, 0], "fov_y": 60, "aspect": 1.7, "near": 0.1, "closed_gates": closed_gates});
    project.write("cameras.json", json!([camera]).to_string());
    let answer: Value =
        project.line("bake-tome query level.tome --cameras cameras.json").succeeds().stdout.parse().unwrap();
    serde_json::from_value(answer["visible"].clone()).unwrap()
}

#[test]
fn a_door_that_slides_hides_nothing_unless_it_is_a_closed_gate() {
    let project = Project::new();
    let level = Level::with_door();
    let far = level.id("far");
    assert!(!seen_in(&project, &with_slide(&level, "door", Vec3::ZERO), "", &[]).contains(&far));

    let sliding = with_slide(&level, "door", Vec3::Z * 1.2);
    assert!(seen_in(&project, &sliding, "--occluders door", &[]).contains(&far));
    assert_eq!(project.json("report.json")["animated_objects"], 1);
    assert!(!seen_in(&project, &sliding, "--gates door", &[level.id("door")]).contains(&far));
    project.line("bake-tome verify level.glb level.tome --cameras cameras.json").succeeds();
    project
        .line("bake-tome level.glb -o a.tome --cluster-size 2 --clusters-output a.glb")
        .fails(0, &["`door` stands still"]);
}

#[test]
fn a_thing_is_reported_wherever_it_goes_and_nowhere_else() {
    let project = Project::new();
    let level = Level::two_rooms(0.0, 0.0);
    let sees_far =
        |offset: Vec3| seen_in(&project, &with_slide(&level, "far", offset), "", &[]).contains(&level.id("far"));
    assert!(sees_far(Vec3::X * -5.0));
    assert!(!sees_far(Vec3::X * -3.0));
    assert!(sees_far(Vec3::X * -5000.0));
}

#[test]
fn verify_plays_the_animations_and_so_fails_a_tome_that_was_baked_without_them() {
    let project = Project::new();
    let level = Level::with_door();
    seen_in(&project, &level.glb(), "", &[]);
    project.write("level.glb", with_slide(&level, "door", Vec3::Z * 1.2));
    project.line("bake-tome verify level.glb level.tome --cameras cameras.json").fails(1, &["5 views", "`far`"]);
}
