//! What `bake-fluid` writes, as another reader plays it.

use std::collections::BTreeMap;

use bakehouse_geometry::rays::{Ray, Tracer};
use bakehouse_geometry::{Bounds, Mesh};
use glam::{Vec2, Vec3};

use crate::support::water::player::{Player, parse_extras};
use crate::support::water::shapes::{map_positions, merge, pool, sheet, swell, swell_height};
use crate::support::water::{add_ground, bake, number, open_output, simulate};

fn foam_texels(player: &Player) -> image::Rgb32FImage {
    image::load_from_memory(player.image_bytes(&player.file.images().next().unwrap())).unwrap().to_rgb32f()
}

fn foam_depth_range(player: &Player) -> f32 {
    number(&player.material_extras()["foam"]["depth_range_m"])
}

/// The swell's normal over a point, by central differences. It is not of unit length.
fn swell_normal(point: Vec3, frame: usize) -> Vec3 {
    const STEP: f32 = 0.01;
    let height = |x: f32, z: f32| swell_height(point.x + x, point.z + z, frame);
    Vec3::new(height(-STEP, 0.0) - height(STEP, 0.0), 2.0 * STEP, height(0.0, -STEP) - height(0.0, STEP))
}

/// The vertical distance between two surfaces, at a random point of each triangle, averaged by area from above.
fn mean_height_error(played: &Mesh, simulated: &Mesh) -> f32 {
    let tracer = Tracer::new(simulated);
    let mut random = fastrand::Rng::with_seed(1);
    let mut error_sum = 0.0;
    let mut area_sum = 0.0;
    for triangle in 0..played.triangles.len() {
        let [a, b, c] = played.corners(triangle);
        let point = a.lerp(b.lerp(c, random.f32()), random.f32().sqrt());
        let area = played.area_normal(triangle).y;
        assert!(area > 0.0, "a face points down");
        if let Some(hit) = tracer.nearest(&Ray::new(point + Vec3::Y, Vec3::NEG_Y)) {
            error_sum += (hit.distance - 1.0).abs() * area;
            area_sum += area;
        }
    }
    error_sum / area_sum
}

#[test]
fn fourteen_patches_keep_to_their_joints_and_their_seams_stay_shut_between_frames() {
    let project = simulate(6, swell);
    let report = bake(&project, "--eye 0,3,9 --look-at 0,0,0 --patches 14 --max-joints 64 --tolerance 0.02");
    let player = open_output(&project);
    assert_eq!((player.file.skins().len(), player.file.animations().len()), (14, 1));
    assert!(player.file.skins().all(|skin| skin.joints().count() <= 64));
    // A joint is named after its patch and its own number, which here is its vertex's in the whole grid.
    let mut copies: BTreeMap<String, Vec<(Vec3, Vec3)>> = BTreeMap::new();
    for (patch, skin) in player.patches(3.4 / 30.0).into_iter().zip(player.file.skins()) {
        for (index, joint) in skin.joints().skip(1).enumerate() {
            let vertex = joint.name().unwrap().split_once('j').unwrap().1.to_owned();
            copies.entry(vertex).or_default().push((patch.mesh.positions[index], patch.normals[index]));
        }
    }
    assert_eq!(copies.len() as f32, number(&report["columns"]) * number(&report["rows"]));
    assert!(copies.values().filter(|copies| copies.len() > 1).count() > 100);
    assert!(copies.values().all(|copies| copies.iter().all(|copy| *copy == copies[0])));
}

#[test]
fn the_played_surface_and_its_normals_follow_the_simulation_and_match_the_report() {
    let project = simulate(6, swell);
    let report = bake(&project, "");
    let player = open_output(&project);
    for patch in player.patches(4.0 / 30.0) {
        for ((&position, normal), tangent) in patch.mesh.positions.iter().zip(&patch.normals).zip(&patch.tangents) {
            assert!(normal.angle_between(swell_normal(position, 4)) < 0.1);
            assert!(normal.dot(*tangent).abs() < 1e-3);
        }
    }

    let measured = mean_height_error(&player.surface(4.0 / 30.0), &swell(4));
    let reported = number(&report["frames"][3]["depth_error_m"]);
    assert!(reported < 0.003, "{reported}");
    assert!((measured / reported - 1.0).abs() < 0.15, "{measured} is not {reported}");
    assert!(player.rotation_tracks().iter().all(|keys| keys.windows(2).all(|pair| pair[0].dot(pair[1]) > 0.0)));
}

