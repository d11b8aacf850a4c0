//! `bake-check inspect`.

use std::io::Write;

use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::support::Project;

const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 0.1 0\nv 0 0.1 0\nf 1 2 3 4\n";

fn lines(printed: &str) -> Vec<Value> {
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_model_and_a_zipped_frame_give_triangles_and_bounds() {
    let project = Project::new();
    let mut zipped = GzEncoder::new(Vec::new(), Default::default());
    zipped.write_all(SQUARE.as_bytes()).unwrap();
    project.write("in/a.OBJ", SQUARE);
    project.write("in/water_0012.obj.gz", zipped.finish().unwrap());
    let facts =
        lines(&project.line("bake-check -C in inspect a.OBJ water_0012.obj.gz --up z --scale 2").succeeds().stdout);
    for (facts, kind) in facts.iter().zip(["model", "frames"]) {
        assert_eq!((&facts["kind"], &facts["triangles"]), (&json!(kind), &json!(2)));
        assert_eq!(facts["bounds"], json!([[0.0, 0.0, -0.2], [2.0, 0.0, 0.0]]));
    }
    assert_eq!(facts[1]["first_frame"], 12);
}

#[test]
fn every_file_has_a_kind_and_a_size() {
    let project = Project::new();
    image::RgbImage::new(5, 3).save(project.path("preview.png")).unwrap();
    project.write("rules.toml", "[[rule]]\n[[rule]]\n");
    project.write("report.json", r#"{"command": "bake-check", "passed": true}"#);
    project.write("flood.d", "a: b\n");
    let facts = lines(&project.line("bake-check inspect preview.png rules.toml report.json flood.d").succeeds().stdout);
    assert_eq!(facts.iter().map(|line| &line["kind"]).collect::<Vec<_>>(), ["image", "rules", "report", "other"]);
    assert!(facts.iter().all(|line| line["bytes"] == project.read(line["file"].as_str().unwrap()).len()));
    assert_eq!([&facts[0]["width"], &facts[0]["height"], &facts[1]["rules"]], [5, 3, 2]);
}

#[test]
fn an_image_is_described_from_its_header_alone() {
    let project = Project::new();
    // Its rows are noise, which no decoder takes.
    let header = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 64 +X 64\n";
    project.write("sky.hdr", [&header[..], &[2, 2, 0, 64], &[255; 9000]].concat());
    assert_eq!(lines(&project.line("bake-check inspect sky.hdr").succeeds().stdout)[0]["width"], 64);
    project.line("bake-mips sky.hdr -o sky.ktx2").fails(2, &["sky.hdr"]);
}

#[test]
fn a_bad_file_is_named_and_the_others_are_still_printed() {
    let project = Project::new();
    image::RgbImage::new(5, 3).save(project.path("whole.png")).unwrap();
    let png = project.read("whole.png");
    project.write("cut.png", &png[..png.len() - 5]);
    project.write("empty.glb", "");
    let outcome = project.line("bake-check inspect cut.png empty.glb gone.fbx whole.png");
    let outcome =
        outcome.fails(2, &["cut.png: the PNG is cut short", "empty.glb: the file is empty", "gone.fbx: no such"]);
    assert_eq!(lines(&outcome.stdout).len(), 1);
}
