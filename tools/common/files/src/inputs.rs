//! Reads files and remembers which, for the depfile and so that none is overwritten.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Error, Result, anyhow};

use crate::{lookup, text};

const LFS_POINTER: &[u8] = b"version https://git-lfs.";

/// The door through which a command reads. Clones share one record. Every error names the file.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    paths: Arc<Mutex<BTreeSet<PathBuf>>>,
    missing: Arc<Mutex<BTreeSet<PathBuf>>>,
}

impl Inputs {
    /// A whole file.
    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let bytes = fs::read(path).map_err(|error| self.unreadable(path, &error))?;
        self.admit(path, &bytes)?;
        Ok(bytes)
    }

    /// A whole text file, which must be UTF-8 or UTF-16.
    pub fn read_text(&self, path: &Path) -> Result<String> {
        Ok(text::decode_strictly(path, &self.read(path)?)?.into_owned())
    }

    /// A JSON list. `form` shows one entry, for the error message.
    pub fn read_list<Entry: serde::de::DeserializeOwned>(&self, path: &Path, form: &str) -> Result<Vec<Entry>> {
        let list = serde_json::from_str(&self.read_text(path)?);
        list.map_err(|error| anyhow!("{}: {error}; write a list of {form}", path.display()))
    }

    /// A file too large to read at once.
    pub fn open(&self, path: &Path) -> Result<File> {
        let mut start = Vec::new();
        let file = File::open(path).and_then(|mut file| {
            file.by_ref().take(LFS_POINTER.len() as u64).read_to_end(&mut start)?;
            file.rewind()?;
            Ok(file)
        });
        let file = file.map_err(|error| self.unreadable(path, &error))?;
        self.admit(path, &start)?;
        Ok(file)
    }

    /// Whether a file that the result can do without is there. A broken link is, so that reading it is an error.
    pub fn is_there(&self, path: &Path) -> bool {
        let is_there = path.is_file() || lookup::broken_link(path).is_some();
        if !is_there {
            self.record_missing(path);
        }
        is_there
    }

    /// The file at `path` in `folder`, whatever the case of its letters and however its accents are stored.
    pub fn find(&self, folder: &Path, path: &Path) -> Option<PathBuf> {
        self.is_there(&folder.join(path).components().collect::<PathBuf>());
        lookup::find(folder, path, lookup::first_entry)
    }

    /// Notes a file that was looked for in vain, and would change the result if it were added.
    pub fn record_missing(&self, path: &Path) {
        self.missing.lock().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned());
    }

    /// Everything that was missing so far, sorted.
    pub fn missing(&self) -> Vec<PathBuf> {
        self.missing.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    /// A folder's entries, sorted. The folder is recorded, since a new entry may change the result.
    pub fn list(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let listed = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        let entries = fs::read_dir(listed).and_then(|entries| {
            entries.map(|entry| Ok(folder.join(entry?.file_name()))).collect::<io::Result<Vec<_>>>()
        });
        let mut entries = entries.map_err(|error| self.unreadable(listed, &error))?;
        entries.sort();
        self.record(listed);
        Ok(entries)
    }

    /// Notes a file that the result depends on, without reading it.
    pub fn record(&self, path: &Path) {
        self.paths.lock().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned());
    }

    /// Everything read so far, sorted.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.paths.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    fn admit(&self, path: &Path, start: &[u8]) -> Result<()> {
        self.record(path);
        if Self::is_lfs_pointer(start) { Err(Self::lfs_pointer_error(path)) } else { Ok(()) }
    }

    /// Whether a file that begins so only stands for one that Git LFS has not fetched.
    pub fn is_lfs_pointer(start: &[u8]) -> bool {
        start.starts_with(LFS_POINTER)
    }

    /// The error for such a file.
    pub fn lfs_pointer_error(path: &Path) -> Error {
        anyhow!("{}: this is a Git LFS pointer, not the asset; run `git lfs pull`", path.display())
    }

    fn unreadable(&self, path: &Path, error: &io::Error) -> Error {
        let shown = path.display();
        match error.kind() {
            io::ErrorKind::NotFound => {
                self.record_missing(path);
                lookup::broken_link(path).unwrap_or_else(|| anyhow!("{shown}: no such file or folder; check the path"))
            }
            _ if path.is_dir() && error.kind() != io::ErrorKind::PermissionDenied => {
                anyhow!("{shown}: this is a folder; name a file in it")
            }
            _ => anyhow!("{shown}: cannot be read: {error}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_lfs_pointer_is_called_that() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.glb");
        fs::write(&path, "version https://git-lfs.github.com/spec/v1\n").unwrap();
        for error in [Inputs::default().read(&path).unwrap_err(), Inputs::default().open(&path).unwrap_err()] {
            assert!(error.to_string().contains("a.glb: this is a Git LFS pointer"));
        }
    }
}
