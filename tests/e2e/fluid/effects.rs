//! Shared joints, loops, vertex textures and emitters.

use std::collections::BTreeSet;

use bakehouse_geometry::Mesh;
use glam::{Vec2, Vec3};
use serde_json::Value;

use crate::support::water::player::{Player, area_where};
use crate::support::water::shapes::{mapped, pool, sheet, swell, swell_height, together};
use crate::support::water::{bake, figure, simulate};

const CAMERA: &str = "--eye 0,3,9 --look-at 0,0,0";

fn farthest(one: &Mesh, other: &Mesh) -> f32 {
    one.positions.iter().zip(&other.positions).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max)
}

#[test]
fn shared_joints_keep_to_the_limit_follow_the_water_and_leave_no_crack() {
    let project = simulate(8, swell);
    let options = format!("{CAMERA} --patches 3 --max-joints 24 --vertices 900");
    let report = bake(&project, &options);
    let bytes = project.read("out.glb");
    let player = Player::open(&bytes);
    assert!(player.file.skins().all(|skin| skin.joints().count() <= 24) && figure(&report["vertices"]) > 700.0);
    let [low, high]: [[f32; 3]; 2] = serde_json::from_value(report["clip_bounds"].clone()).unwrap();
    for frame in [1.0, 4.5, 8.0] {
        let points = player.surface(frame / 30.0).positions;
        // Vertices on a seam are in two patches, and must be the same to the bit.
        let distinct: BTreeSet<_> = points.iter().map(|it| it.to_array().map(f32::to_bits)).collect();
        assert_eq!(distinct.len() as f32, figure(&report["vertices"]));
        assert!(points.iter().all(|it| it.cmpge(low.into()).all() && it.cmple(high.into()).all()));
    }
    let points = player.surface(4.0 / 30.0).positions;
    let error = points.iter().map(|it| (it.y - swell_height(it.x, it.z, 4)).abs()).sum::<f32>() / points.len() as f32;
    assert!(error < 0.015, "{error}");
    bake(&project, &format!("{options} -j 1"));
    assert!(project.read("out.glb") == bytes);
}

#[test]
fn the_reported_skinning_error_is_what_a_player_finds() {
    let project = simulate(6, swell);
    let play = |joints: &str| {
        let report = bake(&project, &format!("{CAMERA} --patches 1 --vertices 400 --keep-paths --max-joints {joints}"));
        let player = Player::open(&project.read("out.glb"));
        (report, Vec::from_iter((1..=6).flat_map(|frame| player.surface(frame as f32 / 30.0).positions)))
    };
    let ((_, exact), (report, shared)) = (play("401 --tolerance 0"), play("20"));
    let found =
        (exact.iter().zip(&shared).map(|(a, b)| a.distance_squared(*b)).sum::<f32>() / exact.len() as f32).sqrt();
    assert!((found / figure(&report["skinning_error_m"]) - 1.0).abs() < 0.02 && found < 0.05, "{found}");
}

#[test]
fn a_rigid_pool_needs_one_joint_and_says_so() {
    let project =
        simulate(5, |frame| mapped(pool(Vec2::ZERO, Vec2::splat(4.0), 0.0), |at| at + Vec3::Y * frame as f32 * 0.1));
    let report = bake(&project, "--patches 1 --max-joints 21 --vertices 300");
    assert!(report["joints"][0] == 2 && figure(&report["skinning_error_m"]) < 1e-3, "{report}");
    assert!(report["warnings"][0].as_str().unwrap().contains("only 2 joints"));
}

#[test]
fn with_shared_joints_nothing_shows_in_a_dry_frame_or_between_two_pools() {
    let pools = |frame: usize| together([-4.0, 4.0].map(|x| mapped(swell(frame), |at| at + Vec3::X * x)));
    let project = simulate(6, |frame| if frame < 3 { Mesh::default() } else { pools(frame) });
    bake(&project, "--patches 1 --max-joints 30 --vertices 600");
    let player = Player::open(&project.read("out.glb"));
    assert_eq!(area_where(&player.surface(2.4 / 30.0), |_| true), 0.0);
    assert!(area_where(&player.surface(3.0 / 30.0), |_| true) > 55.0);
    assert_eq!(area_where(&player.surface(4.5 / 30.0), |at| at.x.abs() < 1.5), 0.0);
}

