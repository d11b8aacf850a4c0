//! Glob patterns, which mean the same in rules and in budgets.
//!
//! A pattern is translated to a regular expression, and `regex-automata` matches that in one pass however many
//! alternatives it has. The translation is ours because `glob` has no braces, while `globset` and `fast-glob` match
//! bytes, so that `?` misses an accented letter, and let wildcards match hidden names.

use std::fs::FileType;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Result, anyhow, bail};
use regex_automata::meta::Regex;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, Look, Repetition};
use walkdir::{DirEntry, WalkDir};

use crate::{lookup, paths};

/// Replaces the dot that begins a hidden name before a path is matched. A literal dot matches it and no wildcard does.
const LEADING_DOT: char = '\0';

/// A path with `*`, `**`, `?`, `[a-z]` or `{one,other}`. It takes and gives paths as [`paths::normalize`] spells them.
///
/// Case is ignored, so that `*.png` finds `A.PNG`, and finds the same files on every system.
#[derive(Clone, Debug)]
pub struct Glob {
    /// The folders before the first wildcard.
    base: String,
    /// The rest of the pattern, in lower case.
    tokens: Vec<Token>,
    /// Compiled on first use, since many rules have no file to match.
    regex: OnceLock<Regex>,
    matches_files: bool,
    matches_folders: bool,
}

/// A file or folder on disk that a pattern matches.
#[derive(Debug)]
pub struct Match {
    /// As [`paths::normalize`] spells it.
    pub path: String,
    /// Whether its last name is a link.
    pub is_link: bool,
}

#[derive(Clone, Debug)]
enum Token {
    Literal(char),
    /// `?` or `[a-z]`.
    OneOf(ClassUnicode),
    /// `*`.
    Star,
    /// `**/`.
    Globstar,
    /// `{one,other}`.
    Alternatives(Vec<Vec<Token>>),
}

impl Glob {
    /// None for a plain path. A file or folder that really has brackets or braces in its name is plain too.
    pub fn parse(written: &str) -> Result<Option<Self>> {
        let path = paths::normalize(written);
        let is_wildcard = |&(start, sign): &(usize, &str)| {
            let name_end = path[start..].find('/').map_or(path.len(), |length| start + length);
            (sign != "{" || split_alternatives(&path[start..]).is_some()) && !Path::new(&path[..name_end]).exists()
        };
        let Some((first, _)) = path.match_indices(['*', '?', '[', '{']).find(is_wildcard) else { return Ok(None) };

        let (base, name_start) = paths::split(&path[..first]);
        let pattern: String = path[first - name_start.len()..].chars().flat_map(char::to_lowercase).collect();
        let tokens =
            tokenize(&pattern, true, true).map_err(|cause| anyhow!("`{written}` is not a pattern: {cause}"))?;
        let only_folders = written.ends_with(['/', '\\']);
        Ok(Some(Self {
            base: base.to_owned(),
            regex: OnceLock::new(),
            matches_files: !only_folders,
            matches_folders: only_folders || !has_wildcard_in_last_name(&tokens, false),
            tokens,
        }))
    }

