//! What is remembered of a job. These types are stored, and say which files may be removed: keep old states readable.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::execute::Product;
use crate::files::Digest;
use crate::job::Job;
use crate::snapshot::{Mark, Snapshot};

/// Of a job that succeeded, only this much of the log's end is remembered.
const KEPT_LOG_BYTES: usize = 4096;

/// By job name.
pub type Records = HashMap<String, Record>;

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Record {
    pub rule: String,
    pub status: Status,
    /// What its depfile said that it read, or looked for in vain.
    pub discovered: Vec<String>,
    /// What it wrote.
    pub outputs: Vec<Written>,
    /// What it wrote in earlier runs but not in the last.
    pub abandoned: Vec<Written>,
    pub account: Account,
}

/// What a person wants to know of a run.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Account {
    pub seconds: f32,
    /// The end of what it printed.
    pub log: String,
}

/// How a job's last run ended.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub enum Status {
    /// It was never seen to end.
    Started,
    Failed,
    /// This input changed while it ran.
    Overtaken(String),
    Built(Key),
}

/// Everything that a job's outputs follow from.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Key {
    pub program: Identity,
    pub command: Digest,
    pub inputs: Snapshot,
}

/// What makes a program the same as before.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub enum Identity {
    OutputVersion(u32),
    Content(Digest),
}

/// A file that a job wrote.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Written {
    pub path: String,
    /// None if a run that was killed may have left anything there. The path may then be listed twice.
    pub digest: Option<Digest>,
}

impl Record {
    pub fn finished(job: &Job, last: Option<&Self>, status: Status, product: Product) -> Self {
        let Product { discovered, outputs, mut account, .. } = product;
        account.log.drain(..account.log.ceil_char_boundary(account.log.len().saturating_sub(KEPT_LOG_BYTES)));
        let abandoned = Self::abandoned(last, &outputs);
        Self { rule: job.rule.name.clone(), status, discovered, outputs, abandoned, account }
    }

    /// Of a run that has not succeeded: what the job wrote before may still be there, or what it has `written` since.
    pub fn unfinished(job: &Job, last: Option<&Self>, status: Status, written: impl Iterator<Item = Written>) -> Self {
        let (discovered, mut outputs, abandoned) =
            last.map(|it| (it.discovered.clone(), it.outputs.clone(), it.abandoned.clone())).unwrap_or_default();
        for file in written {
            outputs.retain(|old| old.path != file.path || (file.digest.is_none() && old.digest.is_some()));
            outputs.push(file);
        }
        Self { rule: job.rule.name.clone(), status, discovered, outputs, abandoned, account: Account::default() }
    }

    /// What the `last` record has, and a run with these `outputs` no longer writes.
    pub fn abandoned(last: Option<&Self>, outputs: &[Written]) -> Vec<Written> {
        let is_abandoned = |old: &&Written| outputs.iter().all(|new| new.path != old.path);
        last.into_iter().flat_map(Self::files).filter(is_abandoned).cloned().collect()
    }

    /// Every file that the job is known to have read, or looked for.
    pub fn inputs(&self) -> impl Iterator<Item = &String> {
        let keyed = if let Status::Built(key) = &self.status { &key.inputs.0[..] } else { &[] };
        keyed.iter().filter(|(_, mark)| *mark != Mark::Name).map(|(path, _)| path).chain(&self.discovered)
    }

    /// Every file that the job has left on disk.
    pub fn files(&self) -> impl Iterator<Item = &Written> {
        self.outputs.iter().chain(&self.abandoned)
    }
}

impl Key {
    /// Stands for all of it, the same in any checkout.
    pub fn digest(&self) -> Digest {
        blake3::hash(&postcard::to_stdvec(self).expect("a key is plain data")).into()
    }
}
