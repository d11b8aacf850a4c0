mod particles;
mod usd;
mod volumes;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::bail;
use bakehouse_files::Inputs;
use tempfile::TempDir;

use super::*;

const PLY_HEADER: &str = "ply\nformat binary_little_endian 1.0\nelement vertex 3\nproperty float x\nproperty float y\n\
    property float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n";

/// A triangle at a height, in the format that its name ends in.
fn frame(name: &str, height: f32) -> Vec<u8> {
    let bytes = if name.to_lowercase().contains(".obj") {
        format!("v 0 {height} 0\nv 0 {height} 1\nv 1 {height} 0\nf 1 2 3\n").into_bytes()
    } else {
        let positions = [0.0, height, 0.0, 0.0, height, 1.0, 1.0, height, 0.0].map(f32::to_le_bytes);
        [PLY_HEADER.as_bytes(), positions.as_flattened(), &[3], [0, 1, 2].map(u32::to_le_bytes).as_flattened()].concat()
    };
    if !name.to_lowercase().ends_with(".gz") {
        return bytes;
    }
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(&bytes).unwrap();
    encoder.finish().unwrap()
}

/// Each file's triangle is as high as its index in the list.
fn folder(names: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (index, name) in names.iter().enumerate() {
        fs::write(folder.path().join(name), frame(name, index as f32)).unwrap();
    }
    folder
}

fn within(range: RangeInclusive<i64>) -> CacheOptions {
    CacheOptions { range: Some(range), ..CacheOptions::default() }
}

/// Each frame's number and height.
fn read(frames: &Path, options: &CacheOptions) -> Result<Vec<(i64, f32)>> {
    let cache = Cache::open(frames, options, &Inputs::default())?;
    cache
        .frames()
        .iter()
        .enumerate()
        .map(|(index, frame)| Ok((frame.number, cache.read(index)?.bounds().min.y)))
        .collect()
}

#[track_caller]
fn assert_refused(frames: &Path, options: &CacheOptions, expected: &str) {
    let message = format!("{:#}", read(frames, options).unwrap_err());
    assert!(message.contains(expected), "{message}");
}

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/data/caches").join(name)
}

/// The first frame's surface and flow.
fn first(frames: &Path, options: &CacheOptions) -> Result<(Mesh, Option<Velocities>)> {
    let cache = Cache::open(frames, options, &Inputs::default())?;
    Ok((cache.read(0)?, cache.velocities(0)?))
}

fn first_of(name: &str, bytes: &[u8], options: &CacheOptions) -> Result<(Mesh, Option<Velocities>)> {
    let folder = folder(&[]);
    fs::write(folder.path().join(name), bytes).unwrap();
    first(&folder.path().join(name), options)
}

/// Text as UTF-8, with a mark and CRLF, as UTF-16 and as Latin-1.
fn saved_forms(text: &str) -> [Vec<u8>; 4] {
    let marked = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    [text.into(), marked.into(), utf16, text.chars().map(|letter| letter as u8).collect()]
}

/// In cubic metres; above zero for a closed surface that faces outwards.
fn volume(mesh: &Mesh) -> f32 {
    (0..mesh.triangles.len()).map(|triangle| mesh.area_normal(triangle).dot(mesh.corners(triangle)[0]) / 6.0).sum()
}

#[track_caller]
fn assert_bounds(mesh: &Mesh, [low, high]: [[f32; 3]; 2], tolerance: f32) {
    let min = mesh.bounds().min;
    let max = mesh.bounds().max;
    assert!(min.abs_diff_eq(low.into(), tolerance) && max.abs_diff_eq(high.into(), tolerance), "{min} to {max}");
}

#[track_caller]
fn assert_even_flow(flow: Option<Velocities>, expected: [f32; 3]) {
    let Velocities { positions, values } = flow.unwrap();
    assert_eq!(positions.len(), values.len());
    assert_eq!(values.iter().find(|value| !value.abs_diff_eq(expected.into(), 1e-4)), None);
}

#[test]
fn frames_are_ordered_by_number_however_they_are_named_and_packed() {
    for names in [
        ["w_9.ply", "w_10.ply", "w_11.ply"],
        ["w_0009.PLY", "w_010.ply", "w_11.ply.gz"],
        ["9.obj", "10.OBJ.GZ", "11.obj"],
        ["sh010 é.0009.v2.obj.gz", "sh010 é.0010.v2.obj.gz", "sh010 é.0011.v2.obj.gz"],
    ] {
        let folder = folder(
            &[&names[..], &["set.obj", "._w_9.ply", "w_9.mtl", "Thumbs.db", "take2.abc", "w_9.vdb", "set2.usd"]]
                .concat(),
        );
        assert_eq!(read(folder.path(), &CacheOptions::default()).unwrap(), [(9, 0.0), (10, 1.0), (11, 2.0)]);
    }
}

