//! `bake-fluid` on water that splits, sprays, moves away or is not there at all.

use std::f32::consts::TAU;

use bakehouse_geometry::Mesh;
use bakehouse_geometry::rays::{Ray, Tracer};
use glam::{Quat, Vec2, Vec3};

use crate::support::Project;
use crate::support::water::player::area_where;
use crate::support::water::shapes::{ball, map_positions, merge, pool, sheet, slab, swell};
use crate::support::water::{add_ground, bake, encode_ply, number, open_output, simulate};

const CAMERA: &str = "--eye 0,3,9 --look-at 0,0,0";
const SMALL: &str = "--patches 2 --max-joints 200";

fn play_frame(project: &Project, frame: f32) -> Mesh {
    open_output(project).surface(frame / 30.0)
}

#[test]
fn a_blob_that_splits_and_rejoins_is_followed_with_nothing_between_its_halves() {
    let project = simulate(9, |frame| {
        let apart = 2.0 - (frame as f32 - 5.0).abs() * 0.5;
        let steps = 20 + frame as u32;
        match frame {
            1 | 9 => ball(Vec3::ZERO, 1.0, steps),
            _ => merge([-apart, apart].map(|x| ball(Vec3::X * x, 1.0, steps))),
        }
    });
    let report = bake(&project, &format!("{CAMERA} {SMALL} --max-error 0.06"));
    for frame in report["frames"].as_array().unwrap() {
        assert!(number(&frame["silhouette_iou"]) > 0.9, "{frame}");
    }
    for frame in [4.0, 4.5, 5.0, 5.5] {
        assert!(area_where(&play_frame(&project, frame), |point| point.x.abs() < 0.45) < 1e-4, "frame {frame}");
    }
    project
        .line(&format!("bake-fluid sim -o out.glb {CAMERA} {SMALL} --max-error 0.0001"))
        .fails(1, &["frame ", "--max-error"]);
}

/// The same surface, with its vertices and triangles in a random order.
fn shuffle(mesh: &Mesh, seed: u64) -> Mesh {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut remap: Vec<u32> = (0..mesh.positions.len() as u32).collect();
    random.shuffle(&mut remap);

    let mut shuffled = mesh.clone();
    for (&new_index, &position) in remap.iter().zip(&mesh.positions) {
        shuffled.positions[new_index as usize] = position;
    }
    for corner in shuffled.triangles.as_flattened_mut() {
        *corner = remap[*corner as usize];
    }
    random.shuffle(&mut shuffled.triangles);
    shuffled
}

#[test]
fn the_order_of_vertices_and_triangles_does_not_matter() {
    let projects = [simulate(4, swell), simulate(4, |frame| shuffle(&swell(frame), frame as u64))];
    let errors = projects.map(|project| number(&bake(&project, &format!("{CAMERA} {SMALL}"))["error_m"]));
    assert!((errors[0] / errors[1] - 1.0).abs() < 0.02, "{errors:?}");
}

#[test]
fn nothing_shows_before_the_water_appears_or_after_it_is_gone() {
    let project = simulate(8, |frame| {
        if (4..=6).contains(&frame) { ball(Vec3::Y * frame as f32 * 0.1, 1.0, 16) } else { Mesh::default() }
    });
    let report = bake(&project, &format!("{CAMERA} {SMALL}"));
    assert_eq!(report["frames"][0]["frame"], 1);
    for (frame, shows) in
        [(0.0, false), (3.0, false), (3.5, false), (4.0, true), (6.0, true), (7.0, false), (20.0, false)]
    {
        let surface = play_frame(&project, frame);
        assert!(surface.positions.iter().all(|position| position.is_finite()));
        let area = area_where(&surface, |_| true);
        assert!(if shows { area > 4.0 } else { area < 1e-6 }, "frame {frame} shows {area} square metres");
    }
}

#[test]
fn a_sheet_that_moves_rigidly_needs_twenty_joints_and_if_it_only_rises_two_keys_each() {
    for (step, max_keys_a_joint) in [(Vec3::new(0.05, 0.01, 0.0), 45), (Vec3::Y * 0.01, 4)] {
        let project =
            simulate(40, |frame| map_positions(pool(-Vec2::ONE, Vec2::ONE, 0.0), |point| point + step * frame as f32));
        let report = bake(&project, "--patches 1 --max-joints 20");
        let joints = report["joints"][0].as_u64().unwrap();
        assert!(joints <= 20 && number(&report["worst_frame"]["error_m"]) < 1e-3, "{report}");
        assert!(report["keys"].as_u64().unwrap() <= max_keys_a_joint * joints, "{report}");
    }
}

