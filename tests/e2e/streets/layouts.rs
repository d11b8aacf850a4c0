//! What is made of a plan.

use glam::DVec2;
use serde_json::json;

use crate::support::Project;
use crate::support::city::*;

#[test]
fn a_crossroads_has_rounded_curbs_sharp_blocks_and_a_crossing_on_each_arm() {
    let city = City::new(&crossroads(json!({"width": 8, "sidewalk": 3})));
    city.assert_tiles("");
    assert_eq!(city.at(0.0, 0.0)["id"], "high+mill");
    let kinds = [[30.0, 3.9], [30.0, 4.1], [30.0, 7.1], [4.5, 4.5], [6.9, 6.9], [7.1, 7.1]]
        .map(|[x, y]| text(&city.at(x, y)["kind"]));
    assert_eq!(kinds, ["road", "sidewalk", "block", "junction", "sidewalk", "block"]);
    assert_eq!((city.all("crossing").len(), city.nodes("dead_end").len()), (4, 4));
    assert!(city.problems().is_empty());
}

#[test]
fn junctions_of_three_to_nine_arms_are_one_feature_each() {
    for count in 3..10 {
        let arm = |arm: usize| DVec2::from_angle(0.3 + arm as f64 * 5.9 / count as f64) * 120.0;
        let arms: Vec<_> = (0..count)
            .map(|number| street(&format!("{number}"), json!([[0, 0], arm(number).to_array()]), json!({})))
            .collect();
        let city = City::new(&arms);
        city.assert_tiles("");
        assert_eq!(list(&city.nodes("junction")[0]["turns"]).count(), count * (count - 1));
        assert_eq!((city.nodes("junction").len(), city.all("road").len()), (1, count));
    }
}

#[test]
fn a_street_meets_another_from_a_metre_short_or_a_little_past() {
    for (north, junctions, dead_ends) in [(-0.9, 1, 3), (-4.0, 1, 3), (2.5, 1, 3), (-12.0, 0, 4)] {
        let city =
            City::new(&[crossroads(json!({})).remove(0), street("mill", json!([[0, -80], [0, north]]), json!({}))]);
        assert_eq!((city.nodes("junction").len(), city.nodes("dead_end").len()), (junctions, dead_ends), "{north}");
    }
}

#[test]
fn a_curve_goes_smoothly_through_its_points() {
    let city = City::new(&[street("bow", json!([[0, 0], [50, 30], [100, 0]]), json!({"curve": true}))]);
    let line: Vec<DVec2> = list(&city.all("centre_line")[0]["geometry"]["coordinates"]).map(place).collect();
    assert!(line.array_windows().any(|&segment| distance(segment, DVec2::new(50.0, 30.0)) < 0.2));
    assert!(line.array_windows().all(|&[a, b, c]| (b - a).angle_to(c - b).abs() < 0.15));
}

#[test]
fn a_roundabout_turns_as_traffic_does_and_keeps_its_island() {
    let ring = json!([[20, 0], [0, -20], [-20, 0], [0, 20], [20, 0]]);
    let mut features = crossroads(json!({}));
    features.push(street("ring", ring, json!({"roundabout": true, "curve": true})));
    for (side, sense) in [("right", 1.0), ("left", -1.0)] {
        let city = City::with(Project::new(), &features, &format!("--drive-on {side}"));
        assert_eq!((text(&city.at(0.0, 0.0)["kind"]), city.nodes("junction").len()), ("block", 4));
        let traffic = city.traffic();
        let ring: Vec<_> = list(&traffic["lanes"])
            .filter(|lane| lane["road"].as_str().is_some_and(|road| road.starts_with("ring")))
            .collect();
        assert_eq!(ring.len(), 4);
        assert!(ring.iter().map(|lane| points(lane)).all(|line| line[0].cross(line[1]).z * sense > 0.0));
    }
}

#[test]
fn a_turning_circle_gives_way_to_a_building_and_to_the_boundary() {
    let lane = street("lane", json!([[0, 0], [100, 0]]), json!({}));
    let radii = |more: &[serde_json::Value]| {
        let city = City::new(&[std::slice::from_ref(&lane), more].concat());
        city.nodes("dead_end").iter().map(|node| number(&node["radius"])).collect::<Vec<_>>()
    };
    assert_eq!(radii(&[]), [7.5, 7.5]);
    assert_eq!(radii(&[rectangle("house", [98.0, 7.0, 110.0, 20.0], json!({"kind": "building"}))]), [0.0, 7.5]);
    assert_eq!(radii(&[rectangle("edge", [-50.0, -50.0, 103.0, 50.0], json!({"kind": "boundary"}))]), [7.5]);
}

