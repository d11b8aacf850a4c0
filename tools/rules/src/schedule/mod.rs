//! Works through the graph in passes, on several threads, and collects what became of each job.

pub mod discovery;
pub mod outcomes;
pub mod pass;
pub mod queue;
