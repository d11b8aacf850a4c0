//! Takes the snapshot of a job's inputs.

use std::path::Path;

use anyhow::Result;
use bakehouse_files::{FramePath, Inputs};

use crate::paths;
use crate::plan::job::Job;
use crate::state::folder;
use crate::state::hashes::{FileHashes, FileStatus, StatMode};
use crate::state::snapshot::{Fingerprint, Snapshot};

/// Looks at a job's stated inputs, and at those that it `discovered`. Files that it `wrote` are left out of folders.
/// A stated folder counts with all its content, unless a tool will say which files it read there.
pub fn snapshot_inputs(
    job: &Job,
    discovered: &[String],
    wrote: &[&str],
    files: &FileHashes,
    mode: StatMode,
) -> Result<Snapshot> {
    let entries = Vec::with_capacity(job.inputs.len() + discovered.len());
    let mut collector = Collector { job, wrote, files, mode, entries };
    for path in &job.inputs {
        collector.add_input(path, !job.is_tool())?;
    }
    for path in discovered {
        // The job may no longer need what it once read. What cannot be read counts as changed, so that the job runs.
        if collector.add_input(path, false).is_err() {
            // A folder gets a slash, since its bare name may be in the listing of its parent already.
            let distinct = if Path::new(path).is_dir() { format!("{path}/") } else { path.clone() };
            collector.entries.push((distinct, Fingerprint::Name));
        }
    }

    // A reader that misses a file takes one whose name differs only in case. This also finds a broken link.
    let mut entries = collector.entries;
    let missing = discovered.iter().filter(|path| !files.was_seen(path));
    entries.extend(missing.filter_map(|path| files.find_in_any_case(path)).map(|found| (found, Fingerprint::Name)));

    entries.sort_unstable();
    entries.dedup_by(|later, first| later.0 == first.0);
    Ok(Snapshot(entries))
}

struct Collector<'a> {
    job: &'a Job<'a>,
    wrote: &'a [&'a str],
    files: &'a FileHashes,
    mode: StatMode,
    entries: Vec<(String, Fingerprint)>,
}

impl Collector<'_> {
    /// Adds a file, or the members of a folder or frame pattern: with their content, or by name only.
    fn add_input(&mut self, path: &str, with_content: bool) -> Result<()> {
        let members = match self.files.stat(path, self.mode)? {
            FileStatus::File(hashed) => {
                self.entries.push((path.to_owned(), Fingerprint::Content(hashed.digest)));
                return Ok(());
            }
            FileStatus::LfsPointer(_) => return Err(Inputs::lfs_pointer_error(Path::new(path))),
            FileStatus::Folder => folder::list(path, if with_content { usize::MAX } else { 1 })?,
            FileStatus::Nothing if let Some(frames) = FramePath::parse(path) => {
                folder::list(frames.folder, 1)?.into_iter().filter(|member| frames.matches(member)).collect()
            }
            FileStatus::Nothing | FileStatus::Special => return Ok(()),
        };
        members.into_iter().try_for_each(|member| self.add_member(member, with_content))
    }

    fn add_member(&mut self, member: String, with_content: bool) -> Result<()> {
        if self.wrote.contains(&member.as_str()) || self.job.claims().any(|own| *own == member) {
            return Ok(());
        }
        let fingerprint = match with_content.then(|| self.files.stat(&member, self.mode)).transpose()? {
            Some(FileStatus::File(hashed)) => Fingerprint::Content(hashed.digest),
            Some(FileStatus::LfsPointer(_)) => return Err(Inputs::lfs_pointer_error(Path::new(&member))),
            _ => Fingerprint::Name,
        };
        // A folder that is created for the job's output is not an input.
        if !self.job.outputs.iter().any(|output| paths::below(&member, output).is_some()) {
            self.entries.push((member, fingerprint));
        }
        Ok(())
    }
}
