//! What `bake-debris` writes, and what it refuses.

use bakehouse_geometry::Mesh;
use glam::Vec3;
use serde_json::{Value, json};

use super::flotsam;
use super::flotsam::{COMMAND, Played, bake, block, floor, prop, stage};
use crate::support::water::simulate;
use crate::support::{Project, repository_file};

fn pond() -> Project {
    let project = simulate(4, |_| block([-2.0, 0.0, -2.0], [2.0, 1.0, 2.0]));
    stage(&project, floor(), &[prop("box", [0.0, 0.5, 0.0], [0.4; 3], 500)]);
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

#[test]
fn the_sample_keeps_its_looks_and_stays_in_the_corridor() {
    let project = Project::new();
    let baked =
        gltf::Gltf::from_slice(&bake_sample(&project, &["--report", "out.json", "--preview", "out.png"])).unwrap();
    let source =
        gltf::Gltf::from_slice(&std::fs::read(repository_file("assets-src/flood/props.glb")).unwrap()).unwrap();
    let looks = |file: &gltf::Gltf| {
        let look = |primitive: gltf::Primitive| {
            let (reader, finish) =
                (primitive.reader(|_| file.blob.as_deref()), primitive.material().pbr_metallic_roughness());
            let image = finish.base_color_texture().map(|slot| match slot.texture().source().source() {
                gltf::image::Source::View { view, .. } => {
                    file.blob.as_ref().unwrap()[view.offset()..][..view.length()].to_vec()
                }
                gltf::image::Source::Uri { .. } => panic!("the image is not in the file"),
            });
            let uvs: Option<Vec<_>> = reader.read_tex_coords(0).map(|uvs| uvs.into_f32().collect());
            let corners: Vec<_> = reader.read_positions().unwrap().collect();
            (corners, uvs, finish.base_color_factor(), finish.roughness_factor(), image)
        };
        let node =
            |node: gltf::Node| (node.name().map(str::to_owned), node.mesh().unwrap().primitives().map(look).collect());
        file.nodes().map(node).collect::<Vec<(_, Vec<_>)>>()
    };
    assert!(looks(&baked) == looks(&source) && baked.meshes().len() == source.meshes().len());
    for name in source.nodes().filter_map(|node| node.name()) {
        let played = Played::read(&project, name);
        for bounds in (0..30).map(|key| played.bounds(key)) {
            assert!(bounds.min.y > 0.11 && bounds.min.x > -1.89 && bounds.max.x < 1.89, "{name}: {bounds:?}");
        }
    }
    assert!(Played::read(&project, "barrel_1").last_place().z < -8.0);
    assert_eq!(project.json("out.json")["warnings"], json!([]));
    assert!(image::load_from_memory(&project.read("out.png")).unwrap().width() > 1000);
}

#[test]
fn keys_are_on_the_floods_clock() {
    let project = pond();
    bake(&project, "--fps 10 --time-offset 2 --range 2..");
    assert_eq!(Played::read(&project, "box").times, [2.2, 2.3, 2.4]);
    bake(&project, "--range 3");
    assert_eq!(Played::read(&project, "box").times, [0.1]);
}

#[test]
fn a_prop_of_several_nodes_starts_where_it_was_modelled_and_turns_about_itself() {
    let project = pond();
    let (half, part) = (0.5f32.sqrt(), block([0.0, 0.2, 10.0], [0.2, 0.4, 10.2]));
    let top = json!({"name": "cart", "translation": [-10, 0, 0], "rotation": [0, half, 0, half], "scale": [-2, 1, 1], "children": [1]});
    stage(&project, floor(), &[(part.clone(), top), (part, json!({"name": "load", "translation": [0, 0.2, 0]}))]);
    assert_eq!(bake(&project, "")["props"].as_array().unwrap().len(), 1);
    let cart = Played::read(&project, "cart");
    let start = cart.bounds(0);
    assert!(
        start.min.abs_diff_eq(Vec3::new(0.0, 0.2, 0.0), 1e-4) && start.max.abs_diff_eq(Vec3::new(0.2, 0.6, 0.4), 1e-4)
    );
    assert!(cart.places[0].abs_diff_eq(start.centre(), 1e-4) && cart.last_place().y > 0.41);
}

#[test]
fn a_prop_that_is_sunk_in_the_set_or_falls_off_it_is_named() {
    let project = pond();
    stage(&project, floor(), &[prop("post", [0.0; 3], [0.2; 3], 500)]);
    assert!(bake(&project, "")["warnings"][0].as_str().unwrap().contains("`post` is pressed deep into the set"));
    stage(&project, block([5.0, -0.2, 0.0], [6.0, 0.0, 1.0]), &[prop("anvil", [0.0, 0.5, 0.0], [0.4; 3], 7800)]);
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
        stage(&project, floor(), &[prop("box", [0.0; 3], [0.4; 3], density)]);
        refuses("", &["props.glb", "node 0 `box`", "extras.density", "kg/m³"]);
    }
    stage(&project, floor(), &[prop("card", [0.0; 3], [0.4, 0.0, 0.4], 500)]);
    refuses("", &["props.glb", "`card`", "flat"]);
    stage(&project, floor(), &[]);
    refuses("", &["props.glb", "no props"]);
    project.write("shot.glb", flotsam::model(&[]));
    refuses("", &["shot.glb", "no set"]);
    assert!(!project.exists("out.glb"));

    let dry = simulate(2, |_| Mesh::default());
    stage(&dry, floor(), &[prop("box", [0.0; 3], [0.4; 3], 500)]);
    dry.line(COMMAND).fails(2, &["sim", "every frame is empty"]);
}
