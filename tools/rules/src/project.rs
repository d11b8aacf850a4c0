//! One bake, clean or graph of a project, from reading its rules to storing its state.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use bakehouse_command::Failed;
use bakehouse_command::make::{self, DryRun};
use bakehouse_files::writing;

use crate::cache::Cache;
use crate::console::Console;
use crate::execute::interruption::is_interrupted;
use crate::execute::threads::Threads;
use crate::farm::Farm;
use crate::ownership::clean;
use crate::ownership::orphans::UnclaimedOutputs;
use crate::ownership::owners::{Authors, OtherConfigurations, Owners};
use crate::ownership::report_guard::ReportGuard;
use crate::plan::Plan;
use crate::plan::graph::{self, Graph};
use crate::plan::job::{Job, JobId};
use crate::plan::producers::Producers;
use crate::plan::programs::Programs;
use crate::report::{self, Report, dot};
use crate::request::Request;
use crate::rule_file::configuration::Configuration;
use crate::rule_file::overrides::subject_of;
use crate::rule_file::rule::Rule;
use crate::rule_file::{self, RuleFile, RuleSources};
use crate::schedule::discovery::Discovery;
use crate::schedule::outcomes::{EarlierReadings, Outcome, Outcomes};
use crate::schedule::pass::Pass;
use crate::schedule::queue;
use crate::state::hashes::FileHashes;
use crate::state::journal::Journal;
use crate::state::record::{Record, Records};
use crate::sync::lock;
use crate::watch::Watched;

/// How often one bake may read the rules. Jobs may make rule files, overrides and matches, whose jobs may make more.
const MAX_READINGS: usize = 8;

/// All that is known before anything is run or removed.
struct Project<'a, 'rules> {
    request: &'a Request,
    file: &'rules RuleFile,
    plan: Plan<'rules>,
    records: Records,
    unclaimed: UnclaimedOutputs,
    others: OtherConfigurations<'a>,
    files: &'a FileHashes,
    journal: &'a Journal,
    console: &'a Console,
    threads: &'a Threads,
    rule_sources: &'a RuleSources,
    earlier: &'a mut EarlierReadings,
    /// Why the rules must be read again.
    outdated: Option<Outdated>,
}

/// What a job has done to the plan.
enum Outdated {
    /// It changed this rule file, or file of overrides.
    Rules(String),
    /// The job of this name wrote other files than the plan has for its rule's output patterns.
    Outputs(String),
}

/// Reads the rules and acts on them, again if a job has changed them.
pub fn run(request: &Request, threads: &Threads, console: &Console, watched: &mut Watched) -> Result<()> {
    let mut earlier = EarlierReadings::default();
    for reading in 1.. {
        *watched = Watched::default();
        match run_once(request, threads, console, watched, &mut earlier)? {
            Some(Outdated::Rules(path) | Outdated::Outputs(path)) if reading == MAX_READINGS => {
                bail!("{path} comes out differently each time; make its rule repeatable")
            }
            Some(Outdated::Rules(path)) => console.say(&format!("{path} was baked, so the rules are read again")),
            Some(Outdated::Outputs(_)) => {}
            None => break,
        }
    }
    Ok(())
}

fn run_once(
    request: &Request,
    threads: &Threads,
    console: &Console,
    watched: &mut Watched,
    earlier: &mut EarlierReadings,
) -> Result<Option<Outdated>> {
    let mut rule_sources = RuleSources::default();
    let file = rule_file::read(&Configuration::of(request), &mut rule_sources);
    watched.add_rule_sources(&rule_sources);
    let file = file?;
    let programs = Programs::find(&file.rules)?;
    let (journal, mut records, cached_hashes) = Journal::open(&file.configuration, request.is_read_only(), console)?;
    let files = FileHashes::new(cached_hashes);
    let owners = Owners::read(&file.configuration, &files);
    let others = owners.others();
    let mut make_plan = || plan_without_orphans(&file.rules, &programs, &mut records, others, &files, &journal);
    let planned = if threads.count > 1 { files.prefetch_during(make_plan) } else { make_plan() };
    let (plan, unclaimed) = planned.inspect_err(|_| watched.add_rules(&file.rules))?;
    let mut project = Project {
        request,
        file: &file,
        plan,
        records,
        unclaimed,
        others,
        files: &files,
        journal: &journal,
        console,
        threads,
        rule_sources: &rule_sources,
        earlier,
        outdated: None,
    };
    let outcome = project.act();

    let Project { plan, records, outdated, .. } = project;
    if let Err(error) = journal.close(&records, &files) {
        console.warn(&format!("the next bake may hash some files again, since {error:#}"));
    }
    if request.action.watch {
        watched.add_plan(&plan, &records, &files);
    } else {
        // Freeing the jobs one by one is a noticeable part of a large bake that has nothing to do.
        std::mem::forget((plan, records, owners));
        std::mem::forget(files);
    }
    outcome.map(|()| outdated)
}

