//! What a tome hides and what it must not, on levels whose right answer is obvious.

use std::f64::consts::PI;

use bakehouse_tome_query::{Method, Scratch, Tome};
use glam::DVec3;
use serde_json::json;

use crate::support::Project;
use crate::support::gltf_file::GltfFile;
use crate::support::levels::{Level, SCRATCH_CELLS, hall_camera, query_ids, upright_camera};

/// Whether a bake of a hall that is turned by `turn` radians reports its `far` thing from the other end.
fn sees_far(level: &Level, options: &str, turn: f64) -> bool {
    query_ids(&level.bake(&Project::new(), options), &hall_camera(turn), &[]).contains(&level.id("far"))
}

#[test]
fn a_sealed_room_is_hidden_until_it_has_a_doorway_in_line() {
    for (turn, options) in [(0.0, ""), (0.7, ""), (0.7, "--grid-angle 0")] {
        assert!(!sees_far(&Level::two_rooms(0.0, 0.0).turned(turn), options, turn), "{turn} {options}");
        assert!(sees_far(&Level::two_rooms(-0.5, 0.5).turned(turn), options, turn), "{turn} {options}");
    }
    assert!(!sees_far(&Level::two_rooms(1.9, 2.9).turned(0.7), "", 0.7));
}

#[test]
fn a_slit_of_a_centimetre_is_open_at_any_offset_angle_and_smallest_hole() {
    let mut random = fastrand::Rng::with_seed(7);
    for hole_m in [0.1, 0.5, 2.0, 100.0].repeat(4) {
        let turn = random.f64() * 1.6;
        let from = random.f64() * 0.1 - 0.05;
        let options = format!("--grid-angle 0 --smallest-hole {hole_m} --smallest-occluder 1");
        assert!(sees_far(&Level::two_rooms(from, from + 0.01).turned(turn), &options, turn), "{turn} {from} {hole_m}");
    }
}

#[test]
fn a_seam_of_a_millimetre_is_closed_at_any_angle() {
    for turn in [0.0, 0.4, 1.1] {
        assert!(!sees_far(&Level::two_rooms(0.0, 0.001).turned(turn), "--grid-angle 0", turn), "{turn}");
    }
}

#[test]
fn a_diagonal_wall_without_thickness_blocks() {
    for material in [json!({"doubleSided": true}), json!({})] {
        let mut level = Level::hall();
        let wall = level.add("wall", [0.0, -0.1, -5.0], [0.0, 3.1, 5.0]);
        wall.turn = PI * 1.25;
        wall.material = material;
        assert!(!sees_far(&level, "", 0.0));
    }
}

#[test]
fn a_single_sided_sheet_hides_nothing_from_behind() {
    let mut level = Level::hall();
    level.add("sheet", [0.0, -0.1, -3.1], [0.0, 3.1, 3.1]);
    let tome = level.bake(&Project::new(), "");
    assert!(query_ids(&tome, &hall_camera(0.0), &[]).contains(&level.id("far")));
    assert!(!query_ids(&tome, &hall_camera(PI), &[]).contains(&level.id("near")));
}

#[test]
fn a_room_that_faces_inward_hides_what_is_outside_it_and_not_what_is_inside() {
    let mut level = Level::default();
    level.add("room", [-4.0, 0.0, -4.0], [4.0, 3.0, 4.0]).is_inside_out = true;
    level.add("chair", [1.0, 0.0, 0.0], [1.5, 1.0, 0.5]);
    level.add("tree", [7.0, 0.0, 0.0], [7.5, 1.0, 0.5]);
    let tome = level.bake(&Project::new(), "");
    let seen = |eye: [f64; 3]| Vec::from_iter(query_ids(&tome, &upright_camera(eye, [1.0, -eye[1] / 4.0, 0.0]), &[]));
    assert_eq!(seen([-3.0, 1.0, 0.0]), [0, 1]);
    assert!(seen([-3.0, 9.0, 0.0]).contains(&1) && seen([-7.0, 1.0, 0.0]).contains(&1));
}

