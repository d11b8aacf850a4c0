//! Lanes, turns, signals and parking.

use std::collections::BTreeSet;

use glam::{DVec2, DVec3};
use serde_json::{Value, json};

use crate::support::Project;
use crate::support::city::*;

fn by_id<'a>(entries: &'a Value, id: &Value) -> &'a Value {
    list(entries).find(|entry| entry["id"] == *id).unwrap()
}

fn turns_from<'a>(traffic: &'a Value, lane: &str) -> BTreeSet<&'a str> {
    list(&by_id(&traffic["lanes"], &json!(lane))["next"])
        .map(|next| text(&by_id(&traffic["lanes"], next)["turn"]))
        .collect()
}

#[test]
fn traffic_routes_through_every_junction_on_either_side() {
    let mut features = crossroads(json!({"class": "primary"}));
    features.push(street("fork", json!([[0, 0], [90, 50], [80, 0]]), json!({"parking": "left"})));
    for (side, sign) in [("right", -1.0), ("left", 1.0)] {
        let city = City::with(Project::new(), &features, &format!("--drive-on {side}"));
        let traffic = city.traffic();
        let report = city.project.json("traffic-report.json");
        assert_eq!((number(&report["lanes_connected"]), number(&report["lanes_off_road_m"])), (1.0, 0.0));
        let eastward = points(by_id(&traffic["lanes"], &json!("high@start/f2")));
        assert!(eastward[0].x < eastward[1].x && (eastward[0].y - sign * 4.95).abs() < 0.01);
        assert!(
            turns_from(&traffic, "high@start/f2").contains(side)
                && !turns_from(&traffic, "high@start/f1").contains(side)
        );
    }
}

#[test]
fn a_plan_forbids_turns() {
    let cases = [
        (json!({"turn": "left"}), vec!["right", "straight"]),
        (json!({"turn": "left", "only": true}), vec!["left"]),
        (json!({"from": "high", "to": "mill"}), vec!["straight"]),
    ];
    for (mut properties, left) in cases {
        properties["kind"] = json!("restriction");
        let traffic =
            City::new(&[crossroads(json!({})), vec![point("no", [-15.0, -1.0], properties)]].concat()).traffic();
        assert_eq!(Vec::from_iter(turns_from(&traffic, "high@start/f1")), left);
        assert_eq!(turns_from(&traffic, "mill@start/f1").len(), 3);
    }
    let mistyped = point("no", [-15.0, -1.0], json!({"kind": "restriction", "to": "mil"}));
    assert!(City::new(&[crossroads(json!({})), vec![mistyped]].concat()).problems()[0].contains("no such turn"));
}

fn cross(a: &[DVec3], b: &[DVec3]) -> bool {
    let parts = |[a, b]: [DVec2; 2], [c, d]: [DVec2; 2]| (b - a).perp_dot(c - a) * (b - a).perp_dot(d - a) < 0.0;
    let segments = |line: &[DVec3]| line.array_windows().map(|ends| ends.map(DVec3::truncate)).collect::<Vec<_>>();
    segments(a).into_iter().any(|a| segments(b).into_iter().any(|b| parts(a, b) && parts(b, a))) || a.last() == b.last()
}

