//! Walls, swing volumes, and the clearance of everything in random levels.

use glam::{DVec3, Vec3Swizzles};
use serde_json::Value;

use super::{Baked, bake, block, points};
use crate::support::levels::{Level, floor};
use crate::support::spaces::{unturned, vector};

/// Of the walls of a list that face +X.
fn area_m2(baked: &Baked, list: &str) -> f64 {
    let facing =
        baked.list(list).iter().filter(|wall| unturned(&wall["normal"]).x > 0.99).map(|wall| points(&wall["corners"]));
    facing.map(|corners| corners[0].distance(corners[1]) * corners[1].distance(corners[2])).sum::<f64>().round()
}

#[test]
fn a_wall_of_modules_is_one_rectangle_and_mouldings_stop_only_a_runner() {
    let mut level = floor(60.0, 60.0);
    for [y, z] in (0..12).map(|index| [3.0 * f64::from(index / 4), 2.0 * f64::from(index % 4)]) {
        level.add("module", [0.0, y, z], [0.5, y + 3.0, z + 2.0]);
    }
    let baked = bake(&level, "");
    assert_eq!(
        (baked.list("climbable_walls").len(), area_m2(&baked, "climbable_walls"), area_m2(&baked, "runnable_walls")),
        (2, 72.0, 72.0)
    );
    assert!(bake(&level, "--min-run 9").list("runnable_walls").is_empty());

    level.add("moulding", [0.5, 3.1, 0.0], [0.7, 3.4, 8.0]);
    let baked = bake(&level, "");
    assert_eq!([area_m2(&baked, "climbable_walls"), area_m2(&baked, "runnable_walls")], [72.0, 24.0]);
}

#[test]
fn a_wall_has_no_markup_behind_what_stands_before_it() {
    let mut level = block(6.0);
    level.add("pipe", [4.4, 0.0, 0.1], [4.45, 6.0, 0.15]);
    assert_eq!(area_m2(&bake(&level, ""), "climbable_walls"), 45.0);
    level.add("neighbour", [4.0, 0.0, -5.0], [9.0, 7.0, 5.0]).extras = serde_json::json!({"markup": false});
    assert_eq!(area_m2(&bake(&level, ""), "climbable_walls"), 0.0);
}

#[test]
fn swing_volumes_hang_between_high_walls_and_over_what_stands_in_the_street() {
    let mut level = floor(60.0, 60.0);
    level.add("tower", [-20.0, 0.0, -15.0], [-7.0, 30.0, 15.0]);
    assert!(bake(&level, "").list("swing_volumes").is_empty());
    level.add("house", [7.0, 0.0, -15.0], [20.0, 16.0, 15.0]);
    level.add("lamp", [0.0, 0.0, 5.0], [0.1, 6.0, 5.1]);
    let baked = bake(&level, "");
    assert_eq!(baked.list("swing_volumes").len(), 2);
    for volume in baked.list("swing_volumes") {
        let [centre, size] = [unturned(&volume["centre"]), vector(&volume["size_m"])];
        let bottom = if centre.z > 0.0 { 6.3 } else { 2.5 };
        assert!(centre.x.abs() < 0.01 && (centre.y - size.y / 2.0 - bottom).abs() < 0.01 && size.z < 14.0, "{volume}");
        assert!(
            points(&volume["anchors"]).iter().all(|at| (at.x.abs() - 7.0).abs() < 0.01 && (15.0..16.0).contains(&at.y)),
            "{volume}"
        );
    }
    assert!(bake(&level, "--min-swing 17").list("swing_volumes").is_empty());
}

fn random_town(seed: u64) -> Level {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut level = floor(60.0, 60.0);
    for index in 0..60 {
        let mut between = |low: f64, high: f64| low + (high - low) * random.f64();
        let scale = [12.0, 4.0, 1.3][index % 3];
        let min = DVec3::new(between(-25.0, 25.0), between(-4.0, 3.0).max(0.0), between(-25.0, 25.0));
        let size = DVec3::new(between(0.05, 1.0), between(0.3, 1.2), between(0.3, 1.0)) * scale;
        level.add("box", min.into(), (min + size).into()).turn = between(0.0, 3.0).floor() * 0.6;
    }
    level
}

#[test]
fn in_random_towns_every_place_that_a_body_needs_is_air() {
    for level in (0..6).map(random_town) {
        let is_solid = |point: DVec3| {
            level.parts.iter().any(|part| {
                let local = part.rotation().inverse() * point;
                local.cmpgt(part.min).all() && local.cmplt(part.max).all()
            })
        };
        let baked = bake(&level, "");
        let assert_air = |entry: &Value, places: &[DVec3]| {
            assert!(!places.iter().any(|&place| is_solid(place)), "{entry}: {places:?}")
        };
        let shares = || [0.13, 0.5, 0.87].into_iter();
        for (list, offsets) in [
            ("ledges", &[[0.4, -1.9], [0.2, -0.5], [0.6, 0.5], [-0.3, 0.2], [-0.3, 1.7]][..]),
            ("vaults", &[[0.4, 0.0], [-0.1, 0.9]]),
        ] {
            for entry in baked.list(list) {
                for [from, to] in points(&entry["points"]).array_windows().filter(|[from, to]| from.distance(*to) > 0.3)
                {
                    let out = (to - from).cross(DVec3::Y).normalize();
                    for at in shares().map(|share| from.lerp(*to, share)) {
                        assert_air(
                            entry,
                            &offsets.iter().map(|[aside, up]| at + out * *aside + DVec3::Y * *up).collect::<Vec<_>>(),
                        );
                        assert!(is_solid(at - out * 0.015 - DVec3::Y * 0.02), "{entry}");
                    }
                }
            }
        }
        for wall in baked.list("climbable_walls").iter().chain(baked.list("runnable_walls")) {
            let [a, b, _, d] = points(&wall["corners"])[..] else { panic!("{wall}") };
            let places = shares()
                .flat_map(|x| shares().map(move |y| a + (b - a) * x + (d - a) * y + unturned(&wall["normal"]) * 0.45));
            assert_air(wall, &places.collect::<Vec<_>>());
        }
        baked.list("perches").iter().for_each(|perch| assert_air(perch, &[unturned(&perch["at"]) + DVec3::Y]));
        for volume in baked.list("swing_volumes") {
            let turn = glam::DQuat::from_rotation_y(
                volume["turn_degrees"].as_f64().unwrap().to_radians() - crate::support::spaces::TURN,
            );
            let half = vector(&volume["size_m"]) * 0.49;
            let corners = [half, -half, half.with_xz(-half.xz()), half.with_x(-half.x)];
            assert_air(volume, &corners.map(|corner| unturned(&volume["centre"]) + turn * corner));
        }
        assert!(
            ["ledges", "perches", "climbable_walls", "runnable_walls"].iter().all(|list| !baked.list(list).is_empty())
        );
    }
}
