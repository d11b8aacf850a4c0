//! `bake-tome`'s cache and commands.

use serde_json::{Value, json};

use crate::support::levels::Level;
use crate::support::{Outcome, Project};

fn camera(more: Value) -> Value {
    let mut camera =
        json!({"eye": [-3, 1.5, 0], "forward": [1, 0, 0], "up": [0, 1, 0], "fov_y": 60, "aspect": 1.7, "near": 0.1});
    camera.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    camera
}

fn query(project: &Project, cameras: &[Value]) -> Outcome {
    project.write("cameras.json", json!(cameras).to_string());
    project.line("bake-tome query level.tome --cameras cameras.json")
}

fn lines(outcome: Outcome) -> Vec<Value> {
    outcome.succeeds().stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn an_edit_rebakes_only_its_tiles_and_gives_the_bytes_of_a_full_bake() {
    let (project, mut level) = (Project::new(), Level::maze(1));
    let bake = |level: &Level, options: &str| {
        level.bake(&project, &format!("--smallest-hole 0.2 {options}"));
        let report = project.json("report.json");
        (project.read("level.tome"), report["tiles"].as_u64().unwrap() - report["cached_tiles"].as_u64().unwrap())
    };
    assert!(bake(&level, "--tile-cache tiles").1 > 20);
    // A new first node changes every other's index.
    level.add("crate", [1.0, 0.0, 1.0], [2.5, 1.5, 2.5]);
    level.parts.rotate_right(1);
    let ((edited, rebaked), (full, _)) = (bake(&level, "--tile-cache tiles"), bake(&level, "-j 1"));
    assert!(edited == full && (1..=4).contains(&rebaked), "{rebaked}");

    for entry in std::fs::read_dir(project.path("tiles")).unwrap() {
        std::fs::write(entry.unwrap().path(), "damaged").unwrap();
    }
    assert!(bake(&level, "--tile-cache tiles").0 == full && bake(&level, "--tile-cache level.glb/tiles").0 == full);
    assert!(project.json("report.json")["warnings"].to_string().contains("not cached"));
}

#[test]
fn query_prints_ids_and_distances_and_obeys_gates_and_the_far_plane() {
    let (project, level) = (Project::new(), Level::with_door());
    level.bake(&project, "--gates door --non-targets shell");
    let (far, door) = (level.id("far"), level.id("door"));
    let answers = lines(query(
        &project,
        &[camera(json!({})), camera(json!({"closed_gates": [door]})), camera(json!({"far": 5}))],
    ));
    assert_eq!(
        [0, 1, 2].map(|at| answers[at]["visible"].clone()),
        [json!([far, 8, 9, door]), json!([8, 9, door]), json!([8, 9, door])]
    );
    assert!(
        (6.5..=6.8).contains(&answers[0]["distances_m"][0].as_f64().unwrap())
            && answers[0]["microseconds"].as_f64().unwrap() > 0.0
    );

    query(&project, &[camera(json!({"closed_gates": [1]}))])
        .fails(2, &["cameras.json: camera 0", "no gate has the id 1"]);
    query(&project, &[camera(json!({"closed_gates": [1.5]}))]).fails(2, &["camera 0: 1.5 is not a gate's id"]);
    query(&project, &[camera(json!({"forward": [0, 2, 0]}))]).fails(2, &["cameras.json: camera 0", "forward"]);
    query(&project, &[camera(json!({"fovy": 1}))]).fails(2, &["cameras.json", "fovy", "fov_y"]);
    project.write("level.tome", &project.read("level.tome")[..300]);
    query(&project, &[]).fails(2, &["level.tome", "cut short"]);
}

#[test]
fn a_camera_list_saved_on_windows_gives_the_answers_of_a_clean_one() {
    let (project, level) = (Project::new(), Level::with_door());
    level.bake(&project, "--gates door");
    let answers = |saved: &[u8]| {
        project.write("cameras.json", saved);
        let mut answers = lines(project.line("bake-tome query level.tome --cameras cameras.json"));
        answers.iter_mut().for_each(|answer| answer["microseconds"] = Value::Null);
        answers
    };
    let clean = format!("{:#}\n", json!([camera(json!({})), camera(json!({"closed_gates": [level.id("door")]}))]));
    let expected = answers(clean.as_bytes());
    assert_ne!(expected[0], expected[1]);

    let crlf = clean.replace('\n', "\r\n");
    let marked = format!("\u{FEFF}{crlf}");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    for saved in [crlf.as_bytes(), marked.as_bytes(), &utf16(u16::to_le_bytes), &utf16(u16::to_be_bytes)] {
        assert_eq!(answers(saved), expected);
    }
    let with_points = json!([camera(json!({})), camera(json!({"closed_gates": [level.id("door") as f64]}))]);
    assert_eq!(answers(with_points.to_string().as_bytes()), expected);
}

#[test]
fn one_huge_mesh_is_culled_in_clusters_that_share_out_its_triangles() {
    let (project, mut obj) = (Project::new(), String::new());
    for (first, part) in (1..).step_by(8).zip(&Level::two_rooms(0.0, 0.0).parts) {
        let plane = |corner: usize, axis: usize| if corner >> axis & 1 == 0 { part.low[axis] } else { part.high[axis] };
        obj.extend((0..8).map(|corner| format!("v {} {} {}\n", plane(corner, 0), plane(corner, 1), plane(corner, 2))));
        let quads = [[1, 3, 7, 5], [0, 4, 6, 2], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        obj.extend(
            quads.map(|quad: [usize; 4]| format!("f {}\n", quad.map(|corner| (first + corner).to_string()).join(" "))),
        );
    }
    project.write("level.obj", obj);
    project.line("bake-tome level.obj -o level.tome --cluster-size 1 --clusters-output clusters.json").succeeds();
    let clusters = project.json("clusters.json");
    let triangles = |cluster: &Value| serde_json::from_value::<Vec<u32>>(cluster["triangles"].clone()).unwrap();
    let mut all: Vec<u32> = clusters.as_array().unwrap().iter().flat_map(triangles).collect();
    all.sort();
    assert_eq!(all, (0..120).collect::<Vec<_>>());

    let answer = lines(query(&project, &[camera(json!({"eye": [-5.5, 1.5, 0]}))])).remove(0);
    let parts = answer["parts"].as_array().unwrap().iter().map(|pair| &clusters[pair[1].as_u64().unwrap() as usize]);
    let seen: Vec<u32> = parts.flat_map(triangles).collect();
    assert_eq!(answer["visible"].as_array().unwrap().len(), 1);
    assert!((72..84).all(|near| seen.contains(&near)) && !(84..96).any(|far| seen.contains(&far)), "{seen:?}");
}

#[test]
fn verify_tells_a_closed_gap_from_a_tome_that_is_out_of_date() {
    let project = Project::new();
    Level::two_rooms(-0.04, 0.04).bake(&project, "");
    project.write("cameras.json", json!([camera(json!({}))]).to_string());
    let verify = || project.line("bake-tome verify level.glb level.tome --cameras cameras.json --report v.json");
    assert!(verify().succeeds().stdout.contains("`far`"));
    let gap: [f64; 3] = serde_json::from_value(project.json("v.json")["closed_gaps"][0]["gap"].clone()).unwrap();
    assert!(gap[0].abs() < 0.4 && gap[2].abs() < 0.1, "{gap:?}");

    project.write("bad.json", json!([camera(json!({})), camera(json!({"aspect": 0}))]).to_string());
    project
        .line("bake-tome verify level.glb level.tome --cameras bad.json")
        .fails(2, &["bad.json: camera 1", "aspect"]);
    project.line("bake-tome verify level.tome level.glb").fails(2, &["level.tome is the tome; give the level first"]);

    project.write("level.glb", Level::two_rooms(-0.5, 0.5).glb());
    verify().fails(1, &["level.tome hides what is visible", "`far`"]);
    project.write("level.glb", Level::hall().glb());
    verify().fails(2, &["other objects"]);
}

#[test]
fn the_export_lies_over_the_level_and_the_preview_shows_both_colours() {
    let project = Project::new();
    Level::with_door().turned(0.5).bake(&project, "--gates door --preview p.png --eye -3,1.5,1.5 --look-at 0,1.5,0");
    project.line("bake-tome export level.tome -o cells.glb").succeeds();
    let file = gltf::Gltf::from_slice(&project.read("cells.glb")).unwrap();
    let origin = glam::Vec3::from(file.default_scene().unwrap().nodes().next().unwrap().transform().decomposed().0);
    let gate =
        file.meshes().find(|mesh| mesh.name() == Some("gates")).unwrap().primitives().next().unwrap().bounding_box();
    assert!((origin + glam::Vec3::from(gate.min).midpoint(gate.max.into())).abs_diff_eq(glam::Vec3::Y * 1.5, 0.2));
    let picture = image::load_from_memory(&project.read("p.png")).unwrap().to_rgb8();
    assert!(picture.pixels().filter(|it| it[1] > 100 && it[0] < it[1] - 50).count() > 10_000);
}

#[test]
fn bad_roles_are_named_and_doubtful_ones_are_warned_of() {
    let (project, mut level) = (Project::new(), Level::hall());
    level.parts[7].extras = json!({"id": 6});
    level.bake(&project, "--gates nothing");
    let warnings = project.json("report.json")["warnings"].to_string();
    assert!(warnings.contains("`nothing`") && warnings.contains("`near` and `far`"), "{warnings}");
    level.parts[7].extras = json!({"id": -7});
    project.write("level.glb", level.glb());
    project.line("bake-tome level.glb -o level.tome").fails(2, &["level.glb", "`far`", "extras.id"]);
}

#[test]
fn several_models_are_one_level_and_a_text_is_an_id() {
    // 2^52, plus the low 52 bits of the text's FNV-1a, as the manual has it.
    let text_id = |text: &str| {
        let hash = text
            .bytes()
            .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
        (1 << 52) + hash % (1 << 52)
    };
    let project = Project::new();
    let mut walls = Level::with_door();
    walls.parts.last_mut().unwrap().extras = json!({"id": "cellar door", "gate": true});
    let mut things = Level { parts: walls.parts.drain(6..8).collect() };
    things.add("cask", [-1.2, 1.3, 0.6], [-0.8, 1.7, 1.0]).extras = json!({"id": "Fässchen"});
    project.write("walls.glb", walls.glb());
    project.write("things.glb", things.glb());
    project.line("bake-tome walls.glb things.glb -o level.tome").succeeds();
    project.line("bake-tome verify walls.glb things.glb level.tome --views 20").succeeds();

    let outcome = query(&project, &[camera(json!({})), camera(json!({"closed_gates": ["cellar door"]}))]).succeeds();
    let visible = |line: &str| serde_json::from_str::<Value>(line).unwrap()["visible"].as_array().unwrap().clone();
    let [open, closed] = <[_; 2]>::try_from(outcome.stdout.lines().map(visible).collect::<Vec<_>>()).unwrap();
    let near = json!(text_id("Fässchen"));
    // Node 1 of the second model.
    let far = json!((1u64 << 32) + 1);
    assert!(open.contains(&near) && open.contains(&far), "{open:?}");
    assert!(
        closed.contains(&near) && !closed.contains(&far) && closed.contains(&json!(text_id("cellar door"))),
        "{closed:?}"
    );
}

#[test]
fn a_grille_that_would_be_closed_is_warned_of() {
    let (project, mut obj) = (Project::new(), "o grille\n".to_owned());
    obj.extend((0..900).map(|at| format!("v {} {} 0\n", f64::from(at % 30) * 0.1, f64::from(at / 30) * 0.1)));
    let bars = (1..870).filter(|at| at % 30 != 0 && (at % 2 == 1 || at / 30 % 2 == 0));
    obj.extend(bars.map(|at| format!("f {at} {} {} {}\n", at + 1, at + 31, at + 30)));
    project.write("level.obj", obj);
    assert!(project.line("bake-tome level.obj -o level.tome").succeeds().stderr.contains("`grille` may have holes"));
}

#[test]
fn an_ignored_node_neither_hides_nor_is_reported_and_other_ids_stay() {
    let (project, level) = (Project::new(), Level::with_door());
    let seen = |options: &str| {
        level.bake(&project, options);
        let visible = lines(query(&project, &[camera(json!({}))]))[0]["visible"].as_array().unwrap().clone();
        ["door", "far"].map(|name| visible.contains(&json!(level.id(name))))
    };
    assert_eq!((seen(""), seen("--ignore DOO*")), ([true, false], [false, true]));
}

#[test]
fn a_level_of_one_object_is_told_of_clusters() {
    let project = Project::new();
    project.write("floor.obj", "v 0 0 0\nv 0 0 9\nv 9 0 9\nv 9 0 0\nf 1 2 3 4\n");
    project.line("bake-tome floor.obj -o level.tome").fails(0, &["one object", "--cluster-size"]);
}
