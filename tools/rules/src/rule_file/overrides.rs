//! Options for one asset, in a file beside it.

use std::cell::RefCell;
use std::fs;
use std::path::Path;

use anyhow::{Result, bail};
use bakehouse_files::lookup::folded;
use bakehouse_files::{Inputs, TomlFile, text};
use foldhash::{HashMap, HashSet};
use toml::{Spanned, Value};

use super::raw::Table;
use super::rule::{Rule, RuleParser, ToolOption};
use super::template::Slot;
use crate::paths;

/// A file of overrides has the asset's whole name, and then this.
pub const OVERRIDES_ENDING: &str = ".bake.toml";

/// The name of what a file of overrides is for. None for any other file.
pub fn subject_of(path: &str) -> Option<&str> {
    let (subject, ending) = path.split_at_checked(path.len().checked_sub(OVERRIDES_ENDING.len())?)?;
    ending.eq_ignore_ascii_case(OVERRIDES_ENDING).then_some(subject)
}

/// Finds and reads the files of overrides.
pub struct Overrides<'a> {
    rules: &'a [Rule],
    /// For each folder listed so far: its files of overrides, by the folded name of their subject.
    folders: RefCell<HashMap<String, HashMap<String, Vec<String>>>>,
    /// The assets whose names have no extension.
    possible_folders: RefCell<HashSet<String>>,
}

impl<'a> Overrides<'a> {
    pub fn new(rules: &'a [Rule]) -> Self {
        Self { rules, folders: RefCell::default(), possible_folders: RefCell::default() }
    }

    /// An asset's file, in any case. One that lacks the asset's extension could be meant for its namesakes too.
    pub fn find(&self, asset: &str) -> Result<Option<String>> {
        let (folder, name) = paths::split(asset);
        let mut folders = self.folders.borrow_mut();
        if !name.contains('.') {
            // It may be a folder. Listing it lets `unused` warn of the overrides inside.
            folders.entry(asset.to_owned()).or_insert_with(|| list_override_files(asset));
            self.possible_folders.borrow_mut().insert(asset.to_owned());
        }
        let files = folders.entry(folder.to_owned()).or_insert_with(|| list_override_files(folder));
        if files.is_empty() {
            return Ok(None);
        }
        let meant_for = |subject: &str| {
            let is_for_another = |file: &&String| {
                subject_of(file).is_some_and(|subject| subject != asset && is_other_entry(subject, asset))
            };
            Vec::from_iter(files.get(&folded(subject)).into_iter().flatten().filter(|file| !is_for_another(file)))
        };
        if let Some(file) = name.rmatch_indices('.').find_map(|(dot, _)| meant_for(&name[..dot]).pop()) {
            bail!("{file}: this lacks its asset's extension; rename it {name}{OVERRIDES_ENDING}");
        }
        match meant_for(name)[..] {
            [one, other, ..] => bail!("{one} and {other} are both for {asset}; remove one"),
            ref found => Ok(found.first().copied().cloned()),
        }
    }

    /// A warning for each file, beside or within the assets, that is not `used` and that no other rules could use.
    pub fn unused(&self, used: impl Fn(&str) -> bool) -> Vec<String> {
        let mut warnings = Vec::new();
        for (folder, files) in self.folders.borrow().iter() {
            for file in files.values().flatten().filter(|file| !used(file)) {
                let subject = subject_of(file).unwrap_or_default();
                if self.possible_folders.borrow().contains(folder) {
                    let way_out = "give the rule `each`, for a job a file";
                    warnings.push(format!("{file} is not used, since a baker takes {folder} as a whole; {way_out}"));
                } else if !Path::new(subject).exists() {
                    warnings.push(format!("{file} is not used, since there is no {subject}; rename or remove it"));
                }
            }
        }
        warnings.sort_unstable();
        warnings
    }

    /// A rule's options with those of the file at `path` over them. Keys at its top hold for every rule, and a table
    /// for the rule of that name.
    pub fn apply(&self, rule: &Rule, options: &[ToolOption], path: &str) -> Result<Vec<ToolOption>> {
        let rules = self.rules;
        let source = TomlFile::read(Path::new(path), &Inputs::default())?;
        let (tables, mut given): (Vec<_>, Vec<_>) =
            source.parse::<Table>()?.into_iter().partition(|(_, value)| value.is_table());
        for (name, table) in tables {
            if rules.iter().all(|rule| rule.name != *name.get_ref()) {
                return Err(source.error_at(
                    name.span(),
                    text::unknown("rule", name.get_ref(), rules.iter().map(|rule| &*rule.name)),
                ));
            } else if let Value::Table(table) = table
                && *name.get_ref() == rule.name
            {
                given.extend(table.into_iter().map(|(key, value)| (Spanned::new(name.span(), key), value)));
            }
        }
        let parser = RuleParser { source: &source, variables: &rule.variables };
        let mut options = options.to_vec();
        for (key, value) in given {
            let option = parser.parse_option(&key, &value, &[Slot::Stem, Slot::Ext])?;
            let count = options.len();
            options.retain(|other| other.key != option.key);
            // `false` takes away an option of any kind.
            if value.as_bool() != Some(false) || options.len() == count {
                options.push(ToolOption { folder: Some(paths::split(path).0.to_owned()), ..option });
            }
        }
        Ok(options)
    }
}

fn list_override_files(folder: &str) -> HashMap<String, Vec<String>> {
    let names =
        fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok());
    let mut files = HashMap::<_, Vec<_>>::default();
    for name in names {
        if let Some(subject) = subject_of(&name) {
            files.entry(folded(subject)).or_default().push(paths::join(folder, &name));
        }
    }
    for namesakes in files.values_mut() {
        namesakes.sort();
    }
    files
}

/// Whether there is a file or folder at `path` that is not `asset`, as it is where the system ignores case.
fn is_other_entry(path: &str, asset: &str) -> bool {
    Path::new(path).canonicalize().is_ok_and(|path| Path::new(asset).canonicalize().ok() != Some(path))
}
