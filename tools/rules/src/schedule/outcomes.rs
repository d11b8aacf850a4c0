//! What became of each job in this bake.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Instant;

use anyhow::Result;
use bakehouse_command::Failed;
use bakehouse_files::text;
use foldhash::HashMap;
use serde::Serialize;

use crate::plan::graph::Edge;
use crate::plan::job::JobId;
use crate::state::record::Records;
use crate::sync::lock;

/// In the order of the report, the worst first.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Failed,
    NotStarted,
    /// In a dry run, this means that it would be baked.
    Baked,
    Fetched,
    UpToDate,
}

pub struct Outcomes {
    by_job: Mutex<Vec<Outcome>>,
    /// The new records of the jobs that ran or were fetched in this pass.
    pub records: Mutex<Records>,
    pub errors: Mutex<HashMap<JobId, String>>,
    /// Where people's files were kept.
    pub notices: Mutex<Vec<String>>,
    /// For the jobs that were put off to a later pass, what they turned out to need.
    pub awaited: Mutex<BTreeSet<Edge>>,
    pub began: Instant,
}

impl Outcomes {
    pub fn new(jobs: usize) -> Self {
        Self {
            by_job: Mutex::new(vec![Outcome::NotStarted; jobs]),
            records: Mutex::default(),
            errors: Mutex::default(),
            notices: Mutex::default(),
            awaited: Mutex::default(),
            began: Instant::now(),
        }
    }

    pub fn outcome(&self, id: JobId) -> Outcome {
        lock(&self.by_job)[id.0]
    }

    /// Sets a job's outcome. One that an earlier pass ran or fetched keeps that, and does not become up to date.
    pub fn set(&self, id: JobId, outcome: Outcome) {
        let slot = &mut lock(&self.by_job)[id.0];
        if outcome != Outcome::UpToDate || !matches!(slot, Outcome::Baked | Outcome::Fetched) {
            *slot = outcome;
        }
    }

    pub fn has_failure(&self) -> bool {
        !lock(&self.errors).is_empty()
    }

    /// The bake in one line; an error unless every wanted job is done.
    pub fn summary(&self, wanted: &[JobId], dry_run: bool) -> Result<String> {
        let outcomes = lock(&self.by_job);
        let count = |outcome| wanted.iter().filter(|id| outcomes[id.0] == outcome).count();
        let jobs = |outcome| text::counted(count(outcome), "job", "jobs");
        let baked = count(Outcome::Baked);
        let fetched = count(Outcome::Fetched);
        let waiting = count(Outcome::NotStarted);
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
