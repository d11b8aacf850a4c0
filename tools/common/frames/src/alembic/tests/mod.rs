mod exported;
mod writer;

use anyhow::Result;
use bakehouse_geometry::{Mesh, Placement};
use glam::{Vec3, vec3};

use self::writer::{Item, archive, array, compound, file, object, sparse};
use super::AlembicGeometry;
use crate::{Cache, CacheOptions};

const ENDLESS: f64 = f64::MAX / 32.0;

/// Clockwise seen from above, so that it faces up.
fn triangle(height: f32) -> [f32; 9] {
    [1.0, height, 0.0, 0.0, height, 1.0, 0.0, height, 0.0]
}

fn shape(name: &str, positions: Item) -> Item {
    let geometry = vec![positions, array(".faceCounts", 0, &[&[3]]), array(".faceIndices", 0, &[&[0, 1, 2]])];
    object(name, "PolyMesh", vec![compound(".geom", geometry)], vec![])
}

fn still(name: &str, height: f32) -> Item {
    shape(name, array("P", 0, &[&triangle(height)]))
}

fn rising(sampling: u32, samples: usize) -> Item {
    let triangles: Vec<_> = (0..samples).map(|sample| triangle(sample as f32)).collect();
    shape("water", array("P", sampling, &triangles.iter().map(|triangle| &triangle[..]).collect::<Vec<_>>()))
}

fn transform(properties: Vec<Item>, child: Item) -> Item {
    object("moved", "Xform", vec![compound(".xform", properties)], vec![child])
}

fn operations(codes: &[i8], sampling: u32, channels: &[&[f64]]) -> Vec<Item> {
    vec![array(".ops", 0, &[codes]), array(".vals", sampling, channels)]
}

fn read_all(bytes: &[u8], object: Option<&str>) -> Result<Vec<Mesh>> {
    let surface = AlembicGeometry::open(file(bytes), object)?;
    (0..surface.times().len()).map(|sample| surface.read(sample, Placement::default())).collect()
}

fn message(bytes: &[u8], object: Option<&str>) -> String {
    format!("{:#}", read_all(bytes, object).unwrap_err())
}

fn heights(bytes: &[u8], object: Option<&str>) -> Vec<Option<f32>> {
    read_all(bytes, object).unwrap().iter().map(|mesh| mesh.positions.first().map(|first| first.y)).collect()
}

/// Where the corner at +X ends up in each frame.
#[track_caller]
fn assert_corner(bytes: &[u8], expected: &[Vec3]) {
    let found: Vec<Vec3> = read_all(bytes, None).unwrap().iter().map(|mesh| mesh.positions[0]).collect();
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| a.distance(*b) < 1e-6),
        "{found:?}"
    );
}

#[test]
fn every_operation_applies_with_the_last_innermost() {
    let cases: [(&[i8], &[f64], Vec3); 7] = [
        (&[0x10, 0x00], &[1.0, 2.0, 3.0, 5.0, 1.0, 1.0], vec3(6.0, 2.0, 3.0)),
        (&[0x00, 0x13], &[5.0, 1.0, 1.0, 1.0, 2.0, 3.0], vec3(10.0, 2.0, 3.0)),
        (&[0x20], &[2.0, 2.0, 2.0, 120.0], Vec3::Y),
        (&[0x20], &[0.0; 4], Vec3::X),
        (&[0x50], &[90.0], Vec3::NEG_Z),
        (&[0x40, 0x60], &[90.0, 90.0], Vec3::Z),
        (&[0x30], &[0., 2., 0., 0., -2., 0., 0., 0., 0., 0., 2., 0., 7., 8., 9., 1.], vec3(7.0, 10.0, 9.0)),
    ];
    for (codes, channels, expected) in cases {
        assert_corner(&archive(&[], vec![transform(operations(codes, 0, &[channels]), still("a", 0.0))]), &[expected]);
    }
}

#[test]
fn a_transform_that_does_not_inherit_ignores_its_parents() {
    let mut inner = operations(&[0x10], 0, &[&[0.0, 1.0, 0.0], &[0.0, 2.0, 0.0]]);
    inner.push(array::<i8>(".inherits", 0, &[&[1], &[0]]));
    let outer = transform(operations(&[0x00], 0, &[&[3.0; 3]]), transform(inner, still("a", 0.0)));
    assert_corner(&archive(&[], vec![outer]), &[vec3(3.0, 3.0, 0.0), vec3(1.0, 2.0, 0.0)]);
}

