//! Prepares the output paths for one job's command, and afterwards finds out what it read and wrote.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow, bail};
use bakehouse_command::job::REPLACED_VARIABLE;
use bakehouse_files::depfile::Depfile;
use bakehouse_files::writing::{rename, unwritable};
use bakehouse_files::{Inputs, text};

use super::attachments::Attachment;
use super::task::{Exit, Task, TaskResult};
use crate::console::indented;
use crate::paths;
use crate::plan::job::Job;
use crate::plan::links;
use crate::state::folder;
use crate::state::hashes::{FileHashes, FileStatus, StatMode};
use crate::state::record::{OutputFile, Record, RunLog, Status};

/// Of a job that succeeded, only this much of the log's end is stored, since every bake reads the whole state.
const KEPT_LOG_BYTES: usize = 4096;

/// What a job that succeeded has done.
#[derive(Clone, Debug)]
pub struct JobResult {
    pub outputs: Vec<OutputFile>,
    /// What its depfile says that it read, or looked for in vain.
    pub discovered: Vec<String>,
    /// A file that it did not find, and that is there now.
    pub appeared: Option<String>,
    pub run_log: RunLog,
}

/// Why a job failed, and what is known of its run all the same.
pub struct JobFailure {
    pub error: Error,
    pub outputs: Vec<OutputFile>,
    /// None if it wrote no depfile.
    pub discovered: Option<Vec<String>>,
}

impl From<Error> for JobFailure {
    fn from(error: Error) -> Self {
        Self { error, outputs: Vec::new(), discovered: None }
    }
}

impl JobResult {
    /// The record of the run that gave this, which replaces the `last`.
    pub fn into_record(self, job: &Job, last: Option<&Record>, status: Status) -> Record {
        let Self { discovered, outputs, mut run_log, .. } = self;
        run_log.text.drain(..run_log.text.ceil_char_boundary(run_log.text.len().saturating_sub(KEPT_LOG_BYTES)));
        let abandoned = Record::abandoned(last, &outputs);
        Record { rule: job.rule.name.clone(), status, discovered, outputs, abandoned, run_log }
    }

    /// For a run that ended well, but whose result is not accepted.
    pub fn rejected(self, error: Error) -> JobFailure {
        JobFailure { error, outputs: self.outputs, discovered: Some(self.discovered) }
    }
}

/// One try at a job. Unless it succeeds, the old outputs are left whole.
///
/// A baker sees to that itself. Another program's outputs are moved aside first, which also shows whether it wrote
/// them, and keeps an archiver from adding to the last archive.
pub struct Attempt<'a> {
    pub task: Task,
    job: &'a Job<'a>,
    depfile: Option<String>,
    /// Each output whose path was cleared, and whether an old file waits aside.
    cleared: Vec<(&'a str, bool)>,
    succeeded: bool,
}

impl<'a> Attempt<'a> {
    pub fn begin(job: &'a Job, wants_preview: bool) -> Result<Self> {
        for folder in job.claims().map(|path| paths::split(path).0).filter(|folder| !Path::new(folder).is_dir()) {
            fs::create_dir_all(folder).map_err(|error| unwritable(folder, &error))?;
        }
        let program = job.program.as_ref().context("its program is not installed")?.path.clone();
        let task = Task { program, arguments: job.arguments.clone(), environment: job.rule.environment.clone() };
        let mut attempt = Self { task, job, depfile: job.depfile.clone(), cleared: Vec::new(), succeeded: false };
        if job.is_tool() {
            let depfile = attempt.depfile.insert(format!("{}/{}.d", paths::STATE_FOLDER, paths::short_hash(&job.name)));
            attempt.task.arguments.extend(["--depfile".to_owned(), depfile.clone()]);
            attempt.task.arguments.extend(Attachment::request_arguments(job, wants_preview));
            let replaced_folder = paths::replaced_folder(&job.name);
            attempt.task.environment.keyed.push((REPLACED_VARIABLE.to_owned(), Some(replaced_folder)));
        } else {
            for output in &job.outputs {
                attempt.cleared.push((output, set_aside(output)?));
            }
        }
        attempt.discard_depfile();
        Ok(attempt)
    }

