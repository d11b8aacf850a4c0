//! `verify`, `export`, the previews, and the options that all subcommands share.

use glam::Vec3;
use image::Rgb;
use serde_json::json;

use super::commands::camera;
use crate::support::Project;
use crate::support::levels::Level;

fn count_pixels(project: &Project, file: &str, matches: impl Fn([u8; 3]) -> bool) -> usize {
    image::load_from_memory(&project.read(file))
        .unwrap()
        .to_rgb8()
        .pixels()
        .filter(|&&Rgb(colour)| matches(colour))
        .count()
}

fn is_green([red, green, _]: [u8; 3]) -> bool {
    green > 100 && red < green - 50
}

#[test]
fn verify_fails_on_an_object_that_is_lost_through_a_slit_and_shows_it() {
    let project = Project::new();
    Level::two_rooms(0.0, 0.0).bake(&project, "");
    project.write("cameras.json", json!([camera(json!({}))]).to_string());
    let verify = || {
        project.line(
            "bake-tome verify level.glb level.tome --cameras cameras.json --report v.json --preview v.png -o ok.json",
        )
    };
    project.write("bad.json", json!([camera(json!({})), camera(json!({"aspect": 0}))]).to_string());
    project
        .line("bake-tome verify level.glb level.tome --cameras bad.json")
        .fails(2, &["bad.json: camera 1", "aspect"]);
    project.line("bake-tome verify level.tome level.glb").fails(2, &["level.tome is the tome; give the level first"]);

    project.write("level.glb", Level::two_rooms(-0.015, 0.015).glb());
    verify().fails(1, &["level.tome hides what is visible", "`far`"]);
    assert!(project.json("v.json")["misses"].to_string().contains("\"far\"") && !project.exists("ok.json"));
    assert!(count_pixels(&project, "v.png", |[red, green, _]| red > 100 && green < red / 3) > 20);
    project.write("level.glb", Level::hall().glb());
    verify().fails(2, &["other objects"]);
}

#[test]
fn a_ray_that_slips_through_a_seam_is_told_apart() {
    let project = Project::new();
    Level::two_rooms(-0.0004, 0.0004).bake(&project, "");
    project.write("cameras.json", json!([camera(json!({"fov_y": 0.1}))]).to_string());
    let printed =
        project.line("bake-tome verify level.glb level.tome --cameras cameras.json --report v.json").succeeds().stdout;
    assert!(printed.contains("0 missed, 1 reached only through a seam"), "{printed}");
    let gap: Vec3 =
        serde_json::from_value::<[f32; 3]>(project.json("v.json")["closed_gaps"][0]["gap"].clone()).unwrap().into();
    assert!(gap.abs_diff_eq(Vec3::new(-0.05, 1.5, 0.0), 0.01), "{gap}");
}

#[test]
fn verify_needs_no_option_again_and_its_own_cameras_look_in_from_outside() {
    let project = Project::new();
    let level = Level::with_door();
    level.bake(&project, "--gates door --non-targets near --ignore far --cluster-size 2 --smallest-occluder 1");
    project.line("bake-tome verify level.glb level.tome --views 20").succeeds();
    project.line("bake-tome verify level.glb level.tome --views 20 --gates door").succeeds();
    project.line("bake-tome verify level.glb level.tome --cluster-size 3").fails(2, &["other objects"]);

    // The room is turned inside out after the bake, which changes nothing for a camera on the floor within it.
    let mut level = Level::default();
    level.add("room", [-4.0, 0.0, -4.0], [4.0, 3.0, 4.0]).material = json!({"doubleSided": true});
    level.add("chair", [0.0, 0.0, 0.0], [1.0, 1.0, 1.0]);
    level.parts[0].is_inside_out = true;
    level.bake(&project, "");
    level.parts[0].material = json!({});
    project.write("level.glb", level.glb());
    project.line("bake-tome verify level.glb level.tome --views 12").fails(1, &["`chair`"]);
}

#[test]
fn every_subcommand_takes_the_shared_options() {
    let project = Project::new();
    Level::with_door().bake(&project, "--gates door");
    project.write("cameras.json", json!([camera(json!({})), camera(json!({"far": 5}))]).to_string());
    project.write(
        "shared.toml",
        "report = 'out/report.json'\npreview = 'out/p.png'\ndepfile = 'out/d'\njobs = 1\nquiet = true",
    );
    for (command, field) in [
        ("query level.tome --cameras cameras.json", "p99_microseconds"),
        ("verify level.glb level.tome --views 4 --rays 2000", "overdraw"),
        ("export level.tome", "portals"),
    ] {
        let outcome = project.line(&format!("bake-tome {command} --config shared.toml -o out/made")).succeeds();
        assert_eq!((&*outcome.stdout, &*outcome.stderr), ("", ""), "{command}");
        let report = project.json("out/report.json");
        assert!(report[field].as_f64().unwrap() > 0.0 && report["outputs"][0]["path"] == "out/made", "{report}");
        assert!(
            project.text("out/d").contains("level.tome") && count_pixels(&project, "out/p.png", is_green) > 100,
            "{command}"
        );
        std::fs::remove_dir_all(project.path("out")).unwrap();
        project.line(&format!("bake-tome {} --man", command.split(' ').next().unwrap())).succeeds();
    }
    project.line("bake-tome query level.tome --cameras cameras.json --depfile d").fails(2, &["--output"]);
}

#[test]
fn the_preview_s_own_camera_looks_at_things_and_not_at_a_wall() {
    let project = Project::new();
    let mut level = Level::hall();
    for step in 0..12 {
        let z = f64::from(step) * 0.5 - 3.0;
        level.add("shelf", [5.0, f64::from(step % 3), z], [5.3, f64::from(step % 3) + 0.8, z + 0.3]);
    }
    level.bake(&project, "--preview p.png");
    let picture = image::load_from_memory(&project.read("p.png")).unwrap().to_rgb8();
    let view = image::imageops::crop_imm(&picture, picture.width() - 640, 40, 600, 320).to_image();
    let edges = view.as_raw().chunks(3).zip(view.as_raw().chunks(3).skip(1)).filter(|(a, b)| a[1].abs_diff(b[1]) > 10);
    assert!(edges.count() > 1000);
}

#[test]
fn the_export_lies_over_the_level_and_the_preview_shows_both_colours() {
    let project = Project::new();
    Level::with_door().turned(0.5).bake(&project, "--gates door --preview p.png --eye -3,1.5,1.5 --look-at 0,1.5,0");
    project.line("bake-tome export level.tome -o cells.glb").succeeds();
    let file = gltf::Gltf::from_slice(&project.read("cells.glb")).unwrap();
    let origin = Vec3::from(file.default_scene().unwrap().nodes().next().unwrap().transform().decomposed().0);
    let gate =
        file.meshes().find(|mesh| mesh.name() == Some("gates")).unwrap().primitives().next().unwrap().bounding_box();
    assert!((origin + Vec3::from(gate.min).midpoint(gate.max.into())).abs_diff_eq(Vec3::Y * 1.5, 0.2));
    assert!(count_pixels(&project, "p.png", is_green) > 10_000);
}
