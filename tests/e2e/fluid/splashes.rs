//! The splash layer and `--remesh`: a mesh for each frame.

use bakehouse_geometry::rays::{Ray, Tracer};
use bakehouse_geometry::{Bounds, Mesh};
use glam::{Vec2, Vec3};

use crate::support::Project;
use crate::support::water::player::{Player, area_where};
use crate::support::water::shapes::{ball, jet, map_positions, merge, sheet, slab, swell};
use crate::support::water::{add_ground, bake, encode_ply, number, open_output, simulate};

const SHOT: &str = "--eye 1,3,7 --look-at 0,1,0 --shot ground.ply";
const POOL_TOP: f32 = 0.4;

fn tank() -> Mesh {
    slab(Vec3::new(-2.0, 0.0, -1.5), Vec3::new(2.0, POOL_TOP, 1.5))
}

/// A jet that moves across a tank, and a drop that flies further than its own radius in each frame.
fn fountain(frame: usize) -> Mesh {
    merge([tank(), jet(Vec3::new(frame as f32 * 0.03, 0.2, 0.0), 1.6, 0.1), ball(drop_centre(frame as f32), 0.1, 12)])
}

fn drop_centre(frame: f32) -> Vec3 {
    Vec3::new(-1.5 + frame * 0.12, 2.4, 0.5)
}

fn simulate_on_ground(count: usize, surface: impl Fn(usize) -> Mesh) -> Project {
    let project = simulate(count, surface);
    add_ground(&project);
    project
}

/// The one frame's mesh that shows.
#[track_caller]
fn only_mesh(player: &Player, frame: f32) -> Mesh {
    let [(mesh, _)] = player.frame_meshes(frame / 30.0).try_into().unwrap();
    mesh
}

#[test]
fn calm_water_gets_no_splash_layer() {
    let rocking =
        |frame: usize| map_positions(tank(), |point| point.with_y(point.y * (1.0 + point.x * frame as f32 * 0.02)));
    for project in [simulate_on_ground(4, rocking), simulate_on_ground(4, swell)] {
        for options in [SHOT, "", "--patches 1 --max-joints 256"] {
            assert_eq!(bake(&project, options)["mesh_triangles"], 0, "{options}");
            assert!(open_output(&project).file.nodes().all(|node| node.mesh().is_none() || node.skin().is_some()));
        }
    }
}

#[test]
fn a_jet_and_a_drop_are_meshes_and_the_sheet_stays_flat_under_them() {
    let project = simulate_on_ground(6, fountain);
    let report = bake(&project, &format!("{SHOT} --splash 500"));
    assert!(number(&report["worst"]["wrong_pixels"]) < 0.02 && report["worst_aside"]["hole_pixels"] == 0, "{report}");
    let player = open_output(&project);
    for frame in [0.0, 1.0, 2.5, 2.98, 3.0, 6.0, 9.0] {
        let mesh = only_mesh(&player, frame);
        assert!(mesh.triangles.len() <= 500 && mesh.bounds().max.y > 2.4);
        assert!(player.sheet(frame / 30.0).bounds().max.y < POOL_TOP + 0.03, "frame {frame}");
    }
}

#[test]
fn a_mesh_is_unmorphed_on_its_frame_and_glides_to_the_next_with_its_foot_under_the_sheet() {
    let project = simulate_on_ground(6, fountain);
    bake(&project, SHOT);
    let player = open_output(&project);
    for frame in [2.0, 2.25, 2.5, 2.95, 3.0] {
        let mesh = only_mesh(&player, frame);
        let drop = Bounds::around(mesh.positions.iter().copied().filter(|point| point.y > 2.1));
        let tolerance = if frame.fract() == 0.0 { 0.005 } else { 0.02 };
        assert!(drop.centre().distance(drop_centre(frame)) < tolerance, "frame {frame}: {drop:?}");
        assert!(drop.size().abs_diff_eq(Vec3::splat(0.2), 0.04), "frame {frame}: {drop:?}");

        // No ray that skims the pool passes under the jet.
        let tracer = Tracer::new(&mesh);
        for height in [0.002, 0.01, 0.05] {
            assert!(
                tracer.is_blocked(&Ray::new(Vec3::new(frame * 0.03, POOL_TOP + height, 3.0), Vec3::NEG_Z)),
                "frame {frame}"
            );
        }
    }
}