impl Project<'_, '_> {
    fn act(&mut self) -> Result<()> {
        let Self { request, file, ref plan, ref records, console, .. } = *self;
        let stated = Graph::new(plan)?;
        let chosen = graph::select_targets(plan, &file.rules, records, &request.targets)?;
        if request.action.clean || request.action.prune {
            let candidates = clean::find_candidates(request, plan, &chosen, &self.unclaimed);
            clean::remove_files(candidates, request.dry_run, &Authors::new(records, self.others), self.files, console)
        } else if request.action.graph {
            let graph = stated.with_edges(&mut stated.discovered_edges(plan, records, &Producers::new(plan, records)));
            writing::print(dot::render(plan, &graph.with_dependencies(&chosen), records))
        } else {
            self.bake(&stated, &chosen)
        }
    }

    fn bake(&mut self, stated: &Graph, chosen: &[JobId]) -> Result<()> {
        let Self { request, console, .. } = *self;
        for warning in &self.plan.warnings {
            console.warn(warning);
        }
        let fault = stated.with_dependencies(chosen).into_iter().find_map(|id| self.plan.job(id).fault.as_ref());
        if let Some(fault) = fault.filter(|_| !request.keep_going) {
            bail!("{fault}");
        }
        self.check_report_paths()?;

        let outcomes = self.earlier.resume(&self.plan);
        let wanted = self.run_all(stated, chosen, &outcomes)?;
        if is_interrupted() {
            let cancelled = if request.launcher.is_some() { "; the farm's jobs are cancelled" } else { "" };
            bail!(Failed(format!("interrupted{cancelled}")));
        } else if self.outdated.is_some() {
            self.earlier.remember(&self.plan, outcomes);
            return Ok(());
        }
        let summary = outcomes.summary(&wanted, request.dry_run);
        let would_run = wanted.iter().any(|&id| request.dry_run && outcomes.outcome(id) == Outcome::Baked);
        let outcome = match summary {
            Ok(summary) if would_run && make::dry_run() == Some(DryRun::Question) => Err(Failed(summary).into()),
            summary => summary.map(|summary| console.say(&summary)),
        };
        self.unclaimed.warn(&self.plan, &self.file.configuration, console);
        if !request.dry_run && report::paths(request).next().is_some() {
            // The jobs may have turned out to read more.
            self.check_report_paths()?;
            Report::new(request, &self.plan, &wanted, &self.records, &outcomes).write(request, self.files, console)?;
        }
        outcome
    }

    fn check_report_paths(&self) -> Result<()> {
        let mut settings = self.file.paths.clone();
        settings.extend(report::budget_file(self.request).map(|path| path.to_string_lossy().into_owned()));
        let records = self.others.records().chain([&self.records]).collect();
        let guard = ReportGuard { plan: &self.plan, records, settings };
        report::paths(self.request).filter(|path| path.as_os_str() != "-").try_for_each(|path| guard.refuse(path))
    }

    /// Gives the `chosen` jobs with all their dependencies.
    fn run_all(&mut self, stated: &Graph, chosen: &[JobId], outcomes: &Outcomes) -> Result<Vec<JobId>> {
        // Those with output patterns go first, since what they write decides which other jobs there are.
        let wanted = stated.with_dependencies(chosen);
        let has_patterns = |id: &JobId| !self.plan.job(*id).rule.output_patterns.is_empty();
        let mut deciding: Vec<JobId> =
            wanted.iter().copied().filter(has_patterns).filter(|_| !self.request.dry_run).collect();
        while !deciding.is_empty() {
            let waits = |&id: &JobId| {
                stated
                    .with_dependencies(stated.dependencies(id))
                    .iter()
                    .any(|other| deciding.binary_search(other).is_ok())
            };
            let (later, ready): (Vec<JobId>, Vec<JobId>) = deciding.iter().copied().partition(waits);
            self.run_passes(stated, &ready, outcomes)?;
            let has_other_outputs = |job: &&Job| job.find_outputs(self.records.get(&job.name)) != job.found_outputs;
            let changed = ready.iter().map(|&id| self.plan.job(id)).find(has_other_outputs);
            if self.must_stop(outcomes) {
                return Ok(wanted);
            } else if let Some(job) = changed {
                self.outdated = Some(Outdated::Outputs(job.name.clone()));
                return Ok(wanted);
            }
            deciding = later;
        }
        self.run_passes(stated, chosen, outcomes)
    }