    /// What a file at `path` would give as a match: itself, or a folder that holds it.
    pub fn match_of<'a>(&self, path: &'a str) -> Option<&'a str> {
        let rest = paths::below(&self.base, path)?;
        let file_end = self.matches_files.then_some(rest.len());
        let folder_ends = rest.rmatch_indices('/').map(|(slash, _)| slash).take_while(|_| self.matches_folders);
        let end = file_end.into_iter().chain(folder_ends).find(|&end| self.matches(&rest[..end]))?;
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
    /// led to matches, is an error: a disk that is not mounted must not be taken for an empty one.
    pub fn on_disk(&self) -> Result<Vec<Match>> {
        self.search(|kind| if kind.is_dir() { self.matches_folders } else { self.matches_files })
    }

    /// Only the plain files.
    pub fn files_on_disk(&self) -> Result<Vec<Match>> {
        self.search(|kind| self.matches_files && kind.is_file())
    }

    fn matches(&self, below_base: &str) -> bool {
        self.regex.get_or_init(|| compile(&self.tokens, false)).is_match(&to_haystack(below_base))
    }

    /// Whether a folder there could hold a match, or be one.
    fn may_lead_to_match(&self, below_base: &str) -> bool {
        self.matches(below_base) || compile(&self.tokens, true).is_match(&(to_haystack(below_base) + "/"))
    }

    fn search(&self, is_wanted: impl Fn(FileType) -> bool) -> Result<Vec<Match>> {
        let max_depth = max_slashes(&self.tokens).saturating_add(1);
        let walk = WalkDir::new(&self.base).min_depth(1).max_depth(max_depth).follow_links(true);
        let wants_hidden = spells_leading_dot(&self.tokens, &mut true);
        let is_visited = |entry: &DirEntry| wants_hidden || !entry.file_name().as_encoded_bytes().starts_with(b".");

        let mut matches = Vec::new();
        for entry in walk.into_iter().filter_entry(is_visited) {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    self.check_walk_error(&error)?;
                    continue;
                }
            };
            let path = paths::normalize(&entry.path().to_string_lossy());
            if is_wanted(entry.file_type()) && paths::below(&self.base, &path).is_some_and(|rest| self.matches(rest)) {
                if entry.path().to_str().is_none() {
                    bail!("{path}: this name is not Unicode; rename the file");
                }
                matches.push(Match { path, is_link: entry.path_is_symlink() });
            }
        }
        Ok(matches)
    }

    /// Fails unless the entry that could not be visited hides no match.
    fn check_walk_error(&self, error: &walkdir::Error) -> Result<()> {
        // A link to a parent holds no new file.
        if error.loop_ancestor().is_some() {
            return Ok(());
        }
        let entry = error.path().unwrap_or(Path::new(&self.base));
        let path = paths::normalize(&entry.to_string_lossy());
        let may_hide_match = || paths::below(&self.base, &path).is_none_or(|rest| self.may_lead_to_match(rest));
        let is_absent =
            matches!(error.io_error().map(|cause| cause.kind()), Some(ErrorKind::NotFound | ErrorKind::NotADirectory));
        match lookup::broken_link(entry) {
            Some(broken) if may_hide_match() => Err(broken),
            None if !is_absent => bail!("{} cannot be searched: {error}", self.base),
            _ => Ok(()),
        }
    }
}

/// Splits a text that begins with `{one,other}` into `one,other` and the rest. Braces without a comma are literal.
fn split_alternatives(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix('{')?.split_once('}').filter(|(inside, _)| inside.contains(',') && !inside.contains('{'))
}

/// Reads a pattern, or one alternative in it. The flags say whether a name begins with it, and the pattern ends with it.
fn tokenize(mut text: &str, begins_name: bool, ends_pattern: bool) -> Result<Vec<Token>, &'static str> {
    let mut tokens = Vec::new();
    while let Some(character) = text.chars().next() {
        let is_name_start = match tokens.last() {
            None => begins_name,
            Some(last) => matches!(last, Token::Literal('/') | Token::Globstar | Token::Alternatives(_)),
        };
        if let Some((inside, after)) = split_alternatives(text) {
            // A slash after the braces goes into each alternative, so that `{**,a}/b` holds a `**/`.
            let slash = if after.starts_with('/') { "/" } else { "" };
            let parse = |word: &str| tokenize(&[word.trim(), slash].concat(), is_name_start, after.is_empty());
            tokens.push(Token::Alternatives(inside.split(',').map(parse).collect::<Result<_, _>>()?));
            text = &after[slash.len()..];
        } else if let Some(after) = text.strip_prefix("**") {
            match after.strip_prefix('/') {
                Some(_) if is_name_start => tokens.push(Token::Globstar),
                None if is_name_start && after.is_empty() && ends_pattern => {
                    tokens.extend([Token::Globstar, Token::Star])
                }
                _ => return Err("`**` stands for whole folders; put it between slashes, or write `*`"),
            }
            text = after.get(1..).unwrap_or_default();
        } else if let Some(after) = text.strip_prefix('[') {
            let (class, after) = parse_class(after).ok_or("a `[` is not closed; write `[[]` for a bracket")?;
            tokens.push(Token::OneOf(class));
            text = after;
        } else {
            tokens.push(match character {
                '*' => Token::Star,
                '?' => Token::OneOf(name_characters()),
                _ => Token::Literal(character),
            });
            text = &text[character.len_utf8()..];
        }
    }
    Ok(tokens)
}

