//! What planning needs to know of the files that other rule files, profiles and `--set` values have baked.
//!
//! It is a trait because `ownership` finds the answers by planning those configurations in turn.

use anyhow::Result;

/// What other configurations have to do with a file.
#[derive(Debug, PartialEq)]
pub enum ForeignStatus {
    /// None of them wrote these bytes.
    Unrelated,
    /// One still makes it. It is a source for another rule file, but not for another profile of the same one.
    Made { is_source: bool },
    /// None makes it any more. The text tells the user how to remove it.
    Orphan(String),
}

/// The files of all configurations but the one that is being planned.
pub trait ForeignFiles {
    /// Every path that one of them has written.
    fn paths(&self) -> Vec<&str>;
    fn status(&self, path: &str) -> Result<ForeignStatus>;
    /// Whether patterns skip the file, since a bake in a new checkout would not find it.
    fn is_hidden(&self, path: &str) -> Result<bool>;
    /// How to remove an orphan of the configuration that is being planned.
    fn own_prune_advice(&self) -> String;
}

/// The error of a job that would read an orphan.
pub fn orphan_read_message(orphan: &str, way_out: &str) -> String {
    format!("{orphan} would be read, but no rule makes it any more; {way_out}")
}
