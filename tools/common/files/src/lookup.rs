//! Finds a file whatever the case of its name's letters, and however its accents are stored.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::text;

/// The same for names that Windows or macOS take for one. macOS stores an accent apart from its letter.
pub fn folded(name: impl AsRef<OsStr>) -> String {
    text::decode(name.as_ref().as_encoded_bytes()).to_lowercase().nfc().collect()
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
    let entries = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.file_name());
    best_entry(&entries.map(|name| (folded(&name), name)).collect::<Vec<_>>(), wanted)
}

/// Chooses among a folder's names, each given folded and as it is.
///
/// An old exporter or archive may have left a name's accents in a code page, which read as U+FFFD. Such a name stands
/// for another only if no second one fits.
pub fn best_entry(entries: &[(String, OsString)], wanted: &str) -> Option<OsString> {
    let same = entries.iter().filter(|(folded, _)| folded == wanted).map(|(_, name)| name).min();
    let only_fit = || match entries.iter().filter(|(folded, _)| fits(folded, wanted)).collect::<Vec<_>>()[..] {
        [(_, name)] => Some(name),
        _ => None,
    };
    same.or_else(only_fit).cloned()
}

fn fits(one: &str, other: &str) -> bool {
    let is_lost_accent = |lost: char, accent: char| lost == char::REPLACEMENT_CHARACTER && !accent.is_ascii();
    one.chars().count() == other.chars().count()
        && one.chars().zip(other.chars()).all(|(a, b)| a == b || is_lost_accent(a, b) || is_lost_accent(b, a))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_with_lost_accents_finds_its_file_unless_two_fit() {
        let entries = ["Fac\u{327}ade.PNG", "facade.png", "dé.png", "dû.png"].map(|name| (folded(name), name.into()));
        let found = |written: &[u8]| best_entry(&entries, &folded(&*text::decode(written)));
        assert_eq!(found(b"fa\xE7ade.png"), Some("Fac\u{327}ade.PNG".into()));
        assert_eq!(found("DÉ.png".as_bytes()), Some("dé.png".into()));
        assert_eq!(found(b"d\xE9.png"), None);
    }
}
