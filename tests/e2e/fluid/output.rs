//! What `bake-fluid` writes, as another reader plays it.

use std::collections::BTreeMap;

use bakehouse_geometry::Bounds;
use glam::{Vec2, Vec3};
use serde_json::Value;

use crate::support::Project;
use crate::support::water;
use crate::support::water::player::Player;
use crate::support::water::shapes::{mapped, pool, swell, swell_height, together};
use crate::support::water::{bake, figure, simulate};

fn player(project: &Project) -> Player {
    Player::open(&project.read("out.glb"))
}

fn extras(extras: &gltf::json::Extras) -> Value {
    serde_json::from_str(extras.as_ref().unwrap().get()).unwrap()
}

fn foam_texels(player: &Player) -> image::Rgb32FImage {
    let gltf::image::Source::View { view, .. } = player.file.images().next().unwrap().source() else {
        panic!("the texture is not in the file")
    };
    image::load_from_memory(&player.file.blob.as_ref().unwrap()[view.offset()..][..view.length()]).unwrap().to_rgb32f()
}

#[test]
fn fourteen_patches_keep_to_their_joints_and_their_seams_stay_shut_between_frames() {
    let project = simulate(6, swell);
    let report = bake(&project, "--eye 0,3,9 --look-at 0,0,0 --patches 14 --max-joints 64 --tolerance 0.02");
    let player = player(&project);
    assert_eq!((player.file.skins().len(), player.file.animations().len()), (14, 1));
    assert!(player.file.skins().all(|skin| skin.joints().count() <= 64));
    // A joint is named after its patch and its own number, which here is its vertex's in the whole grid.
    let mut copies: BTreeMap<String, Vec<(Vec3, Vec3)>> = BTreeMap::new();
    for (patch, skin) in player.patches(3.4 / 30.0).into_iter().zip(player.file.skins()) {
        for (at, joint) in skin.joints().skip(1).enumerate() {
            let vertex = joint.name().unwrap().split_once('j').unwrap().1.to_owned();
            copies.entry(vertex).or_default().push((patch.mesh.positions[at], patch.normals[at]));
        }
    }
    assert_eq!(copies.len() as f32, figure(&report["columns"]) * figure(&report["rows"]));
    assert!(copies.values().filter(|copies| copies.len() > 1).count() > 100);
    assert!(copies.values().all(|copies| copies.iter().all(|copy| *copy == copies[0])));
}

#[test]
fn the_played_surface_and_its_normals_follow_the_simulation_and_match_the_report() {
    let project = simulate(6, swell);
    let report = bake(&project, "");
    let player = player(&project);
    let (mut gaps, mut area) = (0.0, 0.0);
    for patch in player.patches(4.0 / 30.0) {
        for ((at, normal), tangent) in patch.mesh.positions.iter().zip(&patch.normals).zip(&patch.tangents) {
            let slope =
                |x: f32, z: f32| (swell_height(at.x - x, at.z - z, 4) - swell_height(at.x + x, at.z + z, 4)) / 0.02;
            assert!(normal.angle_between(Vec3::new(slope(0.01, 0.0), 1.0, slope(0.0, 0.01))) < 0.1);
            assert!(normal.dot(*tangent).abs() < 1e-3);
        }
        let (tracer, mut random) = (bakehouse_geometry::rays::Tracer::new(&swell(4)), fastrand::Rng::with_seed(1));
        for triangle in 0..patch.mesh.triangles.len() {
            let ([a, b, c], normal) = (patch.mesh.corners(triangle), patch.mesh.area_normal(triangle));
            let at = a.lerp(b.lerp(c, random.f32()), random.f32().sqrt());
            assert!(normal.y > 0.0, "a face points down");
            if let Some(hit) = tracer.nearest(&bakehouse_geometry::rays::Ray::new(at + Vec3::Y, Vec3::NEG_Y)) {
                (gaps, area) = (gaps + (hit.distance - 1.0).abs() * normal.y, area + normal.y);
            }
        }
    }
    let reported = figure(&report["frames"][3]["depth_error_m"]);
    assert!(reported < 0.003 && (gaps / area / reported - 1.0).abs() < 0.15, "{} is not {reported}", gaps / area);
    assert!(player.rotation_tracks().iter().all(|keys| keys.windows(2).all(|pair| pair[0].dot(pair[1]) > 0.0)));
}

#[test]
fn the_bounds_in_extras_hold_the_whole_clip() {
    let project = simulate(5, |frame| mapped(swell(frame), |at| at + Vec3::X * frame as f32));
    bake(&project, "--patches 2 --max-joints 60");
    let player = player(&project);
    let stated: [[f32; 3]; 2] =
        serde_json::from_value(extras(player.file.default_scene().unwrap().extras())["clip_bounds"].clone()).unwrap();
    let played = Bounds::around((0..14).flat_map(|half| player.surface(half as f32 / 60.0).positions));
    assert!(played.min.abs_diff_eq(stated[0].into(), 1e-4) && played.max.abs_diff_eq(stated[1].into(), 1e-4));
    assert!(played.size().x > 7.9);
}

