//! Shared joints, loops, vertex textures and emitters.

use std::collections::BTreeSet;

use bakehouse_geometry::Mesh;
use glam::{Mat4, Vec2, Vec3};

use crate::support::water::player::{Player, area_where};
use crate::support::water::shapes::{map_positions, merge, pool, sheet, swell, swell_height};
use crate::support::water::{bake, number, open_output, simulate};

const CAMERA: &str = "--eye 0,3,9 --look-at 0,0,0";

/// The greatest distance between corresponding vertices.
fn max_distance(one: &Mesh, other: &Mesh) -> f32 {
    one.positions.iter().zip(&other.positions).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max)
}

#[test]
fn shared_joints_keep_to_the_limit_follow_the_water_and_leave_no_crack() {
    let project = simulate(8, swell);
    let options = format!("{CAMERA} --patches 3 --max-joints 24 --vertices 900");
    let report = bake(&project, &options);
    let bytes = project.read("out.glb");
    let player = Player::open(&bytes);
    assert!(player.file.skins().all(|skin| skin.joints().count() <= 24) && number(&report["vertices"]) > 700.0);
    let [min, max]: [[f32; 3]; 2] = serde_json::from_value(report["clip_bounds"].clone()).unwrap();
    for frame in [1.0, 4.5, 8.0] {
        let points = player.surface(frame / 30.0).positions;
        // Vertices on a seam are in two patches, and must be the same to the bit.
        let distinct: BTreeSet<_> = points.iter().map(|point| point.to_array().map(f32::to_bits)).collect();
        assert_eq!(distinct.len() as f32, number(&report["vertices"]));
        assert!(points.iter().all(|point| point.cmpge(min.into()).all() && point.cmple(max.into()).all()));
    }
    let points = player.surface(4.0 / 30.0).positions;
    let errors = points.iter().map(|point| (point.y - swell_height(point.x, point.z, 4)).abs());
    let error = errors.sum::<f32>() / points.len() as f32;
    assert!(error < 0.015, "{error}");
    bake(&project, &format!("{options} -j 1"));
    assert!(project.read("out.glb") == bytes);
}

#[test]
fn the_reported_skinning_error_is_what_a_player_finds() {
    let project = simulate(6, swell);
    let play = |joints: &str| {
        let report = bake(&project, &format!("{CAMERA} --patches 1 --vertices 400 --keep-paths --max-joints {joints}"));
        let player = open_output(&project);
        (report, Vec::from_iter((1..=6).flat_map(|frame| player.surface(frame as f32 / 30.0).positions)))
    };
    let (_, exact) = play("401 --tolerance 0");
    let (report, shared) = play("20");
    let squared_sum: f32 = exact.iter().zip(&shared).map(|(a, b)| a.distance_squared(*b)).sum();
    let found = (squared_sum / exact.len() as f32).sqrt();
    assert!((found / number(&report["skinning_error_m"]) - 1.0).abs() < 0.02 && found < 0.05, "{found}");
}

#[test]
fn a_rigid_pool_needs_one_joint_and_says_so() {
    let project = simulate(5, |frame| {
        map_positions(pool(Vec2::ZERO, Vec2::splat(4.0), 0.0), |point| point + Vec3::Y * frame as f32 * 0.1)
    });
    let report = bake(&project, "--patches 1 --max-joints 21 --vertices 300");
    assert!(report["joints"][0] == 2 && number(&report["skinning_error_m"]) < 1e-3, "{report}");
    assert!(report["warnings"][0].as_str().unwrap().contains("only 2 joints"));
}

#[test]
fn with_shared_joints_nothing_shows_in_a_dry_frame_or_between_two_pools() {
    let pools = |frame: usize| merge([-4.0, 4.0].map(|x| map_positions(swell(frame), |point| point + Vec3::X * x)));
    let project = simulate(6, |frame| if frame < 3 { Mesh::default() } else { pools(frame) });
    bake(&project, "--patches 1 --max-joints 30 --vertices 600");
    let player = open_output(&project);
    assert_eq!(area_where(&player.surface(2.4 / 30.0), |_| true), 0.0);
    assert!(area_where(&player.surface(3.0 / 30.0), |_| true) > 55.0);
    assert_eq!(area_where(&player.surface(4.5 / 30.0), |point| point.x.abs() < 1.5), 0.0);
}

