//! No camera loses an object, in random levels that tempt a tome to hide what an engine would draw.

use std::collections::BTreeSet;
use std::f64::consts::{FRAC_PI_2, TAU};

use bakehouse_tome_query::{Camera, Lens, Scratch, Tome};
use fastrand::Rng;
use glam::DVec3;
use serde_json::json;

use crate::support::Project;
use crate::support::levels::{Level, Part, upright_camera};

fn within(random: &mut Rng, limit: f64) -> f64 {
    (random.f64() * 2.0 - 1.0) * limit
}

fn random_vector(random: &mut Rng, limits: [f64; 3]) -> DVec3 {
    limits.map(|limit| within(random, limit)).into()
}

/// Walls with gaps from 2 cm up, fences, flat and bent sheets, and rooms that face either way, on a single-sided floor.
fn random_level(seed: u64) -> Level {
    let random = &mut Rng::with_seed(seed);
    let mut level = Level::default();
    level.add("floor", [0.0, -14.0, -14.0], [0.0, 14.0, 14.0]).lean = FRAC_PI_2;
    let street = random.f64() * TAU;
    for kind in (0..36).map(|index| index % 6) {
        let first = level.parts.len();
        let [x, y, z] = [within(random, 11.0), random.choice([0.0, -0.1, 3.0]).unwrap(), within(random, 9.0)];
        let gap = 0.02 + random.f64().powi(4);
        match kind {
            0 | 1 => {
                let thickness = random.choice([0.01, 0.08, 0.4]).unwrap();
                level.add("wall", [x, y, z - 5.0], [x + thickness, y + 3.0, z]);
                level.add("wall", [x, y, z + gap], [x + thickness, y + 3.0, z + 4.0]);
            }
            2 => (0..6).map(|slat| z + f64::from(slat) * (0.4 + gap)).for_each(|z| {
                level.add("slat", [x, y, z], [x + 0.03, y + 3.0, z + 0.4]);
            }),
            3 => {
                level.add("sheet", [x, y, z - 4.0], [x, y + 4.0, z + 4.0]).material =
                    json!({"doubleSided": random.bool()})
            }
            // Strips that touch a circle about the origin, edge to edge.
            4 => (0..8).for_each(|strip| {
                level.add("bend", [x, y, -x.abs() * 0.05f64.tan()], [x, y + 4.0, x.abs() * 0.05f64.tan()]).turn =
                    f64::from(strip) * 0.1;
            }),
            _ => level.add("room", [x, y, z], [x + 4.0, y + 3.0, z + 3.0]).is_inside_out = random.bool(),
        }
        let any_turn = random.f64() * TAU;
        let turn = street + random.choice([0.0, FRAC_PI_2, 2.0 * FRAC_PI_2, any_turn]).unwrap();
        let lean = if kind != 4 && random.u8(..4) == 0 { within(random, 0.5) } else { 0.0 };
        for part in &mut level.parts[first..] {
            part.turn += turn;
            part.lean = lean;
        }
    }
    for _ in 0..120 {
        let min = random_vector(random, [12.0, 2.5, 12.0]) + DVec3::Y * 1.5;
        level.add("thing", min.into(), (min + 0.4).into());
    }
    level
}

/// A point on or near one of a part's edges.
fn near_an_edge(part: &Part, random: &mut Rng) -> DVec3 {
    let mut shares = DVec3::from([(); 3].map(|()| f64::from(random.bool())));
    shares[random.usize(..3)] = random.f64();
    part.rotation() * (part.min + (part.max - part.min) * shares) + random_vector(random, [0.03; 3])
}

/// It looks at an edge, from anywhere. A wide lens has pixels so large that they would cover for a missing portal, so
/// half are very long.
fn random_camera(level: &Level, random: &mut Rng) -> (Camera, [u32; 2]) {
    let part = &level.parts[random.usize(..level.parts.len() - 120)];
    let aim = near_an_edge(part, random);
    let forward = random_vector(random, [1.0, 0.5, 1.0]).normalize();
    let mut camera = upright_camera((aim - forward * random.f64().powi(3) * 40.0).into(), forward.into());
    camera.near = random.choice([0.0, 0.05, 0.8]).unwrap();
    let (lens, rays) = match random.u8(..8) {
        0 => (Lens::Perspective { fov_y: 90.0 }, [32, 18]),
        1 => (Lens::Orthographic { height: 6.0 }, [32, 18]),
        2 => (Lens::Orthographic { height: 0.01 }, [2, 2]),
        _ => (Lens::Perspective { fov_y: 0.05 }, [2, 2]),
    };
    camera.lens = lens;
    if random.u8(..4) == 0 {
        camera = camera.with_clip_plane(aim.into(), random_vector(random, [1.0; 3]).into());
    }
    (camera, rays)
}