#[test]
fn signals_never_give_green_to_streams_that_cross_and_give_it_to_each() {
    for seed in 0..8 {
        let mut random = fastrand::Rng::with_seed(seed);
        let count = random.u8(3..7);
        let mut arm = |number: u8| {
            let end =
                DVec2::from_angle((f64::from(number) + random.f64() * 0.4) * std::f64::consts::TAU / f64::from(count))
                    * 120.0;
            street(
                &number.to_string(),
                json!([[0, 0], end.to_array()]),
                json!({"lanes_forward": random.u8(1..4), "lanes_backward": random.u8(1..4)}),
            )
        };
        let mut features: Vec<Value> = (0..count).map(&mut arm).collect();
        features.push(point("lights", [0.0, 0.0], json!({"kind": "junction", "control": "signals"})));
        let traffic = City::with(Project::new(), &features, ["", "--drive-on left"][seed as usize % 2]).traffic();
        let junction = list(&traffic["junctions"]).find(|junction| junction["control"] == "signals").unwrap();
        let mut served = BTreeSet::new();
        for phase in list(&junction["phases"]) {
            let green: Vec<_> = list(&phase["green"]).map(|id| points(by_id(&traffic["lanes"], id))).collect();
            let walks: Vec<_> = list(&phase["walk"]).map(|id| points(by_id(&traffic["walkways"], id))).collect();
            for line in &green {
                assert!(
                    green.iter().filter(|other| other[0] != line[0]).chain(&walks).all(|other| !cross(line, other)),
                    "seed {seed}"
                );
            }
            served.extend(list(&phase["green"]).chain(list(&phase["walk"])).map(text));
        }
        let crossings =
            list(&traffic["walkways"]).filter(|walkway| walkway["kind"] == "crossing").map(|walkway| &walkway["id"]);
        assert_eq!(served, list(&junction["turns"]).chain(crossings).map(text).collect(), "seed {seed}");
    }
}

#[test]
fn phases_fill_the_cycle() {
    let city = City::new(&crossroads(json!({"class": "secondary"})));
    city.project.line("bake-traffic layout.geojson --cycle 150 -o traffic.json").succeeds();
    let traffic = city.project.json("traffic.json");
    let phases = list(&traffic["junctions"]).flat_map(|junction| list(&junction["phases"]));
    let seconds: f64 = phases
        .flat_map(|phase| ["green", "amber", "red"].map(|light| number(&phase[format!("{light}_seconds")])))
        .sum();
    assert!((seconds - 150.0).abs() <= 2.0, "{seconds}");
}

#[test]
fn a_side_street_yields_to_the_main_one() {
    let features = [
        street("main", json!([[-80, 0], [80, 0]]), json!({"class": "tertiary"})),
        street("side", json!([[0, 0], [0, 80]]), json!({})),
    ];
    let traffic = City::new(&features).traffic();
    let waits: Vec<_> = list(&traffic["lanes"])
        .flat_map(|lane| list(&lane["yields_to"]).map(move |other| (lane, text(other))))
        .collect();
    assert!(
        waits.len() > 3 && waits.iter().all(|(lane, other)| other.starts_with("main") && lane["turn"] != "straight")
    );
}

#[test]
fn no_lane_leads_into_a_dead_end_that_is_too_short_to_turn_in() {
    let city = City::new(&[crossroads(json!({})).remove(0), street("stub", json!([[0, 0], [0, 9]]), json!({}))]);
    let traffic = city.traffic();
    assert!(list(&traffic["lanes"]).all(|lane| lane["junction"].is_null() || !text(&lane["id"]).contains(">stub")));
    assert_eq!(traffic["problems"], json!([]));
}

#[test]
fn cars_park_along_their_curb_facing_the_traffic_and_clear_of_crossings() {
    let mut features = crossroads(json!({"parking": "left", "width": 9}));
    features.push(point("school", [40.0, 0.0], json!({"kind": "crossing"})));
    let traffic = City::new(&features).traffic();
    let places: Vec<_> = list(&traffic["parking"]).filter(|place| text(&place["id"]).starts_with("high")).collect();
    assert!(places.len() > 8);
    for place in places {
        assert_eq!((number(&place["at"][2]), number(&place["forward"][0])), (-3.4, -1.0));
        assert!((number(&place["at"][0]) - 40.0).abs() >= 9.5 && number(&place["at"][0]).abs() > 20.0);
    }
}

#[test]
fn lanes_over_a_hole_are_flagged() {
    let pit = rectangle("pit", [30.0, -5.0, 36.0, 5.0], json!({"kind": "modifier", "effect": "hole"}));
    let traffic = City::new(&[crossroads(json!({})), vec![pit]].concat()).traffic();
    assert_eq!(
        list(&traffic["problems"]).map(|problem| text(&problem["id"])).collect::<Vec<_>>(),
        ["high@mill/b1", "high@mill/f1"]
    );
}
