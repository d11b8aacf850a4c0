//! A folder of baked tiles.

use std::fs;
use std::path::Path;
use std::sync::OnceLock;

use bakehouse_files::write_atomically;

use crate::TileStore;

/// Keeps each tile in a file that is named by its key.
pub struct FolderStore<'a> {
    path: &'a Path,
    first_failure: OnceLock<String>,
}

impl<'a> FolderStore<'a> {
    /// The folder is made when the first tile is put.
    pub fn new(path: &'a Path) -> Self {
        Self { path, first_failure: OnceLock::new() }
    }

    /// A cache that cannot be written costs time, but never the bake.
    pub fn into_warning(self) -> Option<String> {
        self.first_failure.into_inner().map(|cause| format!("tiles were not cached: {cause}"))
    }
}

impl TileStore for FolderStore<'_> {
    fn get(&self, key: &str) -> Option<Vec<u8>> {
        fs::read(self.path.join(key)).ok()
    }

    fn put(&self, key: &str, bytes: &[u8]) {
        if let Err(error) = write_atomically(&self.path.join(key), bytes) {
            self.first_failure.get_or_init(|| format!("{error:#}"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tile_comes_back_and_a_folder_that_cannot_be_made_only_warns() {
        let folder = tempfile::tempdir().unwrap();
        let store = FolderStore::new(folder.path());
        store.put("key", b"tile");
        assert_eq!((store.get("key"), store.get("other")), (Some(b"tile".to_vec()), None));
        assert_eq!(store.into_warning(), None);

        let file = folder.path().join("key");
        let blocked = FolderStore::new(&file);
        blocked.put("key", b"tile");
        assert!(blocked.into_warning().unwrap().starts_with("tiles were not cached"));
    }
}
