//! One spelling for each path of a project: forward slashes, no `.` or needless `..`, and relative when inside it.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use relative_path::RelativePath;

/// The project's root, which is the working folder when this is first used.
pub static ROOT: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_dir().unwrap_or_default());

/// The one spelling of `written`. The root itself is `.`.
pub fn normalize(written: &str) -> String {
    static RESOLVED_ROOT: LazyLock<PathBuf> = LazyLock::new(|| ROOT.canonicalize().unwrap_or_default());
    let path = normalize_lexically(written, cfg!(windows));
    if !Path::new(&path).is_absolute() {
        return path;
    }
    let relative_to = |root: &Path| {
        let rest = Path::new(&path).strip_prefix(root).ok()?;
        Some(normalize_lexically(&rest.to_string_lossy(), cfg!(windows)))
    };
    // The root may be named through a link or a mapped drive, or in another case.
    let is_root = |folder: &&Path| folder.canonicalize().is_ok_and(|resolved| resolved == *RESOLVED_ROOT);
    relative_to(&ROOT).or_else(|| relative_to(Path::new(&path).ancestors().find(is_root)?)).unwrap_or(path)
}

/// Resolves `.` and `..` without looking at the disk.
fn normalize_lexically(written: &str, is_windows: bool) -> String {
    // Nearly every path is normal already, and a large bake asks about each several times.
    if !written.contains('\\') && written.split('/').all(|part| !matches!(part, "" | "." | "..")) {
        return written.to_owned();
    }
    let written = to_forward_slashes(written);
    let (start, rest) = match &*written {
        path if is_windows && has_drive(path) => path.split_at(3),
        path if is_windows && path.starts_with("//") => ("//", path),
        path => (if path.starts_with('/') { "/" } else { "" }, path),
    };
    let path = start.to_owned() + RelativePath::new(rest).normalize().as_str();
    if path.is_empty() { ".".to_owned() } else { path }
}

/// With forward slashes, and without the `\\?\` of a long Windows path, which the standard library adds when needed.
/// `dunce` does not serve here: it acts only on Windows, and keeps the prefix of the very paths that are long.
pub(crate) fn to_forward_slashes(written: &str) -> String {
    let path = written.replace('\\', "/");
    match (path.strip_prefix("//?/UNC/"), path.strip_prefix("//?/")) {
        (Some(share), _) => format!("//{share}"),
        (_, Some(on_drive)) if has_drive(on_drive) => on_drive.to_owned(),
        _ => path,
    }
}

/// Whether it begins as `C:/` does.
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
            assert_eq!(normalize_lexically(written, true), expected);
        }
        assert_eq!((join("C:/", "a").as_str(), below("C:/", "C:/a")), ("C:/a", Some("a")));
        assert_eq!(normalize_lexically("//a/b", false), "/a/b");
    }

    #[test]
    fn a_folder_holds_only_what_is_below_it() {
        assert_eq!([below("a", "a/b"), below("a", "ab/c"), below(".", "../a")], [Some("b"), None, None]);
        assert_eq!([split("/a"), split("a/b"), split("a")], [("/", "a"), ("a", "b"), (".", "a")]);
    }
}
