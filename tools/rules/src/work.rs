//! Takes each job from "is it up to date?" to its new record: from the cache, on this machine, or on the farm.

use anyhow::{Result, bail};
use bakehouse_command::job::REPLACED_VARIABLE;

use crate::backup::Overwrites;
use crate::cache::Cache;
use crate::console::{Console, indented};
use crate::discovery::Discovery;
use crate::execute::{Attempt, Failure, Product};
use crate::farm::Farm;
use crate::files::{CLOCK_STEP, Files, Look, lock};
use crate::freshness::{self, Reason};
use crate::graph::Graph;
use crate::interruption::{UnderWay, is_interrupted};
use crate::job::{Job, JobId};
use crate::journal::Journal;
use crate::ledger::{Ledger, Outcome};
use crate::owners::{Author, Authors};
use crate::plan::Plan;
use crate::record::{Key, Record, Records, Status, Written};
use crate::rule_file::Rule;
use crate::schedule::{Next, Worker};
use crate::task::Ending;
use crate::threads::Threads;
use crate::vigil::Vigil;
use crate::{Request, twice};

/// What every job of one pass over the graph shares.
pub struct Work<'a> {
    pub request: &'a Request,
    pub plan: &'a Plan<'a>,
    pub graph: &'a Graph,
    /// As they were when the pass began.
    pub records: &'a Records,
    pub authors: &'a Authors<'a>,
    pub discovery: Discovery<'a>,
    pub files: &'a Files,
    pub journal: &'a Journal,
    pub console: &'a Console,
    pub threads: &'a Threads,
    pub cache: Option<&'a Cache<'a>>,
    pub farm: Option<&'a Farm<'a>>,
    pub ledger: &'a Ledger,
}

/// How far a job has got in this pass.
enum Step {
    Done(Outcome),
    /// It needs a job that it did not wait for. With what it has done so far.
    Postponed(Outcome),
}

/// A job that is about to run.
struct Begun<'a> {
    vigil: Vigil<'a>,
    overwrites: Overwrites<'a>,
}

impl Worker for Work<'_> {
    fn rule(&self, id: JobId) -> &Rule {
        self.plan.job(id).rule
    }

    fn look(&self, id: JobId) -> Option<Next> {
        if self.ledger.outcome(id) == Outcome::Failed {
            return Some(Next::Withhold);
        }
        self.examine(id).transpose().map(|step| self.conclude(id, step))
    }

    fn batch_size(&self, rule: &Rule, waiting: usize) -> usize {
        self.farm_for(rule).map_or(1, |farm| farm.batch_size(rule, waiting))
    }

    fn run(&self, batch: &[JobId], crowd: usize) -> Vec<Next> {
        let steps = match self.farm_for(self.rule(batch[0])) {
            Some(farm) => self.run_on_farm(farm, batch),
            None => batch.iter().map(|&id| self.run_here(id, crowd)).collect(),
        };
        batch.iter().zip(steps).map(|(&id, step)| self.conclude(id, step)).collect()
    }
}

