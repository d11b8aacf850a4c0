//! A cache in a folder, which several machines may share.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::{DirEntry, WalkDir};

use super::store::{Content, Store, StoreError};
use crate::request::CacheOptions;

/// Objects are spread over subfolders named by this many hexadecimal digits, so that no folder grows huge.
const SUBFOLDER_DIGITS: usize = 2;

pub struct FolderStore {
    root: String,
    read_only: bool,
    limit_bytes: Option<u64>,
}

/// Sorts with the least recently used first.
#[derive(Eq, Ord, PartialEq, PartialOrd)]
struct ObjectFile {
    last_used: SystemTime,
    bytes: u64,
    path: PathBuf,
}

impl FolderStore {
    pub fn new(root: &str, options: &CacheOptions) -> Self {
        Self { root: root.to_owned(), read_only: options.read_only, limit_bytes: options.limit_bytes }
    }

    fn path(&self, name: &str) -> PathBuf {
        Path::new(&self.root).join(&name[..SUBFOLDER_DIGITS]).join(name)
    }

    /// None for a file of the user's, which the folder may hold too.
    fn to_object(&self, entry: &DirEntry) -> Option<ObjectFile> {
        let name = entry.file_name().to_str()?;
        let (hash, _) = name.split_once('.')?;
        if blake3::Hash::from_hex(hash).is_err() || entry.path() != self.path(name) {
            return None;
        }
        let metadata = entry.metadata().ok()?;
        Some(ObjectFile { last_used: metadata.modified().ok()?, bytes: metadata.len(), path: entry.path().to_owned() })
    }
}

impl Store for FolderStore {
    fn name(&self) -> &str {
        &self.root
    }

    fn get(&self, name: &str, _: u64) -> Result<Option<Box<dyn Read>>, StoreError> {
        let file = match File::open(self.path(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            file => file?,
        };
        if !self.read_only {
            // The time of its last use, for trimming. Another user's file may refuse, and is then trimmed sooner.
            let _ = File::options()
                .append(true)
                .open(self.path(name))
                .and_then(|file| file.set_modified(SystemTime::now()));
        }
        Ok(Some(Box::new(file)))
    }

    fn put(&self, name: &str, content: &mut dyn Content, _: u64) -> Result<(), StoreError> {
        let path = self.path(name);
        let folder = path.with_file_name("");
        fs::create_dir_all(&folder)?;
        // Made as any file is, so that the team can read it. It is not synced, since whoever reads it verifies it.
        let mut temporary = tempfile::Builder::new().prefix(name).make_in(&folder, |path| File::create_new(path))?;
        io::copy(content, temporary.as_file_mut())?;
        match temporary.persist(&path).map_err(|failure| failure.error) {
            // Another machine was quicker, and a third is reading its copy, so Windows refuses to replace it.
            Err(error) if error.kind() == ErrorKind::PermissionDenied && path.is_file() => Ok(()),
            stored => Ok(stored.map(drop)?),
        }
    }

    fn trim(&self) {
        let Some(limit) = self.limit_bytes.filter(|_| !self.read_only) else { return };
        let entries = WalkDir::new(&self.root).max_depth(2).into_iter().flatten();
        let mut objects: Vec<ObjectFile> = entries.filter_map(|entry| self.to_object(&entry)).collect();
        objects.sort_unstable();
        let mut total: u64 = objects.iter().map(|object| object.bytes).sum();
        for ObjectFile { bytes, path, .. } in objects {
            if total > limit && fs::remove_file(path).is_ok() {
                total -= bytes;
            }
        }
    }
}
