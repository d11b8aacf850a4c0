//! Runs one job's command, and finds out what it read and wrote.

use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, bail};
use bakehouse_command::depfile::Depfile;
use bakehouse_command::text;

use crate::files::{Files, Look};
use crate::job::Job;
use crate::record::Written;
use crate::{journal, paths};

/// Only the end of a longer log is kept.
const MOST_LOG_BYTES: usize = 1 << 20;

/// What a job that succeeded has done.
#[derive(Debug)]
pub struct Product {
    pub outputs: Vec<Written>,
    /// What its depfile says that it read.
    pub discovered: Vec<String>,
    /// What it printed, indented.
    pub log: String,
}

/// Where an old output waits while its job runs.
pub fn aside(output: &str) -> String {
    paths::join(paths::split(output).0, &format!(".bake-{}.old", paths::tag(output)))
}

/// Runs a job. If it fails, its old outputs are left whole.
///
/// A baker sees to that itself. Another program's outputs are moved aside first, which also shows whether it wrote
/// them, and keeps an archiver from adding to the last archive.
pub fn run(job: &Job, files: &Files) -> Result<Product> {
    for path in job.claims() {
        let folder = paths::split(path).0;
        if !Path::new(folder).is_dir() {
            fs::create_dir_all(folder).with_context(|| format!("{folder}: the folder cannot be made"))?;
        }
    }
    if job.is_tool() {
        return attempt(job, Some(&format!("{}/{}.d", journal::FOLDER, paths::tag(&job.name))), files);
    }
    let mut moved = Vec::new();
    let ready = job.outputs.iter().try_for_each(|output| set_aside(output).map(|kept| moved.push((output, kept))));
    let result = ready.and_then(|()| attempt(job, job.depfile.as_deref(), files));
    for (output, kept) in moved {
        // Whatever stays behind is found by the next run of this job.
        let _ = match (&result, kept) {
            (Ok(_), true) => fs::remove_file(aside(output)),
            (Ok(_), false) => Ok(()),
            (Err(_), true) => fs::rename(aside(output), output),
            (Err(_), false) => fs::remove_file(output),
        };
    }
    result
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
    let cleared = if waiting { fs::remove_file(output) } else { fs::rename(output, &aside) };
    cleared.with_context(|| format!("{output}: cannot be replaced")).map(|()| true)
}

fn attempt(job: &Job, depfile: Option<&str>, files: &Files) -> Result<Product> {
    let discard_depfile = || depfile.filter(|path| !job.outputs.iter().any(|it| it == path)).map(fs::remove_file);
    discard_depfile();
    let (status, log) = launch(job, depfile)?;
    let product = match status.code() {
        Some(0) => collect(job, depfile, files),
        Some(code) => Err(anyhow!("failed with exit code {code}")),
        None => Err(anyhow!("was ended by {status}")),
    };
    discard_depfile();
    match product {
        Ok((outputs, discovered)) => Ok(Product { outputs, discovered, log }),
        Err(error) => {
            let report = format!("{error:#}\n  {}: {}\n{log}", job.rule.place, job.command_line());
            Err(anyhow!("{}", report.trim_end()))
        }
    }
}

/// Starts the command on this machine and waits for it.
fn launch(job: &Job, depfile: Option<&str>) -> Result<(ExitStatus, String)> {
    static ROOT: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_dir().unwrap_or_default());
    let program = &job.program.as_ref().context("its program is not installed")?.path;
    let (mut reader, writer) = io::pipe()?;
    let mut command = Command::new(ROOT.join(program));
    command.args(&job.arguments).env(journal::LOCKED_ROOT, &*ROOT);
    if let Some(depfile) = depfile.filter(|_| job.is_tool()) {
        command.args(["--depfile", depfile]);
    }
    let child = command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).spawn();
    // The pipe only ends once the command's copies of it are closed too.
    drop(command);
    let mut child = child.map_err(|error| match error.kind() {
        ErrorKind::ArgumentListTooLong => {
            anyhow!("its command is too long for the system; pass a folder, not its files")
        }
        _ => anyhow!("{program}: cannot be started: {error}"),
    })?;
    let mut log = Vec::new();
    while reader.by_ref().take(MOST_LOG_BYTES as u64).read_to_end(&mut log).is_ok_and(|read| read == MOST_LOG_BYTES) {
        log.drain(..log.len() - MOST_LOG_BYTES);
    }
    drop(reader);
    let log = String::from_utf8_lossy(&log);
    let lines: Vec<String> = log.trim_end().lines().map(|line| format!("  {line}")).collect();
    Ok((child.wait()?, lines.join("\n")))
}

/// The files written and the files read, once the promised outputs are seen to be there.
fn collect(job: &Job, depfile: Option<&str>, files: &Files) -> Result<(Vec<Written>, Vec<String>)> {
    let said = match depfile {
        Some(path) => {
            let bytes = fs::read(path).map_err(|_| anyhow!("ended well but did not write its depfile, {path}"))?;
            Depfile::parse(&text::decode(&bytes))
        }
        None => Depfile::default(),
    };
    let normalized =
        |list: &[PathBuf]| list.iter().map(|it| paths::normalize(&it.to_string_lossy())).collect::<Vec<_>>();
    let (targets, mut discovered) = (normalized(&said.targets), normalized(&said.prerequisites));
    discovered.sort_unstable();
    discovered.dedup();
    discovered.retain(|path| !job.outputs.contains(path));

    let is_stem = job.may_rename_output() && !targets.is_empty() && !targets.contains(&job.name);
    let mut outputs = Vec::new();
    for path in job.outputs.iter().skip(usize::from(is_stem)) {
        // A tool's old output is still in place, so only its word shows that it wrote a new one.
        let is_vouched_for = !job.is_tool() || targets.contains(path) || job.option_outputs.contains(path);
        let digest = files.digest(path, Look::Again).filter(|_| is_vouched_for);
        if digest.is_none() {
            let instead = if targets.is_empty() { String::new() } else { format!("; it wrote {}", targets.join(", ")) };
            bail!("ended well but did not write the file {path}{instead}");
        }
        outputs.push(Written { path: path.clone(), digest });
    }
    for path in targets {
        let is_read = job.inputs.contains(&path) || discovered.binary_search(&path).is_ok();
        if !is_read && !outputs.iter().any(|output| output.path == path) {
            outputs.extend(files.digest(&path, Look::Again).map(|digest| Written { path, digest: Some(digest) }));
        }
    }
    if outputs.is_empty() {
        bail!("ended well but wrote none of the files that its depfile names");
    }
    Ok((outputs, discovered))
}