#[test]
fn a_loop_starts_at_zero_and_ends_where_and_as_it_began() {
    let project = simulate(30, swell);
    for joints in ["--max-joints 300", "--max-joints 30 --vertices 300"] {
        let report = bake(&project, &format!("{CAMERA} --patches 1 {joints} --loop 0.3"));
        assert_eq!((report["frames"].as_array().unwrap().len(), figure(&report["frames"][0]["seconds"])), (21, 0.0));
        let player = Player::open(&project.read("out.glb"));
        let frames: Vec<Mesh> = (0..=20).map(|frame| player.surface(frame as f32 / 30.0)).collect();
        assert!(farthest(&frames[0], &frames[20]) < 0.004, "{}", farthest(&frames[0], &frames[20]));
        assert!(farthest(&frames[19], &frames[20]) < 2.0 * farthest(&frames[0], &frames[1]));
    }
    // A loop's clock starts at zero, so the shot's may be past what 32 bits can tell apart.
    bake(&project, "--patches 1 --max-joints 20 --loop 0.3 --time-offset 1e7");
    project.line("bake-fluid sim -o out.glb --loop 0.6").fails(2, &["--loop", "half"]);
}

#[test]
fn vertex_textures_hold_what_the_joints_would_play() {
    let project = simulate(3, swell);
    bake(&project, &format!("{CAMERA} --patches 1 --max-joints 5001"));
    let meant = Player::open(&project.read("out.glb")).surface(2.0 / 30.0).positions;
    bake(&project, &format!("{CAMERA} --vertex-animation --vertices 5000"));
    let file = gltf::Gltf::from_slice(&project.read("out.glb")).unwrap();
    let extras: Value =
        serde_json::from_str(file.materials().next().unwrap().extras().as_ref().unwrap().get()).unwrap();
    let baked = &extras["vertex_animation"];
    let [high, low] = ["high_bytes", "low_bytes"].map(|name| {
        let texture = file.textures().nth(figure(&baked[name]) as usize).unwrap();
        let gltf::image::Source::View { view, .. } = texture.source().source() else {
            panic!("{name} is not in the file")
        };
        image::load_from_memory(&file.blob.as_ref().unwrap()[view.offset()..][..view.length()]).unwrap().to_rgb8()
    });
    let [corner, size] = ["corner", "size"].map(|name| Vec3::from([0, 1, 2].map(|axis| figure(&baked[name][axis]))));
    let primitive = file.meshes().next().unwrap().primitives().next().unwrap();
    let uvs: Vec<[f32; 2]> =
        primitive.reader(|_| file.blob.as_deref()).read_tex_coords(1).unwrap().into_f32().collect();
    assert_eq!((uvs.len(), figure(&baked["rows_a_key"]), file.skins().count()), (meant.len(), 2.0, 0));
    for ([u, v], meant) in uvs.into_iter().zip(meant) {
        let (x, y) = ((u * high.width() as f32) as u32, (v * high.height() as f32) as u32 + 2);
        let [high, low] = [&high, &low].map(|image| Vec3::from(image.get_pixel(x, y).0.map(f32::from)));
        assert!((corner + size * (high * 256.0 + low) / 65_535.0).distance(meant) < 2e-4);
    }
}

#[test]
fn emitters_ride_a_bore_without_jumps_and_still_water_gives_no_spray() {
    let front = |frame: f32| frame * 0.1 - 2.0;
    let bore = |frame: f32| {
        sheet(60, move |x, z| {
            Vec3::new(x * 4.0, 0.6 - 0.4 * ((z * 8.0 - 4.0 - front(frame)) * 3.0).tanh(), z * 8.0 - 4.0)
        })
    };
    let emitters = |project: &crate::support::Project| {
        bake(project, "--patches 1 --emitters 5");
        let player = Player::open(&project.read("out.glb"));
        let nodes: Vec<usize> = player
            .file
            .nodes()
            .filter(|it| it.extras().as_ref().is_some_and(|it| it.get().contains("emitter")))
            .map(|it| it.index())
            .collect();
        Vec::from_iter(
            (1..=20)
                .map(|frame| player.worlds(frame as f32 / 30.0))
                .map(|worlds| Vec::from_iter(nodes.iter().map(|&it| worlds[it].as_mat4()))),
        )
    };
    let frames = emitters(&simulate(20, |frame| bore(frame as f32)));
    assert_eq!(frames[0].len(), 5);
    for (at, pair) in frames.windows(2).enumerate().skip(2) {
        for (now, next) in pair[0].iter().zip(&pair[1]) {
            assert!(
                (now.w_axis.z - front(at as f32 + 1.0)).abs() < 0.4 && now.w_axis.distance(next.w_axis) < 0.2,
                "{now}"
            );
            assert!(now.y_axis.length() > 0.3 && now.y_axis.z > 0.0 && now.y_axis.y > 0.0, "{now}");
        }
        let across = || pair[0].iter().map(|it| it.w_axis.x);
        assert!(across().fold(0.0, f32::max) - across().fold(4.0, f32::min) > 2.0);
    }
    assert!(emitters(&simulate(20, |_| bore(10.0))).iter().flatten().all(|it| it.y_axis.length() < 0.01));
}