#[test]
fn spray_makes_no_spikes() {
    let drops = |frame: usize| {
        (0..12).map(move |index| ball(Vec3::new(index as f32 * 0.3 - 1.6, 2.0, frame as f32 * 0.2), 0.08, 6))
    };
    let project = simulate(3, |frame| merge(drops(frame).chain([swell(frame)])));
    for options in [CAMERA, "", "--splash 0", &format!("{CAMERA} --splash 0")] {
        bake(&project, &format!("{options} {SMALL}"));
        assert!(open_output(&project).sheet(2.0 / 30.0).bounds().max.y < 0.8, "{options}");
    }
}

#[test]
fn a_large_blob_above_a_pool_is_kept_without_a_curtain_down_to_it() {
    let project = simulate(2, |frame| merge([swell(frame), ball(Vec3::Y * 3.0, 0.9, 20)]));
    for options in ["", "--splash 0"] {
        bake(&project, &format!("--eye 0,5,11 --look-at 0,1,0 {options}"));
        let surface = play_frame(&project, 1.5);
        assert!(area_where(&surface, |point| point.y > 2.0) > 3.0, "{options}");
        assert!(area_where(&surface, |point| (0.9..2.0).contains(&point.y)) < 1e-4, "{options}");
    }
}

#[test]
fn no_sheet_joins_two_pools_whichever_way_they_lie() {
    for (axis, view) in [(Vec3::X, CAMERA), (Vec3::Z, CAMERA), (Vec3::Z, "")] {
        let pools =
            [-2.0, 2.0].map(|side| map_positions(pool(-Vec2::ONE, Vec2::ONE, 0.0), |point| point + axis * side));
        let project = simulate(2, |_| merge(pools.clone()));
        bake(&project, &format!("{view} {SMALL}"));
        let surface = play_frame(&project, 1.5);
        assert!((area_where(&surface, |_| true) - 8.0).abs() < 0.1);
        assert!(area_where(&surface, |point| point.dot(axis).abs() < 0.99) < 1e-4);
    }
}

#[test]
fn an_island_stays_dry_with_or_without_ground_to_hide_vertices_under() {
    let moat =
        sheet(40, |out, round| Quat::from_rotation_y(round.fract() * TAU) * Vec3::new(1.5 + out * 1.5, 0.05, 0.0));
    let project = simulate(2, |_| moat.clone());
    add_ground(&project);
    for shot in ["", "--shot ground.ply"] {
        let report = bake(&project, &format!("{CAMERA} {shot}"));
        assert!(number(&report["silhouette_iou"]) > 0.93, "{shot}: {report}");
        let is_over_island = |point: Vec3| point.y > 0.0 && point.with_y(0.0).length() < 1.0;
        assert!(area_where(&play_frame(&project, 1.0), is_over_island) < 0.01, "{shot}");
    }
}

#[test]
fn units_direction_and_distance_from_the_origin_do_not_change_the_error() {
    let error = |scale: f32, degrees: f32, shift: Vec3| {
        let transform = |point: Vec3| Quat::from_rotation_y(degrees.to_radians()) * point * scale + shift;
        let to_option = |point: Vec3| format!("{},{},{}", point.x, point.y, point.z);
        let eye = to_option(transform(Vec3::new(0.0, 3.0, 9.0)));
        let target = to_option(transform(Vec3::ZERO));
        let project = simulate(3, |frame| map_positions(swell(frame), transform));
        let report = bake(&project, &format!("--eye {eye} --look-at {target} {SMALL}"));
        assert!(play_frame(&project, 2.0).bounds().centre().distance(transform(Vec3::Y * 0.5)) < 0.6 * scale);
        number(&report["error_m"]) / scale
    };
    let plain = error(1.0, 0.0, Vec3::ZERO);
    let others = [
        error(100.0, 0.0, Vec3::ZERO),
        error(0.01, 0.0, Vec3::ZERO),
        error(1.0, 125.0, Vec3::ZERO),
        error(1.0, 0.0, Vec3::new(1e4, 0.0, -1e4)),
    ];
    assert!(plain < 0.02 && others.iter().all(|other| (other / plain - 1.0).abs() < 0.25), "{plain} {others:?}");
}

#[test]
fn water_behind_a_wall_gets_few_vertices() {
    let project = simulate(2, swell);
    project.write("wall.ply", encode_ply(&sheet(1, |x, y| Vec3::new(x * 40.0 - 20.0, y * 20.0, 0.0))));
    let hidden_fraction = |shot: &str| {
        bake(&project, &format!("{CAMERA} --tilt 30 --elongation 1 {shot}"));
        let positions = play_frame(&project, 1.0).positions;
        positions.iter().filter(|point| point.z < 0.0).count() as f32 / positions.len() as f32
    };
    assert!(hidden_fraction("--shot wall.ply") < hidden_fraction("") * 0.65);
}

