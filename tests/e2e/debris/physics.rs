//! How `bake-debris` floats, carries and stops props.

use bakehouse_geometry::Mesh;
use glam::{Vec2, Vec3};
use serde_json::Value;

use super::fixtures::{PlayedProp, bake, block, floor, prop, write_scene};
use crate::support::water::shapes::{map_positions, merge, pool, sheet};
use crate::support::water::simulate;

/// A body of water 4 m long and 1 m deep whose front is at `front`.
fn surge(front: f32) -> Mesh {
    block([front - 4.0, 0.0, -1.5], [front, 1.0, 1.5])
}

#[test]
fn a_light_box_floats_at_the_depth_of_its_density_and_a_heavy_one_sinks() {
    let closed = block([-3.0, 0.04, -2.0], [3.0, 1.0, 2.0]);
    let inside_out =
        Mesh { triangles: closed.triangles.iter().map(|&[a, b, c]| [a, c, b]).collect(), ..closed.clone() };
    let open = pool(Vec2::new(-3.0, -2.0), Vec2::new(3.0, 2.0), 1.0);
    for surface in [closed, inside_out, open] {
        let project = simulate(50, |_| surface.clone());
        let densities = [("cork", 100.into()), ("oak", 750.into()), ("plain", Value::Null), ("stone", 2500.into())];
        let start = |index: usize| [index as f32 * 1.2 - 1.8, 0.6, 0.0];
        let to_prop = |(index, (name, density))| prop(name, start(index), [0.8, 0.3, 0.8], density);
        let props: Vec<_> = densities.into_iter().enumerate().map(to_prop).collect();
        write_scene(&project, floor(), &props);
        bake(&project, "--fps 5 --density 400");
        for (index, (name, relative_density)) in [("cork", 0.1), ("oak", 0.75), ("plain", 0.4)].into_iter().enumerate()
        {
            let played = PlayedProp::read(&project, name);
            let draught = 1.0 - played.bounds(49).min.y;
            assert!((draught - 0.3 * relative_density).abs() < 0.003, "{name} draws {draught} m");
            let drift = (played.last_translation() - Vec3::from(start(index))).with_y(0.0).length();
            assert!(drift < 0.01, "still water carries {name} {drift} m");
        }
        assert!(PlayedProp::read(&project, "stone").bounds(49).min.y.abs() < 0.006);
    }
}

#[test]
fn a_denser_fluid_floats_a_box_higher() {
    let project = simulate(50, |_| block([-2.0, 0.0, -2.0], [2.0, 1.0, 2.0]));
    write_scene(&project, floor(), &[prop("box", [0.0, 0.9, 0.0], [0.8, 0.3, 0.8], 1200)]);
    bake(&project, "--fps 5 --water-density 2000");
    assert!((PlayedProp::read(&project, "box").bounds(49).min.y - 0.82).abs() < 0.003);
}

#[test]
fn water_that_stops_short_of_the_floor_still_lifts_a_plank() {
    let project = simulate(40, |_| block([-2.0, 0.07, -2.0], [2.0, 0.5, 2.0]));
    write_scene(&project, floor(), &[prop("plank", [0.0, 0.02, 0.0], [1.0, 0.04, 0.2], 500)]);
    bake(&project, "--fps 10");
    assert!((PlayedProp::read(&project, "plank").last_translation().y - 0.5).abs() < 0.005);
    bake(&project, "--fps 10 --gap 0");
    assert_eq!(PlayedProp::read(&project, "plank").first_move(), None);
}