#[test]
fn a_drop_keeps_its_texture_as_one_mesh_follows_another() {
    let project = simulate_on_ground(6, fountain);
    bake(&project, SHOT);
    let player = open_output(&project);
    let [before, after] = [3.98, 4.0].map(|frame| {
        let [(mesh, uvs)] = player.frame_meshes(frame / 30.0).try_into().unwrap();
        let hit = Tracer::new(&mesh).nearest(&Ray::new(drop_centre(4.0) + Vec3::Y, Vec3::NEG_Y)).unwrap();
        (0..3)
            .map(|corner| uvs[mesh.triangles[hit.triangle as usize][corner] as usize] * hit.barycentrics[corner])
            .sum::<Vec2>()
    });
    // A projected texture would jump by the drop's whole step, which is 0.025 of the tank.
    assert!(before.distance(after) < 0.005, "{before} {after}");
}

#[test]
fn without_a_splash_layer_a_jet_has_skins_of_its_own_and_no_curtain() {
    let leaning = |frame: usize| {
        map_positions(jet(Vec3::Y * 0.3, 1.4 + frame as f32 * 0.05, 0.1), |point| point - Vec3::X * (point.y - 0.3))
    };
    let project = simulate_on_ground(5, |frame| merge([tank(), leaning(frame)]));
    let report = bake(&project, &format!("{SHOT} --splash 0"));
    assert!(number(&report["wrong_pixels"]) < 0.02 && report["mesh_triangles"] == 0, "{report}");
    let sheet = open_output(&project).sheet(2.5 / 30.0);
    assert!(area_where(&sheet, |point| point.y > 1.0) > 0.3);
    assert!(area_where(&sheet, |point| point.y > 0.6 && point.x + point.y - 0.3 < -0.2) < 1e-4);
}

#[test]
fn remeshed_water_has_no_skins_and_keeps_to_its_triangles() {
    let project = simulate_on_ground(5, |frame| if frame == 1 { Mesh::default() } else { fountain(frame) });
    let report = bake(&project, &format!("{SHOT} --remesh 700"));
    assert!(
        number(&report["worst_aside"]["wrong_pixels"]) < 0.02 && report["joints"] == serde_json::json!([]),
        "{report}"
    );
    let player = open_output(&project);
    assert!(player.file.skins().len() == 0 && player.frame_meshes(1.5 / 30.0).is_empty());
    let mesh = only_mesh(&player, 3.0);
    assert!((600..=700).contains(&mesh.triangles.len()));
    // The underside would flicker against the floor.
    assert!(area_where(&mesh, |point| point.y < 1e-3 && point.x.abs() < 1.5 && point.z.abs() < 1.0) == 0.0);
}

#[test]
fn a_budget_counts_the_heaviest_frame() {
    let project = simulate_on_ground(6, fountain);
    for options in ["--splash 300", "--remesh 300", "--remesh 300 --compress", "--remesh 300 --vertex-animation"] {
        let report = bake(&project, &format!("{SHOT} {options}"));
        let facts: serde_json::Value =
            serde_json::from_str(&project.line("bake-check inspect out.glb").succeeds().stdout).unwrap();
        assert!(number(&report["mesh_triangles"]) > 250.0);
        assert_eq!(
            number(&facts["triangles"]),
            number(&report["triangles"]) + number(&report["mesh_triangles"]),
            "{options}"
        );
    }
}

#[test]
fn remeshed_textures_hold_what_the_meshes_would_play() {
    let project = simulate_on_ground(4, fountain);
    bake(&project, "--remesh 1500");
    let expected = only_mesh(&open_output(&project), 2.5);

    bake(&project, "--remesh 1500 --vertex-animation");
    let player = open_output(&project);
    let extras = &player.material_extras()["remesh_animation"];
    let [lookup, high, low, offsets] =
        ["lookup", "high_bytes", "low_bytes", "offsets"].map(|name| player.texture(&extras[name]));
    let [corner, size] = ["corner", "size"].map(|name| Vec3::from([0, 1, 2].map(|axis| number(&extras[name][axis]))));
    let play = |[u, v]: [f32; 2]| {
        let row = (v * lookup.height() as f32) as u32 + number(&extras["rows_a_key"]) as u32;
        let [a, b, c] = lookup[((u * lookup.width() as f32) as u32, row)].0;
        let vertex = u32::from_be_bytes([0, a, b, c]) + number(&extras["first_vertices"][1]) as u32;
        let [high, low, offset] = [&high, &low, &offsets]
            .map(|image| Vec3::from(image[(vertex % image.width(), vertex / image.width())].0.map(f32::from)));
        corner
            + size * (high * 256.0 + low) / 65_535.0
            + (offset - 128.0) / 127.0 * number(&extras["offset_range"]) * 0.5
    };
    let played: Vec<Vec3> = player.second_uvs().into_iter().map(play).collect();
    let (used, spare) = played.split_at(3 * expected.triangles.len());
    for (played, &corner) in used.iter().zip(expected.triangles.as_flattened()) {
        assert!(played.distance(expected.positions[corner as usize]) < 2e-3);
    }
    assert!(spare.windows(2).all(|pair| pair[0] == pair[1]));
}