#[test]
fn a_mirror_s_camera_sees_from_its_plane_and_not_through_the_next_wall() {
    let mut level = Level::two_rooms(0.0, 0.0).turned(0.3);
    level.add("behind the mirror", [-8.0, 1.3, -0.2], [-7.6, 1.7, 0.2]).turn = 0.3;
    let tome = level.bake(&Project::new(), "");
    let turn = glam::DQuat::from_rotation_y(0.3);
    let camera = upright_camera((turn * DVec3::new(-9.0, 1.5, 0.0)).into(), (turn * DVec3::X).into());
    let sees = |camera| {
        ["behind the mirror", "near", "far"].map(|name| query_ids(&tome, &camera, &[]).contains(&level.id(name)))
    };
    assert_eq!(sees(camera), [true, false, false]);
    for mirror_x in [-6.0, -5.98] {
        let clipped = camera.with_clip_plane((turn * DVec3::X * mirror_x).into(), (turn * DVec3::X).into());
        assert_eq!(sees(clipped), [false, true, false], "{mirror_x}");
    }
}

#[test]
fn a_collision_shape_hides_nothing_even_as_part_of_a_gate() {
    for (name, options) in [("UCX_door", "--occluders *"), ("Door-ColOnly.001", "--gates door*")] {
        let mut level = Level::with_door();
        level.parts.last_mut().unwrap().name = name.into();
        let tome = level.bake(&Project::new(), options);
        assert!(query_ids(&tome, &hall_camera(0.0), &[true]).contains(&level.id("far")), "{name}");
    }
}

#[test]
fn what_lies_below_a_node_that_godot_does_not_import_hides_nothing() {
    let level = Level::with_door();
    let project = Project::new();
    for (group, is_seen) in [("blockout", false), ("blockout-noimp", true)] {
        let mut glb = GltfFile::default();
        let parts: Vec<usize> = level.parts.iter().map(|part| part.add_to(&mut glb)).collect();
        let root = glb.push("nodes", json!({"name": group, "children": parts}));
        project.write("level.glb", glb.finish(&[root]));
        project.line("bake-tome level.glb -o level.tome").succeeds();
        let tome = Tome::open(&project.read("level.tome")).unwrap();
        assert_eq!(query_ids(&tome, &hall_camera(0.0), &[]).contains(&level.id("far")), is_seen, "{group}");
    }
}

#[test]
fn glass_cut_outs_and_named_nodes_do_not_block_and_small_ones_only_when_told() {
    let pane = |material, extras| {
        let mut level = Level::two_rooms(-0.5, 0.5);
        let pane = level.add("Pane [1]", [-0.05, -0.1, -0.6], [0.05, 3.1, 0.6]);
        pane.material = material;
        pane.extras = extras;
        level
    };
    let plain = pane(json!({}), json!({}));
    assert!(!sees_far(&plain, "", 0.0));
    assert!(sees_far(&plain, "--non-occluders pane?[1]", 0.0));
    assert!(sees_far(&pane(json!({}), json!({"occluder": 0})), "", 0.0));
    assert!(sees_far(&plain, "--smallest-occluder 10", 0.0));
    assert!(!sees_far(&plain, "--smallest-occluder 10 --occluders p*", 0.0));
    for mode in ["BLEND", "MASK"] {
        assert!(sees_far(&pane(json!({"alphaMode": mode}), json!({"occluder": true})), "", 0.0));
    }
}

#[test]
fn a_gate_hides_while_it_is_closed_and_is_itself_seen() {
    let mut level = Level::with_door();
    level.parts.last_mut().unwrap().extras = json!({"gate": true, "id": 5_000_000_000u64});
    let tome = level.bake(&Project::new(), "");
    assert_eq!(tome.gate(0).map(|gate| (gate.id, gate.name)), Some((5_000_000_000, "door")));
    let [open, closed] = [false, true].map(|is_closed| query_ids(&tome, &hall_camera(0.0), &[is_closed]));
    assert!(open.contains(&level.id("far")) && !closed.contains(&level.id("far")));
    assert!(closed.contains(&5_000_000_000) && closed.is_subset(&open));
}

