//! Who wrote a file, among all the profiles, variables and rule files that have been baked in this project.

use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Result, bail};
use foldhash::{HashMap, HashSet};

use crate::plan::Plan;
use crate::plan::foreign::{ForeignFiles, ForeignStatus};
use crate::plan::programs::Programs;
use crate::rule_file::configuration::Configuration;
use crate::rule_file::{self, RuleFile};
use crate::state::hashes::{Digest, FileHashes, StatMode};
use crate::state::journal::State;
use crate::state::record::{OutputFile, Record, Records};

/// Whose bytes are at a path, from the safest to remove.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Author {
    Job,
    /// A job that was killed there, or a person since.
    Unknown,
    Person,
}

impl Author {
    /// Compares each digest that jobs have `written` at a path with the one that is `found` there now.
    pub fn of(written: impl IntoIterator<Item = Option<Digest>>, found: Digest) -> Self {
        let author = |written| match written {
            None => Self::Unknown,
            Some(digest) if digest == found => Self::Job,
            Some(_) => Self::Person,
        };
        written.into_iter().map(author).min().unwrap_or(Self::Person)
    }
}

/// The files that a configuration still makes, or why its rules cannot be planned.
type Made = Result<HashSet<String>, String>;

/// The states of the configurations other than the one being baked.
pub struct Owners<'a> {
    own: &'a Configuration,
    files: &'a FileHashes,
    states: Vec<State>,
    /// By path: the index of each state that wrote it, and what it wrote.
    writers: HashMap<String, Vec<(usize, Option<Digest>)>>,
    /// For each state, the files that it still makes. Finding that out means planning them all, which few bakes need.
    made: OnceLock<Vec<Made>>,
    /// For each state, whether its rules are gone. Finding it out means reading them.
    removed: OnceLock<Vec<bool>>,
}

/// The owners, as one configuration sees them.
#[derive(Clone, Copy)]
pub struct OtherConfigurations<'a> {
    owners: &'a Owners<'a>,
    viewer: &'a Configuration,
}

impl<'a> Owners<'a> {
    pub fn read(own: &'a Configuration, files: &'a FileHashes) -> Self {
        Self::of(State::others(own), own, files)
    }

    fn of(states: Vec<State>, own: &'a Configuration, files: &'a FileHashes) -> Self {
        let mut writers = HashMap::<_, Vec<_>>::default();
        for (index, state) in states.iter().enumerate() {
            for file in state.records.values().flat_map(Record::files) {
                writers.entry(file.path.clone()).or_default().push((index, file.digest));
            }
        }
        Self { own, files, states, writers, made: OnceLock::new(), removed: OnceLock::new() }
    }

    pub fn others(&self) -> OtherConfigurations<'_> {
        OtherConfigurations { owners: self, viewer: self.own }
    }

    /// One's orphan may be another's source, so all are planned again until no more files drop out.
    fn find_made(&self) -> Vec<Made> {
        let copy = |state: &State| State { configuration: state.configuration.clone(), records: state.records.clone() };
        let states = self.states.iter().map(copy).chain([State::of(self.own)]).collect();
        let mut all = Self::of(states, self.own, self.files);
        let outputs = |state: &State| {
            state.records.values().flat_map(|record| &record.outputs).map(|file| file.path.clone()).collect()
        };
        let mut made: Vec<Made> = all.states.iter().map(|state| Ok(outputs(state))).collect();
        loop {
            all.made = made.clone().into();
            for (state, slot) in all.states.iter().zip(&mut made) {
                let Some(configuration) = &state.configuration else { continue };
                let Ok(before) = &slot else { continue };
                let now = still_made(&state.records, OtherConfigurations { owners: &all, viewer: configuration });
                *slot = now.map(|now| &now & before).map_err(|error| format!("`{configuration}` fails: {error:#}"));
            }
            if all.made.get() == Some(&made) {
                return made;
            }
        }
    }
}

/// None if its rule file, its profile or one of its variables no longer exists.
fn read_unless_removed(configuration: &Configuration) -> Option<Result<RuleFile>> {
    let file =
        Path::new(&configuration.rule_file).exists().then(|| rule_file::read(configuration, &mut Default::default()));
    file.filter(|file| !file.as_ref().is_err_and(|error| error.is::<rule_file::Undefined>()))
}

fn still_made(records: &Records, others: OtherConfigurations) -> Result<HashSet<String>> {
    let Some(file) = read_unless_removed(others.viewer).transpose()? else { return Ok(HashSet::default()) };
    let plan = Plan::new(&file.rules, &Programs::find(&file.rules)?, records, &others)?;
    let unlisted = plan.jobs.iter().filter_map(|job| records.get(&job.name)).flat_map(|record| &record.outputs);
    Ok(plan.jobs.iter().flat_map(|job| &job.outputs).chain(unlisted.map(|file| &file.path)).cloned().collect())
}

