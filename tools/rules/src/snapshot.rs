//! The state of a job's inputs at one moment, with folders and frame patterns spelled out file by file.

use std::cmp::Ordering;
use std::path::Path;

use anyhow::Result;
use bakehouse_files::Inputs;
use serde::{Deserialize, Serialize};

use crate::files::{Digest, Files, Found, Look};
use crate::folder::list;
use crate::job::Job;
use crate::paths;
use bakehouse_files::FramePath;

/// What counts about one path. Of two marks for one path, the first kind says more.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub enum Mark {
    Content(Digest),
    /// Only that it is there.
    Name,
}

/// Sorted by path. A missing file has no entry.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Snapshot(pub Vec<(String, Mark)>);

/// How one path differs between two snapshots.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Change {
    Added,
    Removed,
    Edited,
}

impl Snapshot {
    /// Looks at a job's stated inputs, and at those that it `discovered`. Files that it `wrote` are left out of
    /// folders. A stated folder counts with all its content, unless a tool will say which files it read there.
    pub fn take(job: &Job, discovered: &[String], wrote: &[&str], files: &Files, look: Look) -> Result<Self> {
        let mut entries = Vec::with_capacity(job.inputs.len() + discovered.len());
        let mut add = |path: &String, with_content: bool| -> Result<()> {
            let members = match (files.look(path, look)?, FramePath::parse(path)) {
                (Found::File(hashed), _) => {
                    entries.push((path.clone(), Mark::Content(hashed.digest)));
                    return Ok(());
                }
                (Found::LfsPointer(_), _) => return Err(Inputs::lfs_pointer_error(Path::new(path))),
                (Found::Folder, _) => list(path, if with_content { usize::MAX } else { 1 })?,
                (Found::Nothing, Some(frames)) => {
                    list(frames.folder, 1)?.into_iter().filter(|path| frames.matches(path)).collect()
                }
                (Found::Nothing | Found::Special, _) => return Ok(()),
            };
            for member in members {
                if wrote.contains(&member.as_str()) || job.claims().any(|own| own == &member) {
                    continue;
                }
                let found = if with_content { files.look(&member, look)? } else { Found::Special };
                let mark = match found {
                    Found::File(hashed) => Mark::Content(hashed.digest),
                    Found::LfsPointer(_) => return Err(Inputs::lfs_pointer_error(Path::new(&member))),
                    _ => Mark::Name,
                };
                // A folder that is made for the job's output is no more an input than the output is.
                if !job.outputs.iter().any(|output| paths::below(&member, output).is_some()) {
                    entries.push((member, mark));
                }
            }
            Ok(())
        };
        job.inputs.iter().try_for_each(|path| add(path, !job.is_tool()))?;
        // The job may no longer need what it once read. What cannot be read counts as changed, so that the job runs.
        let unreadable: Vec<&String> = discovered.iter().filter(|path| add(path, false).is_err()).collect();
        // A folder's bare name may be in the list of its parent already.
        let spelled_apart = |path: &String| if Path::new(path).is_dir() { format!("{path}/") } else { path.clone() };
        entries.extend(unreadable.into_iter().map(|path| (spelled_apart(path), Mark::Name)));
        // A reader that misses a file takes one whose name differs only in case. A broken link is found so too.
        let missing = discovered.iter().filter(|path| !files.was_seen(path));
        entries.extend(missing.filter_map(|path| files.find_in_any_case(path)).map(|found| (found, Mark::Name)));
        entries.sort_unstable();
        entries.dedup_by(|later, first| later.0 == first.0);
        Ok(Self(entries))
    }

    pub fn get(&self, path: &str) -> Option<Mark> {
        self.0.binary_search_by(|(entry, _)| entry.as_str().cmp(path)).ok().map(|at| self.0[at].1)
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
