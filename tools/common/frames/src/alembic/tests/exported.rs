//! Files that Blender wrote, against where Blender says their faces are. `make.py` beside them makes both.

use std::fs;
use std::path::{Path, PathBuf};

use glam::Vec3;
use serde::Deserialize;

use super::read_all;
use crate::{Cache, CacheOptions};

#[derive(Deserialize)]
struct Case {
    file: String,
    object: Option<String>,
    frames: Vec<Expected>,
}

#[derive(Deserialize)]
struct Expected {
    seconds: f64,
    positions: Vec<[f32; 3]>,
    triangles: usize,
    /// The sum of the faces' areas, each along its normal.
    area: [f32; 3],
}

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/data/alembic").join(name)
}

fn open(file: &str, options: CacheOptions) -> Cache {
    Cache::open(&data(file), &options, &Default::default()).unwrap()
}

#[test]
fn frames_match_the_scene_that_was_exported() {
    let cases: Vec<Case> = serde_json::from_slice(&fs::read(data("expected.json")).unwrap()).unwrap();
    assert_eq!(cases.len(), 6);
    for Case { file, object, frames } in cases {
        let cache = open(&file, CacheOptions { object: object.clone(), ..Default::default() });
        assert_eq!(cache.frames().len(), frames.len(), "{file} {object:?}");
        for (index, expected) in frames.iter().enumerate() {
            let mesh = cache.read(index).unwrap();
            let place = format!("{file} {object:?} sample {index}");
            assert!((cache.frames()[index].seconds - expected.seconds).abs() < 1e-6, "{place}");
            assert_eq!(mesh.triangles.len(), expected.triangles, "{place}");
            assert_eq!(mesh.positions.len(), expected.positions.len(), "{place}");
            assert!(
                mesh.positions.iter().zip(&expected.positions).all(|(a, &b)| a.distance(b.into()) < 1e-4),
                "{place}"
            );
            let area = (0..mesh.triangles.len()).map(|triangle| mesh.area_normal(triangle) / 2.0).sum::<Vec3>();
            assert!(area.distance(expected.area.into()) < 1e-3, "{place}: {area}");
        }
    }
}

#[test]
fn a_range_counts_in_the_exporters_frames_and_threads_read_at_once() {
    let whole = open("changing.abc", CacheOptions::default());
    let part = open("changing.abc", CacheOptions { range: Some(13..=99), fps: Some(60.0), ..Default::default() });
    assert_eq!((part.frames(), part.frames()[0].number), (&whole.frames()[2..], 13));
    std::thread::scope(|scope| {
        for index in 0..part.frames().len() {
            let part = &part;
            let expected = whole.read(index + 2).unwrap();
            scope.spawn(move || {
                for _ in 0..50 {
                    assert_eq!(part.read(index).unwrap(), expected);
                }
            });
        }
    });
}

#[test]
fn damage_anywhere_gives_an_error_or_a_sound_mesh() {
    let mut rng = fastrand::Rng::with_seed(4);
    for (file, object) in [("changing.abc", None), ("scene.abc", Some("copy"))] {
        let whole = fs::read(data(file)).unwrap();
        let mut refused = 0;
        for _ in 0..1500 {
            let mut bytes = whole.clone();
            let offset = rng.usize(..whole.len() - 8);
            match rng.u8(..3) {
                0 => bytes[offset] = rng.u8(..),
                1 => bytes[offset..offset + 8].fill(0xFF),
                _ => bytes[offset..offset + 8].copy_from_slice(&rng.u64(..whole.len() as u64).to_le_bytes()),
            }
            let Ok(meshes) = read_all(&bytes, object).inspect_err(|_| refused += 1) else { continue };
            for mesh in meshes {
                assert!((0..mesh.triangles.len()).flat_map(|triangle| mesh.corners(triangle)).all(Vec3::is_finite));
            }
        }
        assert!(refused > 100, "{file}: {refused}");
    }
}
