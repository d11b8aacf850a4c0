//! The threads that all jobs share: a token each, from make's jobserver or from our own.

use std::process::Command;
use std::sync::{Mutex, Once};

use anyhow::{Context, Result, ensure};
use bakehouse_command::make;
use jobserver::{Acquired, Client};

use crate::request::MAX_THREADS;
use crate::sync::lock;

pub struct Threads {
    /// The most threads that all jobs together can have.
    pub count: usize,
    client: Client,
    is_inherited: bool,
    /// Held while a job gathers its tokens, since two jobs that each held a part of what they need would deadlock.
    gathering: Mutex<()>,
    /// The tokens of all jobs, in one place so that a signal can return them. None once it has.
    held: Mutex<Option<Vec<Acquired>>>,
    given_back: Once,
}

/// One job's share of the threads.
pub struct Tokens<'a> {
    pub count: usize,
    threads: &'a Threads,
}

impl Threads {
    /// `asked` wins over make's jobserver, as it does in make.
    pub fn new(asked: Option<usize>, inherited: Option<Client>) -> Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let inherited = inherited.filter(|_| asked.is_none());
        let is_inherited = inherited.is_some();
        let count = asked.or(make::jobs().filter(|_| is_inherited)).unwrap_or(cores).clamp(1, MAX_THREADS);
        let client = inherited.map_or_else(|| Client::new(count), Ok).context("cannot share out threads")?;
        if is_inherited {
            // Make counts this process as holding one token. That goes into the pool until the bake ends.
            client.release_raw().context("cannot use make's jobserver")?;
        }
        let held = Mutex::new(Some(Vec::new()));
        Ok(Self { count, client, is_inherited, gathering: Mutex::default(), held, given_back: Once::new() })
    }

    /// Waits for `needed` tokens, and takes any that are free up to `wanted`. Under make, whose other jobs need
    /// tokens too, it only waits for one.
    pub fn take(&self, needed: usize, wanted: usize) -> Result<Tokens<'_>> {
        let _turn = lock(&self.gathering);
        ensure!(lock(&self.held).is_some(), "was interrupted");
        let needed = if self.is_inherited { 1 } else { needed.min(self.count) };
        let mut tokens = (0..needed)
            .map(|_| self.client.acquire())
            .collect::<Result<Vec<_>, _>>()
            .context("the jobserver is gone")?;
        tokens.extend((needed..wanted.min(self.count)).map_while(|_| make::spare_token(&self.client)));
        let count = tokens.len();
        lock(&self.held).as_mut().context("was interrupted")?.append(&mut tokens);
        Ok(Tokens { count, threads: self })
    }

    /// Lets a program take tokens itself.
    pub fn share_with(&self, command: &mut Command) {
        self.client.configure_make(command);
    }

    /// Leaves make with the tokens that it had at the start. No job gets one afterwards.
    pub fn give_back(&self) {
        self.given_back.call_once(|| {
            lock(&self.held).take();
            if self.is_inherited {
                let _turn = lock(&self.gathering);
                // This fails only if make has ended, and then the count no longer matters.
                let _ = self.client.acquire_raw();
            }
        });
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.give_back();
    }
}

impl Drop for Tokens<'_> {
    fn drop(&mut self) {
        if let Some(held) = lock(&self.threads.held).as_mut() {
            held.truncate(held.len() - self.count);
        }
    }
}
