//! The content of files, hashed only when their stamps say that it may have changed.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use bakehouse_files::{Inputs, lookup};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::paths;

/// A BLAKE3 hash.
pub type Digest = [u8; 32];

/// The longest step of the clocks that stamp files: 10 ms on Linux, 15.6 ms on Windows.
pub const CLOCK_STEP: Duration = Duration::from_millis(20);
/// The step of file systems that keep whole seconds. FAT's is two.
const COARSE_STEP: Duration = Duration::from_secs(2);
/// Git LFS keeps its pointers below this.
const MAX_POINTER_BYTES: usize = 1024;

/// What the file system says of a file without its being read. Times are nanoseconds since 1970.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub struct Stamp {
    size: u64,
    modified: i64,
    changed: i64,
    inode: u64,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let modified = metadata.modified().map_or(0, nanoseconds);
        #[cfg(unix)]
        let (changed, inode) = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ctime().saturating_mul(1_000_000_000).saturating_add(metadata.ctime_nsec()), metadata.ino())
        };
        #[cfg(not(unix))]
        let (changed, inode) = (modified.max(metadata.created().map_or(0, nanoseconds)), 0);
        Self { size: metadata.len(), modified, changed, inode }
    }

    /// Whether the last change came so long before `moment` that any change after it gives another stamp.
    pub fn settled_by(&self, moment: SystemTime) -> bool {
        let step = if self.changed % 1_000_000_000 == 0 { COARSE_STEP + CLOCK_STEP } else { CLOCK_STEP };
        self.changed < nanoseconds(moment - step)
    }

    /// Whether the last change may have come between two moments. One from the future is some other clock's.
    pub fn changed_between(&self, start: SystemTime, end: SystemTime) -> bool {
        !self.settled_by(start) && self.changed <= nanoseconds(end)
    }

    /// Whether nothing was written between the two. A new link or permission moves only the change time.
    pub fn same_write(&self, other: &Self) -> bool {
        (self.size, self.modified, self.inode) == (other.size, other.modified, other.inode)
    }
}

fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos().try_into().unwrap_or(i64::MAX))
}

/// A file's content, and its stamp at the time.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub struct Hashed {
    pub stamp: Stamp,
    pub digest: Digest,
}

/// What is at a path.
#[derive(Clone, Copy, Debug)]
pub enum Found {
    Nothing,
    Folder,
    /// A device, pipe or socket. Reading one might never end.
    Special,
    File(Hashed),
    /// With its digest. It is never remembered, so that every bake finds it out.
    LfsPointer(Digest),
}

impl Found {
    fn digest(self) -> Option<Digest> {
        match self {
            Self::File(Hashed { digest, .. }) | Self::LfsPointer(digest) => Some(digest),
            _ => None,
        }
    }
}

/// Whether an answer from earlier in this bake will do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Look {
    Once,
    Again,
}

#[derive(Clone, Copy, Debug)]
pub struct Known {
    hashed: Hashed,
    /// Whether the stamp vouches for the digest. It does not if the file was hashed just after it was written.
    settled: bool,
    /// Whether this bake has looked at the file.
    seen: bool,
}

impl From<Hashed> for Known {
    fn from(hashed: Hashed) -> Self {
        Self { hashed, settled: true, seen: false }
    }
}

pub type KnownFiles = HashMap<String, Known>;

/// The hashes known, shared by all threads.
#[derive(Debug)]
pub struct Files {
    known: Mutex<KnownFiles>,
    unsaved: Mutex<Vec<(String, Hashed)>>,
    listings: Mutex<HashMap<PathBuf, Listing>>,
}

#[derive(Debug)]
struct Listing {
    /// The folder's, if it vouches for the names.
    stamp: Option<Stamp>,
    /// By their folded form.
    names: HashMap<String, OsString>,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Files {
    pub fn new(known: KnownFiles) -> Self {
        Self { known: Mutex::new(known), unsaved: Mutex::default(), listings: Mutex::default() }
    }

    pub fn look(&self, path: &str, look: Look) -> Result<Found> {
        let known = lock(&self.known).get(path).copied();
        if let Some(known) = known.filter(|known| known.seen && look == Look::Once) {
            return Ok(Found::File(known.hashed));
        }
        match self.examine(path, known) {
            Ok(found @ Found::File(_)) => Ok(found),
            Err(error) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                Err(error).with_context(|| format!("{path}: cannot be read"))
            }
            other => {
                lock(&self.known).remove(path);
                Ok(other.unwrap_or(Found::Nothing))
            }
        }
    }

