//! Paths that stand for several files: globs, and frame patterns.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use glob::MatchOptions;
use walkdir::WalkDir;

use crate::paths;

/// Case is ignored so that `*.png` finds `A.PNG`, and finds the same files on every system.
const OPTIONS: MatchOptions =
    MatchOptions { case_sensitive: false, require_literal_separator: true, require_literal_leading_dot: true };
const WILDCARDS: [char; 3] = ['*', '?', '['];

/// A path with `*`, `**`, `?` or `[a-z]`.
#[derive(Clone, Debug)]
pub struct Glob {
    /// The folders before the first wildcard.
    base: String,
    rest: glob::Pattern,
    files: bool,
    folders: bool,
}

impl Glob {
    /// None for a plain path, which includes an existing file with brackets in its name.
    pub fn parse(written: &str) -> Result<Option<Self>> {
        let path = paths::normalize(written);
        let mut wildcards = path.match_indices(WILDCARDS).map(|(at, _)| at);
        let part_exists =
            |&at: &usize| Path::new(&path[..path[at..].find('/').map_or(path.len(), |n| at + n)]).exists();
        let Some(first) = wildcards.find(|at| !part_exists(at)) else { return Ok(None) };
        let base = paths::split(&path[..first]).0;
        let rest = &path[path[..first].rfind('/').map_or(0, |slash| slash + 1)..];
        let rest = if paths::split(rest).1 == "**" { format!("{rest}/*") } else { rest.to_owned() };
        let only_folders = written.ends_with(['/', '\\']);
        Ok(Some(Self {
            base: base.to_owned(),
            files: !only_folders,
            folders: only_folders || !paths::split(&rest).1.contains(WILDCARDS),
            rest: glob::Pattern::new(&rest).map_err(|error| anyhow!("`{written}` is not a pattern: {}", error.msg))?,
        }))
    }

    /// What a file at `path` would give as a match: itself, or a folder that holds it.
    pub fn match_of<'a>(&self, path: &'a str) -> Option<&'a str> {
        let rest = paths::below(&self.base, path)?;
        let file = self.files.then_some(rest.len());
        let folders = rest.rmatch_indices('/').map(|(at, _)| at).take_while(|_| self.folders);
        let end = file.into_iter().chain(folders).find(|&end| self.rest.matches_with(&rest[..end], OPTIONS))?;
        Some(&path[..path.len() - rest.len() + end])
    }

    /// A match's folder below the fixed part.
    pub fn dir<'a>(&self, path: &'a str) -> &'a str {
        paths::below(&self.base, path).and_then(|rest| rest.rsplit_once('/')).map_or("", |(dir, _)| dir)
    }

    /// The matches that exist now, in no particular order.
    pub fn on_disk(&self) -> Result<Vec<String>> {
        let pattern = self.rest.as_str();
        let depth = if pattern.contains("**") { usize::MAX } else { pattern.split('/').count() };
        let wants_hidden = pattern.split('/').any(|part| part.starts_with('.'));
        let walk = WalkDir::new(&self.base).min_depth(1).max_depth(depth).follow_links(true).into_iter();
        let mut matches = Vec::new();
        for entry in walk.filter_entry(|entry| wants_hidden || !entry.file_name().as_encoded_bytes().starts_with(b"."))
        {
            let entry = match entry {
                Ok(entry) => entry,
                // A missing folder, a dangling link and a link to a parent all hold no new file.
                Err(error) if error.io_error().is_none_or(|error| error.kind() == ErrorKind::NotFound) => continue,
                Err(error) => bail!("{error}"),
            };
            let path = paths::normalize(&entry.path().to_string_lossy());
            let wanted = if entry.file_type().is_dir() { self.folders } else { self.files };
            if wanted && paths::below(&self.base, &path).is_some_and(|rest| self.rest.matches_with(rest, OPTIONS)) {
                if entry.path().to_str().is_none() {
                    bail!("{path}: this name is not Unicode; rename the file");
                }
                matches.push(path);
            }
        }
        Ok(matches)
    }
}

/// A path with `####`, `%04d` or `$F4` for a frame's number. The program that reads it finds the frames itself.
#[derive(Clone, Copy, Debug)]
pub struct Frames<'a> {
    pub folder: &'a str,
    before: &'a str,
    after: &'a str,
}

impl<'a> Frames<'a> {
    pub fn parse(path: &'a str) -> Option<Self> {
        let (folder, name) = paths::split(path);
        let skip_digits = |text: &'a str| text.trim_start_matches(|character: char| character.is_ascii_digit());
        name.rmatch_indices(['#', '%', '$']).find_map(|(at, sign)| {
            let (before, rest) = (&name[..at], &name[at + 1..]);
            let (before, after) = match (sign, rest.strip_prefix("{F")) {
                ("#", _) => (before.trim_end_matches('#'), rest),
                ("%", _) => (before, skip_digits(rest).strip_prefix('d')?),
                (_, Some(braced)) => (before, skip_digits(braced).strip_prefix('}')?),
                (_, None) => (before, skip_digits(rest.strip_prefix('F')?)),
            };
            Some(Self { folder, before, after })
        })
    }

    /// Whether `path` is one of the frames, however its number is padded.
    pub fn holds(&self, path: &str) -> bool {
        let (folder, name) = paths::split(path);
        let number_and_end = name.strip_prefix(self.before).filter(|_| folder == self.folder);
        number_and_end
            .and_then(|rest| rest.split_at_checked(rest.len().checked_sub(self.after.len())?))
            .is_some_and(|(number, end)| end.eq_ignore_ascii_case(self.after) && number.parse::<i64>().is_ok())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stays_in_its_folder_and_two_do_not() {
        let found = |pattern, path| Glob::parse(pattern).unwrap().unwrap().match_of(path);
        assert_eq!(found("a\\*.png", "a/B.PNG"), Some("a/B.PNG"));
        assert_eq!([found("a/*.png", "a/b/c.png"), found("a/*.png", "a/._c.png")], [None, None]);
        assert_eq!([found("a/**/*.png", "a/c.png"), found("a/**", "a/b/c")], [Some("a/c.png"), Some("a/b/c")]);
        assert_eq!([found("a/*/", "a/b/c"), found("*/frames", "a/frames/1")], [Some("a/b"), Some("a/frames")]);
    }

    #[test]
    fn every_kind_of_frame_pattern_finds_its_frames() {
        for sign in ["####", "%04d", "%d", "$F4", "${F4}"] {
            let pattern = format!("sim/é_{sign}.ply");
            let frames = Frames::parse(&pattern).unwrap();
            assert!(frames.holds("sim/é_0012.PLY") && frames.holds("sim/é_-3.ply"), "{sign}");
            assert!(!frames.holds("sim/é_foam_3.ply") && !frames.holds("other/é_1.ply"), "{sign}");
        }
    }
}
