//! Files of an earlier release still open and give the same answers. `stored/README.md` says what they are.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;

use bakehouse_tome_query::{Camera, Scratch, Tome, Visible};
use serde_json::{Value, from_value, json};

use crate::support::samples::copy_folder;
use crate::support::{Project, RELEASES, repository_file};

/// A copy of a release's folder, which commands may write in.
fn stored(release: &str) -> Project {
    let project = Project::new();
    copy_folder(&repository_file(&format!("tests/stored/{release}")), &project.path(""));
    project
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// Later releases may add fields, but keep each that was stored.
fn keeps(found: &Value, stored: &Value) -> bool {
    match (found, stored) {
        (Value::Object(found), Value::Object(stored)) => {
            stored.iter().all(|(key, value)| found.get(key).is_some_and(|found| keeps(found, value)))
        }
        (Value::Array(found), Value::Array(stored)) => {
            found.len() == stored.len() && found.iter().zip(stored).all(|(found, stored)| keeps(found, stored))
        }
        _ => found == stored,
    }
}

#[track_caller]
fn assert_keeps(found: &Value, stored: &Value) {
    assert!(keeps(found, stored), "found {found}\nstored {stored}");
}

#[test]
fn the_library_finds_the_stored_objects_from_the_stored_cameras() {
    let project = stored("0.1.0");
    let tome = Tome::open(&project.read("baked/level.tome")).unwrap();
    let gate = tome.gate(0).unwrap();
    let mut scratch = Scratch::new(&tome, Scratch::DEFAULT_CELLS);
    assert_eq!((gate.id, gate.name), (5_000_000_000, "door"));
    assert!((0..).map_while(|index| tome.object(index)).any(|it| (it.id, it.name) == (100, "café table")));

    let answer = |written: &Value| {
        let [eye, forward, up] = ["eye", "forward", "up"].map(|key| from_value(written[key].clone()).unwrap());
        let number = |key: &str| written[key].as_f64();
        let aspect = number("aspect").unwrap();
        let near = number("near").unwrap();
        let camera = match number("height") {
            Some(height) => Camera::orthographic(eye, forward, up, height, aspect, near),
            None => Camera::perspective(eye, forward, up, number("fov_y").unwrap(), aspect, near),
        };
        let camera = camera.with_far(number("far").unwrap_or(f64::INFINITY));
        let seen = tome.query(&camera, &[written["closed_gates"][0] == gate.id], &mut scratch).unwrap().objects();
        let parts = seen.iter().filter(|it| it.part != Visible::WHOLE).map(|it| (it.id, it.part));
        (json!(BTreeSet::from_iter(seen.iter().map(|it| it.id))), json!(BTreeSet::from_iter(parts)))
    };
    let found: Vec<_> = list(&project.json("sources/cameras.json")).iter().map(answer).collect();
    let expected = |it: &Value| (it["visible"].clone(), it["parts"].clone());
    assert_eq!(found, Vec::from_iter(list(&project.json("answers/cameras.json")).iter().map(expected)));
}

#[test]
fn query_prints_the_stored_answers() {
    let project = stored("0.1.0");
    let printed = project.line("bake-tome query baked/level.tome --cameras sources/cameras.json").succeeds().stdout;
    let found: Value = printed.lines().map(|line| line.parse::<Value>().unwrap()).collect();
    assert_keeps(&found, &project.json("answers/cameras.json"));
}

/// Reads a grid and its table as a game would, and holds them to the stored points.
fn assert_surfaces(project: &Project, folder: &str, name: &str) {
    let file = project.read(&format!("{folder}/{name}.png"));
    let table = project.json(&format!("{folder}/{name}.json"));
    let mut reader = png::Decoder::new(Cursor::new(file)).read_info().unwrap();
    let chunk = reader.info().uncompressed_latin1_text.iter().find(|it| it.keyword == "bakehouse-grid").unwrap();
    let grid: Value = chunk.text.parse().unwrap();
    let mut cells = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut cells).unwrap();
    assert_eq!((&grid, frame.color_type), (&table["grid"], png::ColorType::Grayscale));
    assert_keeps(
        &grid,
        &json!({"version": 1, "columns": frame.width, "rows": frame.height, "bits": frame.bit_depth as u8}),
    );

    let bytes = frame.bit_depth as usize / 8;
    let number = |value: &Value| value.as_f64().unwrap();
    for point in list(&project.json("answers/surfaces.json")[name]) {
        let [column, row] = [0, 1].map(|axis| {
            ((number(&point[axis]) - number(&grid["corner"][axis])) / number(&grid["cell_m"])).floor() as usize
        });
        let cell = &cells[(row * frame.width as usize + column) * bytes..][..bytes];
        let id = cell.iter().fold(0, |id, &byte| id << 8 | u64::from(byte));
        let surface = || list(&table["surfaces"]).iter().find(|surface| surface["id"] == id).unwrap();
        assert_eq!(if id == 0 { &Value::Null } else { &surface()["name"] }, &point[2], "{folder}/{name} at {point}");
    }
}

