//! The threads that all jobs share: a token each, from make's jobserver or from our own.

use std::process::Command;
use std::sync::Mutex;

use anyhow::{Context, Result};
use jobserver::{Acquired, Client};

use crate::files::lock;

pub struct Threads {
    /// The most that there can be.
    pub count: usize,
    client: Client,
    is_inherited: bool,
    /// Two jobs that each held a part of what they need would wait for ever.
    gathering: Mutex<()>,
}

impl Threads {
    /// `asked` wins over make's jobserver, as it does in make.
    pub fn new(asked: Option<usize>, inherited: Option<&Client>) -> Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let Some(client) = inherited.filter(|_| asked.is_none()) else {
            let count = asked.unwrap_or(cores);
            let client = Client::new(count).context("cannot share out threads")?;
            return Ok(Self { count, client, is_inherited: false, gathering: Mutex::default() });
        };
        let flags = std::env::var("MAKEFLAGS").unwrap_or_default();
        let count = flags.split(' ').find_map(|flag| flag.strip_prefix("-j")?.parse().ok()).unwrap_or(cores);
        // Make gave this process one token without saying so. It goes in with the rest until the end.
        client.release_raw().context("cannot use make's jobserver")?;
        Ok(Self {
            count: count.clamp(1, 1024),
            client: client.clone(),
            is_inherited: true,
            gathering: Mutex::default(),
        })
    }

    /// Waits for `needed` tokens, and takes any that are free up to `wanted`. Under make, which has other users, it only
    /// waits for one.
    pub fn take(&self, needed: usize, wanted: usize) -> Result<Vec<Acquired>> {
        let _turn = lock(&self.gathering);
        let needed = if self.is_inherited { 1 } else { needed.min(self.count) };
        let mut tokens = (0..needed)
            .map(|_| self.client.acquire())
            .collect::<Result<Vec<_>, _>>()
            .context("the jobserver is gone")?;
        tokens.extend((needed..wanted.min(self.count)).map_while(|_| bakehouse_command::spare_token(&self.client)));
        Ok(tokens)
    }

    /// Lets a program take tokens itself.
    pub fn share_with(&self, command: &mut Command) {
        self.client.configure_make(command);
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        if self.is_inherited {
            // If make has gone, nobody counts.
            let _ = self.client.acquire_raw();
        }
    }
}
