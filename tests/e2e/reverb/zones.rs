//! How the air is cut, and what each kind of zone sounds like.

use serde_json::json;

use super::{bake, doorway, number};
use crate::support::levels::{Level, floor};
use crate::support::spaces::unturned;

#[test]
fn rooms_of_any_size_are_one_zone_each_up_to_their_walls() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..20 {
        let [left, right, depth] = [(); 3].map(|()| 2.0 + 14.0 * random.f64().powi(2));
        let height = 2.4 + 3.0 * random.f64().powi(2);
        let door = 0.3 + (depth - 1.6) * random.f64();
        let mut level = floor(30.0, 30.0);
        level.add_room("shell", [-left, 0.0, 0.0], [right, height, depth]);
        level.add("wall", [-0.05, 0.0, 0.0], [0.05, height, door]);
        level.add("wall", [-0.05, 2.1, door], [0.05, height, door + 1.0]);
        level.add("wall", [-0.05, 0.0, door + 1.0], [0.05, height, depth]);
        let baked = bake(&level, "--rays 16");
        let case = format!("{left} and {right} by {depth} by {height}, door at {door}");
        let [one, other] = [[0.3 - left, -0.7], [0.7, right - 0.3]]
            .map(|[from, to]| baked.within([from, 0.1, 0.3], [to, height - 0.1, depth - 0.3], "zone"));
        assert!(
            baked.count("room") == 2 && one.len() == 1 && other.len() == 1 && one != other,
            "{case}: {one:?} {other:?}"
        );
        assert_eq!(baked.within([right + 0.4, 0.1, 0.0], [right + 1.0, height, depth], "kind"), ["open"], "{case}");
    }
}

#[test]
fn pillars_furniture_a_skylight_and_a_bend_leave_a_hall_whole() {
    let mut level = Level::default();
    level.add_room("hall", [-12.0, 0.0, -8.0], [12.0, 4.0, 8.0])[3].max.x = 0.0;
    level.add("roof", [1.5, 4.0, -8.0], [12.0, 4.1, 8.0]);
    level.add("roof", [0.0, 4.0, -8.0], [1.5, 4.1, -0.75]);
    level.add("roof", [0.0, 4.0, 0.75], [1.5, 4.1, 8.0]);
    level.add("block", [4.0, -0.1, 2.0], [12.2, 4.1, 8.2]);
    for [x, z] in [[-8.0, -4.0], [-4.0, -4.0], [-8.0, 0.0], [-4.0, 0.0], [-8.0, 4.0], [-4.0, 4.0]] {
        level.add("pillar", [x, 0.0, z], [x + 0.6, 4.0, z + 0.6]);
        level.add("table", [x + 1.5, 0.7, z], [x + 3.0, 0.8, z + 1.0]);
    }
    level.add("shelves", [2.0, 0.0, -8.0], [2.5, 2.2, -2.0]);
    let baked = bake(&level, "");
    assert_eq!(baked.count("room"), 1);
    assert_eq!(baked.within([-11.7, 1.0, -7.7], [3.7, 3.5, 7.7], "kind"), ["room"]);
    let [skylight] = baked.list("openings") else { panic!("{:?}", baked.list("openings")) };
    assert!((number(&skylight["area_m2"]) - 2.25).abs() < 0.5 && number(&skylight["normal"][1]) > 0.9, "{skylight}");
}

/// A street along X, with an alley off it and a closed courtyard behind it. The walls are 20 m high.
fn town() -> Level {
    let mut level = floor(150.0, 150.0);
    level.add("north", [-40.0, 0.0, -20.0], [40.0, 20.0, -7.0]);
    level.add("south-west", [-40.0, 0.0, 7.0], [-21.5, 20.0, 45.0]);
    level.add("south", [-18.5, 0.0, 7.0], [40.0, 20.0, 15.0]);
    level.add("back", [-18.5, 0.0, 35.0], [40.0, 20.0, 45.0]);
    level.add("side", [-18.5, 0.0, 15.0], [0.0, 20.0, 35.0]);
    level.add("side", [20.0, 0.0, 15.0], [40.0, 20.0, 35.0]);
    level.add("awning", [-5.0, 3.0, -7.0], [5.0, 3.1, -5.0]);
    level.add("post", [10.0, 0.0, -4.0], [10.3, 5.0, -3.7]);
    level
}

