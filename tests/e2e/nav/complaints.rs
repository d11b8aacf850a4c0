//! What users of other bakers have run into.

use bakehouse_nav_query::{Filter, Outcome, Request, Scratch};
use glam::{Vec3, Vec3Swizzles};

use super::fixtures::{OUTLINE_M, add_stairs, bake, bake_file, doorway, floor, ledge, length, refuse, terrain};
use crate::support::Project;
use crate::support::levels::Level;

#[test]
fn a_door_that_the_agent_fits_is_open_at_any_angle_and_a_narrower_one_is_shut() {
    for turn in [0.0, 0.3, 0.785, 1.2] {
        let end = |x: f64| [x * f64::cos(turn), 0.0, -x * f64::sin(turn)];
        for (width, is_open) in [(0.84, true), (0.76, false)] {
            assert_eq!(
                bake(&doorway(width).turned(turn), "").path(end(-3.0), end(3.0)).is_some(),
                is_open,
                "{width} {turn}"
            );
        }
    }
}

#[test]
fn a_solid_block_has_no_floor_inside_it() {
    let mut level = floor(8.0, 8.0);
    level.add("block", [-3.0, 0.0, -3.0], [3.0, 4.0, 3.0]);
    let baked = bake(&level, "");
    assert_eq!([0.0, 4.0].map(|y| baked.height_at([0.0, y, 0.0])), [None, Some(4.0)]);
    assert_eq!(baked.report()["dropped"]["buried"]["islands"], 1);
}

#[test]
fn houses_that_touch_or_overlap_have_no_floors_inside_them() {
    for overlap in [0.0, 0.05] {
        let mut level = floor(14.0, 8.0);
        for x in [-6.0, 0.0, 6.0] {
            level.add("house", [x - 3.0 - overlap, 0.0, -5.0], [x + 3.0 + overlap, 6.0, 5.0]);
        }
        let baked = bake(&level, "");
        assert_eq!([-6.0, 0.0, 6.0].map(|x| baked.height_at([x, 0.0, 0.0])), [None; 3], "{overlap}");
    }
}

#[test]
fn a_closed_room_keeps_its_floor_though_it_is_under_a_hill_or_its_walls_are_thin() {
    let mut cellar = Level::hall();
    cellar.add("hill", [-20.0, -5.0, -20.0], [20.0, 10.0, 20.0]);
    let mut hut = floor(8.0, 8.0);
    for is_inside_out in [false, true] {
        hut.add("walls", [-3.0, -0.1, -3.0], [3.0, 3.0, 3.0]).is_inside_out = is_inside_out;
    }
    for level in [cellar, hut] {
        assert_eq!(bake(&level, "").height_at([0.0; 3]), Some(0.0));
    }
}

#[test]
fn a_target_in_a_building_with_no_bottom_is_refused_without_a_search() {
    let corners =
        (0..8).map(|corner| format!("v {} {} {}\n", 6 + 8 * (corner & 1), 3 * (corner & 2), 6 + 2 * (corner & 4)));
    let faces = "f -7 -5 -1 -3\nf -8 -4 -2 -6\nf -6 -2 -1 -5\nf -8 -6 -5 -7\nf -4 -3 -1 -2\n";
    let baked =
        bake_file("level.obj", (terrain(1, 20.0, |_, _| 0.0) + &corners.collect::<String>() + faces).as_bytes(), "");
    let outcome = |to| {
        let request = Request::new([2.0, 0.0, 2.0], to);
        baked.mesh.find_path(&request, &Filter::default(), None, &mut Scratch::new(&baked.mesh, 1)).unwrap().outcome
    };
    assert_eq!([outcome([10.0, 0.0, 10.0]), outcome([10.0, 6.0, 10.0])], [Outcome::GoalOffMesh, Outcome::Unreachable]);
}

#[test]
fn no_step_is_higher_than_the_climb_whatever_that_is() {
    for climb in [0.2, 0.3, 0.4] {
        for (height, is_joined) in [(climb, true), (climb + 0.01, false), (2.0 * climb, false)] {
            let baked = bake(&ledge(height), &format!("--climb {climb}"));
            assert_eq!(baked.path([-3.0, 0.0, 0.0], [3.0, height, 0.0]).is_some(), is_joined, "{climb} {height}");
        }
    }
}

