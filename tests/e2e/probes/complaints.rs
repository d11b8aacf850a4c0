//! What users of other probe bakers have run into.

use glam::{BVec3, DQuat, DVec3};
use serde_json::json;

use super::{bake, bake_in, paint};
use crate::support::Project;
use crate::support::levels::{Level, floor};
use crate::support::spaces::{TURN, points_within};

const ROOMS: usize = 40;

/// White surfaces under a white sky have a radiance of one everywhere.
#[test]
fn probes_inside_a_solid_darken_nothing_beside_it() {
    for is_double_sided in [false, true] {
        let mut level = floor(8.0, 8.0);
        level.add("block", [-3.0, 0.0, -3.0], [3.0, 4.0, 3.0]).material = json!({"doubleSided": is_double_sided});
        let baked = bake(&level, "");
        let [min, max] = baked.range(&points_within([3.05, 0.05, -3.0], [3.5, 3.0, 3.0], 100));
        assert!(min > 0.9 && max < 1.1, "{is_double_sided}: {min} to {max}");
        assert!(is_double_sided || (baked.count("moved") > 0 && baked.count("dropped") > 0));
    }
}

#[test]
fn a_dark_room_is_dark_up_to_its_walls_wherever_it_lies_on_the_grid() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..ROOMS {
        let min = DVec3::new(random.f64(), random.f64(), random.f64()) * 2.0;
        let max = min + DVec3::new(0.8 + 5.0 * random.f64(), 2.2 + random.f64(), 0.8 + 5.0 * random.f64());
        let mut level = floor(10.0, 10.0);
        level.add_room("room", min.into(), max.into());
        paint(&mut level.parts, 0.5, 0.0);
        let baked = bake(&level, "--max-paths 64");
        let corners =
            (0..8).map(|bits| DVec3::select(BVec3::from([1, 2, 4].map(|bit| bits & bit > 0)), min + 0.15, max - 0.15));
        let points: Vec<DVec3> = corners.chain(points_within((min + 0.15).into(), (max - 0.15).into(), 300)).collect();
        let [_, brightest] = baked.range(&points);
        assert!(brightest < 0.01, "{min} to {max}: {brightest}");
        assert!(baked.colour([max.x + 0.25, 1.5 + min.y, min.z + 0.4], DVec3::X).x > 0.5);
    }
}

#[test]
fn the_top_of_a_high_dark_hall_is_dark_too() {
    let mut level = Level::default();
    paint(level.add_room("hall", [-20.0, 0.0, -20.0], [20.0, 45.0, 20.0]), 0.3, 0.0);
    let [_, brightest] =
        bake(&level, "--max-paths 64").range(&points_within([-19.5, 3.0, -19.5], [19.5, 44.5, 19.5], 500));
    assert!(brightest < 0.02, "{brightest}");
}

#[test]
fn light_changes_smoothly_from_the_finest_probes_out_to_the_sky() {
    let mut level = floor(10.0, 10.0);
    level.add("post", [2.0, 0.0, 2.0], [3.0, 2.0, 3.0]);
    paint(&mut level.parts, 0.1, 0.0);
    let baked = bake(&level, "");
    for heading in [DVec3::Y, DVec3::NEG_X, DVec3::new(-0.6, 0.5, -0.6)] {
        let way = (0..1000).map(|step| (DVec3::Y + heading * 0.1 * f64::from(step), DVec3::NEG_Y));
        let lights: Vec<f64> = baked.colours(way).iter().map(|colour| colour.x).collect();
        let largest_step = lights.array_windows().map(|[a, b]| (a - b).abs()).fold(0.0, f64::max);
        assert!(lights[0] < 0.2 && largest_step < 0.03, "{heading}: {largest_step}");
        assert!((lights[999] - 1.0).abs() < 1e-4);
    }
}

#[test]
fn one_strong_light_leaves_the_far_side_of_an_object_dark() {
    let project = Project::new();
    let sun = |x: u32, y: u32| image::Rgb([if (x, y) == (64, 20) { 2000.0f32 } else { 0.0 }; 3]);
    image::Rgb32FImage::from_fn(128, 64, sun).save(project.path("sun.exr")).unwrap();
    let mut level = floor(4.0, 4.0);
    paint(&mut level.parts, 0.0, 0.0);
    let baked = bake_in(project, &level.turned(TURN).glb(), "--sky sun.exr");

    let [azimuth, polar] = [0.5 / 64.0, 20.5 / 64.0].map(|share| share * std::f64::consts::PI);
    let toward = DQuat::from_rotation_y(-azimuth - TURN) * DVec3::new(polar.sin(), polar.cos(), 0.0);
    let angles = (0..=18).map(|step| f64::from(10 * step).to_radians());
    let normals = angles.clone().map(|angle| DQuat::from_axis_angle(toward.any_orthonormal_vector(), angle) * toward);
    let lights = baked.colours(normals.map(|normal| (DVec3::Y * 2.0, normal)));
    let facing = 2000.0 * polar.sin() * std::f64::consts::PI / (64.0 * 64.0);
    for (angle, light) in angles.zip(lights) {
        assert!(
            light.x >= 0.0 && (light.x / facing - angle.cos().max(0.0)).abs() < 0.02,
            "{angle}: {light} of {facing}"
        );
    }
}

/// Walls that emit 0.2 and reflect 0.8 fill their room with a radiance of one, of which five bounces give 0.74.
#[test]
fn a_volume_that_holds_only_a_rooms_air_gets_every_bounce() {
    let mut level = Level::default();
    paint(level.add_room("room", [-4.0, 0.0, -4.0], [4.0, 3.0, 4.0]), 0.8, 0.2);
    level.add("air", [-1.0, 1.0, -1.0], [1.0, 2.0, 1.0]);
    let [min, max] =
        bake(&level, "--view-volumes air --sky 0,0,0").range(&points_within([-1.0, 1.0, -1.0], [1.0, 2.0, 1.0], 30));
    assert!(min > 0.96 && max < 1.04, "{min} to {max}");
}
