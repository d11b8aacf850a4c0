//! UVs, and the flow map.

use bakehouse_geometry::Mesh;
use bakehouse_geometry::rays::{Ray, Tracer};
use glam::{Vec2, Vec3};

use crate::support::water::player::Player;
use crate::support::water::shapes::{merge, sheet, slab};
use crate::support::water::{add_ground, bake, number, open_output, simulate};
use crate::support::{Project, repository_file};

/// The UV of the sheet's top at a place.
fn uv_at(player: &Player, frame: usize, x: f32, z: f32) -> Vec2 {
    let patches = player.patches(frame as f32 / 30.0);
    let uvs: Vec<Vec2> = patches.iter().flat_map(|patch| patch.uvs.clone()).collect();
    let mesh = merge(patches.into_iter().map(|patch| patch.mesh));
    let hit = Tracer::new(&mesh).nearest(&Ray::new(Vec3::new(x, 9.0, z), Vec3::NEG_Y)).unwrap();
    (0..3).map(|corner| uvs[mesh.triangles[hit.triangle as usize][corner] as usize] * hit.barycentrics[corner]).sum()
}

fn uv_size(player: &Player) -> Vec2 {
    Vec2::from([0, 1].map(|axis| number(&player.material_extras()["uv_size_m"][axis])))
}

/// How far the texture moves over some places during a clip, in metres.
fn max_swim(project: &Project, frames: usize, places: &[(f32, f32)]) -> f32 {
    let player = open_output(project);
    let swim = |frame: usize, (x, z): (f32, f32)| {
        ((uv_at(&player, frame, x, z) - uv_at(&player, 1, x, z)) * uv_size(&player)).length()
    };
    (2..=frames).flat_map(|frame| places.iter().map(move |&place| swim(frame, place))).fold(0.0, f32::max)
}

/// A pool of 3 m by 12 m down the sample's corridor, with a hump that runs over its far end.
fn hump(frame: usize) -> Mesh {
    sheet(60, |u, v| {
        let place = Vec2::new(u * 3.0 - 1.5, v * 12.0 - 13.0);
        let distance = place.distance(Vec2::new(frame as f32 * 0.15 - 1.0, frame as f32 * -0.1 - 2.0));
        Vec3::new(place.x, 0.4 + 0.4 * (1.0 - distance * distance).max(0.0).powi(2), place.y)
    })
}

#[test]
fn a_texture_holds_on_still_water_while_a_wave_and_the_camera_move() {
    let project = simulate(12, hump);
    project.write("shot.glb", std::fs::read(repository_file("assets-src/flood/shot.glb")).unwrap());
    for options in ["", "--splash 0"] {
        bake(&project, &format!("--shot shot.glb --fps 30 {options}"));
        let swim = max_swim(&project, 12, &[(0.0, -7.0), (1.0, -9.0), (-1.2, -12.0)]);
        assert!(swim < 0.005, "{options}: {swim}");
    }
}

#[test]
fn a_still_pool_stays_put_when_another_appears_and_that_one_is_not_late() {
    let pool = |x: f32| slab(Vec3::new(x - 1.0, 0.0, -1.0), Vec3::new(x + 1.0, 0.4, 1.0));
    let project = simulate(10, |frame| merge([pool(-2.0)].into_iter().chain((frame > 5).then(|| pool(2.0)))));
    add_ground(&project);
    for options in ["", "--splash 0"] {
        let report = bake(&project, &format!("--eye 0,4,7 --look-at 0,0,0 --shot ground.ply {options}"));
        let swim = max_swim(&project, 10, &[(-2.5, 0.5), (-1.5, -0.5)]);
        assert!(swim < 0.005 && number(&report["worst"]["wrong_pixels"]) < 0.05, "{options}: {swim} {report}");
    }
}

