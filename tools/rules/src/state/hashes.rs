//! The content of files, hashed only when their stamps say that it may have changed.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use anyhow::{Context, Result};
use bakehouse_files::{Inputs, lookup};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::stamp::Stamp;
use crate::paths;
use crate::sync::lock;

/// A BLAKE3 hash.
pub type Digest = [u8; 32];

/// Git LFS keeps its pointers below this.
const MAX_POINTER_BYTES: usize = 1024;

/// A file's content, and its stamp at the time.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub struct StampedDigest {
    pub stamp: Stamp,
    pub digest: Digest,
}

/// What is at a path.
#[derive(Clone, Copy, Debug)]
pub enum FileStatus {
    Nothing,
    Folder,
    /// A device, pipe or socket. Reading one might never end.
    Special,
    File(StampedDigest),
    /// A Git LFS pointer, with its digest. That is never stored, so that every bake detects the pointer.
    LfsPointer(Digest),
}

impl FileStatus {
    fn digest(self) -> Option<Digest> {
        match self {
            Self::File(StampedDigest { digest, .. }) | Self::LfsPointer(digest) => Some(digest),
            _ => None,
        }
    }
}

/// Whether a file that this bake has already examined is examined again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StatMode {
    /// The earlier result is reused.
    Cached,
    /// The file system is asked again.
    Fresh,
}

#[derive(Clone, Copy, Debug)]
pub struct CachedHash {
    hashed: StampedDigest,
    /// Whether an equal stamp proves equal content. It does not if the file was hashed just after it was written.
    settled: bool,
    /// Whether this bake has looked at the file.
    seen: bool,
}

impl From<StampedDigest> for CachedHash {
    fn from(hashed: StampedDigest) -> Self {
        Self { hashed, settled: true, seen: false }
    }
}

pub type CachedHashes = HashMap<String, CachedHash>;

/// The hashes known, shared by all threads.
#[derive(Debug)]
pub struct FileHashes {
    known: Mutex<CachedHashes>,
    unsaved: Mutex<Vec<(String, StampedDigest)>>,
    listings: Mutex<HashMap<PathBuf, Listing>>,
}

#[derive(Debug)]
struct Listing {
    /// The folder's stamp, if it had settled when the names were read.
    stamp: Option<Stamp>,
    /// The folder's entries, by their case-folded names.
    names: HashMap<String, OsString>,
}

impl FileHashes {
    pub fn new(known: CachedHashes) -> Self {
        Self { known: Mutex::new(known), unsaved: Mutex::default(), listings: Mutex::default() }
    }

