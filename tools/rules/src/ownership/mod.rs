//! Who wrote each file. Only what a job wrote is removed, and anything else is backed up before it is replaced.

pub mod backup;
pub mod clean;
pub mod orphans;
pub mod owners;
pub mod report_guard;