/// Reads what follows a `[`, and gives the text after the `]`. The first member may itself be `]`.
fn parse_class(text: &str) -> Option<(ClassUnicode, &str)> {
    let negated = text.strip_prefix('!');
    let text = negated.unwrap_or(text);
    let (end, _) = text.char_indices().skip(1).find(|&(_, character)| character == ']')?;

    let members: Vec<char> = text[..end].chars().collect();
    let mut rest = &members[..];
    let mut class = ClassUnicode::empty();
    while let [first, '-', last, after @ ..] | [first @ last, after @ ..] = rest {
        class.push(ClassUnicodeRange::new(*first, *last));
        rest = after;
    }
    if negated.is_some() {
        class.negate();
    }
    class.intersect(&name_characters());
    Some((class, &text[end + 1..]))
}

fn class_of(characters: [char; 2]) -> ClassUnicode {
    ClassUnicode::new(characters.map(|character| ClassUnicodeRange::new(character, character)))
}

/// What a wildcard may match.
fn name_characters() -> ClassUnicode {
    let mut class = class_of(['/', LEADING_DOT]);
    class.negate();
    class
}

/// A path in the form that the regular expressions match: in lower case, and with its leading dots marked.
fn to_haystack(path: &str) -> String {
    let lower =
        if path.is_ascii() { path.to_ascii_lowercase() } else { path.chars().flat_map(char::to_lowercase).collect() };
    if !lower.split('/').any(|name| name.starts_with('.')) {
        return lower;
    }
    let mark = |name: &str| name.strip_prefix('.').map_or(name.to_owned(), |rest| format!("{LEADING_DOT}{rest}"));
    lower.split('/').map(mark).collect::<Vec<_>>().join("/")
}

/// With `accepts_prefix`, the expression also matches every text with which a match could begin.
fn compile(tokens: &[Token], accepts_prefix: bool) -> Regex {
    let whole = Hir::concat(vec![Hir::look(Look::Start), translate(tokens, accepts_prefix), Hir::look(Look::End)]);
    // The automaton grows only in proportion to the pattern.
    let config = Regex::config().nfa_size_limit(None);
    Regex::builder().configure(config).build_from_hir(&whole).expect("only a size limit refuses these expressions")
}

fn translate(tokens: &[Token], accepts_prefix: bool) -> Hir {
    let one_of = |class| Hir::class(Class::Unicode(class));
    let repeat = |part| Hir::repetition(Repetition { min: 0, max: None, greedy: true, sub: Box::new(part) });
    let translate_token = |token: &Token| {
        let part = match token {
            Token::Literal('.') => one_of(class_of(['.', LEADING_DOT])),
            Token::Literal(character) => Hir::literal(character.to_string().into_bytes()),
            Token::OneOf(class) => one_of(class.clone()),
            Token::Star => repeat(one_of(name_characters())),
            Token::Globstar => repeat(Hir::concat(vec![repeat(one_of(name_characters())), Hir::literal(*b"/")])),
            Token::Alternatives(all) => {
                Hir::alternation(all.iter().map(|one| translate(one, accepts_prefix)).collect())
            }
        };
        if accepts_prefix { Hir::alternation(vec![part, Hir::look(Look::End)]) } else { part }
    };
    Hir::concat(tokens.iter().map(translate_token).collect())
}

/// The most slashes that a match can have, which bounds the walk.
fn max_slashes(tokens: &[Token]) -> usize {
    let count = |token: &Token| match token {
        Token::Literal('/') => 1,
        Token::Globstar => usize::MAX,
        Token::Alternatives(all) => all.iter().map(|one| max_slashes(one)).max().unwrap_or(0),
        _ => 0,
    };
    tokens.iter().map(count).fold(0, usize::saturating_add)
}

/// Whether that holds for any choice of alternatives. `has_one_before` says it of the text before these tokens.
fn has_wildcard_in_last_name(tokens: &[Token], has_one_before: bool) -> bool {
    tokens.iter().fold(has_one_before, |has_one, token| match token {
        Token::Literal('/') | Token::Globstar => false,
        Token::Literal(_) => has_one,
        Token::OneOf(_) | Token::Star => true,
        Token::Alternatives(all) => all.iter().any(|one| has_wildcard_in_last_name(one, has_one)),
    })
}