#[test]
fn a_loop_of_meshes_ends_on_the_mesh_that_it_began_with_and_never_leaps() {
    let project =
        simulate_on_ground(16, |frame| merge([tank(), jet(Vec3::new(frame as f32 * 0.02, 0.2, 0.0), 1.6, 0.1)]));
    for options in ["--splash 400", "--remesh 800"] {
        bake(&project, &format!("{SHOT} --loop 0.2 {options}"));
        let player = open_output(&project);
        let place = |frame: usize| {
            let mesh = only_mesh(&player, frame as f32);
            Bounds::around(mesh.positions.into_iter().filter(|point| point.y > 1.0)).centre().x
        };
        assert!((place(0) - place(9)).abs() < 1e-3, "{options}");
        assert!((0..9).all(|frame| (place(frame + 1) - place(frame)).abs() < 0.06), "{options}");
    }
}

#[test]
fn meshes_are_the_same_on_any_number_of_threads() {
    let project = simulate_on_ground(5, fountain);
    for options in ["--flow-map", "--remesh 900", "--splash 0"] {
        bake(&project, &format!("{SHOT} {options} -j 1"));
        let first = project.read("out.glb");
        bake(&project, &format!("{SHOT} {options} -j 4"));
        assert!(project.read("out.glb") == first, "{options}");
    }
}

#[test]
fn the_underside_of_an_overhang_is_added_where_the_camera_sees_it() {
    let mushroom = map_positions(slab(Vec3::new(-2.0, 0.0, -2.0), Vec3::new(2.0, 0.4, 2.0)), |point| {
        point + Vec3::Y * (point.z * 0.8).max(0.0)
    });
    let report = bake(&simulate(2, |_| mushroom.clone()), "--eye 0,1,8 --look-at 0,1,0");
    assert!(report["worst"]["hole_pixels"] == 0 && number(&report["wrong_pixels"]) < 0.03, "{report}");
}

#[test]
fn more_drops_than_a_mesh_can_hold_are_a_warning() {
    let drops = || {
        (0..400).map(|index| {
            ball(Vec3::new((index % 20) as f32 * 0.2 - 2.0, 1.0 + (index / 20) as f32 * 0.15, 0.0), 0.05, 4)
        })
    };
    let project = simulate_on_ground(1, |_| merge(drops().chain([tank()])));
    let warnings = bake(&project, &format!("{SHOT} --splash 100"))["warnings"].to_string();
    assert!(warnings.contains("raise --splash"), "{warnings}");
}

#[test]
fn a_drop_that_leaks_far_away_changes_nothing_else() {
    for options in ["", "--splash 0", "--remesh 900"] {
        let [plain, leaky] = [None, Some(Vec3::new(300.0, -1.0, 200.0))].map(|stray| {
            let project = simulate_on_ground(3, |frame| {
                merge([fountain(frame)].into_iter().chain(stray.map(|place| ball(place, 0.5, 6))))
            });
            let report = bake(&project, &format!("{SHOT} --flow-map {options}"));
            (number(&report["wrong_pixels_aside"]), open_output(&project).material_extras()["uv_size_m"].clone())
        });
        assert!((plain.0 - leaky.0).abs() < 0.003 && plain.1 == leaky.1, "{options}: {plain:?} {leaky:?}");
    }
}

#[test]
fn water_is_kept_over_a_floor_that_is_wound_downward_and_behind_a_single_wall() {
    let project = simulate(1, |_| sheet(40, |x, z| Vec3::new(x * 4.0 - 2.0, 0.05, z * 4.0 - 2.0)));
    let floor = sheet(1, |z, x| Vec3::new(x * 18.0 - 9.0, 0.0, z * 18.0 - 9.0));
    let wall = sheet(1, |y, x| Vec3::new(x * 18.0 - 9.0, y * 9.0, 1.0));
    project.write("ground.ply", encode_ply(&merge([floor, wall])));
    bake(&project, &format!("{SHOT} --remesh 500"));
    assert!((area_where(&only_mesh(&open_output(&project), 1.0), |_| true) - 16.0).abs() < 0.05);
}

#[test]
fn remeshed_water_that_drains_away_lasts_to_its_last_frame_and_cannot_loop() {
    let project = simulate_on_ground(10, |frame| if frame < 7 { tank() } else { Mesh::default() });
    bake(&project, "--remesh 100");
    let player = open_output(&project);
    let ends = player
        .file
        .animations()
        .flat_map(|clip| clip.samplers())
        .map(|sampler| number(&sampler.input().max().unwrap()[0]));
    assert_eq!(ends.fold(0.0, f32::max), 10.0 / 30.0);
    project.line("bake-fluid sim -o out.glb --remesh 100 --loop 0.1").fails(2, &["only one end"]);
}
