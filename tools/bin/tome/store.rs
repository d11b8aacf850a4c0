//! A folder of baked tiles.

use std::fs;
use std::path::Path;
use std::sync::OnceLock;

use bakehouse_files::write_atomically;
use bakehouse_tome::TileStore;

pub struct Folder<'a> {
    path: &'a Path,
    first_failure: OnceLock<String>,
}

impl<'a> Folder<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self { path, first_failure: OnceLock::new() }
    }

    /// A cache that cannot be written costs time, but never the bake.
    pub fn into_warning(self) -> Option<String> {
        self.first_failure.into_inner().map(|cause| format!("tiles were not cached: {cause}"))
    }
}

impl TileStore for Folder<'_> {
    fn get(&self, key: &str) -> Option<Vec<u8>> {
        fs::read(self.path.join(key)).ok()
    }

    fn put(&self, key: &str, bytes: &[u8]) {
        if let Err(error) = write_atomically(&self.path.join(key), bytes) {
            self.first_failure.get_or_init(|| format!("{error:#}"));
        }
    }
}
