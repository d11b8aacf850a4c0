//! One bake, clean or graph of a project, from reading its rules to storing its state.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use bakehouse_command::Failed;
use bakehouse_command::make::{self, DryRun};
use bakehouse_files::writing;

use crate::cache::Cache;
use crate::configuration::Configuration;
use crate::console::Console;
use crate::discovery::Discovery;
use crate::farm::{self, Farm, Launcher};
use crate::files::{Files, lock};
use crate::graph::{self, Graph};
use crate::interruption::is_interrupted;
use crate::job::JobId;
use crate::journal::Journal;
use crate::ledger::{Ledger, Outcome};
use crate::makers::Makers;
use crate::orphans::Leftovers;
use crate::owners::{Authors, Others, Owners};
use crate::plan::Plan;
use crate::programs::Programs;
use crate::record::{Record, Records};
use crate::report::{self, Report};
use crate::rule_file::{self, Rule, RuleFile, subject_of};
use crate::threads::Threads;
use crate::uses::Uses;
use crate::watch::Watched;
use crate::work::Work;
use crate::{Action, Request, clean, dot, schedule};

/// Rules may make rule files and overrides, which may make more of them.
const MAX_READINGS: usize = 8;

/// All that is known before anything is run or removed.
struct Project<'a, 'rules> {
    request: &'a Request,
    file: &'rules RuleFile,
    plan: Plan<'rules>,
    records: Records,
    leftovers: Leftovers,
    others: Others<'a>,
    files: &'a Files,
    journal: &'a Journal,
    console: &'a Console,
    threads: &'a Threads,
    /// The rule files, and the patterns that include them.
    watched: &'a Watched,
    /// One of those, or a file of overrides, that a job has changed since it was read.
    rewritten: Option<String>,
}

/// Reads the rules and acts on them, again if a job has changed them.
pub fn run(request: &Request, threads: &Threads, console: &Console, watched: &mut Watched) -> Result<()> {
    for reading in 1.. {
        *watched = Watched::default();
        match run_once(request, threads, console, watched)? {
            Some(path) if reading == MAX_READINGS => {
                bail!("{path} comes out differently each time; make its rule repeatable")
            }
            Some(path) => console.say(&format!("{path} was baked, so the rules are read again")),
            None => break,
        }
    }
    Ok(())
}

fn run_once(request: &Request, threads: &Threads, console: &Console, watched: &mut Watched) -> Result<Option<String>> {
    let file = rule_file::read(&Configuration::of(request), watched)?;
    let programs = Programs::find(&file.rules)?;
    let (journal, mut records, stamps) = Journal::open(&file.configuration, request.is_read_only(), console)?;
    let files = Files::new(stamps);
    let owners = Owners::read(&file.configuration, &files);
    let others = owners.others();
    let mut make_plan = || plan_around_leftovers(&file.rules, &programs, &mut records, others, &files, &journal);
    let planned = if threads.count > 1 { files.confirm_during(make_plan) } else { make_plan() };
    let (plan, leftovers) = planned.inspect_err(|_| watched.add_rules(&file.rules))?;
    let mut project = Project {
        request,
        file: &file,
        plan,
        records,
        leftovers,
        others,
        files: &files,
        journal: &journal,
        console,
        threads,
        watched,
        rewritten: None,
    };
    let outcome = project.act();

    let Project { plan, records, rewritten, .. } = project;
    if let Err(error) = journal.close(&records, &files) {
        console.warn(&format!("the next bake may hash some files again, since {error:#}"));
    }
    if request.action == Action::Watch {
        watched.add_plan(&plan, &records, &files);
    } else {
        // Freeing the jobs one by one is a noticeable part of a large bake that has nothing to do.
        std::mem::forget((plan, records, owners));
        std::mem::forget(files);
    }
    outcome.map(|()| rewritten)
}

impl Project<'_, '_> {
    fn act(&mut self) -> Result<()> {
        let Self { request, file, ref plan, ref records, console, .. } = *self;
        let stated = Graph::new(plan)?;
        let chosen = graph::choose(plan, &file.rules, records, &request.targets)?;
        match request.action {
            Action::Bake | Action::Watch => self.bake(&stated, &chosen),
            Action::Clean | Action::Prune => {
                let candidates = clean::candidates(request, plan, &chosen, &self.leftovers);
                clean::remove(candidates, request.dry_run, &Authors::new(records, self.others), self.files, console)
            }
            Action::Graph => {
                let graph = stated.with(&mut stated.discovered_edges(plan, records, &Makers::new(plan, records)));
                writing::print(dot::dot(plan, &graph.with_needs(&chosen), records))
            }
        }
    }

