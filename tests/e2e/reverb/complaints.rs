//! What users of other acoustic bakers have run into.

use glam::DVec3;
use serde_json::Value;

use super::{bake, doorway, eyring_s, number};
use crate::support::levels::{Level, floor};
use crate::support::spaces::unturned;

#[test]
fn rooms_that_stand_in_a_thick_floor_are_heard_in_the_air_over_each_storey() {
    let mut level = floor(20.0, 20.0);
    level.parts[0].min.y = -5.0;
    level.add_room("ground floor", [-4.0, -0.4, -3.0], [4.0, 3.0, 3.0]);
    level.add_room("upper floor", [-4.0, 3.2, -3.0], [4.0, 6.0, 3.0]);
    let baked = bake(&level, "");
    assert_eq!(baked.count("room"), 2);
    for (floor_m, height_m) in [(0.0, 3.0), (3.2, 2.8)] {
        let zone = baked.zone_at([0.0, floor_m + 1.0, 0.0]);
        assert!((floor_m + 0.5..floor_m + 2.0).contains(&unturned(&zone["at"]).y), "{zone}");
        assert!((number(&zone["volume_m3"]) / (48.0 * height_m) - 1.0).abs() < 0.05, "{zone}");
    }
}

#[test]
fn a_doorway_keeps_its_size_in_a_coarse_bake_and_a_source_on_the_floor_is_heard() {
    for (width, cell_m) in [(0.8, 0.5), (1.0, 0.5), (1.0, 0.25), (1.2, 1.0), (2.0, 1.0)] {
        let baked = bake(&doorway(width), &format!("--cell-size {cell_m}"));
        let [opening] = baked.list("openings") else { panic!("{width}, {cell_m}: {:?}", baked.list("openings")) };
        assert!((number(&opening["area_m2"]) / (2.1 * width) - 1.0).abs() < 0.08, "{width}, {cell_m}: {opening}");
        assert!(
            (number(&opening["size_m"][0]) - width).abs() < 0.1 && unturned(&opening["normal"]).x.abs() > 0.95,
            "{opening}"
        );
        assert!(unturned(&opening["at"]).distance(DVec3::Y * 1.05) < 0.6 * cell_m, "{opening}");
        assert_eq!(
            baked.within([1.0, -0.02, -2.7], [5.7, 0.0, 2.7], "zone"),
            baked.within([1.0, 1.0, -1.0], [4.0, 2.0, 1.0], "zone")
        );
    }
}

#[test]
fn an_empty_corridor_is_one_zone_with_a_smooth_decay() {
    let mut level = Level::default();
    level.add_room("corridor", [-11.5, 0.0, -2.0], [11.5, 3.0, 2.0]);
    for scattering in [1.0, 0.3] {
        let baked = bake(&level, &format!("--scattering {scattering}"));
        let zone = baked.zone_at([0.0, 1.5, 0.0]);
        assert_eq!(baked.count("room"), 1);
        assert!(number(&zone["nonlinearity"]) < 10.0, "{zone}");
        assert!(
            (0.95..1.35).contains(&(number(&zone["rt60_s"][1]) / eyring_s([23.0, 3.0, 4.0], 0.2, 0.0047))),
            "{zone}"
        );
    }
}

/// The most that any zone's weight changes between two lines of `sample`.
fn largest_step(lines: &[Value]) -> f64 {
    let weight = |line: &Value, id: &Value| {
        line["mix"]
            .as_array()
            .unwrap()
            .iter()
            .find(|part| part["zone"] == *id)
            .map_or(0.0, |part| number(&part["weight"]))
    };
    let steps = lines.array_windows().flat_map(|[a, b]| {
        [a, b]
            .into_iter()
            .flat_map(|line| line["mix"].as_array().unwrap())
            .map(move |part| (weight(a, &part["zone"]) - weight(b, &part["zone"])).abs())
    });
    steps.fold(0.0, f64::max)
}

#[test]
fn a_listener_who_leaves_a_room_and_then_an_alley_hears_them_fade() {
    let mut level = floor(60.0, 60.0);
    level.add("house", [-10.0, 0.0, 2.0], [10.0, 9.0, 8.0]);
    level.add("house", [-10.0, 0.0, -8.0], [10.0, 9.0, -2.0]);
    level.add_room("shed", [-16.0, 0.0, -2.0], [-10.1, 3.0, 2.0])[1].max.z = -0.6;
    level.add("shed", [-10.1, 0.0, 0.6], [-10.0, 3.0, 2.1]);
    for fade_m in [2.0, 4.0] {
        let baked = bake(&level, &format!("--fade {fade_m}"));
        let lines = baked.hear((0..800).map(|step| DVec3::new(0.05 * f64::from(step) - 15.5, 1.5, 0.0)));
        let mut kinds: Vec<&Value> = lines.iter().map(|line| &line["kind"]).collect();
        kinds.dedup();
        assert_eq!(kinds, ["room", "alley", "open"]);
        assert!(largest_step(&lines) < 0.08 / fade_m, "{fade_m}: {}", largest_step(&lines));
        assert_eq!(lines[0]["rt60_s"], baked.zone_at([-15.5, 1.5, 0.0])["rt60_s"]);
    }
}

/// Probes 2 m apart would number 3,600 here.
#[test]
fn a_building_of_hundreds_of_rooms_bakes_on_one_machine() {
    let mut level = Level::default();
    for [x, z] in (0..400).map(|room| [room % 20, room / 20].map(|index| 6.1 * f64::from(index))) {
        level.add_room("room", [x, 0.0, z], [x + 6.0, 3.0, z + 6.0]);
    }
    let baked = bake(&level, "--rays 64");
    assert_eq!(baked.count("room"), 400);
    assert!(baked.list("openings").is_empty() && baked.project.read("reverb.json").len() < 300_000);
}
