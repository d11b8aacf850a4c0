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
pub use self::batch::serve;
pub use self::launcher::Launcher;
use crate::console::Console;
use crate::execute::{Attempt, Failure, Product};
use crate::files::{Files, lock};
use crate::interruption::{self, is_interrupted};
use crate::job::Job;
use crate::record::Account;
use crate::rule_file::Rule;
use crate::task::{Ending, Exit};
use crate::{journal, paths};

/// Batches at once, unless `-j` says.
pub const USUAL_SLOTS: usize = 64;
const MOST_TRIES: usize = 3;
/// A batch has at least this much work, so that starting it is worth while, and more while there is plenty.
const BATCH_SECONDS: [f64; 2] = [2.0, 30.0];
const LARGEST_BATCH: usize = 500;
/// How long a rule's first job has to show that it is short.
const PROBE_TIME: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(20);

pub struct Farm<'a> {
    pub slots: usize,
    launcher: Launcher,
    /// The same for every bake of this project, so that one can cancel what a killed one left.
    name: String,
    folder: PathBuf,
    console: &'a Console,
    /// By rule.
    paces: Mutex<HashMap<usize, Pace>>,
}

struct Pace {
    first_launch: Instant,
    jobs: usize,
    seconds: f64,
}

impl<'a> Farm<'a> {
    pub fn open(launcher: Launcher, slots: usize, console: &'a Console) -> Self {
        interruption::wait_for_farm();
        let (name, folder) = (
            format!("bake-{}", paths::tag(&paths::ROOT.to_string_lossy())),
            paths::ROOT.join(journal::FOLDER).join("farm"),
        );
        let farm = Self { slots, launcher, name, folder, console, paces: Mutex::default() };
        if fs::remove_dir_all(&farm.folder).is_ok() {
            farm.cancel();
        }
        farm
    }

    pub fn close(&self) {
        // What stays is removed by the next bake.
        let _ = fs::remove_dir_all(&self.folder);
    }

    fn cancel(&self) {
        let cause = match self.launcher.cancel_command(&self.name).map(|mut command| command.output()) {
            Some(Ok(output)) if !output.status.success() => format!("ended with {}", output.status),
            Some(Err(error)) => format!("cannot be started: {error}"),
            _ => return,
        };
        self.console.warn(&format!("the launcher's `cancel` {cause}; look on the farm for jobs named {}", self.name));
    }

    /// The first job of a rule goes alone, to find out how long they take.
    pub fn batch_size(&self, rule: &Rule, waiting: usize) -> usize {
        let mut paces = lock(&self.paces);
        match paces.get(&rule.needs.lane) {
            None => {
                paces.insert(rule.needs.lane, Pace { first_launch: Instant::now(), jobs: 0, seconds: 0.0 });
                1
            }
            Some(Pace { jobs: 0, first_launch, .. }) => usize::from(first_launch.elapsed() > PROBE_TIME),
            Some(Pace { jobs, seconds, .. }) => {
                let [fewest, most] =
                    BATCH_SECONDS.map(|wanted| ((wanted * *jobs as f64 / seconds) as usize).clamp(1, LARGEST_BATCH));
                waiting.div_ceil(self.slots).clamp(fewest, most).min(waiting)
            }
        }
    }

    /// Runs jobs of one rule as one of the farm's. Those that are lost are launched again.
    pub fn run(&self, jobs: &[&Job], files: &Files, wants_preview: bool) -> Vec<Result<Product, Failure>> {
        let mut products: Vec<_> = jobs.iter().map(|_| Err(anyhow!("was interrupted").into())).collect();
        let mut pending: Vec<(usize, usize)> = (0..jobs.len()).map(|at| (at, 1)).collect();
        while !pending.is_empty() && !is_interrupted() {
            let mut attempts = Vec::new();
            for (at, tries) in std::mem::take(&mut pending) {
                match Attempt::begin(jobs[at], wants_preview) {
                    Ok(attempt) => attempts.push((at, tries, attempt)),
                    Err(error) => products[at] = Err(error.into()),
                }
            }
            if attempts.is_empty() {
                break;
            }
            let (endings, log) = self.launch(jobs[0].rule, attempts.iter().map(|it| &it.2));
            refresh(jobs.iter().flat_map(|job| job.claims()).map(|path| paths::split(path).0));
            let unreported =
                Ending { exit: Exit::Lost("was lost on the farm".into()), account: Account { seconds: 0.0, log } };
            let mut attempts = attempts.into_iter();
            for ((at, tries, attempt), ending) in attempts.by_ref().zip(endings.into_iter().chain([unreported])) {
                let Exit::Lost(cause) = &ending.exit else {
                    products[at] = attempt.end(ending, files);
                    continue;
                };
                if tries == MOST_TRIES {
                    products[at] = attempt.end(ending, files);
                } else if !is_interrupted() {
                    self.console.warn(&format!("{} {cause}; trying again", jobs[at].name));
                    pending.push((at, tries + 1));
                }
                break;
            }
            // These waited behind the one that was lost, and are not to blame.
            pending.extend(attempts.map(|(at, tries, _)| (at, tries)));
        }
        products
    }

    /// The endings of the first tasks, as far as any came back, and what became of the launcher.
    fn launch<'b>(&self, rule: &Rule, attempts: impl Iterator<Item = &'b Attempt<'b>>) -> (Vec<Ending>, String) {
        let tasks = attempts.map(|attempt| attempt.task.clone()).collect();
        let batch = Batch { root: paths::ROOT.clone(), threads: rule.needs.cores.unwrap_or(1), tasks };
        let file = self.folder.join(format!("{:016x}.batch", fastrand::u64(..)));
        let launched = batch.write(&file).and_then(|()| self.wait_for(rule, &file));
        let _ = fs::remove_file(&file);
        refresh([&*self.folder.to_string_lossy(), journal::FOLDER].into_iter());
        let endings: Vec<Ending> = (0..batch.tasks.len()).map_while(|task| Batch::take_ending(&file, task)).collect();
        lock(&self.paces).entry(rule.needs.lane).and_modify(|pace| {
            pace.jobs += endings.len();
            pace.seconds += endings.iter().map(|ending| f64::from(ending.account.seconds)).sum::<f64>();
        });
        (endings, launched.unwrap_or_else(|error| format!("{error:#}")))
    }

    /// Gives what the launcher itself printed.
    fn wait_for(&self, rule: &Rule, file: &Path) -> Result<String> {
        let (mut command, log_file) = (self.launcher.run_command(&self.name, rule), file.with_extension("log"));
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
                None => std::thread::sleep(POLL),
            }
        };
        let said = fs::read(&log_file).and_then(|said| fs::remove_file(&log_file).map(|()| said))?;
        Ok(format!("{}\nthe launcher ended with {status}", String::from_utf8_lossy(&said).trim()).trim().to_owned())
    }
}

/// NFS goes on saying that a file is missing until its folder is opened.
fn refresh<'a>(folders: impl Iterator<Item = &'a str>) {
    folders.collect::<BTreeSet<_>>().into_iter().for_each(|folder| drop(fs::read_dir(folder)));
}