#[test]
fn a_narrow_street_that_starts_inside_a_wide_one_leaves_no_step_in_the_curb() {
    let city = City::new(&[
        street("west", json!([[-100, 0], [0, 0]]), json!({"width": 7})),
        street("east", json!([[0, 0], [100, 0]]), json!({"width": 14})),
        street("slip", json!([[0, 0], [30, -3], [70, -40]]), json!({"oneway": true})),
    ]);
    let widths = [-1.0, 1.0].map(|east| city.paved_across(east, [-20.0, 0.0]));
    assert!((widths[0] - widths[1]).abs() < 0.5, "{widths:?}");
}

#[test]
fn a_plan_moves_removes_and_adds_crossings() {
    let mut features = crossroads(json!({}));
    features.push(point("moved", [20.0, 1.0], json!({"kind": "crossing", "width": 4})));
    features.push(point("gone", [-12.0, 0.0], json!({"kind": "crossing", "width": 0})));
    features.push(point("added", [0.0, 50.0], json!({"kind": "crossing"})));
    features.push(point("lost", [50.0, 50.0], json!({"kind": "crossing"})));
    let city = City::new(&features);
    let at = |x: f64, y: f64| {
        city.all("crossing")
            .into_iter()
            .find(|it| contains(it, DVec2::new(x, y)))
            .map(|it| text(&it["properties"]["id"]))
    };
    assert_eq!(
        [at(21.9, -3.0), at(10.0, 0.0), at(-10.0, 0.0), at(0.0, 50.0)],
        [Some("moved"), None, None, Some("added")]
    );
    assert_eq!(city.all("crossing").len(), 4);
    assert_eq!(city.problems(), ["this crossing is on no road; move it onto one"]);
}

#[test]
fn unknown_properties_are_carried_through() {
    let city = City::new(&crossroads(json!({"name": "<b>High</b> \"St\"", "wealth": 3, "district": "mine"})));
    for properties in [city.at(40.0, 0.0), city.at(40.0, 4.0), &city.traffic()["lanes"][0]["properties"]] {
        assert_eq!((&properties["name"], &properties["wealth"]), (&json!("<b>High</b> \"St\""), &json!(3)));
        assert_eq!(properties["plan_district"], "mine");
    }
}

#[test]
fn a_moved_street_changes_only_the_features_beside_it() {
    let grid = |shift: f64| {
        let lines = (0..5).flat_map(|index| {
            let at = f64::from(index) * 90.0;
            let moved = at + if index == 1 { shift } else { 0.0 };
            [
                (format!("n{index}"), json!([[moved, 0], [moved, 360]])),
                (format!("e{index}"), json!([[0, at], [360, at]])),
            ]
        });
        City::new(&lines.map(|(id, line)| street(&id, line, json!({}))).collect::<Vec<_>>())
    };
    let [before, after] = [grid(0.0), grid(7.0)];
    let ids = |city: &City| city.faces(0).iter().map(|face| face["properties"]["id"].clone()).collect::<Vec<_>>();
    assert_eq!(ids(&before), ids(&after));
    for (old, new) in before.faces(0).into_iter().zip(after.faces(0)) {
        assert!(old == new || rings(old).concat().iter().any(|corner| corner.x < 180.0), "{}", old["properties"]["id"]);
    }
}

#[test]
fn a_later_plan_corrects_an_earlier_one() {
    let project = Project::new();
    project.write("base.geojson", plan(&crossroads(json!({"sidewalk": 4}))));
    let change = |properties| json!({"type": "Feature", "properties": properties, "geometry": null});
    let changes =
        [json!({"id": "high", "width": 12}), json!({"id": "mill", "remove": true}), json!({"id": "hihg", "width": 9})];
    project.write("fixes.geojson", plan(&changes.map(change)));
    let city = City::bake(project, "base.geojson fixes.geojson --report report.json");
    assert_eq!((city.paved_across(0.0, [-30.0, 30.0]), text(&city.at(0.0, 9.9)["kind"])), (12.0, "sidewalk"));
    assert!(text(&city.project.json("report.json")["warnings"][0]).ends_with("did you mean `high`?"));
}