impl<'a> OtherConfigurations<'a> {
    fn states(self) -> impl Iterator<Item = &'a State> {
        self.owners.states.iter().filter(move |state| state.configuration.as_ref() != Some(self.viewer))
    }

    pub fn records(self) -> impl Iterator<Item = &'a Records> {
        self.states().map(|state| &state.records)
    }

    fn writers(self, path: &str) -> impl Iterator<Item = (usize, Option<Digest>)> + use<'a> {
        let is_other = move |(index, _): &(usize, _)| self.configuration(*index) != Some(self.viewer);
        self.owners.writers.get(path).into_iter().flatten().copied().filter(is_other)
    }

    fn configuration(self, index: usize) -> Option<&'a Configuration> {
        self.owners.states[index].configuration.as_ref()
    }

    fn is_removed(self, index: usize) -> bool {
        let is_removed =
            |state: &State| state.configuration.as_ref().is_some_and(|other| read_unless_removed(other).is_none());
        self.owners.removed.get_or_init(|| self.owners.states.iter().map(is_removed).collect())[index]
    }

    fn is_same_rule_file(self, index: usize) -> bool {
        self.configuration(index).is_some_and(|other| other.rule_file == self.viewer.rule_file)
    }

    pub fn author(self, path: &str, found: Digest) -> Author {
        Author::of(self.writers(path).map(|(_, digest)| digest), found)
    }

    /// Whether one of them wrote what the file holds now, or may have.
    fn wrote(self, path: &str) -> bool {
        if self.writers(path).next().is_none() {
            return false;
        }
        let found = self.owners.files.digest(path, StatMode::Cached);
        found.is_some_and(|found| self.author(path, found) != Author::Person)
    }

    /// What was written under a rule file or profile that is gone, with each file's rule. What `--set` sent elsewhere
    /// is left to whoever sent it there.
    pub fn files_of_removed_rules(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let is_left = move |&index: &usize| {
            self.configuration(index).is_some_and(|other| other != self.viewer && other.variables.is_empty())
                && self.is_removed(index)
        };
        let states = &self.owners.states;
        let records = (0..states.len()).filter(is_left).flat_map(|index| states[index].records.values());
        records.flat_map(|record| record.files().map(|file| (file.path.as_str(), record.rule.as_str())))
    }
}

impl ForeignFiles for OtherConfigurations<'_> {
    fn paths(&self) -> Vec<&str> {
        self.owners.writers.keys().map(String::as_str).filter(|path| self.writers(path).next().is_some()).collect()
    }

    fn status(&self, path: &str) -> Result<ForeignStatus> {
        if !self.wrote(path) {
            return Ok(ForeignStatus::Unrelated);
        }
        let made = self.owners.made.get_or_init(|| self.owners.find_made());
        let mut producers = Vec::new();
        for (index, _) in self.writers(path) {
            match &made[index] {
                Ok(made) => producers.extend(made.contains(path).then_some(index)),
                Err(cause) => bail!("{path} may be an orphan, and {cause}"),
            }
        }
        if !producers.is_empty() {
            return Ok(ForeignStatus::Made {
                is_source: producers.iter().any(|&index| !self.is_same_rule_file(index)),
            });
        }
        let mut remaining = self.writers(path).filter(|&(index, _)| !self.is_removed(index));
        let owner = remaining.find_map(|(index, _)| self.configuration(index));
        Ok(ForeignStatus::Orphan(
            owner.map_or("delete it".into(), |owner| format!("delete it, or run `{owner} --prune`")),
        ))
    }

    fn own_prune_advice(&self) -> String {
        format!("remove it with `{} --prune`", self.viewer)
    }

    fn is_hidden(&self, path: &str) -> Result<bool> {
        if self.writers(path).all(|(index, _)| self.is_same_rule_file(index)) {
            return Ok(self.wrote(path));
        }
        Ok(!matches!(self.status(path)?, ForeignStatus::Unrelated | ForeignStatus::Made { is_source: true }))
    }
}

/// Says whose bytes a file holds, by the records of every configuration.
pub struct Authors<'a> {
    records: &'a Records,
    others: OtherConfigurations<'a>,
    by_path: OnceLock<HashMap<String, Vec<Option<Digest>>>>,
}

impl<'a> Authors<'a> {
    pub fn new(records: &'a Records, others: OtherConfigurations<'a>) -> Self {
        Self { records, others, by_path: OnceLock::new() }
    }

    pub fn of(&self, path: &str, found: Digest) -> Author {
        let by_path = self.by_path.get_or_init(|| {
            let mut by_path = HashMap::<_, Vec<_>>::default();
            for OutputFile { path, digest } in self.records.values().flat_map(Record::files) {
                by_path.entry(path.clone()).or_default().push(*digest);
            }
            by_path
        });
        Author::of(by_path.get(path).into_iter().flatten().copied(), found).min(self.others.author(path, found))
    }
}