    pub fn end(mut self, result: TaskResult, files: &FileHashes) -> Result<JobResult, JobFailure> {
        let TaskResult { exit, run_log } = result;
        let job = self.job;
        let bytes = self.depfile.as_ref().and_then(|path| fs::read(path).ok());
        let (listed, unread) = match bytes.map(|bytes| Depfile::parse(&text::decode(&bytes))).transpose() {
            Ok(listed) => (listed, None),
            Err(cause) => (None, Some(cause)),
        };
        let discovered = listed.as_ref().map(|listed| discovered_inputs(job, listed));

        let mut outputs = Vec::new();
        let checked = match (exit, &listed, &self.depfile) {
            (Exit::Failure(cause) | Exit::Lost(cause), ..) => Err(anyhow!(cause)),
            (_, None, Some(path)) => Err(match unread {
                Some(cause) => anyhow!("ended well, but in its depfile, {path}, {cause}"),
                None => anyhow!("ended well but did not write its depfile, {path}"),
            }),
            _ => collect_outputs(job, listed.as_ref().unwrap_or(&Depfile::default()), files, &mut outputs),
        };
        if let Err(error) = checked {
            let error = anyhow!("{error:#}\n  {}: {}{}", job.rule.place, job.command_line(), indented(&run_log.text));
            // Those that were cleared are about to be put back.
            outputs.retain(|output| self.cleared.iter().all(|(path, _)| *path != output.path));
            return Err(JobFailure { error, outputs, discovered });
        }
        self.succeeded = true;
        let appeared = listed.iter().flat_map(|listed| &listed.missing).filter(|path| path.is_file());
        let is_not_own = |path: &String| outputs.iter().all(|output| output.path != *path);
        let appeared = appeared.map(|path| links::normalize_on_disk(path)).find(is_not_own);
        Ok(JobResult { outputs, discovered: discovered.unwrap_or_default(), appeared, run_log })
    }

    fn discard_depfile(&self) {
        if let Some(path) = self.depfile.as_ref().filter(|path| !self.job.outputs.contains(path)) {
            let _ = fs::remove_file(path);
        }
    }
}

impl Drop for Attempt<'_> {
    fn drop(&mut self) {
        self.discard_depfile();
        for &(output, is_kept) in &self.cleared {
            // Whatever stays behind is found by the next run of this job.
            let _ = match (self.succeeded, is_kept) {
                (true, true) => fs::remove_file(paths::set_aside_path(output)),
                (true, false) => Ok(()),
                (false, true) => rename(paths::set_aside_path(output), output),
                (false, false) => fs::remove_file(output),
            };
        }
    }
}

/// Clears an output's path, and says whether an old file waits aside.
fn set_aside(output: &str) -> Result<bool> {
    let aside = paths::set_aside_path(output);
    // One that a killed bake left is whole, which the file in its place may not be.
    let waiting = fs::symlink_metadata(&aside).is_ok();
    let Ok(metadata) = fs::symlink_metadata(output) else { return Ok(waiting) };
    if !metadata.is_file() && !metadata.is_symlink() {
        bail!("{output}: this is a folder or device; an output is a file");
    }
    let cleared = if waiting { fs::remove_file(output) } else { rename(output, &aside) };
    cleared.map_err(|error| unwritable(output, &error)).map(|()| true)
}

fn normalize_all(list: &[PathBuf]) -> Vec<String> {
    list.iter().map(|path| links::normalize_on_disk(path)).collect()
}

/// What a job read or looked for, sorted, without what it wrote.
fn discovered_inputs(job: &Job, listed: &Depfile) -> Vec<String> {
    let targets = normalize_all(&listed.targets);
    let mut discovered = normalize_all(&listed.missing);
    discovered.retain(|path| !targets.contains(path));
    discovered.extend(normalize_all(&listed.prerequisites));
    discovered.sort_unstable();
    discovered.dedup();
    discovered.retain(|path| !job.outputs.contains(path));
    discovered
}

/// Adds the files that a job wrote to `outputs`, and sees that they include those that it promised.
fn collect_outputs(job: &Job, listed: &Depfile, files: &FileHashes, outputs: &mut Vec<OutputFile>) -> Result<()> {
    let targets: Vec<String> = listed.targets.iter().map(|path| paths::normalize(&path.to_string_lossy())).collect();
    let read = normalize_all(&listed.prerequisites);
    let is_renamed = job.may_rename_output() && !targets.is_empty() && !targets.contains(&job.name);
    let promised = &job.outputs[usize::from(is_renamed)..];
    // A tool's old output is still in place, so only its depfile shows that it wrote a new one.
    let confirmed =
        promised.iter().filter(|path| !job.is_tool() || targets.contains(path) || job.option_outputs.contains(path));
    let unlisted =
        targets.iter().filter(|path| !promised.contains(path) && !job.inputs.contains(path) && !read.contains(path));
    for path in confirmed.chain(unlisted) {
        if outputs.iter().all(|output| output.path != *path) {
            let digest = files.digest(path, StatMode::Fresh);
            outputs.extend(digest.map(|_| OutputFile { path: path.clone(), digest }));
        }
    }

    if let Some(path) = promised.iter().find(|path| outputs.iter().all(|output| output.path != **path)) {
        let instead = if targets.is_empty() { String::new() } else { format!("; it wrote {}", targets.join(", ")) };
        bail!("ended well but did not write the file {path}{instead}");
    } else if outputs.is_empty() {
        bail!("ended well but wrote none of the files that its depfile names");
    }
    // A job does not count as built if the next bake could not compare one of its inputs.
    read.iter().try_for_each(|path| match files.stat(path, StatMode::Cached)? {
        FileStatus::LfsPointer(_) => Err(Inputs::lfs_pointer_error(Path::new(path))),
        FileStatus::Folder => folder::list(path, 1).map(drop),
        _ => Ok(()),
    })
}