/// Whether any name of the pattern begins with a dot. `may_begin_name` tracks whether a name can begin at each token.
fn spells_leading_dot(tokens: &[Token], may_begin_name: &mut bool) -> bool {
    for token in tokens {
        let may_begin_here = *may_begin_name;
        *may_begin_name = matches!(token, Token::Literal('/') | Token::Globstar);
        match token {
            Token::Literal('.') if may_begin_here => return true,
            Token::Alternatives(all) => {
                for alternative in all {
                    let mut may_begin_after = may_begin_here;
                    if spells_leading_dot(alternative, &mut may_begin_after) {
                        return true;
                    }
                    *may_begin_name |= may_begin_after;
                }
            }
            _ => {}
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    fn glob(pattern: &str) -> Glob {
        Glob::parse(pattern).unwrap().unwrap()
    }

    fn found<'a>(pattern: &str, path: &'a str) -> Option<&'a str> {
        glob(pattern).match_of(path)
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
    fn a_class_has_members_and_ranges_and_matches_no_slash() {
        for (pattern, path) in [("a[]x]b*", "A]Bc"), ("a[!]x]b*", "ayb"), ("*[_ -]Map.png", "wall-mAP.PNG")] {
            assert_eq!(found(pattern, path), Some(path));
        }
        assert_eq!([found("[A-C]", "b"), found("[A-C]", "d"), found("a[!x]b", "a/b")], [Some("b"), None, None]);
    }

    #[test]
    fn only_a_spelled_dot_matches_a_hidden_name() {
        for pattern in ["*/b", "?a/b", "[.]a/b", "[!x]a/b", "**/b"] {
            assert_eq!(found(pattern, ".a/b"), None, "{pattern}");
            assert!(!spells_leading_dot(&glob(pattern).tokens, &mut true), "{pattern}");
        }
        for pattern in [".*/b", "{x,.a}/b", "{,x}.a/b", "**/.a/b"] {
            assert_eq!(found(pattern, ".a/b"), Some(".a/b"), "{pattern}");
            assert!(spells_leading_dot(&glob(pattern).tokens, &mut true), "{pattern}");
        }
    }

    #[test]
    fn braces_with_a_comma_are_alternatives() {
        for path in ["art/a/x.png", "art/b/c/x.TGA"] {
            assert_eq!(found("art/{a,b/c}/*.{png, tga}", path), Some(path));
        }
        for (pattern, path) in [("{**,a}/b", "b"), ("{**,a}/b", "x/y/b"), ("{a,b/**}", "b/c/d"), ("{,*/}**/b", "b")] {
            assert_eq!(found(pattern, path), Some(path), "{pattern}");
        }
        assert_eq!([found("*.{png,tga}", "x.jpg"), found("*{a}", "x{a}")], [None, Some("x{a}")]);
        assert!(Glob::parse("water_${F4}.ply").unwrap().is_none());
    }

    #[test]
    fn a_pattern_may_have_any_number_of_combinations() {
        let pattern = glob(&"{a,b}".repeat(40));
        assert!(pattern.matches(&"ab".repeat(20)) && !pattern.matches(&"ab".repeat(19)));
    }

    #[test]
    fn a_folder_leads_to_a_match_only_if_the_pattern_can_go_on_below_it() {
        let pattern = glob("{a,b/c}/*.png");
        let folders = ["a", "b", "b/c", "a/x.png", "c", "ab", "a/x"];
        assert_eq!(
            folders.map(|folder| pattern.may_lead_to_match(folder)),
            [true, true, true, true, false, false, false]
        );
        assert_eq!(max_slashes(&pattern.tokens), 2);
    }

    #[test]
    fn a_malformed_pattern_is_refused() {
        for pattern in ["a**b", "a**/b", "**b", "***", "a[", "a[]", "{a,**}b"] {
            assert!(Glob::parse(pattern).unwrap_err().to_string().contains("is not a pattern"), "{pattern}");
        }
    }
}
