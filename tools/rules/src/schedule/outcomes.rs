//! What became of each job in this bake.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Instant;

use anyhow::Result;
use bakehouse_command::Failed;
use bakehouse_files::text;
use foldhash::HashMap;
use serde::Serialize;

use crate::cache::StoreFaults;
use crate::plan::Plan;
use crate::plan::graph::Edge;
use crate::plan::job::{Job, JobId};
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

/// What a bake had done before it read the rules again.
#[derive(Default)]
pub struct EarlierReadings {
    /// By the job's name.
    done: HashMap<String, Outcome>,
    notices: Vec<String>,
    began: Option<Instant>,
    pub store_faults: StoreFaults,
}

impl EarlierReadings {
    pub fn remember(&mut self, plan: &Plan, outcomes: Outcomes) {
        let all = plan.ids().map(|id| (&plan.job(id).name, outcomes.outcome(id)));
        let done = all.filter(|(_, outcome)| matches!(outcome, Outcome::Baked | Outcome::Fetched));
        self.done.extend(done.map(|(name, outcome)| (name.clone(), outcome)));
        self.notices = std::mem::take(&mut lock(&outcomes.notices));
        self.began = Some(outcomes.began);
    }

    /// The outcomes that a new plan starts with.
    pub fn resume(&self, plan: &Plan) -> Outcomes {
        let earlier = |job: &Job| self.done.get(&job.name).copied().unwrap_or(Outcome::NotStarted);
        Outcomes {
            by_job: Mutex::new(plan.jobs.iter().map(earlier).collect()),
            records: Mutex::default(),
            errors: Mutex::default(),
            notices: Mutex::new(self.notices.clone()),
            awaited: Mutex::default(),
            began: self.began.unwrap_or_else(Instant::now),
        }
    }
}

impl Outcomes {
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
