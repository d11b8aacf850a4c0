//! Dependency files in make's syntax: the files written, a colon, and the files and folders read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::{paths, text};

/// One depfile's contents.
#[derive(Debug, Default, Eq, PartialEq)]
pub struct Depfile {
    /// The files written.
    pub targets: Vec<PathBuf>,
    /// The files read, and the folders listed.
    pub prerequisites: Vec<PathBuf>,
    /// The files that were looked for and not found.
    pub missing: Vec<PathBuf>,
}

/// The target whose prerequisites are the missing files, in a depfile for the runner.
const MISSING_TARGET: &str = ".MISSING";
/// A target that never exists, so that whatever needs it is out of date.
const FORCE_TARGET: &str = ".bake-force";
const BLANKS: [char; 2] = [' ', '\t'];

/// The escape for each character that is special to GNU make. A backslash does not hide `=`, `;` or a tab from all of
/// make's passes, so those are written as function calls, which are expanded afterwards. A line break has no escape:
/// its replacement gives a name that matches no file, so the target is always baked.
const ESCAPES: [(char, &str); 11] = [
    (' ', r"\ "),
    ('#', r"\#"),
    (':', r"\:"),
    ('*', r"\*"),
    ('?', r"\?"),
    ('[', r"\["),
    ('$', "$$"),
    ('=', "$(strip =)"),
    (';', r"$(strip \;)"),
    ('\t', "$(subst x,,\\\t)"),
    ('\n', "$(line-break)"),
];
/// A bare `|` would begin the order-only prerequisites.
const PREREQUISITE_ESCAPE: (char, &str) = ('|', r"\|");
/// Some compilers put a path in quotes, so a path that starts with one hides it.
const QUOTE_ESCAPE: (char, &str) = ('"', "$(strip \")");
/// What other programs write, besides those.
const OTHERS_ESCAPES: [(char, &str); 2] = [('\t', "\\\t"), (']', r"\]")];
/// A bare `%` would make a pattern rule.
const TARGET_ESCAPE: (char, &str) = ('%', r"\%");

impl Depfile {
    /// The text for the runner, which can wait for a missing file to appear.
    pub fn render_for_runner(&self) -> String {
        render_rule(&self.render_targets(), &self.prerequisites) + &render_rule(MISSING_TARGET, &self.missing)
    }

    /// The text for make and Ninja. To them a missing prerequisite is always new, so its folder is listed instead.
    pub fn render_for_make(&self, written: &[PathBuf]) -> String {
        let resolved = |folder: &Path| Path::new(".").join(folder).canonicalize().ok();
        let written_folders: BTreeSet<_> = written.iter().filter_map(|file| resolved(file.parent()?)).collect();
        let mut prerequisites: BTreeSet<&Path> = self.prerequisites.iter().map(PathBuf::as_path).collect();
        let mut patterns = BTreeSet::new();
        for file in &self.missing {
            let folder = file.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
            // Writing an output makes its folder newer than it, so there only make's `wildcard` can tell.
            match resolved(folder).is_some_and(|folder| written_folders.contains(&folder)) {
                true => patterns.insert(to_wildcard(file)),
                false => prerequisites.insert(folder),
            };
        }

        let targets = self.render_targets();
        let mut text = render_rule(&targets, &prerequisites);
        if !patterns.is_empty() {
            let patterns = Vec::from_iter(patterns).join(" ");
            text += &format!("{targets}: $(if $(wildcard {patterns}), {FORCE_TARGET} )\n{FORCE_TARGET}:\n");
        }
        // With a rule of its own, a file that has been deleted does not stop make.
        text.extend(prerequisites.iter().map(|path| format!("{}:\n", escape(path, TARGET_ESCAPE))));
        text
    }

    fn render_targets(&self) -> String {
        Vec::from_iter(self.targets.iter().map(|path| escape(path, TARGET_ESCAPE))).join(" ")
    }

