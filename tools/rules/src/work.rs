//! Takes each job from "is it up to date?" to its new record, and sums up the bake.

use std::fs;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Instant, SystemTime};

use anyhow::{Result, bail};
use bakehouse_command::{Failed, text};

use crate::Request;
use crate::console::Console;
use crate::execute::{self, Product};
use crate::files::{CLOCK_STEP, Files, Found, Look, Stamp, lock};
use crate::freshness::{self, Reason};
use crate::graph::Graph;
use crate::job::{Job, JobId};
use crate::journal::Journal;
use crate::plan::Plan;
use crate::record::{Key, Record, Records, Status, Written};
use crate::schedule::{self, Next};
use crate::snapshot::{Mark, Snapshot};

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
        let stamps = self.stamps(&key.inputs);
        let launched = SystemTime::now();
        let result = execute::run(job, self.files).and_then(|product| {
            let said = if product.log.is_empty() { String::new() } else { format!("\n{}", product.log) };
            self.console.say(&format!("{}: {}{said}", job.rule.name, job.name));
            let overtaken = self.changed_since(job, last, &key, &stamps, &product)?;
            self.finished_record(job, last, key, product, overtaken, launched)
        });
        let (record, result) = match result {
            Ok(record) => (record, Ok(())),
            Err(error) => (self.failed_record(started), Err(error)),
        };
        let stored = self.journal.write(&job.name, &record, self.files);
        lock(&ledger.records).insert(job.name.clone(), record);
        result.and(stored)
    }

    /// The stamps of the files whose content is in `inputs`, in its order.
    fn stamps(&self, inputs: &Snapshot) -> Vec<Option<Stamp>> {
        let stamp =
            |(path, mark): &(String, Mark)| match (*mark != Mark::Name).then(|| self.files.look(path, Look::Once)) {
                Some(Ok(Found::File(hashed))) => Some(hashed.stamp),
                _ => None,
            };
        inputs.0.iter().map(stamp).collect()
    }

    /// An input, of those known before the job, that was written while it ran, even if it was then put back.
    fn changed_since(
        &self,
        job: &Job,
        last: Option<&Record>,
        before: &Key,
        stamps: &[Option<Stamp>],
        product: &Product,
    ) -> Result<Option<String>> {
        let discovered = last.map_or(&[][..], |record| &record.discovered);
        let now = Snapshot::take(job, discovered, &wrote(last, product), self.files, Look::Again)?;
        let mut before_inputs = before.inputs.clone();
        before_inputs.0.retain(|(path, _)| !product.outputs.iter().any(|output| output.path == *path));
        if let Some((path, _)) = now.first_change(&before_inputs) {
            return Ok(Some(path.to_owned()));
        }
        let pairs = stamps.iter().zip(self.stamps(&before.inputs));
        let mut rewritten = pairs.map(|(then, now)| then.zip(now).is_some_and(|(then, now)| !then.same_write(&now)));
        Ok(before.inputs.0.iter().find(|_| rewritten.next() == Some(true)).map(|(path, _)| path.clone()))
    }

    fn finished_record(
        &self,
        job: &Job,
        last: Option<&Record>,
        before: Key,
        product: Product,
        overtaken: Option<String>,
        launched: SystemTime,
    ) -> Result<Record> {
        let inputs = Snapshot::take(job, &product.discovered, &wrote(last, &product), self.files, Look::Once)?;
        // Of a file that only the depfile reveals there is no earlier hash, so its time must tell.
        let is_suspect = |(path, mark): &&(String, Mark)| {
            let was_known = before.inputs.get(path).is_some_and(|then| then == *mark || *mark == Mark::Name);
            !was_known && !self.stood_before(job, path, *mark, launched)
        };
        let vanished =
            || product.discovered.iter().find(|path| before.inputs.get(path).is_some() && !Path::new(path).exists());
        let overtaken =
            overtaken.or_else(|| inputs.0.iter().find(is_suspect).map(|(path, _)| path).or_else(vanished).cloned());
        let status = match overtaken {
            Some(path) => {
                self.console.warn(&format!("{path} changed while {} was baking; bake again", job.name));
                Status::Overtaken(path)
            }
            None => Status::Built(Key { inputs, ..before }),
        };
        let is_abandoned = |old: &&Written| !product.outputs.iter().any(|new| new.path == old.path);
        let abandoned = last.into_iter().flat_map(Record::files).filter(is_abandoned).cloned().collect();
        let Product { discovered, outputs, .. } = product;
        Ok(Record { rule: job.rule.name.clone(), status, discovered, outputs, abandoned })
    }

    /// Whether a file has been as `mark` says since before the job was launched.
    fn stood_before(&self, job: &Job, path: &str, mark: Mark, launched: SystemTime) -> bool {
        let is_current = mark == Mark::Name || self.files.digest(path, Look::Again).map(Mark::Content) == Some(mark);
        let is_old = || fs::metadata(path).is_ok_and(|it| it.is_dir() || Stamp::of(&it).settled_by(launched));
        is_current && (is_old() || self.plan.maker(path).is_some_and(|maker| job.needs.contains(&maker)))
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

/// Every file that the job has written, now or before.
fn wrote<'a>(last: Option<&'a Record>, product: &'a Product) -> Vec<&'a str> {
    last.into_iter().flat_map(Record::files).chain(&product.outputs).map(|file| file.path.as_str()).collect()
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
