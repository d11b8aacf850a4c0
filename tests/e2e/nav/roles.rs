//! Agents, areas, gates and seeds.

use bakehouse_nav_query::{Filter, NavMesh};
use serde_json::json;

use super::fixtures::{bake, doorway, floor, ledge, length, refuse};
use crate::support::levels::Level;

const WEST: [f64; 3] = [-4.0, 0.0, 0.0];
const EAST: [f64; 3] = [4.0, 0.0, 0.0];

/// With a pond of 4 by 4 m in its middle.
fn pond() -> Level {
    let mut level = floor(6.0, 4.0);
    level.add("pond", [-2.0, -0.1, -2.0], [2.0, 0.0, 2.0]).material = json!({"name": "Shallows"});
    level
}

#[test]
fn each_agent_has_the_mesh_that_it_would_have_alone() {
    let level = doorway(0.7);
    let all = bake(&level, "--height 1 --agent dog:radius=0.25 --agent person:height=1.8").project.read("level.nav");
    for (name, options, islands) in [("dog", "--radius 0.25 --height 1", 1), ("person", "", 2)] {
        let mesh = NavMesh::open(&all, Some(name)).unwrap();
        assert!(
            mesh.triangles().eq(bake(&level, options).mesh.triangles()) && mesh.island_count() == islands,
            "{name}"
        );
    }
    refuse(&level, "--agent dog --agent Dog", &["two agents"]);
    refuse(&level, "--agent dog:height=0.3", &["agent `dog`", "climb"]);
}

#[test]
fn an_area_comes_from_a_material_a_node_extras_or_a_volume() {
    let with = |change: fn(&mut Level)| {
        let mut level = pond();
        change(&mut level);
        level
    };
    let volume = |level: &mut Level| level.parts[1].max.y = 2.0;
    for (level, options) in [
        (pond(), "--area water=shallow*"),
        (pond(), "--area water=pond --area mud=shallows"),
        (with(|level| level.parts[1].extras = json!({"Nav_Area": "water"})), "--area mud=pond"),
        (with(|level| level.parts[1].material["extras"] = json!({"nav_area": " water "})), ""),
        (with(volume), "--area water=pond --area-volumes pond"),
    ] {
        let baked = bake(&level, options);
        assert_eq!([1.97, 2.03].map(|x| baked.area_at([x, 0.0, 1.0])), ["water", "ground"], "{options}");
        assert!((baked.report()["areas_m2"]["water"].as_f64().unwrap() - 16.0).abs() < 0.2, "{options}");
    }
    assert!(bake(&pond(), "--area water=lake").warnings.contains("matches `lake`"));
    refuse(&with(volume), "--area-volumes floor --area water=pond", &["volume `floor` has no area"]);
}

#[test]
fn a_path_goes_round_dear_ground_and_a_query_may_change_the_cost() {
    let mut level = pond();
    level.parts[1].extras = json!({"nav_area": "water", "nav_cost": "4"});
    let round = 4.0 + 2.0 * 8_f64.sqrt();
    let baked = bake(&level, "");
    assert!((length(&baked.path(WEST, EAST).unwrap()) - round).abs() < 0.05);
    let cheap = Filter { area_costs: &[1.0; 6], ..Filter::default() };
    assert_eq!(baked.path_with(WEST, EAST, &cheap).unwrap().len(), 2);
    assert!((length(&bake(&level, "--cost Water=1.2").path(WEST, EAST).unwrap()) - 8.0).abs() < 0.05);

    refuse(&level, "--cost watr=2", &["did you mean `water`"]);
    level.parts[0].extras = json!({"nav_area": "water", "nav_cost": 3});
    refuse(&level, "", &["node `pond`", "node `floor`", "--cost"]);
    level.parts[0].extras = json!({"nav_cost": -1});
    refuse(&level, "", &["node `floor`", "nav_cost"]);
}

#[test]
fn a_path_bends_into_dear_ground_by_snell_s_law() {
    let mut level = floor(6.0, 6.0);
    level.add("sand", [0.0, -0.1, -6.0], [6.0, 0.0, 6.0]).extras = json!({"nav_cost": 2});
    let way = bake(&level, "").path([-4.0, 0.0, -4.0], [4.0, 0.0, 4.0]).unwrap();
    let [x, _, z] = way[1].position;
    let ratio = ((z + 4.0) / f64::hypot(x + 4.0, z + 4.0)) / ((4.0 - z) / f64::hypot(4.0 - x, 4.0 - z));
    assert!(way.len() == 3 && (ratio - 2.0).abs() < 0.02, "{way:?}");
}

#[test]
fn an_obstacle_is_never_stood_on_and_a_volume_of_one_cuts_the_ground() {
    for (top, options) in
        [(0.1, "--obstacles pond"), (1.0, "--obstacles pond"), (3.0, "--obstacles pond --area-volumes pond")]
    {
        let mut level = pond();
        level.parts[1].max.y = top;
        let baked = bake(&level, options);
        let heights =
            [[0.0; 3], [0.0, top, 0.0], [2.35, 0.0, 0.0], [2.45, 0.0, 0.0]].map(|point| baked.height_at(point));
        assert_eq!(heights, [None, None, None, Some(0.0)], "{top} {options}");
    }
}

