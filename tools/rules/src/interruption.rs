//! Ends a bake on Ctrl-C or SIGTERM: its jobs first, so that their old outputs are put back, then make's tokens.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bakehouse_command::signals;
pub use bakehouse_command::signals::is_interrupted;

use crate::files::lock;
use crate::threads::Threads;

/// How long jobs have to end. One that takes longer counts as killed.
const GRACE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(5);

static PROCESSES: Mutex<Vec<u32>> = Mutex::new(Vec::new());
static JOBS_UNDER_WAY: AtomicUsize = AtomicUsize::new(0);
static USES_FARM: AtomicBool = AtomicBool::new(false);

pub fn handle_signals(threads: &Arc<Threads>) {
    let threads = Arc::downgrade(threads);
    signals::on_signal(move || {
        lock(&PROCESSES).iter().copied().for_each(signals::terminate);
        let began = Instant::now();
        while JOBS_UNDER_WAY.load(Ordering::SeqCst) > 0 && began.elapsed() < GRACE {
            std::thread::sleep(POLL);
        }
        threads.upgrade().inspect(|threads| end_if_interrupted(threads));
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

/// While it lives, a signal waits for a job to be tidied away.
pub struct UnderWay(());

impl UnderWay {
    pub fn begin() -> Self {
        JOBS_UNDER_WAY.fetch_add(1, Ordering::SeqCst);
        Self(())
    }
}

impl Drop for UnderWay {
    fn drop(&mut self) {
        JOBS_UNDER_WAY.fetch_sub(1, Ordering::SeqCst);
    }
}

/// While it lives, a signal is passed on to a job's process. Drop it before waiting for that, which frees its id.
pub struct Forwarding(u32);

impl Forwarding {
    pub fn to(process_id: u32) -> Self {
        lock(&PROCESSES).push(process_id);
        if is_interrupted() {
            signals::terminate(process_id);
        }
        Self(process_id)
    }
}

impl Drop for Forwarding {
    fn drop(&mut self) {
        lock(&PROCESSES).retain(|&process_id| process_id != self.0);
    }
}