    /// The digest of the file at `path`, if there is one that can be read.
    pub fn digest(&self, path: &str, look: Look) -> Option<Digest> {
        match self.look(path, look) {
            Ok(found) => found.digest(),
            Err(_) => None,
        }
    }

    /// The digest of the file that is at `path` now. One that cannot be read is an error.
    pub fn content(&self, path: &str) -> Result<Option<Digest>> {
        self.look(path, Look::Again).map(Found::digest)
    }

    /// The file that a reader would take for `path`.
    pub fn find_in_any_case(&self, path: &str) -> Option<String> {
        let entry = |folder: &Path, wanted: &str| {
            let now = SystemTime::now();
            let stamp = Stamp::of(&fs::metadata(folder).ok()?);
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

    fn examine(&self, path: &str, known: Option<Known>) -> io::Result<Found> {
        let now = SystemTime::now();
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Ok(if metadata.is_dir() { Found::Folder } else { Found::Special });
        }
        let stamp = Stamp::of(&metadata);
        if let Some(known) = known.filter(|known| known.settled && known.hashed.stamp == stamp) {
            if let Some(entry) = lock(&self.known).get_mut(path) {
                entry.seen = true;
            }
            return Ok(Found::File(known.hashed));
        }
        // The stamp is from before the read, so a write during the read leaves one that no longer matches.
        let mut file = File::open(path)?;
        let mut start = Vec::with_capacity(MAX_POINTER_BYTES);
        file.by_ref().take(MAX_POINTER_BYTES as u64).read_to_end(&mut start)?;
        let digest = match start.len() {
            MAX_POINTER_BYTES => blake3::Hasher::new().update(&start).update_reader(file)?.finalize().into(),
            _ if Inputs::is_lfs_pointer(&start) => return Ok(Found::LfsPointer(blake3::hash(&start).into())),
            _ => blake3::hash(&start).into(),
        };
        let (hashed, settled) = (Hashed { stamp, digest }, stamp.settled_by(now));
        lock(&self.known).insert(path.to_owned(), Known { hashed, settled, seen: true });
        if settled {
            lock(&self.unsaved).push((path.to_owned(), hashed));
        }
        Ok(Found::File(hashed))
    }

    /// Does `work`, while another thread confirms as many of the known stamps as it has time for.
    pub fn confirm_during<T>(&self, work: impl FnOnce() -> T) -> T {
        let is_done = AtomicBool::new(false);
        let confirm = || {
            for (path, known) in lock(&self.known).iter_mut().take_while(|_| !is_done.load(Ordering::Relaxed)) {
                known.seen |= known.settled && fs::metadata(path).is_ok_and(|it| Stamp::of(&it) == known.hashed.stamp);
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

    /// The hashes worth keeping that have been taken since the last call.
    pub fn take_unsaved(&self) -> Vec<(String, Hashed)> {
        std::mem::take(&mut lock(&self.unsaved))
    }

    /// Whether this bake has found a file there.
    pub fn was_seen(&self, path: &str) -> bool {
        lock(&self.known).get(path).is_some_and(|known| known.seen)
    }

    pub fn len(&self) -> usize {
        lock(&self.known).len()
    }

    /// Every hash worth keeping: of the files that this bake saw, and of others that are `in_use`.
    pub fn worth_keeping(&self, in_use: impl Fn(&str) -> bool) -> Vec<(String, Hashed)> {
        let known = lock(&self.known);
        let kept = known.iter().filter(|(path, known)| known.settled && (known.seen || in_use(path)));
        kept.map(|(path, known)| (path.clone(), known.hashed)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_settles_one_step_of_its_clock_after_the_change() {
        let settled = |changed, milliseconds| {
            Stamp { size: 0, modified: 0, changed, inode: 0 }
                .settled_by(UNIX_EPOCH + Duration::from_millis(milliseconds))
        };
        assert!(!settled(10_000_000_001, 10_010) && settled(10_000_000_001, 10_030));
        assert!(!settled(10_000_000_000, 11_900) && settled(10_000_000_000, 12_100));
    }

    #[test]
    fn only_a_settled_stamp_stands_in_for_the_content() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let path = file.path().to_str().unwrap();
        let hashed = Hashed { stamp: Stamp::of(&fs::metadata(path).unwrap()), digest: [7; 32] };
        for (settled, expected) in [(true, [7; 32]), (false, blake3::hash(b"").into())] {
            let files = Files::new([(path.to_owned(), Known { hashed, settled, seen: false })].into_iter().collect());
            assert_eq!(files.digest(path, Look::Once), Some(expected));
        }
    }
}
