//! The runner: reads a rule file and runs the jobs that are out of date.
//!
//! Internal to Bakehouse: this interface may change in any release.
//!
//! `project` takes one bake through the stages. Each stage uses only those above it:
//!
//! | Stage | Job |
//! |---|---|
//! | `rule_file` | Reads the rules |
//! | `state` | Keeps file hashes, and a record of each job's last run, in `.bake` |
//! | `plan` | Turns rules into jobs, and orders those in a graph |
//! | `ownership` | Knows who wrote each file: finds orphans, cleans, and backs up what no job wrote |
//! | `execute` | Runs one job's command |
//! | `freshness` | Compares a job's inputs with its record |
//! | `cache`, `farm` | Fetch a job's outputs, or run it on another machine |
//! | `schedule` | Takes every job through those steps, on several threads |
//! | `report` | Writes the outcome as JSON or HTML, or the graph as DOT |
//!
//! The project's root is the working folder, and every path is text in the form that `paths` gives it.

mod cache;
mod console;
mod execute;
mod farm;
mod freshness;
mod init;
mod ownership;
mod paths;
mod plan;
mod project;
mod report;
mod request;
mod rule_file;
mod schedule;
mod state;
mod sync;
mod watch;

use std::sync::Arc;
use std::time::SystemTime;
use std::{env, fs};

use anyhow::{Context, Result};
use bakehouse_command::make;
use bakehouse_files::writing::print;

use crate::console::Console;
use crate::execute::interruption::{self, is_interrupted};
use crate::execute::threads::Threads;
use crate::ownership::report_guard;
use crate::plan::programs;
pub use crate::request::Request;
use crate::watch::Watched;

/// Carries out one call of `bake`. It enters the project's root, if the request names one.
pub fn run(mut request: Request) -> Result<()> {
    request.add_implied_options();
    let action = &request.action;
    if action.init && request.dry_run {
        return Ok(());
    }
    if let Some(root) = &request.directory {
        let created = if action.init { fs::create_dir_all(root) } else { Ok(()) };
        let entered = created.and_then(|()| env::set_current_dir(root));
        entered.with_context(|| format!("{}: cannot be entered", root.display()))?;
    }

    if let Some(batch) = &action.farm_batch {
        farm::run_batch(batch)
    } else if !action.refuse_overwriting.is_empty() {
        report_guard::answer_checker(&request.rule_file, &action.refuse_overwriting)
    } else if action.schema {
        print(rule_file::schema(&programs::describe_bakers()))
    } else if action.init {
        let message = init::create_project(&request.rule_file, &request.targets)?;
        if request.quiet { Ok(()) } else { print(message) }
    } else {
        run_project(&request)
    }
}

/// Acts on the project once, or under `--watch` after every change.
fn run_project(request: &Request) -> Result<()> {
    // On a farm, -j counts batches, and this machine still has only its cores.
    let threads = Arc::new(Threads::new(request.jobs.filter(|_| request.launcher.is_none()), make::jobserver())?);
    if !request.is_read_only() {
        interruption::handle_signals(&threads);
    }
    loop {
        let began = SystemTime::now();
        let mut watched = Watched::default();
        let console = Console::new(request);
        let outcome = project::run(request, &threads, &console, &mut watched);
        interruption::end_if_interrupted(&threads);
        if !request.action.watch || request.dry_run || is_interrupted() {
            return outcome;
        }

        if let Err(error) = outcome {
            console.error(&format!("{error:#}"));
        }
        console.say("watching for changes; Ctrl-C ends it");
        drop(console);
        watched.wait_for_change(began, is_interrupted);
        interruption::end_if_interrupted(&threads);
        if is_interrupted() {
            return Ok(());
        }
    }
}