#[test]
fn the_outdoors_is_cut_into_its_kinds_and_stacked_by_height() {
    let baked = bake(&town(), "");
    for (kind, min, max) in [
        ("street", [-30.0, 0.2, -6.8], [30.0, 2.5, 5.0]),
        ("alley", [-21.3, 0.2, 11.0], [-18.7, 15.0, 41.0]),
        ("courtyard", [0.2, 0.2, 15.2], [19.8, 15.0, 34.8]),
        ("open", [-30.0, 30.0, -10.0], [30.0, 200.0, 40.0]),
        ("open", [70.0, 0.2, -100.0], [400.0, 2.0, 100.0]),
    ] {
        assert_eq!(baked.within(min, max, "kind"), [kind]);
    }
    assert_eq!(baked.count("room"), 0);
    assert!(number(&baked.project.json("report.json")["misplaced_share"]) < 0.03);

    let [low, high, open] = [[-20.0, 1.5, 25.0], [-20.0, 13.0, 25.0], [120.0, 1.5, -120.0]].map(|at| baked.zone_at(at));
    assert_eq!([&low["storey"], &high["storey"]], [0, 1]);
    let loudness = |zone: &serde_json::Value| number(&zone["i3dl2"]["reverb_mb"]);
    assert!(loudness(low) > loudness(baked.zone_at([0.0, 1.5, 0.0])) && loudness(open) < loudness(low) - 1500.0);
    assert!(number(&baked.zone_at([10.0, 1.5, 25.0])["rt60_s"][1]) > 1.5 * number(&low["rt60_s"][1]));

    let index = |zone: &serde_json::Value| baked.list("zones").iter().position(|other| other == zone).unwrap();
    let between = baked.list("openings").iter().filter(|opening| opening["zones"] == json!([index(low), index(high)]));
    let area_m2: f64 = between.map(|opening| number(&opening["area_m2"])).sum();
    assert!((area_m2 / (3.0 * 38.0) - 1.0).abs() < 0.25, "{area_m2}");
}

#[test]
fn the_inside_of_a_solid_is_no_room_and_a_buried_bunker_is_one() {
    let mut level = floor(30.0, 30.0);
    level.add("tower", [-8.0, 0.0, -8.0], [8.0, 12.0, 8.0]);
    for storey in [3.0, 6.0, 9.0] {
        level.add("slab", [-8.2, storey, -8.2], [8.2, storey + 0.3, 8.2]);
    }
    level.parts[0].min.y = -10.0;
    level.add_room("bunker", [12.0, -6.0, 0.0], [18.0, -3.0, 5.0]);
    let baked = bake(&level, "--rays 16");
    let rooms: Vec<_> = baked.list("zones").iter().filter(|zone| zone["kind"] == "room").collect();
    assert!(rooms.len() == 1 && unturned(&rooms[0]["at"]).y < -3.0, "{rooms:?}");
}

#[test]
fn a_gate_is_baked_open_and_named_on_its_opening() {
    let mut level = doorway(1.0);
    level.add("door", [-0.02, 0.0, -0.5], [0.02, 2.1, 0.5]).extras = json!({"id": 77});
    assert!(bake(&level, "").list("openings").is_empty());
    assert_eq!(bake(&level, "--gates door").list("openings")[0]["gate"], 77);
}

#[test]
fn a_room_keeps_its_id_and_its_reverb_through_an_edit_elsewhere() {
    let mut level = doorway(1.0);
    let before = bake(&level, "");
    level.add_room("shed", [-40.0, 0.0, -40.0], [-35.0, 3.0, -35.0]);
    assert_eq!(bake(&level, "").zone_at([3.0, 1.0, 0.0]), before.zone_at([3.0, 1.0, 0.0]));
}
