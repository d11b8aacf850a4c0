//! `bake-nav explain`.

use glam::DVec3;
use serde_json::{Value, json};

use super::fixtures::{doorway, floor, ledge};
use crate::support::Project;
use crate::support::levels::Level;

/// What is printed, and the report for the one agent.
fn explain(level: &Level, options: &str) -> (String, Value) {
    let project = Project::new();
    project.write("level.glb", level.glb());
    let said = project
        .line(&format!("bake-nav explain level.glb --report report.json --preview plan.png {options}"))
        .succeeds()
        .stdout;
    assert!(image::load_from_memory(&project.read("plan.png")).is_ok());
    (said, project.json("report.json")["agents"][0].take())
}

#[track_caller]
fn assert_cut(cut: &Value, limit: &str, [needed, slack]: [f64; 2], place: [f64; 3]) {
    let at: [f64; 3] = serde_json::from_value(cut["at"].clone()).unwrap();
    assert_eq!(cut["limit"], limit, "{cut}");
    assert!(
        (cut["needed"].as_f64().unwrap() - needed).abs() <= slack && DVec3::from(at).distance(place.into()) < 0.9,
        "{cut}"
    );
}

#[test]
fn a_narrow_door_is_found_with_the_radius_that_fits_it() {
    let (said, report) = explain(&doorway(0.6), "--from -4,0,3 --to 4,0,3");
    assert_cut(&report["cuts"][0], "radius", [0.3, 0.015], [0.0; 3]);
    assert!(said.starts_with("not joined") && said.contains("the way is too narrow; its radius is 0.4 m"), "{said}");
}

#[test]
fn a_step_a_slope_and_a_gap_are_told_apart() {
    let (_, report) = explain(&ledge(0.55), "--from -4,0,0 --to 4,0.55,0");
    assert_cut(&report["cuts"][0], "climb", [0.55, 0.011], [0.0; 3]);
    assert_eq!(report["cuts"][1]["limit"], "ledge");

    let mut hill = floor(9.0, 2.0);
    hill.add("ramp", [0.0, -0.2, -2.0], [9.0, 0.0, 2.0]).lean = 50_f64.to_radians();
    hill.add("top", [5.785, 6.7, -2.0], [9.0, 6.894, 2.0]);
    assert_cut(&explain(&hill, "--from -4,0,0 --to 8,6.9,0").1["cuts"][0], "slope", [50.0, 0.51], [0.0; 3]);

    let mut gap = floor(2.0, 2.0);
    gap.add("far", [3.5, -0.5, -2.0], [8.0, 0.0, 2.0]);
    let (_, report) = explain(&gap, "--from 0,0,0 --to 6,0,0");
    assert_cut(&report["cuts"][0], "jump", [1.5, 0.05], [1.6, 0.0, 0.0]);
}

#[test]
fn two_cuts_in_a_row_are_both_found() {
    let mut level = doorway(0.6);
    level.add("wall", [3.0, 1.5, -4.0], [3.2, 9.0, 4.0]);
    let (said, report) = explain(&level, "--from -4,0,0 --to 5,0,0");
    assert_cut(&report["cuts"][0], "radius", [0.3, 0.015], [0.0; 3]);
    assert_cut(&report["cuts"][1], "height", [1.5, 0.011], [3.0, 0.0, 0.0]);
    assert!(said.contains("all of these") && report["needs_all_cuts"] == true, "{said}");
}

#[test]
fn a_cut_is_found_in_a_large_level_with_the_other_end_far_off() {
    let mut level = floor(300.0, 300.0);
    level.add("podium", [-3.0, 0.0, -3.0], [3.0, 0.5, 3.0]);
    for ends in ["--from 0,0.5,0 --to 250,0,0", "--from 250,0,0 --to 0,0.5,0"] {
        let cut = &explain(&level, ends).1["cuts"][0];
        assert_eq!([&cut["limit"], &cut["needed"]], [&json!("climb"), &json!(0.5)]);
    }
}

#[test]
fn ground_that_was_dropped_is_told_from_ground_that_is_cut_off() {
    let mut level = floor(9.0, 4.0);
    level.add("block", [2.0, 0.0, -3.0], [8.0, 4.0, 3.0]);
    level.add("table", [-5.0, 2.5, -1.0], [-3.0, 2.6, 1.0]);
    let cause = |options: &str| explain(&level, options).1["cuts"][0]["cause"].take();
    assert_eq!(cause("--from 4,0,0 --to 6,0,0"), "buried");
    assert_eq!(cause("--from -4,2.6,0 --to -4.3,2.6,0"), "small-island");
    assert_eq!(cause("--from 4,4,0 --to 6,4,0 --seed-point 0,0,0"), "unreached");
    let (said, report) = explain(&level, "--from 0,0,0 --to 0,50,0");
    assert!(said.contains("no change of its limits") && report["off_mesh"] == json!(["to"]), "{said}");
}

#[test]
fn points_that_are_joined_get_their_path_s_length_and_gates() {
    let mut level = doorway(1.5);
    level.add("door", [-0.05, 0.0, -0.75], [0.05, 2.0, 0.75]);
    let (said, _) = explain(&level, "--from -4,0,0 --to 4,0,0 --gates door");
    assert_eq!(said, "joined for the agent, by a path of 8.0 m, while these gates are open: `door`\n");
}

#[test]
fn a_high_wall_takes_a_climb_and_a_drop_and_a_point_in_the_air_takes_no_step() {
    let mut level = floor(8.0, 3.0);
    level.add("wall", [-1.0, 0.0, -3.0], [1.0, 12.0, 3.0]);
    let (_, report) = explain(&level, "--from -5,0,0 --to 5,0,0");
    let cuts: Vec<_> =
        report["cuts"].as_array().unwrap().iter().map(|cut| json!([cut["limit"], cut["needed"]])).collect();
    assert_eq!(cuts, [json!(["drop", 12.0]), json!(["ledge", 12.0])]);
    assert_eq!(explain(&floor(8.0, 3.0), "--from 0,0,0 --to 5,3,0").1["cuts"], json!([]));
}
