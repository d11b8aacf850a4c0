//! `bake-tome sector` and `join`.

use serde_json::{Value, json};

use super::{bake_and_join, bake_each, cut};
use crate::support::Project;
use crate::support::city::list;
use crate::support::levels::Level;

const HOLE: &str = "--smallest-hole 0.5";

fn verify(project: &Project, models: &str) -> Value {
    project.line(&format!("bake-tome verify {models} level.tome --views 60 --rays 4000 --report v.json")).succeeds();
    project.json("v.json")
}

fn own_models(project: &Project) -> String {
    let index = project.json("sectors.json");
    let files: Vec<&str> = list(&index["sectors"]).filter_map(|sector| sector["models"]["level"].as_str()).collect();
    files.join(" ")
}

#[test]
fn a_joined_tome_loses_nothing_and_culls_as_well_as_a_whole_one() {
    for (seed, offset) in [(1, 0.0), (2, 0.0), (3, 40_000.0)] {
        let mut level = Level::maze(seed);
        for part in &mut level.parts {
            let step = part.rotation().inverse() * glam::DVec3::new(offset, 0.0, -offset);
            part.min += step;
            part.max += step;
        }
        let project = cut(&level);
        project.line(&format!("bake-tome level.glb -o level.tome --grid-angle 0 {HOLE}")).succeeds();
        let whole = verify(&project, "level.glb")["overdraw"].as_f64().unwrap();
        bake_and_join(&project, "bake-tome", HOLE, "level.tome");
        let joined = verify(&project, &own_models(&project))["overdraw"].as_f64().unwrap();
        assert!(joined < 1.2 * whole, "seed {seed}: {joined} against {whole}");
        assert_eq!(project.json("joined.json")["objects"], level.parts.len());
    }
}

#[test]
fn a_gate_on_a_border_is_one_gate() {
    let project = cut(&Level::with_door());
    bake_and_join(&project, "bake-tome", "--gates door", "level.tome");
    assert_eq!(project.json("joined.json")["gates"], 1);
    let camera = |gates: Value| json!({"eye": [-3, 1.5, 0], "forward": [1, 0, 0], "fov_y": 60, "aspect": 1, "near": 0.1, "closed_gates": gates});
    project.write("cameras.json", json!([camera(json!([])), camera(json!(["door"]))]).to_string());
    let printed = project.line("bake-tome query level.tome --cameras cameras.json").succeeds().stdout;
    let tome = bakehouse_tome_query::Tome::open(&project.read("level.tome")).unwrap();
    let far = (0..).map_while(|index| tome.object(index)).find(|object| object.name == "far").unwrap().id;
    let sees_far = |line: &str| list(&line.parse::<Value>().unwrap()["visible"]).any(|id| id == far);
    assert_eq!(Vec::from_iter(printed.lines().map(sees_far)), [true, false]);
}

#[test]
fn the_order_of_the_sectors_changes_no_byte() {
    let project = cut(&Level::maze(4));
    let files = bake_each(&project, "bake-tome sector", "sector");
    let reversed: Vec<&str> = files.split(' ').rev().collect();
    project.line(&format!("bake-tome join {files} -o a.tome -j 1")).succeeds();
    project.line(&format!("bake-tome join {} -o b.tome", reversed.join(" "))).succeeds();
    assert!(project.read("a.tome") == project.read("b.tome"));
}

#[test]
fn sectors_that_do_not_belong_together_are_refused() {
    let project = cut(&Level::hall());
    bake_each(&project, "bake-tome sector", "sector");
    let first = "sectors/with-margin/x0_z0.glb";
    project.line(&format!("bake-tome sector {first} -o finer.sector --smallest-hole 0.4")).succeeds();
    project.line(&format!("bake-nav sector {first} -o nav.sector")).succeeds();
    let mut damaged = project.read("x0_z0.sector");
    *damaged.last_mut().unwrap() ^= 1;
    project.write("damaged.sector", damaged);
    for (arguments, words) in [
        ("join x-1_z0.sector x-1_z-1.sector x0_z-1.sector finer.sector", &["finer.sector", "--smallest-hole"][..]),
        ("join finer.sector x0_z0.sector", &["both x0_z0"]),
        ("join x-1_z0.sector x-1_z-1.sector x0_z-1.sector", &["x0_z0 beside it is missing"]),
        ("join nav.sector", &["nav.sector", "did not write this"]),
        ("join damaged.sector", &["damaged.sector", "damaged"]),
    ] {
        project.line(&format!("bake-tome {arguments} -o out/a.tome")).fails(2, words);
    }
    project.line("bake-tome sector level.glb -o out/a.sector").fails(2, &["level.glb", "no sector"]);
    project.line(&format!("bake-tome sector {first} -o out/a.sector --smallest-hole 2")).fails(2, &["--margin"]);
    assert!(!project.exists("out"));
}
