//! Keeps baked tiles between runs, so that an edit rebakes only those that it touches.

use std::fs;
use std::path::Path;
use std::sync::OnceLock;

use crate::write_atomically;

/// A folder with a file for each tile, named by its key. Entries are checked, so the folder may lose or damage them.
pub struct TileCache<'a> {
    path: &'a Path,
    first_failure: OnceLock<String>,
}

impl<'a> TileCache<'a> {
    /// The folder is made when the first tile is put.
    pub fn new(path: &'a Path) -> Self {
        Self { path, first_failure: OnceLock::new() }
    }

    /// What was put under a key, unless it is missing or damaged.
    pub fn get(&self, key: &str) -> Option<Vec<u8>> {
        let entry = fs::read(self.path.join(key)).ok()?;
        let (stated, body) = entry.split_first_chunk()?;
        (*stated == checksum(key, body)).then(|| body.to_vec())
    }

    /// Keeps bytes under a key, which is a hash of all that they were made from.
    pub fn put(&self, key: &str, body: &[u8]) {
        if let Err(error) = write_atomically(&self.path.join(key), &[&checksum(key, body), body].concat()) {
            self.first_failure.get_or_init(|| format!("{error:#}"));
        }
    }

    /// A warning if some tile could not be written. That makes the next bake slower, and does not fail this one.
    pub fn into_warning(self) -> Option<String> {
        self.first_failure.into_inner().map(|cause| format!("tiles were not cached: {cause}"))
    }
}

/// It covers the key too, so that an entry under another tile's key is rejected.
fn checksum(key: &str, body: &[u8]) -> [u8; 4] {
    (crc32fast::hash(key.as_bytes()) ^ crc32fast::hash(body)).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tile_comes_back_unless_it_is_damaged_or_misplaced() {
        let folder = tempfile::tempdir().unwrap();
        let cache = TileCache::new(folder.path());
        cache.put("key", b"tile");
        assert_eq!(cache.get("key"), Some(b"tile".to_vec()));
        assert_eq!(cache.get("other"), None);

        let entry = fs::read(folder.path().join("key")).unwrap();
        fs::write(folder.path().join("other"), &entry).unwrap();
        fs::write(folder.path().join("key"), &entry[..entry.len() - 1]).unwrap();
        assert_eq!([cache.get("key"), cache.get("other")], [None, None]);
        assert_eq!(cache.into_warning(), None);
    }

    #[test]
    fn a_folder_that_cannot_be_made_only_warns() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let blocked = TileCache::new(file.path());
        blocked.put("key", b"tile");
        assert!(blocked.into_warning().unwrap().starts_with("tiles were not cached"));
    }
}