#[test]
fn stairs_under_a_low_ceiling_join_the_floors_or_the_cut_is_explained() {
    let stairs = |headroom: f64| {
        let mut level = floor(8.0, 1.0);
        add_stairs(&mut level, 0.0, 12);
        // Its edge is over the fourth tread, and the agent's head is under it as far as the sixth.
        level.add("ceiling", [-2.0, 1.2 + headroom, -1.0], [1.2, 3.4, 1.0]);
        level
    };
    assert!(bake(&stairs(1.9), "").path([-4.0, 0.0, 0.0], [5.0, 2.4, 0.0]).is_some());

    let project = Project::new();
    project.write("flat.glb", stairs(1.4).glb());
    let said =
        project.line("bake-nav explain flat.glb --from -4,0,0 --to 5,2.4,0 --report report.json").succeeds().stdout;
    let cut = &project.json("report.json")["agents"][0]["cuts"][0];
    assert!(said.contains("the ceiling is too low; its height is 1.8 m"), "{said}");
    assert_eq!(cut["limit"], "height");
    assert!(
        (1.35..1.85).contains(&cut["needed"].as_f64().unwrap()) && (0.3..1.7).contains(&cut["at"][0].as_f64().unwrap()),
        "{cut}"
    );
}

#[test]
fn a_low_agent_walks_up_open_stairs_that_it_also_fits_under() {
    let mut level = floor(8.0, 1.0);
    add_stairs(&mut level, 0.0, 12);
    assert!(bake(&level, "--height 0.5").path([-4.0, 0.0, 0.0], [5.0, 2.4, 0.0]).is_some());
}

#[test]
fn the_mesh_lies_on_the_floor_however_thick_that_is() {
    let mut level = Level::default();
    for (x, thickness) in [(0.0, 0.01), (5.0, 0.37), (10.0, 3.0)] {
        level.add("slab", [x, 1.0 - thickness, 0.0], [x + 5.0, 1.0, 5.0]);
    }
    let triangles = bake(&level, "").triangles();
    assert!(!triangles.is_empty() && triangles.as_flattened().iter().all(|corner| (corner.y - 1.0).abs() < 1e-4));
}

#[test]
fn ground_far_above_and_below_keeps_its_height() {
    let mut level = floor(5.0, 5.0);
    level.add("platform", [-3.0, 4000.0, -3.0], [3.0, 4000.25, 3.0]);
    level.add("stray", [-3.0, -2001.0, -3.0], [3.0, -2000.0, 3.0]);
    let baked = bake(&level, "");
    for y in [-2000.0, 0.0, 4000.25] {
        assert!((baked.height_at([0.0, y, 0.0]).unwrap() - y).abs() < 1e-3, "{y}");
    }
    level.add("moon", [-3.0, 50_000.0, -3.0], [3.0, 50_001.0, 3.0]);
    refuse(&level, "", &["level.glb", "too large", "50001"]);
}

#[test]
fn each_of_some_stacked_floors_has_its_own_height() {
    let mut level = floor(10.0, 10.0);
    for (storey, turn) in [(1.0, 0.0), (2.0, 1.0), (3.0, 2.0)] {
        level.add("bridge", [-9.0, 2.2 * storey - 0.2, -1.5], [9.0, 2.2 * storey, 1.5]).turn = turn;
    }
    let baked = bake(&level, "");
    let is_on_a_storey = |corner: &Vec3| (corner.y / 2.2 - (corner.y / 2.2).round()).abs() < 1e-4;
    assert!(
        baked.triangles().iter().all(|corners| corners
            .iter()
            .all(|corner| is_on_a_storey(corner) && (corner.y - corners[0].y).abs() < 1e-4))
    );
    assert_eq!(baked.mesh.island_count(), 4);
}

#[test]
fn stairs_that_cross_a_tile_s_border_do_not_join_the_floor_under_them() {
    let mut level = floor(20.0, 5.0);
    // The border is at x = 10.24, where the stairs are 3 m up.
    add_stairs(&mut level, 5.9, 20);
    let baked = bake(&level, "--tile-size 20");
    let way = baked.path([11.0, 0.0, 0.0], [13.0, 4.0, 0.0]).unwrap();
    assert!(baked.mesh.tile_count() > 1 && way.iter().any(|point| point.position[0] < 6.5), "{way:?}");
    assert_eq!(baked.path([9.5, 0.0, 0.0], [13.0, 0.0, 0.0]).unwrap().len(), 2);
}

#[test]
fn a_floor_of_abutting_pieces_is_one_sheet() {
    for gap in [0.0, 0.01] {
        let mut level = Level::default();
        for [x, z] in (0..64).map(|piece| [piece % 8, piece / 8].map(f64::from)) {
            level.add("piece", [x, -0.1, z], [x + 1.0 - gap, 0.0, z + 1.0 - gap]);
        }
        let baked = bake(&level.turned(0.4), "");
        let perimeter: f32 = baked.outline().iter().map(|[from, to]| from.distance(*to)).sum();
        assert!((perimeter - 4.0 * 7.2).abs() < 0.3 && baked.triangles().len() < 12, "{gap}: {perimeter}");
    }
}

