//! Keeps two bakes out of one project, and a new bake away from the jobs of one that was killed.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use bakehouse_command::job::ROOT_VARIABLE;
use bakehouse_files::writing::unwritable;

use crate::console::Console;
use crate::paths::{self, STATE_FOLDER};

/// How long the jobs of a killed bake are waited for.
const MAX_WAIT_FOR_STRAYS: Duration = Duration::from_secs(10);
/// How often their lock is tried meanwhile.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// The system releases both locks however their holders end.
#[derive(Debug)]
pub struct ProjectLock {
    /// An empty file that each job gets as its standard input, so that it stays locked for as long as any job lives.
    jobs: File,
    _bake: File,
}

impl ProjectLock {
    /// Waits until no other bake works in this project. A file system without locks is no reason to refuse a bake.
    pub fn take(console: &Console) -> Result<Self> {
        let path = |name: &str| Path::new(STATE_FOLDER).join(name);
        let refused = |error| unwritable(STATE_FOLDER, &error);
        // Windows may refuse to truncate a file that another bake has locked.
        let create = |name: &str| File::options().write(true).create(true).truncate(false).open(path(name));
        let bake = fs::create_dir_all(STATE_FOLDER).and_then(|()| create("lock")).map_err(refused)?;
        if let Err(TryLockError::WouldBlock) = bake.try_lock() {
            if std::env::var_os(ROOT_VARIABLE).map(PathBuf::from).as_ref() == Some(&paths::ROOT) {
                bail!(
                    "a job of this project runs bake in the same project; name those outputs in its `inputs` instead"
                );
            }
            console.warn("waiting for another bake in this project to end");
            bake.lock().with_context(|| format!("{STATE_FOLDER}/lock: cannot be locked"))?;
        }

        let open = || create("jobs").and_then(|_| File::open(path("jobs"))).map_err(refused);
        let mut jobs = open()?;
        let began = Instant::now();
        while let Err(TryLockError::WouldBlock) = jobs.try_lock() {
            if began.elapsed() < MAX_WAIT_FOR_STRAYS {
                std::thread::sleep(POLL_INTERVAL);
                continue;
            }
            console.warn("jobs of a bake that was killed are still running; end them, and bake again");
            fs::remove_file(path("jobs")).map_err(refused)?;
            jobs = open()?;
        }
        Ok(Self { jobs, _bake: bake })
    }

    /// A job's standard input. On Windows it is null, since no child may read a locked file there.
    pub fn job_input(&self) -> Stdio {
        self.jobs.try_clone().ok().filter(|_| cfg!(unix)).map_or_else(Stdio::null, Stdio::from)
    }
}

impl Drop for ProjectLock {
    fn drop(&mut self) {
        // A server that a job has left running on purpose is no stray.
        let _ = self.jobs.unlock();
    }
}