#[test]
fn a_transform_on_another_clock_is_blended_without_shrinking() {
    let matrices = [0.0, 90f64].map(|degrees| glam::DMat4::from_rotation_y(degrees.to_radians()).to_cols_array());
    for turning in [operations(&[0x50], 1, &[&[0.0], &[90.0]]), operations(&[0x30], 1, &[&matrices[0], &matrices[1]])] {
        let bytes = archive(&[(2.0, &[0.0])], vec![transform(turning, rising(0, 4))]);
        let diagonal = 0.5f32.sqrt();
        assert_corner(&bytes, &[Vec3::X, vec3(diagonal, 1.0, -diagonal), vec3(0.0, 2.0, -1.0), vec3(0.0, 3.0, -1.0)]);
    }
}

#[test]
fn faces_keep_their_side_in_a_mirror() {
    for scale in [1.0, -1.0] {
        let bytes = archive(&[], vec![transform(operations(&[0x00], 0, &[&[scale, 1.0, 1.0]]), still("a", 0.0))]);
        assert_eq!(read_all(&bytes, None).unwrap()[0].area_normal(0), Vec3::Y);
    }
}

#[test]
fn every_kind_of_sampling_gives_times_and_frame_numbers() {
    let folder = tempfile::tempdir().unwrap();
    let frames = |sampling: u32, fps: Option<f64>| {
        let samplings = [(0.125, &[1.0][..]), (0.5, &[1.0, 1.125]), (ENDLESS, &[-0.5, 0.0, 0.1, 4.0])];
        let path = folder.path().join("a.abc");
        std::fs::write(&path, archive(&samplings, vec![rising(sampling, 4)])).unwrap();
        let cache = Cache::open(&path, &CacheOptions { fps, ..Default::default() }, &Default::default()).unwrap();
        assert_eq!([0, 1, 2, 3].map(|index| cache.read(index).unwrap().positions[0].y), [0.0, 1.0, 2.0, 3.0]);
        cache.frames().iter().map(|frame| (frame.number, frame.seconds)).collect::<Vec<_>>()
    };
    assert_eq!(frames(0, Some(4.0)), [(0, 0.0), (1, 0.25), (2, 0.5), (3, 0.75)]);
    assert_eq!(frames(1, None), [(8, 1.0), (9, 1.125), (10, 1.25), (11, 1.375)]);
    assert_eq!(frames(1, Some(16.0)), [(16, 1.0), (18, 1.125), (20, 1.25), (22, 1.375)]);
    assert_eq!(frames(2, None), [(2, 1.0), (2, 1.125), (3, 1.5), (3, 1.625)]);
    assert_eq!(frames(3, None), [(-15, -0.5), (0, 0.0), (3, 0.1), (120, 4.0)]);
}

#[test]
fn samples_that_are_not_stored_repeat_the_one_before() {
    let positions = sparse("P", 0, [6, 2, 3], &[&triangle(0.0), &triangle(1.0), &triangle(2.0)]);
    assert_eq!(heights(&archive(&[], vec![shape("a", positions)]), None), [0.0, 0.0, 1.0, 2.0, 2.0, 2.0].map(Some));
}

#[test]
fn the_nearest_ancestor_that_states_it_decides_visibility() {
    let group = |values: &[&[i8]], child| object("group", "Xform", vec![array("visible", 0, values)], vec![child]);
    let bytes = archive(&[], vec![group(&[&[1], &[0], &[0], &[-1]], group(&[&[0], &[-1], &[1], &[-1]], rising(0, 4)))]);
    assert_eq!(heights(&bytes, None), [None, None, Some(2.0), Some(3.0)]);
    assert!(message(&archive(&[], vec![group(&[&[0]], rising(0, 4))]), None).contains("hidden in every frame"));
}

