//! Bounds the memory and time that reading a file can take.
//!
//! The file's size alone is no bound: entries may share their data any number of times, and an accessor needs none.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Result, bail};
use bakehouse_files::text::byte_size;

/// The limit for even the smallest file: enough for a crowd that poses one small mesh many times.
const BASE_LIMIT_BYTES: usize = 1 << 30;
/// Decoded bytes for each stored one; well beyond what Draco and meshopt achieve.
const MAX_EXPANSION: usize = 256;

/// The bytes that may be made from a file, and those that have been.
pub struct MemoryBudget {
    limit: AtomicUsize,
    used: AtomicUsize,
}

impl MemoryBudget {
    pub fn new() -> Self {
        Self { limit: AtomicUsize::new(BASE_LIMIT_BYTES), used: AtomicUsize::new(0) }
    }

    /// Raises the limit for a file that was read.
    pub fn add_stored_bytes(&self, stored_bytes: usize) {
        self.limit.update(Relaxed, Relaxed, |limit| limit.saturating_add(stored_bytes.saturating_mul(MAX_EXPANSION)));
    }

    pub fn remaining(&self) -> usize {
        self.limit.load(Relaxed) - self.used.load(Relaxed)
    }

    /// Accounts for `count` items before they are allocated, or fails if they would pass the limit.
    pub fn reserve(&self, count: usize, item_bytes: usize) -> Result<()> {
        let bytes = count.saturating_mul(item_bytes);
        let fit = |used: usize| used.checked_add(bytes).filter(|&total| total <= self.limit.load(Relaxed));
        if self.used.try_update(Relaxed, Relaxed, fit).is_err() {
            bail!(
                "the model unpacks to over {}, far more than its file holds; export it again, or split it",
                byte_size(self.limit.load(Relaxed) as u64)
            );
        }
        Ok(())
    }
}