#[test]
fn a_closed_gate_is_a_wall_that_agents_keep_their_radius_from() {
    let mut level = doorway(1.5);
    level.add("door", [-0.05, 0.0, -0.75], [0.05, 2.0, 0.75]).extras = json!({"id": 77});
    assert!(bake(&level, "").path(WEST, EAST).is_none());

    let baked = bake(&level, "--gates door");
    let closed = Filter { closed_gates: &[true], ..Filter::default() };
    assert_eq!((baked.mesh.gates()[0].id, baked.path(WEST, EAST).unwrap().len()), (77, 2));
    assert!(baked.path_with(WEST, EAST, &closed).is_none());
    let stop = baked.mesh.ray(WEST, EAST, &closed).unwrap().unwrap();
    assert!(stop.is_blocked && (stop.place.position[0] + 0.45).abs() < 0.03, "{stop:?}");
}

#[test]
fn seeds_keep_what_can_be_reached_by_foot_or_by_link() {
    let top = [3.0, 1.0, 0.0];
    let kept = |level: &Level, options: &str| [WEST, top].map(|point| bake(level, options).height_at(point).is_some());
    let mut level = ledge(1.0);
    assert_eq!(kept(&level, "--seed-point -4,0.5,0 --drop 2"), [true, false]);
    assert_eq!(kept(&level, "--seed-point 3,1,0"), [false, true]);
    assert!(bake(&level, "--seed-point 3,1,0 --drop 2").path(top, WEST).is_some());
    refuse(&level, "--seed-point 50,0,0", &["no seed is on the mesh", "--seed-point 50,0,0"]);

    level.add("spawn", WEST, [-3.0, 2.0, 1.0]);
    assert_eq!(kept(&level, "--seed-nodes spawn"), [true, false]);
}

#[test]
fn small_islands_are_dropped_unless_they_are_marked() {
    let mut level = floor(6.0, 6.0);
    level.add("crate", [-1.0, 0.0, -1.0], [1.0, 1.0, 1.0]);
    let has_top = |options: &str| bake(&level, options).height_at([0.0, 1.0, 0.0]).is_some();
    assert_eq!(["", "--smallest-area 1", "--link 0,1,0,3,0,0"].map(has_top), [false, true, true]);
}

#[test]
fn a_mark_just_inside_a_wall_is_for_the_ground_outside_and_one_well_inside_keeps_the_room() {
    let mut level = floor(10.0, 6.0);
    level.add("block", [2.0, 0.0, -3.0], [8.0, 4.0, 3.0]);
    assert!(bake(&level, "--link 2.05,0,0,2.05,4,0").path(WEST, [5.0, 4.0, 0.0]).is_some());
    for (x, is_inside) in [(2.1, false), (2.6, true)] {
        let baked = bake(&level, &format!("--seed-point {x},0,0"));
        assert_eq!([EAST, WEST].map(|point| baked.height_at(point).is_some()), [is_inside, !is_inside]);
    }
}

#[test]
fn a_gate_is_not_stepped_over_and_does_not_close_the_floor_above() {
    let mut level = doorway(1.5);
    level.add("gate", [-0.05, 0.0, -0.75], [0.05, 0.2, 0.75]);
    level.add("gate", [-0.05, 2.0, -0.75], [0.05, 3.2, 0.75]);
    level.add("roof", [-6.0, 3.0, -4.0], [6.0, 3.2, 4.0]);
    let baked = bake(&level, "--gates gate");
    let closed = Filter { closed_gates: &[true; 2], ..Filter::default() };
    assert_eq!([0.0, 3.2].map(|y| baked.path_with([-4.0, y, 0.0], [4.0, y, 0.0], &closed).is_some()), [false, true]);
}

#[test]
fn the_smaller_of_two_volumes_wins_and_one_that_marks_nothing_is_named() {
    let mut level = floor(6.0, 4.0);
    for (area, bottom, half) in [("deep", 0.0, 1.0), ("water", 0.0, 3.0), ("air", 1.0, 3.0)] {
        level.add(area, [-half, bottom, -half], [half, 2.0, half]).extras =
            json!({"nav_volume": true, "nav_area": area});
    }
    let baked = bake(&level, "");
    assert_eq!([0.0, 2.0].map(|x| baked.area_at([x, 0.0, 0.0])), ["deep", "water"]);
    assert!(baked.warnings.contains("volume `air` holds no ground"), "{}", baked.warnings);

    let empty = level.glb_with(|glb| _ = glb.push("nodes", json!({"name": "box", "extras": {"nav_volume": true}})));
    baked.project.write("level.glb", empty);
    baked.project.line("bake-nav level.glb -o level.nav").fails(2, &["volume `box` has no mesh"]);
}

#[test]
fn a_material_may_be_marked_as_not_walkable() {
    let mut level = pond();
    level.parts[1].material["extras"] = json!({"walkable": false});
    assert_eq!(bake(&level, "").height_at([0.0; 3]), None);
    level.parts[1].extras = json!({"walkable": true});
    assert_eq!(bake(&level, "").height_at([0.0; 3]), Some(0.0));
}

#[test]
fn only_the_finest_level_of_detail_counts_unless_it_is_left_out() {
    let mut level = floor(6.0, 4.0);
    level.add("stage_LOD0", [0.0, 0.0, -4.0], [6.0, 1.0, 4.0]);
    level.add("stage_LOD1", [0.0, 0.0, -4.0], [6.0, 1.3, 4.0]);
    assert_eq!(bake(&level, "").height_at([3.0, 1.0, 0.0]), Some(1.0));
    assert_eq!(bake(&level, "--ignore *_LOD0").height_at([3.0, 1.3, 0.0]), Some(1.3));
}
