//! Takes each job from "is it up to date?" to its new record, and sums up the bake.

use std::path::Path;
use std::sync::Mutex;
use std::time::Instant;

use anyhow::{Result, bail};
use bakehouse_command::{Failed, text};

use crate::Request;
use crate::console::Console;
use crate::execute::{self, Product};
use crate::files::{CLOCK_STEP, Files, Look, lock};
use crate::freshness::{self, Reason};
use crate::graph::Graph;
use crate::job::{Job, JobId};
use crate::journal::Journal;
use crate::plan::Plan;
use crate::record::{Key, Record, Records, Status, Written};
use crate::schedule::{self, Next};
use crate::vigil::Vigil;

/// What every job of one bake shares.
pub struct Work<'a> {
    pub request: &'a Request,
    pub plan: &'a Plan<'a>,
    /// As they were when the bake began.
    pub records: &'a Records,
    pub files: &'a Files,
    pub journal: &'a Journal,
    pub console: &'a Console,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
enum Outcome {
    NotStarted,
    UpToDate,
    /// In a dry run: would be.
    Baked,
    Failed,
}

/// What changes as a bake goes on.
struct Ledger {
    outcomes: Mutex<Vec<Outcome>>,
    records: Mutex<Records>,
    began: Instant,
}

impl Work<'_> {
    /// Brings the `wanted` jobs up to date. Also gives the records of those that ran.
    pub fn bake(&self, graph: &Graph, wanted: &[JobId]) -> (Result<()>, Records) {
        let outcomes = Mutex::new(vec![Outcome::NotStarted; graph.len()]);
        let ledger = Ledger { outcomes, records: Mutex::default(), began: Instant::now() };
        self.console.start_progress(wanted.len());
        schedule::run(graph, wanted, self.request.jobs, |id| {
            let job = self.plan.job(id);
            let outcome = self.update(job, graph.needs(id), &ledger).unwrap_or_else(|error| {
                self.console.error(&format!("{}: {}: {error:#}", job.rule.name, job.name));
                Outcome::Failed
            });
            lock(&ledger.outcomes)[id.0] = outcome;
            self.console.advance();
            match outcome {
                Outcome::Failed if self.request.keep_going => Next::Withhold,
                Outcome::Failed => Next::Stop,
                _ => Next::Release,
            }
        });
        let records = std::mem::take(&mut *lock(&ledger.records));
        (self.sum_up(wanted, &ledger), records)
    }

    fn update(&self, job: &Job, needs: &[JobId], ledger: &Ledger) -> Result<Outcome> {
        if let Some(fault) = &job.fault {
            bail!("{fault}");
        }
        self.check_inputs_were_written(job, ledger)?;
        let record = self.records.get(&job.name);
        let key = freshness::current_key(job, record, self.files, Look::Once);
        let reason = key.as_ref().ok().and_then(|key| freshness::reason(job, record, key, self.files));
        if self.request.dry_run {
            let pending = needs.iter().find(|need| lock(&ledger.outcomes)[need.0] == Outcome::Baked);
            let upstream = pending.map(|&need| Reason::Upstream(self.plan.job(need).name.clone()));
            let Some(reason) = reason.or(upstream) else { return key.map(|_| Outcome::UpToDate) };
            self.console.say(&format!("{}: {}, because {reason}\n  {}", job.rule.name, job.name, job.command_line()));
            return Ok(Outcome::Baked);
        }
        let (key, Some(reason)) = (key?, reason) else { return Ok(Outcome::UpToDate) };
        if self.request.explain {
            self.console.say(&format!("{}: {}, because {reason}", job.rule.name, job.name));
        }
        self.run(job, record, key, ledger).map(|()| Outcome::Baked)
    }

    /// A tool may write other files than its `output`, and an older file of that name must not stand in for them.
    fn check_inputs_were_written(&self, job: &Job, ledger: &Ledger) -> Result<()> {
        for maker in job.needs.iter().map(|&need| self.plan.job(need)) {
            if self.request.dry_run || !maker.may_rename_output() {
                continue;
            }
            let records = lock(&ledger.records);
            let record = records.get(&maker.name).or(self.records.get(&maker.name));
            let wrote_it = record.is_some_and(|record| record.outputs.iter().any(|file| file.path == maker.name));
            if !wrote_it && job.inputs.contains(&maker.name) {
                bail!("{} was not written; give {} the `outputs` that it does write", maker.name, maker.origin());
            }
        }
        Ok(())
    }

    fn run(&self, job: &Job, last: Option<&Record>, key: Key, ledger: &Ledger) -> Result<()> {
        let started = started_record(job, last);
        self.journal.write(&job.name, &started, self.files)?;
        if job.is_tool() || job.depfile.is_some() {
            // So that a file saved just before the bake is not taken for one saved during the job.
            std::thread::sleep(CLOCK_STEP.saturating_sub(ledger.began.elapsed()));
        }
        let vigil = Vigil::begin(job, last, key, self.plan, self.files);
        let result = execute::run(job, self.files).and_then(|product| {
            let said = if product.log.is_empty() { String::new() } else { format!("\n{}", product.log) };
            self.console.say(&format!("{}: {}{said}", job.rule.name, job.name));
            let status = vigil.end(&product)?;
            if let Status::Overtaken(path) = &status {
                self.console.warn(&format!("{path} changed while {} was baking; bake again", job.name));
            }
            Ok(finished_record(job, last, status, product))
        });
        let (record, result) = match result {
            Ok(record) => (record, Ok(())),
            Err(error) => (self.failed_record(started), Err(error)),
        };
        let stored = self.journal.write(&job.name, &record, self.files);
        lock(&ledger.records).insert(job.name.clone(), record);
        result.and(stored)
    }

    fn failed_record(&self, mut record: Record) -> Record {
        record.outputs.retain_mut(|output| {
            output.digest = self.files.digest(&output.path, Look::Again);
            output.digest.is_some()
        });
        Record { status: Status::Failed, ..record }
    }

    fn sum_up(&self, wanted: &[JobId], ledger: &Ledger) -> Result<()> {
        let outcomes = lock(&ledger.outcomes);
        let count = |outcome| wanted.iter().filter(|id| outcomes[id.0] == outcome).count();
        let jobs = |outcome| text::counted(count(outcome), "job", "jobs");
        let (baked, fresh, waiting) = (count(Outcome::Baked), count(Outcome::UpToDate), count(Outcome::NotStarted));
        if count(Outcome::Failed) > 0 {
            let others = format!("{baked} baked, {fresh} up to date, {waiting} not started");
            return Err(Failed(format!("{} failed; {others}", jobs(Outcome::Failed))).into());
        }
        let seconds = ledger.began.elapsed().as_secs_f64();
        self.console.say(&match baked {
            0 => format!("nothing to do; {} up to date", jobs(Outcome::UpToDate)),
            _ if self.request.dry_run => format!("{} would run; {fresh} up to date", jobs(Outcome::Baked)),
            _ => format!("{} baked in {seconds:.2} s; {fresh} up to date", jobs(Outcome::Baked)),
        });
        Ok(())
    }
}

fn finished_record(job: &Job, last: Option<&Record>, status: Status, product: Product) -> Record {
    let Product { discovered, outputs, .. } = product;
    let is_abandoned = |old: &&Written| !outputs.iter().any(|new| new.path == old.path);
    let abandoned = last.into_iter().flat_map(Record::files).filter(is_abandoned).cloned().collect();
    Record { rule: job.rule.name.clone(), status, discovered, outputs, abandoned }
}

/// What stands if the bake is killed: the job is not built, and what it may leave half written is known to be its own.
/// A file that was there before it ever ran is not its own until it has succeeded.
fn started_record(job: &Job, last: Option<&Record>) -> Record {
    let mut outputs = last.map(|record| record.outputs.clone()).unwrap_or_default();
    for path in &job.outputs {
        match outputs.iter_mut().find(|output| output.path == *path) {
            Some(output) => output.digest = None,
            None if Path::new(path).exists() => {}
            None => outputs.push(Written { path: path.clone(), digest: None }),
        }
    }
    let (discovered, abandoned) = last.map(|it| (it.discovered.clone(), it.abandoned.clone())).unwrap_or_default();
    Record { rule: job.rule.name.clone(), status: Status::Started, discovered, outputs, abandoned }
}
