//! The state of a job's inputs at one moment, with folders and frame patterns spelled out file by file.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::hashes::Digest;

/// What is compared of one path. `Content` sorts first, so that it is the one kept if a path has both.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub enum Fingerprint {
    Content(Digest),
    /// Only its presence is compared.
    Name,
}

/// Sorted by path. A missing file has no entry.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Snapshot(pub Vec<(String, Fingerprint)>);

/// How one path differs between two snapshots.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Change {
    Added,
    Removed,
    Edited,
}

impl Snapshot {
    pub fn get(&self, path: &str) -> Option<Fingerprint> {
        self.0.binary_search_by(|(entry, _)| entry.as_str().cmp(path)).ok().map(|index| self.0[index].1)
    }

    /// The first path that is not as it was `before`.
    pub fn first_change<'a>(&'a self, before: &'a Self) -> Option<(&'a str, Change)> {
        let same = self.0.iter().zip(&before.0).take_while(|(now, then)| now == then).count();
        Some(match (self.0.get(same), before.0.get(same)) {
            (None, None) => return None,
            (Some((now, _)), None) => (now, Change::Added),
            (None, Some((then, _))) => (then, Change::Removed),
            (Some((now, _)), Some((then, _))) => match now.cmp(then) {
                Ordering::Less => (now, Change::Added),
                Ordering::Equal => (now, Change::Edited),
                Ordering::Greater => (then, Change::Removed),
            },
        })
    }
}
