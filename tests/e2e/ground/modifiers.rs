//! Holes, dents and paint.

use serde_json::json;

use crate::support::city::*;
use crate::support::ground::Ground;

#[test]
fn modifiers_cut_holes_make_dents_and_paint_curbs() {
    let mut features = crossroads(json!({"width": 8}));
    features.push(rectangle("stairs", [30.0, 3.0, 34.0, 9.0], json!({"kind": "modifier", "effect": "hole"})));
    let city = City::new(&features);
    let modifiers = [
        rectangle("pothole", [-42.0, -3.0, -40.0, -1.0], json!({"effect": "dent", "depth": 0.1})),
        rectangle(
            "hydrant",
            [40.0, 0.0, 46.0, 8.0],
            json!({"effect": "material", "material": "#ff0000", "on": "curb"}),
        ),
        rectangle("patch", [50.0, 0.0, 54.0, 8.0], json!({"effect": "material", "material": "setts", "on": "road"})),
        rectangle("astray", [900.0, 0.0, 904.0, 8.0], json!({"effect": "hole"})),
    ];
    city.project.write("modifiers.geojson", plan(&modifiers));
    let ground = Ground::of(&city, "--modifiers modifiers.geojson");

    assert!([3.5, 4.1, 8.0].iter().all(|&north| ground.layers(32.0, north).is_empty()));
    let is_rim = |at: &glam::DVec3| {
        at.truncate().abs().max_element() > 80.0 || (29.99..34.01).contains(&at.x) && (2.99..9.01).contains(&at.y)
    };
    assert!(ground.open_edges().iter().all(is_rim));
    assert!((ground.height(-45.0, -2.0) - ground.height(-41.0, -2.0) - 0.1).abs() < 0.005);
    assert!((ground.height(-45.0, -2.0) - ground.height(-42.1, -2.0)).abs() < 0.002);

    let across = |east: f64| [2.0, 4.1, 5.0].map(|north| ground.top(east, north).material.as_str());
    assert_eq!(across(43.0), ["road_asphalt", "curb_#ff0000", "sidewalk_paving"]);
    assert_eq!(across(52.0), ["road_setts", "curb_granite", "sidewalk_paving"]);
    assert!(ground.triangles.iter().any(|triangle| triangle.material == "curb_#ff0000" && triangle.normal().y < -0.99));
    assert_eq!(city.project.json("ground.json")["problems"][0]["id"], "modifiers.geojson: astray");
}

#[test]
fn a_bad_modifier_is_named() {
    let city = City::new(&crossroads(json!({})));
    for (properties, cause) in
        [(json!({}), "no `effect`"), (json!({"effect": "material", "material": "sets"}), "did you mean `setts`")]
    {
        city.project.write("bad.geojson", plan(&[rectangle("oops", [0.0, 0.0, 2.0, 2.0], properties)]));
        city.project
            .line("bake-ground layout.geojson --modifiers bad.geojson -o a.glb")
            .fails(2, &["bad.geojson", "oops`", cause]);
    }
}
