//! Ends a bake on Ctrl-C or SIGTERM: its jobs first, so that their old outputs are put back, then make's tokens.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bakehouse_command::signals;
pub use bakehouse_command::signals::is_interrupted;

use super::threads::Threads;
use crate::sync::lock;

/// How long jobs have to end. One that takes longer counts as killed.
const GRACE_PERIOD: Duration = Duration::from_secs(2);
/// How often the jobs are checked for having ended.
const POLL_INTERVAL: Duration = Duration::from_millis(5);

static PROCESSES: Mutex<Vec<u32>> = Mutex::new(Vec::new());
static ACTIVE_JOBS: AtomicUsize = AtomicUsize::new(0);
static USES_FARM: AtomicBool = AtomicBool::new(false);

pub fn handle_signals(threads: &Arc<Threads>) {
    let threads = Arc::downgrade(threads);
    signals::on_signal(move || {
        for &process_id in lock(&PROCESSES).iter() {
            signals::terminate(process_id);
        }
        let began = Instant::now();
        while ACTIVE_JOBS.load(Ordering::SeqCst) > 0 && began.elapsed() < GRACE_PERIOD {
            std::thread::sleep(POLL_INTERVAL);
        }
        if let Some(threads) = threads.upgrade() {
            end_if_interrupted(&threads);
        }
    });
}

/// From now on an interrupted bake runs to its end, since it must cancel what it has launched.
pub fn wait_for_farm() {
    USES_FARM.store(true, Ordering::SeqCst);
}

pub fn end_if_interrupted(threads: &Threads) {
    if is_interrupted() && !USES_FARM.load(Ordering::SeqCst) {
        threads.give_back();
        signals::end_process();
    }
}

/// While it lives, the signal handler waits for a job to put its old outputs back.
pub struct ActiveJob(());

impl ActiveJob {
    pub fn begin() -> Self {
        ACTIVE_JOBS.fetch_add(1, Ordering::SeqCst);
        Self(())
    }
}

impl Drop for ActiveJob {
    fn drop(&mut self) {
        ACTIVE_JOBS.fetch_sub(1, Ordering::SeqCst);
    }
}

/// While it lives, a signal is passed on to a job's process. Drop it before waiting for that, which frees its id.
pub struct SignalForwarder(u32);

impl SignalForwarder {
    pub fn to(process_id: u32) -> Self {
        lock(&PROCESSES).push(process_id);
        if is_interrupted() {
            signals::terminate(process_id);
        }
        Self(process_id)
    }
}

impl Drop for SignalForwarder {
    fn drop(&mut self) {
        lock(&PROCESSES).retain(|&process_id| process_id != self.0);
    }
}
