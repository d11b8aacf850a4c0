//! Paths as text, in the one spelling that the runner shares with the checker.

pub use bakehouse_files::paths::{ROOT, below, join, normalize, refuse_escapes, split};

/// A path as a program's argument, where it must not be taken for an option.
pub fn argument(path: &str) -> String {
    if path.starts_with('-') { format!("./{path}") } else { path.to_owned() }
}

/// A short file name that stands for `path`.
pub fn tag(path: &str) -> String {
    blake3::hash(path.as_bytes()).to_hex()[..16].to_owned()
}