#[test]
fn holes_in_a_subdivision_cage_are_left_open() {
    let geometry = vec![
        array("P", 0, &[&triangle(0.0)]),
        array(".faceCounts", 0, &[&[3, 3]]),
        array(".faceIndices", 0, &[&[2, 1, 0, 0, 1, 2]]),
        array(".holes", 0, &[&[0]]),
    ];
    let bytes = archive(&[], vec![object("a", "SubD", vec![compound(".geom", geometry)], vec![])]);
    assert_eq!(read_all(&bytes, None).unwrap()[0].triangles, [[2, 1, 0]]);
}

#[test]
fn an_object_is_chosen_by_name_or_path_and_an_ambiguous_choice_lists_the_meshes() {
    let group = |name: &str, children| object(name, "Xform", vec![], children);
    let water = group("water", vec![still("shape", 1.0), group("foam", vec![still("shape", 2.0)])]);
    let bytes = archive(&[], vec![group("sim", vec![water]), group("set", vec![group("a", vec![still("é_1", 3.0)])])]);
    let choices = [("water", 1.0), ("/sim/water/shape", 1.0), ("foam/shape", 2.0), ("|sim|water|foam", 2.0)];
    for (name, height) in choices.into_iter().chain([("set", 3.0), ("é.1", 3.0)]) {
        assert_eq!(heights(&bytes, Some(name)), [Some(height)], "{name}");
    }
    assert!(message(&bytes, None).ends_with("/set/a/é_1, /sim/water/foam/shape, /sim/water/shape"));
    for name in ["shape", "sim"] {
        assert!(message(&bytes, Some(name)).ends_with("by its path: /sim/water/foam/shape, /sim/water/shape"));
    }
    assert!(message(&bytes, Some("watr")).contains("did you mean `water`"));
    for name in ["/foam", "zzzzzz", "", "/"] {
        assert!(message(&bytes, Some(name)).contains("/set/a/é_1"), "{name}");
    }
}

#[test]
fn points_are_surfaced_where_no_mesh_fits_and_velocities_follow_the_transform() {
    let geometry = vec![array("P", 0, &[&[0f32, 1.0, 0.0]]), array(".velocities", 0, &[&[1f32, 0.0, 0.0]])];
    let drop = object("drop", "Points", vec![compound(".geom", geometry)], vec![]);
    let bytes = archive(&[], vec![transform(operations(&[0x50], 0, &[&[90.0]]), drop), still("pool", 5.0)]);
    assert_eq!(heights(&bytes, None), [Some(5.0)]);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.abc");
    std::fs::write(&path, bytes).unwrap();
    let options = CacheOptions { object: Some("drop".into()), particle_radius: Some(0.1), ..Default::default() };
    let cache = Cache::open(&path, &options, &Default::default()).unwrap();
    assert!(cache.read(0).unwrap().bounds().centre().distance(Vec3::Y) < 0.02);
    assert!(cache.velocities(0).unwrap().unwrap().values[0].distance(Vec3::NEG_Z) < 1e-6);
}

#[test]
fn what_cannot_be_read_is_called_by_its_name() {
    let good = archive(&[], vec![still("a", 0.0)]);
    let endless = shape("a", sparse("P", 0, [u32::MAX, 0, 0], &[&triangle(0.0)]));
    for (bytes, expected) in [
        (&b""[..], "empty"),
        (
            b"\x89HDF\r\n\x1a\n\0\0\0\0\0\0\0\0\0",
            "HDF5 format, which is not read; export it with the format set to Ogawa",
        ),
        (b"X:1\nT:a tune\n", "not an Alembic file"),
        (&[b"Ogawa\0", &good[6..]].concat(), "stopped or is still running"),
        (&archive(&[], vec![]), "no mesh"),
        (&archive(&[], vec![object("a", "Points", vec![], vec![])]), "particles"),
        (&archive(&[], vec![endless]), "4294967295 samples"),
        (&archive(&[(ENDLESS, &[1.0, 1.0])], vec![rising(1, 2)]), "/water: sample 1"),
        (&archive(&[], vec![still("a", f32::NAN)]), "not a finite number"),
        (&archive(&[], vec![shape("a", array("P", 0, &[&[0f32; 6]]))]), "there are only 2"),
    ] {
        assert!(message(bytes, None).contains(expected), "{expected}: {}", message(bytes, None));
    }
    for length in 1..good.len() {
        assert!(message(&good[..length], None).contains("cut short"), "{length}");
    }
}
