//! How many threads a command may use, when it is one of several that share a machine.

use jobserver::{Acquired, Client};

/// Stands in for `-j`. The runner sets it for each job.
pub const THREADS_VARIABLE: &str = "BAKE_THREADS";

/// The jobserver of the make that started this process, if it shares one. Call it before any file is left open.
pub fn make_jobserver() -> Option<Client> {
    // SAFETY: make's C interface names inherited descriptors by number. None of ours is open yet, so they are either
    // make's, which nothing else here uses, or closed, which is found out.
    #[expect(unsafe_code)]
    unsafe { Client::from_env_ext(true) }.client.ok()
}

/// A token, if one is free.
pub fn spare_token(client: &Client) -> Option<Acquired> {
    // Older kernels cannot try a pipe. There, another process may be quicker, and this one waits for the next token.
    client
        .try_acquire()
        .unwrap_or_else(|_| client.available().ok().filter(|&count| count > 0).and_then(|_| client.acquire().ok()))
}

/// The count of threads, and the tokens of make's that must be held while they run.
pub(crate) fn share(asked: Option<u16>) -> (usize, Vec<Acquired>) {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let given = || std::env::var(THREADS_VARIABLE).ok()?.parse().ok().filter(|count| (1..=1024).contains(count));
    if let Some(count) = asked.or_else(given) {
        return (count.into(), Vec::new());
    }
    let Some(make) = make_jobserver() else { return (cores, Vec::new()) };
    let tokens: Vec<Acquired> = (1..cores).map_while(|_| spare_token(&make)).collect();
    (1 + tokens.len(), tokens)
}
