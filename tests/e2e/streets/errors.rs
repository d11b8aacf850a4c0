//! Bad plans.

use serde_json::json;

use crate::support::Project;
use crate::support::city::*;

#[test]
fn a_bad_feature_is_named_by_its_id_and_place() {
    let line = json!([[12, 34], [90, 34]]);
    let cases = [
        (street("bad", line.clone(), json!({"kind": "stret"})), "did you mean `street`"),
        (street("bad", line.clone(), json!({"width": "wide"})), "`width` is `wide`"),
        (street("bad", line.clone(), json!({"width": 5, "lanes_forward": 3})), "too narrow"),
        (street("bad", line.clone(), json!({"lanes_forward": 0, "lanes_backward": 0})), "no lanes"),
        (street("bad", line.clone(), json!({"oneway": true, "lanes_backward": 2})), "lanes both ways"),
        (street("bad", line, json!({"level": 0.5})), "whole number"),
        (rectangle("bad", [12.0, 34.0, 50.0, 60.0], json!({})), "needs a `kind`"),
        (rectangle("bad", [12.0, 34.0, 50.0, 60.0], json!({"kind": "modifier", "effect": "pit"})), "effect `pit`"),
        (rectangle("bad", [12.0, 34.0, 50.0, 60.0], json!({"kind": "district", "people": 3})), "`people`"),
        (point("bad", [12.0, 34.0], json!({"kind": "restriction"})), "forbids nothing"),
    ];
    let project = Project::new();
    for (feature, cause) in cases {
        project.write("plan.geojson", plan(&[crossroads(json!({})), vec![feature]].concat()));
        project
            .line("bake-streets plan.geojson -o layout.geojson")
            .fails(2, &["plan.geojson: feature 3 `bad` at 12.0, 34.0", cause]);
    }
    assert!(!project.exists("layout.geojson"));
}

#[test]
fn a_file_that_is_no_plan_gets_its_cause() {
    let city = City::new(&crossroads(json!({})));
    let in_metres = plan(&[street("a", json!([[0, 0], [500, 0]]), json!({}))]).replace("\"units\":\"metres\",", "");
    let cases = [
        ("a.geojson", in_metres.clone(), "\"units\": \"metres\""),
        ("a.geojson", in_metres.replace("500", "50"), "\"units\": \"metres\""),
        ("a.geojson", plan(&[]), "no street"),
        ("a.geojson", String::new(), "empty"),
        ("a.geojson", city.project.text("layout.geojson"), "this is a layout"),
        ("a.svg", "<svg".into(), "not valid SVG"),
        ("a.svg", "<g>".repeat(5000), "nested"),
        ("a.dxf", "0".into(), "not a plan format"),
    ];
    for (name, contents, cause) in cases {
        city.project.write(name, contents);
        city.project.line(&format!("bake-streets {name} -o out.geojson")).fails(2, &[name, cause]);
    }
}

#[test]
fn a_damaged_layout_is_refused_by_every_reader() {
    let city = City::new(&crossroads(json!({})));
    let whole = city.project.text("layout.geojson");
    let cases = [
        (whole[..whole.len() / 2].to_owned(), "not a whole layout"),
        (city.project.text("plan.geojson"), "give it to bake-streets"),
        (whole.replace("\"layout_version\":1", "\"layout_version\":2"), "update Bakehouse"),
        (whole.replacen("\"road\":\"high@mill\"", "\"road\":\"gone\"", 1), "no road is `gone`"),
        (whole.replacen("\"lanes_forward\":1", "\"lanes_forward\":0", 1), "has no lane 1"),
    ];
    for (contents, cause) in cases {
        city.project.write("bad.geojson", contents);
        for line in ["bake-ground bad.geojson -o a.glb", "bake-traffic bad.geojson -o a.json"] {
            city.project.line(line).fails(2, &["bad.geojson", cause]);
        }
    }
}
