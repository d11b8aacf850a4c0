//! `bake-fluid` on water that splits, sprays, moves away or is not there at all.

use bakehouse_geometry::Mesh;
use glam::{Quat, Vec2, Vec3};

use crate::support::water;
use crate::support::water::player::{Player, area_where};
use crate::support::water::shapes::{ball, mapped, pool, swell, together};
use crate::support::water::{bake, figure, simulate};

const CAMERA: &str = "--eye 0,3,9 --look-at 0,0,0";
const SMALL: &str = "--patches 2 --max-joints 200";

fn played(project: &crate::support::Project, frame: f32) -> Mesh {
    Player::open(&project.read("out.glb")).surface(frame / 30.0)
}

#[test]
fn a_blob_that_splits_and_rejoins_is_followed_with_nothing_between_its_halves() {
    let project = simulate(9, |frame| {
        let (apart, steps) = (2.0 - (frame as f32 - 5.0).abs() * 0.5, 20 + frame as u32);
        match frame {
            1 | 9 => ball(Vec3::ZERO, 1.0, steps),
            _ => together([-apart, apart].map(|x| ball(Vec3::X * x, 1.0, steps))),
        }
    });
    let report = bake(&project, &format!("{CAMERA} {SMALL} --max-error 0.06"));
    assert!(
        report["frames"].as_array().unwrap().iter().all(|frame| figure(&frame["silhouette_iou"]) > 0.9),
        "{report}"
    );
    for frame in [4.0, 4.5, 5.0, 5.5] {
        assert!(area_where(&played(&project, frame), |at| at.x.abs() < 0.45) < 1e-4, "frame {frame}");
    }
    project
        .line(&format!("bake-fluid sim -o out.glb {CAMERA} {SMALL} --max-error 0.0001"))
        .fails(1, &["frame ", "--max-error"]);
}

#[test]
fn the_order_of_vertices_and_triangles_does_not_matter() {
    let shuffled = simulate(4, |frame| {
        let (mesh, mut random) = (swell(frame), fastrand::Rng::with_seed(frame as u64));
        let mut places: Vec<u32> = (0..mesh.positions.len() as u32).collect();
        random.shuffle(&mut places);
        let mut shuffled = mesh.clone();
        places.iter().zip(mesh.positions).for_each(|(&place, position)| shuffled.positions[place as usize] = position);
        shuffled.triangles.iter_mut().for_each(|triangle| *triangle = triangle.map(|corner| places[corner as usize]));
        random.shuffle(&mut shuffled.triangles);
        shuffled
    });
    let errors = [simulate(4, swell), shuffled].map(|it| figure(&bake(&it, &format!("{CAMERA} {SMALL}"))["error_m"]));
    assert!((errors[0] / errors[1] - 1.0).abs() < 0.02, "{errors:?}");
}

#[test]
fn nothing_shows_before_water_is_born_or_after_it_dies() {
    let project = simulate(8, |frame| {
        if (4..=6).contains(&frame) { ball(Vec3::Y * frame as f32 * 0.1, 1.0, 16) } else { Mesh::default() }
    });
    let report = bake(&project, &format!("{CAMERA} {SMALL}"));
    assert_eq!(report["frames"][0]["frame"], 1);
    for (frame, shows) in
        [(0.0, false), (3.0, false), (3.5, false), (4.0, true), (6.0, true), (7.0, false), (20.0, false)]
    {
        let surface = played(&project, frame);
        assert!(surface.positions.iter().all(|position| position.is_finite()));
        let area = area_where(&surface, |_| true);
        assert!(if shows { area > 4.0 } else { area < 1e-6 }, "frame {frame} shows {area} square metres");
    }
}

#[test]
fn a_sheet_that_moves_rigidly_needs_twenty_joints_and_two_keys_each() {
    let project = simulate(40, |frame| {
        mapped(pool(-Vec2::ONE, Vec2::ONE, 0.0), |at| at + Vec3::new(0.05, 0.01, 0.0) * frame as f32)
    });
    let report = bake(&project, "--patches 1 --max-joints 20");
    let joints = report["joints"][0].as_u64().unwrap();
    assert!(joints <= 20 && figure(&report["worst_frame"]["error_m"]) < 1e-3, "{report}");
    assert!(report["keys"].as_u64().unwrap() <= 5 * joints, "{report}");
}

