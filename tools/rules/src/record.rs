//! What is remembered of a job. These types are stored: raise the journal's version when they change.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::files::Digest;
use crate::snapshot::Snapshot;

/// By job name.
pub type Records = HashMap<String, Record>;

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Record {
    pub rule: String,
    pub status: Status,
    /// What its depfile said that it read.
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
    /// None while the job may be writing it.
    pub digest: Option<Digest>,
}

impl Record {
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