#[test]
fn a_pattern_picks_one_of_a_folders_sequences() {
    let folder = folder(&["water_1.ply", "water_2.ply", "foam_1.ply", "foam_2.ply"]);
    let options = Default::default();
    assert_refused(folder.path(), &options, "2 sequences (foam_####.ply, water_####.ply)");
    for pattern in ["foam_####.ply", "foam_%04d.ply", "foam_$F4.ply"] {
        assert_eq!(read(&folder.path().join(pattern), &options).unwrap(), [(1, 2.0), (2, 3.0)]);
    }
    assert_eq!(read(&folder.path().join("water_2.ply"), &options).unwrap(), [(2, 1.0)]);
    assert_refused(&folder.path().join("spray_#.ply"), &options, "no file matches");
    assert_refused(&folder.path().join("water_.ply"), &options, "single quotes");
}

#[test]
fn a_gap_is_named_unless_the_range_avoids_it() {
    let folder = folder(&["w_1.ply", "w_2.ply", "w_4.ply", "w_5.ply", "w_9.ply"]);
    assert_refused(folder.path(), &CacheOptions::default(), "w_2.ply: frame 3 is missing");
    assert_refused(folder.path(), &within(4..=7), "w_5.ply: frames 6 to 7 are missing");
    assert_refused(folder.path(), &within(20..=30), "within frames 1 to 9");
    assert_eq!(read(folder.path(), &within(4..=5)).unwrap(), [(4, 2.0), (5, 3.0)]);
    assert_eq!(read(folder.path(), &within(-5..=2)).unwrap(), [(1, 0.0), (2, 1.0)]);
}

#[test]
fn an_export_on_twos_has_no_gaps_but_a_frame_twice_is_refused() {
    let names = ["w_2.obj", "w_4.obj", "w_6.obj", "w_8.obj"];
    let options = CacheOptions::default();
    assert_eq!(read(folder(&names).path(), &options).unwrap(), [(2, 0.0), (4, 1.0), (6, 2.0), (8, 3.0)]);
    assert_refused(folder(&names[..2]).path(), &options, "frame 3 is missing");
    assert_refused(folder(&["w_1.obj", "w_01.obj", "w_2.obj"]).path(), &options, "frame 1 is also in w_1.obj");
}

#[test]
fn a_frame_cut_at_any_byte_is_named() {
    for name in ["w_7.ply", "w_7.ply.gz", "w_7.obj", "w_7.obj.gz"] {
        let folder = folder(&[name]);
        let whole = frame(name, 0.0);
        // An OBJ file is whole without its last line break.
        for length in 0..whole.len() - usize::from(name.ends_with(".obj")) {
            fs::write(folder.path().join(name), &whole[..length]).unwrap();
            assert_refused(folder.path(), &CacheOptions::default(), &format!("{name}: frame 7: "));
        }
    }
}

#[test]
fn a_dry_frame_is_empty_and_points_without_faces_are_particles() {
    let folder = folder(&[]);
    let path = folder.path().join("w_1.ply");
    let header = PLY_HEADER.replace("face 1", "face 0");
    for dry in [header.replace("vertex 3", "vertex 0").into_bytes(), [header.as_bytes(), &[0; 36]].concat()] {
        fs::write(&path, dry).unwrap();
        let cache = Cache::open(&path, &CacheOptions::default(), &Inputs::default()).unwrap();
        assert_eq!(cache.read(0).unwrap(), Mesh::default());
    }
    fs::write(&path, [header.split("element face").next().unwrap().as_bytes(), b"end_header\n", &[0; 36]].concat())
        .unwrap();
    assert_refused(&path, &CacheOptions::default(), "give --particle-radius");
}

#[test]
fn a_file_that_cannot_be_opened_is_named_once() {
    for name in ["w_7.ply", "w_7.usda", "w_7.abc"] {
        let folder = folder(&[]);
        fs::write(folder.path().join(name), "version https://git-lfs.github.com/spec/v1\n").unwrap();
        let message = format!("{:#}", read(folder.path(), &CacheOptions::default()).unwrap_err());
        assert!(message.contains("Git LFS pointer") && message.matches(name).count() == 1, "{message}");
    }
}

#[test]
fn other_formats_are_called_by_their_names() {
    let options = CacheOptions::default();
    assert_refused(folder(&["w.1.bgeo.sc"]).path(), &options, "(.bgeo.sc, .geo), which is not read; export Alembic");
    assert_refused(&folder(&["w.vtu"]).path().join("w.vtu"), &options, "VTK is not read; export particles as legacy");
    assert_refused(folder(&[]).path(), &options, "no cache files");
    assert_refused(folder(&["w_1.ply"]).path(), &CacheOptions { fps: Some(0.0), ..options }, "frame rate");
}

#[test]
fn rate_and_placement_apply_and_only_what_was_read_is_recorded() {
    let folder = folder(&["w_-1.ply", "w_0.ply", "w_1.ply"]);
    let inputs = Inputs::default();
    let options = CacheOptions { placement: Placement { z_up: true, scale: 2.0 }, fps: Some(4.0), ..within(-1..=0) };
    let cache = Cache::open(folder.path(), &options, &inputs).unwrap();
    assert_eq!(cache.frames(), [Frame { number: -1, seconds: -0.25 }, Frame { number: 0, seconds: 0.0 }]);
    assert_eq!(cache.read(1).unwrap().positions[1], Vec3::new(0.0, 2.0, -2.0));
    assert_eq!(inputs.paths(), [folder.path().to_owned(), folder.path().join("w_0.ply")]);
}