    fn bake(&mut self, stated: &Graph, chosen: &[JobId]) -> Result<()> {
        let Self { request, console, .. } = *self;
        self.plan.warnings.iter().for_each(|warning| console.warn(warning));
        let fault = stated.with_needs(chosen).into_iter().find_map(|id| self.plan.job(id).fault.as_ref());
        if let Some(fault) = fault.filter(|_| !request.keep_going) {
            bail!("{fault}");
        }
        self.check_report_paths()?;

        let ledger = Ledger::new(stated.len());
        let wanted = self.run_passes(stated, chosen, &ledger)?;
        if is_interrupted() {
            let cancelled = if request.launcher.is_some() { "; the farm's jobs are cancelled" } else { "" };
            bail!(Failed(format!("interrupted{cancelled}")));
        } else if self.rewritten.is_some() {
            return Ok(());
        }
        let summary = ledger.summary(&wanted, request.dry_run);
        let would_run = wanted.iter().any(|&id| request.dry_run && ledger.outcome(id) == Outcome::Baked);
        let outcome = match summary {
            Ok(summary) if would_run && make::dry_run() == Some(DryRun::Question) => Err(Failed(summary).into()),
            summary => summary.map(|summary| console.say(&summary)),
        };
        self.leftovers.report(&self.plan, &self.file.configuration, console);
        if !request.dry_run && report::paths(request).next().is_some() {
            // The jobs may have turned out to read more.
            self.check_report_paths()?;
            Report::new(request, &self.plan, &wanted, &self.records, &ledger).write(request, self.files, console)?;
        }
        outcome
    }

    fn check_report_paths(&self) -> Result<()> {
        let mut settings = self.file.paths.clone();
        settings.extend(report::budget_file(self.request).map(|path| path.to_string_lossy().into_owned()));
        let records = self.others.records().chain([&self.records]).collect();
        let uses = Uses { plan: &self.plan, records, settings };
        report::paths(self.request).filter(|path| path.as_os_str() != "-").try_for_each(|path| uses.refuse(path))
    }

    /// Works through the graph, and again for as long as jobs turn out to need others. Gives the jobs that were wanted.
    fn run_passes(&mut self, stated: &Graph, chosen: &[JobId], ledger: &Ledger) -> Result<Vec<JobId>> {
        let Self { request, file, ref plan, others, files, journal, console, threads, .. } = *self;
        let cache = request.cache.as_ref().filter(|_| !request.dry_run);
        let cache = cache.map(|settings| Cache::open(settings, plan, files, console)).transpose()?;
        let launcher = request.launcher.as_ref().filter(|_| !request.dry_run);
        let launcher = launcher.map(|name| Launcher::named(name, &file.launchers)).transpose()?;
        let farm = launcher.map(|launcher| Farm::open(launcher, request.jobs.unwrap_or(farm::USUAL_SLOTS), console));
        let cache = cache.as_ref();
        let farm = farm.as_ref();

        let mut followed = BTreeSet::new();
        let mut is_due = true;
        let mut wanted = Vec::new();
        loop {
            let records = &self.records;
            let makers = &Makers::new(plan, records);
            let mut edges = stated.discovered_edges(plan, records, makers);
            edges.extend(lock(&ledger.awaited).iter());
            let graph = &*stated.with(&mut edges);
            let followed_before = followed.len();
            followed.extend(edges);
            if !is_due && followed.len() == followed_before {
                break;
            }

            wanted = graph.with_needs(chosen);
            console.start_progress(wanted.len());
            let awaited_before = lock(&ledger.awaited).len();
            let authors = &Authors::new(records, others);
            let discovery = Discovery { plan, stated, graph, makers, leftovers: &self.leftovers, others, ledger };
            let work = Work {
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
                ledger,
            };
            schedule::run(file, graph, &wanted, farm.map_or(threads.count, |farm| farm.slots), &work);

            is_due = lock(&ledger.awaited).len() > awaited_before;
            let updates = std::mem::take(&mut *lock(&ledger.records));
            if updates.is_empty() && !is_due {
                break;
            }
            self.rewritten =
                updates.iter().find_map(|(name, record)| rewritten_rules(records.get(name), record, self.watched));
            self.records.extend(updates);
            let leftovers = Leftovers::find(plan, &self.records, others, files)?;
            // A job may have read what another has only now stopped writing.
            is_due |= leftovers.orphans.len() > self.leftovers.orphans.len();
            self.leftovers = leftovers;
            if is_interrupted() || self.rewritten.is_some() || (ledger.has_failure() && !request.keep_going) {
                break;
            }
        }
        cache.inspect(|cache| cache.close());
        farm.inspect(|farm| farm.close());
        Ok(wanted)
    }
}

/// A rule file or file of overrides that a job has written, with other bytes than the `last` time.
fn rewritten_rules(last: Option<&Record>, record: &Record, rule_files: &Watched) -> Option<String> {
    let is_rules = |path: &String| {
        subject_of(path).is_some()
            || rule_files.paths.contains(path)
            || rule_files.globs.iter().any(|glob| glob.match_of(path).is_some())
    };
    let is_new = |file| last.is_none_or(|last| !last.outputs.contains(file));
    record
        .outputs
        .iter()
        .find(|file| file.digest.is_some() && is_rules(&file.path) && is_new(file))
        .map(|it| it.path.clone())
}

/// Plans with earlier outputs hidden from patterns. An orphan that has since been edited is the user's file, so it
/// is forgotten, and the plan is made again with it in view.
fn plan_around_leftovers<'rules>(
    rules: &'rules [Rule],
    programs: &Programs,
    records: &mut Records,
    others: Others,
    files: &Files,
    journal: &Journal,
) -> Result<(Plan<'rules>, Leftovers)> {
    loop {
        let plan = Plan::new(rules, programs, records, others)?;
        let leftovers = Leftovers::find(&plan, records, others, files)?;
        leftovers.forget_lost(&plan, records, journal);
        if !leftovers.any_revealed() {
            return Ok((plan, leftovers));
        }
    }
}