#[test]
fn dropped_keys_move_no_vertex_further_than_the_tolerance() {
    let project =
        simulate(40, |frame| mapped(pool(-Vec2::ONE, Vec2::ONE, 0.0), |at| at + Vec3::Y * (frame as f32 * 0.1).sin()));
    let bake = |tolerance: f32| {
        (bake(&project, &format!("--patches 1 --max-joints 30 --tolerance {tolerance}")), player(&project))
    };
    let ((exact_report, exact), (loose_report, loose)) = (bake(0.0), bake(0.03));
    assert!(figure(&loose_report["keys"]) < figure(&exact_report["keys"]) / 2.0);
    for seconds in (2..=80).map(|half| half as f32 / 60.0) {
        let pairs = exact.surface(seconds).positions.into_iter().zip(loose.surface(seconds).positions);
        assert!(pairs.into_iter().all(|(exact, loose)| exact.distance(loose) <= 0.0301));
    }
}

#[test]
fn split_files_hold_a_skin_each_and_together_the_same_surface() {
    let project = simulate(3, swell);
    bake(&project, "--max-joints 50");
    project.line("bake-fluid sim -o parts/flood.glb --max-joints 50 --split-files").succeeds();
    let parts = [1, 2, 3].map(|number| Player::open(&project.read(&format!("parts/flood_{number}.glb"))));
    assert!(parts.iter().all(|part| part.file.skins().len() == 1) && !project.exists("parts/flood.glb"));
    assert_eq!(together(parts.iter().map(|part| part.surface(0.05))), player(&project).surface(0.05));
}

#[test]
fn the_foam_texture_has_each_vertexs_depth_and_foams_only_where_it_is_rough() {
    let surface = water::shapes::sheet(120, |x, z| {
        let ripple = if x > 0.5 { 0.06 * (x * 150.0).sin() * (z * 150.0).cos() } else { 0.0 };
        Vec3::new(x * 4.0 - 2.0, 0.75 + ripple, z * 4.0 - 2.0)
    });
    let project = simulate(2, |_| surface.clone());
    project.write("ground.ply", water::ply(&pool(Vec2::splat(-9.0), Vec2::splat(9.0), 0.0)));
    bake(&project, "--shot ground.ply --foam-texture --patches 1 --max-joints 200");
    let player = player(&project);
    let foam = &extras(player.file.materials().next().unwrap().extras())["foam"];
    let texels = foam_texels(&player);
    let primitive = player.file.meshes().next().unwrap().primitives().next().unwrap();
    let places = primitive.reader(|_| player.file.blob.as_deref()).read_tex_coords(1).unwrap().into_f32();
    assert_eq!(texels.height(), 2);
    let mut rough_foam = Vec::new();
    for (at, [u, _]) in player.surface(2.0 / 30.0).positions.into_iter().zip(places) {
        let [amount, depth, _] = texels.get_pixel((u * texels.width() as f32) as u32, 1).0;
        if at.x.abs() < 1.9 && at.z.abs() < 1.9 {
            assert!((depth * figure(&foam["depth_range_m"]) - at.y).abs() < 0.01, "{at} {depth}");
            assert!(at.x > -0.1 || amount == 0.0);
            rough_foam.extend((at.x > 0.1).then_some(amount));
        }
    }
    assert!(rough_foam.iter().sum::<f32>() > 0.4 * rough_foam.len() as f32);
}

#[test]
fn a_vertex_on_an_edge_of_a_sheets_triangles_has_its_depth() {
    let project = simulate(1, |_| water::shapes::sheet(64, |x, z| Vec3::new(x * 4.0 - 2.0, 0.75, z * 4.0 - 2.0)));
    project.write("ground.ply", water::ply(&pool(Vec2::splat(-9.0), Vec2::splat(9.0), 0.0)));
    // Positions are rounded to 1/16 m, which is the side of the sheet's cells.
    bake(&project, "--shot ground.ply --foam-texture --patches 1 --max-joints 100 --tolerance 0.0625");
    let player = player(&project);
    let range = figure(&extras(player.file.materials().next().unwrap().extras())["foam"]["depth_range_m"]);
    assert!(foam_texels(&player).pixels().all(|texel| (texel[1] * range - 0.75).abs() < 1e-3));
}

#[test]
fn compression_is_declared_and_shrinks_the_file() {
    let project = simulate(30, swell);
    let plain = figure(&bake(&project, "--max-joints 40")["outputs"][0]["bytes"]);
    assert_eq!(player(&project).file.extensions_used().count(), 0);
    assert!(figure(&bake(&project, "--max-joints 40 --compress")["outputs"][0]["bytes"]) < plain * 0.8);
    let file = gltf::Gltf::from_slice_without_validation(&project.read("out.glb")).unwrap();
    assert_eq!(file.extensions_required().collect::<Vec<_>>(), ["EXT_meshopt_compression"]);
}

#[test]
fn the_preview_shows_water_and_is_written_even_when_the_bake_fails() {
    let project = simulate(2, swell);
    let line = "bake-fluid sim -o out.glb --eye 0,3,9 --look-at 0,0,0 --max-joints 16 --max-error 0 --preview p.png";
    project.line(line).fails(1, &["sim: frame"]);
    let picture = image::load_from_memory(&project.read("p.png")).unwrap().to_rgb8();
    assert!(picture.pixels().filter(|pixel| pixel[2] > 150 && pixel[0] < 100).count() > 20_000);
    assert!(!project.exists("out.glb"));
}
