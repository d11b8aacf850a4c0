//! Poses of animated models, and the boxes that hold them.

use std::f32::consts::FRAC_1_SQRT_2;

use glam::DVec3;

use super::*;
use crate::Pose;

fn parse_posed(name: &str, bytes: &[u8], pose: Pose) -> Model {
    crate::parse(name.as_ref(), bytes, Placement::default(), Some(pose), &Inputs::default()).unwrap()
}

fn reach_of(model: &Model) -> Option<[DVec3; 2]> {
    model.nodes[model.instances[0].node].reach
}

/// Plays a model, and returns the box around its poses. Each must lie within its reach.
#[track_caller]
fn play(name: &str, bytes: &[u8]) -> [Vec3; 2] {
    let [low, high] = reach_of(&parse_posed(name, bytes, Pose::Rest)).unwrap();
    let mut all = [DVec3::INFINITY, DVec3::NEG_INFINITY];
    for step in 0..=20 {
        let pose = Pose::Playing { animation: step, share: step as f64 / 20.0 };
        let [min, max] = parse_posed(name, bytes, pose).bounds().unwrap();
        assert!(
            min.cmpge(low - 1e-5).all() && max.cmple(high + 1e-5).all(),
            "{min} to {max} is outside {low} to {high}"
        );
        all = [all[0].min(min), all[1].max(max)];
    }
    all.map(|corner| corner.as_vec3())
}

/// Adds an animation with keys at 0 s and 1 s.
fn animate(gltf: &mut Gltf, target: Value, interpolation: &str, kind: &str, values: &[f32]) {
    let sampler = json!({"input": gltf.floats(&[0.0, 1.0], "SCALAR"), "output": gltf.floats(values, kind), "interpolation": interpolation});
    gltf.json["animations"] = gltf.json["animations"].as_array().cloned().unwrap_or_default().into();
    gltf.push("animations", json!({"samplers": [sampler], "channels": [{"sampler": 0, "target": target}]}));
}

const QUARTER_TURN: [f32; 8] = [0.0, 0.0, 0.0, 1.0, 0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2];

#[test]
fn keys_that_hold_the_rest_pose_move_nothing_and_a_slide_has_an_exact_reach() {
    let mut gltf = Gltf::new();
    animate(&mut gltf, json!({"node": 0, "path": "rotation"}), "LINEAR", "VEC4", &[0., 0., 0., 1., 0., 0., 0., -1.]);
    assert_eq!(reach_of(&parse_posed("a.glb", &gltf.glb(), Pose::Rest)), None);

    animate(&mut gltf, json!({"node": 0, "path": "translation"}), "LINEAR", "VEC3", &[0., 0., 0., 0., 0., 5.]);
    assert_eq!(
        reach_of(&parse_posed("a.glb", &gltf.glb(), Pose::Rest)),
        Some([DVec3::ZERO, DVec3::new(1.0, 1.0, 5.0)])
    );
    assert_eq!(reach_of(&gltf.read()), None);
}

#[test]
fn a_turning_parent_a_growing_child_and_a_spline_that_overshoots_stay_within_reach() {
    let mut gltf = Gltf::new();
    gltf.json["nodes"] = json!([{"mesh": 0, "translation": [3, 0, 0], "scale": [0, 0, 0]}, {"children": [0]}, {"children": [1], "scale": [2, 1, 1]}]);
    animate(&mut gltf, json!({"node": 0, "path": "scale"}), "LINEAR", "VEC3", &[1., 1., 1., 2., 2., 2.]);
    animate(&mut gltf, json!({"node": 1, "path": "rotation"}), "LINEAR", "VEC4", &QUARTER_TURN);
    assert_near(play("a.glb", &gltf.glb())[0], [0.0, 0.0, -5.0]);

    let mut gltf = Gltf::new();
    let mut keys = [0.0; 18];
    keys[7] = 27.0;
    animate(&mut gltf, json!({"node": 0, "path": "translation"}), "CUBICSPLINE", "VEC3", &keys);
    assert!(play("a.glb", &gltf.glb())[1].y > 4.9);
}

