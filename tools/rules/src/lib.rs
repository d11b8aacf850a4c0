//! The runner: reads a rule file and runs the jobs that are out of date.
//!
//! Internal to Bakehouse: this interface may change in any release.
