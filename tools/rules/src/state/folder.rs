//! What counts as a folder's content.

use std::io::ErrorKind;

use anyhow::{Context, Result};
use bakehouse_files::lookup;
use walkdir::WalkDir;

use crate::paths;

/// What version control, the operating system and the runner itself leave in folders. In lower case.
const IGNORED_NAMES: &[&str] = &[
    ".git",
    ".gitattributes",
    ".gitignore",
    ".gitkeep",
    ".gitmodules",
    ".hg",
    ".hgignore",
    ".jj",
    ".p4config",
    ".p4ignore",
    ".plastic",
    ".svn",
    ".directory",
    ".ds_store",
    ".fseventsd",
    ".spotlight-v100",
    ".temporaryitems",
    ".trashes",
    "desktop.ini",
    "thumbs.db",
    ".bake",
];
const IGNORED_PREFIXES: &[&str] = &["._", ".nfs", ".trash-", ".bake-"];

/// Whether an entry of this name counts when its folder is an input.
pub fn is_content(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    !IGNORED_NAMES.contains(&name.as_str()) && !IGNORED_PREFIXES.iter().any(|start| name.starts_with(start))
}

/// The files and folders within so many levels. A broken link among them is an error.
pub fn list(folder: &str, depth: usize) -> Result<Vec<String>> {
    let walk = WalkDir::new(folder).min_depth(1).max_depth(depth).follow_links(true).into_iter();
    let mut members = Vec::new();
    for entry in walk.filter_entry(|entry| is_content(&entry.file_name().to_string_lossy())) {
        match entry {
            Ok(entry) => members.push(paths::normalize(&entry.path().to_string_lossy())),
            Err(error) if error.loop_ancestor().is_some() => {}
            Err(error) => match error.path().and_then(lookup::broken_link) {
                Some(broken) => return Err(broken),
                None if error.io_error().is_some_and(|error| error.kind() == ErrorKind::NotFound) => {}
                None => return Err(error).with_context(|| format!("{folder}: cannot be listed")),
            },
        }
    }
    Ok(members)
}