#[test]
fn id_grids_and_tables_give_the_stored_surfaces_and_are_still_written_so() {
    let project = stored("0.1.0");
    for name in ["surfaces", "small-ids"] {
        assert_surfaces(&project, "baked", name);
        let outputs = format!("-o made/{name}.glb --grid-output made/{name}.png --table-output made/{name}.json");
        project
            .line(&format!("bake-audio sources/ground/ground.gltf --surfaces sources/ground/{name}.toml {outputs}"))
            .succeeds();
        assert_surfaces(&project, "made", name);
        assert_keeps(&project.json(&format!("made/{name}.json")), &project.json(&format!("baked/{name}.json")));
    }
}

/// From `--graph`: for each rule with a job, the files that it reads and those that it makes.
fn plan(project: &Project, options: &str) -> Value {
    let graph = project.line(&format!("bake --graph {options}")).succeeds().stdout;
    let mut rules = BTreeMap::new();
    let mut jobs = BTreeMap::<&str, [BTreeSet<&str>; 2]>::new();
    for line in graph.lines() {
        match line.split('"').collect::<Vec<_>>()[..] {
            [_, job, " [label=", rule, _] => _ = rules.insert(job, rule),
            [_, from, " -> ", to, ";"] => match rules.get(from) {
                Some(&rule) => _ = jobs.entry(rule).or_default()[1].insert(to),
                None => _ = jobs.entry(rules[to]).or_default()[0].insert(from),
            },
            _ => {}
        }
    }
    json!(jobs)
}

#[test]
fn the_rule_file_plans_the_stored_jobs_and_passes_on_its_options() {
    let project = stored("0.1.0");
    for (options, expected) in project.json("answers/plans.json").as_object().unwrap() {
        assert_eq!(&plan(&project, options), expected, "{options}");
    }
    project.line("bake --profile mobile").succeeds();
    // The profile sets the hole, and the file beside the level turns the grid and takes the clusters away.
    let figures = json!({"voxel_m": 1.0, "grid_angle_degrees": 45.0, "gates": 3, "objects": 19});
    assert_keeps(&project.json("made/mobile/level.tome.json"), &figures);
    assert!(project.exists("made/mobile/{cells}.glb") && project.exists("made/mobile/ground/ground-gltf.mtl"));
}

#[test]
fn the_budget_file_gives_the_stored_verdicts() {
    let project = stored("0.1.0");
    project.line("bake-check --profile mobile --baseline bake-rules/baseline.json --report verdict.json").fails(1, &[]);
    let verdict = project.json("verdict.json");
    let fields = ["status", "file", "limit", "fact", "actual", "allowed", "baseline"];
    let finding = |finding: &Value| json!(fields.map(|field| &finding[field])).to_string().replace("\\\\", "/");
    let found: BTreeSet<String> = list(&verdict["findings"]).iter().map(finding).collect();
    assert_eq!(found, list(&project.json("answers/budgets.json")).iter().map(Value::to_string).collect());
    assert_eq!((&verdict["passed"], &verdict["errors"]), (&json!(false), &json!([])));
}

#[test]
fn every_stored_option_is_still_in_its_command_s_help() {
    let project = Project::new();
    let mut helps = BTreeMap::new();
    let options = RELEASES.map(|release| stored(release).text("options.txt")).concat();
    for (command, option) in options.lines().map(|line| line.rsplit_once(' ').unwrap()) {
        let help = helps.entry(command).or_insert_with(|| project.line(&format!("{command} --help")).succeeds().stdout);
        // Where an option is declared, it stands alone or after its short form, and not as deep as running text.
        let declares = |line: &str| {
            let names =
                line.split([' ', ',', '=', '[']).filter(|it| !it.is_empty()).take_while(|it| it.starts_with('-'));
            line.len() - line.trim_start().len() <= 6 && names.take(2).any(|name| name == option)
        };
        assert!(help.lines().any(declares), "`{command}` has lost {option}");
    }
    assert!(helps.len() >= 10, "{:?}", helps.keys());
}

#[test]
fn the_files_of_the_second_release_give_its_answers() {
    let project = stored("0.2.0");
    for (line, expected) in project.json("answers/commands.json").as_object().unwrap() {
        let printed = project.line(line).succeeds().stdout;
        assert_keeps(&printed.lines().map(|line| line.parse::<Value>().unwrap()).collect(), expected);
    }
}

#[test]
fn the_project_of_the_second_release_bakes_with_every_edit_kept() {
    let project = stored("0.2.0");
    assert_eq!(project.line("bake").succeeds().stderr, "");
    project.line("bake-check").succeeds();
    let statuses = ["buildings", "props"].map(|name| {
        Value::from_iter(
            list(&project.json(&format!("made/{name}.json"))["edits"]).iter().map(|edit| edit["status"].clone()),
        )
    });
    assert_eq!(statuses, [json!(["kept"]), json!(["kept", "kept"])]);
    let index = |folder: &str| project.json(&format!("{folder}/sectors.json"));
    assert_keeps(&index("made"), &index("baked"));
}
