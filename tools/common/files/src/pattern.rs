//! Patterns of paths, which mean the same in rules and in budgets.

use std::borrow::Cow;
use std::fs::FileType;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use glob::MatchOptions;
use walkdir::WalkDir;

use crate::{lookup, paths};

/// Case is ignored so that `*.png` finds `A.PNG`, and finds the same files on every system.
const OPTIONS: MatchOptions =
    MatchOptions { case_sensitive: false, require_literal_separator: true, require_literal_leading_dot: true };
const WILDCARDS: [char; 3] = ['*', '?', '['];
/// Choices multiply.
const MOST_SPELLINGS: usize = 1024;

/// A path with `*`, `**`, `?`, `[a-z]` or `{one,other}`. It takes and gives paths as [`paths::normalize`] spells them.
#[derive(Clone, Debug)]
pub struct Glob {
    /// The folders before the first wildcard.
    base: String,
    /// The rest, once for each way to make its choices.
    spellings: Vec<Spelling>,
    /// The runs of plain characters in their last names, in lower case. Looking for them is far quicker than matching.
    words: Vec<String>,
    matches_files: bool,
    matches_folders: bool,
}

#[derive(Clone, Debug)]
struct Spelling {
    pattern: glob::Pattern,
    /// A bit for each of the first `words` that a match must hold.
    needed_words: u128,
}

impl Spelling {
    /// Adds its own to `words`.
    fn new(pattern: glob::Pattern, words: &mut Vec<String>) -> Self {
        let mut needed_words = 0;
        let mut rest = paths::split(pattern.as_str()).1;
        while !rest.is_empty() {
            let (plain, wild) = rest.split_at(rest.find(WILDCARDS).unwrap_or(rest.len()));
            // Apart from their extensions, the spellings have few words between them.
            for word in plain.to_ascii_lowercase().split('.').filter(|word| !word.is_empty()) {
                if words.len() < u128::BITS as usize && words.iter().all(|known| known != word) {
                    words.push(word.to_owned());
                }
                needed_words |= word_bits(words, |known| known == word);
            }
            let length = if wild.starts_with('[') { class_length(wild) } else { 1 };
            rest = wild.get(length..).unwrap_or_default();
        }
        Self { pattern, needed_words }
    }
}

fn word_bits(words: &[String], is_set: impl Fn(&str) -> bool) -> u128 {
    words.iter().enumerate().map(|(place, word)| u128::from(is_set(word)) << place).sum()
}

/// Of the `[...]` at the start of a valid pattern, whose first member may be `]`.
fn class_length(text: &str) -> usize {
    let first_member = if text.starts_with("[!") { 2 } else { 1 };
    text.char_indices().skip(first_member + 1).find(|(_, it)| *it == ']').map_or(text.len(), |(at, _)| at + 1)
}

/// A file or folder on disk that a pattern matches.
#[derive(Debug)]
pub struct Match {
    /// As [`paths::normalize`] spells it.
    pub path: String,
    /// Whether its last name is a link.
    pub is_link: bool,
}

impl Glob {
    /// None for a plain path. A file or folder that really has brackets or braces in its name is plain too.
    pub fn parse(written: &str) -> Result<Option<Self>> {
        let path = paths::normalize(written);
        let is_wild = |&(at, sign): &(usize, &str)| {
            let name_end = path[at..].find('/').map_or(path.len(), |length| at + length);
            (sign != "{" || choices(&path[at..]).is_some()) && !Path::new(&path[..name_end]).exists()
        };
        let Some((first, _)) = path.match_indices(['*', '?', '[', '{']).find(is_wild) else { return Ok(None) };
        let (base, name_start) = paths::split(&path[..first]);
        let spellings = spell_out(&fold_accents(&path[first - name_start.len()..]))
            .ok_or_else(|| anyhow!("`{written}` has over {MOST_SPELLINGS} combinations of choices; use a wildcard"))?;
        let mut words = Vec::new();
        let compile = |rest: &String| {
            let rest = if paths::split(rest).1 == "**" { format!("{rest}/*") } else { rest.clone() };
            glob::Pattern::new(&rest)
                .map(|pattern| Spelling::new(pattern, &mut words))
                .map_err(|error| anyhow!("`{written}` is not a pattern: {}", error.msg))
        };
        let only_folders = written.ends_with(['/', '\\']);
        Ok(Some(Self {
            base: base.to_owned(),
            matches_files: !only_folders,
            matches_folders: only_folders || spellings.iter().all(|rest| !paths::split(rest).1.contains(WILDCARDS)),
            spellings: spellings.iter().map(compile).collect::<Result<_>>()?,
            words,
        }))
    }

