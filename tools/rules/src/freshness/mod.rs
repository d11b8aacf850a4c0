//! Whether a job must run, and why.

pub mod input_guard;
pub mod inputs;

use std::fmt;

use anyhow::{Result, anyhow};

use self::inputs::snapshot_inputs;
use crate::plan::job::Job;
use crate::state::hashes::{FileHashes, StatMode};
use crate::state::record::{JobKey, ProgramIdentity, Record, Status};
use crate::state::snapshot::Change;

/// Why a job runs.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Reason {
    New,
    Interrupted,
    FailedBefore,
    /// This input changed during the last run.
    InputChangedMidRun(String),
    ProgramChanged(String),
    Input(String, Change),
    CommandChanged {
        has_env: bool,
    },
    OutputMissing(String),
    OutputChanged(String),
    /// In a dry run: this input would be baked first, and may come out different.
    Upstream(String),
    DeterminismCheck,
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::New => write!(out, "it has not been baked here"),
            Self::Interrupted => write!(out, "its last run was interrupted"),
            Self::FailedBefore => write!(out, "its last run failed"),
            Self::InputChangedMidRun(path) => write!(out, "{path} changed during its last run"),
            Self::ProgramChanged(name) => write!(out, "the program {name} changed"),
            Self::Input(path, Change::Added) => write!(out, "{path} was added"),
            Self::Input(path, Change::Removed) => write!(out, "{path} was removed"),
            Self::Input(path, Change::Edited) => write!(out, "{path} changed"),
            Self::CommandChanged { has_env: false } => write!(out, "its command or options changed"),
            Self::CommandChanged { has_env: true } => write!(out, "its command, options or `env` changed"),
            Self::OutputMissing(path) => write!(out, "{path} is missing"),
            Self::OutputChanged(path) => write!(out, "{path} was changed after it was baked"),
            Self::Upstream(path) => write!(out, "{path} may change"),
            Self::DeterminismCheck => write!(out, "--twice runs every job"),
        }
    }
}

/// A job's key as things stand, with the inputs that it discovered when it last ran.
pub fn current_key(job: &Job, record: Option<&Record>, files: &FileHashes, mode: StatMode) -> Result<JobKey> {
    let program = job.program.as_ref().ok_or_else(|| anyhow!("its program is not installed"))?;
    let program = match &program.description {
        Some(description) => ProgramIdentity::OutputVersion(description.output_version),
        None => ProgramIdentity::Content(
            files.digest(&program.path, mode).ok_or_else(|| anyhow!("{}: the program cannot be read", program.path))?,
        ),
    };
    let discovered = record.map_or(&[][..], |record| &record.discovered);
    let wrote: Vec<&str> = record.into_iter().flat_map(Record::files).map(|file| file.path.as_str()).collect();
    Ok(JobKey {
        program,
        command: job.command_digest(),
        inputs: snapshot_inputs(job, discovered, &wrote, files, mode)?,
    })
}

/// The first reason to run the job, or None if it is up to date.
pub fn reason_to_run(job: &Job, record: Option<&Record>, now: &JobKey, files: &FileHashes) -> Option<Reason> {
    let Some(record) = record else { return Some(Reason::New) };
    let then = match &record.status {
        Status::Started => return Some(Reason::Interrupted),
        Status::Failed => return Some(Reason::FailedBefore),
        Status::InputChangedMidRun(path) => return Some(Reason::InputChangedMidRun(path.clone())),
        Status::Built(key) => key,
    };
    if now.program != then.program {
        return job.program.as_ref().map(|program| Reason::ProgramChanged(program.name.clone()));
    } else if let Some((path, change)) = now.inputs.first_change(&then.inputs) {
        return Some(Reason::Input(path.to_owned(), change));
    } else if now.command != then.command {
        return Some(Reason::CommandChanged { has_env: !job.rule.environment.keyed.is_empty() });
    }
    record.outputs.iter().find_map(|output| match files.digest(&output.path, StatMode::Cached) {
        None => Some(Reason::OutputMissing(output.path.clone())),
        digest => (digest != output.digest).then(|| Reason::OutputChanged(output.path.clone())),
    })
}