    /// Reads what a baker or a compiler wrote. Rules without prerequisites after the first are skipped.
    pub fn parse(text: &str) -> Result<Self> {
        let joined = text.replace("\\\r\n", " ").replace("\\\n", " ");
        let mut depfile = Self::default();
        // Only make can use the rule that a baker writes for missing files.
        for line in joined.lines().filter(|line| !line.ends_with(&format!(" {FORCE_TARGET} )"))) {
            let rule = parse_rule(line)?;
            if rule.targets == [Path::new(MISSING_TARGET)] {
                depfile.missing.extend(rule.prerequisites);
            } else if depfile.targets.is_empty() || !rule.prerequisites.is_empty() {
                depfile.targets.extend(rule.targets);
                depfile.prerequisites.extend(rule.prerequisites);
            }
        }
        Ok(depfile)
    }
}

fn render_rule(targets: &str, prerequisites: impl IntoIterator<Item = impl AsRef<Path>>) -> String {
    let line = |path: &Path| format!(" \\\n  {}", escape(path, PREREQUISITE_ESCAPE));
    format!("{targets}:{}\n", String::from_iter(prerequisites.into_iter().map(|path| line(path.as_ref()))))
}

fn to_text(path: &Path) -> String {
    let path = path.to_string_lossy();
    if cfg!(windows) { paths::to_forward_slashes(&path) } else { path.into_owned() }
}

fn escape(path: &Path, side_escape: (char, &str)) -> String {
    let path = to_text(path);
    // Make on Windows knows a drive by its bare colon.
    let (drive, rest) = path.split_at(if paths::has_drive(&path) { 2 } else { 0 });
    let mut word = drive.to_owned();
    for character in rest.chars() {
        let quote_escape = word.is_empty().then_some(&QUOTE_ESCAPE);
        match ESCAPES.iter().chain([&side_escape]).chain(quote_escape).find(|(special, _)| *special == character) {
            Some((_, escaped)) => word.push_str(escaped),
            None => word.push(character),
        }
    }
    // Make takes `name(1)` for a member of an archive. With `/.` appended it finds a folder of that name. It cannot
    // find such a file, whose target is then always baked.
    if path.ends_with(')') { word + "/." } else { word }
}

/// A pattern for `path` that has nothing to escape.
fn to_wildcard(path: &Path) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || "/._-".contains(character);
    to_text(path).chars().map(|character| if is_plain(character) { character } else { '?' }).collect()
}

fn parse_rule(line: &str) -> Result<Depfile> {
    let mut rule = Depfile::default();
    let mut after_colon = false;
    let mut rest = line.trim_start_matches(BLANKS);
    while !rest.is_empty() && !rest.starts_with('#') {
        if !after_colon && let Some(after) = ["::", "&:", ":"].iter().find_map(|colon| rest.strip_prefix(colon)) {
            after_colon = true;
            rest = after;
        } else if after_colon && let Some(after) = rest.strip_prefix("| ") {
            // The files that follow only have to exist, but watching them too is safe.
            rest = after;
        } else {
            let list = if after_colon { &mut rule.prerequisites } else { &mut rule.targets };
            list.push(take_path(&mut rest, after_colon)?.into());
        }
        rest = rest.trim_start_matches(BLANKS);
    }
    if !after_colon && !rule.targets.is_empty() {
        bail!("the line `{:.60}` is not of the form `TARGET: FILES`", text::printable(line.trim()));
    }
    Ok(rule)
}