fn ids(tome: &Tome, camera: &Camera, scratch: &mut Scratch) -> BTreeSet<u64> {
    tome.query(camera, &[], scratch).unwrap().objects().iter().map(|object| object.id).collect()
}

#[test]
fn no_camera_loses_an_object_among_walls_slats_and_sheets_and_some_that_are_hidden_are_culled() {
    for (seed, hole_m) in (1..).zip([0.5, 0.1, 0.5, 1.0, 0.25, 8.0]) {
        let level = random_level(seed);
        let tome = level.bake(&Project::new(), &format!("--smallest-hole {hole_m} --smallest-occluder 1"));
        let mut open_tome = tome.clone();
        (0..tome.tile_count()).for_each(|tile| open_tome.drop_tile(tile));
        let scratch = &mut Scratch::new(&tome, Scratch::DEFAULT_CELLS);

        let random = &mut Rng::with_seed(seed);
        let [mut seen_count, mut reported_count, mut in_frustum_count] = [0; 3];
        for _ in 0..1500 {
            let (camera, rays) = random_camera(&level, random);
            let seen: BTreeSet<u64> = level.cast_grid(&camera, rays).into_iter().map(|(id, _)| id).collect();
            let reported = ids(&tome, &camera, scratch);
            assert!(seen.is_subset(&reported), "level {seed} loses {:?} from {camera:?}", &seen - &reported);
            seen_count += seen.len();
            reported_count += reported.len();
            in_frustum_count += ids(&open_tome, &camera, scratch).len();
        }
        assert!(seen_count > 3000, "{seen_count}");
        let kept_share = (reported_count - seen_count) as f64 / (in_frustum_count - seen_count) as f64;
        assert!(hole_m > 0.25 || kept_share < 0.9, "level {seed} keeps {kept_share} of what is hidden");
    }
}

/// Towers on a floor 300 m wide, which has tiles of all three levels at a hole of 0.2.
fn wide_level() -> Level {
    let random = &mut Rng::with_seed(4);
    let mut level = Level::default();
    level.add("floor", [-150.0, -0.5, -150.0], [150.0, 0.0, 150.0]);
    for _ in 0..150 {
        let foot = random_vector(random, [140.0, 0.0, 140.0]);
        level.add("tower", foot.into(), (foot + DVec3::new(9.0, 2.0 + random.f64().powi(3) * 20.0, 9.0)).into());
        level.add("thing", (foot - DVec3::new(3.0, 0.0, 3.0)).into(), (foot + DVec3::new(-2.0, 1.0, -2.0)).into());
    }
    level.turned(0.3)
}

#[test]
fn far_tiles_lose_nothing_whichever_are_loaded_and_spare_cells() {
    let project = Project::new();
    let level = wide_level();
    let tome = level.bake(&project, "--smallest-hole 0.2");
    let level_of = |tile: usize| tome.tile_info(tile).unwrap().place.level;
    assert_eq!(level_of(tome.tile_count() - 1), 2);

    let random = &mut Rng::with_seed(4);
    let mut partial = tome.clone();
    (0..tome.tile_count()).filter(|_| random.u8(..5) == 0).for_each(|tile| partial.drop_tile(tile));
    let scratch = &mut Scratch::new(&tome, 20_000);
    for _ in 0..60 {
        let eye = random_vector(random, [220.0, 0.0, 220.0]).with_y(random.choice([1.7, 8.0, 40.0]).unwrap());
        let camera = upright_camera(eye.into(), (random_vector(random, [60.0, 5.0, 60.0]) - eye).into());
        let seen: BTreeSet<u64> = level.cast_grid(&camera, [64, 36]).into_iter().map(|(id, _)| id).collect();
        assert!(seen.is_subset(&ids(&tome, &camera, scratch)), "{camera:?}");
        assert!(seen.is_subset(&ids(&partial, &camera, scratch)), "with fewer tiles: {camera:?}");
    }

    let mut cell_count = |fov_y: f64| {
        let mut camera = upright_camera([0.0, 600.0, 0.0], [0.0, -1.0, 0.01]);
        camera.lens = Lens::Perspective { fov_y };
        tome.query(&camera, &[], scratch).unwrap().cell_count()
    };
    // The longer lens shows a tenth as much, and as sharply as a near camera would.
    assert!(cell_count(60.0) * 2 < cell_count(4.0));
}