#[test]
fn a_loop_starts_at_zero_and_ends_where_and_as_it_began() {
    let project = simulate(30, swell);
    for joints in ["--max-joints 300", "--max-joints 30 --vertices 300"] {
        let report = bake(&project, &format!("{CAMERA} --patches 1 {joints} --loop 0.3"));
        assert_eq!(report["frames"].as_array().unwrap().len(), 21);
        assert_eq!(number(&report["frames"][0]["seconds"]), 0.0);
        let player = open_output(&project);
        let frames: Vec<Mesh> = (0..=20).map(|frame| player.surface(frame as f32 / 30.0)).collect();
        assert!(max_distance(&frames[0], &frames[20]) < 0.004, "{}", max_distance(&frames[0], &frames[20]));
        assert!(max_distance(&frames[19], &frames[20]) < 2.0 * max_distance(&frames[0], &frames[1]));
    }
    // A loop's clock starts at zero, so the shot's may be past what 32 bits can tell apart.
    bake(&project, "--patches 1 --max-joints 20 --loop 0.3 --time-offset 1e7");
    project.line("bake-fluid sim -o out.glb --loop 0.6").fails(2, &["--loop", "half"]);
}

#[test]
fn vertex_textures_hold_what_the_joints_would_play() {
    let project = simulate(3, swell);
    bake(&project, &format!("{CAMERA} --patches 1 --max-joints 5001 --splash 0"));
    let skinned = open_output(&project).surface(2.0 / 30.0).positions;

    bake(&project, &format!("{CAMERA} --vertex-animation --vertices 5000"));
    let player = open_output(&project);
    let extras = &player.material_extras()["vertex_animation"];
    let [high_bytes, low_bytes] = ["high_bytes", "low_bytes"].map(|name| player.texture(&extras[name]));
    let [corner, size] = ["corner", "size"].map(|name| Vec3::from([0, 1, 2].map(|axis| number(&extras[name][axis]))));
    let uvs = player.second_uvs();
    assert_eq!(uvs.len(), skinned.len());
    assert_eq!(extras["rows_a_key"], 2);
    assert_eq!(player.file.skins().count(), 0);

    for ([u, v], expected) in uvs.into_iter().zip(skinned) {
        // The second frame's key is two rows below the first's.
        let x = (u * high_bytes.width() as f32) as u32;
        let y = (v * high_bytes.height() as f32) as u32 + 2;
        let [high, low] = [&high_bytes, &low_bytes].map(|image| Vec3::from(image.get_pixel(x, y).0.map(f32::from)));
        assert!((corner + size * (high * 256.0 + low) / 65_535.0).distance(expected) < 2e-4);
    }
}

/// The Z of the bore's front.
fn bore_front(frame: usize) -> f32 {
    frame as f32 * 0.1 - 2.0
}

/// A step in the water, 4 m wide, that runs toward +Z.
fn bore(frame: usize) -> Mesh {
    sheet(60, |u, v| {
        let z = v * 8.0 - 4.0;
        Vec3::new(u * 4.0, 0.6 - 0.4 * ((z - bore_front(frame)) * 3.0).tanh(), z)
    })
}

/// Bakes 20 frames with five emitters, and returns their matrices by frame.
fn play_emitters(surface: impl Fn(usize) -> Mesh) -> Vec<Vec<Mat4>> {
    let project = simulate(20, surface);
    bake(&project, "--patches 1 --emitters 5");
    let player = open_output(&project);
    let is_emitter = |node: &gltf::Node| node.extras().as_ref().is_some_and(|extras| extras.get().contains("emitter"));
    let play_frame = |frame: usize| {
        let matrices = player.world_matrices(frame as f32 / 30.0);
        player.file.nodes().filter(is_emitter).map(|node| matrices[node.index()].as_mat4()).collect()
    };
    (1..=20).map(play_frame).collect()
}

#[test]
fn emitters_follow_a_bore_without_jumps() {
    let frames = play_emitters(bore);
    assert_eq!(frames[0].len(), 5);
    for (index, pair) in frames.windows(2).enumerate().skip(2) {
        for (now, next) in pair[0].iter().zip(&pair[1]) {
            assert!((now.w_axis.z - bore_front(index + 1)).abs() < 0.4, "{now}");
            assert!(now.w_axis.distance(next.w_axis) < 0.2, "{now}");
            assert!(now.y_axis.length() > 0.3 && now.y_axis.z > 0.0 && now.y_axis.y > 0.0, "{now}");
        }
        let xs = || pair[0].iter().map(|emitter| emitter.w_axis.x);
        assert!(xs().fold(0.0, f32::max) - xs().fold(4.0, f32::min) > 2.0);
    }
}

#[test]
fn still_water_gives_no_spray() {
    let frames = play_emitters(|_| bore(10));
    assert_eq!(frames[0].len(), 5);
    assert!(frames.iter().flatten().all(|emitter| emitter.y_axis.length() < 0.01));
}