#[test]
fn nothing_moves_before_the_water_arrives_and_then_it_goes_at_the_waters_speed() {
    let front = |key: usize| key as f32 * 0.1;
    let project = simulate(90, |frame| surge(front(frame - 1)));
    // One hangs in the air, where gravity alone would move it.
    let props = [("near", [1.0, 0.2, -0.7]), ("hung", [3.0, 0.5, 0.7]), ("far", [12.0, 0.5, 0.0])];
    write_scene(&project, floor(), &props.map(|(name, centre)| prop(name, centre, [0.4; 3], 600)));
    let report = bake(&project, "");
    for (name, [x, ..]) in &props[..2] {
        let played = PlayedProp::read(&project, name);
        let reached = front(played.first_move().unwrap()) - (x - 0.2);
        assert!((-0.01..0.21).contains(&reached), "{name} moves with the front {reached} m past its face");
        let speed = (played.translations[89].x - played.translations[79].x) * 3.0;
        assert!((speed - 3.0).abs() < 0.3, "{name} goes at {speed} m/s");
    }
    assert_eq!(PlayedProp::read(&project, "far").first_move(), None);
    assert!(report["props"][2]["wet_frame"].is_null());
    assert_eq!(report["flow"], "estimated");
    bake(&project, "--drag 0");
    assert!(PlayedProp::read(&project, "hung").last_translation().x < 3.5);
}

#[test]
fn a_slow_current_carries_a_prop_as_well_far_from_the_origin() {
    let carried = |x: f32| {
        let project = simulate(40, |frame| surge(x + 2.0 + frame as f32 * 0.02));
        let floor = map_positions(floor(), |point| point + Vec3::X * x);
        write_scene(&project, floor, &[prop("raft", [x, 1.0, 0.0], [0.5, 0.125, 0.5], 500)]);
        bake(&project, "--cell-size 0.1 --drag 20");
        PlayedProp::read(&project, "raft").last_translation().x - x
    };
    let near = carried(0.0);
    let far = carried(20_000.0);
    assert!(near > 0.4 && (far / near - 1.0).abs() < 0.25, "{near} m, and {far} m");
}

#[test]
fn a_travelling_wave_carries_a_float_as_far_as_its_volume_says() {
    let hump = |x: f32, frame: usize| 0.3 * (-(x + 5.0 - frame as f32 * 0.1).powi(2)).exp();
    let flat = sheet(64, |x, z| Vec3::new(x * 16.0 - 8.0, 1.0, z * 2.0 - 1.0));
    let project = simulate(100, |frame| map_positions(flat.clone(), |point| point + Vec3::Y * hump(point.x, frame)));
    write_scene(&project, floor(), &[prop("raft", [0.0, 0.97, 0.0], [0.2, 0.1, 0.3], 800)]);
    bake(&project, "--drag 20");
    let carried = PlayedProp::read(&project, "raft").last_translation().x;
    // The hump's cross-section over the depth.
    let expected = 0.3 * std::f32::consts::PI.sqrt();
    assert!((carried - expected).abs() < 0.15, "{carried} m");
}

#[test]
fn fast_water_drives_nothing_through_a_wall_without_thickness() {
    // The water goes on through the wall at 30 m/s, and presses the props against it.
    let project = simulate(20, |frame| block([frame as f32 - 22.0, 0.0, -2.0], [frame as f32 - 2.0, 2.0, 2.0]));
    let wall = sheet(1, |y, z| Vec3::new(6.0, y * 30.0, z * 60.0 - 30.0));
    let shapes = [
        ("chip", [0.05; 3], 100),
        ("slat", [0.02, 0.3, 0.6], 300),
        ("rod", [1.0, 0.04, 0.04], 700),
        ("ram", [0.5; 3], 3000),
    ];
    let props = (0..)
        .zip(shapes)
        .map(|(index, (name, size, density))| prop(name, [2.0 - index as f32, 0.6, 0.0], size, density));
    write_scene(&project, merge([floor(), wall]), &props.collect::<Vec<_>>());
    let report = bake(&project, "--cell-size 0.1");
    for (index, (name, ..)) in shapes.into_iter().enumerate() {
        let played = PlayedProp::read(&project, name);
        let figures = &report["props"][index];
        let max_x = (0..20).map(|key| played.bounds(key).max.x).fold(0.0, f32::max);
        assert!((5.8..6.02).contains(&max_x), "{name} reaches {max_x}");
        assert!(figures["top_speed_m_s"].as_f64().unwrap() > 10.0 && figures["pinned_frame"].is_null(), "{figures}");
    }
}

