//! What is remembered of a job. These types are stored, and say which files may be removed: keep old states readable.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::hashes::Digest;
use super::snapshot::{Fingerprint, Snapshot};

/// By job name.
pub type Records = HashMap<String, Record>;

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Record {
    pub rule: String,
    pub status: Status,
    /// What its depfile said that it read, or looked for in vain.
    pub discovered: Vec<String>,
    /// What it wrote.
    pub outputs: Vec<OutputFile>,
    /// What it wrote in earlier runs but not in the last.
    pub abandoned: Vec<OutputFile>,
    pub run_log: RunLog,
}

/// How long a run took, and what it printed.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct RunLog {
    pub seconds: f32,
    /// The end of what it printed.
    pub text: String,
}

/// How a job's last run ended.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub enum Status {
    /// It was never seen to end.
    Started,
    Failed,
    /// This input changed while it ran.
    InputChangedMidRun(String),
    Built(JobKey),
}

/// Everything that a job's outputs follow from.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct JobKey {
    pub program: ProgramIdentity,
    pub command: Digest,
    pub inputs: Snapshot,
}

/// What makes a program the same as before.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub enum ProgramIdentity {
    OutputVersion(u32),
    Content(Digest),
}

/// A file that a job wrote.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct OutputFile {
    pub path: String,
    /// None if a run that was killed may have left anything there. The path may then be listed twice.
    pub digest: Option<Digest>,
}

impl Record {
    /// The record of a run that has not succeeded. What the job wrote before may still be there, or what it has
    /// `written` since.
    pub fn unfinished(
        rule: &str,
        last: Option<&Self>,
        status: Status,
        written: impl Iterator<Item = OutputFile>,
    ) -> Self {
        let discovered = last.map(|last| last.discovered.clone()).unwrap_or_default();
        let abandoned = last.map(|last| last.abandoned.clone()).unwrap_or_default();
        let mut outputs = last.map(|last| last.outputs.clone()).unwrap_or_default();
        for file in written {
            outputs.retain(|old| old.path != file.path || (file.digest.is_none() && old.digest.is_some()));
            outputs.push(file);
        }
        Self { rule: rule.to_owned(), status, discovered, outputs, abandoned, run_log: RunLog::default() }
    }

    /// What the `last` record has, and a run with these `outputs` no longer writes.
    pub fn abandoned(last: Option<&Self>, outputs: &[OutputFile]) -> Vec<OutputFile> {
        let is_abandoned = |old: &&OutputFile| outputs.iter().all(|new| new.path != old.path);
        last.into_iter().flat_map(Self::files).filter(is_abandoned).cloned().collect()
    }

    /// Every file that the job is known to have read, or looked for.
    pub fn inputs(&self) -> impl Iterator<Item = &String> {
        let keyed = if let Status::Built(key) = &self.status { &key.inputs.0[..] } else { &[] };
        keyed
            .iter()
            .filter(|(_, fingerprint)| *fingerprint != Fingerprint::Name)
            .map(|(path, _)| path)
            .chain(&self.discovered)
    }

    /// Every file that the job has left on disk.
    pub fn files(&self) -> impl Iterator<Item = &OutputFile> {
        self.outputs.iter().chain(&self.abandoned)
    }
}

impl JobKey {
    /// The hash of the whole key, which is the same in any checkout.
    pub fn digest(&self) -> Digest {
        blake3::hash(&postcard::to_stdvec(self).expect("a key is plain data")).into()
    }
}
