//! Finds out whether a job's inputs changed while it ran, in which case no key describes its outputs.

use std::fs;
use std::time::SystemTime;

use anyhow::Result;

use crate::execute::Product;
use crate::files::{Files, Found, Look, Stamp};
use crate::job::Job;
use crate::record::{Key, Record, Status};
use crate::snapshot::{Mark, Snapshot};

/// A job's inputs as they were when it was launched.
pub struct Vigil<'a> {
    job: &'a Job<'a>,
    last: Option<&'a Record>,
    files: &'a Files,
    before: Key,
    /// Of the files whose content is in the key.
    stamps: Vec<(String, Stamp)>,
    launched: SystemTime,
}

impl<'a> Vigil<'a> {
    pub fn begin(job: &'a Job, last: Option<&'a Record>, before: Key, files: &'a Files) -> Self {
        let read = before.inputs.0.iter().filter(|(_, mark)| *mark != Mark::Name);
        let stamps = read.filter_map(|(path, _)| Some((path.clone(), stamp(path, files)?))).collect();
        Self { job, last, files, before, stamps, launched: SystemTime::now() }
    }

    /// The status of a job that succeeded: built under its final key, or overtaken by an edit. `was_awaited` says that
    /// a file comes from a job that ended before this one began.
    pub fn end(mut self, product: &Product, was_awaited: impl Fn(&str) -> bool) -> Result<Status> {
        let written = self.last.into_iter().flat_map(Record::files).chain(&product.outputs);
        let wrote: Vec<&str> = written.map(|file| file.path.as_str()).collect();
        self.before.inputs.0.retain(|(path, _)| !product.outputs.iter().any(|output| output.path == *path));

        let known = self.last.map_or(&[][..], |record| &record.discovered);
        let now = Snapshot::take(self.job, known, &wrote, self.files, Look::Again)?;
        if let Some(path) = now
            .first_change(&self.before.inputs)
            .map(|(path, _)| path)
            .or_else(|| self.rewritten())
            .or(product.appeared.as_deref())
        {
            return Ok(Status::Overtaken(path.to_owned()));
        }

        let inputs = Snapshot::take(self.job, &product.discovered, &wrote, self.files, Look::Once)?;
        let is_new = |path: &str, mark: Mark| self.before.inputs.get(path).is_none_or(|then| then > mark);
        Ok(
            match inputs
                .0
                .iter()
                .find(|(path, mark)| is_new(path, *mark) && !self.stood_before(path, *mark, &was_awaited))
            {
                Some((path, _)) => Status::Overtaken(path.clone()),
                None => Status::Built(Key { inputs, ..self.before }),
            },
        )
    }

    /// Whether the file at `path` has been left alone since before the launch.
    pub fn is_untouched(&self, path: &str) -> bool {
        stamp(path, self.files).is_some_and(|stamp| stamp.settled_by(self.launched))
    }

    /// A file that was written to, although its content is back to what it was.
    fn rewritten(&self) -> Option<&str> {
        let differs =
            |(path, then): &&(String, Stamp)| stamp(path, self.files).is_none_or(|now| !then.same_write(&now));
        self.stamps.iter().find(differs).map(|(path, _)| path.as_str())
    }

    /// Whether a file has been as `mark` says since before the launch. There is no earlier hash of one that only the
    /// new depfile reveals, so its time must tell.
    fn stood_before(&self, path: &str, mark: Mark, was_awaited: impl Fn(&str) -> bool) -> bool {
        let is_current = mark == Mark::Name || self.files.digest(path, Look::Again).map(Mark::Content) == Some(mark);
        let is_old = fs::metadata(path)
            .or_else(|_| fs::symlink_metadata(path))
            .is_ok_and(|it| it.is_dir() || Stamp::of(&it).settled_by(self.launched));
        is_current && (is_old || was_awaited(path))
    }
}

fn stamp(path: &str, files: &Files) -> Option<Stamp> {
    match files.look(path, Look::Once) {
        Ok(Found::File(hashed)) => Some(hashed.stamp),
        _ => None,
    }
}