    /// What a file at `path` would give as a match: itself, or a folder that holds it.
    pub fn match_of<'a>(&self, path: &'a str) -> Option<&'a str> {
        let rest = paths::below(&self.base, path)?;
        let file = self.matches_files.then_some(rest.len());
        let folders = rest.rmatch_indices('/').map(|(at, _)| at).take_while(|_| self.matches_folders);
        let end = file.into_iter().chain(folders).find(|&end| self.matches(&rest[..end]))?;
        Some(&path[..path.len() - rest.len() + end])
    }

    /// A match's folder below the fixed part.
    pub fn dir<'a>(&self, path: &'a str) -> &'a str {
        paths::below(&self.base, path).and_then(|rest| rest.rsplit_once('/')).map_or("", |(dir, _)| dir)
    }

    /// The folders before the first wildcard.
    pub fn base(&self) -> &str {
        &self.base
    }

    /// The files and folders that match now, in no particular order. A broken link that matches, or that might have
    /// led to matches, is an error: a disk that is not mounted must not pass for an empty one.
    pub fn on_disk(&self) -> Result<Vec<Match>> {
        self.search(|kind| if kind.is_dir() { self.matches_folders } else { self.matches_files })
    }

    /// Only the plain files.
    pub fn files_on_disk(&self) -> Result<Vec<Match>> {
        self.search(|kind| self.matches_files && kind.is_file())
    }

    /// Whether a folder there could hold a match, or be one.
    fn may_lead_to_match(&self, below_base: &str) -> bool {
        let folded = fold_accents(below_base);
        self.spellings.iter().map(|it| it.pattern.as_str()).any(|rest| {
            let ends = rest.match_indices('/').map(|(at, _)| at).chain([rest.len()]);
            ends.filter_map(|end| glob::Pattern::new(&rest[..end]).ok()).any(|it| it.matches_with(&folded, OPTIONS))
        })
    }

    fn matches(&self, below_base: &str) -> bool {
        let folded = fold_accents(below_base);
        let name = paths::split(&folded).1;
        let name: Cow<str> =
            if name.contains(char::is_uppercase) { name.to_ascii_lowercase().into() } else { name.into() };
        let missing_words = word_bits(&self.words, |word| !name.contains(word));
        let may_match = |spelling: &&Spelling| spelling.needed_words & missing_words == 0;
        self.spellings.iter().filter(may_match).any(|spelling| spelling.pattern.matches_with(&folded, OPTIONS))
    }

    fn search(&self, is_wanted: impl Fn(FileType) -> bool) -> Result<Vec<Match>> {
        let spellings = || self.spellings.iter().map(|it| it.pattern.as_str());
        let depths = spellings().map(|rest| if rest.contains("**") { usize::MAX } else { rest.split('/').count() });
        let wants_hidden = spellings().flat_map(|rest| rest.split('/')).any(|name| name.starts_with('.'));
        let is_shown = |it: &walkdir::DirEntry| wants_hidden || !it.file_name().as_encoded_bytes().starts_with(b".");
        let walk = WalkDir::new(&self.base).min_depth(1).max_depth(depths.max().unwrap_or(1)).follow_links(true);
        let is_absent = |cause: &std::io::Error| matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory);
        let mut matches = Vec::new();
        for found in walk.into_iter().filter_entry(is_shown) {
            let found = match found {
                Ok(found) => found,
                // A link to a parent holds no new file.
                Err(error) if error.loop_ancestor().is_some() => continue,
                Err(error) => {
                    let place = error.path().unwrap_or(Path::new(&self.base));
                    let path = paths::normalize(&place.to_string_lossy());
                    let matters = paths::below(&self.base, &path).is_none_or(|rest| self.may_lead_to_match(rest));
                    match lookup::broken_link(place) {
                        Some(broken) if matters => return Err(broken),
                        None if !error.io_error().is_some_and(is_absent) => {
                            bail!("{} cannot be searched: {error}", self.base)
                        }
                        _ => continue,
                    }
                }
            };
            let path = paths::normalize(&found.path().to_string_lossy());
            if is_wanted(found.file_type()) && paths::below(&self.base, &path).is_some_and(|rest| self.matches(rest)) {
                if found.path().to_str().is_none() {
                    bail!("{path}: this name is not Unicode; rename the file");
                }
                matches.push(Match { path, is_link: found.path_is_symlink() });
            }
        }
        Ok(matches)
    }
}

