//! Runs jobs on other machines that share the project's folder, through a scheduler's own command.

mod batch;
mod launcher;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use foldhash::HashMap;

use self::batch::Batch;
pub use self::batch::run_batch;
use crate::console::Console;
use crate::execute::attempt::{Attempt, JobFailure, JobResult};
use crate::execute::interruption::{self, is_interrupted};
use crate::execute::task::{Exit, TaskResult};
use crate::paths;
use crate::plan::job::Job;
use crate::rule_file::RuleFile;
use crate::rule_file::launcher::Launcher;
use crate::rule_file::rule::Rule;
use crate::state::hashes::FileHashes;
use crate::state::record::RunLog;
use crate::sync::lock;

/// Batches at once, unless `-j` is given.
const DEFAULT_SLOTS: usize = 64;
/// A job that is lost this often fails, since it is probably what ends its machine.
const MAX_TRIES: usize = 3;
/// The least work in a batch, so that the time to launch it is a small share.
const MIN_BATCH_SECONDS: f64 = 2.0;
/// The most work in a batch, which bounds the wait for the last one.
const MAX_BATCH_SECONDS: f64 = 30.0;
/// Bounds a batch of jobs that take next to no time.
const MAX_BATCH_JOBS: usize = 500;
/// If a rule's first job takes longer than this, the others are launched singly without waiting for it.
const PROBE_TIME: Duration = Duration::from_secs(2);
/// How often a launcher is checked for its end, and the bake for an interruption.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

pub struct Farm<'a> {
    pub slots: usize,
    launcher: Launcher,
    /// The same for every bake of this project, so that one can cancel what a killed one left.
    name: String,
    folder: PathBuf,
    console: &'a Console,
    /// By the rule's index.
    timings: Mutex<HashMap<usize, RuleTiming>>,
}

/// The jobs of one rule that have ended, and their total time.
struct RuleTiming {
    first_launch: Instant,
    jobs: usize,
    seconds: f64,
}

impl<'a> Farm<'a> {
    /// Finds the launcher, and cancels what a killed bake left on the farm.
    pub fn open(launcher_name: &str, file: &RuleFile, slots: Option<usize>, console: &'a Console) -> Result<Self> {
        let farm = Self {
            slots: slots.unwrap_or(DEFAULT_SLOTS),
            launcher: launcher::find(launcher_name, &file.launchers)?,
            name: format!("bake-{}", paths::short_hash(&paths::ROOT.to_string_lossy())),
            folder: paths::ROOT.join(paths::STATE_FOLDER).join("farm"),
            console,
            timings: Mutex::default(),
        };
        interruption::wait_for_farm();
        if fs::remove_dir_all(&farm.folder).is_ok() {
            farm.cancel();
        }
        Ok(farm)
    }

    pub fn close(&self) {
        // What stays is removed by the next bake.
        let _ = fs::remove_dir_all(&self.folder);
    }

    fn cancel(&self) {
        let cause = match launcher::cancel_command(&self.launcher, &self.name).map(|mut command| command.output()) {
            Some(Ok(output)) if !output.status.success() => format!("ended with {}", output.status),
            Some(Err(error)) => format!("cannot be started: {error}"),
            _ => return,
        };
        self.console.warn(&format!("the launcher's `cancel` {cause}; look on the farm for jobs named {}", self.name));
    }

    /// How many of a rule's waiting jobs to launch together. Its first job goes alone, to measure how long they take.
    pub fn batch_size(&self, rule: &Rule, waiting: usize) -> usize {
        let mut timings = lock(&self.timings);
        match timings.get(&rule.resources.rule_index) {
            None => {
                let timing = RuleTiming { first_launch: Instant::now(), jobs: 0, seconds: 0.0 };
                timings.insert(rule.resources.rule_index, timing);
                1
            }
            Some(RuleTiming { jobs: 0, first_launch, .. }) => usize::from(first_launch.elapsed() > PROBE_TIME),
            Some(RuleTiming { jobs, seconds, .. }) => {
                let jobs_in =
                    |batch_seconds: f64| ((batch_seconds * *jobs as f64 / seconds) as usize).clamp(1, MAX_BATCH_JOBS);
                waiting.div_ceil(self.slots).clamp(jobs_in(MIN_BATCH_SECONDS), jobs_in(MAX_BATCH_SECONDS)).min(waiting)
            }
        }
    }

