//! Takes each job from "is it up to date?" to its new record: from the cache, on this machine, or on the farm.

use anyhow::{Result, bail};
use bakehouse_command::job::REPLACED_VARIABLE;

use super::discovery::Discovery;
use super::outcomes::{Outcome, Outcomes};
use super::queue::{Next, Worker};
use crate::cache::Cache;
use crate::console::{Console, indented};
use crate::execute::attempt::{Attempt, JobFailure, JobResult};
use crate::execute::determinism;
use crate::execute::interruption::{ActiveJob, is_interrupted};
use crate::execute::task::TaskResult;
use crate::execute::threads::Threads;
use crate::farm::Farm;
use crate::freshness::input_guard::InputGuard;
use crate::freshness::{self, Reason};
use crate::ownership::backup::Overwrites;
use crate::ownership::owners::{Author, Authors};
use crate::plan::Plan;
use crate::plan::graph::Graph;
use crate::plan::job::{Job, JobId};
use crate::request::Request;
use crate::rule_file::rule::Rule;
use crate::state::hashes::{FileHashes, StatMode};
use crate::state::journal::Journal;
use crate::state::record::{JobKey, OutputFile, Record, Records, Status};
use crate::state::stamp::CLOCK_STEP;
use crate::sync::lock;

/// What every job of one pass over the graph shares.
pub struct Pass<'a> {
    pub request: &'a Request,
    pub plan: &'a Plan<'a>,
    pub graph: &'a Graph,
    /// The records as they were when the pass began.
    pub records: &'a Records,
    pub authors: &'a Authors<'a>,
    pub discovery: Discovery<'a>,
    pub files: &'a FileHashes,
    pub journal: &'a Journal,
    pub console: &'a Console,
    pub threads: &'a Threads,
    pub cache: Option<&'a Cache<'a>>,
    pub farm: Option<&'a Farm<'a>>,
    pub outcomes: &'a Outcomes,
}

/// How far a job has got in this pass.
enum Step {
    Done(Outcome),
    /// It needs a job that it did not wait for. With what it has done so far.
    Postponed(Outcome),
}

/// A job that is about to run.
struct StartedJob<'a> {
    input_guard: InputGuard<'a>,
    overwrites: Overwrites<'a>,
}

impl Worker for Pass<'_> {
    fn rule(&self, id: JobId) -> &Rule {
        self.plan.job(id).rule
    }

    fn check(&self, id: JobId) -> Option<Next> {
        if self.outcomes.outcome(id) == Outcome::Failed {
            return Some(Next::Withhold);
        }
        self.examine(id).transpose().map(|step| self.conclude(id, step))
    }

    fn batch_size(&self, rule: &Rule, waiting: usize) -> usize {
        self.farm_for(rule).map_or(1, |farm| farm.batch_size(rule, waiting))
    }

    fn run(&self, batch: &[JobId], runnable: usize) -> Vec<Next> {
        let steps = match self.farm_for(self.rule(batch[0])) {
            Some(farm) => self.run_on_farm(farm, batch),
            None => batch.iter().map(|&id| self.run_here(id, runnable)).collect(),
        };
        batch.iter().zip(steps).map(|(&id, step)| self.conclude(id, step)).collect()
    }
}