#[test]
fn a_camera_in_a_solid_or_outside_the_grid_gets_a_safe_answer() {
    let mut level = Level::two_rooms(0.0, 0.0);
    level.add("block", [8.0, -2.0, -3.0], [14.0, 4.0, 3.0]);
    let tome = level.bake(&Project::new(), "");
    let mut scratch = Scratch::new(&tome, SCRATCH_CELLS);
    let in_the_block = upright_camera([11.0, 1.5, 0.0], [-1.0, 0.0, 0.0]);
    assert_eq!(tome.query(&in_the_block, &[], &mut scratch).unwrap().method(), Method::Frustum);
    assert!(query_ids(&tome, &upright_camera([0.0, 1.5, 0.0], [1.0, 0.0, 0.0]), &[]).contains(&level.id("far")));
    let from_afar = query_ids(&tome, &upright_camera([500.0, 300.0, 400.0], [-5.0, -3.0, -4.0]), &[]);
    assert!(from_afar.contains(&level.id("block")) && !from_afar.contains(&level.id("far")));
}

#[test]
fn a_near_plane_that_cuts_a_wall_sees_beyond_it() {
    let level = Level::two_rooms(0.0, 0.0);
    let mut camera = upright_camera([-0.6, 1.5, 0.0], [1.0, 0.0, 0.0]);
    camera.near = 1.0;
    assert!(query_ids(&level.bake(&Project::new(), ""), &camera, &[]).contains(&level.id("far")));
}

#[test]
fn a_tile_full_of_parallel_walls_gives_a_tome_that_opens_and_hides() {
    let mut level = Level::default();
    for x in (-8..56).map(|index| f64::from(index) * 2.0) {
        level.add("fin", [x - 0.1, -15.0, -15.0], [x + 0.1, 25.0, 25.0]);
    }
    let tome = level.bake(&Project::new(), "--smallest-hole 3.5");
    let seen = query_ids(&tome, &upright_camera([-15.0, 5.0, 5.0], [1.0, 0.0, 0.0]), &[]);
    assert!(seen.contains(&1) && !seen.contains(&40), "{seen:?}");
}

#[test]
fn a_small_stray_far_away_costs_nothing_and_a_large_one_is_named() {
    let project = Project::new();
    let mut level = Level::hall();
    let tiles = level.bake(&project, "").tile_count();
    level.add("stray", [1e5, 1e5, 1e5], [1e5, 1e5 + 1.0, 1e5 + 1.0]);
    let tome = level.bake(&project, "");
    assert_eq!(tome.tile_count(), tiles);
    assert!(query_ids(&tome, &upright_camera([0.0, 9.0, 0.0], [1.0, 1.0, 1.0]), &[]).contains(&level.id("stray")));
    project
        .line("bake-tome level.glb -o level.tome --occluders stray")
        .fails(2, &["level.glb", "`stray`", "--smallest-hole"]);
}

#[test]
fn a_level_a_thousand_kilometres_out_answers_as_it_does_at_the_origin() {
    let mut level = Level::two_rooms(1.9, 2.9);
    let shift = DVec3::new(1e6, 0.0, -1e6);
    for part in &mut level.parts {
        part.min += shift;
        part.max += shift;
    }
    let tome = level.bake(&Project::new(), "");
    let sees = |z: f64| {
        query_ids(&tome, &upright_camera([1e6 - 1.0, 1.5, z - 1e6], [1.0, 0.0, 0.0]), &[]).contains(&level.id("far"))
    };
    assert!(!sees(0.0) && sees(2.8));
}
