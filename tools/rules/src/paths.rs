//! Paths as text, in the one spelling that the runner shares with the checker, and the names of the runner's own files.

pub use bakehouse_files::paths::{ROOT, below, join, normalize, refuse_escapes, split};

/// Holds the state, in the project's root.
pub const STATE_FOLDER: &str = ".bake";
/// In hexadecimal. Stored states are named with this many, and 64 bits do not collide within a project.
const SHORT_HASH_DIGITS: usize = 16;

/// A path as a program's argument, where it must not be taken for an option.
pub fn to_argument(path: &str) -> String {
    if path.starts_with('-') { format!("./{path}") } else { path.to_owned() }
}

/// A short file name that identifies `text`.
pub fn short_hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..SHORT_HASH_DIGITS].to_owned()
}

/// Where an old output is kept while its job runs. The name is not random: after a kill, the next bake must find it.
pub fn set_aside_path(output: &str) -> String {
    join(split(output).0, &format!(".bake-{}.old", short_hash(output)))
}

/// Where a job's baker leaves the files that it replaces.
pub fn replaced_folder(job_name: &str) -> String {
    format!("{STATE_FOLDER}/replaced/{}", short_hash(job_name))
}