#[test]
fn pools_that_lie_askew_have_nothing_above_the_ground_between_them() {
    let corners = [Vec3::new(-3.0, 0.0, -3.0), Vec3::new(-2.0, 0.0, 1.0), Vec3::new(1.5, 0.0, -2.0)];
    let project =
        simulate(4, |frame| merge(corners.map(|min| slab(min, min + Vec3::new(1.5 + frame as f32 * 0.1, 0.4, 1.5)))));
    add_ground(&project);
    for options in ["", "--splash 0", "--heading 90", "--heading 30"] {
        let report = bake(&project, &format!("--eye 0,6,9 --look-at 0,0,0 --shot ground.ply {options}"));
        assert!(number(&report["worst"]["wrong_pixels"]) < 0.05, "{options}: {}", report["worst"]);
        let is_in_pool = |point: Vec3| {
            corners.iter().any(|&min| point.distance(point.clamp(min, min + Vec3::new(1.8, 0.4, 1.5))) < 0.1)
        };
        assert!(
            area_where(&play_frame(&project, 2.5), |point| point.y > 0.0 && !is_in_pool(point)) < 0.01,
            "{options}"
        );
    }
}

#[test]
fn water_that_stops_short_of_a_wall_reaches_it_and_an_open_side_stays() {
    let wall = Mesh::cuboid(Vec3::new(2.02, 0.0, -9.0), Vec3::new(2.5, 2.0, 9.0));
    for water in
        [slab(Vec3::new(-2.0, 0.0, -2.0), Vec3::new(2.0, 0.5, 2.0)), pool(Vec2::splat(-2.0), Vec2::splat(2.0), 0.5)]
    {
        let project = simulate(2, |_| water.clone());
        project.write("wall.ply", encode_ply(&wall));
        bake(&project, &format!("{CAMERA} --shot wall.ply"));
        let surface = play_frame(&project, 1.0);
        let tracer = Tracer::new(&surface);
        assert!((-15..=15).all(|z| tracer.is_blocked(&Ray::new(Vec3::new(2.019, 1.0, z as f32 * 0.1), Vec3::NEG_Y))));
        assert!(surface.bounds().max.x < 2.06 && surface.bounds().min.x > -2.01, "{:?}", surface.bounds());
    }
}

#[test]
fn a_waterfall_with_no_pool_is_a_sheet() {
    let project =
        simulate(3, |frame| sheet(30, |x, y| Vec3::new(x * 2.0 - 1.0, y * 3.0, 0.05 * (y * 8.0 + frame as f32).sin())));
    let report = bake(&project, "--eye 2,3,7 --look-at 0,1,0 --up y");
    assert!(number(&report["wrong_pixels"]) < 0.02 && number(&report["mesh_triangles"]) < 100.0, "{report}");
}

#[test]
fn a_gap_that_comes_and_goes_with_no_ground_to_hide_in_is_a_warning() {
    let moat = |radius: f32| {
        sheet(40, |out, round| {
            Quat::from_rotation_y(round.fract() * TAU) * Vec3::new(radius + out * (3.0 - radius), 0.05, 0.0)
        })
    };
    let project = simulate(4, |frame| moat((frame - 1) as f32 * 0.5));
    add_ground(&project);
    assert!(bake(&project, CAMERA)["warnings"][0].as_str().unwrap().contains("put the ground in --shot"));
    assert_eq!(bake(&project, &format!("{CAMERA} --shot ground.ply"))["warnings"], serde_json::json!([]));
}

#[test]
fn a_wake_that_is_two_cells_wide_is_not_webbed_over() {
    let arms = [-2.0, 0.2].map(|x| slab(Vec3::new(x, 0.0, 0.0), Vec3::new(x + 1.95, 0.3, 2.0)));
    let project = simulate(2, |_| {
        merge(arms.clone().into_iter().chain([slab(Vec3::new(-2.0, 0.0, -2.0), Vec3::new(2.15, 0.3, 0.3))]))
    });
    add_ground(&project);
    for options in ["--heading 0", "--heading 0 --tilt 0 --splash 0"] {
        bake(&project, &format!("{CAMERA} --shot ground.ply --elongation 1 {options}"));
        let tracer = Tracer::new(&play_frame(&project, 1.0));
        let is_webbed = |z: i32| {
            tracer.is_blocked(&Ray { far: 1.0, ..Ray::new(Vec3::new(0.075, 1.0, z as f32 * 0.05), Vec3::NEG_Y) })
        };
        assert!(!(12..38).any(is_webbed), "{options}");
    }
}
