//! What is remembered between bakes: the hashes of files, and a record of each job, in a journal under `.bake`.

pub mod folder;
pub mod hashes;
pub mod journal;
mod project_lock;
pub mod record;
pub mod snapshot;
pub mod stamp;