#[test]
fn spray_makes_no_spikes() {
    let drops =
        |frame: usize| (0..12).map(move |at| ball(Vec3::new(at as f32 * 0.3 - 1.6, 2.0, frame as f32 * 0.2), 0.08, 6));
    let project = simulate(3, |frame| together(drops(frame).chain([swell(frame)])));
    for view in [CAMERA, ""] {
        bake(&project, &format!("{view} {SMALL}"));
        assert!(played(&project, 2.0).bounds().max.y < 0.8);
    }
}

#[test]
fn a_large_blob_above_a_pool_is_kept_without_a_curtain_down_to_it() {
    let project = simulate(2, |frame| together([swell(frame), ball(Vec3::Y * 3.0, 0.9, 20)]));
    bake(&project, "--eye 0,5,11 --look-at 0,1,0");
    let surface = played(&project, 1.5);
    assert!(
        area_where(&surface, |at| at.y > 2.0) > 3.0 && area_where(&surface, |at| (0.9..2.0).contains(&at.y)) < 1e-4
    );
}

#[test]
fn no_sheet_joins_two_pools_whichever_way_they_lie() {
    for (axis, view) in [(Vec3::X, CAMERA), (Vec3::Z, CAMERA), (Vec3::Z, "")] {
        let pools = [-2.0, 2.0].map(|side| mapped(pool(-Vec2::ONE, Vec2::ONE, 0.0), |at| at + axis * side));
        let project = simulate(2, |_| together(pools.clone()));
        bake(&project, &format!("{view} {SMALL}"));
        let surface = played(&project, 1.5);
        assert!(
            (area_where(&surface, |_| true) - 8.0).abs() < 0.1
                && area_where(&surface, |at| at.dot(axis).abs() < 0.99) < 1e-4
        );
    }
}

#[test]
fn an_island_stays_dry_with_or_without_ground_to_hide_vertices_under() {
    let moat = water::shapes::sheet(40, |out, round| {
        Quat::from_rotation_y(round.fract() * std::f32::consts::TAU) * Vec3::new(1.5 + out * 1.5, 0.05, 0.0)
    });
    let project = simulate(2, |_| moat.clone());
    project.write("ground.ply", water::ply(&pool(Vec2::splat(-9.0), Vec2::splat(9.0), 0.0)));
    for shot in ["", "--shot ground.ply"] {
        let report = bake(&project, &format!("{CAMERA} {shot}"));
        assert!(figure(&report["silhouette_iou"]) > 0.93, "{shot}: {report}");
        assert!(area_where(&played(&project, 1.0), |at| at.y > 0.0 && at.with_y(0.0).length() < 1.0) < 0.01, "{shot}");
    }
}

#[test]
fn units_direction_and_distance_from_the_origin_do_not_change_the_error() {
    let error = |scale: f32, degrees: f32, shift: Vec3| {
        let place = |at: Vec3| Quat::from_rotation_y(degrees.to_radians()) * at * scale + shift;
        let [eye, target] =
            [Vec3::new(0.0, 3.0, 9.0), Vec3::ZERO].map(place).map(|at| format!("{},{},{}", at.x, at.y, at.z));
        let project = simulate(3, |frame| mapped(swell(frame), place));
        let report = bake(&project, &format!("--eye {eye} --look-at {target} {SMALL}"));
        assert!(played(&project, 2.0).bounds().centre().distance(place(Vec3::Y * 0.5)) < 0.6 * scale);
        figure(&report["error_m"]) / scale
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
    project.write("wall.ply", water::ply(&water::shapes::sheet(1, |x, y| Vec3::new(x * 40.0 - 20.0, y * 20.0, 0.0))));
    let hidden_share = |shot: &str| {
        bake(&project, &format!("{CAMERA} --tilt 30 --elongation 1 {shot}"));
        let positions = played(&project, 1.0).positions;
        positions.iter().filter(|at| at.z < 0.0).count() as f32 / positions.len() as f32
    };
    assert!(hidden_share("--shot wall.ply") < hidden_share("") * 0.65);
}
