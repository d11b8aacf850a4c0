//! Finds a file whatever the case of its name's letters, and however its accents are stored.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::text;

/// The same for names that Windows or macOS take for one. macOS stores an accent apart from its letter, and an archive
/// from Windows may leave names in its code page.
pub fn folded(name: impl AsRef<OsStr>) -> String {
    text::decode(name.as_ref().as_encoded_bytes()).to_lowercase().nfd().collect()
}

/// The file at `path` in `folder`, as the disk spells it. `entry` gives a folder's first name that folds to a text.
///
/// A broken link is found too, so that reading it is an error and no other file takes its place.
pub fn find(folder: &Path, path: &Path, entry: impl Fn(&Path, &str) -> Option<OsString>) -> Option<PathBuf> {
    let mut found = folder.to_owned();
    for name in path.iter().filter(|name| *name != ".") {
        match found.join(name).symlink_metadata() {
            Ok(_) => found.push(name),
            Err(_) => found.push(entry(&Path::new(".").join(&found), &folded(name))?),
        }
        if is_broken_link(&found) {
            return Some(found);
        }
    }
    found.is_file().then_some(found)
}

/// The `entry` of [`find`] that lists the folder each time.
pub fn first_entry(folder: &Path, wanted: &str) -> Option<OsString> {
    fs::read_dir(folder).ok()?.flatten().map(|entry| entry.file_name()).filter(|name| folded(name) == wanted).min()
}

fn is_broken_link(path: &Path) -> bool {
    path.is_symlink() && !path.exists()
}

/// The error for a path that is a broken link, or leads through one.
pub fn broken_link(path: &Path) -> Option<anyhow::Error> {
    let link = path.ancestors().find(|ancestor| is_broken_link(ancestor))?;
    let target = link.read_link().unwrap_or_default();
    Some(anyhow::anyhow!(
        "{}: this link to {} is broken; restore what it leads to, or remove it",
        link.display(),
        target.display()
    ))
}
