//! The shape of the ground, its markings and its puddles.

use glam::DVec2;
use serde_json::json;

use crate::support::city::*;
use crate::support::ground::Ground;

#[test]
fn roads_have_a_camber_and_curbs_that_drop_at_crossings() {
    let city = City::new(&crossroads(json!({"width": 8, "sidewalk": 3, "curb": 0.2})));
    let ground = Ground::of(&city, "");
    let section = [0.0, 2.0, 3.99, 4.1, 6.0]
        .map(|north| ((ground.height(40.0, north) * 100.0).round(), ground.top(40.0, north).kind.as_str()));
    assert_eq!(section, [(8.0, "road"), (4.0, "road"), (0.0, "road"), (20.0, "curb"), (20.0, "sidewalk")]);
    let crossing = rings(city.all("crossing")[0]).concat();
    let east = crossing[..4].iter().map(|corner| corner.x).sum::<f64>() / 4.0;
    assert!(
        ground.height(east, 4.01) < 0.03
            && ground.height(east, 6.0) > 0.19
            && (0.05..0.18).contains(&ground.height(east, 4.7))
    );
}

#[test]
fn a_curb_on_the_border_of_two_tiles_is_closed() {
    let city = City::new(&[
        street("a", json!([[-50, 4], [50, 4]]), json!({"width": 8})),
        rectangle("edge", [-32.0, -32.0, 32.0, 32.0], json!({"kind": "boundary"})),
    ]);
    let ground = Ground::of(&city, "--tile-size 8");
    assert_eq!(list(&ground.document["nodes"]).count(), 64);
    assert!(ground.open_edges().iter().all(|middle| middle.truncate().abs().max_element() > 31.99));
}

#[test]
fn hills_keep_within_the_tolerance_and_have_no_cracks() {
    let wave = |east: i32| json!([east, 0, 20.0 + 3.0 * (f64::from(east) / 30.0).sin()]);
    let city = City::new(&[
        street("a", (-50..=50).map(|step| wave(step * 2)).collect(), json!({})),
        street("b", json!([[0, 0], [0, 90]]), json!({})),
    ]);
    let [fine, coarse] = ["", "--tolerance 0.2"].map(|option| Ground::of(&city, &format!("--tile-size 32 {option}")));
    assert!(coarse.triangles.len() * 4 < fine.triangles.len() * 3);
    assert!((-80..80).step_by(7).all(|east| (fine.height(east.into(), -3.1) - number(&wave(east)[2])).abs() < 0.06));
    let bbox: Vec<f64> = list(&city.layout["bbox"]).map(number).collect();
    assert!(fine.open_edges().iter().all(|middle| (0..4).any(|side| (middle[side % 2] - bbox[side]).abs() < 0.01)));
}

#[test]
fn uvs_follow_a_road_and_take_the_worlds_axes_or_the_main_streets_in_a_junction() {
    let city = City::new(&[
        street("main", json!([[-60, -60], [60, 60]]), json!({"class": "primary"})),
        street("side", json!([[0, 0], [70, -20]]), json!({})),
    ]);
    let along = DVec2::ONE.normalize() * 4.0;
    let is_near = |found: glam::Vec2, wanted: [f32; 2]| found.abs().distance(wanted.into()) < 0.01;
    let ground = Ground::of(&city, "");
    assert!(
        is_near(ground.top(-30.0, -29.0).uv_step(along), [0.0, 1.0])
            && is_near(ground.top(-30.0, -29.0).uv_step(along.perp()), [1.0, 0.0])
    );
    assert!(is_near(ground.top(0.0, 1.0).uv_step(DVec2::X * 4.0), [1.0, 0.0]));
    assert!(is_near(Ground::of(&city, "--junction-uvs street").top(0.0, 1.0).uv_step(along), [0.0, 1.0]));
}

#[test]
fn each_kind_of_marking_is_where_it_belongs_and_just_above_the_road() {
    let city = City::new(&crossroads(json!({"class": "primary"})));
    // On the western arm: how far from the junction, and how far north.
    let cases = [
        ("crossings", [11.0, 16.0], [-6.6, 6.6]),
        ("stops", [16.0, 18.0], [-6.6, 0.0]),
        ("arrows", [19.0, 25.0], [-6.6, 0.0]),
        ("lanes", [16.0, 70.0], [-3.4, 3.4]),
    ];
    for (marking, [near, far], [south, north]) in cases {
        city.project.write("style.toml", format!("default.markings = ['{marking}']"));
        let ground = Ground::of(&city, "--style style.toml");
        let marks: Vec<_> = ground.markings().map(|mark| mark.centre()).filter(|centre| centre.x < -9.0).collect();
        assert!(
            !marks.is_empty() && marks.iter().all(|at| (near..far).contains(&-at.x) && (south..north).contains(&at.y)),
            "{marking}: {marks:?}"
        );
        assert!(marks.iter().all(|at| (0.005..0.03).contains(&(at.z - ground.height(at.x, at.y)))), "{marking}");
    }
}

#[test]
fn puddles_are_in_the_vertex_colours_where_they_are_listed() {
    let city = City::new(&crossroads(json!({})));
    let ground = Ground::of(&city, "--puddles 8 --puddles-output puddles.json");
    let listed = city.project.json("puddles.json");
    let places: Vec<DVec2> = list(&listed["puddles"])
        .map(|puddle| DVec2::new(number(&puddle["at"][0]), -number(&puddle["at"][2])))
        .collect();
    assert!(places.len() > 8 && places.iter().all(|at| ground.top(at.x, at.y).lowest_alpha == 0.0));
    let wet = ground.triangles.iter().filter(|triangle| triangle.lowest_alpha < 1.0);
    assert!(
        wet.flat_map(|triangle| triangle.corners)
            .all(|corner| places.iter().any(|at| at.distance(corner.truncate()) < 3.0))
    );
    assert_eq!(list(&ground.document["nodes"]).flat_map(|node| list(&node["extras"]["puddles"])).count(), places.len());

    Ground::of(&city, "--puddles 8 --seed 1 --puddles-output puddles.json");
    assert_ne!(city.project.json("puddles.json"), listed);
    assert!(Ground::of(&city, "--puddles 0").triangles.iter().all(|triangle| triangle.lowest_alpha == 1.0));
}

#[test]
fn the_ground_goes_on_to_audio_and_navigation() {
    let mut features = crossroads(json!({}));
    features.push(rectangle("green", [0.0, 0.0, 60.0, 60.0], json!({"kind": "park"})));
    let city = City::new(&features);
    Ground::of(&city, "");
    city.project.line("bake-audio ground.glb -o audio.glb --table-output surfaces.json").succeeds();
    assert!(
        ["asphalt", "concrete", "grass", "dirt"]
            .iter()
            .all(|surface| city.project.text("surfaces.json").contains(surface))
    );
    assert!(city.project.line("bake-nav ground.glb -o ground.nav").succeeds().stdout.contains("in 1 island,"));
}