impl<'a> Pass<'a> {
    fn farm_for(&self, rule: &Rule) -> Option<&Farm<'_>> {
        self.farm.filter(|_| !rule.resources.stays_local)
    }

    fn cache_for(&self, job: &Job) -> Option<&Cache<'_>> {
        self.cache.filter(|_| job.rule.resources.is_cached && !self.request.check_determinism)
    }

    fn conclude(&self, id: JobId, step: Result<Step>) -> Next {
        let job = self.plan.job(id);
        let (outcome, next) = match step {
            Ok(Step::Done(outcome)) => (outcome, Next::Release),
            Ok(Step::Postponed(outcome)) => (outcome, Next::Withhold),
            Err(_) if is_interrupted() => (Outcome::NotStarted, Next::Stop),
            Err(error) => {
                self.console.error(&format!("{}: {}: {error:#}", job.rule.name, job.name));
                lock(&self.outcomes.errors).insert(id, format!("{error:#}"));
                (Outcome::Failed, if self.request.keep_going { Next::Withhold } else { Next::Stop })
            }
        };
        self.outcomes.set(id, outcome);
        self.console.advance();
        if is_interrupted() { Next::Stop } else { next }
    }

    /// Checks whether a job is up to date, and if not tries the cache. None if it must run.
    fn examine(&self, id: JobId) -> Result<Option<Step>> {
        let job = self.plan.job(id);
        if let Some(fault) = &job.fault {
            bail!("{fault}");
        }
        self.check_inputs_were_written(job)?;
        let mut record = self.records.get(&job.name);
        let key = freshness::current_key(job, record, self.files, StatMode::Cached);
        let mut reason = key.as_ref().ok().and_then(|key| freshness::reason_to_run(job, record, key, self.files));
        if reason.is_some()
            && !self.request.check_determinism
            && let Some(shared) = self.find_fresh_foreign_record(job)
        {
            self.store_record(job, Record { abandoned: Record::abandoned(record, &shared.outputs), ..shared.clone() })?;
            record = Some(shared);
            reason = None;
        }
        let is_unchecked = self.request.check_determinism && self.outcomes.outcome(id) != Outcome::Baked;
        let reason = reason.or(is_unchecked.then_some(Reason::DeterminismCheck));
        if self.request.dry_run {
            let Some(reason) = reason.or_else(|| self.upstream_reason(id)) else {
                return key.map(|_| Some(Step::Done(Outcome::UpToDate)));
            };
            self.console.say(&format!("{}: {}, because {reason}\n  {}", job.rule.name, job.name, job.command_line()));
            return Ok(Some(Step::Done(Outcome::Baked)));
        }
        let key = key?;
        let Some(reason) = reason else {
            self.discovery.check(id, record.map_or(&[], |record| &record.discovered))?;
            return Ok(Some(Step::Done(Outcome::UpToDate)));
        };
        if self.request.explain {
            self.console.say(&format!("{}: {}, because {reason}", job.rule.name, job.name));
        }
        self.cache_for(job).map_or(Ok(None), |cache| self.fetch(id, &key, cache))
    }

    /// In a dry run: a dependency that would be baked first.
    fn upstream_reason(&self, id: JobId) -> Option<Reason> {
        let would_run = |dependency: &&JobId| self.outcomes.outcome(**dependency) == Outcome::Baked;
        let dependency = self.graph.dependencies(id).iter().find(would_run)?;
        Some(Reason::Upstream(self.plan.job(*dependency).name.clone()))
    }

    /// Another profile's record of the same job, if it shows the outputs to be up to date.
    fn find_fresh_foreign_record(&self, job: &Job) -> Option<&'a Record> {
        let is_fresh = |record: &&Record| {
            let key = freshness::current_key(job, Some(record), self.files, StatMode::Cached);
            key.is_ok_and(|key| freshness::reason_to_run(job, Some(record), &key, self.files).is_none())
        };
        self.discovery.others.records().filter_map(|records| records.get(&job.name)).find(is_fresh)
    }

    /// None on a miss.
    fn fetch(&self, id: JobId, key: &JobKey, cache: &Cache) -> Result<Option<Step>> {
        let job = self.plan.job(id);
        let last = self.records.get(&job.name);
        let sets = cache.discovered_sets(job, last, key);
        if self.discovery.postpone_if_needed(id, sets.iter().flatten()) {
            return Ok(Some(Step::Postponed(Outcome::NotStarted)));
        }
        let Some(hit) = cache.fetch(job, last, key, sets) else { return Ok(None) };
        let overwrites = Overwrites::begin(job, last, &hit.outputs(), self.authors, self.files)?;
        let fetched = self.record_start(job, &overwrites).and_then(|()| hit.put_in_place(job, self.files));
        self.announce_backups(overwrites);
        let (key, result) = fetched?;
        self.console.say(&format!("{}: {}, from the cache{}", job.rule.name, job.name, indented(&result.run_log.text)));
        let record = result.into_record(job, last, Status::Built(key));
        let checked = self.discovery.check(id, &record.discovered);
        self.store_record(job, record).and(checked).map(|()| Some(Step::Done(Outcome::Fetched)))
    }

    /// A tool may write other files than its `output`, and an older file of that name must not stand in for them.
    fn check_inputs_were_written(&self, job: &Job) -> Result<()> {
        for producer in job.dependencies.iter().map(|&dependency| self.plan.job(dependency)) {
            if self.request.dry_run || !producer.may_rename_output() {
                continue;
            }
            let records = lock(&self.outcomes.records);
            let record = records.get(&producer.name).or(self.records.get(&producer.name));
            let wrote_it = record.is_some_and(|record| record.outputs.iter().any(|file| file.path == producer.name));
            if !wrote_it && job.inputs.contains(&producer.name) {
                bail!("{} was not written; give {} the `outputs` that it does write", producer.name, producer.origin());
            }
        }
        Ok(())
    }

    fn run_here(&self, id: JobId, runnable: usize) -> Result<Step> {
        let job = self.plan.job(id);
        let resources = job.rule.resources;
        let share = if job.is_tool() { self.threads.count / runnable } else { 1 };
        let tokens = self.threads.take(resources.cores.unwrap_or(1), resources.cores.unwrap_or(share))?;
        let _active = ActiveJob::begin();
        if is_interrupted() {
            bail!("was interrupted");
        }
        let run_once = |threads: usize, is_repeat: bool| {
            let attempt = Attempt::begin(job, self.request.html.is_some())?;
            let mut command = attempt.task.command(threads, self.journal.job_input());
            if resources.shares_jobserver {
                self.threads.share_with(&mut command);
            }
            if is_repeat {
                // It replaces only what the first run wrote.
                command.env_remove(REPLACED_VARIABLE);
            }
            attempt.end(TaskResult::from_running(command), self.files)
        };
        let started = self.begin(job)?;
        let result = match run_once(tokens.count, false) {
            // The second run has another thread count, which is the commonest cause of differing bytes.
            Ok(first) if self.request.check_determinism => {
                determinism::run_again_and_compare(job, first, || run_once(if tokens.count == 1 { 2 } else { 1 }, true))
            }
            result => result,
        };
        drop(tokens);
        self.end(id, started, result)
    }

    fn run_on_farm(&self, farm: &Farm, batch: &[JobId]) -> Vec<Result<Step>> {
        let jobs = || batch.iter().map(|&id| self.plan.job(id));
        let started: Vec<Result<StartedJob>> = jobs().map(|job| self.begin(job)).collect();
        let ready: Vec<&Job> =
            jobs().zip(&started).filter(|(_, started)| started.is_ok()).map(|(job, _)| job).collect();
        let mut results = farm.run(&ready, self.files, self.request.html.is_some()).into_iter();
        let end = |(&id, started): (&JobId, Result<StartedJob>)| {
            self.end(id, started?, results.next().expect("one for each that began"))
        };
        batch.iter().zip(started).map(end).collect()
    }

    fn begin(&self, job: &'a Job) -> Result<StartedJob<'a>> {
        let last = self.records.get(&job.name);
        if job.discovers_inputs() {
            // So that a file saved just before the bake is not taken for one saved during the job.
            std::thread::sleep(CLOCK_STEP.saturating_sub(self.outcomes.began.elapsed()));
        }
        // It may have waited long since it was looked at.
        let key = freshness::current_key(job, last, self.files, StatMode::Fresh)?;
        let overwrites = Overwrites::begin(job, last, &[], self.authors, self.files)?;
        self.record_start(job, &overwrites)?;
        Ok(StartedJob { input_guard: InputGuard::begin(job, last, key, self.files), overwrites })
    }

    /// Stores the record that holds if the bake is killed from here on.
    fn record_start(&self, job: &Job, overwrites: &Overwrites) -> Result<()> {
        let record =
            Record::unfinished(&job.rule.name, self.records.get(&job.name), Status::Started, overwrites.at_risk());
        self.journal.write(&job.name, &record, self.files)
    }

    /// Drops the files that a program's depfile names as targets, and that no job has written. Says whether there
    /// were any: the program may have found them up to date, so its result is not whole without them.
    fn disown_unwritten(&self, job: &Job, input_guard: &InputGuard, outputs: &mut Vec<OutputFile>) -> bool {
        let is_unwritten = |file: &mut OutputFile| {
            !job.is_tool()
                && !job.outputs.contains(&file.path)
                && input_guard.is_untouched(&file.path)
                && file.digest.is_some_and(|found| self.authors.of(&file.path, found) != Author::Job)
        };
        outputs.extract_if(.., is_unwritten).count() > 0
    }

    fn end(&self, id: JobId, started: StartedJob, mut result: Result<JobResult, JobFailure>) -> Result<Step> {
        let StartedJob { input_guard, overwrites } = started;
        let job = self.plan.job(id);
        let last = self.records.get(&job.name);
        let (Ok(JobResult { outputs, .. }) | Err(JobFailure { outputs, .. })) = &mut result;
        let is_whole = !self.disown_unwritten(job, &input_guard, outputs);
        let finished =
            result.and_then(|result| match input_guard.end(&result, |path| self.discovery.was_awaited(id, path)) {
                Ok(status) => Ok((status, result)),
                Err(error) => Err(result.rejected(error)),
            });
        let (status, result) = match finished {
            Ok(finished) => finished,
            Err(failure) => return self.fail(id, failure, overwrites),
        };
        let is_postponed = self.discovery.postpone_if_needed(id, &result.discovered);
        // What it said may be about a file that is yet to be made.
        let log = if is_postponed { String::new() } else { indented(&result.run_log.text) };
        self.console.say(&format!("{}: {}{log}", job.rule.name, job.name));
        self.announce_backups(overwrites);
        let record = result.into_record(job, last, status);
        if let Status::InputChangedMidRun(path) = &record.status
            && !is_postponed
        {
            let way_out =
                if job.is_tool() { "" } else { ", or if the job writes it, list it in `outputs` or `untracked`" };
            self.console.warn(&format!("{path} changed while {} was baking; bake again{way_out}", job.name));
        }
        if let Some(cache) = self.cache_for(job).filter(|_| is_whole) {
            cache.store(job, &record);
        }
        let checked = self.discovery.check(id, &record.discovered);
        self.store_record(job, record).and(checked)?;
        Ok(if is_postponed { Step::Postponed(Outcome::Baked) } else { Step::Done(Outcome::Baked) })
    }

    fn fail(
        &self,
        id: JobId,
        JobFailure { error, outputs, discovered }: JobFailure,
        mut overwrites: Overwrites,
    ) -> Result<Step> {
        let job = self.plan.job(id);
        let left = overwrites.left_by_failure(&outputs);
        let written = outputs.into_iter().chain(left);
        let mut record = Record::unfinished(&job.rule.name, self.records.get(&job.name), Status::Failed, written);
        self.announce_backups(overwrites);
        let is_postponed = self.discovery.postpone_if_needed(id, discovered.iter().flatten());
        // A run that stopped early has not seen all that it needs.
        record.discovered.extend(discovered.into_iter().flatten());
        record.discovered.sort_unstable();
        record.discovered.dedup();
        // If this cannot be stored, the job counts as interrupted, and its own error still says more.
        let _ = self.store_record(job, record);
        if is_postponed { Ok(Step::Postponed(Outcome::NotStarted)) } else { Err(error) }
    }

    fn announce_backups(&self, overwrites: Overwrites) {
        for notice in overwrites.end() {
            self.console.warn(&notice);
            lock(&self.outcomes.notices).push(notice);
        }
    }

    fn store_record(&self, job: &Job, record: Record) -> Result<()> {
        let stored = self.journal.write(&job.name, &record, self.files);
        lock(&self.outcomes.records).insert(job.name.clone(), record);
        stored
    }
}