#[test]
fn a_morph_a_joint_and_a_switch_of_visibility_each_give_a_reach() {
    let mut gltf = Gltf::new();
    let targets = [[0., 0., 2.], [-4., 0., 0.]]
        .map(|offset| json!({"POSITION": gltf.floats([offset; 3].as_flattened(), "VEC3")}));
    gltf.primitive()["targets"] = json!(targets);
    gltf.json["meshes"][0]["weights"] = json!([0.5, 0]);
    animate(&mut gltf, json!({"node": 0, "path": "weights"}), "LINEAR", "SCALAR", &[0., 0., 1.5, 1.]);
    assert_eq!(play("a.glb", &gltf.glb()), [Vec3::new(-4.0, 0.0, 0.0), Vec3::new(1.0, 1.0, 3.0)]);

    let mut gltf = Gltf::new();
    gltf.primitive()["attributes"]["JOINTS_0"] =
        gltf.accessor(&[0u8, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0], 5121, "VEC4").into();
    gltf.primitive()["attributes"]["WEIGHTS_0"] =
        gltf.floats(&[1., 0., 0., 0., 1., 0., 0., 0., 0.5, 0.5, 0., 0.], "VEC4").into();
    gltf.json["nodes"] = json!([{"mesh": 0, "skin": 0}, {"children": [2]}, {"translation": [2, 0, 0]}]);
    gltf.json["skins"] = json!([{"joints": [1, 2]}]);
    animate(&mut gltf, json!({"node": 1, "path": "rotation"}), "LINEAR", "VEC4", &QUARTER_TURN);
    assert_near(play("a.glb", &gltf.glb())[0], [0.0, 0.0, -3.0]);

    let mut gltf = Gltf::new();
    gltf.json["nodes"][0]["extensions"] = json!({"KHR_node_visibility": {"visible": false}});
    let pointer = json!({"KHR_animation_pointer": {"pointer": "/nodes/0/extensions/KHR_node_visibility/visible"}});
    animate(&mut gltf, json!({"path": "pointer", "extensions": pointer}), "STEP", "SCALAR", &[0., 1.]);
    assert!(gltf.read().instances.is_empty());
    assert_eq!(play("a.glb", &gltf.glb()), [Vec3::ZERO, Vec3::new(1.0, 1.0, 0.0)]);
}

/// The scene of [`fbx`], with a take that lasts as long as its one curve.
fn timed_fbx() -> String {
    let take = r#""AnimStack::Take", "" { Properties70: {
        P: "LocalStart", "KTime", "Time", "",46186158000
        P: "LocalStop", "KTime", "Time", "",92372316000
    } }"#;
    fbx::SCENE.replace(r#""AnimStack::Take", "" { }"#, take)
}

#[test]
fn a_take_of_an_fbx_moves_a_node_or_a_blend_shape() {
    assert_eq!(reach_of(&parse_posed("a.fbx", fbx::SCENE.as_bytes(), Pose::Rest)), None);
    let timed = timed_fbx();

    let sliding = timed.replace(r#"9,5, "Lcl"#, r#"9,2, "Lcl"#);
    assert_near(play("a.fbx", sliding.as_bytes())[1], [2.5, 1.0, 0.0]);

    let shape = r#"Objects: {
        Deformer: 20, "Deformer::", "BlendShape" { }
        Deformer: 21, "SubDeformer::stretch", "BlendShapeChannel" { FullWeights: *1 { a: 100 } }
        Geometry: 22, "Geometry::stretch", "Shape" {
            Indexes: *1 { a: 1 }
            Vertices: *3 { a: 300,0,0 }
        }"#;
    let links = "21, \"DeformPercent\"\n C: \"OO\",20,1\n C: \"OO\",21,20\n C: \"OO\",22,21";
    let bending =
        timed.replace("Objects: {", shape).replace(r#"5, "Lcl Translation""#, links).replace("d|X", "d|DeformPercent");
    assert_near(play("a.fbx", bending.as_bytes())[1], [4.5, 3.0, 0.0]);
}

#[test]
fn a_take_of_an_fbx_moves_a_bone_that_some_vertices_follow() {
    let skin = r#"Objects: {
        Model: 20, "Model::bone", "LimbNode" { }
        Deformer: 21, "Deformer::", "Skin" { }
        Deformer: 22, "SubDeformer::", "Cluster" {
            Indexes: *2 { a: 1,2 }
            Weights: *2 { a: 1,1 }
            Transform: *16 { a: 1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,200,1 }
            TransformLink: *16 { a: 1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1 }
        }"#;
    let links = r#"20, "Lcl Translation"
        C: "OO",20,0
        C: "OO",21,1
        C: "OO",22,21
        C: "OO",20,22"#;
    let skinned = timed_fbx().replace("Objects: {", skin).replace(r#"5, "Lcl Translation""#, links);
    let [min, max] = play("a.fbx", skinned.as_bytes());
    assert_near(min, [0.5, 2.0, 0.0]);
    assert_near(max, [2.5, 3.0, 0.0]);
}

#[test]
fn a_node_that_a_take_of_an_fbx_shows_is_drawn_and_has_a_reach() {
    let showing = timed_fbx()
        .replace(r#"5, "Lcl Translation""#, r#"3, "Visibility""#)
        .replace("d|X", "d|Visibility")
        .replace("a: 0,100 }", "a: 0,1 }");
    let model = parse_posed("a.fbx", showing.as_bytes(), Pose::Rest);
    let nodes = model.instances.iter().map(|instance| &model.nodes[instance.node]);
    let reaches: Vec<_> = nodes.map(|node| (node.name.as_str(), node.reach.is_some())).collect();
    assert_eq!(reaches, [("wall", false), ("hidden", true)]);
}
