//! What `bake-debris` writes, and what it refuses.

use std::f32::consts::FRAC_1_SQRT_2;

use bakehouse_geometry::Mesh;
use glam::Vec3;
use serde_json::{Value, json};

use super::fixtures::{COMMAND, PlayedProp, bake, block, encode_model, floor, prop, write_scene};
use crate::support::water::player::Player;
use crate::support::water::simulate;
use crate::support::{Project, repository_file};

fn pond() -> Project {
    let project = simulate(4, |_| block([-2.0, 0.0, -2.0], [2.0, 1.0, 2.0]));
    write_scene(&project, floor(), &[prop("box", [0.0, 0.5, 0.0], [0.4; 3], 500)]);
    project
}

fn bake_sample(project: &Project, options: &[&str]) -> Vec<u8> {
    let paths = ["frames", "props.glb", "shot.glb"].map(|name| repository_file("assets-src/flood").join(name));
    let [frames, props, shot] = paths.each_ref().map(|path| path.to_str().unwrap());
    let arguments = [frames, "--up", "z", "--props", props, "--shot", shot, "-o", "out.glb"];
    project.run("bake-debris", &[&arguments, options].concat()).succeeds();
    project.read("out.glb")
}

#[test]
fn the_sample_gives_the_same_bytes_at_any_thread_count() {
    let project = Project::new();
    assert!(bake_sample(&project, &["-j", "1"]) == bake_sample(&project, &["-j", "5"]));
}

/// What a bake must keep of one primitive of a prop.
#[derive(PartialEq)]
struct Appearance {
    node_name: Option<String>,
    positions: Vec<[f32; 3]>,
    uvs: Option<Vec<[f32; 2]>>,
    base_colour: [f32; 4],
    roughness: f32,
    image: Option<Vec<u8>>,
}

/// The appearance of every primitive, node by node.
fn list_appearances(player: &Player) -> Vec<Appearance> {
    let mut appearances = Vec::new();
    for node in player.file.nodes() {
        for primitive in node.mesh().unwrap().primitives() {
            let reader = primitive.reader(|_| player.file.blob.as_deref());
            let material = primitive.material().pbr_metallic_roughness();
            appearances.push(Appearance {
                node_name: node.name().map(str::to_owned),
                positions: reader.read_positions().unwrap().collect(),
                uvs: reader.read_tex_coords(0).map(|uvs| uvs.into_f32().collect()),
                base_colour: material.base_color_factor(),
                roughness: material.roughness_factor(),
                image: material.base_color_texture().map(|slot| player.image_bytes(&slot.texture().source()).to_vec()),
            });
        }
    }
    appearances
}

#[test]
fn the_sample_keeps_its_appearance_and_stays_in_the_corridor() {
    let project = Project::new();
    let baked = Player::open(&bake_sample(&project, &["--report", "out.json", "--preview", "out.png"]));
    let source = Player::open(&std::fs::read(repository_file("assets-src/flood/props.glb")).unwrap());
    assert!(list_appearances(&baked) == list_appearances(&source));
    assert_eq!(baked.file.meshes().len(), source.file.meshes().len());

    for name in source.file.nodes().filter_map(|node| node.name()) {
        let played = PlayedProp::read(&project, name);
        for bounds in (0..30).map(|key| played.bounds(key)) {
            assert!(bounds.min.y > 0.11 && bounds.min.x > -1.89 && bounds.max.x < 1.89, "{name}: {bounds:?}");
        }
    }
    assert!(PlayedProp::read(&project, "barrel_1").last_translation().z < -8.0);
    assert_eq!(project.json("out.json")["warnings"], json!([]));
    assert!(image::load_from_memory(&project.read("out.png")).unwrap().width() > 1000);
}

#[test]
fn keys_are_on_the_floods_clock() {
    let project = pond();
    bake(&project, "--fps 10 --time-offset 2 --range 2..");
    assert_eq!(PlayedProp::read(&project, "box").times, [2.2, 2.3, 2.4]);
    bake(&project, "--range 3");
    assert_eq!(PlayedProp::read(&project, "box").times, [0.1]);
}

#[test]
fn a_prop_of_several_nodes_starts_where_it_was_modelled_and_turns_about_itself() {
    let project = pond();
    let part = block([0.0, 0.2, 10.0], [0.2, 0.4, 10.2]);
    let quarter_turn = [0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2];
    let top = json!({
        "name": "cart", "translation": [-10, 0, 0], "rotation": quarter_turn, "scale": [-2, 1, 1], "children": [1],
    });
    write_scene(&project, floor(), &[(part.clone(), top), (part, json!({"name": "load", "translation": [0, 0.2, 0]}))]);
    assert_eq!(bake(&project, "")["props"].as_array().unwrap().len(), 1);
    let cart = PlayedProp::read(&project, "cart");
    let start = cart.bounds(0);
    assert!(start.min.abs_diff_eq(Vec3::new(0.0, 0.2, 0.0), 1e-4));
    assert!(start.max.abs_diff_eq(Vec3::new(0.2, 0.6, 0.4), 1e-4));
    assert!(cart.translations[0].abs_diff_eq(start.centre(), 1e-4) && cart.last_translation().y > 0.41);
}

#[test]
fn a_prop_that_is_sunk_in_the_set_or_falls_off_it_is_named() {
    let project = pond();
    write_scene(&project, floor(), &[prop("post", [0.0; 3], [0.2; 3], 500)]);
    assert!(bake(&project, "")["warnings"][0].as_str().unwrap().contains("`post` is pressed deep into the set"));
    write_scene(&project, block([5.0, -0.2, 0.0], [6.0, 0.0, 1.0]), &[prop("anvil", [0.0, 0.5, 0.0], [0.4; 3], 7800)]);
    assert!(bake(&project, "--fps 2")["warnings"][0].as_str().unwrap().contains("`anvil` is below the set"));
}

#[test]
fn bad_input_is_refused_with_the_way_out() {
    let project = pond();
    let refuses = |options: &str, words: &[&str]| project.line(&format!("{COMMAND} {options}")).fails(2, words);
    refuses("--time-offset -1", &["sim", "frame 1", "--time-offset"]);
    refuses("--cell-size 0.001", &["sim", "over the limit", "--cell-size"]);
    refuses("--gap 1e300", &["--gap", "0 to 1000"]);
    refuses("--scale 1e15", &["sim", "across", "--scale"]);
    refuses("--fps 0.000001", &["over the limit", "--fps"]);
    for density in [Value::from("heavy"), 0.into()] {
        write_scene(&project, floor(), &[prop("box", [0.0; 3], [0.4; 3], density)]);
        refuses("", &["props.glb", "node 0 `box`", "extras.density", "kg/m³"]);
    }
    write_scene(&project, floor(), &[prop("card", [0.0; 3], [0.4, 0.0, 0.4], 500)]);
    refuses("", &["props.glb", "`card`", "flat"]);
    write_scene(&project, floor(), &[]);
    refuses("", &["props.glb", "no props"]);
    project.write("shot.glb", encode_model(&[]));
    refuses("", &["shot.glb", "no set"]);
    assert!(!project.exists("out.glb"));

    let dry = simulate(2, |_| Mesh::default());
    write_scene(&dry, floor(), &[prop("box", [0.0; 3], [0.4; 3], 500)]);
    dry.line(COMMAND).fails(2, &["sim", "every frame is empty"]);
}
