//! The command's files, its cache, and `bake-nav path`.

use serde_json::{Value, json};

use super::fixtures::{bake, bake_file, doorway, floor, ledge, terrain};
use crate::support::{Project, saved_forms};

fn answers(project: &Project, queries: Value, options: &str) -> Vec<Value> {
    project.write("queries.json", queries.to_string());
    let printed = project.line(&format!("bake-nav path level.nav --queries queries.json {options}")).succeeds().stdout;
    printed.lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn each_query_gets_a_line_with_its_path_or_the_reason_for_none() {
    let mut level = doorway(1.5);
    level.add("door", [-0.05, 0.0, -0.75], [0.05, 2.0, 0.75]).extras = json!({"gate": true, "id": "cellar door"});
    let project = bake(&level, "--link -3,0,3,3,0,3 --agent person --agent giant:radius=1").project;
    let query = |more: Value| {
        let mut query = json!({"from": [-4, 0, 0], "to": [4, 0, 0]});
        query.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        query
    };
    let [open, linked, shut, lost] = [
        json!({}),
        json!({"closed_gates": ["cellar door"]}),
        json!({"closed_gates": ["door"], "costs": {"link": null}}),
        json!({"to": [40, 0, 0]}),
    ]
    .map(query);
    let lines = answers(&project, json!([open, linked, shut, lost]), "");
    assert_eq!([&lines[0]["points"], &lines[0]["cost"]], [&json!([[-4.0, 0.0, 0.0], [4.0, 0.0, 0.0]]), &json!(8.0)]);
    assert_eq!(lines[1]["links"], json!([{"point": 1, "area": "link"}]));
    assert_eq!([&lines[2]["reason"], &lines[3]["reason"]], ["unreachable", "goal-off-mesh"]);
    assert_eq!(lines.iter().map(|line| line["reached"] == true).collect::<Vec<_>>(), [true, true, false, false]);
    assert!(answers(&project, json!([open]), "--agent giant")[0]["links"].is_array());
    assert_eq!(answers(&project, json!([lost]), "--reach 50 --preview paths.png")[0]["reached"], true);

    let bent = json!([{"from": [-4, 0, -3], "to": [4, 0, -3]}]);
    let count = |options: &str| answers(&project, bent.clone(), options)[0]["points"].as_array().unwrap().len();
    assert!(count("--turning-radius 1") > count(""));
    for form in saved_forms(&bent.to_string()) {
        project.write("queries.json", form);
        assert!(
            project
                .line("bake-nav path level.nav --queries queries.json")
                .succeeds()
                .stdout
                .starts_with("{\"reached\":true")
        );
    }
}

#[test]
fn a_bad_query_or_file_is_an_error_that_names_it() {
    let project = bake(&floor(3.0, 3.0), "").project;
    let refuses = |queries: &str, options: &str, words: &[&str]| {
        project.write("queries.json", queries);
        project.line(&format!("bake-nav path level.nav --queries queries.json {options}")).fails(2, words);
    };
    refuses(r#"[{"from": [0, 0, 0]}]"#, "", &["queries.json", "`to`"]);
    refuses(r#"[{"from": [0, 0, 0], "to": [1, 0, 0], "closed_gates": [4]}]"#, "", &["query 0", "unknown gate `4`"]);
    refuses(r#"[{"from": [0, 0, 0], "to": [1, 0, 0], "costs": {"ground": 0}}]"#, "", &["query 0", "above zero"]);
    refuses("[]", "--agent defalt", &["level.nav", "did you mean `default`"]);
    let file = project.read("level.nav");
    project.write("level.nav", &file[..file.len() - 1]);
    refuses("[]", "", &["level.nav", "cut short"]);
    project.line("bake-check inspect level.nav").fails(2, &["level.nav", "cut short"]);
}

#[test]
fn an_edit_rebakes_only_its_tile_and_gives_the_bytes_of_a_full_bake_at_any_thread_count() {
    let mut level = floor(30.0, 8.0);
    for x in [-20.0, 0.0, 20.0] {
        level.add("crate", [x, 0.0, 0.0], [x + 2.0, 1.0, 3.0]);
    }
    let options = "--tile-size 20 --drop 2 --jump 1";
    let project = bake(&level, &format!("{options} --tile-cache tiles")).project;
    level.parts[3].max.z = 4.0;
    project.write("level.glb", level.glb());
    project
        .line(&format!("bake-nav level.glb -o level.nav {options} --tile-cache tiles --report report.json"))
        .succeeds();
    let report = &project.json("report.json")["agents"][0];
    assert_eq!([&report["tiles"], &report["cached_tiles"]], [3, 2]);
    assert_eq!(project.read("level.nav"), bake(&level, &format!("{options} -j 1")).project.read("level.nav"));
}

#[test]
fn a_level_far_from_the_origin_is_as_exact_as_one_at_it() {
    let mut level = doorway(0.9);
    let offset = glam::DVec3::new(500_000.0, 300.0, -4_000_000.0);
    for part in &mut level.parts {
        part.min += offset;
        part.max += offset;
    }
    let [from, to] = [-4.0, 4.0].map(|x| (offset + glam::DVec3::X * x).to_array());
    let way = bake(&level, "").path(from, to).unwrap();
    assert!(way.len() == 2 && glam::DVec3::from(way[1].position).distance(to.into()) < 0.003, "{way:?}");
}

#[test]
fn the_glb_has_each_agent_s_triangles_and_links_and_detour_gets_a_file_for_each() {
    let baked = bake(&ledge(1.0), "--agent person:drop=2 --agent dog:radius=0.2 --detour-output out/tiles.bin");
    let file = gltf::Gltf::from_slice(&baked.project.read("mesh.glb")).unwrap();
    assert_eq!(file.nodes().map(|node| node.name().unwrap()).collect::<Vec<_>>(), ["person", "dog"]);
    assert_eq!(baked.project.json("report.json")["triangles"], baked.triangles().len());
    let extras: Value = file.nodes().next().unwrap().extras().as_ref().unwrap().get().parse().unwrap();
    let links = extras["navmesh"]["links"].as_array().unwrap();
    assert!(
        links.len() == baked.mesh.link_count()
            && links.iter().all(|link| link["nav_area"] == "drop" && link["from"][1] == 1.0)
    );
    for name in ["out/tiles.bin", "out/tiles_dog.bin"] {
        assert!(baked.project.read(name).starts_with(b"TESM\x01\0\0\0"));
    }
}

#[test]
fn the_measured_error_rises_with_the_mesh_s() {
    let error = |bump: f64| {
        let level = terrain(100, 0.1, |x, z| bump * (x * 5.0).sin() * (z * 5.0).sin());
        bake_file("level.obj", level.as_bytes(), "").report()["error"]["mean_height_m"].as_f64().unwrap()
    };
    // These bumps are within the tolerance, so the mesh is flat, and off by their mean height.
    assert!(error(0.0) < 1e-6 && (0.003..0.008).contains(&error(0.009)), "{}", error(0.009));
}

#[test]
fn a_level_on_its_side_or_upside_down_is_an_error_that_says_what_to_change() {
    let project = Project::new();
    project.write("wall.obj", crate::support::manual::WALL);
    project.line("bake-nav wall.obj -o level.nav").fails(2, &["wall.obj", "fits nowhere", "--up"]);
    project.write("ceiling.obj", "v 0 0 0\nv 9 0 0\nv 9 0 9\nv 0 0 9\nf 1 2 3 4\n");
    project.line("bake-nav ceiling.obj -o level.nav").fails(2, &["floors face down"]);
}

#[test]
fn budgets_count_triangles_and_islands() {
    let baked = bake(&doorway(0.6), "--agent person --agent dog:radius=0.25");
    let triangles = baked.triangles().len();
    baked.project.write(
        "budgets.toml",
        format!("[[budget]]\nfiles = \"*.nav\"\nmax-triangles = {triangles}\nmax-islands = 2\n"),
    );
    let said = baked.project.line("bake-check budgets.toml").fails(1, &["3 islands, 1 over max-islands = 2"]).stdout;
    assert!(said.contains(&format!("{triangles} triangles, within")), "{said}");
}