    /// Runs jobs of one rule as one batch. Those that are lost are launched again.
    pub fn run(&self, jobs: &[&Job], files: &FileHashes, wants_preview: bool) -> Vec<Result<JobResult, JobFailure>> {
        let mut results: Vec<_> = jobs.iter().map(|_| Err(anyhow!("was interrupted").into())).collect();
        // Each job's index, and the number of its next try.
        let mut pending: Vec<(usize, usize)> = (0..jobs.len()).map(|index| (index, 1)).collect();
        while !pending.is_empty() && !is_interrupted() {
            let mut attempts = Vec::new();
            for (index, tries) in std::mem::take(&mut pending) {
                match Attempt::begin(jobs[index], wants_preview) {
                    Ok(attempt) => attempts.push((index, tries, attempt)),
                    Err(error) => results[index] = Err(error.into()),
                }
            }
            if attempts.is_empty() {
                break;
            }
            let (task_results, text) = self.launch(jobs[0].rule, attempts.iter().map(|(_, _, attempt)| attempt));
            refresh_listings(jobs.iter().flat_map(|job| job.claims()).map(|path| paths::split(path).0));
            let unreported =
                TaskResult { exit: Exit::Lost("was lost on the farm".into()), run_log: RunLog { seconds: 0.0, text } };
            let mut attempts = attempts.into_iter();
            for ((index, tries, attempt), result) in attempts.by_ref().zip(task_results.into_iter().chain([unreported]))
            {
                let Exit::Lost(cause) = &result.exit else {
                    results[index] = attempt.end(result, files);
                    continue;
                };
                if tries == MAX_TRIES {
                    results[index] = attempt.end(result, files);
                } else if !is_interrupted() {
                    self.console.warn(&format!("{} {cause}; trying again", jobs[index].name));
                    pending.push((index, tries + 1));
                }
                break;
            }
            // These waited behind the one that was lost, so this does not count as a try.
            pending.extend(attempts.map(|(index, tries, _)| (index, tries)));
        }
        results
    }

    /// Gives the results of the first tasks, as far as any came back, and the launcher's own log.
    fn launch<'b>(&self, rule: &Rule, attempts: impl Iterator<Item = &'b Attempt<'b>>) -> (Vec<TaskResult>, String) {
        let tasks = attempts.map(|attempt| attempt.task.clone()).collect();
        let batch = Batch { root: paths::ROOT.clone(), threads: rule.resources.cores.unwrap_or(1), tasks };
        let file = match batch.write_in(&self.folder) {
            Ok(file) => file,
            Err(error) => return (Vec::new(), format!("{error:#}")),
        };
        let launched = self.run_launcher(rule, &file);
        let path = file.to_path_buf();
        drop(file);

        refresh_listings([&*self.folder.to_string_lossy(), paths::STATE_FOLDER].into_iter());
        let task_results: Vec<TaskResult> =
            (0..batch.tasks.len()).map_while(|task| Batch::take_result(&path, task)).collect();
        lock(&self.timings).entry(rule.resources.rule_index).and_modify(|timing| {
            timing.jobs += task_results.len();
            timing.seconds += task_results.iter().map(|result| f64::from(result.run_log.seconds)).sum::<f64>();
        });
        (task_results, launched.unwrap_or_else(|error| format!("{error:#}")))
    }

    /// Waits for the launcher to end, and gives what it printed itself.
    fn run_launcher(&self, rule: &Rule, file: &Path) -> Result<String> {
        let mut command = launcher::run_command(&self.launcher, &self.name, rule);
        let log_file = file.with_extension("log");
        let log = File::create(&log_file)?;
        command.arg(std::env::current_exe()?).arg("--farm-batch").arg(file).stdout(log.try_clone()?).stderr(log);
        let mut child = command.spawn().context("the launcher cannot be started")?;
        let status = loop {
            match child.try_wait()? {
                Some(status) => break status,
                None if is_interrupted() => {
                    child.kill()?;
                    self.cancel();
                    break child.wait()?;
                }
                None => std::thread::sleep(POLL_INTERVAL),
            }
        };
        let printed = fs::read(&log_file).and_then(|printed| fs::remove_file(&log_file).map(|()| printed))?;
        Ok(format!("{}\nthe launcher ended with {status}", String::from_utf8_lossy(&printed).trim()).trim().to_owned())
    }
}

/// NFS goes on saying that a file is missing until its folder is opened.
fn refresh_listings<'a>(folders: impl Iterator<Item = &'a str>) {
    for folder in folders.collect::<BTreeSet<_>>() {
        let _ = fs::read_dir(folder);
    }
}
