//! How many threads a command may use, when it is one of several that share a machine.

use std::sync::{Mutex, PoisonError};

use jobserver::Acquired;

use crate::job::THREADS_VARIABLE;
use crate::{make, signals};

/// The most that `-j` takes.
pub const MAX_THREADS: u16 = 1024;

/// Taken from make for this process's threads.
static TOKENS: Mutex<Vec<Acquired>> = Mutex::new(Vec::new());

/// The count of threads. Any tokens of make's that it takes are held until [`return_tokens`] or a signal.
pub(crate) fn share(asked: Option<u16>) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let given = || std::env::var(THREADS_VARIABLE).ok()?.parse().ok().filter(|count| (1..=MAX_THREADS).contains(count));
    if let Some(count) = asked.or_else(given) {
        return count.into();
    }
    let Some(jobserver) = make::jobserver() else { return cores };
    let mut tokens = TOKENS.lock().unwrap_or_else(PoisonError::into_inner);
    signals::on_signal(|| {
        return_tokens();
        signals::end_process()
    });
    tokens.extend((1..cores).map_while(|_| make::spare_token(&jobserver)));
    1 + tokens.len()
}

/// A token that is not returned is lost to the rest of make's build.
pub(crate) fn return_tokens() {
    TOKENS.lock().unwrap_or_else(PoisonError::into_inner).clear();
}
