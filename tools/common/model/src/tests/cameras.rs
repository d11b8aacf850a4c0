//! glTF's cameras over time.

use std::f32::consts::FRAC_1_SQRT_2;

use super::*;
use crate::CameraPose;

/// A camera two metres along +Z from its parent, node 0, and one animated property with keys at 0.1 s and 2.1 s.
fn shot(target: Value, interpolation: &str, kind: &str, values: &[f32]) -> Gltf {
    let mut gltf = Gltf::new();
    let sampler = json!({
        "input": gltf.floats(&[0.1, 2.1], "SCALAR"),
        "output": gltf.floats(values, kind),
        "interpolation": interpolation,
    });
    gltf.json["animations"] = json!([{"samplers": [sampler], "channels": [{"sampler": 0, "target": target}]}]);
    gltf.json["cameras"] =
        json!([{"perspective": {"yfov": 0.5, "aspectRatio": 2}}, {"name": "plan", "orthographic": {}}]);
    gltf.json["nodes"] =
        json!([{"children": [1]}, {"camera": 0, "name": "hero", "translation": [0, 0, 2]}, {"camera": 1}]);
    gltf
}

fn pose(gltf: &Gltf, seconds: f64) -> CameraPose {
    let model = gltf.read();
    model.camera_at(&model.cameras()[0], seconds)
}

fn parent_target(path: &str) -> Value {
    json!({"node": 0, "path": path})
}

#[test]
fn a_turning_parent_swings_the_camera_the_short_way_at_an_even_rate() {
    let gltf =
        shot(parent_target("rotation"), "LINEAR", "VEC4", &[0., 0., 0., 1., 0., -FRAC_1_SQRT_2, 0., -FRAC_1_SQRT_2]);
    let pose = pose(&gltf, 0.6);
    let (sine, cosine) = 22.5f32.to_radians().sin_cos();
    assert_near(pose.eye.as_vec3(), [2.0 * sine, 0.0, 2.0 * cosine]);
    assert_near(pose.forward, [-sine, 0.0, -cosine]);
    assert_near(pose.up, [0.0, 1.0, 0.0]);
    assert_eq!((pose.fov_y, pose.aspect), (0.5, Some(2.0)));
    let names: Vec<_> = gltf.read().cameras().into_iter().map(|camera| (camera.name, camera.orthographic)).collect();
    assert_eq!(names, [("hero".to_owned(), false), ("plan".to_owned(), true)]);
}

#[test]
fn a_cut_falls_on_its_frame_and_the_ends_hold() {
    let mut gltf = shot(parent_target("translation"), "STEP", "VEC3", &[1., 0., 0., 5., 0., 0.]);
    gltf.json["animations"][0]["samplers"][0]["input"] = json!(gltf.floats(&[0.0, 0.1], "SCALAR"));
    assert_eq!([-1.0, 0.099, 3.0 / 30.0, 9.0].map(|seconds| pose(&gltf, seconds).eye.x), [1.0, 1.0, 5.0, 5.0]);
}

#[test]
fn a_spline_follows_its_tangents() {
    // x is the cube of the time since the first key.
    let values = [9., 0., 0., 12., 8., 9.].map(|x| [x, 0., 0.]);
    let gltf = shot(parent_target("translation"), "CUBICSPLINE", "VEC3", values.as_flattened());
    assert_near(pose(&gltf, 1.6).eye.as_vec3(), [3.375, 0.0, 2.0]);
}

#[test]
fn a_pointer_animates_the_lens() {
    let pointer = json!({"KHR_animation_pointer": {"pointer": "/cameras/0/perspective/yfov"}});
    let gltf = shot(json!({"path": "pointer", "extensions": pointer}), "LINEAR", "SCALAR", &[0.2, 0.6]);
    assert!((pose(&gltf, 1.1).fov_y - 0.4).abs() < 1e-6);
}

#[test]
fn a_far_camera_keeps_its_millimetres_and_scale_leaves_its_axes_unit() {
    let mut gltf = shot(parent_target("scale"), "LINEAR", "VEC3", &[3.0; 6]);
    gltf.json["nodes"][0]["translation"] = json!([5_000_000.001, 0, 0]);
    let pose = pose(&gltf, 1.0);
    assert_eq!((pose.eye.to_array(), pose.forward, pose.up), ([5_000_000.001, 0.0, 6.0], Vec3::NEG_Z, Vec3::Y));
}

#[test]
fn keys_without_values_are_refused() {
    assert!(shot(parent_target("scale"), "CUBICSPLINE", "VEC3", &[1.0; 6]).error().contains("2 values for 2 times"));
}