#[test]
fn a_texture_is_even_however_the_vertices_are_spaced() {
    let project = simulate(2, |_| hump(0));
    bake(&project, "--eye 0,1.5,-14 --look-at 0,0,-8");
    let player = open_output(&project);
    for z in [-12.0, -8.0, -5.0] {
        let metres = (uv_at(&player, 1, 0.5, z + 0.5) - uv_at(&player, 1, 0.0, z)).abs() * uv_size(&player);
        assert!(metres.abs_diff_eq(Vec2::splat(0.5), 0.03), "{metres}");
    }
    let uvs = || player.patches(0.0).into_iter().flat_map(|patch| patch.uvs);
    assert_eq!([uvs().fold(Vec2::MAX, Vec2::min), uvs().fold(Vec2::MIN, Vec2::max)], [Vec2::ZERO, Vec2::ONE]);
}

/// The flow map's velocity in UV and its speed, in the tile of a frame that counts from zero.
fn read_flow(player: &Player, tile: u32, uv: Vec2) -> (Vec2, f32) {
    let extras = &player.material_extras()["flow_map"];
    let image = player.texture(&extras["texture"]);
    let tiles = Vec2::from([0, 1].map(|axis| number(&extras["tiles"][axis])));
    let place = (Vec2::new((tile % tiles.x as u32) as f32, (tile / tiles.x as u32) as f32) + uv) / tiles;
    let [red, green, blue] =
        image[((place.x * image.width() as f32) as u32, (place.y * image.height() as f32) as u32)].0.map(f32::from);
    (
        (Vec2::new(red, green) - 128.0) / 127.0 * number(&extras["uv_range"]),
        blue / 255.0 * number(&extras["speed_range"]),
    )
}

#[test]
fn the_flow_behind_a_bore_carries_a_speck_as_the_water_would_whatever_the_vertices_do() {
    // The front runs at 3 m/s into water 0.2 m deep and leaves it 1 m deep, so the water behind it runs at 2.4 m/s. A
    // second front, which draws away behind the first, keeps the volume.
    let step = |z: f32| 0.5 + 0.5 * (z * 4.0).tanh();
    let project = simulate(8, |frame| {
        sheet(80, |u, v| {
            let z = v * 10.0 - 5.0;
            let travelled = z - frame as f32 * 0.1;
            Vec3::new(u * 2.0, 0.2 + 0.8 * (step(travelled + 3.0) - step(travelled - 1.0)), z)
        })
    });
    add_ground(&project);
    assert_eq!(bake(&project, "--shot ground.ply --flow-map")["flow"], "surface");
    let player = open_output(&project);
    let start = uv_at(&player, 4, 1.0, -0.5);
    let (velocity, speed) = read_flow(&player, 3, start);
    assert!((speed - 2.4).abs() < 0.25, "{speed}");
    let miss = (start + velocity / 30.0 - uv_at(&player, 5, 1.0, -0.5 + 2.4 / 30.0)) * uv_size(&player);
    assert!(miss.length() < 0.015, "{miss}");
    assert!(read_flow(&player, 3, uv_at(&player, 4, 1.0, 4.0)).1 < 0.1);
}

#[test]
fn a_river_whose_surface_stands_still_flows_by_the_caches_velocities() {
    let project = Project::new();
    let particles =
        || (0..24 * 12 * 3).map(|index| [index % 24, index / 288, index / 24 % 12].map(|step| step as f32 * 0.1));
    let points: String = particles().map(|[x, y, z]| format!("{x} {y} {z}\n")).collect();
    let count = particles().count();
    let velocities = "1.5 0 0\n".repeat(count);
    for frame in 1..=3 {
        let header = "# vtk DataFile Version 3.0\nwater\nASCII\nDATASET POLYDATA";
        let text =
            format!("{header}\nPOINTS {count} float\n{points}POINT_DATA {count}\nVECTORS velocity float\n{velocities}");
        project.write(&format!("sim/water_{frame}.vtk"), text);
    }
    assert_eq!(bake(&project, "--remesh 500 --flow-map")["flow"], "cache");
    let player = open_output(&project);
    let (velocity, speed) = read_flow(&player, 1, Vec2::splat(0.5));
    assert!(
        (velocity * uv_size(&player)).abs_diff_eq(Vec2::X * 1.5, 0.05) && (speed - 1.5).abs() < 0.05,
        "{velocity} {speed}"
    );
}