    /// What is at `path`. A file is hashed unless its stamp shows that the known hash still holds.
    pub fn stat(&self, path: &str, mode: StatMode) -> Result<FileStatus> {
        let known = lock(&self.known).get(path).copied();
        if let Some(known) = known.filter(|known| known.seen && mode == StatMode::Cached) {
            return Ok(FileStatus::File(known.hashed));
        }
        match self.examine(path, known) {
            Ok(found @ FileStatus::File(_)) => Ok(found),
            Err(error) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                Err(error).with_context(|| format!("{path}: cannot be read"))
            }
            other => {
                lock(&self.known).remove(path);
                Ok(other.unwrap_or(FileStatus::Nothing))
            }
        }
    }

    /// The digest of the file at `path`, if there is one that can be read.
    pub fn digest(&self, path: &str, mode: StatMode) -> Option<Digest> {
        match self.stat(path, mode) {
            Ok(found) => found.digest(),
            Err(_) => None,
        }
    }

    /// The digest of the file that is at `path` now. One that cannot be read is an error.
    pub fn content(&self, path: &str) -> Result<Option<Digest>> {
        self.stat(path, StatMode::Fresh).map(FileStatus::digest)
    }

    /// The file that a reader would take for `path`.
    pub fn find_in_any_case(&self, path: &str) -> Option<String> {
        let entry = |folder: &Path, wanted: &str| {
            let now = SystemTime::now();
            let stamp = Stamp::of(folder, &fs::metadata(folder).ok()?);
            let mut listings = lock(&self.listings);
            if listings.get(folder).is_none_or(|listing| listing.stamp != Some(stamp)) {
                let mut names: Vec<_> = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.file_name()).collect();
                // Of names that fold alike, the first is inserted last.
                names.sort_unstable_by(|one, other| other.cmp(one));
                let names = names.into_iter().map(|name| (lookup::folded(&name), name)).collect();
                listings.insert(folder.to_owned(), Listing { stamp: stamp.settled_by(now).then_some(stamp), names });
            }
            listings[folder].names.get(wanted).cloned()
        };
        lookup::find(Path::new(""), Path::new(path), entry).map(|found| paths::normalize(&found.to_string_lossy()))
    }

    fn examine(&self, path: &str, known: Option<CachedHash>) -> io::Result<FileStatus> {
        let now = SystemTime::now();
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Ok(if metadata.is_dir() { FileStatus::Folder } else { FileStatus::Special });
        }
        let stamp = Stamp::of(path, &metadata);
        if let Some(known) = known.filter(|known| known.settled && known.hashed.stamp == stamp) {
            if let Some(entry) = lock(&self.known).get_mut(path) {
                entry.seen = true;
            }
            return Ok(FileStatus::File(known.hashed));
        }
        // The stamp is from before the read, so a write during the read leaves one that no longer matches.
        let mut file = File::open(path)?;
        let mut start = Vec::with_capacity(MAX_POINTER_BYTES);
        file.by_ref().take(MAX_POINTER_BYTES as u64).read_to_end(&mut start)?;
        let digest = match start.len() {
            MAX_POINTER_BYTES => blake3::Hasher::new().update(&start).update_reader(file)?.finalize().into(),
            _ if Inputs::is_lfs_pointer(&start) => return Ok(FileStatus::LfsPointer(blake3::hash(&start).into())),
            _ => blake3::hash(&start).into(),
        };
        let hashed = StampedDigest { stamp, digest };
        let settled = stamp.settled_by(now);
        lock(&self.known).insert(path.to_owned(), CachedHash { hashed, settled, seen: true });
        if settled {
            lock(&self.unsaved).push((path.to_owned(), hashed));
        }
        Ok(FileStatus::File(hashed))
    }

    /// Does `work`, while another thread confirms as many of the known stamps as it has time for.
    pub fn prefetch_during<T>(&self, work: impl FnOnce() -> T) -> T {
        let is_done = AtomicBool::new(false);
        let confirm = || {
            for (path, known) in lock(&self.known).iter_mut().take_while(|_| !is_done.load(Ordering::Relaxed)) {
                known.seen |= known.settled
                    && fs::metadata(path).is_ok_and(|metadata| Stamp::of(path, &metadata) == known.hashed.stamp);
            }
        };
        std::thread::scope(|scope| {
            // Without it the bake is only slower.
            let _ = std::thread::Builder::new().spawn_scoped(scope, confirm);
            let result = work();
            is_done.store(true, Ordering::Relaxed);
            result
        })
    }

    /// The settled hashes that have been taken since the last call.
    pub fn take_unsaved(&self) -> Vec<(String, StampedDigest)> {
        std::mem::take(&mut lock(&self.unsaved))
    }

    /// Whether this bake has found a file there.
    pub fn was_seen(&self, path: &str) -> bool {
        lock(&self.known).get(path).is_some_and(|known| known.seen)
    }

    pub fn len(&self) -> usize {
        lock(&self.known).len()
    }

    /// The settled hashes of the files that this bake saw, and of others that are `in_use`.
    pub fn live_hashes(&self, in_use: impl Fn(&str) -> bool) -> Vec<(String, StampedDigest)> {
        let known = lock(&self.known);
        let kept = known.iter().filter(|(path, known)| known.settled && (known.seen || in_use(path)));
        kept.map(|(path, known)| (path.clone(), known.hashed)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_settled_stamp_stands_in_for_the_content() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let path = file.path().to_str().unwrap();
        let hashed = StampedDigest { stamp: Stamp::of(path, &fs::metadata(path).unwrap()), digest: [7; 32] };
        for (settled, expected) in [(true, [7; 32]), (false, blake3::hash(b"").into())] {
            let files =
                FileHashes::new([(path.to_owned(), CachedHash { hashed, settled, seen: false })].into_iter().collect());
            assert_eq!(files.digest(path, StatMode::Cached), Some(expected));
        }
    }
}
