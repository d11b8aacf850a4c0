//! `bake-tome`'s cache and commands.

use glam::Vec3;
use serde_json::{Value, json};

use crate::support::levels::{BOX_QUADS, Level};
use crate::support::{Outcome, Project};

/// A camera that looks down the hall, with some fields added or replaced.
pub fn camera(fields: Value) -> Value {
    let mut camera =
        json!({"eye": [-3, 1.5, 0], "forward": [1, 0, 0], "up": [0, 1, 0], "fov_y": 60, "aspect": 1.7, "near": 0.1});
    camera.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    camera
}

fn query(project: &Project, cameras: &[Value]) -> Outcome {
    project.write("cameras.json", json!(cameras).to_string());
    project.line("bake-tome query level.tome --cameras cameras.json")
}

fn json_lines(outcome: Outcome) -> Vec<Value> {
    outcome.succeeds().stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn an_edit_rebakes_only_its_tiles_and_gives_the_bytes_of_a_full_bake() {
    let project = Project::new();
    let mut level = Level::maze(1);
    let bake = |level: &Level, options: &str| {
        level.bake(&project, &format!("--smallest-hole 0.2 {options}"));
        let report = project.json("report.json");
        (project.read("level.tome"), report["tiles"].as_u64().unwrap() - report["cached_tiles"].as_u64().unwrap())
    };
    assert!(bake(&level, "--tile-cache tiles").1 > 20);
    // A new first node changes every other's index.
    level.add("crate", [1.0, 0.0, 1.0], [2.5, 1.5, 2.5]);
    level.parts.rotate_right(1);
    let (edited, rebaked) = bake(&level, "--tile-cache tiles");
    let (full, _) = bake(&level, "-j 1");
    assert!(edited == full && (1..=4).contains(&rebaked), "{rebaked}");

    for entry in std::fs::read_dir(project.path("tiles")).unwrap() {
        std::fs::write(entry.unwrap().path(), "damaged").unwrap();
    }
    assert!(bake(&level, "--tile-cache tiles").0 == full);
    assert!(bake(&level, "--tile-cache level.glb/tiles").0 == full);
    assert!(project.json("report.json")["warnings"].to_string().contains("not cached"));
}

#[test]
fn query_prints_ids_and_distances_and_obeys_gates_and_the_far_plane() {
    let project = Project::new();
    let level = Level::with_door();
    level.bake(&project, "--gates door --non-targets shell");
    let far = level.id("far");
    let door = level.id("door");
    let answers = json_lines(query(
        &project,
        &[camera(json!({})), camera(json!({"closed_gates": [door]})), camera(json!({"far": 5}))],
    ));
    assert_eq!(
        [0, 1, 2].map(|index| answers[index]["visible"].clone()),
        [json!([far, 8, 9, door]), json!([8, 9, door]), json!([8, 9, door])]
    );
    assert!((6.5..=6.8).contains(&answers[0]["distances_m"][0].as_f64().unwrap()));
    assert!(answers[0]["microseconds"].as_f64().unwrap() > 0.0);

    query(&project, &[camera(json!({"closed_gates": [1]}))])
        .fails(2, &["cameras.json: camera 0", "no gate has the id 1"]);
    query(&project, &[camera(json!({"closed_gates": ["hatch"]}))])
        .fails(2, &["no gate has the id \"hatch\"", "10 `door`"]);
    query(&project, &[camera(json!({"closed_gates": [1.5]}))]).fails(2, &["camera 0: 1.5 is not a gate's id"]);
    query(&project, &[camera(json!({"forward": [0, 2, 0]}))]).fails(2, &["cameras.json: camera 0", "forward"]);
    query(&project, &[camera(json!({"fovy": 1}))]).fails(2, &["cameras.json", "fovy", "fov_y"]);
    project.write("level.tome", &project.read("level.tome")[..300]);
    query(&project, &[]).fails(2, &["level.tome", "cut short"]);
}

#[test]
fn a_camera_list_saved_on_windows_gives_the_answers_of_a_clean_one() {
    let project = Project::new();
    let level = Level::with_door();
    level.bake(&project, "--gates door");
    let answers = |saved: &[u8]| {
        project.write("cameras.json", saved);
        let mut answers = json_lines(project.line("bake-tome query level.tome --cameras cameras.json"));
        for answer in &mut answers {
            answer["microseconds"] = Value::Null;
        }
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
fn one_huge_mesh_is_culled_in_clusters_that_partition_its_triangles() {
    let project = Project::new();
    let mut obj = String::new();
    for (first, part) in (1..).step_by(8).zip(&Level::two_rooms(0.0, 0.0).parts) {
        let plane = |corner: usize, axis: usize| if corner >> axis & 1 == 0 { part.min[axis] } else { part.max[axis] };
        for corner in 0..8 {
            obj += &format!("v {} {} {}\n", plane(corner, 0), plane(corner, 1), plane(corner, 2));
        }
        for quad in BOX_QUADS {
            obj += &format!("f {}\n", quad.map(|corner| (first + corner).to_string()).join(" "));
        }
    }
    project.write("level.obj", obj);
    project.line("bake-tome level.obj -o level.tome --cluster-size 1 --clusters-output clusters.json").succeeds();
    let clusters = project.json("clusters.json");
    let triangles = |cluster: &Value| serde_json::from_value::<Vec<u32>>(cluster["triangles"].clone()).unwrap();
    let mut all: Vec<u32> = clusters.as_array().unwrap().iter().flat_map(triangles).collect();
    all.sort();
    assert_eq!(all, (0..120).collect::<Vec<_>>());

    let answer = json_lines(query(&project, &[camera(json!({"eye": [-5.5, 1.5, 0]}))])).remove(0);
    let parts = answer["parts"].as_array().unwrap().iter().map(|pair| &clusters[pair[1].as_u64().unwrap() as usize]);
    let seen: Vec<u32> = parts.flat_map(triangles).collect();
    assert_eq!(answer["visible"].as_array().unwrap().len(), 1);
    // Each part has 12 triangles; `near` is part 6, and `far` part 7.
    assert!((72..84).all(|near| seen.contains(&near)) && !(84..96).any(|far| seen.contains(&far)), "{seen:?}");

    // The GLB has the same clusters where the level has them, each a node with the index that queries give it.
    project.line("bake-tome level.obj -o level.tome --cluster-size 1 --clusters-output clusters.GLB").succeeds();
    let tome = bakehouse_tome_query::Tome::open(&project.read("level.tome")).unwrap();
    let file = gltf::Gltf::from_slice(&project.read("clusters.GLB")).unwrap();
    assert_eq!(file.nodes().len(), tome.object_count());
    for (index, node) in file.nodes().enumerate() {
        let object = tome.object(index).unwrap();
        let extras: Value = node.extras().as_ref().unwrap().get().parse().unwrap();
        assert_eq!(extras, json!({"id": object.id, "part": index}));
        let primitive = node.mesh().unwrap().primitives().next().unwrap();
        assert_eq!(primitive.indices().unwrap().count(), 3 * triangles(&clusters[index]).len());
        let lowest = Vec3::from(node.transform().decomposed().0) + Vec3::from(primitive.bounding_box().min);
        assert!(lowest.as_dvec3().abs_diff_eq(object.bounds[0].into(), 0.01), "{lowest} {object:?}");
    }
}

#[test]
fn bad_roles_are_named_and_doubtful_ones_are_warned_of() {
    let project = Project::new();
    let mut level = Level::hall();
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

    let answers = json_lines(query(&project, &[camera(json!({})), camera(json!({"closed_gates": ["cellar door"]}))]));
    let [open, closed] = [0, 1].map(|index| answers[index]["visible"].as_array().unwrap());
    let near = json!(text_id("Fässchen"));
    // Node 1 of the second model.
    let far = json!((1u64 << 32) + 1);
    assert!(open.contains(&near) && open.contains(&far), "{open:?}");
    assert!(closed.contains(&near) && !closed.contains(&far), "{closed:?}");
    assert!(closed.contains(&json!(text_id("cellar door"))), "{closed:?}");
}

#[test]
fn a_repeated_model_and_arguments_in_the_wrong_order_are_explained() {
    let project = Project::new();
    project.write("hall.glb", Level::hall().glb());
    project.write("rooms.glb", Level::with_door().glb());
    project.line("bake-tome hall.glb hall.glb -o a.tome").fails(2, &["hall.glb: this model is given twice;"]);
    project.line("bake-tome hall.glb rooms.glb ./hall.glb -o a.tome").fails(2, &["twice, also as hall.glb"]);
    assert!(!project.exists("a.tome"));

    project.line("bake-tome hall.glb rooms.glb -o a.tome").succeeds();
    project.line("bake-tome verify hall.glb a.tome rooms.glb").fails(2, &["a.tome is the tome", "its tome last"]);
    project.line("bake-tome verify hall.glb rooms.glb").fails(2, &["rooms.glb: this is not a tome", "its tome last"]);
    project.line("bake-tome verify rooms.glb hall.glb a.tome").fails(2, &["other objects", "in the same order"]);
}

#[test]
fn a_node_that_is_left_out_neither_hides_nor_is_reported_and_other_ids_stay() {
    let project = Project::new();
    let level = Level::with_door();
    let seen = |options: &str| {
        level.bake(&project, options);
        let visible = json_lines(query(&project, &[camera(json!({}))]))[0]["visible"].as_array().unwrap().clone();
        ["door", "far"].map(|name| visible.contains(&json!(level.id(name))))
    };
    assert_eq!(seen(""), [true, false]);
    assert_eq!(seen("--ignore DOO*"), [false, true]);
    assert_eq!(seen("--nodes shell --nodes far"), [false, true]);
    project.line("bake-tome level.glb -o level.tome --nodes roof").fails(2, &["check --nodes", "matches `roof`"]);
}

#[test]
fn a_level_of_one_object_gets_a_warning_that_suggests_clusters() {
    let project = Project::new();
    project.write("floor.obj", "v 0 0 0\nv 0 0 9\nv 9 0 9\nv 9 0 0\nf 1 2 3 4\n");
    project.line("bake-tome floor.obj -o level.tome").fails(0, &["one object", "--cluster-size"]);
}

#[test]
fn a_node_that_draws_only_lines_is_reported() {
    let project = Project::new();
    project.write(
        "level.obj",
        "o floor\nv -9 0 -9\nv -9 0 9\nv 9 0 9\nv 9 0 -9\nf 1 2 3 4\no cable\nv 3 2 -5\nv 3 2 5\nl 5 6\n",
    );
    project.line("bake-tome level.obj -o level.tome --cluster-size 1").succeeds();
    let answers = json_lines(query(&project, &[camera(json!({})), camera(json!({"forward": [-1, 0, 0]}))]));
    assert_eq!([0, 1].map(|index| answers[index]["visible"].as_array().unwrap().len()), [2, 1]);
}
