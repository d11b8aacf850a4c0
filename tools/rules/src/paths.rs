//! One spelling for each path: forward slashes, no `.` or needless `..`, and relative when inside the project.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// The project's root.
pub static ROOT: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_dir().unwrap_or_default());

/// The one spelling of `written`. The root itself is `.`.
pub fn normalize(written: &str) -> String {
    let path = tidy(written);
    if !Path::new(&path).is_absolute() {
        return path;
    }
    let inside = |path: &Path| Some(tidy(&path.strip_prefix(&*ROOT).ok()?.to_string_lossy()));
    // A shell names the root as it was entered, which may be through a link.
    let linked = || {
        let root = Path::new(&path).ancestors().find(|it| it.canonicalize().is_ok_and(|it| it == *ROOT))?;
        Some(tidy(&Path::new(&path).strip_prefix(root).ok()?.to_string_lossy()))
    };
    inside(Path::new(&path)).or_else(linked).unwrap_or(path)
}

fn tidy(written: &str) -> String {
    if !written.contains('\\') && written.split('/').all(|part| !matches!(part, "" | "." | "..")) {
        return written.to_owned();
    }
    let mut parts = Vec::new();
    for part in written.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    // Two slashes begin a network share on Windows.
    let slashes = written.len() - written.trim_start_matches(['/', '\\']).len();
    let path = "/".repeat(slashes.min(if cfg!(windows) { 2 } else { 1 })) + &parts.join("/");
    if path.is_empty() { ".".to_owned() } else { path }
}

/// The part of `path` below `folder`, if it is there.
pub fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    match folder {
        "." => (!path.starts_with("../") && !Path::new(path).has_root()).then_some(path),
        "/" => path.strip_prefix('/'),
        _ => path.strip_prefix(folder)?.strip_prefix('/'),
    }
}

/// A path's folder and name.
pub fn split(path: &str) -> (&str, &str) {
    match path.rsplit_once('/') {
        Some(("", name)) => ("/", name),
        Some(parts) => parts,
        None => (".", path),
    }
}

/// The path of `name` in `folder`.
pub fn join(folder: &str, name: &str) -> String {
    match folder {
        "." => name.to_owned(),
        "/" => ["/", name].concat(),
        _ => [folder, "/", name].concat(),
    }
}

/// A path as a program's argument, where it must not be taken for an option.
pub fn argument(path: &str) -> String {
    if path.starts_with('-') { format!("./{path}") } else { path.to_owned() }
}

/// A short file name that stands for `path`.
pub fn tag(path: &str) -> String {
    blake3::hash(path.as_bytes()).to_hex()[..16].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_path_becomes_one() {
        let absolute = std::env::current_dir().unwrap().join("a/b.png");
        for written in ["a/b.png", "./a//b.png", "a\\b.png", "a/c/../b.png", absolute.to_str().unwrap()] {
            assert_eq!(normalize(written), "a/b.png");
        }
        assert_eq!([normalize("a/.."), normalize("../../a/"), normalize("/x/./y")], [".", "../../a", "/x/y"]);
    }

    #[test]
    fn a_folder_holds_only_what_is_below_it() {
        assert_eq!([below("a", "a/b"), below("a", "ab/c"), below(".", "../a")], [Some("b"), None, None]);
    }
}
