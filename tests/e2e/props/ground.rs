//! What props do to the ground and to the walkways.

use serde_json::json;

use super::{outline, rule};
use crate::support::Project;
use crate::support::city::*;
use crate::support::ground::Ground;
use crate::support::kit::*;

#[test]
fn a_subway_cuts_a_hole_a_hydrant_paints_its_curb_and_walkways_go_round_both() {
    let city = City::new(&high_street());
    prop(&city.project, "stairs.glb", [4.0, 1.0, 2.0]);
    let paint = "{ effect = 'material', material = '#ff0000', on = 'curb', size = [4, 2], at = [0, 1.8] }";
    let rules = rule(
        "subway",
        "model = 'stairs.glb'; on = 'curb'; count = 1; modifiers = [{ effect = 'hole', size = [3, 1] }]",
    ) + &rule(
        "hydrant",
        &format!("model = 'bin.glb'; on = 'curb'; offset = 1.6; count = 1; modifiers = [{paint}]"),
    );
    let scene = city.props(&rules, "--modifiers-output modifiers.geojson");
    let [subway, hydrant] = ["subway", "hydrant"].map(|name| scene.of_rule(name)[0]);

    let ground = Ground::of(&city, "--modifiers modifiers.geojson");
    assert_eq!(
        [1.4, 1.6].map(|aside| ground.layers(subway.at().x - f64::copysign(aside, subway.at().x), subway.at().y).len()),
        [0, 1]
    );
    let curb = |aside: f64| {
        ground.top(hydrant.at().x - aside.copysign(hydrant.at().x), 4.1_f64.copysign(hydrant.at().y)).material.as_str()
    };
    assert_eq!([1.9, 2.1].map(curb), ["curb_#ff0000", "curb_granite"]);

    let passes_through = |options: &str| {
        city.project
            .line(&format!("bake-traffic layout.geojson -o traffic.json --report report.json {options}"))
            .succeeds();
        let lines: Vec<_> = list(&city.project.json("traffic.json")["walkways"]).map(points).collect();
        let places: Vec<_> = lines
            .iter()
            .flat_map(|it| it.array_windows())
            .flat_map(|[a, b]| (0..600).map(|step| a.lerp(*b, f64::from(step) / 600.0).truncate()))
            .collect();
        let walked: f64 = lines.iter().flat_map(|it| it.array_windows()).map(|[a, b]| a.distance(*b)).sum();
        assert!(walked > 239.0, "{walked}");
        [subway, hydrant].map(|prop| {
            let half = outline(prop).into_iter().reduce(glam::DVec2::max).unwrap() - prop.at().truncate();
            places.iter().any(|at| (*at - prop.at().truncate()).abs().cmplt(half + 0.2).all())
        })
    };
    assert_eq!([passes_through(""), passes_through("--modifiers modifiers.geojson")], [[true; 2], [false; 2]]);
}

#[test]
fn nothing_hangs_over_the_cutting_that_leads_to_a_tunnel() {
    let project = Project::new();
    let options = terrain(&project, |east, _| 20.0 + (18.0 - east.abs() * 0.3).max(0.0));
    let parts = [("west", -150, -70, 0), ("tunnel", -70, 70, -1), ("east", 70, 150, 0)];
    let mut features =
        parts.map(|(id, from, to, level)| street(id, json!([[from, 0], [to, 0]]), json!({"level": level}))).to_vec();
    features.push(rectangle("wood", [-100.0, -15.0, 100.0, 15.0], json!({"kind": "park"})));
    let city = City::with(project, &features, options);
    let scene = city.props(&rule("trees", "model = 'post.glb'; on = 'park'; density = 8"), "");
    let ground = Ground::of(&city, "");
    assert!(scene.roots.iter().all(|it| (it.at().z - ground.height(it.at().x, it.at().y)).abs() < 0.15));
    assert!(scene.roots.iter().any(|it| it.at().y.abs() < 3.0) && scene.tally("trees")["illegal"]["hole"].is_u64());
}
