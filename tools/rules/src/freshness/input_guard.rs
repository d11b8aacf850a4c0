//! Finds out whether a job's inputs changed while it ran, in which case no key describes its outputs.

use std::fs;
use std::time::SystemTime;

use anyhow::Result;

use super::inputs::snapshot_inputs;
use crate::execute::attempt::JobResult;
use crate::plan::job::Job;
use crate::state::hashes::{FileHashes, FileStatus, StatMode};
use crate::state::record::{JobKey, Record, Status};
use crate::state::snapshot::Fingerprint;
use crate::state::stamp::Stamp;

/// A job's inputs as they were when it was launched.
pub struct InputGuard<'a> {
    job: &'a Job<'a>,
    last: Option<&'a Record>,
    files: &'a FileHashes,
    before: JobKey,
    /// The stamps of the files whose content is in the key.
    stamps: Vec<(String, Stamp)>,
    launched: SystemTime,
}

impl<'a> InputGuard<'a> {
    pub fn begin(job: &'a Job, last: Option<&'a Record>, before: JobKey, files: &'a FileHashes) -> Self {
        let read = before.inputs.0.iter().filter(|(_, fingerprint)| *fingerprint != Fingerprint::Name);
        let stamps = read.filter_map(|(path, _)| Some((path.clone(), stamp(path, files)?))).collect();
        Self { job, last, files, before, stamps, launched: SystemTime::now() }
    }

    /// The status of a job that succeeded: built under its final key, unless an input changed. `was_awaited` says that
    /// a file comes from a job that ended before this one began.
    pub fn end(mut self, result: &JobResult, was_awaited: impl Fn(&str) -> bool) -> Result<Status> {
        let written = self.last.into_iter().flat_map(Record::files).chain(&result.outputs);
        let wrote: Vec<&str> = written.map(|file| file.path.as_str()).collect();
        self.before.inputs.0.retain(|(path, _)| !result.outputs.iter().any(|output| output.path == *path));

        let known = self.last.map_or(&[][..], |record| &record.discovered);
        let now = snapshot_inputs(self.job, known, &wrote, self.files, StatMode::Fresh)?;
        let changed = now.first_change(&self.before.inputs).map(|(path, _)| path);
        if let Some(path) = changed.or_else(|| self.find_rewritten()).or(result.appeared.as_deref()) {
            return Ok(Status::InputChangedMidRun(path.to_owned()));
        }

        let inputs = snapshot_inputs(self.job, &result.discovered, &wrote, self.files, StatMode::Cached)?;
        let is_new =
            |path: &str, fingerprint: Fingerprint| self.before.inputs.get(path).is_none_or(|then| then > fingerprint);
        let changed = inputs.0.iter().find(|(path, fingerprint)| {
            is_new(path, *fingerprint) && !self.predates_launch(path, *fingerprint, &was_awaited)
        });
        Ok(match changed {
            Some((path, _)) => Status::InputChangedMidRun(path.clone()),
            None => Status::Built(JobKey { inputs, ..self.before }),
        })
    }

    /// Whether the file at `path` has been left alone since before the launch.
    pub fn is_untouched(&self, path: &str) -> bool {
        stamp(path, self.files).is_some_and(|stamp| stamp.settled_by(self.launched))
    }

    /// A file that was written to, although its content is back to what it was.
    fn find_rewritten(&self) -> Option<&str> {
        let differs =
            |(path, then): &&(String, Stamp)| stamp(path, self.files).is_none_or(|now| !then.same_write(&now));
        self.stamps.iter().find(differs).map(|(path, _)| path.as_str())
    }

    /// Whether a file has been as its fingerprint says since before the launch. There is no earlier hash of one that
    /// only the new depfile reveals, so its change time decides.
    fn predates_launch(&self, path: &str, fingerprint: Fingerprint, was_awaited: impl Fn(&str) -> bool) -> bool {
        let is_current = fingerprint == Fingerprint::Name
            || self.files.digest(path, StatMode::Fresh).map(Fingerprint::Content) == Some(fingerprint);
        let is_old = fs::metadata(path)
            .or_else(|_| fs::symlink_metadata(path))
            .is_ok_and(|metadata| metadata.is_dir() || Stamp::of(path, &metadata).settled_by(self.launched));
        is_current && (is_old || was_awaited(path))
    }
}

fn stamp(path: &str, files: &FileHashes) -> Option<Stamp> {
    match files.stat(path, StatMode::Cached) {
        Ok(FileStatus::File(hashed)) => Some(hashed.stamp),
        _ => None,
    }
}
