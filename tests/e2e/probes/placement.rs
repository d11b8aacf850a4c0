//! Where probes go, the places for reflections, and the error that is reported.

use glam::DVec3;

use super::{bake, paint};
use crate::support::levels::{Level, floor};
use crate::support::spaces::{TURN, points_within, unturned, vector};

#[test]
fn open_ground_gets_coarse_probes_and_a_wall_fine_ones() {
    let finest = |level: &Level, options: &str| bake(level, options).report["levels"][0]["probes"].as_u64().unwrap();
    let mut level = floor(60.0, 60.0);
    assert_eq!(finest(&level, ""), 0);
    level.add("wall", [0.0, 0.0, -5.0], [0.3, 3.0, 5.0]);
    let near_wall = finest(&level, "");
    assert!((50..300).contains(&near_wall), "{near_wall}");
    assert!(finest(&level, "--cover-height 9") > near_wall * 3 / 2);
}

#[test]
fn a_closet_between_the_nodes_gets_probes_of_its_own() {
    let mut level = floor(6.0, 6.0);
    level.add("outside", [-0.5, 0.0, -0.5], [0.5, 2.3, 0.5]);
    level.add("closet", [-0.4, 0.1, -0.4], [0.4, 2.2, 0.4]).is_inside_out = true;
    paint(&mut level.parts[2..], 0.5, 0.5);
    let baked = bake(&level, "--sky 0,0,0");
    let [min, max] = baked.range(&points_within([-0.25, 0.25, -0.25], [0.25, 2.05, 0.25], 50));
    assert!(baked.count("extras") > 0 && min > 0.9 && max < 1.1, "{min} to {max}");
    assert!(baked.range(&points_within([0.65, 0.2, -1.0], [1.5, 2.0, 1.0], 50))[1] < 0.01);
}

#[test]
fn each_room_gets_a_reflection_probe_whose_box_is_the_room() {
    let baked = bake(&Level::two_rooms(-0.5, 0.5), "--max-paths 64 --textures-output level.json");
    let header = baked.project.json("level.json");
    let mut places: Vec<_> = header["reflection_probes"].as_array().unwrap().iter().collect();
    places.sort_by(|a, b| unturned(&a["at"]).x.total_cmp(&unturned(&b["at"]).x));
    assert_eq!(places.len(), 2, "{places:?}");
    for (place, middle) in places.into_iter().zip([-3.025, 3.025]) {
        assert!(unturned(&place["centre"]).abs_diff_eq(DVec3::new(middle, 1.5, 0.0), 0.02), "{place}");
        assert!(vector(&place["size_m"]).abs_diff_eq(DVec3::new(5.95, 3.0, 6.0), 0.02), "{place}");
        assert!((place["turn_degrees"].as_f64().unwrap() - TURN.to_degrees()).abs() < 0.1 && place["interior"] == true);
    }
}

#[test]
fn the_reported_error_rises_with_the_spacing_and_with_the_noise() {
    let mut level = Level::two_rooms(-1.0, 1.0);
    paint(&mut level.parts, 0.5, 0.0);
    level.add("lamp", [-5.0, 2.9, -1.0], [-4.0, 3.0, 1.0]).material["emissiveFactor"] = serde_json::json!([1, 1, 1]);
    let error =
        |options: &str| bake(&level, &format!("--sky 0,0,0 {options}")).report["error"]["mean"].as_f64().unwrap();
    let [fine, coarse, noisy] = ["--spacing 1", "--spacing 4", "--spacing 1 --max-paths 64"].map(error);
    assert!(fine < 0.12 && coarse > 1.5 * fine && noisy > 1.3 * fine, "{fine}, {coarse}, {noisy}");
}

#[test]
fn a_level_far_from_the_origin_is_lit_as_well() {
    let far = DVec3::new(4e5, 0.0, -3e6);
    let mut level = Level::default();
    paint(level.add_room("room", (far - 2.0).into(), (far + 2.0).into()), 0.5, 0.5);
    let [min, max] = bake(&level, "--sky 0,0,0").range(&points_within((far - 1.8).into(), (far + 1.8).into(), 40));
    assert!(min > 0.93 && max < 1.07, "{min} to {max}");
}