    fn must_stop(&self, outcomes: &Outcomes) -> bool {
        is_interrupted() || self.outdated.is_some() || (outcomes.has_failure() && !self.request.keep_going)
    }

    /// Works through the graph, and again for as long as jobs discover new dependencies. Gives the `chosen` jobs with
    /// all their dependencies.
    fn run_passes(&mut self, stated: &Graph, chosen: &[JobId], outcomes: &Outcomes) -> Result<Vec<JobId>> {
        let Self { request, file, ref plan, others, files, journal, console, threads, .. } = *self;
        let faults = &self.earlier.store_faults;
        let cache = if request.dry_run { None } else { Cache::open(&request.cache, plan, files, console, faults)? };
        let launcher_name = request.launcher.as_ref().filter(|_| !request.dry_run);
        let farm = launcher_name.map(|name| Farm::open(name, file, request.jobs, console)).transpose()?;
        let cache = cache.as_ref();
        let farm = farm.as_ref();

        let mut followed = BTreeSet::new();
        let mut needs_another_pass = true;
        let mut wanted = Vec::new();
        loop {
            let records = &self.records;
            let producers = &Producers::new(plan, records);
            let mut edges = stated.discovered_edges(plan, records, producers);
            edges.extend(lock(&outcomes.awaited).iter());
            let graph = &*stated.with_edges(&mut edges);
            let followed_before = followed.len();
            followed.extend(edges);
            if !needs_another_pass && followed.len() == followed_before {
                break;
            }

            wanted = graph.with_dependencies(chosen);
            console.start_progress(wanted.len());
            let awaited_before = lock(&outcomes.awaited).len();
            let authors = &Authors::new(records, others);
            let discovery = Discovery { plan, stated, graph, producers, unclaimed: &self.unclaimed, others, outcomes };
            let pass = Pass {
                request,
                plan,
                graph,
                records,
                authors,
                discovery,
                files,
                journal,
                console,
                threads,
                cache,
                farm,
                outcomes,
            };
            queue::run(file, graph, &wanted, farm.map_or(threads.count, |farm| farm.slots), &pass);

            needs_another_pass = lock(&outcomes.awaited).len() > awaited_before;
            let updates = std::mem::take(&mut *lock(&outcomes.records));
            if updates.is_empty() && !needs_another_pass {
                break;
            }
            let rewritten =
                updates.iter().find_map(|(name, record)| rewritten_rules(records.get(name), record, self.rule_sources));
            self.outdated = rewritten.map(Outdated::Rules);
            self.records.extend(updates);
            let unclaimed = UnclaimedOutputs::find(plan, &self.records, others, files)?;
            // A job may have read what another has only now stopped writing.
            needs_another_pass |= unclaimed.orphans.len() > self.unclaimed.orphans.len();
            self.unclaimed = unclaimed;
            if self.must_stop(outcomes) {
                break;
            }
        }
        if let Some(cache) = cache {
            cache.close();
        }
        if let Some(farm) = farm {
            farm.close();
        }
        Ok(wanted)
    }
}

/// A rule file or file of overrides that a job has written, with other bytes than the `last` time.
fn rewritten_rules(last: Option<&Record>, record: &Record, sources: &RuleSources) -> Option<String> {
    let is_rules = |path: &str| subject_of(path).is_some() || sources.contains(path);
    let is_new = |file| last.is_none_or(|last| !last.outputs.contains(file));
    let rewritten = record.outputs.iter().find(|file| file.digest.is_some() && is_rules(&file.path) && is_new(file));
    rewritten.map(|file| file.path.clone())
}

/// Plans with earlier outputs hidden from patterns. An orphan that has since been edited is the user's file, so it
/// is forgotten, and the plan is made again with it in view.
fn plan_without_orphans<'rules>(
    rules: &'rules [Rule],
    programs: &Programs,
    records: &mut Records,
    others: OtherConfigurations,
    files: &FileHashes,
    journal: &Journal,
) -> Result<(Plan<'rules>, UnclaimedOutputs)> {
    loop {
        let plan = Plan::new(rules, programs, records, &others)?;
        let unclaimed = UnclaimedOutputs::find(&plan, records, others, files)?;
        unclaimed.forget_lost(&plan, records, journal);
        if !unclaimed.any_revealed {
            return Ok((plan, unclaimed));
        }
    }
}