#[test]
fn a_square_has_the_same_margin_on_all_four_sides() {
    let baked = bake_file("level.obj", terrain(10, 1.37, |_, _| 0.0).as_bytes(), "");
    let [low, high] = [Vec3::min, Vec3::max].map(|pick| baked.triangles().into_iter().flatten().reduce(pick).unwrap());
    for margin in [low.x, low.z, 13.7 - high.x, 13.7 - high.z] {
        assert!((margin - 0.4).abs() <= 0.0101, "{low} {high}");
    }
}

#[test]
fn a_finely_modelled_terrain_has_no_overlaps_cracks_or_tiny_edges() {
    let height = |x: f64, z: f64| (x * 0.5).sin() + (z * 0.7).cos() * 0.6 + (x * 9.0).sin() * (z * 7.0).sin() * 0.015;
    let baked = bake_file("level.obj", terrain(300, 0.1, height).as_bytes(), "--tile-size 20");
    let is_at_rim = |end: &Vec3| f64::from((end.xz() - 15.0).abs().max_element()) > 14.6 - OUTLINE_M;
    assert!(baked.outline().as_flattened().iter().all(is_at_rim));
    let triangles = baked.triangles();
    let area: f32 = triangles.iter().map(|&[a, b, c]| (b - a).cross(c - a).y / 2.0).sum();
    let edges = triangles.iter().flat_map(|&[a, b, c]| [a - b, b - c, c - a]);
    let shortest = edges.map(|edge| edge.xz().length()).fold(f32::MAX, f32::min);
    assert!((area - 29.2 * 29.2).abs() < 2.0 && shortest > 0.009, "{area} {shortest}");
    assert!(baked.report()["error"]["mean_height_m"].as_f64().unwrap() < 0.01);
}

#[test]
fn ground_of_three_square_kilometres_bakes_in_tiles() {
    let baked = bake(&floor(600.0, 1250.0), "");
    assert!(baked.mesh.tile_count() > 400 && baked.mesh.island_count() == 1);
    assert_eq!(baked.path([-590.0, 0.0, -1200.0], [590.0, 0.0, 1234.0]).unwrap().len(), 2);
}

#[test]
fn ground_that_is_too_small_for_the_agent_is_an_error_that_says_so() {
    refuse(&floor(0.35, 5.0), "", &["level.glb", "the agent fits nowhere", "0.8 m wide", "--radius"]);
    refuse(&floor(1.0, 1.0), "--agent dog:radius=0.2 --agent giant:radius=2", &["agent `giant` fits nowhere"]);
}

#[test]
fn tiles_make_no_path_longer() {
    let mut level = floor(45.0, 45.0);
    level.add("wall", [-0.2, 0.0, -20.0], [0.2, 3.0, 10.3]).turn = 0.5;
    let [whole, tiled] = ["--tile-size 140", "--tile-size 20"].map(|option| bake(&level, option));
    assert!(whole.mesh.tile_count() == 1 && tiled.mesh.tile_count() == 25);
    for [from, to] in [
        [[-40.0, 0.0, -3.0], [38.0, 0.0, 5.0]],
        [[-44.0, 0.0, 40.0], [44.0, 0.0, 12.0]],
        [[10.24, 0.0, -40.0], [10.24, 0.0, 40.0]],
    ] {
        let [best, found] = [&whole, &tiled].map(|baked| length(&baked.path(from, to).unwrap()));
        assert!((found - best).abs() < 0.02, "{best} {found}");
    }
}

#[test]
fn a_ramp_needs_no_climb_and_is_not_measured_as_in_the_way() {
    for (degrees, options) in [(20.0_f64, "--climb 0"), (44.0, "--climb 0.03"), (70.0, "--climb 0.1 --slope 80")] {
        let rise = 4.0 * degrees.to_radians().tan();
        let level = terrain(12, 1.0, |x, _| rise * (x / 4.0 - 1.0).clamp(0.0, 1.0));
        let baked = bake_file("level.obj", level.as_bytes(), options);
        assert_eq!(baked.path([1.0, 0.0, 6.0], [11.0, rise, 6.0]).unwrap().len(), 2, "{degrees}");
        assert_eq!(baked.report()["error"]["blocked_share"], 0.0, "{degrees}");
    }
}

#[test]
fn a_giant_walks_up_stairs_that_were_built_for_people() {
    let mut level = floor(20.0, 8.0);
    for step in (0..10).map(f64::from) {
        level.add("step", [0.28 * step, 0.0, -8.0], [20.0, 0.18 * (step + 1.0), 8.0]);
    }
    for radius in [2, 4] {
        let baked = bake(&level, &format!("--radius {radius} --height 8"));
        assert!(baked.path([-10.0, 0.0, 0.0], [10.0, 1.8, 0.0]).is_some(), "{radius}");
    }
}