#[test]
fn streets_are_cut_into_a_terrain_that_is_too_steep() {
    for (option, percent) in [("", 15.0), ("--max-grade 8", 8.0)] {
        let project = Project::new();
        let options = terrain(&project, |east, _| 50.0 + (east * 0.4).clamp(-5.0, 5.0));
        let city =
            City::with(project, &crossroads(json!({}))[..1], &format!("--report report.json {options} {option}"));
        let steepest = number(&city.project.json("report.json")["steepest_grade_percent"]);
        assert!(steepest < percent + 0.5 && steepest > percent * 0.8, "{steepest}");
    }
}

#[test]
fn problems_are_flagged_where_they_are_and_fail_a_budget() {
    let city = City::with(
        Project::new(),
        &[
            street("high", json!([[-80, 0, 0], [80, 0, 0]]), json!({})),
            street("flyover", json!([[0, -80, 6], [0, 80, 6]]), json!({})),
            street("cliff", json!([[200, 0, 0], [200, 40, 20]]), json!({})),
        ],
        "--preview map.png",
    );
    let found: Vec<_> = city
        .all("problem")
        .iter()
        .map(|it| (text(&it["properties"]["id"]), place(&it["geometry"]["coordinates"]).x))
        .collect();
    assert_eq!(found, [("cliff@start", 200.0), ("flyover+high", 0.0)]);
    assert!(
        image::load_from_memory(&city.project.read("map.png"))
            .unwrap()
            .to_rgb8()
            .pixels()
            .any(|pixel| pixel.0 == [225, 35, 45])
    );
    city.project.write("budgets.toml", "[[budget]]\nfiles = 'layout.geojson'\nmax-problems = 1");
    city.project.line("bake-check budgets.toml").fails(1, &[]);
}

#[test]
fn oncoming_lanes_keep_apart_at_a_shallow_fork_and_round_a_hairpin() {
    let fork =
        vec![street("a", json!([[-50, 0], [300, 0]]), json!({})), street("b", json!([[0, 0], [300, 21]]), json!({}))];
    let hairpin = vec![street("a", json!([[0, 0], [120, 4], [0, 30]]), json!({}))];
    for features in [fork, hairpin] {
        let traffic = City::new(&features).traffic();
        let lanes: Vec<_> = list(&traffic["lanes"]).filter(|lane| lane["road"].is_string()).map(points).collect();
        for (own, other) in (0..lanes.len()).flat_map(|a| (0..lanes.len()).map(move |b| (a, b))).filter(|(a, b)| a != b)
        {
            let is_clear = |end: &glam::DVec3| {
                lanes[other].array_windows().all(|ends| distance(ends.map(|it| it.truncate()), end.truncate()) > 2.0)
            };
            assert!(lanes[own].iter().all(is_clear));
        }
        assert_eq!(traffic["problems"], json!([]));
    }
}

#[test]
fn a_street_along_the_boundary_is_flagged_on_every_side() {
    let sides = [[[0, 0], [90, 0]], [[90, 0], [90, 90]], [[90, 90], [0, 90]], [[0, 90], [0, 0]]];
    let mut features: Vec<_> =
        sides.iter().zip(["s", "e", "n", "w"]).map(|(line, id)| street(id, json!(line), json!({"name": id}))).collect();
    features.push(rectangle("edge", [0.0, 0.0, 90.0, 90.0], json!({"kind": "boundary"})));
    assert_eq!(City::new(&features).problems().len(), 4);
}

#[test]
fn a_one_way_street_into_a_dead_end_is_flagged() {
    for (one_way, problems) in [(json!(true), 1), (json!(-1), 0)] {
        let city = City::new(&[
            crossroads(json!({})).remove(0),
            street("trap", json!([[0, 0], [0, 60]]), json!({"oneway": one_way})),
        ]);
        assert_eq!(city.problems().iter().filter(|problem| problem.contains("no way on")).count(), problems);
    }
}

#[test]
fn water_is_level_on_a_slope_and_flagged_where_that_digs_a_gorge() {
    for (east, problems) in [(50.0, 0), (140.0, 1)] {
        let project = Project::new();
        let options = terrain(&project, |east, _| 50.0 + east * 0.1);
        let pond = rectangle("pond", [20.0, 40.0, east, 70.0], json!({"kind": "water"}));
        let city = City::with(project, &[crossroads(json!({})).remove(0), pond], options);
        let ground = crate::support::ground::Ground::of(&city, "");
        let water = ground.triangles.iter().filter(|triangle| triangle.surface == "water");
        assert!(water.flat_map(|triangle| triangle.corners).all(|corner| (corner.z - 51.1).abs() < 0.02));
        assert_eq!(city.problems().len(), problems);
    }
}
