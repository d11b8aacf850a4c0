//! The file, and bad input.

use std::io::Read;

use serde_json::{Value, json};

use super::bake;
use crate::support::levels::{Level, floor};
use crate::support::spaces::{gives_the_same_bytes, points_within, refuses_bad_levels};

#[test]
fn the_file_is_laid_out_as_the_manual_says_and_holds_the_textures() {
    let project = bake(&floor(8.0, 8.0), "--textures-output out/level.json").project;
    let file = project.read("level.probes");
    let mut body = Vec::new();
    flate2::read::ZlibDecoder::new(&file[16..]).read_to_end(&mut body).unwrap();
    assert_eq!(file[..16], [*b"BKPR", *b"OBES", 1u32.to_le_bytes(), (body.len() as u32).to_le_bytes()].concat());
    let (header, mut rest) = body[4..].split_at(u32::from_le_bytes(body[..4].try_into().unwrap()) as usize);
    assert_eq!(serde_json::from_slice::<Value>(header).unwrap(), project.json("out/level.json"));
    for name in ["pages", "bricks", "probes", "depths"] {
        let texture = ktx2::Reader::new(project.read(&format!("out/level_{name}.ktx2"))).unwrap();
        let ktx2::Header { format, pixel_width, pixel_height, pixel_depth, .. } = texture.header();
        assert_eq!(format, Some(ktx2::Format::R8G8B8A8_UNORM));
        let own = rest.split_off(..(4 * pixel_width * pixel_height * pixel_depth) as usize).unwrap();
        assert_eq!(texture.levels().next().unwrap().data, own);
    }
    assert!(rest.is_empty());
}

#[test]
fn damaged_probes_and_bad_points_get_a_clear_error() {
    let project = bake(&floor(4.0, 4.0), "").project;
    let whole = project.read("level.probes");
    let changed = |at: usize| [&whole[..at], &[whole[at] ^ 3], &whole[at + 1..]].concat();
    project.write("points.json", "[]");
    for (file, cause) in [
        (whole[..whole.len() - 9].to_vec(), "damaged"),
        (whole[..10].to_vec(), "damaged"),
        (changed(whole.len() / 2), "damaged"),
        (changed(12), "damaged"),
        (changed(8), "format version 2"),
        (Vec::new(), "not a file of probes"),
    ] {
        project.write("bad.probes", file);
        project.line("bake-probes sample bad.probes --points points.json").fails(2, &["bad.probes", cause]);
        project.line("bake-check inspect bad.probes").fails(2, &["bad.probes", cause]);
    }
    for (points, cause) in
        [(r#"[{"at": [0, 1, 0]}]"#, "normal"), (r#"[{"at": [0, 1, 0], "normal": [0, 0, 0]}]"#, "point 0")]
    {
        project.write("points.json", points);
        project.line("bake-probes sample level.probes --points points.json").fails(2, &["points.json", cause]);
    }
    project.write("points.json", "\u{FEFF}[{\"at\": [1e300, -1e300, 0], \"normal\": [0, 2, 0]}]");
    assert!(project.line("bake-probes sample level.probes --points points.json").succeeds().stdout.contains("3.14159"));
}

#[test]
fn wrong_contents_under_a_right_checksum_never_crash() {
    let project = bake(&Level::hall(), "--max-paths 64").project;
    let file = project.read("level.probes");
    let mut body = Vec::new();
    flate2::read::ZlibDecoder::new(&file[16..]).read_to_end(&mut body).unwrap();
    let points = points_within([-20.0; 3], [20.0; 3], 200)
        .into_iter()
        .map(|at| json!({"at": at.to_array(), "normal": [0, 1, 0]}));
    project.write("points.json", Value::from_iter(points).to_string());
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let mut changed = body.clone();
        let is_header = random.bool();
        changed[random.usize(..if is_header { 200 } else { body.len() })] =
            if is_header { random.u8(b'-'..=b'9') } else { random.u8(..) };
        let mut bad = file[..16].to_vec();
        flate2::read::ZlibEncoder::new(&changed[..], flate2::Compression::fast()).read_to_end(&mut bad).unwrap();
        project.write("bad.probes", bad);
        let outcome = project.line("bake-probes sample bad.probes --points points.json");
        if outcome.code != 0 {
            outcome.fails(2, &["bad.probes", "damaged"]);
        }
    }
}

#[test]
fn bad_levels_and_skies_get_a_clear_error() {
    refuses_bad_levels("bake-probes", "level.probes");
    let project = bake(&floor(2.0, 2.0), "").project;
    image::RgbImage::new(8, 8).save(project.path("square.png")).unwrap();
    for (sky, cause) in [
        ("1,1", "three numbers"),
        ("-1,0,0", "three numbers"),
        ("dusk.hdr", "dusk.hdr"),
        ("square.png", "twice as wide"),
    ] {
        project.line(&format!("bake-probes level.glb -o level.probes --sky {sky}")).fails(2, &[cause]);
    }
}

#[test]
fn threads_and_vector_code_change_no_byte() {
    gives_the_same_bytes("bake-probes", "level.probes", "--max-paths 64");
}