#[test]
fn the_bounds_in_extras_hold_the_whole_clip() {
    let project = simulate(5, |frame| map_positions(swell(frame), |point| point + Vec3::X * frame as f32));
    bake(&project, "--patches 2 --max-joints 60");
    let player = open_output(&project);
    let extras = parse_extras(player.file.default_scene().unwrap().extras());
    let stated: [[f32; 3]; 2] = serde_json::from_value(extras["clip_bounds"].clone()).unwrap();
    let played = Bounds::around((0..14).flat_map(|half| player.surface(half as f32 / 60.0).positions));
    assert!(played.min.abs_diff_eq(stated[0].into(), 1e-4) && played.max.abs_diff_eq(stated[1].into(), 1e-4));
    assert!(played.size().x > 7.9);
}

#[test]
fn dropped_keys_move_no_vertex_further_than_the_tolerance() {
    let project = simulate(40, |frame| {
        map_positions(pool(-Vec2::ONE, Vec2::ONE, 0.0), |point| point + Vec3::Y * (frame as f32 * 0.1).sin())
    });
    let exact_report = bake(&project, "--patches 1 --max-joints 30 --tolerance 0");
    let exact = open_output(&project);
    let loose_report = bake(&project, "--patches 1 --max-joints 30 --tolerance 0.03");
    let loose = open_output(&project);
    assert!(number(&loose_report["keys"]) < number(&exact_report["keys"]) / 2.0);
    for seconds in (2..=80).map(|half| half as f32 / 60.0) {
        let mut pairs = exact.surface(seconds).positions.into_iter().zip(loose.surface(seconds).positions);
        assert!(pairs.all(|(exact, loose)| exact.distance(loose) <= 0.0301));
    }
}

#[test]
fn split_files_hold_a_skin_each_and_together_the_same_surface() {
    let project = simulate(3, swell);
    bake(&project, "--max-joints 50");
    project.line("bake-fluid sim -o parts/flood.glb --max-joints 50 --split-files").succeeds();
    let parts = [1, 2, 3].map(|patch| Player::open(&project.read(&format!("parts/flood_{patch}.glb"))));
    assert!(parts.iter().all(|part| part.file.skins().len() == 1) && !project.exists("parts/flood.glb"));
    assert_eq!(merge(parts.iter().map(|part| part.surface(0.05))), open_output(&project).surface(0.05));
}

#[test]
fn the_foam_texture_has_each_vertexs_depth_and_foams_only_where_it_is_rough() {
    let surface = sheet(120, |x, z| {
        let ripple = if x > 0.5 { 0.06 * (x * 150.0).sin() * (z * 150.0).cos() } else { 0.0 };
        Vec3::new(x * 4.0 - 2.0, 0.75 + ripple, z * 4.0 - 2.0)
    });
    let project = simulate(2, |_| surface.clone());
    add_ground(&project);
    bake(&project, "--shot ground.ply --foam-texture --patches 1 --max-joints 200");
    let player = open_output(&project);
    let depth_range = foam_depth_range(&player);
    let texels = foam_texels(&player);
    assert_eq!(texels.height(), 2);
    let mut rough_foam = Vec::new();
    for (point, [u, _]) in player.surface(2.0 / 30.0).positions.into_iter().zip(player.second_uvs()) {
        let [amount, depth, _] = texels.get_pixel((u * texels.width() as f32) as u32, 1).0;
        if point.x.abs() < 1.9 && point.z.abs() < 1.9 {
            assert!((depth * depth_range - point.y).abs() < 0.01, "{point} {depth}");
            assert!(point.x > -0.1 || amount == 0.0);
            rough_foam.extend((point.x > 0.1).then_some(amount));
        }
    }
    assert!(rough_foam.iter().sum::<f32>() > 0.4 * rough_foam.len() as f32);
}

#[test]
fn a_vertex_on_an_edge_of_a_sheets_triangles_has_its_depth() {
    let project = simulate(1, |_| sheet(64, |x, z| Vec3::new(x * 4.0 - 2.0, 0.75, z * 4.0 - 2.0)));
    add_ground(&project);
    // Positions are rounded to 1/16 m, which is the side of the sheet's cells.
    bake(&project, "--shot ground.ply --foam-texture --patches 1 --max-joints 100 --tolerance 0.0625");
    let player = open_output(&project);
    let range = foam_depth_range(&player);
    assert!(foam_texels(&player).pixels().all(|texel| (texel[1] * range - 0.75).abs() < 1e-3));
}

#[test]
fn compression_is_declared_and_shrinks_the_file() {
    let project = simulate(30, swell);
    let plain = number(&bake(&project, "--max-joints 40")["outputs"][0]["bytes"]);
    assert_eq!(open_output(&project).file.extensions_used().count(), 0);
    assert!(number(&bake(&project, "--max-joints 40 --compress")["outputs"][0]["bytes"]) < plain * 0.8);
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
