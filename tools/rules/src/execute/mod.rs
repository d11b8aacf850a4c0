//! Runs one job's command: its threads, its process, and the files that it reads and writes.

pub mod attachments;
pub mod attempt;
pub mod determinism;
pub mod interruption;
pub mod task;
pub mod threads;
