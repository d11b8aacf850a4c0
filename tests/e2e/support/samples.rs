//! The project's own samples, baked once for all tests.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use serde_json::Value;

use crate::support::{Project, repository_file};

/// After `bake --report report.json`. A static is never dropped, so its folder has one name and is cleared beforehand.
pub static BAKED: LazyLock<Project> = LazyLock::new(|| {
    let parent = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let _ = fs::remove_dir_all(parent.join("samples"));
    let project =
        Project { folder: tempfile::Builder::new().prefix("samples").rand_bytes(0).tempdir_in(parent).unwrap() };
    ["assets-src", "bake-rules"].iter().for_each(|folder| copy_folder(&repository_file(folder), &project.path(folder)));
    project.line("bake --report report.json").succeeds();
    project
});

pub fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let to = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to);
        } else {
            fs::copy(entry.path(), to).unwrap();
        }
    }
}

/// A baker's output version is its identity in job keys, so other bytes need another version. When this fails after a
/// change that was meant, raise the baker's `OUTPUT_VERSION`, and give the new version and hashes.
#[track_caller]
pub fn assert_known_bytes(project: &Project, command: &str, version: u64, hashes: &[(&str, &str)]) {
    let description: Value = serde_json::from_str(&project.run(command, &["--describe"]).stdout).unwrap();
    let found: Vec<String> =
        hashes.iter().map(|(file, _)| blake3::hash(&project.read(file)).to_hex()[..16].to_owned()).collect();
    let found: Vec<(&str, &str)> = hashes.iter().zip(&found).map(|((file, _), hash)| (*file, hash.as_str())).collect();
    assert_eq!((description["output_version"].as_u64().unwrap(), &found[..]), (version, hashes));
}
