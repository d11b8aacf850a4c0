//! Keeps two bakes out of one project, and a new bake away from the jobs of one that was killed.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use bakehouse_command::job::ROOT_VARIABLE;
use bakehouse_files::writing::unwritable;

use crate::console::Console;
use crate::paths::{self, STATE_FOLDER};

const JOBS_FILE: &str = "jobs";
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
        let bake = fs::create_dir_all(STATE_FOLDER).and_then(|()| create(&path("lock"))).map_err(refused)?;
        if let Err(TryLockError::WouldBlock) = bake.try_lock() {
            if std::env::var_os(ROOT_VARIABLE).map(PathBuf::from).as_ref() == Some(&paths::ROOT) {
                bail!(
                    "a job of this project runs bake in the same project; name those outputs in its `inputs` instead"
                );
            }
            console.warn("waiting for another bake in this project to end");
            bake.lock().with_context(|| format!("{STATE_FOLDER}/lock: cannot be locked"))?;
        }

        let jobs_path = path(JOBS_FILE);
        let began = Instant::now();
        while began.elapsed() < MAX_WAIT_FOR_STRAYS {
            match hold(&jobs_path).map_err(refused)? {
                Some(jobs) => return Ok(Self { jobs, _bake: bake }),
                None => std::thread::sleep(POLL_INTERVAL),
            }
        }
        console.warn("jobs of a bake that was killed are still running; end them, and bake again");
        let jobs = discard(&jobs_path).and_then(|()| hold(&jobs_path)).map_err(refused)?;
        Ok(Self {
            jobs: jobs.with_context(|| format!("{}: another program holds it", jobs_path.display()))?,
            _bake: bake,
        })
    }

    /// A job's standard input.
    pub fn job_input(&self) -> Stdio {
        self.jobs.try_clone().map_or_else(|_| Stdio::null(), Stdio::from)
    }
}

impl Drop for ProjectLock {
    fn drop(&mut self) {
        // A server that a job has left running on purpose is no stray.
        let _ = if cfg!(windows) { discard(&Path::new(STATE_FOLDER).join(JOBS_FILE)) } else { self.jobs.unlock() };
    }
}

/// Frees the name of a file that is open. Windows may keep a deleted file's name until it is closed.
fn discard(path: &Path) -> io::Result<()> {
    tempfile::Builder::new().make_in(STATE_FOLDER, |aside| fs::rename(path, aside))?.close()
}

/// Windows may refuse to truncate a file that another bake has locked.
fn create(path: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(false).open(path)
}

/// Opens a file so that no later call does while this process, or any that inherits it, lives. `None` if another holds it.
#[cfg(unix)]
fn hold(path: &Path) -> io::Result<Option<File>> {
    let file = create(path).and_then(|_| File::open(path))?;
    Ok((!matches!(file.try_lock(), Err(TryLockError::WouldBlock))).then_some(file))
}

/// A lock would end with the process that took it, and keep its children from reading. A share mode goes with the handle.
#[cfg(windows)]
fn hold(path: &Path) -> io::Result<Option<File>> {
    use std::os::windows::fs::OpenOptionsExt;

    use windows_sys::Win32::Foundation::ERROR_SHARING_VIOLATION;
    use windows_sys::Win32::Storage::FileSystem::{FILE_SHARE_DELETE, FILE_SHARE_READ};

    match create(path).map(drop) {
        Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION as i32) => Ok(None),
        created => {
            created.and(File::options().read(true).share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE).open(path).map(Some))
        }
    }
}
