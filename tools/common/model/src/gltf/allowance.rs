//! Bounds the memory and time that a file can ask for.
//!
//! Its size alone does not: entries may share their data any number of times, and an accessor needs none.

use std::cell::Cell;

use anyhow::{Result, bail};
use bakehouse_files::text::byte_size;

/// Enough for a crowd that poses one small mesh many times.
const BYTES_FOR_ANY_FILE: usize = 1 << 30;
/// Well beyond what Draco and meshopt achieve.
const BYTES_FOR_EACH_STORED: usize = 256;

/// The bytes that may be made from a file, and those that have been.
pub struct Allowance {
    limit: Cell<usize>,
    spent: Cell<usize>,
}

impl Allowance {
    pub fn new() -> Self {
        Self { limit: Cell::new(BYTES_FOR_ANY_FILE), spent: Cell::new(0) }
    }

    /// Counts a file that was read.
    pub fn earn(&self, stored_bytes: usize) {
        self.limit.update(|limit| limit.saturating_add(stored_bytes.saturating_mul(BYTES_FOR_EACH_STORED)));
    }

    pub fn left(&self) -> usize {
        self.limit.get() - self.spent.get()
    }

    /// To be called before `count` items are made.
    pub fn spend(&self, count: usize, item_bytes: usize) -> Result<()> {
        let bytes = count.saturating_mul(item_bytes);
        if bytes > self.left() {
            bail!(
                "the model unpacks to over {}, far more than its file holds; export it again, or split it",
                byte_size(self.limit.get() as u64)
            );
        }
        self.spent.update(|spent| spent + bytes);
        Ok(())
    }
}
