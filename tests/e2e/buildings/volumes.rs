//! Footprints and block-out volumes that the plan has drawn.

use glam::DVec2;
use serde_json::{Value, json};

use super::assert_closed;
use crate::support::Project;
use crate::support::city::*;
use crate::support::kit::*;

fn volume(id: &str, bounds: [f64; 4], mut properties: Value) -> Value {
    properties["kind"] = "building".into();
    rectangle(id, bounds, properties)
}

#[test]
fn volumes_stack_and_each_has_the_height_that_it_was_given() {
    let mut features = high_street();
    features.push(volume(
        "podium",
        [0.0, 8.0, 30.0, 30.0],
        json!({"height": 7.3, "roof": "hipped", "owner": "<b>bank</b>"}),
    ));
    features.push(volume("tower", [8.0, 12.0, 20.0, 24.0], json!({"base": 7.3, "height": 31.7})));
    features.push(volume("cloud", [-40.0, 12.0, -30.0, 24.0], json!({"base": 30, "floors": 1})));
    let scene = City::new(&features).buildings("", "--lots none");
    let [podium, tower] = ["podium", "tower"].map(|id| scene.find(id));
    assert_eq!([podium, tower].map(|it| number(&it.extras["height"])), [7.3, 31.7]);
    assert!((number(&tower.extras["base"]) - podium.eaves()).abs() < 1e-3);
    assert_eq!([&podium.extras["roof"], &podium.extras["owner"]], ["flat", "<b>bank</b>"]);
    assert!(tower.modules("door").is_empty() && !podium.modules("door").is_empty());
    assert_closed(podium, "");
    assert_closed(tower, "");
    assert_eq!(list(&scene.report["problems"]).map(|it| &it["id"]).collect::<Vec<_>>(), ["cloud"]);
}

#[test]
fn a_tall_volume_has_windows_above_its_neighbour_and_none_against_it() {
    let mut features = high_street();
    features.push(volume("tall", [0.0, 8.0, 12.0, 20.0], json!({"floors": 6})));
    features.push(volume("low", [10.0, 8.0, 24.0, 20.0], json!({"floors": 2})));
    let scene = City::new(&features).buildings("", "--lots none");
    assert!(!scene.find("low").covers(DVec2::new(11.0, 14.0)));
    let side = scene.find("tall").modules("wall").into_iter().filter(|it| it.facing().x > 0.9);
    assert_eq!(side.map(|it| it.at().z.round() as i64).min(), Some(6));
}

#[test]
fn lots_fill_round_a_lone_footprint_and_leave_a_block_that_was_drawn_whole() {
    let mut features = high_street();
    features.push(volume("chapel", [0.0, 8.0, 12.0, 20.0], json!({})));
    features.push(volume("mill", [-50.0, -20.0, 20.0, -8.0], json!({})));
    let city = City::new(&features);
    for (blocks, expected) in [("auto", [true, false]), ("all", [true, true]), ("none", [false, false])] {
        let scene = city.buildings("", &format!("--lots {blocks}"));
        assert_eq!([10.0, -10.0].map(|north| scene.buildings().any(|it| it.covers(DVec2::new(40.0, north)))), expected);
        assert_eq!(scene.building_at(6.0, 10.0).id(), "chapel");
    }
}

#[test]
fn a_courtyard_is_open_to_the_sky_under_any_roof() {
    let rings = json!([[[0, 8], [30, 8], [30, 38], [0, 38], [0, 8]], [[9, 17], [9, 29], [21, 29], [21, 17], [9, 17]]]);
    for roof in ["flat", "pitched"] {
        let court = feature("Polygon", rings.clone(), "court", json!({"kind": "building", "roof": roof}));
        let scene = City::new(&[high_street(), vec![court]].concat()).buildings("", "--lots none");
        let court = scene.find("court");
        assert!(court.trace((15.0, 23.0, 99.0).into(), (15.0, 23.0, 0.0).into()).is_none());
        assert!(court.trace((15.0, 23.0, 4.0).into(), (21.1, 23.1, 4.0).into()).is_some());
        assert_closed(court, roof);
    }
}

#[test]
fn a_maps_heights_are_from_the_ground_and_its_credit_is_kept() {
    let nodes = [(0, 0), (9, 0), (3, 2), (5, 2), (5, 4), (3, 4)].into_iter().enumerate();
    let nodes: String =
        nodes.map(|(id, (x, y))| format!("<node id='{}' lon='0.000{x}' lat='0.000{y}'/>", id + 1)).collect();
    let map = format!(
        "<osm>{nodes}<way id='1'><nd ref='1'/><nd ref='2'/><tag k='highway' v='residential'/></way>\
         <way id='2'><nd ref='3'/><nd ref='4'/><nd ref='5'/><nd ref='6'/><nd ref='3'/><tag k='building' v='yes'/>\
         <tag k='height' v='20'/><tag k='min_height' v='8'/></way></osm>"
    );
    let project = Project::new();
    project.write("map.osm", map);
    let scene = City::bake(project, "map.osm").buildings("", "--lots none");
    assert!((scene.find("way/2").eaves() - 20.0).abs() < 0.3);
    assert!(text(&scene.report["credit"]).contains("OpenStreetMap"));
}

#[test]
fn a_tower_rides_on_a_podium_that_grows_and_a_skyway_runs_into_it() {
    let mut features = high_street();
    features.push(volume("podium", [0.0, 8.0, 30.0, 30.0], json!({"height": 6})));
    features.push(volume("tower", [18.0, 12.0, 28.0, 24.0], json!({"base": 6, "height": 15})));
    features.push(volume("skyway", [-20.0, 12.0, 10.0, 16.0], json!({"base": 6, "height": 3})));
    let city = City::new(&features);
    city.project.write("edits.toml", "[[lot]]\nat = [5, 0, -25]\nfloors = 9\nroof = 'hipped'");
    let scene = city.buildings("", "--lots none --edits edits.toml");
    let spans = ["tower", "skyway"].map(|id| ["base", "height"].map(|key| number(&scene.find(id).extras[key])));
    assert_eq!(spans, [[27.15, 15.0], [6.15, 3.0]]);
    assert!(scene.statuses() == ["flagged"] && scene.warnings.contains("its roof stays flat"));
}

#[test]
fn no_door_opens_into_a_neighbour_or_out_of_the_city() {
    let mut features = high_street();
    features.push(volume("behind", [0.0, 20.0, 18.1, 40.0], json!({})));
    features.push(volume("left", [0.0, 12.0, 5.0, 20.0], json!({})));
    features.push(volume("right", [14.0, 12.0, 18.1, 20.0], json!({})));
    let city = City::new(&features);
    for seed in 0..8 {
        let scene = city.buildings("", &format!("--seed {seed}"));
        assert!(!scene.find("behind").modules("door").is_empty());
        for door in scene.buildings().flat_map(|it| it.modules("door")) {
            let step = door.at().truncate() + door.facing() * 0.5;
            assert!(step.x.abs() < 60.0 && step.y < 40.0 && !scene.buildings().any(|it| it.covers(step)), "{step}");
        }
    }
}

#[test]
fn no_thin_house_is_built_on_the_forecourt_of_a_footprint() {
    let mut features = high_street();
    features.push(footprint("hall", json!([[-10, 13], [10, 13], [10, 30], [-10, 30]]), json!({})));
    let city = City::new(&features);
    let is_built =
        |options: &str| city.buildings("", options).roots.iter().any(|house| house.covers(glam::DVec2::new(0.5, 10.0)));
    assert_eq!([is_built(""), is_built("--lots all")], [false, true]);
}