impl<'a> Work<'a> {
    fn farm_for(&self, rule: &Rule) -> Option<&Farm<'_>> {
        self.farm.filter(|_| !rule.needs.stays_local)
    }

    fn cache_for(&self, job: &Job) -> Option<&Cache<'_>> {
        self.cache.filter(|_| job.rule.needs.is_cached && !self.request.twice)
    }

    fn conclude(&self, id: JobId, step: Result<Step>) -> Next {
        let job = self.plan.job(id);
        let (outcome, next) = match step {
            Ok(Step::Done(outcome)) => (outcome, Next::Release),
            Ok(Step::Postponed(outcome)) => (outcome, Next::Withhold),
            Err(_) if is_interrupted() => (Outcome::NotStarted, Next::Stop),
            Err(error) => {
                self.console.error(&format!("{}: {}: {error:#}", job.rule.name, job.name));
                lock(&self.ledger.errors).insert(id, format!("{error:#}"));
                (Outcome::Failed, if self.request.keep_going { Next::Withhold } else { Next::Stop })
            }
        };
        self.ledger.enter(id, outcome);
        self.console.advance();
        if is_interrupted() { Next::Stop } else { next }
    }

    /// None if the job must run.
    fn examine(&self, id: JobId) -> Result<Option<Step>> {
        let job = self.plan.job(id);
        if let Some(fault) = &job.fault {
            bail!("{fault}");
        }
        self.check_inputs_were_written(job)?;
        let mut record = self.records.get(&job.name);
        let key = freshness::current_key(job, record, self.files, Look::Once);
        let mut reason = key.as_ref().ok().and_then(|key| freshness::reason(job, record, key, self.files));
        if reason.is_some()
            && !self.request.twice
            && let Some(shared) = self.fresh_elsewhere(job)
        {
            self.keep(job, Record { abandoned: Record::abandoned(record, &shared.outputs), ..shared.clone() })?;
            record = Some(shared);
            reason = None;
        }
        let is_due_twice = self.request.twice && self.ledger.outcome(id) != Outcome::Baked;
        let reason = reason.or(is_due_twice.then_some(Reason::Twice));
        if self.request.dry_run {
            let pending = self.graph.needs(id).iter().find(|&&need| self.ledger.outcome(need) == Outcome::Baked);
            let upstream = pending.map(|&need| Reason::Upstream(self.plan.job(need).name.clone()));
            let Some(reason) = reason.or(upstream) else { return key.map(|_| Some(Step::Done(Outcome::UpToDate))) };
            self.console.say(&format!("{}: {}, because {reason}\n  {}", job.rule.name, job.name, job.command_line()));
            return Ok(Some(Step::Done(Outcome::Baked)));
        }
        let (key, Some(reason)) = (key?, reason) else {
            self.discovery.check(id, record.map_or(&[], |record| &record.discovered))?;
            return Ok(Some(Step::Done(Outcome::UpToDate)));
        };
        if self.request.explain {
            self.console.say(&format!("{}: {}, because {reason}", job.rule.name, job.name));
        }
        self.cache_for(job).map_or(Ok(None), |cache| self.fetch(id, &key, cache))
    }

    /// Another profile's record of the same job, if it shows the outputs to be up to date.
    fn fresh_elsewhere(&self, job: &Job) -> Option<&'a Record> {
        let is_fresh = |record: &&Record| {
            let key = freshness::current_key(job, Some(record), self.files, Look::Once);
            key.is_ok_and(|key| freshness::reason(job, Some(record), &key, self.files).is_none())
        };
        self.discovery.others.records().filter_map(|records| records.get(&job.name)).find(is_fresh)
    }

    /// None on a miss.
    fn fetch(&self, id: JobId, key: &Key, cache: &Cache) -> Result<Option<Step>> {
        let job = self.plan.job(id);
        let last = self.records.get(&job.name);
        let sets = cache.discovered_sets(job, last, key);
        if self.discovery.postpones(id, sets.iter().flatten()) {
            return Ok(Some(Step::Postponed(Outcome::NotStarted)));
        }
        let Some(hit) = cache.fetch(job, last, key, sets) else { return Ok(None) };
        let overwrites = Overwrites::begin(job, last, &hit.outputs(), self.authors, self.files)?;
        let fetched = self.start(job, &overwrites).and_then(|()| hit.put_in_place(job, self.files));
        self.tell_of(overwrites);
        let (key, product) = fetched?;
        self.console.say(&format!("{}: {}, from the cache{}", job.rule.name, job.name, indented(&product.account.log)));
        let record = Record::finished(job, last, Status::Built(key), product);
        let checked = self.discovery.check(id, &record.discovered);
        self.keep(job, record).and(checked).map(|()| Some(Step::Done(Outcome::Fetched)))
    }

    /// A tool may write other files than its `output`, and an older file of that name must not stand in for them.
    fn check_inputs_were_written(&self, job: &Job) -> Result<()> {
        for maker in job.needs.iter().map(|&need| self.plan.job(need)) {
            if self.request.dry_run || !maker.may_rename_output() {
                continue;
            }
            let records = lock(&self.ledger.records);
            let record = records.get(&maker.name).or(self.records.get(&maker.name));
            let wrote_it = record.is_some_and(|record| record.outputs.iter().any(|file| file.path == maker.name));
            if !wrote_it && job.inputs.contains(&maker.name) {
                bail!("{} was not written; give {} the `outputs` that it does write", maker.name, maker.origin());
            }
        }
        Ok(())
    }

    fn run_here(&self, id: JobId, crowd: usize) -> Result<Step> {
        let job = self.plan.job(id);
        let needs = job.rule.needs;
        let share = if job.is_tool() { self.threads.count / crowd } else { 1 };
        let tokens = self.threads.take(needs.cores.unwrap_or(1), needs.cores.unwrap_or(share))?;
        let _under_way = UnderWay::begin();
        if is_interrupted() {
            bail!("was interrupted");
        }
        let once = |threads: usize, is_repeat: bool| {
            let attempt = Attempt::begin(job, self.request.page.is_some())?;
            let mut command = attempt.task.command(threads, self.journal.job_input());
            if needs.shares_jobserver {
                self.threads.share_with(&mut command);
            }
            if is_repeat {
                // It replaces only what the first run wrote.
                command.env_remove(REPLACED_VARIABLE);
            }
            attempt.end(Ending::of(command), self.files)
        };
        let begun = self.begin(job)?;
        let product = match once(tokens.count, false) {
            // Another count of threads brings out most that is not repeatable.
            Ok(first) if self.request.twice => {
                twice::compare(job, first, || once(if tokens.count == 1 { 2 } else { 1 }, true))
            }
            product => product,
        };
        drop(tokens);
        self.end(id, begun, product)
    }

    fn run_on_farm(&self, farm: &Farm, batch: &[JobId]) -> Vec<Result<Step>> {
        let jobs = || batch.iter().map(|&id| self.plan.job(id));
        let begun: Vec<Result<Begun>> = jobs().map(|job| self.begin(job)).collect();
        let ready: Vec<&Job> = jobs().zip(&begun).filter(|(_, begun)| begun.is_ok()).map(|(job, _)| job).collect();
        let mut products = farm.run(&ready, self.files, self.request.page.is_some()).into_iter();
        let end = |(&id, begun): (&JobId, Result<Begun>)| {
            self.end(id, begun?, products.next().expect("one for each that began"))
        };
        batch.iter().zip(begun).map(end).collect()
    }

    fn begin(&self, job: &'a Job) -> Result<Begun<'a>> {
        let last = self.records.get(&job.name);
        if job.discovers_inputs() {
            // So that a file saved just before the bake is not taken for one saved during the job.
            std::thread::sleep(CLOCK_STEP.saturating_sub(self.ledger.began.elapsed()));
        }
        // It may have waited long since it was looked at.
        let key = freshness::current_key(job, last, self.files, Look::Again)?;
        let overwrites = Overwrites::begin(job, last, &[], self.authors, self.files)?;
        self.start(job, &overwrites)?;
        Ok(Begun { vigil: Vigil::begin(job, last, key, self.files), overwrites })
    }

    /// Stores what stands if the bake is killed from here on.
    fn start(&self, job: &Job, overwrites: &Overwrites) -> Result<()> {
        let record = Record::unfinished(job, self.records.get(&job.name), Status::Started, overwrites.at_risk());
        self.journal.write(&job.name, &record, self.files)
    }

    /// Drops the files that a program's depfile names as targets, and that no job has written. Says whether there
    /// were any: the program may have found them up to date, so its result is not whole without them.
    fn disown_unwritten(&self, job: &Job, vigil: &Vigil, outputs: &mut Vec<Written>) -> bool {
        let is_unwritten = |file: &mut Written| {
            !job.is_tool()
                && !job.outputs.contains(&file.path)
                && vigil.is_untouched(&file.path)
                && file.digest.is_some_and(|found| self.authors.of(&file.path, found) != Author::Job)
        };
        outputs.extract_if(.., is_unwritten).count() > 0
    }

    fn end(&self, id: JobId, begun: Begun, mut product: Result<Product, Failure>) -> Result<Step> {
        let Begun { vigil, overwrites } = begun;
        let job = self.plan.job(id);
        let last = self.records.get(&job.name);
        let (Ok(Product { outputs, .. }) | Err(Failure { outputs, .. })) = &mut product;
        let is_whole = !self.disown_unwritten(job, &vigil, outputs);
        let finished =
            product.and_then(|product| match vigil.end(&product, |path| self.discovery.was_awaited(id, path)) {
                Ok(status) => Ok((status, product)),
                Err(error) => Err(product.rejected(error)),
            });
        let (status, product) = match finished {
            Ok(finished) => finished,
            Err(failure) => return self.fail(id, failure, overwrites),
        };
        let is_postponed = self.discovery.postpones(id, &product.discovered);
        // What it said may be about a file that is yet to be made.
        let log = if is_postponed { String::new() } else { indented(&product.account.log) };
        self.console.say(&format!("{}: {}{log}", job.rule.name, job.name));
        self.tell_of(overwrites);
        let record = Record::finished(job, last, status, product);
        if let (Status::Overtaken(path), false) = (&record.status, is_postponed) {
            let way_out =
                if job.is_tool() { "" } else { ", or if the job writes it, list it in `outputs` or `untracked`" };
            self.console.warn(&format!("{path} changed while {} was baking; bake again{way_out}", job.name));
        }
        self.cache_for(job).filter(|_| is_whole).inspect(|cache| cache.store(job, &record));
        let checked = self.discovery.check(id, &record.discovered);
        self.keep(job, record).and(checked)?;
        Ok(if is_postponed { Step::Postponed(Outcome::Baked) } else { Step::Done(Outcome::Baked) })
    }

    fn fail(
        &self,
        id: JobId,
        Failure { error, outputs, discovered }: Failure,
        mut overwrites: Overwrites,
    ) -> Result<Step> {
        let job = self.plan.job(id);
        let left = overwrites.left_by_failure(&outputs);
        let written = outputs.into_iter().chain(left);
        let mut record = Record::unfinished(job, self.records.get(&job.name), Status::Failed, written);
        self.tell_of(overwrites);
        let is_postponed = self.discovery.postpones(id, discovered.iter().flatten());
        // A run that stopped early has not seen all that it needs.
        record.discovered.extend(discovered.into_iter().flatten());
        record.discovered.sort_unstable();
        record.discovered.dedup();
        // If this cannot be stored, the job counts as interrupted, and its own error still says more.
        let _ = self.keep(job, record);
        if is_postponed { Ok(Step::Postponed(Outcome::NotStarted)) } else { Err(error) }
    }

    fn tell_of(&self, overwrites: Overwrites) {
        for notice in overwrites.end() {
            self.console.warn(&notice);
            lock(&self.ledger.notices).push(notice);
        }
    }

    fn keep(&self, job: &Job, record: Record) -> Result<()> {
        let stored = self.journal.write(&job.name, &record, self.files);
        lock(&self.ledger.records).insert(job.name.clone(), record);
        stored
    }
}
