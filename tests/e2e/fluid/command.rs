//! How `bake-fluid` finds its frames and camera, and what it refuses.

use bakehouse_geometry::Mesh;
use glam::{Vec2, Vec3};

use crate::support::repository_file;
use crate::support::water::shapes::{map_positions, pool, swell};
use crate::support::water::{bake, number, open_output, simulate};

fn rising_pool(frame: usize) -> Mesh {
    pool(-Vec2::ONE, Vec2::ONE, frame as f32)
}

#[test]
fn unpadded_frames_play_in_order_at_their_number_over_the_rate_plus_the_offset() {
    let project = simulate(12, rising_pool);
    let report = bake(&project, "--max-joints 20 --fps 10 --range 2..11 --time-offset -0.15");
    assert_eq!(report["frames"].as_array().unwrap().len(), 10);
    let player = open_output(&project);
    for (seconds, level) in [(0.0, 2.0), (0.05, 2.0), (0.8, 9.5), (0.85, 10.0), (5.0, 11.0)] {
        assert!((player.surface(seconds).bounds().centre().y - level).abs() < 0.01, "{seconds} s");
    }
}

#[test]
fn a_cut_empty_or_missing_frame_is_named_and_leaves_the_old_output_whole() {
    let project = simulate(10, rising_pool);
    bake(&project, "--max-joints 20");
    let old_output = project.read("out.glb");
    let frame = project.read("sim/water_7.ply");
    let fails = |words: &[&str]| {
        project.line("bake-fluid sim -o out.glb").fails(2, words);
        assert_eq!(project.read("out.glb"), old_output);
    };
    project.write("sim/water_7.ply", &frame[..frame.len() / 2]);
    fails(&["water_7.ply"]);
    project.write("sim/water_7.ply", "");
    fails(&["water_7.ply", "empty"]);
    std::fs::remove_file(project.path("sim/water_7.ply")).unwrap();
    fails(&["7", "missing"]);
}

#[test]
fn what_cannot_be_baked_is_refused_with_the_way_out() {
    let project = simulate(70, rising_pool);
    for (options, words) in [
        ("--time-offset -1", &["sim: frame 1", "--time-offset"][..]),
        ("--time-offset 1e9", &["--time-offset"]),
        ("--patches 1000 --max-joints 490", &["34230000 keys", "--range"]),
        ("--patches 1000 --max-joints 60000", &["--max-joints"]),
        ("--patches 40 --foam-texture", &["16384"]),
        ("--eye 1,1,1 --look-at 1,1,1", &["same point"]),
        ("--eye 1,1,1", &["--look-at"]),
        ("--eye 1,1,1 --look-at 1,1,1.00000000001", &["same point"]),
        ("--eye 1e300,1,1 --look-at 0,0,0", &["--eye", "expected a number from"]),
        ("--fps 1e-300", &["--fps", "expected a number from"]),
        ("--time-offset 1e300", &["--time-offset", "expected a number from"]),
        ("--tolerance 1e300", &["--tolerance", "expected a number from"]),
        ("--vertices 500000", &["keys", "lower --vertices"]),
        ("--remesh 1000000", &["70 frames", "lower --remesh"]),
        ("--remesh 500000 --vertex-animation", &["16384", "lower --remesh"]),
        ("--remesh 100 --splash 10", &["--remesh", "--splash"]),
        ("--remesh 100 --foam-texture", &["--remesh", "--foam-texture"]),
        ("--remesh 3", &["--remesh"]),
        ("--animate-preview", &["--preview"]),
        ("--range 9..2", &["FIRST..LAST"]),
        ("--scale 1e-9", &["--scale"]),
        ("-o out.fbx", &["out.fbx", ".glb"]),
    ] {
        project.line(&format!("bake-fluid sim -o out.glb {options}")).fails(2, words);
    }
    simulate(2, |_| Mesh::default()).line("bake-fluid sim -o out.glb").fails(2, &["sim: no frame holds a surface"]);
}

#[test]
fn the_bytes_do_not_depend_on_threads_or_on_how_the_frames_are_named() {
    let project = simulate(7, swell);
    let options = "--eye 2,3,9 --look-at 0,0,0 --max-joints 80 --compress --foam-texture";
    project.line(&format!("bake-fluid sim -o a.glb -j 1 {options}")).succeeds();
    project.line(&format!("bake-fluid ./sim/water_#.ply -o deep/b.glb -j 5 {options}")).succeeds();
    assert_eq!(project.read("a.glb"), project.read("deep/b.glb"));
}

#[test]
fn given_settings_are_kept_and_the_chosen_ones_are_no_worse_than_poor_ones() {
    let project = simulate(3, swell);
    let given = bake(&project, "--eye 0,2,7 --look-at 0,0,0 --max-joints 60 --tilt 5 --elongation 12 --heading 30");
    let kept = ["tilt_degrees", "elongation", "heading_degrees"].map(|field| number(&given[field]).round());
    assert_eq!(kept, [5.0, 12.0, 30.0]);
    let chosen = bake(&project, "--eye 0,2,7 --look-at 0,0,0 --max-joints 60");
    assert!(number(&chosen["error_m"]) < number(&given["error_m"]) / 2.0);
    assert_eq!(number(&bake(&project, "--max-joints 60")["tilt_degrees"]), 0.0);
}

#[test]
fn a_camera_that_misses_the_water_is_a_warning_and_a_wrong_name_an_error() {
    let project = simulate(2, swell);
    let report = bake(&project, "--eye 0,2,9 --look-at 0,2,20 --max-joints 60");
    assert!(report["warnings"][0].as_str().unwrap().contains("never sees the water"));
    project.write("shot.glb", std::fs::read(repository_file("assets-src/flood/shot.glb")).unwrap());
    project.line("bake-fluid sim -o out.glb --shot shot.glb --camera nobody").fails(2, &["shot.glb", "nobody"]);
}

#[test]
fn water_that_lies_on_its_side_is_refused_until_the_axis_is_given() {
    let project = simulate(2, |frame| map_positions(swell(frame), |point| Vec3::new(point.x, -point.z, point.y)));
    project.line("bake-fluid sim -o out.glb").fails(2, &["sim: the water lies on its side", "--up z"]);
    assert!(!project.exists("out.glb"));
    bake(&project, "--max-joints 20 --up z");
    bake(&project, "--max-joints 20 --up y");
    assert_eq!(bake(&simulate(2, swell), "--max-joints 60")["warnings"], serde_json::json!([]));
}
