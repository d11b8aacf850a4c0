//! `bake-nav sector` and `join`, against a bake of the whole level.

use serde_json::{Value, json};

use super::{bake_and_join, cut};
use crate::support::Project;
use crate::support::city::{list, number};
use crate::support::levels::{Level, floor};

/// A floor over eight sectors. A wall along their border has a door, and beyond it are a pond and a platform.
fn yard() -> Level {
    let mut level = floor(60.0, 20.0);
    level.add("wall", [-0.2, 0.0, -20.0], [0.2, 3.0, -1.0]);
    level.add("wall", [-0.2, 0.0, 1.0], [0.2, 3.0, 20.0]);
    level.add("door", [-0.05, 0.0, -1.0], [0.05, 3.0, 1.0]).extras = json!({"gate": true});
    level.add("pond", [26.0, 0.0, -6.0], [38.0, 0.01, 6.0]).extras = json!({"nav_area": "water", "nav_cost": 9});
    level.add("platform", [28.0, 0.0, 10.0], [36.0, 1.2, 16.0]);
    level.add("lone", [-70.0, -0.5, 40.0], [-60.0, 0.0, 50.0]);
    level
}

/// The costs of the queries' paths on both meshes, which must be alike.
#[track_caller]
fn compare(project: &Project, options: &str, queries: Value) -> Vec<Option<f64>> {
    project.line(&format!("bake-nav level.glb -o whole.nav --report whole.json {options}")).succeeds();
    bake_and_join(project, "bake-nav", options, "joined.nav");
    let [whole, joined] = ["whole.json", "joined.json"].map(|report| project.json(report)["agents"][0].take());
    assert_eq!(joined["islands"], whole["islands"]);
    assert!((number(&joined["area_m2"]) / number(&whole["area_m2"]) - 1.0).abs() < 1e-3, "{joined} {whole}");

    project.write("queries.json", queries.to_string());
    let [whole, joined] = ["whole", "joined"].map(|mesh| {
        let printed = project.line(&format!("bake-nav path {mesh}.nav --queries queries.json")).succeeds().stdout;
        Vec::from_iter(printed.lines().map(|line| line.parse::<Value>().unwrap()["cost"].as_f64()))
    });
    for ((whole, joined), query) in whole.iter().zip(&joined).zip(list(&queries)) {
        assert!((whole.unwrap_or(-1.0) / joined.unwrap_or(-1.0) - 1.0).abs() < 0.03, "{query}: {whole:?} {joined:?}");
    }
    joined
}

#[test]
fn gates_areas_and_links_work_across_borders() {
    let queries = json!([
        {"from": [-50, 0, 0], "to": [50, 0, 0]},
        {"from": [-50, 0, 0], "to": [50, 0, 0], "costs": {"water": 1}},
        {"from": [-50, 0, 0], "to": [50, 0, 0], "closed_gates": ["door"]},
        {"from": [20, 0, 13], "to": [34, 1.2, 13]},
        {"from": [-50, 0, 0], "to": [-65, 0, 45]},
    ]);
    let costs = compare(&cut(&yard()), "--ledge 1.5 --drop 2 --link -55,0,15,-62,0,42", queries);
    assert_eq!(Vec::from_iter(costs.iter().map(Option::is_some)), [true, true, false, true, true]);
    assert!(costs[0] > Some(100.5) && costs[1] < Some(100.1), "{costs:?}");
}

#[test]
fn a_seed_in_one_sector_keeps_all_that_it_reaches_and_drops_the_rest() {
    let queries = json!([{"from": [-50, 0, 0], "to": [55, 0, -15]}]);
    let project = cut(&yard());
    assert!(compare(&project, "--seed-point -50,0,0", queries)[0].is_some());
    assert_eq!(project.json("joined.json")["islands"], 1);
}

#[test]
fn random_mazes_have_the_paths_of_a_whole_bake() {
    for seed in 0..3 {
        let mut level = Level::maze(seed);
        level.parts.retain(|part| part.name != "thing");
        let mut random = fastrand::Rng::with_seed(seed);
        let mut point = || [random.f64() * 26.0 - 13.0, 0.0, random.f64() * 26.0 - 13.0];
        let queries = (0..30).map(|_| json!({"from": point(), "to": point()})).collect();
        assert!(compare(&cut(&level), "--radius 0.35", queries).iter().flatten().count() > 10);
    }
}

#[test]
fn sectors_with_other_agents_are_refused() {
    let mut level = Level::default();
    level.add("floor", [-10.0, -1.0, 2.0], [10.0, 0.0, 12.0]);
    let project = cut(&level);
    for (name, options) in [("x0_z0", ""), ("x-1_z0", "--radius 0.5")] {
        project.line(&format!("bake-nav sector sectors/with-margin/{name}.glb -o {name}.sector {options}")).succeeds();
    }
    project.line("bake-nav join x0_z0.sector x-1_z0.sector -o a.nav").fails(2, &["x0_z0.sector", "alike"]);
    project.line("bake-nav sector sectors/with-margin/x0_z0.glb -o a.sector --radius 4").fails(2, &["--margin"]);
}
