//! What users of other street generators have run into.

use glam::DVec3;
use serde_json::{Value, json};

use super::maps::Map;
use crate::support::Project;
use crate::support::city::*;
use crate::support::ground::Ground;

#[test]
fn junctions_closer_than_a_street_is_wide_are_one() {
    let city = City::new(&[
        street("high", json!([[-80, 0], [80, 0]]), json!({"width": 12})),
        street("north", json!([[-3, 0], [-3, 80]]), json!({})),
        street("south", json!([[4, 0], [4, -80]]), json!({})),
    ]);
    city.assert_tiles("");
    assert_eq!(city.nodes("junction").len(), 1);
    assert_eq!(city.at(-3.0, 0.0)["id"], city.at(4.0, 0.0)["id"]);
}

#[test]
fn footways_that_crowd_a_junction_leave_its_outlines_alone() {
    let streets = Map::default()
        .way(&[[-80, 0], [0, 0], [80, 0]], "highway=primary")
        .way(&[[0, -80], [0, 0], [0, 80]], "highway=residential");
    let mut crowded = streets.clone();
    for offset in [2, 5, 9] {
        crowded = crowded.way(
            &[[-offset, -offset], [offset, -offset], [0, 0], [offset, offset], [-offset, offset]],
            "highway=footway",
        );
    }
    let [plain, crowded] = [streets, crowded].map(Map::bake);
    crowded.assert_tiles("");
    assert_eq!(plain.faces(0), crowded.faces(0));
}

#[test]
fn a_long_street_tagged_as_a_junction_stays_a_road() {
    let map = Map::default().way(&[[0, 0], [300, 0]], "highway=primary,junction=intersection");
    let city = map
        .way(&[[0, -50], [0, 0], [0, 50]], "highway=primary")
        .way(&[[300, -50], [300, 0], [300, 50]], "highway=primary")
        .bake();
    assert_eq!((city.nodes("junction").len(), text(&city.at(150.0, 0.0)["kind"])), (2, "road"));
}

#[test]
fn a_change_in_the_number_of_lanes_is_a_taper() {
    let city = City::new(&[
        street("wide", json!([[-150, 0], [0, 0]]), json!({"lanes_forward": 2, "lanes_backward": 2, "width": 13})),
        street("narrow", json!([[0, 0], [150, 0]]), json!({"width": 7})),
    ]);
    let widths: Vec<f64> = (-20..3).map(|step| city.paved_across(f64::from(step) * 2.0 + 0.1, [-10.0, 10.0])).collect();
    assert_eq!((widths[0], widths[22]), (13.0, 7.0));
    assert!(widths.array_windows().all(|[before, after]| (0.0..0.7).contains(&(before - after))), "{widths:?}");
    assert!(city.nodes("junction").is_empty() && city.all("crossing").is_empty());
    city.traffic();
    assert_eq!(city.project.json("traffic-report.json")["lanes_connected"], 1.0);
}

#[test]
fn where_dual_carriageways_cross_the_inner_links_have_no_crossings_or_stops() {
    let lines =
        [[[-150, -13], [150, -13]], [[150, 13], [-150, 13]], [[13, -150], [13, 150]], [[-13, 150], [-13, -150]]];
    let one_way = json!({"class": "primary", "oneway": true});
    let city = City::new(
        &lines
            .iter()
            .zip(["a", "b", "c", "d"])
            .map(|(line, id)| street(id, json!(line), one_way.clone()))
            .collect::<Vec<_>>(),
    );
    assert_eq!((city.nodes("junction").len(), city.all("crossing").len()), (1, 8));
    assert!(Ground::of(&city, "").markings().all(|mark| mark.centre().truncate().abs().max_element() > 17.0));
    let traffic = city.traffic();
    assert!(
        list(&traffic["lanes"])
            .flat_map(|lane| [points(lane)[0]])
            .all(|start| start.truncate().abs().max_element() > 17.0)
    );
    assert_eq!(city.project.json("traffic-report.json")["lanes_off_road_m"], 0.0);
}

/// A street along the X axis, whose middle is on another level.
fn span(half_length_m: f64, level: i32) -> Vec<Value> {
    vec![
        street("west", json!([[-190, 0], [-half_length_m, 0]]), json!({})),
        street("span", json!([[-half_length_m, 0], [half_length_m, 0]]), json!({"level": level})),
        street("east", json!([[half_length_m, 0], [190, 0]]), json!({})),
    ]
}

/// A car on any lane has road under it all the way, meets nothing, and climbs no more than this.
#[track_caller]
fn assert_drivable(city: &City, ground: &Ground, max_grade: f64) {
    for lane in list(&city.traffic()["lanes"]) {
        for &[from, to] in points(lane).array_windows() {
            let middle = from.midpoint(to);
            let is_road = |(height, under): &(f64, &crate::support::ground::Triangle)| {
                (height - middle.z).abs() < 0.06 && under.surface == "asphalt"
            };
            assert!(ground.layers(middle.x, middle.y).iter().any(is_road), "{} floats at {middle}", lane["id"]);
            assert!(
                (to.z - from.z).abs() <= max_grade * from.distance(to) + 0.01,
                "{} is steep at {middle}",
                lane["id"]
            );
            assert!(
                [0.1, 4.3].iter().all(|&up| !ground.blocks(from + DVec3::Z * up, to + DVec3::Z * up)),
                "{} is blocked at {middle}",
                lane["id"]
            );
        }
    }
}