/// The `one,other` of a text that begins with `{one,other}`. Without a comma, braces are part of a name.
fn choices(text: &str) -> Option<&str> {
    Some(text.strip_prefix('{')?.split_once('}')?.0).filter(|inside| inside.contains(',') && !inside.contains('{'))
}

/// Every way to make a pattern's choices, unless there are too many.
fn spell_out(pattern: &str) -> Option<Vec<String>> {
    let (mut starts, mut rest) = (vec![String::new()], pattern);
    while let Some((at, inside)) = rest.match_indices('{').find_map(|(at, _)| Some((at, choices(&rest[at..])?))) {
        if starts.len() * inside.split(',').count() > MOST_SPELLINGS {
            return None;
        }
        let (between, words) = (&rest[..at], || inside.split(',').map(str::trim));
        starts = starts.iter().flat_map(|start| words().map(move |word| format!("{start}{between}{word}"))).collect();
        rest = &rest[at + inside.len() + 2..];
    }
    Some(starts.into_iter().map(|start| start + rest).collect())
}

/// The matcher ignores the case of ASCII letters only, so the others are made small beforehand.
fn fold_accents(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.chars().flat_map(char::to_lowercase).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found<'a>(pattern: &str, path: &'a str) -> Option<&'a str> {
        Glob::parse(pattern).unwrap().unwrap().match_of(path)
    }

    #[test]
    fn a_star_stays_in_its_folder_and_two_do_not() {
        assert_eq!(found("a\\*.png", "a/B.PNG"), Some("a/B.PNG"));
        assert_eq!([found("a/*.png", "a/b/c.png"), found("a/*.png", "a/._c.png")], [None, None]);
        assert_eq!([found("a/**/*.png", "a/c.png"), found("a/**", "a/b/c")], [Some("a/c.png"), Some("a/b/c")]);
        assert_eq!([found("a/*/", "a/b/c"), found("*/frames", "a/frames/1")], [Some("a/b"), Some("a/frames")]);
    }

    #[test]
    fn an_accented_letter_is_one_character_in_either_case() {
        for (pattern, path) in [("?t?.png", "été.png"), ("É*", "été"), ("é*", "ÉTÉ"), ("[éè]", "È")] {
            assert_eq!(found(pattern, path), Some(path));
        }
    }

    #[test]
    fn a_class_is_no_word_to_look_for() {
        for (pattern, path) in [("a[]x]b*", "A]Bc"), ("a[!]x]b*", "ayb"), ("*[_ -]Map.png", "wall-mAP.PNG")] {
            assert_eq!(found(pattern, path), Some(path));
        }
    }

    #[test]
    fn a_pattern_may_have_more_words_than_are_looked_for() {
        let pattern = format!("*{{{}}}.png", Vec::from_iter((0..200).map(|number| format!("_{number}"))).join(","));
        assert_eq!([found(&pattern, "a_199.png"), found(&pattern, "a_200.png")], [Some("a_199.png"), None]);
    }

    #[test]
    fn braces_with_a_comma_are_choices() {
        for path in ["art/a/x.png", "art/b/c/x.TGA"] {
            assert_eq!(found("art/{a,b/c}/*.{png, tga}", path), Some(path));
        }
        assert_eq!([found("*.{png,tga}", "x.jpg"), found("*{a}", "x{a}")], [None, Some("x{a}")]);
        assert!(Glob::parse("water_${F4}.ply").unwrap().is_none());
        assert!(Glob::parse(&"{a,b}".repeat(11)).unwrap_err().to_string().contains("over 1024"));
    }
}
