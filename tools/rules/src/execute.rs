//! Clears the way for one job's command, and afterwards finds out what it read and wrote.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow, bail};
use bakehouse_command::job::REPLACED_VARIABLE;
use bakehouse_files::depfile::Depfile;
use bakehouse_files::writing::{rename, unwritable};
use bakehouse_files::{Inputs, text};

use crate::console::indented;
use crate::files::{Files, Found, Look};
use crate::job::Job;
use crate::notes::Note;
use crate::record::{Account, Written};
use crate::task::{Ending, Exit, Task};
use crate::{backup, folder, journal, links, paths};

/// What a job that succeeded has done.
#[derive(Clone, Debug)]
pub struct Product {
    pub outputs: Vec<Written>,
    /// What its depfile says that it read, or looked for in vain.
    pub discovered: Vec<String>,
    /// A file that it did not find, and that is there now.
    pub appeared: Option<String>,
    pub account: Account,
}

/// Why a job failed, and what is known of its run all the same.
pub struct Failure {
    pub error: Error,
    pub outputs: Vec<Written>,
    /// None if it wrote no depfile.
    pub discovered: Option<Vec<String>>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, outputs: Vec::new(), discovered: None }
    }
}

impl Product {
    /// For a run that ended well, but whose result is not accepted.
    pub fn rejected(self, error: Error) -> Failure {
        Failure { error, outputs: self.outputs, discovered: Some(self.discovered) }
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

/// Where an old output waits while its job runs.
pub fn aside(output: &str) -> String {
    paths::join(paths::split(output).0, &format!(".bake-{}.old", paths::tag(output)))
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
            let depfile = attempt.depfile.insert(format!("{}/{}.d", journal::FOLDER, paths::tag(&job.name)));
            attempt.task.arguments.extend(["--depfile".to_owned(), depfile.clone()]);
            attempt.task.arguments.extend(Note::ask_anew(job, wants_preview));
            attempt.task.environment.keyed.push((REPLACED_VARIABLE.to_owned(), Some(backup::replaced_folder(job))));
        } else {
            for output in &job.outputs {
                attempt.cleared.push((output, set_aside(output)?));
            }
        }
        attempt.discard_depfile();
        Ok(attempt)
    }

    pub fn end(mut self, Ending { exit, account }: Ending, files: &Files) -> Result<Product, Failure> {
        let job = self.job;
        let bytes = self.depfile.as_ref().and_then(|path| fs::read(path).ok());
        let said = bytes.map(|bytes| Depfile::parse(&text::decode(&bytes)));
        let discovered = said.as_ref().map(|said| discovered(job, said));
        let mut outputs = Vec::new();
        let checked = match (exit, &said, &self.depfile) {
            (Exit::Failure(cause) | Exit::Lost(cause), ..) => Err(anyhow!(cause)),
            (_, None, Some(path)) => Err(anyhow!("ended well but did not write its depfile, {path}")),
            _ => collect(job, said.as_ref().unwrap_or(&Depfile::default()), files, &mut outputs),
        };
        if let Err(error) = checked {
            let error = anyhow!("{error:#}\n  {}: {}{}", job.rule.place, job.command_line(), indented(&account.log));
            // Those that were cleared are about to be put back.
            outputs.retain(|output| self.cleared.iter().all(|(path, _)| *path != output.path));
            return Err(Failure { error, outputs, discovered });
        }
        self.succeeded = true;
        let appeared = said.iter().flat_map(|said| &said.missing).filter(|path| path.is_file());
        let is_not_own = |path: &String| outputs.iter().all(|output| output.path != *path);
        let appeared = appeared.map(|path| links::normalize_on_disk(path)).find(is_not_own);
        Ok(Product { outputs, discovered: discovered.unwrap_or_default(), appeared, account })
    }

    fn discard_depfile(&self) {
        self.depfile
            .iter()
            .filter(|path| !self.job.outputs.contains(path))
            .for_each(|path| drop(fs::remove_file(path)));
    }
}

impl Drop for Attempt<'_> {
    fn drop(&mut self) {
        self.discard_depfile();
        for &(output, is_kept) in &self.cleared {
            // Whatever stays behind is found by the next run of this job.
            let _ = match (self.succeeded, is_kept) {
                (true, true) => fs::remove_file(aside(output)),
                (true, false) => Ok(()),
                (false, true) => rename(aside(output), output),
                (false, false) => fs::remove_file(output),
            };
        }
    }
}

/// Clears an output's path, and says whether an old file waits aside.
fn set_aside(output: &str) -> Result<bool> {
    let aside = aside(output);
    // One that a killed bake left is whole, which the file in its place may not be.
    let waiting = fs::symlink_metadata(&aside).is_ok();
    let Ok(metadata) = fs::symlink_metadata(output) else { return Ok(waiting) };
    if !metadata.is_file() && !metadata.is_symlink() {
        bail!("{output}: this is a folder or device; an output is a file");
    }
    let cleared = if waiting { fs::remove_file(output) } else { rename(output, &aside) };
    cleared.map_err(|error| unwritable(output, &error)).map(|()| true)
}

fn normalized(list: &[PathBuf]) -> Vec<String> {
    list.iter().map(|path| links::normalize_on_disk(path)).collect()
}

/// What a job read or looked for, sorted, without what it wrote.
fn discovered(job: &Job, said: &Depfile) -> Vec<String> {
    let targets = normalized(&said.targets);
    let mut discovered = normalized(&said.missing);
    discovered.retain(|path| !targets.contains(path));
    discovered.extend(normalized(&said.prerequisites));
    discovered.sort_unstable();
    discovered.dedup();
    discovered.retain(|path| !job.outputs.contains(path));
    discovered
}

/// Adds the files that a job wrote to `outputs`, and sees that they include those that it promised.
fn collect(job: &Job, said: &Depfile, files: &Files, outputs: &mut Vec<Written>) -> Result<()> {
    let targets: Vec<String> = said.targets.iter().map(|path| paths::normalize(&path.to_string_lossy())).collect();
    let read = normalized(&said.prerequisites);
    let is_stem = job.may_rename_output() && !targets.is_empty() && !targets.contains(&job.name);
    let promised = &job.outputs[usize::from(is_stem)..];
    // A tool's old output is still in place, so only its word shows that it wrote a new one.
    let vouched =
        promised.iter().filter(|it| !job.is_tool() || targets.contains(it) || job.option_outputs.contains(it));
    let unlisted = targets.iter().filter(|it| !promised.contains(it) && !job.inputs.contains(it) && !read.contains(it));
    for path in vouched.chain(unlisted) {
        if outputs.iter().all(|output| output.path != *path) {
            let digest = files.digest(path, Look::Again);
            outputs.extend(digest.map(|_| Written { path: path.clone(), digest }));
        }
    }

    if let Some(path) = promised.iter().find(|path| outputs.iter().all(|output| output.path != **path)) {
        let instead = if targets.is_empty() { String::new() } else { format!("; it wrote {}", targets.join(", ")) };
        bail!("ended well but did not write the file {path}{instead}");
    } else if outputs.is_empty() {
        bail!("ended well but wrote none of the files that its depfile names");
    }
    // What the next bake could not compare must not pass for built.
    read.iter().try_for_each(|path| match files.look(path, Look::Once)? {
        Found::LfsPointer(_) => Err(Inputs::lfs_pointer_error(Path::new(path))),
        Found::Folder => folder::list(path, 1).map(drop),
        _ => Ok(()),
    })
}
