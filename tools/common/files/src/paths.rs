//! One spelling for each path of a project: forward slashes, no `.` or needless `..`, and relative when inside it.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// The project's root, which is the working folder when this is first used.
pub static ROOT: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_dir().unwrap_or_default());

/// The one spelling of `written`. The root itself is `.`.
pub fn normalize(written: &str) -> String {
    static RESOLVED_ROOT: LazyLock<PathBuf> = LazyLock::new(|| ROOT.canonicalize().unwrap_or_default());
    let path = tidy(written, cfg!(windows));
    if !Path::new(&path).is_absolute() {
        return path;
    }
    let inside = |root: &Path| Some(tidy(&Path::new(&path).strip_prefix(root).ok()?.to_string_lossy(), cfg!(windows)));
    // The root may be named through a link or a mapped drive, or in another case.
    let alias = || Path::new(&path).ancestors().find(|it| it.canonicalize().is_ok_and(|it| it == *RESOLVED_ROOT));
    inside(&ROOT).or_else(|| inside(alias()?)).unwrap_or(path)
}

fn tidy(written: &str, is_windows: bool) -> String {
    if !written.contains('\\') && written.split('/').all(|part| !matches!(part, "" | "." | "..")) {
        return written.to_owned();
    }
    let written = plain(written);
    let (start, rest) = match &*written {
        path if is_windows && has_drive(path) => path.split_at(3),
        path if is_windows && path.starts_with("//") => ("//", path),
        path => (if path.starts_with('/') { "/" } else { "" }, path),
    };
    let mut parts = Vec::new();
    for part in rest.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let path = start.to_owned() + &parts.join("/");
    if path.is_empty() { ".".to_owned() } else { path }
}

/// With forward slashes, and without the `\\?\` of a long Windows path, which the standard library adds when needed.
pub(crate) fn plain(written: &str) -> String {
    let path = written.replace('\\', "/");
    match (path.strip_prefix("//?/UNC/"), path.strip_prefix("//?/")) {
        (Some(share), _) => format!("//{share}"),
        (_, Some(on_drive)) if has_drive(on_drive) => on_drive.to_owned(),
        _ => path,
    }
}

pub(crate) fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/', ..] if letter.is_ascii_alphabetic())
}

/// Refuses a path such as `"src\textures"`, in which TOML has read `\t` as a tab.
pub fn refuse_escapes(written: &str) -> Result<(), String> {
    if written.contains(char::is_control) {
        return Err("this path holds a control character; write it with forward slashes, or in single quotes".into());
    }
    Ok(())
}

/// The part of `path` below `folder`, if it is there.
pub fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    match folder {
        "." => (!path.starts_with("../") && !Path::new(path).has_root()).then_some(path),
        _ if folder.ends_with('/') => path.strip_prefix(folder),
        _ => path.strip_prefix(folder)?.strip_prefix('/'),
    }
}

/// A path's folder and name.
pub fn split(path: &str) -> (&str, &str) {
    match path.rsplit_once('/') {
        // Without its slash, `C:` is wherever that drive was last used.
        Some((top, name)) if top.is_empty() || (cfg!(windows) && top.ends_with(':')) => (&path[..=top.len()], name),
        Some(parts) => parts,
        None => (".", path),
    }
}

/// The path of `name` in `folder`.
pub fn join(folder: &str, name: &str) -> String {
    match folder {
        "." => name.to_owned(),
        _ if folder.ends_with('/') => [folder, name].concat(),
        _ => [folder, "/", name].concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_path_becomes_one() {
        let absolute = [ROOT.clone(), ROOT.canonicalize().unwrap()].map(|root| root.join("a").join("b.png"));
        let absolute = absolute.iter().map(|path| path.to_str().unwrap());
        for written in ["a/b.png", "./a//b.png", "a\\b.png", "a/c/../b.png"].into_iter().chain(absolute) {
            assert_eq!(normalize(written), "a/b.png");
        }
        assert_eq!([normalize("a/.."), normalize("../../a/"), normalize("/x/./y")], [".", "../../a", "/x/y"]);
    }

    #[test]
    fn drives_shares_and_long_paths_keep_their_meaning() {
        for (written, expected) in [
            (r"C:\art\..\a.png", "C:/a.png"),
            (r"C:\", "C:/"),
            (r"\\?\C:\art\*.png", "C:/art/*.png"),
            (r"\\nas\art\a.png", "//nas/art/a.png"),
            (r"\\?\UNC\nas\art\a.png", "//nas/art/a.png"),
        ] {
            assert_eq!(tidy(written, true), expected);
        }
        assert_eq!((join("C:/", "a").as_str(), below("C:/", "C:/a")), ("C:/a", Some("a")));
        assert_eq!(tidy("//a/b", false), "/a/b");
    }

    #[test]
    fn a_folder_holds_only_what_is_below_it() {
        assert_eq!([below("a", "a/b"), below("a", "ab/c"), below(".", "../a")], [Some("b"), None, None]);
        assert_eq!([split("/a"), split("a/b"), split("a")], [("/", "a"), ("a", "b"), (".", "a")]);
    }
}
