//! The runner: reads a rule file and runs the jobs that are out of date.
//!
//! Internal to Bakehouse: this interface may change in any release.
//!
//! `rule_file` gives rules, `plan` turns them into jobs, and `graph` orders those. `schedule` hands each to `work`,
//! which compares it with its `record` (`freshness`) and if they differ, takes it from the `cache` or runs it
//! (`execute`), here or on the `farm`. `project` repeats that for as long as `discovery` finds new edges. `owners` says
//! whose bytes a file holds, and `backup` keeps those that no job wrote. The project's root is the working folder, and
//! every path is text in the form that `paths` gives it.

mod backup;
mod cache;
mod clean;
mod configuration;
mod console;
mod discovery;
mod dot;
mod environment;
mod execute;
mod farm;
mod files;
mod folder;
mod freshness;
mod graph;
mod init;
mod interruption;
mod job;
mod journal;
mod ledger;
mod links;
mod makers;
mod notes;
mod orphans;
mod owners;
mod paths;
mod plan;
mod programs;
mod project;
mod project_lock;
mod record;
mod report;
mod request;
mod rule_file;
mod schedule;
mod snapshot;
mod task;
mod template;
mod threads;
mod twice;
mod uses;
mod vigil;
mod watch;
mod work;

use std::sync::Arc;
use std::time::SystemTime;

use anyhow::Result;
use bakehouse_command::make;

pub use crate::cache::CacheSettings;
pub use crate::configuration::DEFAULT_RULE_FILE;
use crate::console::Console;
pub use crate::farm::serve;
pub use crate::init::init;
use crate::interruption::is_interrupted;
pub use crate::request::{Action, Request};
use crate::threads::Threads;
pub use crate::uses::refuse_overwriting;
use crate::watch::Watched;

/// Carries out a request in the working folder.
pub fn run(request: &Request) -> Result<()> {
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
        if request.action != Action::Watch || request.dry_run || is_interrupted() {
            return outcome;
        }
        if let Err(error) = outcome {
            console.error(&format!("{error:#}"));
        }
        console.say("watching for changes; Ctrl-C ends it");
        drop(console);
        watched.wait(began, is_interrupted);
        interruption::end_if_interrupted(&threads);
        if is_interrupted() {
            return Ok(());
        }
    }
}

/// The rule file's JSON Schema, with the options of the bakers that are installed.
pub fn schema() -> String {
    format!("{:#}\n", rule_file::schema(&programs::bakers()))
}
