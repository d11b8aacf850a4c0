//! What became of each job in this bake.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Instant;

use anyhow::Result;
use bakehouse_command::Failed;
use bakehouse_files::text;
use foldhash::HashMap;
use serde::Serialize;

use crate::files::lock;
use crate::graph::Edge;
use crate::job::JobId;
use crate::record::Records;

/// From the worst to the least worth seeing.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Failed,
    NotStarted,
    /// In a dry run: would be.
    Baked,
    Fetched,
    UpToDate,
}

pub struct Ledger {
    pub outcomes: Mutex<Vec<Outcome>>,
    /// Of the jobs that ran or were fetched in this pass.
    pub records: Mutex<Records>,
    pub errors: Mutex<HashMap<JobId, String>>,
    /// Where people's files were kept.
    pub notices: Mutex<Vec<String>>,
    /// For the jobs that were put off to a later pass, what they turned out to need.
    pub awaited: Mutex<BTreeSet<Edge>>,
    pub began: Instant,
}

impl Ledger {
    pub fn new(jobs: usize) -> Self {
        let outcomes = Mutex::new(vec![Outcome::NotStarted; jobs]);
        Self {
            outcomes,
            records: Mutex::default(),
            errors: Mutex::default(),
            notices: Mutex::default(),
            awaited: Mutex::default(),
            began: Instant::now(),
        }
    }

    pub fn outcome(&self, id: JobId) -> Outcome {
        lock(&self.outcomes)[id.0]
    }

    /// A job that an earlier pass ran was not up to date when the bake began.
    pub fn enter(&self, id: JobId, outcome: Outcome) {
        let slot = &mut lock(&self.outcomes)[id.0];
        if outcome != Outcome::UpToDate || !matches!(slot, Outcome::Baked | Outcome::Fetched) {
            *slot = outcome;
        }
    }

    pub fn has_failure(&self) -> bool {
        !lock(&self.errors).is_empty()
    }

    /// The bake in one line; an error unless every wanted job is done.
    pub fn summary(&self, wanted: &[JobId], dry_run: bool) -> Result<String> {
        let outcomes = lock(&self.outcomes);
        let count = |outcome| wanted.iter().filter(|id| outcomes[id.0] == outcome).count();
        let jobs = |outcome| text::counted(count(outcome), "job", "jobs");
        let (baked, fetched, waiting) = (count(Outcome::Baked), count(Outcome::Fetched), count(Outcome::NotStarted));
        let from_cache = if fetched > 0 { format!("{fetched} from the cache, ") } else { String::new() };
        let others = format!("{from_cache}{} up to date", count(Outcome::UpToDate));
        if count(Outcome::Failed) + waiting > 0 {
            return Err(Failed(format!(
                "{} failed; {baked} baked, {others}, {waiting} not started",
                jobs(Outcome::Failed)
            ))
            .into());
        }
        Ok(match baked + fetched {
            0 => format!("nothing to do; {} up to date", jobs(Outcome::UpToDate)),
            _ if dry_run => format!("{} would run; {others}", jobs(Outcome::Baked)),
            _ => format!("{} baked in {:.2} s; {others}", jobs(Outcome::Baked), self.began.elapsed().as_secs_f64()),
        })
    }
}