/// Takes the path at the start of `rest`. Within quotes nothing is escaped, as for NMake and Jom.
fn take_path(rest: &mut &str, after_colon: bool) -> Result<String> {
    if let Some(quoted) = rest.strip_prefix('"') {
        let Some((path, after)) = quoted.split_once('"') else {
            bail!("the quote of `{:.60}` is not closed", text::printable(rest));
        };
        *rest = after;
        return Ok(path.to_owned());
    }
    let mut path = String::new();
    while let Some(character) = rest.chars().next() {
        let escapes = ESCAPES.iter().chain(&[PREREQUISITE_ESCAPE, TARGET_ESCAPE, QUOTE_ESCAPE]).chain(&OTHERS_ESCAPES);
        let unescape = |&(special, escaped): &(char, &str)| Some((special, rest.strip_prefix(escaped)?));
        let (character, after) = match escapes.into_iter().find_map(unescape) {
            Some(unescaped) => unescaped,
            None if rest.starts_with("$(") || rest.starts_with("${") => {
                bail!("make's variables are not expanded, as in `{:.60}`", text::printable(rest));
            }
            None => {
                let after = &rest[character.len_utf8()..];
                // A colon before a slash belongs to a Windows drive.
                let ends_targets = character == ':' && !after_colon && !after.starts_with(['/', '\\']);
                if ends_targets || BLANKS.contains(&character) {
                    break;
                }
                (character, after)
            }
        };
        path.push(character);
        *rest = after;
    }
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn depfile(target: &str, prerequisites: &[&str]) -> Depfile {
        let prerequisites = prerequisites.iter().map(PathBuf::from).collect();
        Depfile { targets: vec![target.into()], prerequisites, missing: Vec::new() }
    }

    #[test]
    fn awkward_names_are_escaped_as_make_expects() {
        assert_eq!(depfile("a b", &["$é#|%"]).render_for_make(&[]), "a\\ b: \\\n  $$é\\#\\|%\n$$é\\#|\\%:\n");
    }

    #[test]
    fn a_drive_keeps_its_bare_colon() {
        let depfile = depfile("C:/a b", &["d:/a:b"]);
        assert!(depfile.render_for_make(&[]).starts_with("C:/a\\ b: \\\n  d:/a\\:b\n"));
        assert_eq!(Depfile::parse(&depfile.render_for_make(&[])).unwrap(), depfile);
    }

    #[test]
    fn random_names_survive_a_round_trip() {
        let mut random = fastrand::Rng::with_seed(1);
        let letters: Vec<char> = "ab \"$#:'é=;|%[]()*?\t\n".chars().collect();
        let mut names =
            || (0..3).map(|_| (0..6).filter_map(|_| random.choice(&letters)).collect::<String>().into()).collect();
        for _ in 0..500 {
            let depfile = Depfile { targets: names(), prerequisites: names(), missing: names() };
            assert_eq!(Depfile::parse(&depfile.render_for_runner()).unwrap(), depfile);
        }
    }

    #[test]
    fn a_compilers_phony_rules_and_drive_letters_are_understood() {
        assert_eq!(
            Depfile::parse("C:/a.o: a.c \\\r\n a.h\r\n\r\na.h:\r\n").unwrap(),
            depfile("C:/a.o", &["a.c", "a.h"])
        );
    }

    #[test]
    fn quotes_comments_and_makes_other_separators_are_understood() {
        let quoted = Depfile::parse("\"a b.o\": \"C:\\x y\\#$.h\" \\\n\"c d.h\" e\"f.h").unwrap();
        assert_eq!(quoted, depfile("a b.o", &["C:\\x y\\#$.h", "c d.h", "e\"f.h"]));
        assert_eq!(Depfile::parse(r"a.o: a\[1\].h").unwrap(), depfile("a.o", &["a[1].h"]));
        for text in ["# made by: x\na.o: a.c a.h # all", "a.o :: a.c a.h", "a.o &: a.c | a.h"] {
            assert_eq!(Depfile::parse(text).unwrap(), depfile("a.o", &["a.c", "a.h"]), "{text}");
        }
    }

    #[test]
    fn what_would_lose_a_file_is_refused() {
        for (text, cause) in [("a.o: \"a b.h", "not closed"), ("a.o: $(SRC)/a.h", "variables"), ("a.h\nb.h", "`a.h`")] {
            assert!(Depfile::parse(text).unwrap_err().to_string().contains(cause), "{text}");
        }
    }
}
