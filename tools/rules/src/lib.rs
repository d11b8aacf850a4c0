//! The runner: reads a rule file and runs the jobs that are out of date.
//!
//! Internal to Bakehouse: this interface may change in any release.
//!
//! `rule_file` gives rules, `plan` turns them into jobs, and `graph` orders those. `schedule` hands each to `work`,
//! which compares it with its `record` (`freshness`) and runs it if they differ (`execute`). The project's root is
//! the working folder, and every path is text in the form that `paths` gives it.

mod clean;
mod console;
mod execute;
mod files;
mod freshness;
mod graph;
mod job;
mod journal;
mod orphans;
mod paths;
mod pattern;
mod plan;
mod programs;
mod record;
mod rule_file;
mod schedule;
mod snapshot;
mod template;
mod vigil;
mod work;

use std::path::PathBuf;

use anyhow::{Result, bail};

use console::Console;
use files::Files;
use graph::Graph;
use journal::Journal;
use orphans::Leftovers;
use plan::Plan;
use programs::Programs;
use record::Records;
use rule_file::Rule;
use work::Work;

/// What the user asked for.
#[derive(Clone, Debug)]
pub struct Request {
    /// The rule file.
    pub rule_file: PathBuf,
    /// Values that replace those of `[variables]`.
    pub variables: Vec<(String, String)>,
    /// Rule names and output paths. None means everything.
    pub targets: Vec<String>,
    /// What to do with them.
    pub action: Action,
    /// How many jobs run at once.
    pub jobs: usize,
    /// Whether jobs that do not need a failed one still run.
    pub keep_going: bool,
    /// Whether to only say what would be done.
    pub dry_run: bool,
    /// Whether to say why each job runs.
    pub explain: bool,
    /// Whether to print errors only.
    pub quiet: bool,
}

/// What to do with the targets.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Action {
    /// Bring them up to date.
    Bake,
    /// Remove their outputs, and their orphans.
    Clean,
    /// Remove their orphans only.
    Prune,
}

/// Carries out a request in the working folder.
pub fn run(request: &Request) -> Result<()> {
    let console = Console::new(request.quiet);
    let rules = rule_file::read(&request.rule_file, &request.variables)?;
    let programs = Programs::describe_tools(&rules)?;
    let (journal, mut records, stamps) = Journal::open(&request.rule_file, request.dry_run, &console)?;
    let files = Files::new(stamps);
    let (plan, leftovers) = plan_around_leftovers(&rules, &programs, &mut records, &files, &journal)?;
    let graph = Graph::new(&plan, &records)?;
    let chosen = graph::choose(&plan, &rules, &records, &request.targets)?;

    let (outcome, updates) = if request.action == Action::Bake {
        let wanted = graph.with_needs(&chosen);
        plan.warnings.iter().for_each(|warning| console.warn(warning));
        if let Some(fault) = wanted.iter().find_map(|&id| plan.job(id).fault.as_ref()).filter(|_| !request.keep_going) {
            bail!("{fault}");
        }
        let work =
            Work { request, plan: &plan, records: &records, files: &files, journal: &journal, console: &console };
        work.bake(&graph, &wanted)
    } else {
        (clean::remove(request, &plan, &chosen, &leftovers, &console), Records::default())
    };

    // Only jobs that ran can have left something new behind.
    let changed = !updates.is_empty();
    records.extend(updates);
    if request.action == Action::Bake {
        let leftovers = if changed { Leftovers::find(&plan, &records, &files) } else { leftovers };
        leftovers.report(&plan, &console);
    }
    let saved = journal.close(&records, &files);
    // Freeing the jobs one by one is a noticeable part of a large bake that has nothing to do.
    std::mem::forget((plan, graph, records, files));
    outcome.and(saved)
}

/// Plans with earlier outputs hidden from patterns. An orphan that has since been edited is the user's file, so it
/// is forgotten, and the plan is made again with it in view.
fn plan_around_leftovers<'rules>(
    rules: &'rules [Rule],
    programs: &Programs,
    records: &mut Records,
    files: &Files,
    journal: &Journal,
) -> Result<(Plan<'rules>, Leftovers)> {
    loop {
        let plan = Plan::new(rules, programs, records)?;
        let leftovers = Leftovers::find(&plan, records, files);
        leftovers.forget_lost(&plan, records, journal)?;
        if !leftovers.any_edited() {
            return Ok((plan, leftovers));
        }
    }
}
