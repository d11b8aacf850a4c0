//! Sectors as jobs of `bake`, and the rules of `bake --init town`.

use std::collections::BTreeMap;

use serde_json::json;

use crate::support::Project;
use crate::support::city::{list, plan, rectangle, street, text};
use crate::support::levels::Level;

const RULES: &str = "
[[rule]]
name = 'joined'
inputs = ['out/*.sector']
tool = 'nav join'
output = 'out/level.nav'

[[rule]]
name = 'each'
each = 'out/sectors/with-margin/*.glb'
tool = 'nav sector'
output = 'out/{stem}.sector'

[[rule]]
name = 'cut'
inputs = ['level.glb']
tool = 'sectors'
output = 'out/sectors.json'
outputs = ['out/sectors/with-margin/*.glb']
options = { sector-size = 32 }
";

fn slabs(places: &[f64]) -> Project {
    let project = Project::new();
    project.write("bake-rules/default.toml", RULES);
    write_slabs(&project, places);
    project
}

fn write_slabs(project: &Project, places: &[f64]) {
    let mut level = Level::default();
    places.iter().for_each(|&x| _ = level.add(&format!("slab {x}"), [x, -1.0, 2.0], [x + 8.0, 0.0, 12.0]));
    project.write("level.glb", level.glb());
}

/// Bakes, and gives the sorted names of the jobs that had this outcome.
#[track_caller]
fn jobs(project: &Project, options: &str, outcome: &str) -> Vec<String> {
    project.line(&format!("bake --report r.json {options}")).succeeds();
    let report = project.json("r.json");
    let jobs = list(&report["jobs"]).filter(|job| job["outcome"] == outcome);
    let mut names = Vec::from_iter(jobs.map(|job| text(&job["name"]).to_owned()));
    names.sort();
    names
}

#[test]
fn jobs_follow_the_sectors_that_come_and_go_in_one_bake() {
    let project = slabs(&[2.0, 200.0]);
    assert!(project.line("bake -n").succeeds().stdout.contains("out/level.nav"));
    let all = ["out/level.nav", "out/sectors.json", "out/x0_z0.sector", "out/x6_z0.sector"];
    assert_eq!(jobs(&project, "joined", "baked"), all);
    assert_eq!(jobs(&project, "", "up_to_date"), all);

    write_slabs(&project, &[2.0, 400.0]);
    assert_eq!(jobs(&project, "", "baked"), ["out/level.nav", "out/sectors.json", "out/x12_z0.sector"]);
    let fresh = slabs(&[2.0, 400.0]);
    fresh.line("bake").succeeds();
    assert!(project.read("out/level.nav") == fresh.read("out/level.nav"));
    project.line("bake --prune").succeeds();
    assert!(!project.exists("out/x6_z0.sector") && !project.exists("out/sectors/with-margin/x6_z0.glb"));
}

#[test]
fn another_checkout_fetches_the_sectors_that_it_shares() {
    let [first, second] = [[2.0, 200.0], [2.0, 400.0]].map(|places| slabs(&places));
    let cache = format!("--cache {}", first.path("store").display());
    assert_eq!(jobs(&first, &cache, "baked").len(), 4);
    assert_eq!(jobs(&second, &cache, "fetched"), ["out/x0_z0.sector"]);
    first.line("bake --clean").succeeds();
    assert_eq!(jobs(&first, &cache, "fetched").len(), 4);
}

#[test]
fn a_pattern_of_outputs_that_could_not_be_followed_is_refused() {
    let project = slabs(&[2.0]);
    for (from, to, words) in [
        ("outputs = ['out/sectors/with-margin/*.glb']", "outputs = ['out/sectors/*/a.glb']", "a file's name"),
        ("'nav join'", "'nav joint'", "no subcommand `joint`"),
    ] {
        project.write("bake-rules/default.toml", RULES.replace(from, to));
        project.line("bake").fails(2, &["default.toml", words]);
    }
}

/// The rules of a new town, on a strip over four sectors that has a few houses at each end.
fn hamlets(east_m: f64) -> Project {
    let project = Project::new();
    project.line("bake --init town").succeeds();
    project.write("assets-src/town/plan.geojson.bake.toml", "terrain = false\nheight-range = false");
    project.write("assets-src/town/edits.toml", "");
    draw_hamlets(&project, east_m);
    project
}

fn draw_hamlets(project: &Project, east_m: f64) {
    let features = [
        street("west", json!([[190, -45], [190, -5]]), json!({})),
        street("east", json!([[east_m, -45], [east_m, -5]]), json!({})),
        rectangle("edge", [165.0, -45.0, 830.0, -5.0], json!({"kind": "boundary"})),
    ];
    project.write("assets-src/town/plan.geojson", plan(&features));
}

/// Without reports, which hold times.
fn outputs(project: &Project) -> BTreeMap<String, blake3::Hash> {
    let report = project.json("r.json");
    let paths = list(&report["jobs"]).flat_map(|job| list(&job["outputs"])).map(|output| text(&output["path"]));
    let paths = paths.filter(|path| !path.ends_with("-report.json"));
    paths.map(|path| (path.to_owned(), blake3::hash(&project.read(path)))).collect()
}

#[test]
fn a_moved_street_rebakes_only_its_sectors_and_gives_the_bytes_of_a_full_bake() {
    let project = hamlets(800.0);
    let west = |names: Vec<String>| names.into_iter().filter(|name| name.contains("x0_z0")).count();
    assert_eq!(west(jobs(&project, "", "baked")), 7);
    project.line("bake-check").succeeds();

    draw_hamlets(&project, 806.0);
    let again = jobs(&project, "", "baked");
    assert!(again.contains(&"baked/town/probes/x3_z0.probes".to_owned()), "{again:?}");
    assert_eq!(west(again), 0);
    let fresh = hamlets(806.0);
    jobs(&fresh, "", "baked");
    assert_eq!(outputs(&project), outputs(&fresh));
}

#[test]
fn a_town_of_one_s_own_is_not_overwritten() {
    let project = Project::new();
    project.write("assets-src/town/plan.geojson", "mine");
    assert!(project.line("bake --init town").succeeds().stdout.contains("kept assets-src/town"));
    assert!(project.text("assets-src/town/plan.geojson") == "mine" && !project.exists("assets-src/town/brick.toml"));
    Project::new().line("bake --init city").fails(2, &["`city`", "`town`"]);
}
