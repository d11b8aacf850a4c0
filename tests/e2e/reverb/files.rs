//! The file, and bad input.

use serde_json::json;

use super::{bake, doorway};
use crate::support::spaces::{gives_the_same_bytes, refuses_bad_levels};

#[test]
fn a_damaged_file_and_bad_points_get_a_clear_error() {
    let baked = bake(&doorway(1.0), "--rays 16");
    let project = &baked.project;
    let changed = |pointer: &str, value| {
        let mut file = baked.file.clone();
        *file.pointer_mut(pointer).unwrap() = value;
        file.to_string()
    };
    project.write("points.json", r#"[{"at": [1e300, 0, 0]}]"#);
    project.line("bake-reverb sample reverb.json --points points.json").succeeds();
    for (text, cause) in [
        (project.text("reverb.json")[..300].to_owned(), "cut short"),
        (project.text("report.json"), "not a reverb file"),
        (changed("/reverb_version", json!(2)), "format version 2"),
        (changed("/openings/0/zones/1", json!(99)), "a zone is missing"),
        (changed("/zones/0/shapes/0/outline", json!([])), "no shape"),
        (changed("/zones/0/rt60_s", json!(1)), "damaged"),
    ] {
        project.write("bad.json", text);
        project.line("bake-reverb sample bad.json --points points.json").fails(2, &["bad.json", cause]);
    }
    project.write("points.json", "[{\"at\": [0, 1]}]");
    project.line("bake-reverb sample reverb.json --points points.json").fails(2, &["points.json", "[x, y, z]"]);
}

#[test]
fn bad_levels_get_a_clear_error() {
    refuses_bad_levels("bake-reverb", "reverb.json");
    let project = crate::support::Project::new();
    project.write("wall.obj", crate::support::manual::WALL);
    project.line("bake-reverb wall.obj -o reverb.json").fails(2, &["wall.obj", "no floor"]);
}

#[test]
fn threads_and_vector_code_change_no_byte() {
    gives_the_same_bytes("bake-reverb", "reverb.json", "--rays 64");
}