#[test]
fn a_chip_that_is_crushed_against_a_wall_stays_on_its_side() {
    let project = simulate(15, |frame| block([frame as f32 - 18.0, 0.0, -2.0], [frame as f32 + 2.0, 2.0, 2.0]));
    let wall = sheet(1, |y, z| Vec3::new(4.0, y * 30.0, z * 60.0 - 30.0));
    let props =
        [prop("chip", [3.998, 0.5, 0.0], [0.002, 0.6, 0.6], 10), prop("ram", [1.0, 0.5, 0.0], [1.0; 3], 20_000)];
    write_scene(&project, merge([floor(), wall]), &props);
    bake(&project, "--drag 20 --cell-size 0.1");
    assert!(PlayedProp::read(&project, "ram").bounds(14).max.x > 3.95);
    assert!(PlayedProp::read(&project, "chip").translations.iter().all(|centre| centre.x <= 4.0));
}

#[test]
fn water_behind_a_thin_wall_leaves_a_prop_alone() {
    let project = simulate(10, |_| block([-2.0, 0.0, -1.0], [0.0, 1.0, 1.0]));
    let wall = block([0.0, 0.0, -2.0], [0.01, 2.0, 2.0]);
    write_scene(&project, merge([floor(), wall]), &[prop("box", [0.21, 0.2, 0.0], [0.4; 3], 100)]);
    let report = bake(&project, "--cell-size 0.4");
    assert_eq!(PlayedProp::read(&project, "box").first_move(), None);
    assert!(report["warnings"][0].as_str().unwrap().contains("touches no prop"));
}

#[test]
fn a_carried_prop_knocks_a_dry_one_along_and_stays_out_of_it() {
    let project = simulate(45, |frame| map_positions(surge(frame as f32 * 0.07), |point| point.with_y(point.y * 0.25)));
    let beam = prop("beam", [2.0, 0.15, 0.0], [3.0, 0.3, 0.3], 500);
    write_scene(&project, floor(), &[beam, prop("box", [4.0, 0.3, 0.0], [0.6; 3], 50)]);
    let report = bake(&project, "--friction 0.02");
    let beam = PlayedProp::read(&project, "beam");
    let struck = PlayedProp::read(&project, "box");
    let key = struck.first_move().unwrap();
    assert!(key > beam.first_move().unwrap() && beam.bounds(key).max.x > 3.65);
    assert!(report["props"][1]["wet_frame"].is_null() && struck.last_translation().x > 4.3, "{report}");
    assert!((0..45).all(|key| beam.bounds(key).max.x < struck.translations[key].x - 0.27));
}

#[test]
fn friction_holds_a_heavy_prop_and_bounce_throws_it_back() {
    let project = simulate(40, |frame| surge(frame as f32 * 0.05));
    write_scene(&project, floor(), &[prop("slab", [0.5, 0.9, 0.0], [0.4, 0.2, 0.4], 8000)]);
    let play = |options: &str| {
        bake(&project, options);
        PlayedProp::read(&project, "slab")
    };
    let rebound_height = |played: &PlayedProp| {
        let landing = played.translations.iter().position(|centre| centre.y < 0.25).unwrap();
        played.translations[landing + 1..].iter().map(|centre| centre.y).fold(0.0, f32::max)
    };
    let plain = play("");
    let slippery = play("--friction 0");
    let springy = play("--bounce 0.9");
    assert!(slippery.last_translation().x > plain.last_translation().x + 0.05);
    assert!(rebound_height(&springy) > rebound_height(&plain) + 0.05);
}