#[test]
fn an_interchange_has_clearance_and_ramps_that_can_be_driven() {
    let mut features = span(14.0, 1);
    features.push(street("under", json!([[0, -150], [0, 150]]), json!({"class": "primary"})));
    features.push(street("ramp", json!([[-130, 0], [-90, -70], [0, -110]]), json!({"oneway": true, "curve": true})));
    let city = City::new(&features);
    let ground = Ground::of(&city, "");
    assert_eq!(city.problems(), [""; 0]);
    assert_drivable(&city, &ground, 0.09);
    // The street below stays level right up to the abutments.
    for east in [-6.4, 6.4] {
        let layers = ground.layers(east, 0.0);
        assert!(
            layers.len() == 3 && layers[2].0.abs() < 0.02 && layers[1].0 > 4.7,
            "{:?}",
            layers.iter().map(|it| it.0).collect::<Vec<_>>()
        );
    }
}

#[test]
fn nothing_of_a_tunnel_shows_above_the_ground() {
    let mut features = span(110.0, -1);
    features.push(street("over", json!([[0, -80], [0, 80]]), json!({})));
    let city = City::new(&features);
    let ground = Ground::of(&city, "");
    assert!(ground.triangles.iter().flat_map(|triangle| triangle.corners).all(|corner| corner.z < 0.25));
    assert_eq!((ground.top(20.0, 0.0).surface.as_str(), ground.layers(20.0, 0.0).len()), ("dirt", 3));
    assert_drivable(&city, &ground, 0.1);
}

#[test]
fn the_ground_meets_the_edge_of_a_street_on_a_hillside_and_none_lies_beneath() {
    let project = Project::new();
    let options = terrain(&project, |_, north| 50.0 + north * 0.2);
    let city = City::with(
        project,
        &[crossroads(json!({})).remove(0), rectangle("edge", [-60.0, -40.0, 60.0, 40.0], json!({"kind": "boundary"}))],
        options,
    );
    let ground = Ground::of(&city, "");
    assert!((ground.height(0.0, 3.0) - ground.height(0.0, -3.0)).abs() < 0.01);
    assert!(
        [-1.0, 1.0].iter().all(|side| (ground.height(0.0, side * 5.75) - ground.height(0.0, side * 5.65)).abs() < 0.05)
    );
    assert!((-30..30).all(|north| ground.layers(7.0, f64::from(north)).len() == 1));
    assert!((ground.height(0.0, 25.0) - 55.0).abs() < 0.1);
}

#[test]
fn a_bridge_leaves_the_hollow_under_it_untouched() {
    let project = Project::new();
    let hollow = |east: f64| 50.0 - 12.0 * (-(east / 22.0).powi(2)).exp();
    let options = terrain(&project, |east, _| hollow(east));
    let city = City::with(project, &span(50.0, 1), options);
    let ground = Ground::of(&city, "");
    for east in [-25.0, -12.0, 0.0, 17.0] {
        let layers = ground.layers(east, 0.0);
        assert!((layers[0].0 - 49.9).abs() < 0.2 && (layers[layers.len() - 1].0 - hollow(east)).abs() < 0.1, "{east}");
    }
    assert_drivable(&city, &ground, 0.03);
    // No line of sight goes through the ground at the abutments.
    for north in [-5.0, -2.0, 1.0, 5.5] {
        assert!(
            [40.0, 45.0, 48.5]
                .iter()
                .all(|&up| ground.blocks(DVec3::new(0.3, north, up), DVec3::new(70.0, north, up + 0.1))),
            "{north}"
        );
    }
}

#[test]
fn a_short_tunnel_goes_under_the_land_and_no_sky_shows_beside_its_portals() {
    for over in [vec![], vec![street("over", json!([[0, -80], [0, 80]]), json!({}))]] {
        let city = City::new(&[span(12.0, -1), over].concat());
        let ground = Ground::of(&city, "");
        assert!(ground.height(0.0, 0.0).abs() < 0.2 && ground.layers(0.0, 0.0).len() == 3);
        assert_drivable(&city, &ground, 0.1);
        let eye = DVec3::new(-17.0, 0.3, 3.0);
        for aim in (0..40)
            .flat_map(|x| (0..40).map(move |y| DVec3::new(f64::from(x) * 0.25 - 13.0, f64::from(y) * 0.1 + 4.0, -2.0)))
        {
            assert!(ground.shows_a_front(eye, eye + (aim - eye) * 5.0), "{aim}");
        }
    }
}
